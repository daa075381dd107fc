"""SQLite has one writer, so changes that are ready together share a transaction and its fsync."""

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


@dataclass(slots=True)
class _Change:
    apply: Callable[[Connection], Any]
    flush: bool
    settled: bool = False
    result: Any = None
    error: Exception | None = None


class GroupCommit:
    def __init__(self, engine: Engine) -> None:
        self._db = engine.connect()
        self._driver = cast(sqlite3.Connection, self._db.connection.dbapi_connection)
        # SQLite's own wait for the lock would stop every greenlet in the process.
        self._driver.execute("PRAGMA busy_timeout = 0")
        self._waiting: deque[_Change] = deque()
        self._lock = threading.Lock()
        self._flushes = True

    def write(self, apply: Callable[[Connection], T], flush: bool = True) -> T:
        """Returns once the change is committed. One that raises is undone alone."""
        change = _Change(apply, flush)
        self._waiting.append(change)
        time.sleep(0)  # lets the others that are ready join
        with self._lock:
            if not change.settled:
                self._commit()
        if change.error:
            raise change.error
        result: T = change.result
        return result

    def close(self) -> None:
        self._db.close()

    def _commit(self) -> None:
        batch: list[_Change] = []
        try:
            with self._db.begin():
                self._begin(batch)
                for change in batch:
                    self._apply(change)
        except Exception as error:
            for change in batch:
                change.error = error
        for change in batch:
            change.settled = True

    def _begin(self, batch: list[_Change]) -> None:
        """Takes the write lock, and into `batch` all that has come by then."""
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            batch += [self._waiting.popleft() for _ in range(len(self._waiting))]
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
            change.result = change.apply(self._db)
        except Exception as error:
            if not self._driver.in_transaction:
                raise  # a full disk has undone the whole batch
            change.error = error
            self._driver.execute("ROLLBACK TO change")
        self._driver.execute("RELEASE change")
