from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.inbound.web_chat import Chat
from bot.runs import tool_runs
from bot.store.messaging import conversations
from bot.tools.journal import Journal
from bot.tools.run import Run
from bot.tools.scheduling import MAX_PENDING
from tests.support.businesses import sample

BOT = """
bots: {soporte: {tools: [saldo, ticket, cancelar, contrato, agenda, pendientes, anular], preapproved: [ticket]}}
tools:
  agenda: {uses: schedule_action}
  pendientes: {uses: schedule_action.list, direct: true}
  anular: {uses: schedule_action.cancel}
"""
HOUR = 3600
MORNING = datetime(2030, 3, 4, 10, tzinfo=ZoneInfo("America/Mexico_City")).timestamp()
sqlite_only = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def customer(deploy, world, clock):
    def customer(template=None, model=True):
        clock.set(MORNING)
        pinned = f"schedule_action, auto_parameters: {{template: {template}}}}}"
        changes = BOT.replace("schedule_action}", pinned) if template else BOT
        ana = deploy(changes, model=model).customer()

        def schedules(**arguments):
            world.script["luego"] = ("agenda", arguments)
            return ana.say("luego")

        def after(seconds):
            before = len(ana.heard)
            clock.skip(seconds)
            ana.talcual.settle()
            return ana.heard[before:]

        ana.schedules, ana.after = schedules, after
        return ana

    return customer


def test_a_reminder_needs_no_card_holds_nothing_back_and_comes_once(customer):
    ana = customer()
    assert ana.schedules(message="pagar", time="17:30") == [
        "Programado para el lunes, 4 de marzo de 2030, 17:30: pagar (n.º 2)."
    ]
    assert ana.say("saldo") == [sample.BALANCE]
    assert ana.after(7 * HOUR) == []
    assert ana.after(HOUR / 2) == ["Me pediste que te recordara: pagar"]
    assert ana.after(HOUR) == []


@sqlite_only
def test_with_no_model_it_asks_and_can_be_listed_and_cancelled(customer):
    ana = customer(model=False)
    for text, hour in (("llamar", "5 pm"), ("pagar", "8:15")):
        assert ana.say("Programar un aviso") == ["¿Qué quieres que te recuerde?"]
        assert ana.say(text) == ["¿Qué día?"]
        ana.say("mañana")
        assert ana.say(hour)[0].startswith("Programado para el martes, 5 de marzo")
    call, pay = (row.id for row in ana.talcual.rows("messages", kind="scheduled"))
    lines = [
        f"#{pay} · martes, 5 de marzo de 2030, 08:15 · pagar",
        f"#{call} · martes, 5 de marzo de 2030, 17:00 · llamar",
    ]
    assert ana.say("Ver lo programado") == ["\n".join(lines)]
    stranger = ana.talcual.customer()
    assert stranger.say("Cancelar lo programado") == ["No tienes nada programado."]
    assert ana.say("Cancelar lo programado")[0].startswith(lines[0])
    assert ana.say(str(call)) == [f"Cancelado: {lines[1]}"]
    assert ana.after(23 * HOUR) == ["Me pediste que te recordara: pagar"]
    assert ana.after(10 * HOUR) == [] and not ana.talcual.rows("incidents")


@sqlite_only
def test_an_hour_is_read_with_the_words_around_it(customer):
    talcual = customer(model=False).talcual
    hours = {
        "a las 5:30 pm": "17:30",
        "como a las 5.30 de la tarde, porfa": "17:30",
        "A las 10 de la noche": "22:00",
        "12:15 a. m.": "00:15",
        "mañana 12:30": "12:30",
        "17 hrs": "17:00",
        "às 9h45": "09:45",
        "a las 5": "¿A qué hora?",
        "5 y media de la tarde": "¿A qué hora?",
    }
    for words, hour in hours.items():
        ana = talcual.customer()
        *_, (answer,) = map(ana.say, ("Programar un aviso", "pagar", "mañana", words))
        assert hour in answer and answer.startswith("Programado") == hour[0].isdigit()


def test_a_write_gets_its_card_when_it_is_scheduled(customer, world):
    ana = customer()
    (card,) = ana.schedules(tool="cancelar", in_minutes=120)
    assert "Cancelar el servicio" in card and "4 de marzo de 2030, 12:00" in card
    assert ana.tap("Confirmar")[0].startswith("Programado para")
    assert not world.hits("/cancellation")
    assert ana.after(2 * HOUR + 5) == ["Servicio cancelado. Folio B-77."]
    assert ana.after(HOUR) == [] and len(world.hits("/cancellation")) == 1


@sqlite_only
def test_a_declined_card_schedules_nothing_and_a_preapproved_write_asks_only_for_values(
    customer, world
):
    ana = customer()
    ana.schedules(tool="cancelar", in_minutes=5)
    ana.tap("No")
    assert ana.schedules(tool="ticket", in_minutes=5) == ["¿Qué pasa?"]
    ana.say("sin señal")
    assert ana.after(HOUR) == ["Ticket T-501 abierto."]
    assert world.hits("/tickets")[0].json == {"detalle": "sin señal"}
    assert not world.hits("/cancellation")


@sqlite_only
def test_the_level_is_proved_now_and_the_read_happens_then(customer, world):
    ana = customer()
    assert ana.schedules(tool="contrato", in_minutes=300) == ["¿Cuál es tu PIN?"]
    ana.say(sample.PIN)
    assert not world.hits("/contract") and sample.PIN not in ana.talcual.dump()
    assert ana.after(6 * HOUR) == [f"Contrato de C{ana.phone}."]


@sqlite_only
@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        ({"tool": "referencia", "in_minutes": 5}, "Eso no lo puedo programar."),
        ({"tool": "agenda", "in_minutes": 5}, "Eso no lo puedo programar."),
        ({"tool": "saldo", "arguments": {"x": 1}, "in_minutes": 5}, "Eso no lo puedo programar."),
        ({"message": "a", "date": "2030-03-04", "time": "9:00"}, "Ese momento ya pasó"),
        ({"message": "a", "in_minutes": 10**30}, "Solo puedo programar hasta 90"),
        ({"message": "Debes $900", "in_minutes": 5}, "No estoy seguro"),
    ],
)
def test_what_cannot_be_scheduled_is_refused(customer, arguments, answer):
    ana = customer()
    assert ana.schedules(**arguments)[0].startswith(answer)
    assert not ana.talcual.rows("messages", kind="scheduled")


@sqlite_only
def test_a_customer_has_a_cap_and_an_opt_out_holds(customer):
    ana = customer()
    answers = [ana.schedules(message="a", in_minutes=5 + n) for n in range(MAX_PENDING + 1)]
    assert answers[-1] == ["Ya tienes 10 cosas programadas. Cancela alguna primero."]
    ana.say("stop")
    assert ana.after(HOUR) == []
    assert len(ana.talcual.rows("messages", error="opted_out")) == MAX_PENDING


@sqlite_only
def test_outside_the_window_it_uses_the_template(customer):
    ana = customer("aviso")
    ana.schedules(tool="saldo", in_minutes=48 * 60)
    assert ana.after(49 * HOUR) == ["aviso"]
    assert ana.received[-1]["template"]["components"][0]["parameters"][0]["text"] == sample.BALANCE


@sqlite_only
def test_outside_the_window_with_no_template_it_warns_and_fails_visibly(customer):
    ana = customer()
    assert "24 horas anteriores" in ana.schedules(message="a", in_minutes=48 * 60)[0]
    assert ana.after(49 * HOUR) == []
    assert [one.detail.why for one in ana.talcual.rows("incidents")] == ["window_closed"]


@sqlite_only
@pytest.mark.parametrize("change", ["number", "tools", "outage"])
def test_a_write_is_dropped_visibly_if_its_grounds_have_changed(customer, world, change):
    ana = customer()
    ana.schedules(tool="ticket", arguments={"detalle": "x"}, in_minutes=5)
    if change == "number":
        ana.talcual.database.write(conversations.change_identity, ana.conversation.id, phone="5255")
    elif change == "tools":
        ana.talcual.publish("bots: {soporte: {tools: [saldo]}}")
    ana.after(30 * HOUR if change == "outage" else HOUR)
    assert not world.hits("/tickets") and ana.talcual.rows("incidents", kind="failed_schedule")


@sqlite_only
def test_a_crash_while_scheduling_schedules_it_once(customer, monkeypatch):
    ana = customer()
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "end", lambda *_: 1 / 0)
        assert ana.schedules(tool="saldo", in_minutes=60) == []
    assert ana.after(60)[0].startswith("Programado para")
    assert ana.after(HOUR) == [sample.BALANCE]


@sqlite_only
def test_a_chat_is_not_busy_while_it_waits(customer, world):
    talcual = customer().talcual
    world.script["luego"] = ("agenda", {"message": "a", "in_minutes": 60})
    chat = Chat(talcual.services, "soporte", "v", None)
    chat.open()
    chat.say("luego")
    talcual.settle()
    assert talcual.rows("messages", kind="scheduled") and not chat.view()["busy"]


@sqlite_only
@pytest.mark.parametrize("how", [{"writes_approved": True}, {"vouches": True}, {}])
def test_leave_to_run_the_scheduler_is_not_leave_to_run_every_tool(customer, how):
    ana = customer()
    ana.say("saldo")
    order = tool_runs.ToolRun(1, Run("agenda", {"tool": "cancelar", "in_minutes": 5}), "api", **how)
    ana.talcual.database.write(tool_runs.enqueue, ana.conversation, order, "script")
    ana.after(1)
    (row,) = ana.talcual.rows("messages", kind="run")
    assert tool_runs.tool_run_of(row).outcome.key == "not_schedulable"


@sqlite_only
def test_a_write_that_an_agent_must_approve_is_approved_before_it_is_scheduled(customer, world):
    ana = customer()
    ana.talcual.publish(BOT + "  cancelar: {approval: agent}")
    assert ana.schedules(tool="cancelar", in_minutes=60) == [ana.talcual.text("awaiting_agent")]
    (row,) = ana.talcual.rows("messages", kind="run")
    order = tool_runs.tool_run_of(row)
    assert order.outcome.values["Programado para"].endswith("11:00")
    order.run.approved.append("cancelar")
    ana.talcual.database.write(tool_runs.resume, row, order)
    assert ana.after(1)[0].startswith("Programado para") and not world.hits("/cancellation")
    assert ana.after(HOUR) == ["Servicio cancelado. Folio B-77."]


@sqlite_only
def test_a_time_is_the_bots_own_across_a_change_of_the_clocks(customer):
    ana = customer()
    ana.talcual.publish(BOT.replace("preapproved:", "timezone: Europe/Madrid, preapproved:"))
    ana.schedules(message="a", date="2030-04-01", time="9:00")
    (row,) = ana.talcual.rows("messages", kind="scheduled")
    assert row.due_at == datetime.fromisoformat("2030-04-01T07:00Z").timestamp()


@sqlite_only
@pytest.mark.parametrize(("hours", "is_sent"), [(2, True), (25, False)])
def test_a_reminder_that_the_window_held_goes_only_within_a_day(customer, hours, is_sent):
    ana = customer()
    ana.schedules(message="pagar", in_minutes=48 * 60)
    assert ana.after(48 * HOUR) + ana.after(hours * HOUR) == []
    assert ana.say("saldo") == ["Me pediste que te recordara: pagar"] * is_sent + [sample.BALANCE]
