"""Connections to PostgreSQL, on which no wait lasts for ever."""

import functools
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import psycopg
from psycopg.pq import TransactionStatus
from psycopg.pq.abc import PGresult
from sqlalchemy import URL, Dialect, Engine, Pool, create_engine, event
from sqlalchemy.exc import InvalidatePoolError
from sqlalchemy.pool import ConnectionPoolEntry

from bot.store.db.pipeline import Pipeline

# A process that freezes inside a transaction loses its connection, and so its locks, after this.
IDLE_IN_TRANSACTION = "10s"
STATEMENT_SECONDS = 20.0  # long enough to wait for those locks
ROWS_A_TRIP = 500
PING_SECONDS = 2.0
PING_AFTER_SECONDS = 0.25
# Without these, a server that vanishes from the network is waited for for many minutes.
NETWORK_TIMEOUTS = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}


_UNSYNCED = "SELECT set_config('synchronous_commit', 'off', true)"


class DeadlineConnection(psycopg.Connection[Any]):
    """Closes itself when an answer is overdue. Behind a stuck proxy, TCP notices nothing."""

    seconds: float | None = STATEMENT_SECONDS  # None for no deadline, until the next checkout

    def wait(self, gen: Any, *args: Any, **named: Any) -> Any:
        named.setdefault("timeout", self.seconds)
        try:
            return super().wait(gen, *args, **named)
        except psycopg.errors._WaitTimeout:
            self.pgconn.finish()
            raise psycopg.OperationalError("PostgreSQL did not answer in time") from None


class PipelinedConnection(DeadlineConnection):
    """Runs `Prepared` statements. Those that are queued go before any other, or with the commit."""

    pause: Callable[[], object] | None = None  # lets the other changes of a batch queue theirs

    @functools.cached_property
    def statements(self) -> Pipeline:
        return Pipeline(self)

    def queue(self, sql: str, values: Mapping[str, Any]) -> None:
        is_first = not self.statements.queued and self._is_idle
        if is_first and not self.autocommit:
            self.statements.add("BEGIN", {})
        self.statements.add(sql, values)

    def answers(self, count: int = 0) -> list[PGresult]:
        """Sends what is queued, in one round trip. Returns the last `count` results."""
        results, end = self.statements.results, len(self.statements.queued)
        if self.pause:
            self.pause()
        if end and not results:
            super().wait(self.statements.send())
        return results[end - count : end]

    def check_transaction(self) -> None:
        """After an error that was caught, COMMIT would roll back and report nothing."""
        if self.pgconn.transaction_status == TransactionStatus.INERROR:
            raise psycopg.errors.InFailedSqlTransaction

    def skip_sync(self) -> None:
        """Lets this transaction's commit return before the fsync."""
        self.queue(_UNSYNCED, {})

    def wait(self, gen: Any, *args: Any, **named: Any) -> Any:
        # Such statements may lock what others in the batch want too, so their change goes on alone.
        self.pause = None
        if self.statements.queued:
            self.answers()
        return super().wait(gen, *args, **named)

    def commit(self) -> None:
        if not self.statements.queued:
            return super().commit()
        self.queue("COMMIT", {})
        try:
            self.answers()
        except psycopg.Error:
            if not self.closed:
                self.rollback()  # SQLAlchemy takes a failed commit to have ended the transaction
            raise

    def rollback(self) -> None:
        self.statements.queued.clear()
        if not self._is_idle:
            super().rollback()

    @property
    def _is_idle(self) -> bool:
        return self.pgconn.transaction_status == TransactionStatus.IDLE


def engine_for(url: URL) -> Engine:
    engine = create_engine(
        url.set(drivername="postgresql+psycopg"),
        connect_args=NETWORK_TIMEOUTS,
        pool_size=12,
        max_overflow=0,
        pool_use_lifo=True,  # the few that are in steady use need no ping
        hide_parameters=True,
    )
    pool: Pool = engine.pool
    event.listen(engine, "do_connect", _connect)
    event.listen(engine, "do_executemany", _execute_many)
    event.listen(pool, "connect", _prepare)
    event.listen(pool, "checkout", functools.partial(_check_out, engine.dialect))
    return engine


def _connect(_dialect: Dialect, _record: object, args: Any, named: Any) -> DeadlineConnection:
    # psycopg prepares nothing itself: after a rollback it would drop the pipeline's statements too.
    return PipelinedConnection.connect(*args, **named, prepare_threshold=None)


def _execute_many(cursor: Any, sql: str, rows: Sequence[Mapping[str, Any]], _: object) -> bool:
    """psycopg's own yields after each row, which in a busy worker takes longer than a deadline."""
    driver = cursor.connection
    driver.pause = None
    for first in range(0, len(rows), ROWS_A_TRIP):
        for values in rows[first : first + ROWS_A_TRIP]:
            driver.queue(sql, values)
        driver.answers()
    return True


def _prepare(driver: Any, _: object) -> None:
    # The server's limit comes later than ours: it only ends what nobody waits for any more.
    driver.execute(
        f"SET idle_in_transaction_session_timeout = '{IDLE_IN_TRANSACTION}';"
        f"SET statement_timeout = '{2 * STATEMENT_SECONDS}s'"
    )
    driver.commit()


def _check_out(dialect: Dialect, driver: Any, record: ConnectionPoolEntry, _: object) -> None:
    """`pool_pre_ping`, without its round trip for a connection that is in steady use."""
    now = time.monotonic()
    used_at, record.info["used_at"] = record.info.get("used_at", now), now
    if now - used_at > PING_AFTER_SECONDS:
        driver.seconds = PING_SECONDS
        try:
            dialect.do_ping(driver)
        except psycopg.Error as error:
            raise InvalidatePoolError from error
    driver.seconds = STATEMENT_SECONDS
    if driver.autocommit:  # as a read left it
        driver.autocommit = False
