import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from bot.services import Services
from bot.store.db.migrate import migrate
from bot.store.maintenance.schema import metadata
from bot.store.messaging import conversations, leases, messages, write_journal
from bot.store.ops import incidents
from config.settings import SetupError


def test_the_migrations_make_the_tables_that_the_code_expects(talcual):
    migrate(talcual.database)
    # The full-text index is each database's own, so it is in no metadata.
    declared = {"include_name": lambda name, *_: not (name or "").startswith("search_index")}
    assert not talcual.database.read(
        lambda db: compare_metadata(MigrationContext.configure(db, opts=declared), metadata)
    )


def test_a_database_from_a_newer_release_is_left_alone(talcual):
    talcual.database.write(
        lambda db: db.exec_driver_sql("UPDATE alembic_version SET version_num='z'")
    )
    with pytest.raises(SetupError, match="newer talcual"):
        migrate(talcual.database)


def test_each_conversation_goes_to_one_claimant_oldest_first(talcual):
    for _ in range(40):
        talcual.customer().post("saldo")
    assert [lease.id for lease in leases.claim(talcual.database, 3)] == [1, 2, 3]
    others = [Services(talcual.settings).database for _ in range(4)]
    with ThreadPoolExecutor(8) as pool:
        batches = list(pool.map(lambda database: leases.claim(database, 7), others * 2))
    assert sorted(lease.id for batch in batches for lease in batch) == list(range(4, 41))
    for database in others:
        database.close()


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)  # SQLite has one writer
def test_a_conversation_is_claimed_while_another_transaction_adds_a_row_to_it(talcual):
    talcual.customer().post("saldo")

    def adding(db):
        write_journal.start(db, "key", 1, "pagar", {}, 0)
        return leases.claim(talcual.database, 1)

    assert len(talcual.database.write(adding)) == 1


def test_two_conversations_of_one_phone_never_start_the_same_write(talcual):
    spellings, both_looked = ["5215512345678", "525512345678"], threading.Barrier(2)

    def start(db, channel, phones):
        theirs = conversations.open_with(db, channel, phones[0], phones[0], None, 0)
        if not (earlier := write_journal.unsettled(db, theirs.id, phones, "pagar")):
            with contextlib.suppress(threading.BrokenBarrierError):
                both_looked.wait(0.2)
            write_journal.start(db, channel, theirs.id, "pagar", {}, 0)
        return sorted(earlier)

    with ThreadPoolExecutor(2) as pool:
        found = pool.map(talcual.database.write, [start] * 2, "ab", [spellings, spellings[::-1]])
    assert sorted(found) == [[], ["started"]]


def test_a_lease_that_ran_out_fences_its_writes(talcual, clock):
    talcual.customer().post("saldo")
    (old,) = leases.claim(talcual.database, 1)
    clock.skip(leases.LEASE_SECONDS - 1)
    talcual.database.write(leases.renew_all, [old])
    clock.skip(leases.LEASE_SECONDS - 1)
    assert not leases.claim(talcual.database, 1)
    clock.skip(2)
    assert leases.claim(talcual.database, 1)
    with pytest.raises(leases.LeaseLost):
        old.write(messages.handled, old.work[0].id, None)
    assert talcual.rows("messages")[0].status == "new"


def test_releasing_never_erases_a_message_that_arrives_meanwhile(talcual):
    ana = talcual.customer()
    ana.post("uno")
    for _ in range(40):
        (lease,) = leases.claim(talcual.database, 1)

        def finish(db, lease=lease):
            for message in lease.work:
                messages.handled(db, message.id, None)
            lease.release(db)

        arrival = threading.Thread(target=ana.post, args=("otro",))
        arrival.start()
        lease.write(finish)
        arrival.join()
        assert ana.conversation.due_at is not None


def test_a_change_that_fails_is_undone_alone(talcual):
    def change(db, number):
        incidents.report(db, "channel_alarm", str(number))
        if number % 2:
            raise KeyError(number)

    with ThreadPoolExecutor(20) as pool:
        results = [pool.submit(talcual.database.write, change, number) for number in range(20)]
    assert [result.exception() is None for result in results] == [True, False] * 10
    assert sorted(int(one.reference) for one in talcual.rows("incidents")) == list(range(0, 20, 2))


@pytest.mark.parametrize("database_url", [None])
def test_a_write_is_flushed_whatever_shares_or_precedes_its_commit(talcual):
    def flushes(db):
        return db.exec_driver_sql("PRAGMA synchronous").scalar() == 2

    database = talcual.database
    assert [how(flushes) for how in (database.write_unsynced, database.write)] == [False, True]
    with ThreadPoolExecutor(8) as pool:
        results = list(
            pool.map(lambda how: how(flushes), [database.write_unsynced, database.write] * 100)
        )
    assert all(results[1::2])
