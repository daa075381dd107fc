"""The connection to SQL. A query is a function whose first argument is the connection."""

import time
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, Engine, Pool, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from bot.store.db.batches import Batches
from bot.store.db.group_commit import GroupCommit
from config.settings import Settings, SetupError

__all__ = ["Connection", "Database"]

P = ParamSpec("P")
T = TypeVar("T")

SQLITE_FILE = "talcual.db"
SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    "synchronous = FULL",
    "foreign_keys = ON",
    "temp_store = MEMORY",
    "secure_delete = ON",
)
SQLITE_OUTAGES = ("SQLITE_BUSY", "SQLITE_FULL")  # either leaves nothing committed
DEADLOCK = "40P01"
DEADLOCK_TRIES = 5
OUTAGE_SECONDS = 300
OUTAGE_PAUSE = 0.25


class Database:
    def __init__(self, settings: Settings) -> None:
        self.engine = _engine(settings)
        self.engine.update_execution_options(hooks=frozenset(settings.hooks))  # see `callouts`
        self.is_sqlite = self.engine.dialect.name == "sqlite"
        # What a query raises when the database is down, locked or full.
        self.errors: tuple[type[Exception], ...] = (
            DBAPIError,
            PoolTimeout,
            self.engine.dialect.loaded_dbapi.Error,
        )
        self._group = GroupCommit(self.engine) if self.is_sqlite else None
        self._batches = {True: Batches(self.write), False: Batches(self.write_unsynced)}

    def read(
        self, query: Callable[Concatenate[Connection, P], T], /, *args: P.args, **named: P.kwargs
    ) -> T:
        """Runs `query` outside a transaction, unless it begins one itself."""
        with self.engine.connect() as db:
            if not self.is_sqlite:  # ending a transaction would be a round trip
                _driver(db).autocommit = True
            return query(db, *args, **named)

    def write(
        self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **named: P.kwargs
    ) -> T:
        """Runs `change` in a transaction, on disk on return. It may be retried: only SQL in it."""
        if self._group:
            return self._group.write(lambda db: change(db, *args, **named))
        tries = DEADLOCK_TRIES
        while True:
            try:
                with self.engine.begin() as db:
                    return change(db, *args, **named)
            except self.errors as error:
                tries -= 1
                state = getattr(getattr(error, "orig", error), "sqlstate", None)
                if state != DEADLOCK or not tries:
                    raise

    def write_unsynced(
        self, change: Callable[Concatenate[Connection, P], T], /, *args: P.args, **named: P.kwargs
    ) -> T:
        """Like `write`, but does not wait for the disk: a power cut may undo it, a crash cannot."""
        if self._group:
            return self._group.write(lambda db: change(db, *args, **named), flush=False)

        def unsynced(db: Connection) -> T:
            _driver(db).skip_sync()
            return change(db, *args, **named)

        return self.write(unsynced)

    def write_batched(
        self, change: Callable[[Connection], T], key: Hashable, rank: int = 0, synced: bool = True
    ) -> T:
        """Like `write`, but shares its transaction with changes of other keys that are ready too.

        Locks do not keep those apart, so its `Prepared` statements may lock only what `key` names.
        They run in order of `rank`: the id of the reply that they lock, which avoids deadlocks.
        """
        if self._group:
            return self._group.write(change, flush=synced)
        return self._batches[synced].write(change, key, rank)

    def write_with_retry(
        self, change: Callable[[Connection], T], key: Hashable = None, rank: int = 0
    ) -> T:
        """Like `write` or `write_batched`, but waits out an outage. Repeats no commit in doubt."""
        deadline, applied = time.monotonic() + OUTAGE_SECONDS, False

        def apply(db: Connection) -> T:
            nonlocal applied
            applied = False
            result = change(db)
            applied = True
            return result

        while True:
            try:
                return self.write_batched(apply, key, rank) if key else self.write(apply)
            except self.errors as error:
                in_doubt = applied and not self.is_sqlite
                if in_doubt or not self._is_outage(error) or time.monotonic() > deadline:
                    raise
            time.sleep(OUTAGE_PAUSE)

    def _is_outage(self, error: Exception) -> bool:
        cause = getattr(error, "orig", error)
        if self.is_sqlite:
            return str(getattr(cause, "sqlite_errorname", "")).startswith(SQLITE_OUTAGES)
        if not isinstance(cause, PoolTimeout | self.engine.dialect.loaded_dbapi.OperationalError):
            return False
        # No code, a connection's, a lack of resources, or a shutdown.
        return (getattr(cause, "sqlstate", None) or "08").startswith(("08", "53", "57P"))

    def close(self) -> None:
        if self._group:
            self._group.close()
        self.engine.dispose()


def _driver(db: Connection) -> Any:
    return db.connection.dbapi_connection


def _engine(settings: Settings) -> Engine:
    try:
        url = make_url(settings.database_url or "sqlite://")
    except (ArgumentError, ValueError):
        url = None
    if url and url.drivername == "sqlite":
        engine = create_engine(
            url.set(database=url.database or str(settings.data_folder() / SQLITE_FILE)),
            paramstyle="named",
            connect_args={"isolation_level": None},
            max_overflow=-1,
            hide_parameters=True,
        )
        pool: Pool = engine.pool
        event.listen(pool, "connect", _prepare_sqlite)
        return engine
    if not url or not url.drivername.startswith("postgres"):
        raise SetupError("DATABASE_URL must look like postgresql://user:password@host/database.")
    from bot.store.db import postgresql  # its driver is slow to import

    return postgresql.engine_for(url)


def _prepare_sqlite(driver: Any, _: object) -> None:
    for pragma in SQLITE_PRAGMAS:
        driver.execute(f"PRAGMA {pragma}")
