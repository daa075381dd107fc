import re
from decimal import Decimal

import pytest

from tests.support.businesses.sample import BALANCE

TOOLS = """
bots: {soporte: {locale: %s, tools: [saldo, ticket, abono, visita], preapproved: [ticket]}}
tools:
  saldo: {examples: ["¿Cuánto debo?", saldo, quiero saber mi saldo]}
  abono:
    title: Abonar
    examples: [quiero abonar, abono 100, hacer un abono de 200]
    parameters: {monto: {type: number, required: true, description: Monto, ask: "¿Cuánto?"}}
    request: {method: POST, url: "http://WORLD/echo"}
    reply: Abonado.
    direct: true
  visita:
    title: Visita
    examples: [agendar una visita, que venga un técnico]
    parameters:
      prioridad: {required: true, enum: [Alta, Baja, Ejecutivo], ask: "¿Prioridad?"}
      horas: {type: integer, required: true, enum: [3, 6, 12], ask: "¿Horas?"}
      perro: {type: boolean, required: true, ask: "¿Hay perro?"}
    request: {url: "http://WORLD/echo"}
    reply: Agendada.
    direct: true
"""


@pytest.fixture
def bot(deploy, world):
    world.route("/echo", {"ok": True})
    return lambda locale="es_MX", **settings: deploy(TOOLS % locale, **settings)


@pytest.mark.parametrize("in_one_message", [True, False])
@pytest.mark.parametrize(
    ("locale", "typed", "amount"),
    [("es_CO", "85.000", "85000"), ("es_AR", "23,80", "23.80"), ("es_MX", "1,250", "1250")],
)
def test_an_amount_is_shown_back_before_the_write(
    bot, world, locale, typed, amount, in_one_message
):
    ana = bot(locale).customer()
    if not in_one_message:
        assert ana.say("quiero abonar") == ["¿Cuánto?"]
    (card,) = ana.say(f"abono {typed}")
    assert card.endswith(f"Monto: {typed}") and not world.hits("/echo")
    ana.tap("Confirmar")
    assert world.hits("/echo")[0].json == {"monto": Decimal(amount)}


def test_a_doubtful_amount_gets_a_question(bot):
    talcual = bot()
    ana = talcual.customer()
    ana.say("quiero abonar")
    assert ana.say("1.250") == [talcual.text("which_value")] and ana.options == ["1.25", "1,250"]
    assert ana.tap("1,250")[0].endswith("Monto: 1,250")


@pytest.mark.parametrize("text", ["abono 1.250", "abono 100 200 o 300", "abono 2 mil 5"])
def test_a_request_with_a_value_that_cannot_be_read_here_goes_to_the_model(bot, world, text):
    bot(model=True).customer().say(text)
    assert len(world.prompts) == 1


def test_values_are_asked_one_at_a_time_and_an_option_is_never_a_command(bot, world):
    talcual = bot()
    for priority in ("baja", "Alta", "ejecutivo"):
        ana = talcual.customer()
        assert ana.say("agendar una visita") == ["¿Prioridad?"]
        assert ana.options == ["Alta", "Baja", "Ejecutivo"]
        assert ana.say(priority) == ["¿Horas?"]
        assert ana.say("2") == [f"{talcual.text('not_readable')} ¿Horas?"]
        assert ana.say("la segunda") == ["¿Hay perro?"] and ana.say("no") == ["Agendada."]
        asked = {"prioridad": priority.title(), "horas": "6", "perro": "false"}
        assert world.hits("/echo")[-1].query == asked and not ana.conversation.opted_out


@pytest.mark.parametrize("opening", ["quiero reportar una falla", "quiero abonar"])
@pytest.mark.parametrize("other", ["saldo", "kuanto devo", "quiero saber el saldo"])
def test_the_customer_can_change_subject(bot, world, opening, other):
    ana = bot().customer()
    ana.say(opening)
    assert ana.say(other) == [BALANCE] and not world.hits("/tickets")


def test_what_is_probably_another_request_is_not_written_as_free_text(bot, world):
    ana = bot().customer()
    ana.say("quiero reportar una falla")
    ana.say("quisiera saber cuál es mi saldo")
    assert not world.hits("/tickets")


def test_courtesies_do_not_answer_a_question_and_cancel_ends_it(talcual, world):
    ana = talcual.customer()
    ana.say("quiero reportar una falla")
    assert ana.say("hola") == ana.say("ok") == ["¿Qué pasa?"]
    assert ana.say("cancelar") == [talcual.text("cancelled")]
    ana.say("se cortó el cable")
    assert not world.hits("/tickets")


@pytest.mark.parametrize(("hours", "is_open"), [(23, True), (25, False)])
def test_a_question_can_be_answered_for_a_day_and_tapped_for_longer(
    bot, world, clock, hours, is_open
):
    talcual = bot()
    ana, luis = talcual.customer(), talcual.customer()
    ana.say("quiero reportar una falla")
    luis.say("agendar una visita")
    clock.skip(hours * 3600)
    assert ("La falla: se cortó el cable" in ana.say("se cortó el cable")[0]) == is_open
    assert not world.hits("/tickets") and luis.tap("Alta") == ["¿Horas?"]


def test_three_unreadable_answers_reach_a_person(bot):
    ana = bot().customer()
    for text in ("quiero abonar", "poco", "algo", "mucho"):
        ana.say(text)
    assert ana.conversation.status == "waiting"


def test_a_question_that_the_burst_has_answered_is_not_asked(talcual, world):
    ana = talcual.customer()
    assert ana.say("quiero reportar una falla", "se cortó el cable") == ["Ticket T-501 abierto."]
    assert world.hits("/tickets")[0].json == {"detalle": "se cortó el cable"}


WITH_A_DAY = """
    parameters:
      monto: {type: number, required: true, description: Monto, ask: "¿Cuánto?"}
      dia: {type: date, required: true, description: Día, ask: "¿Cuándo?"}
"""


def test_a_burst_answers_the_open_question_and_the_next(deploy):
    tools = re.sub(r"\n    parameters: \{monto.*\n", WITH_A_DAY, TOOLS % "es_CO")
    ana = deploy(tools).customer()
    ana.say("quiero abonar")
    (card,) = ana.say("50.000", "15/01/2031")
    assert card.endswith("Monto: 50.000\nDía: miércoles, 15 de enero de 2031")


def test_a_request_right_behind_an_answer_is_served(bot):
    ana = bot().customer()
    ana.say("quiero abonar")
    card, balance = ana.say("200", "y cual es mi saldo")
    assert card.endswith("Monto: 200") and balance == BALANCE


def test_a_yes_after_other_words_shows_the_card_again_and_approves_nothing(bot, world):
    ana = bot().customer()
    (card,) = ana.say("abono 100")
    ana.say("saldo")
    assert ana.say("sí") == [card] and not world.hits("/echo")
    assert ana.say("sí señor") == ["Abonado."]


@pytest.mark.parametrize("arguments", ['{"monto": "60.000"}', '{"monto": 60.000}'])
def test_thousands_that_the_model_copies_are_not_sent_as_units(bot, world, arguments):
    world.script["ponle 60.000 a la deuda"] = ("abono", arguments)
    ana = bot("es_CO", model=True).customer()
    ana.say("ponle 60.000 a la deuda")
    assert "Confirmar" not in ana.options and "two numbers" in world.prompts[1]


def test_a_burst_may_pick_options_in_its_own_words(bot, world):
    ana = bot().customer()
    ana.say("agendar una visita")
    assert ana.say("la primera", "seis", "sí") == ["Agendada."]
    assert world.hits("/echo")[0].query == {"prioridad": "Alta", "horas": "6", "perro": "true"}


def test_a_figure_that_is_an_option_leaves_the_other_for_the_amount(deploy):
    with_terms = "parameters: {cuotas: {type: integer, required: true, enum: [6, 12]}, monto:"
    tools = (TOOLS % "es_AR").replace("parameters: {monto:", with_terms)
    ana = deploy(tools.replace("abono 100", "abono 100 en 6 cuotas")).customer()
    (card,) = ana.say("che, abono 250.000 en 12 cuotas")
    assert card.endswith("Cuotas: 12\nMonto: 250.000")
