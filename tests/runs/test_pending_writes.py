"""An idempotent write outlasts its API's outage, and a person is called only after an hour."""

import pytest

from bot.dialogue.machine import Machine
from bot.ops import alarms
from bot.ops.status import Trouble, status_of
from bot.runs import pending_writes, tool_runs
from bot.store.ops import incidents, kill_switches
from bot.tools import replies
from bot.tools.limits import limiter
from tests.support.businesses import accounts
from tests.support.running.crash import die_at
from tests.support.stand_ins.fake_services import DROP
from tests.support.users import channel_drivers
from tests.support.users.console import key_headers, logged_in

sqlite_only = pytest.mark.parametrize("database_url", [None])
REFERENCE, ACTION = "Tu referencia es 7.", "Referencia de pago"


def keys(world):
    return {request.headers["Idempotency-Key"] for request in world.hits("/references")}


def still_open(talcual):
    return [one.kind for one in talcual.database.read(incidents.unsettled)]


def minutes(talcual, clock, count=1):
    for _ in range(count):
        clock.skip(60)
        talcual.settle()


def recover(world):
    world.route(".*/references", {"reference": 7})


def left_pending(talcual, fault=503):
    talcual.world.route(".*/references", fault)
    ana = talcual.customer()
    assert ana.say("quiero pagar") == [talcual.text("pending", action=ACTION)]
    return ana


@pytest.mark.parametrize("fault", [503, DROP])
def test_the_result_comes_under_the_same_key_with_the_same_values(talcual, world, clock, fault):
    ana = left_pending(talcual, fault)
    world.route(".*/balance", {"amount": "5"})
    assert ana.say("saldo") == ["Ana, debes $5.00."]
    minutes(talcual, clock, 3)
    assert len(world.hits("/references")) == 4 + 3
    recover(world)
    minutes(talcual, clock, 3)
    assert ana.heard[2:] == [REFERENCE] and ana.conversation.status == "bot"
    assert len(keys(world)) == len({one.body for one in world.hits("/references")}) == 1
    assert not talcual.rows("incidents")


def test_asking_again_writes_nothing_even_while_the_reads_are_down(deploy, world):
    channel_drivers.serve_providers(world)
    talcual = deploy(channel_drivers.CHANNELS)
    ana = left_pending(talcual)
    world.route(".*/balance", 503)
    elsewhere = channel_drivers.Twilio(talcual, f"+{ana.phone}")
    elsewhere.say("mándame la referencia")
    still = [talcual.text("still_pending", action=ACTION)]
    assert ana.say("quiero pagar") == elsewhere.heard == still
    assert len(keys(world)) == len(talcual.rows("messages", kind="run")) == 1


@sqlite_only
def test_asking_as_the_result_comes_or_just_after_writes_nothing(talcual, world, clock):
    ana = left_pending(talcual)
    world.route(".*/references", lambda _: ana.post("quiero pagar") or {"reference": 7})
    minutes(talcual, clock)
    assert ana.heard[1:] == [REFERENCE]
    assert ana.say("quiero pagar")[0] == REFERENCE and len(keys(world)) == 1


@sqlite_only
def test_it_cannot_be_cancelled(talcual):
    assert left_pending(talcual).say("olvídalo") == [talcual.text("too_late", action=ACTION)]


def test_a_person_is_called_after_an_hour_and_not_before(talcual, world, clock):
    ana = left_pending(talcual)
    clock.skip(pending_writes.PATIENCE_SECONDS - 90)
    minutes(talcual, clock)
    assert (len(ana.heard), ana.conversation.status, still_open(talcual)) == (1, "bot", [])
    tried = len(world.hits("/references"))
    minutes(talcual, clock, 3)
    assert ana.heard[1:] == [talcual.text("unknown_outcome")]
    assert (ana.conversation.reason, still_open(talcual)) == ("unknown_write", ["unknown_write"])
    assert len(world.hits("/references")) == tried


@sqlite_only
@pytest.mark.parametrize(("status", "goes_on"), [(429, True), (401, True), (422, False)])
def test_only_the_apis_own_no_ends_it_early(talcual, world, clock, status, goes_on):
    ana = left_pending(talcual)
    world.first("/references", status)
    recover(world)
    minutes(talcual, clock, 2)
    assert ana.heard[1:] == [REFERENCE if goes_on else talcual.text("unknown_outcome")]


@sqlite_only
@pytest.mark.parametrize("where", [(tool_runs, "carry_on"), (Machine, "close")])
def test_a_kill_as_it_becomes_pending_leaves_one_run(talcual, world, clock, monkeypatch, where):
    world.route(".*/references", 503)
    ana = talcual.customer()
    ana.post("quiero pagar")
    die_at(talcual, monkeypatch, clock, *where)
    talcual.settle()
    recover(world)
    minutes(talcual, clock, 2)
    assert ana.heard == [talcual.text("pending", action=ACTION), REFERENCE]
    assert len(keys(world)) == 1


@sqlite_only
def test_a_kill_after_its_success_loses_and_repeats_nothing(talcual, world, clock, monkeypatch):
    ana = left_pending(talcual)
    recover(world)
    clock.skip(60)
    die_at(talcual, monkeypatch, clock, replies, "finish")
    assert ana.say("quiero pagar") == [REFERENCE] and len(world.hits("/references")) == 5


@sqlite_only
def test_a_run_that_keeps_crashing_goes_to_a_person(talcual, clock, monkeypatch):
    ana = left_pending(talcual)
    monkeypatch.setattr(pending_writes, "attempt", None)
    minutes(talcual, clock, 7)
    assert still_open(talcual) == ["failed_turn", "unknown_write"]
    assert ana.conversation.status == "waiting"


@sqlite_only
def test_its_tries_raise_and_end_the_alarm(talcual, world, clock):
    for _ in range(3):
        left_pending(talcual)
    (alarm,) = talcual.database.read(incidents.unsettled)
    assert (alarm.kind, alarm.detail.why) == ("tool_failing", "HTTP 503")
    recover(world)
    minutes(talcual, clock)
    assert not still_open(talcual)


@sqlite_only
def test_it_waits_for_a_stop_switch_and_for_its_lane(deploy, world, clock, monkeypatch):
    monkeypatch.setattr(limiter, "RESUMED_WAIT_SECONDS", 0)
    talcual = deploy("integrations: {api: {max_in_flight: 1}}")
    ana, limits = left_pending(talcual), talcual.services.limiter
    recover(world)
    talcual.database.write(kill_switches.stop, "tool", "referencia", "eva")
    limits.refresh()
    minutes(talcual, clock)
    talcual.database.write(kill_switches.start, "tool", "referencia", "eva")
    limits.refresh()
    with limits._place("referencia", "api", 1):
        minutes(talcual, clock)
    assert len(world.hits("/references")) == 4
    minutes(talcual, clock)
    assert ana.heard[1:] == [REFERENCE]


@sqlite_only
def test_the_apis_run_stays_pending_and_blocks_a_second(talcual, world, clock):
    world.route(".*/references", 503)
    ana, key = (
        talcual.customer(),
        key_headers(talcual, "tools", tools=["referencia"], runs_writes=True),
    )
    ana.say("hola")

    def start():
        body = {"customer": {"phone": f"+{ana.phone}"}}
        ran = talcual.http.post("/api/v1/tools/referencia/run?wait=0", json=body, headers=key)
        assert ran.status_code < 300, ran.text
        talcual.settle()
        return lambda: talcual.http.get(f"/api/v1/runs/{ran.json['id']}", headers=key).json

    first, second = start(), start()
    assert (first()["outcome"], second()["outcome"]) == ("pending", "blocked")
    recover(world)
    minutes(talcual, clock)
    assert first()["outcome"] == "done" and ana.heard[1:] == [REFERENCE]


@sqlite_only
@pytest.mark.parametrize("fault", [503, DROP])
def test_a_code_that_could_not_be_sent_is_a_plain_failure(deploy, world, fault):
    accounts.serve_accounts(world)
    talcual = deploy(accounts.DEFINITION % "codigo")
    world.first("/sms", fault)
    ana = talcual.customer(phone=accounts.ANA)
    assert ana.say("mis papelez") == [talcual.text("failed")]
    assert ana.conversation.status == "bot" and not talcual.rows("incidents")
    assert ana.say("mis papelez") == [talcual.text("ask_code")]


@sqlite_only
@pytest.mark.parametrize("conflicts", [3, 4])
def test_a_conflict_may_be_its_own_first_try_still_running(deploy, world, clock, conflicts):
    talcual = deploy("tools: {referencia: {on_error: {409: Ya tienes una.}}}")
    world.first("/references", 503, 503, *[409] * conflicts)
    ana = left_pending(talcual, {"reference": 7})
    minutes(talcual, clock, 4)
    assert ana.heard[1:] == [REFERENCE if conflicts == 3 else talcual.text("unknown_outcome")]
    world.first("/references", 409)
    assert talcual.customer().say("quiero pagar") == ["Ya tienes una."]


def test_one_pending_write_is_in_the_headline_and_a_minute_of_it_is_an_alarm(talcual, world, clock):
    ana = left_pending(talcual)
    assert Trouble("pending", "referencia", "HTTP 503", 1) in status_of(talcual.services).troubles
    minutes(talcual, clock)
    alarms.watch(talcual.services)
    page = logged_in(talcual, "ops").get("/ops/", headers={"Accept-Language": "en"}).text
    assert "Pending writes of referencia: 1 (HTTP 503)." in page and "for over a minute" in page
    assert ana.phone in page and "Their write is pending" in page
    recover(world)
    minutes(talcual, clock)
    alarms.watch(talcual.services)
    assert not status_of(talcual.services).pending and not still_open(talcual)
