import itertools
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.channels.rate_limit import SendRate
from bot.channels.splitting import split, width
from tests.support.businesses.sample import BALANCE, SECRETS
from tests.support.stand_ins.fake_services import DROP, Answer, graph_error
from tests.support.users.customers import receipt

TWO_BUBBLES = "tools: {saldo: {reply: [uno, dos]}}"


def reply(talcual):
    return talcual.rows("messages", author="bot")[0]


@pytest.mark.parametrize("order", list(itertools.permutations(["sent", "delivered", "read"])))
def test_receipts_in_any_order_end_as_read_and_start_no_turn(talcual, order):
    ana = talcual.customer()
    ana.say("saldo")
    for status in order:
        talcual.deliver(receipt(ana.received[0], status))
    talcual.settle()
    assert (reply(talcual).status, len(talcual.rows("turns"))) == ("read", 1)


@pytest.mark.parametrize("refusal", [graph_error(130429), graph_error(131056), graph_error(2, 503)])
def test_throttling_and_outages_are_retried_in_order(deploy, world, clock, refusal):
    talcual = deploy(TWO_BUBBLES)
    world.first("/messages", refusal, refusal)
    ana = talcual.customer()
    assert ana.say("saldo") == []
    talcual.wait(clock, 20)
    assert ana.heard == ["uno", "dos"]


@pytest.mark.parametrize("refusal", [graph_error(131037), graph_error(3, 500), graph_error(131047)])
def test_a_final_refusal_is_not_retried_and_reaches_a_person(talcual, world, clock, refusal):
    world.first("/messages", refusal)
    talcual.customer().say("saldo")
    talcual.wait(clock, 20)
    assert (len(world.hits("/messages")), reply(talcual).status) == (1, "failed")
    assert talcual.rows("incidents", kind="failed_send")


def test_an_expired_token_holds_the_reply_until_it_is_mended(talcual, world, clock):
    def graph(request):
        if request.headers["Authorization"] == "Bearer the-new-token":
            return world.whatsapp(request)
        return Answer({"error": {"code": 190, "message": f"Bad {SECRETS['GRAPH_TOKEN']}"}}, 401)

    world.route("/graph/.*", graph)
    ana = talcual.customer()
    ana.say("saldo")
    assert talcual.rows("incidents", kind="channel_alarm")
    assert SECRETS["GRAPH_TOKEN"] not in talcual.dump()
    talcual.database.write(talcual.services.vault.store, {"GRAPH_TOKEN": "the-new-token"})
    talcual.services.catalog.refresh()
    talcual.wait(clock, 31)
    assert ana.heard == [BALANCE]


def test_a_send_in_doubt_is_settled_by_its_receipt(deploy, world, clock):
    talcual = deploy(TWO_BUBBLES)
    world.first("/messages", world.whatsapp_then_drop)
    ana = talcual.customer()
    assert ana.say("saldo") == ["uno"]
    talcual.deliver(receipt(ana.received[0], "sent"))
    talcual.wait(clock, 20)
    assert ana.heard == ["uno", "dos"]


def test_a_send_in_doubt_is_repeated_only_after_intake_was_up_for_long_enough(
    talcual, world, clock
):
    world.first("/messages", DROP)
    ana = talcual.customer()
    ana.say("saldo")
    talcual.wait(clock, 30, intake_is_up=False)
    talcual.wait(clock, 10)
    assert ana.heard == []
    talcual.wait(clock, 8)
    assert ana.heard == [BALANCE]


def test_outside_the_window_the_template_goes_in_place_of_the_text(deploy, world):
    bubbles = '[texto, {template: saldo_v1, values: {name: "{{cliente.name}}\\n\\tLópez"}}]'
    talcual = deploy(f"tools: {{saldo: {{reply: {bubbles}}}}}")
    talcual.customer().post("saldo", timestamp=str(int(time.time()) - 25 * 3600))
    talcual.settle()
    (sent,) = world.sent
    assert sent["template"]["components"][0]["parameters"] == [
        {"type": "text", "text": "Ana López", "parameter_name": "name"}
    ]


def test_a_long_statement_arrives_in_order_with_its_code_whole(deploy, world):
    code = "9" * 200
    statement = "cargo " * 665 + code + " abono" * 168
    world.route(".*/balance", {"statement": statement})
    parts = deploy("tools: {saldo: {reply: '{{statement}}'}}").customer().say("saldo")
    assert len(parts) == 2 and " ".join(parts) == statement and code in parts[1]


def test_a_long_card_ends_with_its_buttons(deploy):
    ana = deploy(f"tools: {{cancelar: {{confirm: {'aviso ' * 184}}}}}").customer()
    assert " ".join(ana.say("quiero cancelar el servicio")) == ("aviso " * 184).strip()
    assert ana.options == ["Confirmar", "No"]


def test_a_test_number_gets_mexican_numbers_without_their_mobile_digit(deploy, world):
    deploy("channels: {main: {test_number: true}}").customer(phone="5215500000101").say("hola")
    assert world.sent[0]["to"] == "+525500000101"


@given(st.text("ab9 \n😀ñ", max_size=200), st.integers(2, 40))
def test_splitting_keeps_every_character_and_every_word_that_fits(text, limit):
    parts = split(text, limit)
    assert all(0 < width(part) <= limit for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())
    if all(width(word) <= limit for word in text.split()) and text == text.lstrip():
        assert [word for part in parts for word in part.split()] == text.split()


def test_no_second_holds_more_sends_than_the_rate_however_many_workers(monkeypatch):
    monkeypatch.setattr(time, "monotonic", lambda: 100.0)
    paces = [SendRate(), SendRate()]
    for pace in paces:
        pace.workers = 2
    waits = [pace.reserve("main", 80) for pace in paces for _ in range(200)]
    assert max(sum(start <= wait < start + 1 for wait in waits) for start in waits) <= 82
