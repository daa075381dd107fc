import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.conversation import assignment
from bot.definition.models.hours import Hours
from bot.dialogue import rules
from tests.support.businesses.sample import BALANCE

ZONE = ZoneInfo("America/Mexico_City")
OFFICE = {"weekdays": ["9-14", "16:00-18:30"], "fri": "22:00-02:00", "holidays": "2027-01-11"}


def at(moment):
    return datetime.fromisoformat(f"2027-01-{moment}").replace(tzinfo=ZONE)


@pytest.mark.parametrize("way", ["words", "menu", "model", "question", "pin"])
def test_asking_for_a_person_always_works_and_silences_the_bot(deploy, world, way):
    world.script["esto es un desastre"] = ("talk_to_a_person", {})
    talcual = deploy(model=True)
    ana = talcual.customer()
    ana.say({"question": "quiero reportar una falla", "pin": "Ver contrato"}.get(way, "hola"))
    asking = "esto es un desastre" if way == "model" else "pásame con un asesor"
    heard = ana.tap("Hablar con alguien") if way == "menu" else ana.say(asking)
    assert heard == [talcual.text("handoff")] and ana.conversation.status == "waiting"
    assert ana.say("qué pasó") == ana.say("asesor") == [] and not world.hits("/tickets")


def test_the_day_after_an_agent_closes_the_bot_answers(talcual, clock):
    ana = talcual.customer()
    ana.say("quiero un asesor")
    talcual.database.write(assignment.take_over, ana.conversation.id, None, time.time())
    assert ana.say("saldo") == []
    talcual.database.write(assignment.return_to_bot, ana.conversation.id, time.time(), close=True)
    clock.skip(24 * 3600)
    assert ana.say("saldo") == [BALANCE]


def test_failures_in_a_row_reach_a_person_but_not_old_or_scattered_ones(talcual, world, clock):
    ana = talcual.customer()
    for text in ("zzz", "bicicletas", "saldo", "zzz", "bicicletas"):
        ana.say(text)
    clock.skip(2 * 3600)
    world.route("/api/customers/[^/]+/balance", 500)
    for text in ("zzz", "saldo", "saldo", "saldo", "zzz", "xyz"):  # an outage is no failure
        ana.say(text)
    assert ana.conversation.status == "bot"
    assert ana.say("qqq") == [f"{talcual.text('trouble')} {talcual.text('handoff')}"]


@pytest.mark.parametrize(
    ("hours", "now", "opens"),
    [
        (OFFICE, "05 10:00", "05 10:00"),
        (OFFICE, "05 14:00", "05 16:00"),
        (OFFICE, "05 18:30", "06 09:00"),
        (OFFICE, "08 10:00", "08 22:00"),
        (OFFICE, "09 01:00", "09 01:00"),
        (OFFICE, "09 02:00", "12 09:00"),
        ({"holidays": "2027-01-11"}, "10 03:00", "10 03:00"),
        ({"holidays": "2027-01-11"}, "11 12:00", "12 00:00"),
    ],
)
def test_opening_hours(hours, now, opens):
    assert Hours(**hours).next_open(at(now)) == at(opens)


def test_outside_hours_the_customer_hears_when_and_still_waits_in_line(deploy, clock):
    clock.set(at("09 12:00").timestamp())
    ana = deploy("bots: {soporte: {hours: {weekdays: 9-18, holidays: 2027-01-11}}}").customer()
    assert "martes, 12 de enero de 2027, 09:00" in ana.say("asesor")[0]
    assert ana.conversation.status == "waiting"


@pytest.mark.parametrize("with_a_person", [False, True])
def test_opting_out_and_in_takes_the_whole_message(talcual, with_a_person):
    ana = talcual.customer()
    ana.say("asesor" if with_a_person else "hola")
    assert talcual.text("opted_in") not in ana.say("alta")
    ana.say("la señal está baja")
    assert not ana.conversation.opted_out
    assert ana.say("BAJA") == [talcual.text("opted_out")] and ana.conversation.opted_out
    assert ana.say("saldo") == ([] if with_a_person else [BALANCE])
    assert ana.say("Alta") == [talcual.text("opted_in")] and not ana.conversation.opted_out


def test_start_from_a_new_customer_is_a_greeting(talcual):
    assert talcual.customer().say("/start") == [talcual.text("greeting")]


@pytest.mark.parametrize(
    ("words", "most"),
    [("Gracias por escribirnos, te atenderemos pronto", 6), ("mensaje {}", rules.FLOOD_TURNS)],
)
def test_a_loop_or_a_flood_is_cut_off(deploy, words, most):
    talcual = deploy(model=True)
    robot, ana = talcual.customer(), talcual.customer()
    for number in range(most + 3):
        robot.say(words.format(number))
    assert len(robot.heard) == most and robot.conversation.reason == "flood"
    assert ana.say("saldo") == [BALANCE]
