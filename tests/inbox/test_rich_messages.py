"""Whole templates, and all that comes with a customer's message."""

import io
import json
import re
from base64 import b64decode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.conversation.message_context import described
from bot.store.db.message_content import Content
from bot.store.messaging import messages
from tests.support.stand_ins.whatsapp_templates import ACCOUNT, serve_templates
from tests.support.users import channel_drivers
from tests.support.users.agents import Agent, text_in

INVOICE = {"name": "factura", "language": "es_MX", "input.1": "Ana"}


@pytest.fixture
def database_url():
    return None


@pytest.fixture
def talcual(deploy, world):
    serve_templates(world)
    return deploy(ACCOUNT)


def pdf():
    return io.BytesIO(b"%PDF"), "enero.pdf"


def told(talcual):
    """What the model would be told of the last customer's message."""
    last = talcual.rows("messages", author="customer")[-1]
    return described(talcual.database.read(messages.get, last.id))


def test_the_preview_has_every_part_and_leaves_out_what_cannot_be_filled(eva, ana):
    offered = text_in(eva.http.get(f"/inbox/{ana.conversation.id}/templates").text)
    assert all(one in offered for one in ("Cita del {{dia}}", "Fibra Sur", "Ya pagué", "Copiar"))
    assert not any(one in offered for one in ("sucursal", "carrusel", "surtido"))


@pytest.mark.parametrize("link", ["0042", " https://pay.example/f/0042 "])
def test_an_invoice_goes_with_its_file_and_its_link_typed_in_part_or_whole(eva, ana, link):
    assert eva.do(ana, "templates", **INVOICE, file=pdf(), **{"button.2": link}) == ["factura"]
    assert ana.received[-1]["template"]["components"][2]["parameters"][0]["text"] == "0042"
    shown = eva.sees(ana)
    assert all(one in shown for one in ("enero.pdf", "Hola Ana Fibra Sur", "example/f/0042"))


def test_a_text_header_is_filled(eva, ana):
    fields = {"name": "cita", "language": "es_MX", "header": "8", "input.nombre": "Ana"}
    assert eva.do(ana, "templates", **fields) == ["cita"]
    assert "Cita del 8 Hola Ana" in eva.sees(ana)


def test_what_would_be_refused_is_said_before_it_is_sent(talcual, eva, ana):
    def why(**fields):
        return eva.post(ana, "templates", **INVOICE | fields).json["error"]

    assert "Documento" in why(**{"button.2": "1"})
    assert "https://pay.example/f/" in why(file=pdf(), **{"button.2": "https://x.example/1"})
    assert "JPEG" in why(name="oferta", file=pdf(), **{"button.0": "A"})
    assert not talcual.rows("messages", kind="template")


def test_a_quote_is_shown_however_old_but_never_another_customers(talcual, eva, ana):
    def reply_to(quoted):
        ana.post("esa", context={"id": quoted.provider_id})
        page = eva.look(open=ana.conversation.id)["parts"]["thread"]
        return text_in(re.findall("<blockquote.*?</blockquote>", page, re.S)[-1])

    ana.say("la cafetera <b>roja</b>")
    (old,) = talcual.rows("messages", text="la cafetera <b>roja</b>")
    ana.say(*["hola"] * 55)
    assert "la cafetera <b>roja</b>" in reply_to(old)
    talcual.customer().say("lo de Bruno")
    assert "no está guardado" in reply_to(talcual.rows("messages", text="lo de Bruno")[0])
    ana.post({"type": "revoke", "revoke": {"original_message_id": old.provider_id}})
    assert "cafetera" not in reply_to(old)


ANSWERS = json.dumps({f"q{number}": f"a{number}" for number in range(20)})
ITEM = {"product_retailer_id": "MOCH-20", "quantity": 2, "item_price": 459.9, "currency": "MXN"}
CARD = {"name": {"formatted_name": "Tía Rocío"}, "phones": [{"phone": "+52 55 0199"}]}
AD = {"source_type": "ad", "headline": "Mochilas", "source_url": "https://ads.example/1"}
PRODUCT = {"referred_product": {"catalog_id": "5", "product_retailer_id": "MOCH-20"}}
WORDS = {"type": "text", "text": {"body": "¿hay?"}}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (WORDS | {"referral": AD}, ["Mochilas", "https://ads.example/1"]),
        (WORDS | {"context": PRODUCT}, ["MOCH-20"]),
        ({"type": "contacts", "contacts": [CARD]}, ["Tía Rocío", "+52 55 0199"]),
        (
            {"type": "order", "order": {"text": "Para regalo", "product_items": [ITEM]}},
            ["MOCH-20", "2 \N{MULTIPLICATION SIGN} 459.9 MXN", "Para regalo"],
        ),
        (
            {"type": "location", "location": {"latitude": 19.4, "longitude": -99.1, "name": "Sur"}},
            ["19.4", "-99.1", "Sur"],
        ),
        ({"type": "nfm_reply", "nfm_reply": {"response_json": ANSWERS}}, ["a0", "a19"]),
    ],
)
def test_extras_reach_the_agent_and_the_model_whole(talcual, eva, ana, content, expected):
    ana.post(content)
    for text in (eva.sees(ana), told(talcual)):
        assert all(one in text for one in expected), text


def test_twilio_and_telegram_bring_theirs_too(deploy):
    talcual = deploy(channel_drivers.CHANNELS)
    ana, bruno = channel_drivers.Twilio(talcual), channel_drivers.Telegram(talcual)
    ana.post(ana.saying("hola", ReferralHeadline="Mochilas", Forwarded="true"))
    assert told(talcual) == "[forwarded]\n[came from · headline: Mochilas]"
    ana.post(ana.saying("", InteractiveData='{"flowResponse": {"dia": "8"}}'))
    assert told(talcual) == "[form answers · dia: 8]"
    ana.post(ana.saying("", Latitude="1", Longitude="2", Address="Calle 3"))
    assert "Calle 3" in Agent(talcual).sees(ana)
    bruno.post(bruno.saying("/start verano"))
    assert "verano" in told(talcual)


VISIT = """
tools:
  visita:
    for_agents: true
    parameters:
      hora: {type: time, required: true}
      donde: {type: location, required: true}
      foto: {type: file, accept: image, required: true, description: La foto}
    request:
      method: POST
      url: http://WORLD/visits
      body: {at: "{{hora}}", lat: "{{donde.latitude}}", photo: "{{foto | base64}}"}
    reply: Agendada.
"""
PNG = b"\x89PNG\r\n\x1a\nphoto"


def test_an_agent_gives_a_time_a_place_and_a_file_and_the_card_opens_them(talcual, world, eva):
    talcual.publish(VISIT)
    world.route("/visits", {})
    ana = talcual.customer()
    ana.say("asesor")
    given = {"input.hora": "16:30", "input.donde": "19.4326, -99.1332"}
    refused = eva.post(ana, "tools/visita", **given, **{"input.foto": pdf()})
    assert refused.json["error"].startswith("La foto debe ser")
    eva.do(ana, "tools/visita", **given, **{"input.foto": (io.BytesIO(PNG), "poste.png")})
    card = eva.look(open=ana.conversation.id)["parts"]["thread"]
    assert "mlat=19.4326" in card and "16:30" in card and "poste.png" in card
    assert eva.http.get(re.search(r'href="([^"]+/files/foto)"', card)[1]).data == PNG
    eva.answer(ana, "approve")
    sent = world.hits("/visits")[0].json
    assert (sent["at"], str(sent["lat"]), b64decode(sent["photo"])) == ("16:30", "19.4326", PNG)


def test_a_place_is_taken_from_this_thread_alone(talcual, eva):
    talcual.publish(VISIT)
    ana, bruno = talcual.customer(), talcual.customer()
    for one in (ana, bruno):
        one.say({"type": "location", "location": {"latitude": 1.5, "longitude": 2, "name": "Sur"}})
    hers, his = (
        {"input.donde.message": one.id} for one in talcual.rows("messages", kind="location")
    )
    assert eva.post(ana, "tools/visita", **his).status_code == 404
    assert eva.post(ana, "tools/visita", **hers, **{"input.donde": "Norte"}).status_code == 400
    eva.do(ana, "tools/visita", **hers, **{"input.hora": "09:00"})
    eva.answer(ana, "supply", value=(io.BytesIO(PNG), "poste.png"))
    assert "foto poste.png donde Sur 1.5, 2" in eva.sees(ana)


KEYS = st.sampled_from(["name", "phones", "product_items", "text", "headline", "]\n["])
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.text("a []\n\u2028"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@given(st.sampled_from(["referral", "location", "contacts", "order", "answers"]), ANY_JSON)
def test_whatever_a_provider_sends_stays_inside_its_brackets(name, data):
    class Stored:
        content = Content(**{name: data})

    assert all(re.fullmatch(r"\[[^\[\]]+\]", line) for line in described(Stored).splitlines())
