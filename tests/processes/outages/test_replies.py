"""Replies from `talcual serve` while a provider is down or refusing."""

import time

import pytest

from bot.store.db.tables import conversations, messages
from bot.store.ops import periodic_tasks
from tests.channels.test_outages import failed, serve_files
from tests.support.businesses.sample import BALANCE
from tests.support.running.deployment import until
from tests.support.stand_ins.fake_services import graph_error
from tests.support.users.channel_drivers import Telegram, Twilio, twilio_receipt
from tests.support.users.console import log_in
from tests.support.users.customers import receipt

REFERENCE = "Tu referencia es 93000012345678901234."
CHANGES = """
tools:
  cancelar: {approval: agent}
  plan: {examples: [mi plan], direct: true, reply: [uno, dos, tres]}
  contrato:
    verification: null
    reply: [{file: "http://WORLD/api/f", name: factura.xml}, Ahí va]
"""


def test_a_reply_outlasts_metas_outage_and_its_late_refusal(server, world):
    world.first("/messages", *[graph_error(131000, 500), 503] * 3)
    ana = server.customer()
    ana.post("quiero pagar")
    server.hurry_until(lambda: ana.heard)
    server.deliver(failed(ana.received[0], 130429))
    server.hurry_until(lambda: ana.heard == [REFERENCE] * 2)
    assert len(world.hits("/references")) == 1 and not server.still_open()


def test_telegrams_outage_is_outlasted_too(server, world):
    world.first("/sendMessage", 502)
    world.first("/sendChatAction", *[502] * 4)
    ana = Telegram(server)
    ana.post(ana.saying("hola"))
    server.hurry_until(lambda: ana.heard)
    assert len(world.hits("/sendChatAction")) > 4 and not server.still_open()


@pytest.mark.parametrize("code", [131042, 131037])
def test_an_account_error_in_a_receipt_raises_the_alarm(server, code):
    ana = server.customer()
    ana.say("saldo")
    server.deliver(failed(ana.received[0], code))
    assert server.still_open() == ["channel_alarm", "failed_send"]


def test_twilios_receipts_follow_its_table(server):
    ana = Twilio(server)
    ana.say("saldo")
    ana.post(twilio_receipt(ana.received[0], "undelivered", ErrorCode="63018"))
    server.hurry_until(lambda: ana.heard == [BALANCE] * 2)
    server.settle()
    ana.post(twilio_receipt(ana.received[1], "undelivered", ErrorCode="63007"))
    assert server.still_open() == ["channel_alarm", "failed_send"]


def test_twilios_messages_from_while_it_was_down_are_answered(server, world):
    ana, stopped_at = Twilio(server), time.time() - 300
    world.twilio_log.append(ana.missed("saldo", stopped_at + 60))

    def rewind(db, name="messages of twilio"):
        cursor = periodic_tasks.cursor(db, name)
        periodic_tasks.advance(db, name, cursor, f"{stopped_at} {stopped_at}")

    server.database.write(rewind)
    until(lambda: ana.heard == [BALANCE], 60)


def test_an_agent_is_warned_of_a_closed_window_and_the_verdict_goes_later(server, page):
    ana = server.customer()
    ana.say("quiero cancelar el servicio")
    if "Confirmar" in ana.options:
        ana.tap("Confirmar")
    its = conversations.c.id == ana.conversation.id
    server.change(conversations, its, inbound_at=time.time() - 3 * 86400)
    log_in(page, server, f"/inbox/{ana.conversation.id}", "agent")
    page.get_by_text("vuelva a escribir").wait_for()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Aprobar", exact=True).click()
    until(lambda: server.rows("messages", status="held"))
    assert ana.say("saldo") == ["Servicio cancelado. Folio B-77.", BALANCE]
    assert not server.still_open()


def test_xml_goes_as_plain_text_and_the_next_bubble_follows_its_receipt(server, world):
    serve_files(world, "application/xml")
    ana = server.customer()
    ana.post("quiero ver mi contrato")
    until(lambda: world.sent and not ana.conversation.lease)
    assert [one["document"]["filename"] for one in world.sent] == ["factura.xml"]
    assert b"text/plain" in world.hits("/media")[0].body
    server.deliver(receipt(world.sent[0], "delivered"))
    until(lambda: ana.heard[1:] == ["Ahí va"])


def test_a_text_is_waited_for_briefly_and_only_within_its_reply(server):
    ana = server.customer()
    ana.say("saldo"), ana.post("mi plan")
    until(lambda: len(ana.heard) == 3)
    server.deliver(receipt(ana.received[2], "delivered"))
    until(lambda: ana.heard == [BALANCE, "uno", "dos", "tres"])
    _, first, second, _ = server.rows("messages", author="bot", conversation_id=ana.conversation.id)
    assert not first.content.follows and second.attempted_at - first.attempted_at >= 2


def test_a_type_that_meta_refuses_is_not_queued_and_the_customer_is_told(server, world):
    serve_files(world, "application/zip")
    ana = server.customer()
    ana.post("quiero ver mi contrato")
    server.hurry_until(lambda: len(ana.heard) == 2)
    assert ana.heard == ["No pude enviarte el archivo factura.xml.", "Ahí va"]
    assert not world.hits("/media") and not server.still_open()


def test_dead_letters_name_their_bubbles_and_replay_in_order(server, page):
    def has_heard(count):
        server.change(messages, messages.c.status == "sent", attempted_at=0)  # no wait for receipts
        return len(ana.heard) == count

    ana = server.customer()
    ana.post("mi plan")
    server.hurry_until(lambda: has_heard(3))
    server.settle()
    server.deliver(*(failed(sent, 131009) for sent in reversed(ana.received)))
    log_in(page, server, "/ops/letters", "ops")
    assert all(f"{number} de 3" in page.inner_text("table") for number in (1, 2, 3))
    page.get_by_label("Elegir todos").check()
    page.get_by_role("button", name="Reintentar los elegidos").click()
    server.hurry_until(lambda: has_heard(6))
    assert ana.heard[3:] == ["uno", "dos", "tres"] and not server.still_open()


def test_a_number_that_is_not_on_whatsapp_is_no_dead_letter(server, world):
    world.first("/messages", graph_error(131026))
    ana = server.customer()
    ana.say("hola")
    assert server.rows("messages", status="failed", conversation_id=ana.conversation.id)
    assert not server.still_open()


def test_a_renewed_token_sends_what_was_held_and_ends_the_alarm(server, world):
    def graph(request):
        is_new = request.headers["Authorization"] == "Bearer renewed-token"
        return world.whatsapp(request) if is_new else graph_error(190, 401)

    world.route("/graph/.*/messages", graph)
    ana = server.customer()
    ana.post("saldo")
    until(lambda: server.still_open() == ["channel_alarm"])
    server.run("secrets", "set", "GRAPH_TOKEN", input="renewed-token")
    server.hurry_until(lambda: ana.heard == [BALANCE])
    server.deliver(receipt(ana.received[0], "delivered"))
    until(lambda: not server.still_open())
