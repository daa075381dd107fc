import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar

import pytest
from sqlalchemy import event

from bot.store.ops import incidents
from tests.support.running.crash import Killed
from tests.support.running.deployment import until

pytestmark = pytest.mark.parametrize("database_url", [None])


def share_a_commit(database, kill_at):
    """Five writes in one batch. Returns what each raised."""
    group, has_killed = database._group, threading.Event()

    def kill(*_):
        if not has_killed.is_set():
            has_killed.set()
            raise Killed

    def change(db, number):
        incidents.report(db, "channel_alarm", str(number))
        if number == 3 and kill_at == "change":
            kill()
        if number == 3 and kill_at != "change":
            event.listen(db if kill_at == "commit" else db.engine, kill_at, kill)

    with ThreadPoolExecutor(5) as pool, group._lock:
        results = []
        for number in range(5):
            results.append(pool.submit(database.write, change, number))
            until(lambda: len(group._waiting) == len(results))
    return [result.exception() for result in results]


@pytest.mark.parametrize("kill_at", ["change", "do_execute"])
def test_the_followers_of_a_killed_leader_are_stored(talcual, kill_at):
    errors = share_a_commit(talcual.database, kill_at)
    assert [type(error) for error in errors if error] == [Killed]
    stored = [int(one.reference) for one in talcual.rows("incidents")]
    assert stored == [number for number, error in enumerate(errors) if not error]


def test_a_kill_during_the_commit_fails_its_followers_and_no_later_write(talcual):
    errors = share_a_commit(talcual.database, "commit")
    assert sorted(type(error).__name__ for error in errors) == ["Killed", *["OperationalError"] * 4]
    talcual.database.write(incidents.report, "backlog", "later")
    assert talcual.rows("incidents", kind="backlog")


def test_a_change_that_another_thread_applies_sees_its_own_request(talcual):
    group, person = talcual.database._group, ContextVar("person")

    def write(name):
        person.set(name)
        return talcual.database.write(lambda db: person.get())

    with ThreadPoolExecutor(2) as pool, group._lock:
        results = pool.map(write, ["ana", "eva"])
        until(lambda: len(group._waiting) == 2)
    assert list(results) == ["ana", "eva"]
