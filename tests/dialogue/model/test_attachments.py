from decimal import Decimal

import pytest

from bot.definition.models.errors import DefinitionError
from bot.store.ops import usage
from tests.support.businesses import sample
from tests.support.documents import pdf
from tests.support.stand_ins.fake_services import Answer, completion

pytestmark = pytest.mark.parametrize("database_url", [None])
READS = "bots: {soporte: {reads: [voice, images, documents]}}\n"
BY_CONTRACT = """
bots: {soporte: {reads: voice, tools: [entrar]}}
tools:
  entrar:
    integration: api
    parameters: {numero: {required: true, ask: "¿Contrato?"}}
    request: {url: "/customers/{{numero}}/contract"}
    grants: identified
    reply: Hola.
    direct: true
"""


@pytest.fixture
def sends(world):
    """A message with a file that WhatsApp will serve. A voice note's bytes are its words."""

    def transcribe(request):
        assert b'filename="voice.ogg"' in request.body and b"gpt-transcribe" in request.body
        text = request.body.split(b"OggS")[1].split(b"\r\n--")[0].decode()
        return {"text": text, "usage": {"input_tokens": 30, "output_tokens": 5}}

    def sends(kind, data, mime_type, **fields):
        number = str(len(world._routes))
        world.route(f"/graph/[^/]+/{number}", {"url": f"{world.url}/blob/{number}"})
        world.route(f"/blob/{number}", Answer(data))
        return {"type": kind, kind: {"id": number, "mime_type": mime_type, **fields}}

    world.route("/model/audio/transcriptions", transcribe)
    sends.voice = lambda words: sends("audio", f"OggS{words}".encode(), "audio/ogg; codecs=opus")
    sends.pdf = lambda name, data: sends("document", data, "application/pdf", filename=name)
    return sends


def test_a_voice_note_is_routed_as_text_and_counts_against_the_quota(deploy, world, sends):
    talcual = deploy(READS + "model: {monthly_calls: 1}", model=True)
    ana = talcual.customer()
    assert ana.say(sends.voice("¿Cuánto debo?")) == [sample.BALANCE]
    assert talcual.rows("messages", kind="audio")[0].text == "¿Cuánto debo?"
    assert ana.say(sends.voice("saldo"))[0].startswith("No pude leer")
    assert len(world.hits("/transcriptions")) == 1 and not world.prompts


def test_sound_and_drawings_count_at_their_own_prices(deploy, world, sends):
    changes = """
bots: {soporte: {reads: voice, tools: [saldo, dibujo]}}
tools: {dibujo: {uses: generate_image, examples: [dibuja], auto_parameters: {prompt: un gato}}}
model: {monthly_spend: 1, input_price: 1%s}
"""
    talcual = deploy(changes % ", voice_price: 0.06, image_price: 0.6", model=True)
    ana = talcual.customer()
    world.route("/model/images/generations", {"data": [{"b64_json": "/9g="}]})
    world.first("/transcriptions", {"text": "saldo", "usage": {"type": "duration", "seconds": 90}})
    for message in (sends.voice("saldo"), sends.voice("saldo" + " " * 19_000), "dibuja", "dibuja"):
        ana.say(message)
    assert talcual.database.read(usage.of_this_month) == {usage.MODEL: (3, Decimal("0.70"))}
    with pytest.raises(DefinitionError, match=r"(?s)voice_price.*image_price"):
        talcual.publish(changes % "")


@pytest.mark.parametrize(("changes", "model"), [("", True), (READS, False)])
def test_unless_enabled_and_with_a_model_nothing_is_fetched(deploy, world, sends, changes, model):
    talcual = deploy(changes, model=model)
    assert talcual.customer().say(sends.voice("saldo")) == [talcual.text("text_only")]
    assert [one.path for one in world.seen if not one.path.endswith("/messages")] == []


def test_a_bot_may_pass_unread_files_to_a_person(deploy, sends):
    talcual = deploy("bots: {soporte: {unread_files: person}}")
    ana = talcual.customer()
    assert ana.say(sends("image", b"x", "image/png", caption="mi pago")) == [
        talcual.text("handoff")
    ]
    assert (ana.conversation.status, ana.conversation.reason) == ("waiting", "file")


def test_a_voice_note_starts_no_write_and_confirms_no_card(deploy, world, sends):
    ana = deploy(READS, model=True).customer()
    (card,) = ana.say(sends.voice("quiero pagar"))
    assert ana.say(sends.voice("sí")) == [f"{ana.talcual.text('type_it')}\n{card}"]
    assert not world.hits("/references")
    assert ana.say("sí") == ["Tu referencia es 93000012345678901234."]


def test_a_spoken_secret_never_reaches_the_model(deploy, world, sends, clock):
    talcual = deploy(READS, model=True)
    ana = talcual.customer()
    ana.say("quiero ver mi contrato")
    assert ana.say(sends.voice(sample.PIN)) == [f"{talcual.text('type_it')} ¿Cuál es tu PIN?"]
    clock.skip(25 * 3600)
    assert ana.say(sends.voice(sample.PIN)) == [talcual.text("type_it")]
    assert not world.hits("/transcriptions")


def test_who_one_is_must_be_typed(deploy, world, sends):
    ana = deploy(BY_CONTRACT, model=True).customer()
    world.script["soy el 4417"] = ("entrar", {"numero": "4417"})
    assert ana.say(sends.voice("soy el 4417")) == ["¿Contrato?"]
    assert ana.say(sends.voice("4417"))[0].endswith("¿Contrato?")
    assert not world.hits("/contract")
    assert ana.say("4417") == ["Hola."]


def test_documents_reach_the_model_as_data_and_a_bad_one_is_named(deploy, world, sends):
    talcual = deploy(READS, model=True)
    ana = talcual.customer()
    world.first("/completions", completion("Recibido."), completion("Dice $549.00."))
    assert ana.say(
        sends.pdf("banco.pdf", pdf("x", password=True)),
        sends.pdf("recibo 15.01.2027", pdf("Total $549.00")),
        sends("document", b"mes;monto\nenero;0099", "text/csv", filename="pagos.csv"),
    ) == [talcual.text("file_encrypted", name="banco.pdf"), "Recibido."]
    assert ana.say("¿qué total trae?") == ["Dice $549.00."]
    results = [
        one["content"]
        for one in world.hits("/completions")[-1].json["messages"]
        if one["role"] == "tool"
    ]
    assert results == ["[p. 1]\nTotal $549.00", "[#1]\nmes: enero\nmonto: 0099"]


def test_a_write_that_a_picture_asks_for_gets_a_card(deploy, world, sends):
    ana = deploy(READS, model=True).customer()
    world.first(
        "/completions", completion("Abre un ticket."), completion(("ticket", {"detalle": "x"}))
    )
    ana.say(sends("image", b"\x89PNG", "image/png"))
    picture = world.hits("/completions")[0].json["messages"][0]["content"][1]
    assert picture == {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw=="}}
    assert ana.options == ["Confirmar", "No"] and not world.hits("/tickets")


def test_what_was_said_earlier_proves_nobody_either(deploy, world, sends):
    ana = deploy(BY_CONTRACT, model=True).customer()
    world.script["con ese entra"] = world.script["usa el 4417"] = ("entrar", {"numero": "4417"})
    ana.say(sends.voice("mi contrato es 4417"))
    assert ana.say("con ese entra") == ["¿Contrato?"]
    ana.say("cancelar")
    assert ana.say("usa el 4417") == ["Hola."]
