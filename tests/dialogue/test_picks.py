"""Lists: whose a pick is, how it may be typed, and what happens when it leads nowhere."""

from datetime import datetime

import pytest

from tests.support.businesses import clinic
from tests.support.businesses.clinic import ANA, LUIS, MONDAY, writes

pytestmark = pytest.mark.parametrize("database_url", [None])
CARD = ["Confirmar", "No"]


@pytest.fixture
def after(deploy, world, clock):
    """A patient who has said these, one at a time, on Saturday 2 January 2027."""
    clock.set(datetime.fromisoformat("2027-01-02T10:00-06:00").timestamp())
    clinic.serve_clinic(world)

    def after(*texts, changes=clinic.DEFINITION, **settings):
        patient = deploy(changes, **settings).customer()
        for text in texts:
            patient.say(text)
        return patient

    return after


def booked(world):
    return [(body["doctor_id"], body["day"], body["hour"]) for _, body in writes(world)]


@pytest.mark.parametrize("verdict", ["sí", "no"])
@pytest.mark.parametrize("days", [0, 30])
def test_a_pick_belongs_to_its_request(after, clock, verdict, days):
    marta = after("quiero una cita", LUIS, "el lunes", "11:00", verdict)
    clock.skip(days * 86400)
    assert marta.say("quiero una cita") == ["¿Con quién?"] and marta.options == [LUIS, ANA]


def test_unless_its_tool_remembers(after):
    changes = clinic.DEFINITION.replace('ask: "¿Con quién?"', "remember: true")
    marta = after("quiero una cita", LUIS, "cancelar", changes=changes)
    assert marta.say("quiero una cita") == ["¿Qué día?"]


def test_a_mother_confirms_her_own_and_then_her_sons(after, world):
    marta = after("confirmar mi cita", "la de Marta", "confirmar la cita")
    assert marta.say("la de diego") == ["Confirmada la cita de Diego."]
    assert [path.split("/")[1] for path, _ in writes(world)] == ["71", "72"]


def test_or_just_names_the_next(after):
    assert "Diego · Brackets" in after("confirmar mi cita", "marta").say("y también la de Diego")[0]


def test_a_pick_that_the_request_names_gets_a_card(after, world):
    marta = after("confirmar la cita de Diego")
    assert "Diego · Brackets" in marta.heard[-1] and marta.options == CARD and not writes(world)


@pytest.mark.parametrize(
    ("words", "options"),
    [
        ("cita con el Dr. Luis Pérez el lunes", clinic.HOURS["1"]),
        ("con la doctora gomez el lunes", clinic.HOURS["2"]),
        ("cita con el Dr. Juan Pérez el lunes", [LUIS, ANA]),
        ("cita el lunes pero no con Luis", [LUIS, ANA]),
    ],
)
def test_code_matches_the_words_for_a_pick_and_the_model_sees_no_label(
    after, world, words, options
):
    world.script[words] = ("agendar", {"dia": MONDAY})
    marta = after("quiero una cita", ANA, "cancelar", words, model=True)
    assert marta.options == options and "Gómez" not in "".join(world.prompts)


@pytest.mark.parametrize(
    ("doctor", "day", "hour", "expected"),
    [
        ("con el doctor luis", "el lunes sin falta", "a las 11", (1, MONDAY, "11:00")),
        ("1", "el 15 de este mes", "4 pm", (1, "2027-01-15", "16:00")),
        ("la doctora", "fin de mes", "la última", (2, "2027-01-31", "17:00")),
        ("prefiero a peres", "pasado mañana", "a las nueve porfa", (1, MONDAY, "09:00")),
        ("la segunda", "4/1", "10 y media", (2, MONDAY, "10:30")),
    ],
)
def test_typing_does_what_a_tap_does(after, world, doctor, day, hour, expected):
    after("quiero una cita", doctor, day, hour, "sí")
    assert booked(world) == [expected]


def test_the_card_has_labels_and_the_locale_and_no_ids(after):
    marta = after("quiero una cita", LUIS, "el lunes", "11:00")
    assert marta.heard[-1].splitlines()[2:] == [LUIS, "11:00", "Día: lunes, 4 de enero de 2027"]


def test_a_default_question_reads_as_words(after):
    assert after("promesa de pago").heard == ["Por favor, indícame: Fecha de pago"]


def test_a_day_with_no_slots_is_asked_for_again(after, world):
    marta = after("quiero una cita", LUIS)
    assert marta.say("mañana") == ["No hay horarios ese día.\n¿Qué día?"]
    marta.say("el lunes")
    assert marta.options == clinic.HOURS["1"]


def test_and_so_is_a_slot_that_was_taken_meanwhile(after, world):
    world.first("/bookings", 409)
    marta = after("quiero una cita", LUIS, "el lunes", "11:00")
    assert marta.say("sí")[0].startswith("Ese horario se acaba de ocupar.")
    marta.say("16:00")
    assert marta.say("sí") == [f"Cita con {LUIS} a las 16:00."]


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (["no, mejor a las 4"], (1, MONDAY, "16:00")),
        (["mejor el martes"], (1, "2027-01-05", "11:00")),
        (["mejor con la doctora Ana", "17:00"], (2, MONDAY, "17:00")),
    ],
)
def test_a_pick_or_a_value_can_be_changed_at_the_card(after, world, changes, expected):
    after("quiero una cita", LUIS, "el lunes", "11:00", *changes, "si")
    assert booked(world) == [expected]


@pytest.mark.parametrize("minutes", [16, 23 * 60])
def test_a_late_answer_is_taken_and_its_list_is_read_afresh(after, world, clock, minutes):
    marta = after("quiero una cita", LUIS, "el 15 de enero")
    clock.skip(60 * minutes)
    world.route("/clinic/slots", [{"hour": "09:00"}])
    marta.say("a las 11")
    assert marta.options == ["09:00"]


@pytest.mark.parametrize(("days", "works"), [(6, True), (8, False)])
def test_a_list_can_be_tapped_for_a_week(after, clock, days, works):
    marta = after("quiero una cita")
    tap = marta.tapping(ANA)
    marta.say("cancelar")
    clock.skip(days * 86400)
    assert marta.say(tap) == ["¿Qué día?" if works else marta.talcual.text("expired")]


def test_a_late_yes_brings_the_card_back(after, world, clock):
    marta = after("quiero una cita", LUIS, "el 15 de enero", "11:00")
    card, tap = marta.heard[-1], marta.tapping("Confirmar")
    clock.skip(3 * 86400)
    assert marta.say(tap, tap)[0].endswith(card) and not writes(world)
    marta.say("sí")
    assert booked(world) == [(1, "2027-01-15", "11:00")]


@pytest.mark.parametrize(
    ("words", "cancels", "options"),
    [
        ("sí, cancélala", True, []),
        ("cancelar", False, CARD),
        ("no", False, []),
        ("no la canceles", False, []),
    ],
)
def test_a_card_about_cancelling_cannot_be_misread(after, world, words, cancels, options):
    marta = after("cancelar mi cita", "diego")
    assert marta.options == CARD
    marta.say(words)
    assert (bool(writes(world)), marta.options) == (cancels, options)


def test_the_model_reads_an_answer_that_the_local_readers_cannot(after, world):
    world.script["el día de reyes"] = ("answer_open_question", {"answer": "2027-01-06"})
    world.script["tempranito"] = ("answer_open_question", {"answer": "9:00"})
    world.script["uy es que ese día trabajo, el siguiente"] = ("agendar", {"dia": "2027-01-07"})
    world.script["sabes qué, luego veo"] = ("cancel_open_request", {})
    marta = after("quiero una cita", LUIS, *[*world.script][:3], model=True)
    assert marta.heard[-1].splitlines()[-3:] == [LUIS, "09:00", "Día: jueves, 7 de enero de 2027"]
    assert marta.say("sabes qué, luego veo") == [marta.talcual.text("cancelled")]


def test_but_it_can_never_confirm(after, world):
    world.script["pues órale pues"] = ("answer_open_question", {"answer": "sí"})
    marta = after("quiero una cita", LUIS, "el lunes", "11:00", "pues órale pues", model=True)
    assert marta.options == CARD and not writes(world)


def test_another_day_can_be_asked_for_at_the_list(after):
    assert after("quiero una cita", LUIS, "el lunes").say("otro día") == ["¿Qué día?"]
