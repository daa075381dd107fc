import pytest

from bot.learning import labelling
from tests.support.businesses.learning import TAB, labels, serve
from tests.support.businesses.sample import BALANCE

NEAR = "cuanto marca lo del saldo aquel, vecino, ayer"


def collected(talcual):
    labelling.collect(talcual.services)
    return labels(talcual)


def test_the_models_choice_of_a_tool_or_of_none_is_a_label_once(deploy):
    talcual = deploy(model=True)
    serve(talcual, [TAB[0]], "saldo")
    serve(talcual, ["va a llover mañana"])
    talcual.customer().say("saldo")
    expected = [(TAB[0], "model", "saldo"), ("va a llover mañana", "model", "")]
    assert collected(talcual) == collected(talcual) == expected


@pytest.mark.parametrize("database_url", [None])
@pytest.mark.parametrize(
    ("before", "text", "is_label"),
    [
        ("hola", TAB[0], True),
        ("saldo", "lo de la casa de mi tía", False),
        ("va a llover mañana", TAB[0], False),
        ("quiero cancelar el servicio", TAB[0], False),
        ("hola", "y el de marzo", False),
        ("hola", "cuentita " * 40 + "ya", False),
    ],
)
def test_only_words_that_open_a_request_by_themselves_are_labelled(
    deploy, world, before, text, is_label
):
    talcual = deploy(model=True)
    world.script |= {text: ("saldo", {}), "va a llover mañana": "¿Dónde?"}
    ana = talcual.customer()
    ana.say(before)
    assert BALANCE in ana.say(text)
    assert ((text, "model", "saldo") in collected(talcual)) == is_label


@pytest.mark.parametrize(("title", "tool"), [("Consultar saldo", "saldo"), ("Otra cosa", "")])
def test_with_no_model_a_tap_on_a_suggestion_labels_the_words(talcual, title, tool):
    ana, bruno = talcual.customer(), talcual.customer()
    bruno.say(NEAR)
    ana.say(NEAR)
    ana.tap(title)
    assert collected(talcual) == [(NEAR, "tap", tool)]


def test_a_bot_that_does_not_learn_keeps_no_labels(deploy):
    talcual = deploy("bots: {soporte: {learn: false}}", model=True)
    serve(talcual, TAB[:2], "saldo")
    assert collected(talcual) == []
