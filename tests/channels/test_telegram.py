import contextlib
import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from bot.channels import media
from bot.channels.base import OutboundMessage, Outgoing, WebhookRequest
from bot.channels.telegram.channel import TelegramChannel
from bot.cli import register
from bot.conversation import outbox
from bot.conversation.state import Reply
from bot.definition.models.channels import TelegramSettings
from bot.store.messaging.files import File
from tests.support.businesses.sample import BALANCE
from tests.support.stand_ins.fake_services import Answer
from tests.support.users import channel_drivers
from tests.support.users.channel_drivers import BOT_TOKEN, Telegram


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def ana(talcual):
    return Telegram(talcual)


def test_an_update_without_the_secret_is_refused(ana, talcual):
    body, headers, path = ana.saying("saldo")
    for wrong in ({}, dict.fromkeys(headers, "ñ")):
        assert talcual.post(body, wrong, path) == 403
    assert not talcual.rows("messages")


def test_registering_sets_a_secret_that_the_webhook_then_accepts(ana, talcual, world, monkeypatch):
    talcual.publish(
        channel_drivers.CHANNELS.replace(f"secret_token: {channel_drivers.TELEGRAM_SECRET}", "")
    )
    monkeypatch.setattr(register, "opened", lambda: contextlib.nullcontext(talcual.services))
    echo = Answer({"ok": False, "description": f"no {BOT_TOKEN}"}, 401)
    world.first("/setWebhook", echo, {"ok": True, "result": True})
    refused, done, other = (
        CliRunner().invoke(register.register, [name, channel_drivers.PUBLIC_URL + "/"])
        for name in ("telegram", "telegram", "main")
    )
    assert "401" in refused.output and BOT_TOKEN not in refused.output
    assert (done.exit_code, other.exit_code) == (0, 1)
    call = world.hits("/setWebhook")[1].json
    assert call["url"] == f"{channel_drivers.PUBLIC_URL}/webhooks/telegram"
    body, headers, path = ana.saying("hola")
    assert talcual.post(body, dict.fromkeys(headers, call["secret_token"]), path) == 200


def test_start_shows_the_menu_and_a_tap_is_acknowledged(ana, talcual):
    long_name = "t" * 64
    tools = f"tools: {{{long_name}: {{title: Horario, reply: De 9 a 6., direct: true}}}}\n"
    talcual.publish(
        f"{channel_drivers.CHANNELS}{tools}bots: {{soporte: {{tools: {long_name}, preapproved: []}}}}"
    )
    ana.say("/start promo_1")
    body, headers, path = ana.choosing("Horario")
    tap = json.loads(body)["callback_query"]["id"]
    answer = talcual.http.post(path, data=body, headers=headers).json
    assert answer == {"method": "answerCallbackQuery", "callback_query_id": tap}
    assert ana.send() == ["De 9 a 6."]


def test_only_ones_own_number_counts(ana, talcual, world):
    assert ana.say("saldo") == [talcual.text("ask_phone")]
    (button,) = ana.received[0]["reply_markup"]["keyboard"][0]
    assert button == {"text": "Compartir mi número", "request_contact": True}
    ana.send(ana.sharing(contact={"phone_number": "525511112222", "user_id": 7}))
    ana.send(ana.sharing(forward_origin={"type": "user"}))
    assert not world.hits("/customers")
    assert ana.send(ana.sharing()) == [BALANCE]
    assert world.hits("/customers")[0].query == {"phone": ana.phone}


def test_two_chats_may_use_the_same_message_number(ana, talcual):
    assert ana.say("hola") and Telegram(talcual).say("hola")


def test_retry_after_is_obeyed(ana, talcual, world, clock):
    world.first("/sendMessage", Answer({"ok": False, "parameters": {"retry_after": 20}}, 429))
    ana.say("hola")
    talcual.wait(clock, 10)
    assert len(world.hits("/sendMessage")) == 1
    talcual.wait(clock, 12)
    assert len(ana.heard) == 1


def test_with_no_receipts_a_send_in_doubt_is_repeated_once(ana, talcual, world, clock):
    world.route("/telegram/.*/sendMessage", 502)
    ana.say("hola")
    talcual.wait(clock, 90, intake_is_up=False)
    assert len(world.hits("/sendMessage")) == 2
    assert [one.kind for one in talcual.rows("incidents")] == ["failed_send"]
    assert BOT_TOKEN not in talcual.dump()


def test_an_outage_does_not_use_up_the_repeat(ana, talcual, world, clock):
    world.first("/sendMessage", 502)
    world.first("/sendChatAction", *[502] * 8)
    ana.say("hola")
    for _ in range(12):
        clock.skip(900)
        talcual.settle()
    assert len(world.hits("/sendChatAction")) > 8 and len(world.hits("/sendMessage")) == 2
    assert len(ana.heard) == 1 and not talcual.rows("incidents")


def test_a_send_whose_worker_keeps_dying_is_repeated_once(ana, talcual, clock, monkeypatch):
    send = outbox.send

    def send_and_die(*arguments):
        send(*arguments)
        raise RuntimeError

    monkeypatch.setattr(outbox, "send", send_and_die)
    ana.say("hola")
    talcual.wait(clock, 60)
    assert len(ana.heard) == 2
    assert [one.kind for one in talcual.rows("incidents")] == ["failed_send"]


def test_groups_and_notices_are_ignored_and_an_edit_is_kept(ana, talcual):
    group = ana.message(text="saldo", chat={"id": -5, "type": "group"})
    ana.post(ana.update(message=group), ana.update(my_chat_member={}))
    ana.post(ana.update(message=ana.message(pinned_message={})))
    assert not talcual.rows("messages") and not talcual.rows("incidents")
    first = ana.message(text="sldo")
    ana.post(ana.update(message=first), ana.update(edited_message=first | {"text": "saldo"}))
    assert [one.text for one in talcual.rows("messages")] == ["saldo"]


def test_files_come_and_go(ana, talcual, world):
    ana.send(ana.update(message=ana.message(photo=[{"file_id": "small"}, {"file_id": "large"}])))
    world.first("/getFile", {"ok": True, "result": {"file_path": "photos/1.jpg"}})
    octets = {"Content-Type": "application/octet-stream"}
    world.route(f"/telegram/file/bot{BOT_TOKEN}/photos/1.jpg", Answer(b"JPEG", headers=octets))
    channel, (conversation,) = (
        talcual.services.channels()["telegram"],
        talcual.rows("conversations"),
    )
    photo = channel.fetch_media(talcual.rows("messages", kind="image")[0].content.media)
    assert photo == File("1.jpg", "image/jpeg", b"JPEG")
    assert world.hits("/getFile")[0].json == {"file_id": "large"}

    def post(db):
        bubble = OutboundMessage("Tu foto", file=media.attach(db, conversation.id, photo))
        outbox.post(db, conversation, channel, Reply(bubble), "eva")

    world.first("/sendPhoto", {"ok": True, "result": {"message_id": 5}})
    talcual.database.write(post)
    talcual.settle()
    assert all(part in world.hits("/sendPhoto")[0].body for part in (b"JPEG", b"Tu foto"))
    assert talcual.rows("messages", author="agent")[0].status == "sent"


KEYS = "text photo contact location document from chat date message_id reply_to_message data id"
anything = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner)
    ),
    max_leaves=5,
)


@given(
    st.sampled_from(["message", "edited_message", "callback_query"]),
    st.dictionaries(st.sampled_from([*KEYS.split(), "message"]), anything, max_size=2),
)
def test_no_update_makes_the_parser_raise(kind, changes):
    channel = TelegramChannel(
        "t", TelegramSettings(type="telegram", bot="b", bot_token="1:a"), None
    )
    good = Telegram(None).message(id="1", data="x", message={"chat": {"type": "private"}})
    delivery = WebhookRequest("/", "", {}, json.dumps({kind: good | changes}).encode())
    assert len(channel.parse(delivery)) <= 1 and channel.acknowledge(delivery)


def test_a_venue_keeps_its_name_and_a_live_locations_moves_are_no_edits(talcual):
    ana, place = Telegram(talcual), {"latitude": 19, "longitude": -99}
    message = ana.message(location=place, venue={"title": "Sucursal", "address": "Reforma 1"})
    ana.post(ana.update(message=message), ana.update(edited_message=message | {"edit_date": 9}))
    (stored,) = talcual.rows("messages", kind="location")
    assert (stored.content.location["name"], stored.content.edit_at) == ("Sucursal", 0)


def test_a_photo_that_is_refused_goes_as_a_document(talcual, world):
    world.route(".*/sendPhoto", Answer({"description": "PHOTO_INVALID_DIMENSIONS"}, 400))
    world.route(".*/sendDocument", {"result": {"message_id": 1}})
    file = File("recibo.png", "image/png", b"\x89PNG")
    talcual.services.channels()["telegram"].send(Outgoing("7", None, OutboundMessage(""), 1, file))
    assert file.data in world.hits("/sendDocument")[0].body
