"""Statements that share a round trip, and changes that share a transaction, on PostgreSQL."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import psycopg
import pytest
from sqlalchemy import bindparam, func, insert, select, update

from bot.store.db import batches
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
XID = Prepared(select(func.txid_current().label("id")))
QUIT = Prepared(select(func.pg_terminate_backend(func.pg_backend_pid()).label("has_quit")))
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


@pytest.fixture
def together(database, monkeypatch):
    """Starts changes while a batch is ahead of them, then ends that one. Returns their futures."""
    monkeypatch.setattr(batches, "GATHER_SECONDS", 60)

    def start(*changes, write=database.write_batched, keys=None):
        lane, pool, futures = database._batches[True], ThreadPoolExecutor(len(changes)), []
        ahead = lane._latest = batches._Batch(is_open=False)
        for key, change in zip(keys or changes, changes, strict=True):
            before = lane._latest, len(lane._latest.changes)
            futures.append(pool.submit(write, change, key))
            until(lambda was=before: (lane._latest, len(lane._latest.changes)) != was)
        ahead.ended.set()
        pool.shutdown(wait=False)
        return futures

    return start


def test_queued_statements_go_with_the_commit(database, trips):
    stored(database)
    trips.clear()
    database.write(adding("a", "b", "c"))
    assert trips == ["send"]
    assert database.read(GET.one, name="b").sealed == "100% $1 %(name)s ñ"


def test_many_rows_of_one_statement_share_a_round_trip(database, trips):
    rows = [{"name": f"{n:03}", "sealed": "100% $1", "updated_at": n} for n in range(300)]
    stored(database)
    trips.clear()
    database.write(lambda db: db.execute(insert(secrets), rows))
    assert trips == ["send", "_commit_gen"]
    assert stored(database) == [row["name"] for row in rows]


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


def test_a_batch_takes_the_round_trips_of_one_change_and_each_gets_its_own_answers(
    database, together, trips
):
    def reading(name):
        def change(db):
            adding(name)(db)
            found = GET.each(db, [{"name": "none"}, {"name": name}])
            changed = SEAL.run(db, of="b", sealed="x") if name == "b" else None
            return [[row.name for row in rows] for rows in found], changed, SYNC.one(db).setting

        return change

    stored(database)
    trips.clear()
    assert [one.result() for one in together(*map(reading, "abc"))] == [
        ([[], ["a"]], None, "on"),
        ([[], ["b"]], 1, "on"),
        ([[], ["c"]], None, "on"),
    ]
    assert trips == ["send", "send", "send", "_commit_gen"]
    assert stored(database) == ["a", "b", "c"]


def test_a_batch_runs_its_changes_in_order_of_rank(database, together):
    ran = []
    futures = together(
        *(lambda db, n=n: ran.append(n) or n for n in (3, 1, 2)),
        write=lambda change, key: database.write_batched(change, key, rank=key),
        keys=(3, 1, 2),
    )
    assert ([one.result() for one in futures], ran) == ([3, 1, 2], [1, 2, 3])


def test_each_change_of_a_batch_sees_its_own_request(database, together):
    person = ContextVar("person")

    def write(change, name):
        person.set(name)
        return database.write_batched(change, name)

    futures = together(*[lambda db: XID.one(db) and person.get()] * 2, write=write, keys="ab")
    assert [one.result() for one in futures] == ["a", "b"]


def test_changes_with_one_key_share_no_transaction(together):
    first, second, third = (one.result().id for one in together(*[XID.one] * 3, keys="aba"))
    assert first == second < third


def test_what_a_change_locks_with_other_statements_is_kept_from_the_rest_of_its_batch(
    database, together
):
    def counting(db):
        before = XID.one(db).id
        count = db.scalar(select(secrets.c.sealed).with_for_update())
        SEAL.run(db, of="n", sealed=str(int(GET.one(db, name="n").sealed) + 1))
        return before, count

    database.write(ADD.queue, name="n", sealed="0")
    ids, counts = zip(*(one.result() for one in together(*[counting] * 3, keys="abc")), strict=True)
    assert len(set(ids)) == 1
    assert counts == ("0", "1", "2")


def raising(db):
    adding("b")(db)
    raise ValueError(GET.one(db, name="b"))


@pytest.mark.parametrize("failing", [adding("b", "b"), raising])
def test_a_change_that_fails_in_a_batch_fails_alone(database, together, failing):
    futures = together(adding("a"), failing, lambda db: adding("c")(db) or XID.one(db))
    assert [bool(one.exception()) for one in futures] == [False, True, False]
    assert stored(database) == ["a", "c"]


def test_an_error_that_one_change_catches_loses_no_other(database, together):
    def careless(db):
        with contextlib.suppress(*database.errors):
            db.exec_driver_sql("SELECT 1 / 0")

    kept, _ = together(adding("a"), careless)
    kept.result()
    assert stored(database) == ["a"]


@pytest.mark.parametrize(("ends", "is_repeated"), [(QUIT.one, True), (QUIT.queue, False)])
def test_a_batch_whose_connection_is_lost_is_repeated_unless_it_may_be_committed(
    database, together, ends, is_repeated
):
    endings = [ends]
    futures = together(
        adding("a"), lambda db: endings and endings.pop()(db), write=database.write_with_retry
    )
    assert [not one.exception() for one in futures] == [is_repeated] * 2
    assert stored(database) == ["a"] * is_repeated


def test_a_locked_row_holds_back_only_its_own_change(database, database_url, together):
    database.write(adding("a"))
    with psycopg.connect(database_url) as frozen:
        frozen.execute("SELECT * FROM secrets FOR UPDATE")
        held, free = together(lambda db: SEAL.queue(db, of="a", sealed="x"), adding("b"))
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
