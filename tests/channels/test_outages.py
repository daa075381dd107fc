"""Replies through a provider's outage, its late failures and its closed window."""

import time

import pytest

from bot.channels.base import OutboundMessage
from bot.conversation import outbox
from bot.conversation.state import Reply
from bot.store.ops import heartbeats, incidents
from tests.support.businesses.sample import BALANCE
from tests.support.stand_ins.fake_services import Answer, graph_error
from tests.support.users.channel_drivers import Twilio, twilio_receipt
from tests.support.users.console import logged_in
from tests.support.users.customers import receipt

sqlite_only = pytest.mark.parametrize("database_url", [None])
TWO_BUBBLES = "tools: {saldo: {reply: [uno, dos]}}"
FILE_THEN_TEXT = "tools: {saldo: {reply: [{file: http://WORLD/api/f, name: %s}, Ahí va]}}"


def replies(talcual):
    return talcual.rows("messages", author="bot")


def still_open(talcual):
    return [one.kind for one in talcual.database.read(incidents.unsettled)]


def failed(sent, code):
    return receipt(sent, "failed", errors=[{"code": code, "message": "no"}])


def serve_files(world, mime_type):
    def graph(request):
        if request.json.get("type") in ("image", "document"):
            world.sent.append(request.json | {"id": "wamid.file"})
            return {"messages": [{"id": "wamid.file"}]}
        return world.whatsapp(request)

    world.route("/api/f", Answer(b"<a/>", headers={"Content-Type": mime_type}))
    world.route("/graph/.*/media", {"id": "M1"})
    world.route("/graph/.*/messages", graph)


@pytest.fixture
def waits_for_receipts(monkeypatch):
    monkeypatch.setattr(outbox, "AFTER_FILE_SECONDS", 600)
    monkeypatch.setattr(outbox, "AFTER_TEXT_SECONDS", 60)


@sqlite_only
@pytest.mark.parametrize("answer", [503, graph_error(131000, 500)])
def test_a_reply_outlasts_an_outage(talcual, world, clock, answer):
    world.route("/graph/.*", answer)
    ana = talcual.customer()
    ana.say("saldo")
    talcual.wait(clock, 180)
    assert 4 < len(world.hits("/messages")) < 20
    world.route("/graph/.*", world.whatsapp)
    talcual.wait(clock, 40)
    assert (ana.heard, still_open(talcual)) == ([BALANCE], [])


@sqlite_only
def test_after_a_day_it_is_a_dead_letter(talcual, world, clock, monkeypatch):
    monkeypatch.setattr(heartbeats, "SILENT_SECONDS", 3600)
    world.route("/graph/.*", 503)
    talcual.customer().say("saldo")
    for _ in range(100):
        clock.skip(900)
        talcual.wait(clock, 1)
    assert len(world.hits("/messages")) > 50 and still_open(talcual) == ["failed_send"]


@pytest.mark.parametrize("code", [130429, 131000])
def test_a_passing_failure_in_a_receipt_is_sent_again_once(talcual, clock, code):
    ana = talcual.customer()
    ana.say("saldo")
    first = ana.received[0]
    for late in (failed(first, code), receipt(first, "sent"), failed(first, code)):
        talcual.deliver(late)
    talcual.wait(clock, 3)
    talcual.deliver(failed(first, code))
    talcual.wait(clock, 5)
    assert (ana.heard, still_open(talcual)) == ([BALANCE] * 2, [])
    assert (replies(talcual)[0].status, replies(talcual)[0].provider_id) == (
        "sent",
        ana.received[1]["id"],
    )


def test_a_failure_that_beats_the_answer_is_sent_again(talcual, world, clock):
    world.on_sent = lambda sent: len(world.sent) < 3 and talcual.deliver(failed(sent, 130429))
    ana = talcual.customer()
    ana.say("saldo")
    talcual.wait(clock, 10)
    assert (len(ana.heard), replies(talcual)[0].status) == (3, "sent")


def test_a_delivery_after_a_failure_stops_the_repeat(talcual, clock):
    ana = talcual.customer()
    ana.say("saldo")
    talcual.deliver(failed(ana.received[0], 131056))
    talcual.deliver(receipt(ana.received[0], "delivered"))
    talcual.wait(clock, 10)
    assert ana.heard == [BALANCE]


@pytest.mark.parametrize(
    ("code", "raised"),
    [(131042, ["channel_alarm", "failed_send"]), (131053, ["failed_send"]), (131026, [])],
)
def test_a_final_failure_in_a_receipt_follows_the_same_table(talcual, clock, code, raised):
    ana = talcual.customer()
    ana.say("saldo")
    talcual.deliver(failed(ana.received[0], code))
    talcual.wait(clock, 3)
    assert (ana.heard, replies(talcual)[0].status) == ([BALANCE], "failed")
    assert still_open(talcual) == raised


@sqlite_only
@pytest.mark.parametrize(
    ("code", "copies", "raised"),
    [
        ("63018", 2, []),
        ("30500", 2, []),
        ("63038", 2, ["channel_alarm"]),
        ("63007", 1, ["channel_alarm", "failed_send"]),
        ("63024", 1, []),
    ],
)
def test_so_does_one_of_twilios(talcual, clock, code, copies, raised):
    ana = Twilio(talcual)
    ana.say("saldo")
    ana.post(twilio_receipt(ana.received[0], "undelivered", ErrorCode=code))
    talcual.wait(clock, 3)
    assert (ana.heard, still_open(talcual)) == ([BALANCE] * copies, raised)


def test_a_verdict_held_by_the_window_goes_first_when_they_next_write(talcual, clock):
    ana = talcual.customer()
    ana.say("saldo")
    clock.skip(3 * 86400)
    channel = talcual.services.channels()["main"]
    for text, always in (("Aprobado", True), ("¿Sigues ahí?", False)):
        reply = Reply(OutboundMessage(text), always=always)
        talcual.database.write(outbox.post, ana.conversation, channel, reply, None)
    talcual.settle()
    assert (ana.heard, still_open(talcual)) == ([BALANCE], ["failed_send"] * 2)
    clock.skip(2 * 86400)
    talcual.world.first("/messages", graph_error(130429))
    ana.say("saldo")
    talcual.wait(clock, 3)
    assert (ana.heard[1:], still_open(talcual)) == (["Aprobado", BALANCE], ["failed_send"])
    assert ana.say("saldo") == [BALANCE]


@pytest.mark.usefixtures("waits_for_receipts")
def test_a_bubble_waits_for_the_one_before_it_but_not_for_ever(deploy, clock):
    talcual = deploy(TWO_BUBBLES)
    ana, offline = talcual.customer(), talcual.customer()
    assert ana.say("saldo") == offline.say("saldo") == ["uno"]
    talcual.deliver(receipt(ana.received[0], "delivered"))
    talcual.wait(clock, 3)
    assert (ana.heard, offline.heard) == (["uno", "dos"], ["uno"])
    clock.skip(60)
    talcual.settle()
    assert offline.heard == ["uno", "dos"]


@sqlite_only
@pytest.mark.usefixtures("waits_for_receipts")
def test_a_reply_of_one_bubble_waits_for_nothing(talcual):
    ana = talcual.customer()
    assert ana.say("saldo") == ana.say("saldo") == [BALANCE]


@sqlite_only
@pytest.mark.usefixtures("waits_for_receipts")
def test_a_text_format_goes_as_plain_text_and_is_waited_for_longer(deploy, world, clock):
    serve_files(world, "application/xml")
    talcual = deploy(FILE_THEN_TEXT % "factura.xml")
    talcual.customer().post("saldo")
    talcual.settle()
    clock.skip(120)
    talcual.settle()
    upload = world.hits("/media")[0].body
    assert b"text/plain" in upload and b"application/xml" not in upload
    assert [one["document"]["filename"] for one in world.sent] == ["factura.xml"]
    talcual.deliver(receipt(world.sent[0], "read"))
    talcual.wait(clock, 31)
    assert world.sent[1]["text"]["body"] == "Ahí va"


@sqlite_only
def test_a_type_that_meta_refuses_is_not_queued_and_the_customer_is_told(deploy, world):
    serve_files(world, "application/zip")
    talcual = deploy(FILE_THEN_TEXT % "facturas.zip")
    heard = talcual.customer().say("saldo")
    assert heard == ["No pude enviarte el archivo facturas.zip.", "Ahí va"]
    assert not world.hits("/media") and not still_open(talcual)


def test_dead_letters_name_their_bubbles_and_replay_in_order(deploy, world):
    talcual = deploy("tools: {saldo: {reply: [uno, dos, tres]}}")
    ana, ops = talcual.customer(), logged_in(talcual, "ops")
    ana.say("saldo")
    for sent in reversed(ana.received):
        talcual.deliver(failed(sent, 131009))
    page = ops.get("/ops/letters", headers={"Accept-Language": "en"}).text
    assert all(f"Bubble {number} of 3" in page for number in (1, 2, 3))
    third, second, _ = talcual.rows("incidents")
    ops.post("/ops/letters/replay", data={"id": second.id})
    talcual.settle()
    assert ana.heard[3:] == ["uno", "dos"]
    assert [one.id for one in talcual.database.read(incidents.unsettled)] == [third.id]


@sqlite_only
def test_a_message_delivered_days_late_frees_nothing(talcual, clock):
    ana = talcual.customer()
    for _ in range(2):
        ana.post("quiero pagar", timestamp=str(int(time.time()) - 2 * 86400))
        talcual.settle()
    assert not ana.heard and {one.status for one in replies(talcual)} == {"held"}
