import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from bot.conversation import assignment
from bot.processor import process
from bot.store.messaging import leases
from bot.store.ops import incidents, kill_switches, usage
from bot.tools.limits import bulkhead, circuit_breaker
from tests.support.businesses.sample import BALANCE
from tests.support.running.deployment import until
from tests.support.stand_ins.fake_services import SMALL_TALK, completion, graph_error

PAID = """
integrations: {paid: {base_url: http://WORLD/api, %s}}
tools: {saldo: {integration: paid, cost: 0.1}, ticket: {integration: paid}}
"""


def alarms(talcual):
    return [one.kind for one in talcual.database.read(incidents.unsettled)]


def throw(talcual, change, *which):
    talcual.database.write(change, *which)
    talcual.services.limiter.refresh()


def test_a_stopped_write_is_refused_before_it_is_journalled(talcual, world):
    ana = talcual.customer()
    ana.say("quiero cancelar el servicio")
    throw(talcual, kill_switches.stop, "tool", "cancelar", "eva")
    assert ana.tap("Confirmar") == [talcual.text("unavailable")]
    assert not world.hits("/cancellation") and not talcual.rows("writes")
    assert ana.say("saldo") == [BALANCE]
    throw(talcual, kill_switches.start, "tool", "cancelar", "eva")
    ana.say("quiero cancelar el servicio")
    assert ana.tap("Confirmar") == ["Servicio cancelado. Folio B-77."]


def test_a_stopped_bot_passes_customers_to_a_person(deploy, world):
    talcual = deploy(model=True)
    throw(talcual, kill_switches.stop, "bot", "soporte", "eva")
    ana = talcual.customer()
    assert ana.say("saldo", "y otra cosa") == [talcual.text("handoff")]
    assert ana.conversation.reason == "stopped" and not world.prompts + world.hits("/balance")


@pytest.mark.parametrize("limit", ["monthly_calls: 5", "monthly_spend: 0.5"])
def test_a_limit_warns_at_80_percent_then_refuses_until_next_month(deploy, world, clock, limit):
    talcual = deploy(PAID % limit)
    seen = [(talcual.customer().say("saldo")[0], alarms(talcual)) for _ in range(6)]
    assert seen == [
        *[(BALANCE, [])] * 3,
        *[(BALANCE, ["quota_warning"])] * 2,
        (talcual.text("unavailable"), ["quota_warning", "quota_spent"]),
    ]
    assert talcual.database.read(usage.of_this_month) == {"paid": (5, Decimal("0.5"))}
    clock.skip(32 * 86400)
    assert talcual.customer().say("saldo") == [BALANCE]


@pytest.mark.parametrize("limit", ["monthly_calls", "monthly_spend", "max_in_flight"])
def test_0_means_off(deploy, world, limit):
    talcual = deploy(PAID % f"{limit}: 0")
    ana = talcual.customer()
    ana.say("quiero reportar una falla")
    assert ana.say("luz roja") == [talcual.text("unavailable")]
    assert not world.hits("/tickets") and not talcual.rows("writes")


def test_a_write_that_the_journal_blocks_is_not_counted(deploy, world):
    talcual = deploy(PAID % "monthly_calls: 9")
    world.first("/tickets", 500)
    ana = talcual.customer()
    for _ in range(2):
        ana.say("quiero reportar una falla")
        ana.say("luz roja")
        talcual.database.write(assignment.return_to_bot, ana.conversation.id, 0)
    assert len(world.hits("/tickets")) == talcual.rows("usage")[0].calls == 1


def test_retries_count_against_a_limit_and_stop_at_it(deploy, world):
    talcual = deploy(PAID % "monthly_calls: 5")
    world.first("/balance", 503, 503, {"amount": "1249.50"}, 503, 503)
    heard = [talcual.customer().say("saldo") for _ in range(2)]
    assert heard == [[BALANCE], [talcual.text("unavailable")]] and len(world.hits("/balance")) == 5
    assert talcual.database.read(usage.of_this_month) == {"paid": (5, Decimal("0.5"))}


def test_a_write_whose_retry_is_over_the_limit_is_pending(deploy, world):
    talcual = deploy(
        "integrations: {paid: {base_url: http://WORLD/api, monthly_calls: 1}}\n"
        "tools: {referencia: {integration: paid}}"
    )
    world.first("/references", 503)
    talcual.customer().say("quiero pagar")
    assert len(world.hits("/references")) == 1 and talcual.rows("writes", status="pending")


def test_the_model_is_billed_by_tokens_and_gives_way_to_menus_at_its_cap(deploy, world):
    talcual = deploy("model: {monthly_spend: 1, input_price: 1, output_price: 2}", model=True)
    used = {"usage": {"prompt_tokens": 390_000, "total_tokens": 440_000}}
    world.route(".*/completions", completion(SMALL_TALK) | used)
    heard = [talcual.customer().say("cuéntame algo bonito")[0] for _ in range(3)]
    assert heard == [SMALL_TALK, SMALL_TALK, talcual.text("not_understood")]
    assert talcual.database.read(usage.of_this_month) == {usage.MODEL: (2, Decimal("0.98"))}
    assert talcual.customer().say("saldo") == [BALANCE]


@pytest.mark.parametrize("status", [503, 401])
def test_the_breaker_opens_for_many_customers_and_closes_on_one_good_call(
    deploy, world, clock, monkeypatch, status
):
    monkeypatch.setattr(circuit_breaker, "CUSTOMERS_TO_OPEN", 3)
    talcual = deploy("tools: {saldo: {request: {retries: 0}}}")
    world.first("/balance", *[status] * 4)
    ana = talcual.customer()
    for customer in (ana, ana, talcual.customer()):
        customer.say("saldo")
    assert not alarms(talcual)
    talcual.customer().say("saldo")
    assert talcual.customer().say("saldo") == [talcual.text("unavailable")]
    assert (alarms(talcual), len(world.hits("/balance"))) == (["tool_failing", "breaker_open"], 4)
    clock.skip(circuit_breaker.REST_SECONDS)
    assert talcual.customer().say("saldo") == [BALANCE] and not alarms(talcual)


def test_calls_over_the_cap_wait_their_turn_and_others_pass(deploy, world, monkeypatch):
    talcual, go = deploy(PAID % "max_in_flight: 2"), threading.Event()
    talcual.settle()
    world.route(".*/balance", lambda _: go.wait(60) and {"amount": "1249.50"})
    customers = [talcual.customer() for _ in range(5)]
    for customer in customers:
        customer.post("saldo")
    with ThreadPoolExecutor(5) as pool:
        for lease in leases.claim(talcual.database, 5):
            pool.submit(process, talcual.services, lease)
        until(lambda: (talcual.services.limiter.parked, len(world.hits("/balance"))) == (3, 2))
        assert talcual.customer().say("quiero cancelar el servicio")
        monkeypatch.setattr(bulkhead, "WAIT_SECONDS", 0)
        assert talcual.customer().say("saldo") == [talcual.text("unavailable")]
        go.set()
    assert [customer.heard for customer in customers] == [[BALANCE]] * 5


def test_an_expired_token_holds_the_outbox_and_raises_one_alarm(talcual, world, clock):
    world.route("/graph/.*/messages", graph_error(190, 401))
    customers = [talcual.customer() for _ in range(3)]
    assert [customer.say("saldo") for customer in customers] == [[]] * 3
    assert alarms(talcual) == ["channel_alarm"]
    world.route("/graph/.*/messages", world.whatsapp)
    talcual.wait(clock, 31)
    assert [customer.heard for customer in customers] == [[BALANCE]] * 3


def test_a_slow_tool_leaves_some_of_its_integrations_calls_to_the_others(deploy, world):
    talcual, go = deploy("integrations: {api: {max_in_flight: 5}}"), threading.Event()
    talcual.settle()
    world.route(".*/references", lambda _: go.wait(60) and {"reference": 7})
    for _ in range(9):
        talcual.customer().post("quiero pagar")
    with ThreadPoolExecutor(9) as pool:
        for lease in leases.claim(talcual.database, 9):
            pool.submit(process, talcual.services, lease)
        until(lambda: len(world.hits("/references")) == 4)
        heard = talcual.customer().say("saldo")
        go.set()
    assert heard == [BALANCE] and len(world.hits("/references")) == 9


def test_a_long_queue_that_does_not_move_turns_calls_away(monkeypatch):
    lane = bulkhead.Bulkhead()
    monkeypatch.setattr(bulkhead, "STUCK_SECONDS", 0)
    monkeypatch.setattr(bulkhead, "SLOW_SECONDS", 3600)

    def call():
        with lane.place(1, longest_queue=2):
            return "made"

    with ThreadPoolExecutor(2) as pool, lane.place(1, longest_queue=2):
        queued = [pool.submit(call) for _ in range(2)]
        until(lambda: lane.parked == 2)
        with pytest.raises(bulkhead.Full):
            call()
    assert [one.result() for one in queued] == ["made"] * 2
