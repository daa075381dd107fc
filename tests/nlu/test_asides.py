"""None of these words is among the classifier's samples."""

import pytest

from bot.nlu.parse.asides import POSSIBLE, aside_score

TOPIC = "Reportar una falla, no tengo internet, el módem no prende"


@pytest.mark.parametrize(
    "text",
    [
        "perame un poco",
        "al tiro le mando la foto",
        "deja le pregunto a mi papá",
        "jajaja no sé",
        "nada nada, ya hablé con la chica",
        "ya se arregló",
        "pera que já te mando",
        "let me look",
    ],
)
def test_an_aside(text):
    assert aside_score(text, TOPIC) > POSSIBLE


@pytest.mark.parametrize(
    "text",
    [
        "se me va el internet cada rato",
        "el módem tiene una luz naranja",
        "Wenceslao Iturbide",
        "Privada Los Fresnos 19",
        "o roteador não liga",
        "",
    ],
)
def test_an_answer(text):
    assert aside_score(text, TOPIC) < POSSIBLE
