import base64
import json
from urllib.parse import urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from twilio.request_validator import RequestValidator
from werkzeug.datastructures import MultiDict

from bot.channels import media, numbering
from bot.channels.base import OutboundMessage, ProviderError, WebhookRequest
from bot.channels.twilio.signing import is_signed
from bot.conversation import outbox
from bot.conversation.state import Reply
from bot.definition.models.channels import TwilioSettings
from bot.store.db.message_content import Option, TemplateMessage
from bot.store.messaging.files import File
from tests.support.businesses.sample import BALANCE
from tests.support.stand_ins.fake_services import Answer
from tests.support.users import channel_drivers
from tests.support.users.channel_drivers import (
    AUTH_TOKEN,
    PUBLIC_URL,
    Sms,
    Twilio,
    twilio_receipt,
    twilio_request,
)


@pytest.fixture
def database_url():
    return None


def settings(**changes):
    given = {"account_sid": "AC1", "auth_token": AUTH_TOKEN, "number": "+525500009999"}
    return TwilioSettings(type="twilio", bot="b", **given | {"public_url": PUBLIC_URL} | changes)


def post(talcual, door, bubble):
    conversation = door.conversation
    channel = talcual.services.channels()[conversation.channel]
    talcual.database.write(
        lambda db: outbox.post(db, conversation, channel, Reply(bubble(db, conversation.id)), "eva")
    )
    talcual.settle()


@given(
    fields=st.lists(st.tuples(st.sampled_from(["Body", "B", "Body2", "To", "ñ"]), st.text())),
    public=st.sampled_from([PUBLIC_URL, f"{PUBLIC_URL}:8443/bot", "http://bot.example.test"]),
    signed=st.sampled_from(["", ":443", ":80", ":8443/bot", "/bot"]),
    query=st.sampled_from(["", "reply=7", "a=%20b&c"]),
    algorithm=st.sampled_from([None, "HMAC_SHA1", "HMAC_SHA256"]),
)
def test_signatures_agree_with_twilios_own_sdk(fields, public, signed, query, algorithm):
    sdk, form = RequestValidator("shared" if algorithm else AUTH_TOKEN), MultiDict(fields)
    rest = "/webhooks/t" + (query and f"?{query}")
    url = public.removesuffix(":8443/bot") + signed + rest
    headers = {"X-Twilio-Signature": (signature := sdk.compute_signature(url, form, algorithm))}
    if algorithm:
        headers["X-Twilio-Webhooks-Signature-Settings"] = f"key=k, algorithm={algorithm}"
    delivery = WebhookRequest("/webhooks/t", query, headers, urlencode(fields).encode())
    ours = is_signed(settings(public_url=public, signing_key="shared"), delivery)
    assert ours == sdk.validate(public + rest, form, signature, algorithm)


def test_only_what_twilio_signed_for_the_public_address_is_taken(talcual):
    ana = Twilio(talcual)
    body, headers, path = ana.saying("saldo")
    unknown = {"X-Twilio-Webhooks-Signature-Settings": "key=k,algorithm=MD5"}
    for forged in (
        (body + b"&Extra=1", headers, path),
        (body, {}, path),
        (body, headers | unknown, path),
        twilio_request(path, ana.form("saldo"), base="http://localhost"),
        twilio_request(path, ana.form("saldo"), algorithm="HMAC_SHA256"),
    ):
        assert talcual.post(*forged) == 403
    assert not talcual.rows("messages")
    answer = talcual.http.post(path, data=body, headers=headers)
    assert (answer.text, answer.mimetype) == ("<Response/>", "text/xml")


@pytest.mark.parametrize("typed", ["WhatsApp: +52 55 0000-9999", "whatsapp:525500009999"])
def test_a_number_may_be_written_as_it_is_copied(typed):
    assert settings(number=typed).number == "whatsapp:+525500009999"


def test_a_hidden_number_is_answered_by_its_id_and_is_no_phone(talcual, world):
    ana = Twilio(talcual, "CO.1349120865530274")
    assert ana.say("saldo") == [talcual.text("ask_phone")]
    assert not world.hits("/customers")


def test_one_webhook_serves_both_numbers_of_an_account(talcual):
    ana = Sms(talcual)
    assert ana.send(twilio_request(Twilio.path, ana.form("saldo"))) == [BALANCE]
    assert ana.conversation.channel == "sms"


def test_receipts_only_move_forward_and_a_failure_is_a_dead_letter(talcual):
    ana = Twilio(talcual)
    ana.say("saldo"), ana.say("saldo")
    first, second = ana.received
    ana.post(twilio_receipt(first, "read"), twilio_receipt(first, "sent"))
    ana.post(twilio_receipt(second, "undelivered", ErrorCode="63016"))
    replies = talcual.rows("messages", author="bot")
    assert [(one.status, one.error) for one in replies] == [("read", None), ("failed", "63016")]
    assert len(talcual.rows("incidents", kind="failed_send")) == 1


def test_a_receipt_settles_a_send_whose_answer_was_lost(talcual, world, clock):
    ana = Twilio(talcual)
    world.first(ana.sends_to, channel_drivers.accepted_then_dropped(world))
    ana.say("saldo")
    ana.post(twilio_receipt(ana.received[0], "sent"))
    talcual.wait(clock, 35)
    assert ana.heard == [BALANCE]


def test_a_number_sent_twice_does_not_approve_the_card_that_it_brought_up(talcual, world, clock):
    talcual.publish(
        channel_drivers.CHANNELS + "bots: {soporte: {tools: [cancelar], preapproved: []}}"
    )
    ana = Sms(talcual)
    assert "\n1. Cancelar el servicio" in ana.say("menú")[0]
    assert ana.say("1")[0].endswith("\n1. Confirmar\n2. No")
    ana.say("1")
    assert not world.hits("/cancellation")
    clock.skip(5)
    assert ana.say(" 1.") == ["Servicio cancelado. Folio B-77."]


def test_a_number_is_text_unless_it_answers_the_last_list(talcual, world):
    ana = Sms(talcual)
    ana.say("menú")
    assert ana.choose("Reportar una falla") == ["¿Qué pasa?"]
    ana.say("1")
    assert world.hits("/tickets")[0].json == {"detalle": "1"}


@pytest.mark.parametrize(
    ("titles", "text"),
    [
        (["3 meses", "6 meses", "12 meses"], "a. 3 meses\nb. 6 meses\nc. 12 meses"),
        (["1", "2"], "1. 1\n2. 2"),
        (["$1,200.02", "C-2"], "1. $1,200.02\n2. C-2"),
    ],
)
def test_a_mark_is_never_another_choices_title(titles, text):
    assert numbering.listed([Option(title, title) for title in titles]).strip() == text


def test_each_file_of_a_message_is_kept_and_fetched_without_leaking_the_token(talcual, world):
    ana, elsewhere = Sms(talcual), f"http://localhost:{world.port}/cdn"
    files = {
        "MediaUrl0": f"{world.url}/m0",
        "MediaContentType0": "image/png",
        "MediaUrl1": elsewhere,
    }
    assert ana.send(ana.saying("saldo", NumMedia="2", **files)) == [BALANCE]
    image, other = talcual.rows("messages", author="customer")
    assert (image.kind, other.kind) == ("image", "document")
    world.route("/m0", Answer(b"", 307, {"Location": elsewhere}))
    world.route("/cdn", Answer(b"PNG"))
    fetch = talcual.services.channels()["sms"].fetch_media
    assert fetch(image.content.media).data == b"PNG"
    with pytest.raises(ProviderError, match="Twilio's hosts"):
        fetch(other.content.media)
    basic = base64.b64encode(f"{channel_drivers.SID}:{AUTH_TOKEN}".encode()).decode()
    assert world.hits("/m0")[0].headers["Authorization"] == f"Basic {basic}"
    assert [one.headers["Authorization"] for one in world.hits("/cdn")] == [None]


def test_twilio_gets_a_file_from_a_signed_link_that_expires(talcual, clock):
    ana, pdf = Twilio(talcual), File("año.pdf", "application/pdf", b"%PDF")
    ana.say("saldo")
    post(talcual, ana, lambda db, id: OutboundMessage("Tu recibo", file=media.attach(db, id, pdf)))
    file, caption = ana.received[1:]
    link = file["MediaUrl"].removeprefix(PUBLIC_URL)
    assert (talcual.http.get(link).data, caption["Body"]) == (b"%PDF", "Tu recibo")
    for wrong in (link.partition("?")[0], link.replace("until=", "until=9"), link + "é"):
        assert talcual.http.get(wrong).status_code == 404
    clock.skip(25 * 3600)
    assert talcual.http.get(link).status_code == 404


def test_past_the_window_whatsapp_takes_only_templates_and_sms_takes_text(talcual, clock):
    ana, beto = Twilio(talcual), Sms(talcual)
    ana.say("saldo"), beto.say("saldo")
    clock.skip(25 * 3600)
    for door in (ana, beto):
        post(talcual, door, lambda *_: OutboundMessage("Hola"))
    post(
        talcual,
        ana,
        lambda *_: OutboundMessage("…", template=TemplateMessage("pago_recibido", "es", ["a\nb"])),
    )
    assert beto.heard[1:] == ["Hola"]
    (sent,) = ana.received[1:]
    assert (sent["ContentSid"], json.loads(sent["ContentVariables"])) == ("HX01", {"1": "a b"})


@pytest.mark.parametrize("broken", [{"NumMedia": "x"}, {"NumMedia": "9" * 12}, {"From": ""}])
def test_a_malformed_form_is_kept_as_an_incident(talcual, broken):
    ana = Twilio(talcual)
    ana.post(ana.saying("a\0", **broken))
    assert [one.kind for one in talcual.rows("incidents")] == ["unreadable_item"]


def test_check_and_typing(talcual, world):
    channel = talcual.services.channels()["twilio"]
    world.first(f"/{channel_drivers.SID}.json", {"friendly_name": "Red"}, {"status": "suspended"})
    assert channel.check() == "Red"
    with pytest.raises(ProviderError, match="suspended"):
        channel.check()
    channel.show_typing("52", "SM1")
    assert channel_drivers.form_of(world.hits("/Typing.json")[0])["messageId"] == "SM1"


def test_the_channels_templates_are_listed_with_their_text(talcual, world):
    content = {"language": "es", "types": {"twilio/text": {"body": "Pago de {{1}}"}}}
    world.route("/twilio/v1/Content/HX01", content)
    (listed,) = talcual.services.channels()["twilio"].templates()
    assert (listed.name, listed.body, listed.variables) == ("pago_recibido", "Pago de {{1}}", ["1"])
