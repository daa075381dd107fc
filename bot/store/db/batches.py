"""On PostgreSQL, changes that are ready together share a transaction, its round trips and fsync.

Each runs in a greenlet until it needs an answer. Then all their statements go in one round trip.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterable
from contextvars import copy_context
from dataclasses import dataclass, field
from typing import Any, TypeVar

from greenlet import getcurrent, greenlet
from sqlalchemy import Connection, bindparam, func, select

from bot.store.db.prepared import Prepared

T = TypeVar("T")
Change = Callable[[Connection], Any]
MOST = 100
GATHER_SECONDS = 0.05  # for which a batch waits for the one ahead, and grows
# A batch may lock rows in any order. It gives up before a deadlock is looked for, and so does
# not keep the others behind a row that a frozen process holds either.
LOCK_TIMEOUT = "500ms"
_LIMIT_WAITS = Prepared(select(func.set_config("lock_timeout", bindparam("limit"), True)))


@dataclass(slots=True, eq=False)
class _Batch:
    changes: dict[Hashable, Change] = field(default_factory=dict)
    ranks: dict[Hashable, int] = field(default_factory=dict)
    is_open: bool = True
    ended: threading.Event = field(default_factory=threading.Event)
    results: dict[Hashable, Any] | None = None  # once it is committed
    doubt: Exception | None = None  # set if it may be committed


class Batches:
    def __init__(self, commit: Callable[[Change], Any]) -> None:
        self._commit = commit
        self._lock = threading.Lock()
        self._latest = _Batch(is_open=False)
        self._latest.ended.set()

    def write(self, change: Callable[[Connection], T], key: Hashable, rank: int) -> T:
        """Returns once the change is committed. If its batch fails, it is made again, alone."""
        with self._lock:
            ahead = batch = self._latest
            if not batch.is_open or key in batch.changes or len(batch.changes) >= MOST:
                batch = self._latest = _Batch()
            context = copy_context()  # another greenlet runs it, and it must see its own request
            batch.changes[key], batch.ranks[key] = lambda db: context.run(change, db), rank
        if batch is ahead:
            batch.ended.wait()
        else:
            try:
                self._gather(batch, ahead)
                if len(batch.changes) == 1:
                    return self._alone(change)
                self._commit_together(batch)
            finally:
                batch.is_open = False
                batch.ended.set()
        if batch.doubt:
            raise batch.doubt
        return self._alone(change) if batch.results is None else batch.results[key]

    def _alone(self, change: Callable[[Connection], T]) -> T:
        result: T = self._commit(change)
        return result

    def _gather(self, batch: _Batch, ahead: _Batch) -> None:
        time.sleep(0)  # lets the others that are ready join
        ahead.ended.wait(GATHER_SECONDS)
        with self._lock:
            batch.is_open = False

    def _commit_together(self, batch: _Batch) -> None:
        driver: Any = None

        def apply(db: Connection) -> dict[Hashable, Any]:
            nonlocal driver
            driver, batch.doubt = db.connection.dbapi_connection, None
            _LIMIT_WAITS.queue(db, limit=LOCK_TIMEOUT)
            keys = sorted(batch.ranks, key=batch.ranks.__getitem__)
            results = _in_step(db, [batch.changes[key] for key in keys])
            batch.doubt = db.dialect.loaded_dbapi.OperationalError("the commit was interrupted")
            return dict(zip(keys, results, strict=True))

        try:
            batch.results, batch.doubt = self._commit(apply), None
        except Exception:  # each will meet its own error, if it has one
            if driver and not driver.closed:  # the server has answered, and stored nothing
                batch.doubt = None


def _in_step(db: Connection, changes: Iterable[Change]) -> list[Any]:
    """Runs the changes side by side, and returns their results."""
    driver: Any = db.connection.dbapi_connection
    results: dict[greenlet, Any] = dict.fromkeys(map(greenlet, changes))
    running, pause = list(results), getcurrent().switch
    try:
        while running:
            for change in running:
                driver.pause = pause
                results[change] = change.switch(db)
                driver.check_transaction()
            driver.pause = None
            if running := [change for change in running if not change.dead]:
                driver.answers()
    finally:
        driver.pause = None
        for change in running:
            change.throw()
    return list(results.values())
