"""Quick replies, links and codes on each channel."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from twilio.rest.content.v1.content import ContentList

from bot.channels.base import OutboundMessage
from bot.channels.whatsapp import outbound
from bot.store.db.message_content import Attachment, Binding, Option, TemplateMessage
from bot.store.messaging.files import File
from tests.support.stand_ins.fake_services import _within_limits, options_of
from tests.support.users.channel_drivers import (
    CHANNELS,
    PUBLIC_URL,
    Sms,
    Telegram,
    Twilio,
    send_as_agent,
)

URL = "https://pay.example/f/0042"
PAY, CODE = Option("", "Pagar", url=URL), Option("", "Cupón", code="007A")
YES, NO = Option("yes", "Ahí estaré"), Option("no", "Cambiarla")
PNG = File("o.png", "image/png", b"png")


@pytest.fixture
def database_url():
    return None


def arrived(customer):
    customer.talcual.world.route("/graph/.*/media", {"id": "M1"})
    customer.say("hola")
    return customer


def last_tap(talcual):
    return talcual.rows("messages", kind="tap")[-1].content.button_id


def test_on_whatsapp_a_lone_link_is_a_button_and_others_are_lines(talcual):
    ana = arrived(talcual.customer())
    send_as_agent(ana, OutboundMessage("Debes $5", [PAY]))
    link = ana.received[-1]["interactive"]["action"]
    assert link == {"name": "cta_url", "parameters": {"display_text": "Pagar", "url": URL}}
    send_as_agent(ana, OutboundMessage("Debes $5", [PAY, YES, CODE]), PNG)
    assert ana.heard[-1] == f"Debes $5\n\nPagar: {URL}\nCupón: 007A"
    assert ana.options == ["Ahí estaré"]
    assert ana.received[-1]["interactive"]["header"] == {"type": "image", "image": {"id": "M1"}}


@given(
    text=st.sampled_from(["", "Hola", "largo " * 200, "largo " * 900]),
    replies=st.lists(st.sampled_from(["Sí", "No", "x" * 22, "y" * 80]), max_size=10),
    links=st.lists(st.tuples(st.sampled_from(["Ver", "z" * 30]), st.sampled_from([URL, "tel:1"]))),
    kind=st.sampled_from([None, "image/png", "audio/ogg", "application/pdf"]),
)
def test_any_mix_fits_whatsapp_and_loses_nothing(text, replies, links, kind):
    options = [Option("", title, url=url) for title, url in links]
    options += [Option(f"b{number}", title) for number, title in enumerate(replies)]
    bindings = {one.id: Binding("again") for one in options if one.id}
    file = kind and Attachment("1", "f", kind)
    parts = outbound.fit(OutboundMessage(text, options, file=file, bindings=bindings))
    media = outbound.media_object(outbound.MEDIA_KINDS.get(kind, "document"), PNG, "M1")
    sent = [outbound.render(part, media if part.file else None) for part in parts]
    assert all(map(_within_limits, sent))
    assert [part.file for part in parts if part.file] == ([file] if file else [])
    assert str(sent).count(URL) + str(sent).count("tel:1") == len(links)
    assert [one["id"] for message in sent for one in options_of(message)] == list(bindings)
    assert not replies or parts[-1].bindings == bindings


def test_on_telegram_all_are_buttons_under_a_photo_too(talcual, world):
    ana = arrived(Telegram(talcual))
    ana.arrive()
    send_as_agent(ana, OutboundMessage("Hola", [PAY, YES, CODE, Option("", "Llama", url="tel:1")]))
    keyboard = ana.received[-1]["reply_markup"]
    assert ana.heard[-1] == "Hola\n\nLlama: tel:1"
    assert keyboard["inline_keyboard"] == [
        [{"text": "Pagar", "url": URL}],
        [{"text": "Ahí estaré", "callback_data": "yes"}],
        [{"text": "Cupón", "copy_text": {"text": "007A"}}],
    ]
    ana.choose("Ahí estaré")
    assert last_tap(talcual) == "yes"
    world.route("/telegram/.*/sendPhoto", {"ok": True, "result": {"message_id": 1}})
    assert len(send_as_agent(ana, OutboundMessage("Hola", [YES]), PNG)) == 1
    assert b'"callback_data":"yes"' in world.hits("/sendPhoto")[0].body.replace(b" ", b"")


def test_in_an_sms_only_replies_have_numbers_and_a_reminders_count(talcual):
    ana = arrived(Sms(talcual))
    send_as_agent(ana, OutboundMessage("Tu cita", [PAY, YES, NO]), unprompted=True)
    assert ana.heard[-1] == f"Tu cita\n\nPagar: {URL}\n\n1. Ahí estaré\n2. Cambiarla"
    send_as_agent(ana, OutboundMessage("Abrimos a las 9"), unprompted=True)
    ana.say("2")
    assert last_tap(talcual) == "no"


SHOP = """
tools:
  saldo:
    reply:
      - each: "['Mochila', 'Gorra']"
        text: "{{item}}"
        buttons: [{title: Comprar, tool: comprar, with: {cosa: "{{item}}"}}]
  comprar: {parameters: {cosa: {required: true}}, reply: "Va {{input.cosa}}", direct: true}
"""


def test_a_number_that_is_on_two_messages_gets_a_question_unless_it_quotes_one(talcual):
    talcual.publish(CHANNELS + SHOP)
    ana, bruno = Sms(talcual), Twilio(talcual)
    assert ana.say("saldo") == ["Mochila\n\n1. Comprar", "Gorra\n\n1. Comprar"]
    (question,) = ana.say("1")
    marks = {thing: mark for mark, thing in re.findall(r"^(\w)\. (\w+)", question, re.M)}
    assert list(marks) == ["Mochila", "Gorra"]
    assert ana.say(marks["Gorra"]) == ["Va Gorra"]
    bruno.say("saldo")
    quoting = bruno.saying("1", OriginalRepliedMessageSid=bruno.received[0]["sid"])
    assert bruno.send(quoting) == ["Va Mochila"]


@pytest.fixture
def card(talcual, world):
    """Approves a template, in the shape that Twilio's own library gives it."""

    def approve(*actions, **parts):
        actions = [ContentList.CardAction(one) for one in actions]
        made = ContentList.WhatsappCard({"body": "Hola {{2}}", "actions": actions, **parts})
        content = {"language": "es", "types": {"whatsapp/card": made.to_dict()}}
        world.route("/twilio/v1/Content/HX01", content)
        return arrived(Twilio(talcual))

    return approve


def template(*options, header=None):
    filled = TemplateMessage("pago_recibido", "es", ["Ana"], header)
    return OutboundMessage("", [*options], template=filled)


def test_a_twilio_template_gets_each_part_in_its_variable(talcual, card):
    ana = card(
        {"type": "URL", "title": "Pagar", "url": "https://pay.example/f/{{3}}"},
        {"type": "QUICK_REPLY", "title": "Sí", "id": "{{4}}"},
        media=[PUBLIC_URL + "/{{1}}"],
    )
    assert talcual.services.channels()["twilio"].templates()[0].media == "file"
    send_as_agent(ana, template(YES, PAY), PNG)
    values = json.loads(ana.received[-1]["ContentVariables"])
    assert talcual.http.get("/" + values.pop("1")).data == PNG.data
    assert values == {"2": "Ana", "3": "0042", "4": "yes"} and "MediaUrl" not in ana.received[-1]
    assert "variable 3" in send_as_agent(ana, template(YES), PNG)[0].error


def test_a_twilio_button_with_a_fixed_id_is_known_by_its_message_and_title(talcual, card):
    ana = card({"type": "QUICK_REPLY", "title": "Ahí estaré", "id": "si"}, header_text="{{1}}")
    for cita in ("first", "second"):
        send_as_agent(ana, template(Option(cita, "Ahí estaré"), header="Cita"))
    tap = {"ButtonPayload": "si", "ButtonText": "Ahí estaré"}
    ana.send(ana.saying("", OriginalRepliedMessageSid=ana.received[-2]["sid"], **tap))
    assert last_tap(talcual) == "first"
    assert "must be “Ahí estaré”" in send_as_agent(ana, template(NO, header="Cita"))[0].error


def test_a_twilio_template_whose_file_is_on_another_host_is_not_offered(talcual, card):
    card(media=["https://cdn.example/{{1}}"])
    assert talcual.services.channels()["twilio"].templates() == []
