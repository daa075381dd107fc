"""A school whose parents have two children, and write in a hurry."""

import pytest

from tests.support.stand_ins.fake_services import completion
from tests.support.users.agents import Agent

pytestmark = pytest.mark.parametrize("database_url", [None])
SCHOOL = """
bots:
  soporte:
    tools: [deuda, recarga, falta, queja, reembolso, agua]
    preapproved: [recarga, falta, queja, agua]
    verify_with: [alumno]
tools:
  alumno:
    request: {url: "http://WORLD/school/children?phone={{phone}}"}
    choose: {label: "{{name}} · {{grade}}", ask: "¿Quién?"}
    grants: identified
  deuda:
    examples: [cuánto debo]
    request: {url: "http://WORLD/school/{{customer.id}}/debt"}
    reply: "{{customer.name}} debe 10."
    direct: true
  recarga:
    title: Recargar la cafetería
    examples: [recargar la cafetería, recarga 100, ponle 50 para la cafetería]
    parameters: {monto: &amount {type: number, required: true, description: Monto}}
    request: &write {method: POST, url: "http://WORLD/school/{{customer.id}}/write"}
    reply: Hecho.
    direct: true
  falta:
    examples: [avisar una falta]
    parameters:
      dia: {type: date, required: true, min: -7, ask: "¿Qué día?"}
      motivo: {required: true, ask: "¿Motivo?"}
    request: *write
    reply: Hecho.
    direct: true
  queja:
    examples: [poner una queja]
    parameters: {texto: {required: true, ask: "¿Qué pasó?"}}
    request: *write
    reply: Hecho.
    direct: true
  reembolso:
    title: Reembolso
    examples: [pedir un reembolso, me cobraron dos veces, reembolso de 80]
    parameters: {monto: *amount}
    request: *write
    approval: agent
    reply: Devuelto.
    direct: true
  agua:
    title: Pedir agua
    examples: [pedir agua, quiero agua de 10]
    parameters:
      tamano: {enum: [10 litros, 20 litros], required: true, ask: "¿Tamaño?"}
      cuantos: {type: integer, required: true, ask: "¿Cuántos?"}
      vacios: {type: boolean, required: true, ask: "¿Tienes vacíos?"}
    request: *write
    reply: Hecho.
    direct: true
"""
CHILDREN = [
    {"id": "sofia", "name": "Sofía", "grade": "2° Primaria"},
    {"id": "santiago", "name": "Santiago", "grade": "1° Secundaria"},
]
CARD = ["Confirmar", "No"]


@pytest.fixture
def after(deploy, world):
    """A parent who has asked about Sofía, and then said these."""
    world.route("/school/.*", {"ok": True})
    world.route("/school/children", CHILDREN)

    def after(*texts, model=False):
        parent = deploy(SCHOOL, model=model).customer()
        for text in ("cuánto debo", "Sofía", *texts):
            parent.say(text)
        return parent

    return after


def written(world):
    return [(one.path.split("/")[2], one.json) for one in world.hits("/write")]


@pytest.mark.parametrize("whom", ["a santi", "a mi hijo", "pal chiquito"])
def test_a_write_for_somebody_unknown_does_not_stay_on_the_last_account(after, world, whom):
    parent = after(f"ponle 50 {whom} para la cafetería")
    assert parent.heard[-1].endswith("¿Quién?") and not written(world)


@pytest.mark.parametrize("words", ["no sé su apellido", "Milagros Chávez, viene mañana"])
def test_what_is_no_name_gets_a_card_as_one(deploy, after, world, words):
    parent = deploy(SCHOOL.replace("¿Qué pasó?", "¿Nombre del maestro?")).customer()
    for text in ("poner una queja", "Sofía", words):
        parent.say(text)
    assert not written(world)


def test_a_polite_refusal_is_no_yes(after, world):
    assert after("pedir agua", "20 litros", "2", "así está bien").options == ["Sí", "No"]


def test_a_burst_may_end_in_a_yes(after, world):
    parent = after("pedir agua")
    parent.say("20 litros", "3", "si")
    assert written(world) or parent.options == CARD


def test_local_money_is_no_answer_to_a_question_in_dollars(deploy, after, world):
    parent = deploy(SCHOOL.replace("description: Monto", "description: Dólares")).customer()
    for text in ("recargar la cafetería", "Sofía", "3000 pesos"):
        parent.say(text)
    assert parent.talcual.text("other_currency") in parent.heard[-1] and not written(world)


@pytest.mark.parametrize("words", ["2 y 2", "para el 6", "no tengo 6"])
def test_a_sum_a_place_or_a_denial_is_no_count(after, words):
    assert after("pedir agua", "20 litros", words).heard[-1].endswith("¿Cuántos?")


def test_one_more_at_a_card_does_not_replace_the_first(after):
    heard = after("recargar la cafetería", "tengo 200 creo", "y la de santiago también").heard[-1]
    assert "de uno en uno" in heard and "Sofía" in heard


@pytest.mark.parametrize(
    ("words", "count"),
    [("Jr. Puno 345", 1), ("en la calle 5 de Mayo", 1), ("ella pasa a las 5", 0)],
)
def test_an_address_is_a_name_and_a_number(deploy, after, world, words, count):
    parent = deploy(SCHOOL.replace("¿Qué pasó?", "¿A qué dirección?")).customer()
    for text in ("poner una queja", "Sofía", words):
        parent.say(text)
    assert len(written(world)) == count


def test_an_answer_may_come_with_a_correction(after, world):
    after("pedir agua", "20 litros", "2, pero que sean de 10 litros", "no", "sí")
    assert written(world) == [("sofia", {"tamano": "10 litros", "cuantos": 2, "vacios": False})]


def test_an_hour_corrects_no_count(after):
    parent = after("pedir agua", "20 litros", "2", "ok", "mejor a las 5")
    assert "Cuantos: 2" in parent.heard[-1]


def test_none_is_a_count(after):
    assert after("pedir agua", "20 litros", "ninguno").heard[-1].endswith("¿Tienes vacíos?")


def test_an_account_within_an_answer_is_taken_with_it(after, world):
    after("recargar la cafetería", "mejor a santiago, 800 nomás", "sí")
    assert written(world) == [("santiago", {"monto": 800})]


def test_a_days_figure_is_no_amount(after):
    assert "No pude leer" in after("recargar la cafetería", "el 10 de enero").heard[-1]


def test_a_corrected_day_stays_in_its_month(after):
    assert "13 de marzo" in after("avisar una falta", "14 de marzo", "perdón, el 13").heard[-1]


def test_two_writes_for_two_children_are_each_asked_about(deploy, after, world):
    parent = deploy(SCHOOL, model=True).customer()
    world.first("/completions", completion([("recarga", {"monto": n}) for n in (70, 90)]))
    for text in ("mande 70 a sofía y 90 a santiago", "sofia", "sí", "santiago", "sí"):
        parent.say(text)
    assert written(world) == [("sofia", {"monto": 70}), ("santiago", {"monto": 90})]


def test_no_and_a_figure_corrects_the_last_figure(after, world):
    parent = after("pedir agua", "20 litros")
    parent.say("2", "no 3")
    parent.say("si tengo 2"), parent.say("sí")
    assert written(world) == [("sofia", {"tamano": "20 litros", "cuantos": 3, "vacios": True})]


@pytest.mark.parametrize("words", [["ok"], ["xyz qwe", "sí"]])
def test_an_ok_or_an_unread_message_brings_the_card(after, world, words):
    assert after("pedir agua", "20 litros", "2", *words).options == CARD and not written(world)


def test_an_options_figure_is_no_quantity(after):
    assert after("quiero agua de 20").heard[-1].endswith("¿Cuántos?")


def test_a_weekday_may_be_past_where_the_bounds_allow(after, world):
    assert len(after("avisar una falta", "el viernes").options) >= 2


def test_an_aside_is_not_filed_and_the_answer_after_it_is(after, world):
    parent = after("poner una queja", "deme chance que ando manejando", "el camión llegó tarde")
    if parent.options == CARD:
        parent.say("sí")
    assert written(world) == [("sofia", {"texto": "el camión llegó tarde"})]


def test_a_declined_card_can_be_put_right(after, world):
    after("recargar la cafetería", "tengo 200 creo", "no", "eran 300", "sí")
    assert written(world) == [("sofia", {"monto": 300})]


def test_a_count_is_no_amount(after):
    assert "Monto" in (heard := after("me cobraron 2 veces").heard[-1]) and "2" not in heard[-3:]


def test_a_second_request_for_an_agent_is_said_to_be_one_and_gets_a_card(after):
    parent = after("reembolso de 80", "pedir un reembolso")
    assert parent.talcual.text("additional") in parent.heard[-1]
    parent.say("95")
    assert parent.options == CARD and len(parent.talcual.rows("messages", kind="run")) == 1


@pytest.mark.parametrize(
    "words", [["el de sofía ya no, cancélalo"], ["cuánto debo", "mejor no", "el de 80"]]
)
def test_of_two_requests_the_one_that_is_meant_is_withdrawn(after, world, words):
    parent = after("reembolso de 80", "reembolso de 95 de santiago", "sí", *words)
    assert "Sofía" in parent.heard[-1]
    Agent(parent.talcual).answer(parent, "approve")
    assert written(world) == [("santiago", {"monto": 95})]


def test_another_request_instead_says_that_the_first_still_stands(after):
    parent = after("reembolso de 80")
    assert "sigue en marcha" in parent.say("mejor recarga 80")[0]


def test_a_yes_or_no_is_corrected_by_its_name(after, world):
    after("pedir agua", "20 litros", "2", "ok", "sí pero sin vacíos", "sí")
    assert written(world) == [("sofia", {"tamano": "20 litros", "cuantos": 2, "vacios": False})]


def test_the_model_is_given_a_true_way_to_answer_regret(after, world):
    parent = after("recarga 100", model=True)
    world.first("/completions", completion(("cancel_open_request", {})))
    assert "ya no lo puedo detener" in parent.say("uy mi esposo ya le había puesto")[0]


@pytest.mark.parametrize("words", ["y su hermano?", "y del grande?", "cuánto debo del grande"])
def test_somebody_whom_no_label_names_brings_the_list(after, words):
    assert after(words).heard[-1].endswith("¿Quién?")


def test_so_does_one_within_an_answer_which_is_kept(after, world):
    after("poner una queja", "a mi hijo no le dieron lonche", "santiago", "sí")
    assert written(world) == [("santiago", {"texto": "a mi hijo no le dieron lonche"})]


def test_a_day_in_a_side_remark_corrects_nothing(after):
    parent = after("avisar una falta", "mañana")
    assert (
        "Corregido" not in parent.say("oiga pero a qué hora cierran hoy las oficinas de pagos?")[0]
    )


def test_a_cancellation_that_fits_no_request_does_not_pass_for_one(after, world):
    parent = after("reembolso de 80", model=True)
    world.first("/completions", completion(("cancel_open_request", {})))
    assert parent.say("uf era cosa del otro") == [parent.talcual.text("which_to_withdraw")]


@pytest.mark.parametrize(
    ("asking", "warning"), [("reembolso de 80", "additional"), ("recarga 100", "in_addition")]
)
def test_the_same_for_another_account_says_that_the_first_stands(after, asking, warning):
    parent = after(asking, "me equivoqué era de santiago")
    assert parent.talcual.text(warning) in parent.heard[-1] and parent.options == CARD


def test_a_failed_read_is_tried_again(after, world):
    parent = after()
    world.first("/debt", 400)
    parent.say("cuánto debo")
    assert parent.say("y ahora?") == ["Sofía debe 10."]


def test_both_are_taken_one_at_a_time(after):
    parent = after("otra cuenta", "los dos")
    assert parent.heard[-1].startswith(parent.talcual.text("one_at_a_time"))


@pytest.mark.parametrize("claim", ["No debes nada.", "Listo, ya recargué la cafetería."])
def test_the_model_cannot_claim_what_no_tool_told_it(after, world, claim):
    parent = after(model=True)
    world.first("/completions", completion(claim), completion(claim))
    assert claim not in " ".join(parent.say("oiga y qué onda con lo mío"))
