"""An idempotent write that an outage kept from leaving is pending too, and never unknown."""

import contextlib

import pytest

from bot.runs import pending_writes
from bot.tools.journal import Journal
from bot.tools.limits import circuit_breaker
from tests.runs.test_pending_writes import (
    ACTION,
    REFERENCE,
    keys,
    left_pending,
    minutes,
    recover,
    sqlite_only,
    still_open,
)
from tests.support.running.crash import die_at
from tests.support.stand_ins.closed_port import ClosedPort
from tests.support.users.console import key_headers

ELSEWHERE = """
integrations: {billing: {base_url: "%s/api"}}
tools: {referencia: {integration: billing, on_error: {422: No debes nada.}}}
"""


@pytest.fixture
def billing(world):
    with contextlib.closing(ClosedPort(world)) as port:
        yield port


@pytest.fixture
def talcual(deploy, billing):
    return deploy(ELSEWHERE % billing.url)


@pytest.fixture
def ana(talcual, clock):
    ana = left_pending(talcual, {"reference": 7})
    minutes(talcual, clock, 2)
    return ana


def test_it_is_made_once_the_api_is_back(ana, talcual, billing, world, clock):
    assert ana.say("quiero pagar") == [talcual.text("still_pending", action=ACTION)]
    billing.open()
    minutes(talcual, clock, 2)
    assert ana.heard[2:] == [REFERENCE] and len(world.hits("/references")) == 1


@sqlite_only
@pytest.mark.parametrize("first", [401, 503])
def test_the_apis_no_is_an_answer_unless_a_try_may_have_worked(ana, billing, world, clock, first):
    world.first("/references", first, 422)
    billing.open()
    minutes(ana.talcual, clock, 2)
    unknown = ana.talcual.text("unknown_outcome")
    assert ana.heard[1:] == ["No debes nada." if first == 401 else unknown]


@sqlite_only
def test_after_an_hour_a_person_is_called_and_it_can_be_asked_again(ana, talcual, billing, clock):
    clock.skip(pending_writes.PATIENCE_SECONDS)
    talcual.settle()
    assert ana.heard[1:] == [talcual.text("not_done", action=ACTION), talcual.text("handoff")]
    assert (ana.conversation.status, ana.conversation.reason) == ("waiting", "never_sent")
    assert not still_open(talcual)
    billing.open()
    assert ana.say("quiero pagar") == [REFERENCE]


@sqlite_only
def test_a_kill_during_a_try_leaves_it_in_doubt(ana, talcual, billing, clock, monkeypatch):
    billing.open()
    clock.skip(60)
    die_at(talcual, monkeypatch, clock, Journal, "end")
    clock.skip(pending_writes.PATIENCE_SECONDS)
    talcual.settle()
    assert ana.heard[1:] == [talcual.text("unknown_outcome")]


@sqlite_only
def test_an_open_breaker_makes_it_wait_without_a_call(deploy, world, clock, monkeypatch):
    monkeypatch.setattr(circuit_breaker, "CUSTOMERS_TO_OPEN", 1)
    talcual = deploy()
    first, barred = left_pending(talcual), left_pending(talcual)
    assert len(keys(world)) == 1
    recover(world)
    minutes(talcual, clock)
    assert first.heard[1:] == barred.heard[1:] == [REFERENCE] and not still_open(talcual)


@sqlite_only
def test_a_script_hears_of_it_at_once(talcual):
    ana = talcual.customer()
    ana.say("hola")
    key = key_headers(talcual, "tools", tools=["referencia"], runs_writes=True)
    body = {"customer": {"phone": f"+{ana.phone}"}}
    ran = talcual.http.post("/api/v1/tools/referencia/run?wait=0", json=body, headers=key)
    talcual.settle()
    assert (
        talcual.http.get(f"/api/v1/runs/{ran.json['id']}", headers=key).json["outcome"] == "failed"
    )
