"""The headline says that all is well only when it is, and alarms end with their causes."""

from datetime import UTC, datetime

import pytest

from bot.ops import alarms
from bot.ops.status import status_of
from bot.store.ops import incidents, kill_switches
from bot.tools.limits import refusals
from bot.tools.limits.health import Health
from tests.support.stand_ins.fake_services import DROP, Answer, graph_error
from tests.support.users.console import logged_in
from tests.support.users.customers import envelope, receipt, signed

sqlite_only = pytest.mark.parametrize("database_url", [None])
ENGLISH = {"Accept-Language": "en"}
PAID = """
integrations: {paid: {base_url: http://WORLD/api, %s}}
tools: {saldo: {integration: paid, cost: 0.4}}
"""


def troubles(talcual):
    """But that these tests run no worker, web process or Redis."""
    alarms.watch(talcual.services)
    found = status_of(talcual.services).troubles
    absent = ("no_worker", "no_web", "no_redis")
    return [tuple(filter(None, vars(one).values())) for one in found if one.kind not in absent]


def still_open(talcual):
    alarms.watch(talcual.services)
    return [one.kind for one in talcual.database.read(incidents.unsettled)]


@pytest.mark.parametrize("status", [503, 401])
def test_three_customers_in_a_night_name_the_tool_and_the_cause(talcual, world, clock, status):
    world.route(".*/balance", status)
    for _ in range(3):
        assert troubles(talcual) == []
        clock.skip(1800)
        talcual.services.limiter.health = Health(talcual.database)  # each on another worker
        talcual.customer().say("saldo")
    ((kind, name, why),) = troubles(talcual)
    assert (kind, name) == ("tool_failing", "saldo") and str(status) in why
    page = logged_in(talcual, "ops").get("/ops/", headers=ENGLISH).text
    assert f"The tool saldo keeps failing: HTTP {status}" in page
    world.route(".*/balance", {"amount": "1"})
    talcual.customer().say("saldo")
    assert troubles(talcual) == []


@sqlite_only
@pytest.mark.parametrize(
    ("on_error", "answers", "is_trouble"),
    [
        ("{default: No.}", [400] * 3, True),
        ("{default: No.}", [400, 404] * 4, True),
        ("{}", [404] * 3, False),
        ("{}", [404, 404, 404, {"amount": "1"}, 404], False),
        ("{}", [400, 400, 404, 400], False),
        ("{not_found: No.}", [404] * 4, False),
        ("{422: No.}", [422] * 4, False),
    ],
)
def test_an_apis_no_is_trouble_only_unclaimed_and_for_everybody(
    deploy, world, monkeypatch, on_error, answers, is_trouble
):
    monkeypatch.setattr(refusals, "REFUSED_TO_ALARM", 3)
    monkeypatch.setattr(refusals, "MISSED_TO_ALARM", 4)
    talcual = deploy(f"tools: {{saldo: {{on_error: {on_error}}}}}")
    world.first("/balance", *answers)
    for _ in answers:
        talcual.customer().say("saldo")
    assert troubles(talcual) == [("tool_failing", "saldo", f"HTTP {answers[-1]}")] * is_trouble


def test_a_cause_is_in_the_readers_language(talcual, world):
    world.route(".*/references", DROP)
    talcual.customer().say("quiero pagar")
    world.route(".*/balance", Answer({}, headers={"X-Seraph-LoginReason": "AUTHENTICATED_FAILED"}))
    for _ in range(3):
        talcual.customer().say("saldo")
    ops = logged_in(talcual, "ops")
    english, spanish = ops.get("/ops/", headers=ENGLISH).text, ops.get("/ops/").text
    for cause in ("the API refuses our credentials", "the connection failed"):
        assert english.count(cause) == 2 and cause not in spanish
    assert "credenciales" in spanish


def test_one_customers_failures_or_scattered_ones_raise_nothing(deploy, world):
    talcual = deploy("tools: {saldo: {request: {retries: 0}}}")
    world.first("/balance", 500, 500, 500, {"amount": "1"}, 500, 500, 404, 500)
    ana = talcual.customer()
    for customer in (ana, ana, ana, *(talcual.customer() for _ in range(5))):
        customer.say("saldo")
    assert not talcual.rows("incidents")


@sqlite_only
@pytest.mark.parametrize(
    ("status", "code"), [(400, "unsupported_value"), (404, "no_model"), (429, "insufficient_quota")]
)
def test_a_model_that_refuses_everything_is_quoted(deploy, world, status, code):
    talcual = deploy(model=True)
    world.first("/completions", *[Answer({"error": {"code": code, "message": "No."}}, status)] * 3)
    for _ in range(3):
        talcual.customer().say("cuéntame algo bonito")
    assert troubles(talcual) == [("model_failing", "chat", f"HTTP {status} {code}: No")]
    talcual.customer().say("cuéntame algo bonito")
    assert troubles(talcual) == []


def test_wrong_signatures_are_trouble_until_a_right_one_comes(talcual):
    body = envelope(talcual.customer().message("hola"))
    for _ in range(5):
        assert talcual.post(body, signed(body, "the old secret")) == 403
    assert troubles(talcual) == [("bad_signatures", "main")]
    talcual.customer().say("hola")
    assert troubles(talcual) == []


def test_a_long_wait_for_a_person_counts_from_opening_time(deploy, clock):
    talcual = deploy("bots: {soporte: {timezone: UTC, hours: {weekdays: 09:00-18:00}}}")
    clock.set(datetime(2031, 1, 4, 12, tzinfo=UTC).timestamp())  # a Saturday
    talcual.customer().say("quiero hablar con una persona")
    clock.set(datetime(2031, 1, 6, 9, 55, tzinfo=UTC).timestamp())
    assert troubles(talcual) == []
    clock.skip(600)
    assert (troubles(talcual), still_open(talcual)) == ([("no_person",)], ["backlog"])
    assert "over an hour" in logged_in(talcual, "ops").get("/ops/", headers=ENGLISH).text


@sqlite_only
def test_a_stopped_bot_is_trouble(talcual):
    talcual.database.write(kill_switches.stop, "bot", "soporte", "eva")
    assert troubles(talcual) == [("bot_stopped", "soporte")]


def test_a_tokens_alarm_ends_once_replies_leave(talcual, world, clock):
    talcual.customer().say("saldo")
    world.route("/graph/.*/messages", graph_error(190, 401))
    talcual.customer().say("saldo")
    talcual.wait(clock, 10)
    assert troubles(talcual) == [("channel_alarm", "main", "190: refused")]
    world.route("/graph/.*/messages", world.whatsapp)
    talcual.wait(clock, 30)
    assert troubles(talcual) == []


@sqlite_only
def test_a_billing_alarm_stays_while_receipts_keep_failing(talcual, world, clock):
    for _ in range(2):
        talcual.customer().say("saldo")
        assert len(world.sent) == 1 or "channel_alarm" in still_open(talcual)
        talcual.deliver(receipt(world.sent[-1], "failed", errors=[{"code": 131042}]))
        clock.skip(60)
        assert "channel_alarm" in still_open(talcual)
    talcual.customer().say("saldo")
    talcual.deliver(receipt(world.sent[-1], "delivered"))
    assert "channel_alarm" not in still_open(talcual)


@pytest.mark.parametrize("limit", ["monthly_calls: 2", "monthly_spend: 1"])
def test_a_quotas_alarms_end_when_it_is_raised_or_the_month_does(deploy, clock, limit):
    talcual = deploy(PAID % limit)
    for _ in range(3):
        talcual.customer().say("saldo")
    assert still_open(talcual) == ["quota_warning", "quota_spent"]
    talcual.publish(PAID % f"{limit}00")
    assert still_open(talcual) == []
    talcual.publish(PAID % limit)
    talcual.customer().say("saldo")
    assert still_open(talcual) == ["quota_spent"]
    clock.skip(32 * 86400)
    assert still_open(talcual) == []


@sqlite_only
def test_a_reply_that_breaks_for_everyone_is_a_failing_tool(talcual, world):
    world.first("/balance", *[{"renamed": "1"}] * 3)
    for _ in range(3):
        assert troubles(talcual) == []
        talcual.customer().say("saldo")
    ((kind, name, why),) = troubles(talcual)
    assert (kind, name) == ("tool_failing", "saldo") and "amount" in str(why)
    talcual.customer().say("saldo")
    assert troubles(talcual) == []
