"""Customers who correct themselves, wander off, or say more than was asked."""

import pytest

from tests.support.businesses import accounts
from tests.support.businesses.accounts import ANA, BRUNO
from tests.support.stand_ins.fake_services import SMALL_TALK

TELCO = """
bots:
  soporte:
    tools: [deuda, recarga, abono, paquete, queja]
    preapproved: [abono, paquete, queja]
    verify_with: [por_telefono, por_contrato]
tools:
  por_telefono:
    request: {url: "http://WORLD/accounts?phone={{phone}}"}
    response_path: results
    choose: "Casa {{id}}"
    grants: identified
  por_contrato:
    parameters: {contrato: {required: true, pattern: "00[0-9]{4}", ask: "¿Contrato?"}}
    request: {url: "http://WORLD/accounts/{{contrato}}"}
    grants: identified
  deuda:
    examples: [saldo]
    request: {url: "http://WORLD/accounts/{{customer.id}}/debt"}
    reply: "Deuda de {{id}}."
    direct: true
  recarga:
    title: Recargar
    examples: [quiero recargar, hacer una recarga, recarga de 100]
    parameters:
      monto: &monto {type: number, required: true, ask: "¿Cuánto?"}
      linea: {required: true, pattern: "[0-9]{10}", ask: "¿Línea?"}
    request: &write {method: POST, url: "http://WORLD/accounts/{{customer.id}}/write"}
    reply: Hecho.
    direct: true
  abono:
    examples: [quiero abonar]
    parameters: {monto: *monto}
    request: *write
    reply: Hecho.
    direct: true
  paquete:
    examples: [quiero un paquete]
    parameters: {paquete: {required: true, enum: [Diario, Mensual]}}
    request: *write
    reply: Hecho.
    direct: true
  queja:
    examples: [tengo una queja]
    parameters: {detalle: {required: true, ask: "¿Qué pasó?"}}
    request: *write
    reply: Hecho.
    direct: true
"""
LINE, CARD = "5512345678", ["Confirmar", "No"]
pytestmark = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def after(deploy, world):
    """A customer who has said these, one at a time."""
    accounts.serve_accounts(world)

    def after(*texts, phone=ANA, model=False):
        customer = deploy(TELCO, model=model).customer(phone=phone)
        for text in texts:
            customer.say(text)
        return customer

    return after


def written(world):
    return [(accounts.account_of(request), request.json) for request in world.hits("/write")]


@pytest.mark.parametrize(
    ("asking", "answer", "is_plain"),
    [
        ("quiero abonar", "500", True),
        ("quiero abonar", "creo que me alcanza para 200", False),
        ("quiero un paquete", "la segunda", True),
        ("quiero un paquete", "qué trae el mensual", False),
        ("quiero un paquete", "¿mensual?", False),
        ("tengo una queja", "el técnico no vino", True),
        ("tengo una queja", "ya se resolvió, olvídalo", False),
        ("tengo una queja", "no sé todavía", False),
    ],
)
def test_a_preapproved_write_shows_its_card_for_a_doubtful_answer(
    after, world, asking, answer, is_plain
):
    ana = after(asking, answer)
    assert (len(written(world)), ana.options) == ((1, []) if is_plain else (0, CARD))


@pytest.mark.parametrize(
    ("words", "writes"), [("ponle 1250 ya", 1), ("ponle 1.250 ya", 0), ("ponle lo de siempre", 0)]
)
def test_so_it_does_for_a_figure_of_the_models_that_the_customer_did_not_write(
    after, world, words, writes
):
    world.script[words] = ("abono", {"monto": 1250})
    ana = after(words, model=True)
    assert len(written(world)) == writes and (writes or ana.options == CARD)


def test_and_for_a_figure_that_was_sent_before_its_question(after, world):
    ana = after()
    ana.say("quiero abonar", "4417")
    assert ana.options == CARD and not written(world)


@pytest.mark.parametrize("words", ["tengo 2 recibos, cuál pago", "lo mismo que el día 15"])
def test_another_things_figure_is_no_amount(after, world, words):
    ana = after("quiero abonar", words)
    assert ana.heard[-1].startswith(ana.talcual.text("not_readable")) and not written(world)


@pytest.mark.parametrize("words", ["¿cuánto tardan?", "ya le explico"])
def test_an_aside_gets_the_question_again_and_then_a_card(after, world, words):
    ana = after("tengo una queja", words)
    assert ana.heard[-1] == ana.heard[-2]
    ana.say(words)
    assert ana.options == CARD and not written(world)


def test_stalling_is_no_answer_and_an_opinion_is(after, world):
    after("tengo una queja", "espera un momento", "🙏", "muy bien")
    assert written(world) == [("004417", {"detalle": "muy bien"})]


@pytest.mark.parametrize(
    "texts",
    [
        ["100", "perdón, son 200", LINE],
        ["100", LINE, "no, 200"],
        ["100", LINE, "sí pero 200"],
        ["200", "5500000000", f"sorry, I meant {LINE}"],
        ["200", LINE, "no son 300"],
        ["saldo", "200", LINE],
    ],
)
def test_a_value_can_be_corrected_or_given_after_a_side_question(after, world, texts):
    ana = after("quiero recargar", *texts)
    assert ana.options == CARD and not written(world)
    ana.say("sí")
    assert written(world) == [("004417", {"monto": 200, "linea": LINE})]


def test_a_corrected_card_voids_the_old_one(after, world):
    ana = after("quiero recargar", "100", LINE)
    old = ana.tapping("Confirmar")
    ana.say("mejor 200")
    (heard,) = ana.say(old)
    assert heard.startswith(ana.talcual.text("replaced")) and "200" in heard and not written(world)


def test_a_corrected_contract_is_not_taken_for_the_amount(after, world):
    ana = after("quiero abonar", "004417", phone=None)
    assert ana.say("perdón, es 007310") == ["Corregido: 007310. ¿Cuánto?"]
    ana.say("50")
    ana.tap("Confirmar")
    assert written(world) == [("007310", {"monto": 50})]


def test_a_contract_can_be_corrected_after_its_reply(after):
    assert after("saldo", "004417", phone=None).say("no, es 007310") == ["Deuda de 007310."]


def test_switching_at_a_card_keeps_the_request(after, world):
    bruno = after("quiero recargar", "Casa 007310", "100", LINE, phone=BRUNO)
    for text in ("sí pero a otra cuenta", "Casa 007311", "sí"):
        bruno.say(text)
    assert written(world) == [("007311", {"monto": 100, "linea": LINE})]


def test_did_you_mean_keeps_the_values(after):
    ana = after(f"oye mi hijo ocupa una recarga hoy sin falta de 150 al {LINE}")
    assert ana.heard == [ana.talcual.text("did_you_mean")]
    assert ana.tap("Recargar")[0].endswith(f"Monto: 150\nLinea: {LINE}")


@pytest.mark.parametrize("hedge", ["sí, si no cuesta más", "no sé", "listo gracias", "🙏"])
def test_a_hedge_is_told_that_nothing_was_done(after, world, hedge):
    ana = after("quiero recargar", "100", LINE, hedge)
    assert ana.heard[-1].startswith(ana.talcual.text("not_confirmed")) and not written(world)


def test_the_model_cannot_pass_a_waiting_card_off_as_done(after, world):
    ana = after("quiero recargar", "100", LINE, model=True)
    card, reminder = ana.heard[-1], ana.talcual.text("still_open", action="Recargar")
    assert ana.say("sí, si no cuesta más") == [f"{SMALL_TALK}\n\n{reminder}"]
    assert ana.say("sí") == [card] and not written(world)


@pytest.mark.parametrize(("phone", "contract"), [(ANA, []), (None, ["007310"])])
def test_a_yes_to_yesterdays_card_brings_it_back(after, world, clock, phone, contract):
    ana = after("quiero recargar", *contract, "100", LINE, model=True, phone=phone)
    card = ana.heard[-1]
    clock.skip(86400)
    assert ana.say("sí") == [f"{ana.talcual.text('card_lapsed')}\n{card}"] and not written(world)


def test_asking_to_be_called_reaches_a_person(after):
    assert after("quiero abonar", "¿me pueden llamar?").conversation.status == "waiting"
