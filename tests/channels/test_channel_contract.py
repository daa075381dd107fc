"""What holds whichever way a customer comes in."""

import time

import pytest

from bot.conversation import assignment
from tests.support.businesses.sample import BALANCE
from tests.support.users import channel_drivers
from tests.support.users.site_chat import SiteDoor

PROVIDERS = [
    channel_drivers.WhatsApp,
    channel_drivers.Twilio,
    channel_drivers.Sms,
    channel_drivers.Telegram,
]
with_a_provider = pytest.mark.parametrize("ana", PROVIDERS, indirect=True)


@pytest.fixture(params=[*PROVIDERS, channel_drivers.Api, SiteDoor])
def ana(request, talcual):
    door = request.param(talcual)
    door.arrive()
    return door


def test_a_message_delivered_three_times_is_answered_once(ana, world):
    message = ana.saying("quiero pagar")
    assert ana.send(message, message) == ["Tu referencia es 93000012345678901234."]
    assert ana.send(message) == []
    assert len(world.hits("/references")) == 1


def test_a_burst_is_answered_in_order(ana):
    assert ana.say("saldo", "quiero pagar") == [BALANCE, "Tu referencia es 93000012345678901234."]


def test_a_write_waits_for_approval_and_runs_once(ana, world):
    ana.say("quiero cancelar el servicio")
    ana.choose("No")
    ana.say("quiero cancelar el servicio")
    assert not world.hits("/cancellation")
    first, second = ana.choosing("Confirmar"), ana.choosing("Confirmar")
    assert ana.send(first, second) == ["Servicio cancelado. Folio B-77."]
    assert len(world.hits("/cancellation")) == 1


def test_long_text_arrives_whole_and_no_reference_is_cut(ana, world):
    name = " ".join(f"pago 9300 0012 {number:04}" for number in range(600))
    world.route("/api/customers", {"results": [{"id": "C1", "name": name}]})
    parts = ana.say("saldo")
    assert " ".join(parts) == BALANCE.replace("Ana", name)
    assert all(len(part) <= ana.limit and not part.startswith("00") for part in parts)


@with_a_provider
def test_a_throttled_reply_is_sent_later_and_keeps_its_place(ana, talcual, world, clock):
    world.first(ana.sends_to, ana.throttled)
    assert ana.say("saldo") == ana.say("quiero pagar") == []
    talcual.wait(clock, 3)
    assert ana.heard[-2:] == [BALANCE, "Tu referencia es 93000012345678901234."]


@with_a_provider
def test_a_customer_who_cannot_be_reached_is_no_dead_letter(ana, talcual, world):
    world.first(ana.sends_to, ana.unreachable)
    assert ana.say("saldo") == []
    assert talcual.rows("messages", status="failed")[0].error and not talcual.rows("incidents")


@with_a_provider
def test_a_refused_reply_is_a_dead_letter_and_the_next_goes_out(ana, talcual, world):
    world.first(ana.sends_to, ana.refusal)
    assert ana.say("saldo") == []
    assert [one.kind for one in talcual.rows("incidents")] == ["failed_send"]
    assert ana.say("saldo") == [BALANCE]


@with_a_provider
def test_a_reply_in_doubt_is_not_lost(ana, talcual, world, clock):
    world.first(ana.sends_to, 502)
    assert ana.say("saldo") == []
    talcual.wait(clock, 35)
    assert ana.heard.count(BALANCE) == 1


def test_a_tool_that_fails_is_answered_in_words(ana, talcual, world):
    world.route("/api/customers", 500)
    assert ana.say("saldo") == [talcual.text("failed")]


def test_the_bot_is_silent_while_a_person_has_the_conversation(ana, talcual):
    ana.say("saldo")
    talcual.database.write(assignment.take_over, ana.conversation.id, "eva", time.time())
    assert ana.say("saldo") == []
    talcual.database.write(assignment.return_to_bot, ana.conversation.id, time.time())
    assert ana.say("saldo") == [BALANCE]
