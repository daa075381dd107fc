"""Requests that are made twice, withdrawn, or answered with words that look like commands."""

import pytest

from tests.support.businesses import clinic
from tests.support.businesses.clinic import writes
from tests.support.users.agents import Agent

pytestmark = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def after(deploy, world):
    clinic.serve_clinic(world)

    def after(*texts):
        patient = deploy(clinic.DEFINITION).customer()
        for text in texts:
            patient.say(text)
        return patient

    return after


def statuses(customer):
    return [row.status for row in customer.talcual.rows("messages", kind="run")]


@pytest.mark.parametrize("words", ["mejor no", "cancelar", "ya no quiero el reembolso"])
def test_cancelling_withdraws_a_request_that_awaits_an_agent(after, world, words):
    marta = after("quiero un reembolso", "a qué hora abren")
    agent = Agent(marta.talcual)
    approval = agent.card(marta, "approve")
    assert marta.say(words) == [marta.talcual.text("withdrawn", action="Pedir un reembolso")]
    assert agent.post(**approval).status_code != 204
    marta.talcual.settle()
    assert not writes(world)


@pytest.mark.parametrize("asking", ["quiero un reembolso", "abonar 100"])
def test_or_says_that_it_is_too_late(after, world, asking):
    marta = after(asking)
    if not writes(world):
        Agent(marta.talcual).answer(marta, "approve")
    assert "ya no lo puedo detener" in marta.say("mejor no")[0]


def test_a_request_that_awaits_an_agent_is_not_made_again(after, world):
    marta = after("quiero un reembolso", "solicitar el reembolso")
    assert statuses(marta) == ["awaiting"] and marta.heard[0] == marta.heard[1]
    (reply,) = Agent(marta.talcual).answer(marta, "approve")
    assert marta.say("quiero un reembolso")[0] == reply and statuses(marta) == ["finished"]


@pytest.mark.parametrize(
    ("words", "count"),
    [
        ("sí, ya no la necesito", 1),
        ("si anula", 1),
        ("dale cancela", 1),
        ("si, cancelalo nomas", 1),
        ("cancelá nomás", 0),
        ("sí olvídalo", 0),
        ("ya no", 0),
        ("ah ya", 0),
    ],
)
def test_not_wanting_it_is_never_a_no_to_its_cancellation(after, world, words, count):
    marta = after("cancelar mi cita", "Marta", words)
    assert len(writes(world)) == count and (count or marta.options == ["Confirmar", "No"])


def test_two_cards_for_one_request_write_once(after, world):
    marta = after("promesa de pago", "mañana")
    first = marta.tapping("Confirmar")
    marta.say("promesa de pago", "mañana")
    marta.say(first, marta.tapping("Confirmar"))
    assert len(writes(world)) == 1


def test_a_write_asked_for_again_gets_its_reply_and_a_button_for_another(after, world, clock):
    marta = after("abonar 100")
    assert marta.say("abonar 100") == ["Abono F-1.", marta.talcual.text("not_repeated")]
    again = marta.tapping("Hacerlo otra vez")
    marta.say("ok")
    assert len(writes(world)) == 1 and marta.say(again, again) == ["Abono F-2."]
    clock.skip(601)
    assert marta.say("abonar 100") == ["Abono F-3."]


def test_after_another_write_it_gets_a_card_that_warns(after, world):
    marta = after("abonar 100", "quiero abonar", "200", "abonar 100")
    assert marta.heard[-1].startswith(marta.talcual.text("may_be_done")) and len(writes(world)) == 2
    assert marta.say("sí") == ["Abono F-3."]


def test_words_that_can_answer_are_answers(after, world):
    marta = after("registrar mi empresa", "Gerente", "Alto", "SIM")
    assert writes(world) == [
        ("companies", {"cargo": "Gerente", "urgencia": "Alto", "producto": "SIM"})
    ]
    assert marta.conversation.status == "bot" and not marta.conversation.opted_out


@pytest.mark.parametrize(("then", "status"), [("1", "bot"), ("asesor", "waiting")])
def test_a_word_that_may_be_either_gets_a_question(after, then, status):
    marta = after("registrar mi empresa", "asesor")
    assert marta.options == ["asesor", "Hablar con alguien"]
    heard = marta.say(then)
    assert marta.conversation.status == status and (heard == ["¿Urgencia?"]) == (status == "bot")


@pytest.mark.parametrize("words", ["mejor no, quiero abonar", "no mejor quiero abonar"])
def test_one_message_may_drop_a_request_and_make_another(after, world, words):
    marta = after("registrar mi empresa")
    assert marta.say(words) == ["Por favor, indícame: Monto"]
    assert marta.talcual.rows("turns")[-1].acts == ["Cancel", "Start(abonar)", "Ask(monto)"]


@pytest.mark.parametrize(
    "texts", [["quiero abonar", "€20"], ["quiero abonar", "20usd"], ["abonar 20 dólares"]]
)
def test_another_currency_gets_a_question(after, world, texts):
    marta = after(*texts)
    assert marta.talcual.text("other_currency") in marta.heard[-1] and not writes(world)


@pytest.mark.parametrize(("words", "amount"), [("500 a mi cuenta", 500), ("cincuenta mil", 50000)])
def test_an_amount_is_read_among_words_and_in_words(after, world, words, amount):
    marta = after("quiero abonar", words)
    if marta.options:
        marta.tap("Confirmar")
    assert writes(world) == [("patients/88/payments", {"monto": amount})]


@pytest.mark.parametrize(
    ("words", "value"), [("si esta roja", "true"), ("no, está verde", "false")]
)
def test_a_yes_or_no_is_read_with_words_after_it(after, words, value):
    assert after("revisar el aparato").say(words) == [f"Roja: {value}."]


def test_a_tap_on_a_template_does_what_typing_its_title_does(after):
    tap = {"type": "button", "button": {"text": "Allí estaré", "payload": "x"}}
    marta = after()
    assert marta.say(tap) == [marta.talcual.text("ask_choice")]


def test_words_that_nobody_can_place_recall_the_pending_request(after):
    marta = after("quiero un reembolso", "el banco ya lo arregló")
    assert marta.heard[1:] == [marta.talcual.text("still_awaiting", action="Pedir un reembolso")]
    marta.tap("Retirar mi solicitud", marta.received[1])
    assert statuses(marta) == ["finished"]


def test_a_corrected_request_withdraws_the_one_that_awaits(deploy, world):
    clinic.serve_clinic(world)
    by_agent = clinic.DEFINITION.replace("    title: Abonar", "    approval: agent")
    marta = deploy(by_agent.replace("[confirmar, abonar,", "[confirmar,")).customer()
    marta.say("abonar 100")
    assert "Monto: 300" in marta.say("perdón, eran 300")[-1]
    marta.say("sí")
    assert statuses(marta) == ["finished", "awaiting"] and not writes(world)


def test_a_short_text_is_corrected_by_words_that_keep_part_of_it(after, world):
    after(
        "registrar mi empresa", "Jefa de Compras", "perdón, es Jefa de Ventas", "poca", "red", "sí"
    )
    assert writes(world)[0][1]["cargo"] == "Jefa de Ventas"


def test_a_guess_at_the_write_just_made_says_that_it_is_another(after, world):
    marta = after("abonar 100")
    assert marta.talcual.text("in_addition") in marta.say("kiero avonar")[0]
    marta.say("300")
    assert marta.options == ["Confirmar", "No"] and len(writes(world)) == 1
