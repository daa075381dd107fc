"""No retry, crash or second tap repeats a write."""

import time

import pytest

from bot.conversation import assignment
from bot.processor import process
from bot.store.messaging import leases, write_journal
from bot.tools import journal, replies
from tests.support.running.crash import die_at
from tests.support.running.server import free_port
from tests.support.stand_ins.fake_services import DROP, Answer

REFERENCE = "Tu referencia es 93000012345678901234."


def keys(world, ending):
    return [request.headers["Idempotency-Key"] for request in world.hits(ending)]


def unknown(talcual):
    return f"{talcual.text('unknown_outcome')} {talcual.text('handoff')}"


def report(customer):
    customer.say("quiero reportar una falla")
    return customer.say("luz roja en el módem")


def test_an_idempotent_write_retries_under_one_key_and_next_month_gets_another(
    talcual, world, clock
):
    world.first("/references", DROP, 500)
    ana = talcual.customer()
    assert ana.say("quiero pagar") == [REFERENCE]
    assert (len(keys(world, "/references")), len(set(keys(world, "/references")))) == (3, 1)
    clock.skip(30 * 86400)
    assert ana.say("quiero pagar") == [REFERENCE]
    assert len(set(keys(world, "/references"))) == 2


@pytest.mark.parametrize("fault", [DROP, 503, Answer(b"<html>Sign in</html>")])
def test_any_other_write_in_doubt_is_unknown_blocked_and_handed_over(talcual, world, fault):
    world.first("/tickets", fault)
    ana = talcual.customer()
    assert report(ana) == [unknown(talcual)]
    assert [one.kind for one in talcual.rows("incidents")] == ["unknown_write"]
    talcual.database.write(assignment.return_to_bot, ana.conversation.id, time.time())
    assert report(ana) == [unknown(talcual)]
    assert len(world.hits("/tickets")) == 1


def test_a_refusal_after_a_lost_answer_is_still_unknown(talcual, world):
    world.first("/references", DROP, 422)
    assert talcual.customer().say("quiero pagar") == [unknown(talcual)]


def test_a_write_that_never_left_is_retried_and_then_simply_failed(deploy):
    url = f"http://127.0.0.1:{free_port()}/t/" + "{{cliente.id}}"
    talcual = deploy(f"tools: {{ticket: {{request: {{url: '{url}'}}}}}}")
    assert report(talcual.customer()) == [talcual.text("failed")]
    assert talcual.rows("turns")[-1].steps[-1]["attempts"] == ["network"] * 4


@pytest.mark.parametrize("answer", [{"other": 1}, Answer(b"", 204), Answer(b"OK")])
def test_a_write_that_succeeded_is_done_even_if_its_template_fails(talcual, world, answer):
    world.first("/tickets", answer)
    assert report(talcual.customer()) == ["Listo: Reportar una falla."]


def test_asking_twice_before_the_answer_comes_writes_once(talcual, world):
    ana = talcual.customer()
    world.first("/references", lambda _: ana.post("quiero pagar") or {"reference": 1})
    assert ana.say("quiero pagar") == ["Tu referencia es 1."]
    assert len(world.hits("/references")) == 1


def test_after_a_crash_an_idempotent_write_resumes_as_it_was(talcual, world, monkeypatch, clock):
    ana = talcual.customer()
    world.first("/balance", {"amount": 10}, {"amount": 99})
    ana.post("quiero pagar")
    die_at(talcual, monkeypatch, clock, journal.Journal, "end")
    talcual.settle()
    first, second = world.hits("/references")
    assert (first.body, first.headers["Idempotency-Key"]) == (
        second.body,
        second.headers["Idempotency-Key"],
    )
    assert ana.heard == [REFERENCE]


@pytest.mark.parametrize("finished", [False, True])
def test_after_a_crash_any_other_write_is_not_repeated(deploy, world, monkeypatch, clock, finished):
    talcual = deploy(model=True)
    world.script["sin señal desde anoche"] = ("ticket", {"detalle": "sin señal"})
    ana = talcual.customer()
    ana.post("sin señal desde anoche")
    where = (replies, "finish") if finished else (journal.Journal, "end")
    die_at(talcual, monkeypatch, clock, *where)
    talcual.settle()
    assert (len(world.hits("/tickets")), len(world.prompts)) == (1, 1)
    assert ana.heard == ["Ticket T-501 abierto." if finished else unknown(talcual)]


def test_a_worker_that_lost_its_lease_writes_and_sends_nothing(talcual, world, clock):
    ana = talcual.customer()
    ana.post("quiero pagar")
    (frozen,) = leases.claim(talcual.database, 1)
    clock.skip(leases.LEASE_SECONDS)
    talcual.settle()
    process(talcual.services, frozen)
    assert (ana.heard, len(world.hits("/references"))) == ([REFERENCE], 1)


def test_a_settled_write_no_longer_blocks(talcual, world):
    world.first("/tickets", DROP)
    ana = talcual.customer()
    report(ana)
    talcual.database.write(write_journal.end, talcual.rows("writes")[0].key, "failed")
    talcual.database.write(assignment.return_to_bot, ana.conversation.id, time.time())
    assert report(ana) == ["Ticket T-502 abierto."]
