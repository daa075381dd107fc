"""Which label of a list some words mean."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.definition.models.bots import Bot
from bot.definition.templating.formats import region_of
from bot.nlu.parse.labels import named_in, picked

REGION = region_of(Bot())
CARS = ["KLM482 · Mazda rojo", "TRX915 · Duster gris"]
HOURS = ["09:30", "14:00", "9:30 p. m."]
PUPILS = ["Sofía · 2° Primaria", "Santiago · 1° Secundaria"]
SIZES = ["10 kg", "20 kg", "30 kg"]


@pytest.mark.parametrize(
    ("labels", "text", "expected"),
    [
        (CARS, "el gris", [1]),
        (CARS, "trx 915", [1]),
        (CARS, "el segundo", [1]),
        (CARS, "los dos", []),
        (CARS, "el mazda no", []),
        (HOURS, "a las 2", [1]),
        (HOURS, "a las 3", []),
        (HOURS, "nueve y media", [0, 2]),
        (HOURS, "en la noche", [2]),
        (HOURS, "la más temprano", [0]),
        (HOURS, "lo más tarde que haya", [2]),
        (HOURS, "después de las 3", [2]),
        (HOURS, "antes de las 12", [0]),
        (["09:00 a 12:00", "12:00 a 15:00"], "de 12 a 3", [1]),
        (["08:30", "12:00"], "la más temprano", [0]),
        (["08:30", "12:00"], "al mediodía", [1]),
        (["A-114 Narvarte", "C-207 Santa Fe"], "la c207", [1]),
        (["A-114 Narvarte", "C-207 Santa Fe"], "santafe", [1]),
        (PUPILS, "santi", [1]),
        (PUPILS, "la de segundo", [0]),
        (PUPILS, "el segundo", [0, 1]),
        (SIZES, "30 kilos", [2]),
        (SIZES, "2", [1]),
        (["3 meses", "6 meses"], "2", []),
        (["Segunda 14h", "Quarta 9h", "Quinta 9h", "Sexta 14h"], "quarta", [1]),
    ],
)
def test_an_answer_picks(labels, text, expected):
    assert picked(labels, text, REGION) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cuanto debo del mazda", (0, "cuanto debo")),
        ("debo del mazda azul", None),
        ("no del mazda", None),
    ],
)
def test_a_request_names_one_only_plainly(text, expected):
    assert named_in(CARS, text, {"cuanto", "debo"}, REGION) == expected


@given(st.lists(st.text(max_size=30), max_size=5), st.text(max_size=30))
def test_any_words_pick_only_among_the_labels(labels, text):
    assert set(picked(labels, text, REGION)) <= set(range(len(labels)))
    found = named_in(labels, text, (), REGION)
    assert found is None or (found[0] < len(labels) and len(found[1]) <= len(text))
