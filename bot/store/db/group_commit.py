"""SQLite has one writer, so changes that are ready together share a transaction and its fsync."""

import contextlib
import contextvars
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from sqlalchemy import Connection, Engine

T = TypeVar("T")
LOCK_SECONDS = 10
LOCK_PAUSE = 0.001


@dataclass(slots=True, eq=False)
class _Change:
    apply: Callable[[Connection], Any]
    flush: bool
    settled: bool = False
    result: Any = None
    error: Exception | None = None


class GroupCommit:
    def __init__(self, engine: Engine) -> None:
        self._db = engine.connect()
        self._waiting: deque[_Change] = deque()
        self._lock = threading.Lock()
        self._take_driver()

    def write(self, apply: Callable[[Connection], T], flush: bool = True) -> T:
        """Returns once the change is committed. One that raises is undone alone."""
        # Another thread may apply it, and it must still see its own request.
        context = contextvars.copy_context()
        change = _Change(lambda db: context.run(apply, db), flush)
        self._waiting.append(change)
        try:
            time.sleep(0)  # lets the others that are ready join
            with self._lock:
                if not change.settled:
                    self._commit()
        except BaseException:  # this greenlet was killed
            with contextlib.suppress(ValueError):
                self._waiting.remove(change)
            raise
        if change.error:
            raise change.error
        result: T = change.result
        return result

    def close(self) -> None:
        self._db.close()

    def _take_driver(self) -> None:
        self._driver = cast(sqlite3.Connection, self._db.connection.dbapi_connection)
        # SQLite's own wait for the lock would stop every greenlet in the process.
        self._driver.execute("PRAGMA busy_timeout = 0")
        self._flushes = True

    def _commit(self) -> None:
        batch: list[_Change] = []
        is_committing = False
        try:
            self._take_waiting(batch)
            if self._db.invalidated:  # SQLAlchemy drops a connection that a kill interrupts
                self._take_driver()
            with self._db.begin():
                self._begin(batch)
                for change in batch:
                    self._apply(change)
                is_committing = True
        except Exception as error:
            _settle(batch, error)
        except BaseException:
            with contextlib.suppress(sqlite3.Error):
                self._driver.rollback()
            if is_committing:  # it may be stored, so it must not be applied again
                _settle(batch, sqlite3.OperationalError("the commit was interrupted"))
            else:  # nothing is stored, and the next in line leads
                self._waiting.extendleft(reversed(batch))
            raise
        else:
            _settle(batch)

    def _take_waiting(self, batch: list[_Change]) -> None:
        with contextlib.suppress(IndexError):
            while True:
                batch.append(self._waiting.popleft())

    def _begin(self, batch: list[_Change]) -> None:
        """Takes the write lock, and into `batch` all that has come by then."""
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            self._take_waiting(batch)
            flushes = any(change.flush for change in batch)
            if flushes != self._flushes:
                self._driver.execute(f"PRAGMA synchronous = {'FULL' if flushes else 'NORMAL'}")
                self._flushes = flushes
            try:
                self._driver.execute("BEGIN IMMEDIATE")
                return
            except sqlite3.OperationalError as error:
                busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not busy or time.monotonic() > deadline:
                    raise
            time.sleep(LOCK_PAUSE)

    def _apply(self, change: _Change) -> None:
        self._driver.execute("SAVEPOINT change")
        try:
            change.result, change.error = change.apply(self._db), None
        except Exception as error:
            if not self._driver.in_transaction:
                raise  # a full disk has undone the whole batch
            change.error = error
            self._driver.execute("ROLLBACK TO change")
        self._driver.execute("RELEASE change")


def _settle(batch: list[_Change], error: Exception | None = None) -> None:
    for change in batch:
        change.error, change.settled = error or change.error, True
