"""Statements that share a round trip, and changes that share a transaction, on PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from sqlalchemy import bindparam, func, insert, select, update

from bot.store.db.database import Database
from bot.store.db.postgresql import DeadlineConnection
from bot.store.db.prepared import Prepared, given
from bot.store.db.tables import secrets
from config.settings import Settings
from tests.support.businesses.sample import BALANCE
from tests.support.running.deployment import until

ADD = Prepared(insert(secrets).values(given(secrets, "name", "sealed") | {"updated_at": 0}))
SEAL = Prepared(update(secrets).filter_by(name=bindparam("of")).values(given(secrets, "sealed")))
GET = Prepared(select(secrets).filter_by(name=bindparam("name")))
SYNC = Prepared(select(func.current_setting("synchronous_commit").label("setting")))


@pytest.fixture
def database_url(cluster):
    with cluster.migrated_database() as url:
        yield url


@pytest.fixture
def database(database_url):
    database = Database(Settings.model_construct(database_url=database_url))
    yield database
    database.close()


@pytest.fixture
def trips(monkeypatch):
    made, wait = [], DeadlineConnection.wait

    def counted(self, gen, *args, **named):
        if gen.__name__ in ("send", "_execute_gen", "_commit_gen"):
            made.append(gen.__name__)
        return wait(self, gen, *args, **named)

    monkeypatch.setattr("bot.store.db.postgresql.PING_AFTER_SECONDS", 60)
    monkeypatch.setattr(DeadlineConnection, "wait", counted)
    return made


def adding(*names):
    def change(db):
        for name in names:
            ADD.queue(db, name=name, sealed="100% $1 %(name)s ñ")

    return change


def stored(database):
    return database.read(lambda db: sorted(db.scalars(select(secrets.c.name))))


def together(database, changes):
    """Starts the changes in one batch. Returns their futures."""
    batches, pool, futures = database._batches, ThreadPoolExecutor(len(changes)), []
    with batches._lock:
        for change in changes:
            futures.append(pool.submit(database.write_batched, change))
            until(lambda: len(batches._waiting) == len(futures))
    pool.shutdown(wait=False)
    return futures


def test_queued_statements_go_with_the_commit(database, trips):
    stored(database)
    trips.clear()
    database.write(adding("a", "b", "c"))
    assert trips == ["send"]
    assert database.read(GET.one, name="b").sealed == "100% $1 %(name)s ñ"


def test_any_later_statement_sees_what_was_queued(database):
    def change(db):
        adding("a")(db)
        assert db.scalar(select(secrets.c.name)) == "a"
        adding("b")(db)
        return GET.each(db, [{"name": name} for name in "bza"])

    assert [[row.name for row in rows] for rows in database.write(change)] == [["b"], [], ["a"]]


def test_a_queued_statement_that_fails_undoes_its_transaction_and_no_other(database):
    with pytest.raises(database.errors, match="duplicate key"):
        database.write(adding("a", "b", "a"))
    database.write(adding("c"))
    assert stored(database) == ["c"]


def test_a_statement_behind_a_failure_is_prepared_on_its_next_use(database):
    def change(db, *names):
        adding(*names)(db)
        return GET.one(db, name="a").name

    with pytest.raises(database.errors):
        database.write(change, "a", "a")
    assert database.write(change, "a") == "a"


def test_what_was_queued_before_an_exception_is_dropped(database):
    with pytest.raises(ZeroDivisionError):
        database.write(lambda db: adding("a")(db) or 1 / 0)
    database.write(adding("b"))
    assert stored(database) == ["b"]


def test_only_an_unsynced_write_skips_the_fsync(database):
    writes = [database.write_unsynced, database.write] * 2
    assert [write(SYNC.one).setting for write in writes] == ["off", "on"] * 2


def test_a_batch_is_one_round_trip(database, trips):
    stored(database)
    trips.clear()
    assert not any(one.exception() for one in together(database, [adding(n) for n in "abc"]))
    assert trips == ["send"]
    assert stored(database) == ["a", "b", "c"]


def test_a_change_that_fails_in_a_batch_fails_alone(database):
    futures = together(database, [adding("a"), adding("b", "b"), adding("c")])
    assert [bool(one.exception()) for one in futures] == [False, True, False]
    assert stored(database) == ["a", "c"]


def test_a_locked_row_holds_back_only_its_own_change(database, database_url):
    database.write(adding("a"))
    with psycopg.connect(database_url) as frozen:
        frozen.execute("SELECT * FROM secrets FOR UPDATE")
        held, free = together(
            database, [lambda db: SEAL.queue(db, of="a", sealed="x"), adding("b")]
        )
        free.result(10)
        assert not held.done()
    held.result(10)
    assert database.read(GET.one, name="a").sealed == "x"


def test_a_reply_takes_few_round_trips(talcual, trips):
    ana = talcual.customer()
    ana.say("saldo")
    trips.clear()
    assert ana.say("¿Cuánto debo?") == [BALANCE]
    assert trips.count("send") <= 22
