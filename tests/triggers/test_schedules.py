from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from bot.campaigns import standing
from bot.definition.runtime import cron
from bot.triggers import schedules
from bot.web.console.studio import triggers as studio
from tests.support.businesses.triggers import letters, merged, replay_letter, states, work
from tests.support.users.agents import Agent
from tests.support.users.console import logged_in

sqlite_only = pytest.mark.parametrize("database_url", [None])
MEXICO = ZoneInfo("America/Mexico_City")
CLINIC = """
bots: {soporte: {locale: es_MX, timezone: America/Mexico_City}}
tools:
  citas: {integration: api, request: {url: /appointments}}
  recordar:
    integration: api
    parameters: {cita: {required: true}, cuando: {required: true}}
    request: {method: POST, url: "/reminded/{{cita}}"}
    reply: {template: recordatorio, values: ["{{input.cuando}}"]}
    direct: true
triggers:
  manana:
    type: schedule
    cron: "0 18 * * *"
    each: citas
    when: item.status != 'cancelled'
    tool: recordar
    phone: "{{item.phone}}"
    with: {cita: "{{item.id}}", cuando: "{{item.start | date}}"}
"""


def at(day, hour, minute=0):
    return datetime(2027, 3, day, hour, minute, tzinfo=MEXICO).timestamp()


def appointment(number, **changes):
    found = {"id": number, "phone": f"55 2000 000{number}", "start": "2027-03-02", "status": "ok"}
    return found | changes


@pytest.fixture
def clinic(deploy, world, clock):
    def clinic(changes="{}"):
        odd = [{"status": "cancelled"}, {"phone": "12"}, {"start": "pronto"}]
        items = [appointment(n, **one) for n, one in enumerate([{}, {}, *odd], 1)]
        world.route("/api/appointments", items)
        world.route("/api/reminded/.*", {})
        clock.set(at(1, 17))
        work(talcual := deploy(merged(CLINIC, changes)))
        return talcual

    return clinic


def test_a_time_makes_one_campaign_however_many_workers_look(clinic, world, clock):
    talcual = clinic()
    assert not talcual.rows("firings")
    clock.set(at(1, 18))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(schedules.fire_due, 4 * [talcual.services]))
    work(talcual)
    work(talcual)
    assert len(world.sent) == 2 and states(talcual) == ["campaign"]
    assert [one.state for one in talcual.rows("campaign_rows")] == 2 * ["sent"] + 2 * ["skipped"]
    wirings = [one.detail["wiring"] for one in talcual.rows("audit", action="workflow.write")]
    assert wirings == 2 * ["triggers.manana"]


@sqlite_only
def test_after_downtime_only_the_latest_time_runs_and_only_on_its_own_day(clinic, world, clock):
    talcual = clinic()
    clock.set(at(3, 20))
    work(talcual)
    assert states(talcual) == ["skipped", "campaign"] and len(world.sent) == 2
    clock.set(at(5, 9))
    work(talcual)
    assert "due at 2027-03-04 18:00" in str(letters(talcual)[0].detail.why) and len(world.sent) == 2
    replay_letter(talcual)
    assert len(world.sent) == 4


@sqlite_only
@pytest.mark.parametrize("answer", [403, {"items": []}, [{"status": "ok", "start": "?"}]])
def test_a_list_that_cannot_be_read_is_a_dead_letter(clinic, world, clock, answer):
    talcual = clinic()
    world.first("/appointments", answer)
    clock.set(at(1, 18))
    work(talcual)
    assert states(talcual) == ["failed"]
    replay_letter(talcual)
    assert len(world.sent) == 2


@sqlite_only
def test_a_changed_schedule_starts_with_its_next_time(clinic, clock):
    talcual = clinic()
    talcual.publish(merged(CLINIC, "triggers: {manana: {cron: '30 16 * * *'}}"))
    work(talcual)
    assert not talcual.rows("firings")


@sqlite_only
def test_a_rows_write_waits_for_an_agent_and_a_later_steps_failure_is_seen(clinic, world, clock):
    talcual = clinic("""
    tools:
      recordar: {approval: agent, next: {tool: anotar}}
      anotar: {integration: api, request: {method: POST, url: /nowhere}}
    """)
    clock.set(at(1, 18))
    work(talcual)
    assert not world.sent

    class Patient:
        conversation = talcual.rows("conversations", kind="customer")[0]

    eva = Agent(talcual)
    eva.post(**eva.card(Patient, "approve"))
    work(talcual)
    standing.refresh(talcual.database, 1)
    assert [one.state for one in talcual.rows("campaign_rows")][:2] == ["sent", "skipped"]
    assert "anotar" in str(letters(talcual)[0].detail.why)


@pytest.mark.parametrize(
    ("zone", "day", "expression", "times"),
    [
        ("America/New_York", (3, 14), "30 2 * * *", ["03:30"]),
        ("America/New_York", (11, 7), "30 1 * * *", ["01:30"]),
        ("America/New_York", (3, 14), "30 * * * *", ["00:30", "01:30", "03:30", "04:30"]),
        ("America/New_York", (11, 7), "30 * * * *", ["00:30", "01:30", "01:30", "02:30"]),
        ("America/Santiago", (9, 5), "0 0 * * *", ["01:00"]),
    ],
)
def test_a_change_of_the_clock_neither_skips_nor_repeats_a_time(zone, day, expression, times):
    zone = ZoneInfo(zone)
    start = int(datetime(2027, *day, tzinfo=zone).timestamp()) - 60
    seen, fired = cron.latest(expression, zone, start), []
    for moment in range(start, start + 4 * 3600, 60):
        if (due := cron.latest(expression, zone, moment)) > seen:
            assert due == moment == cron.next_after(expression, zone, seen)
            seen = due
            fired.append(f"{datetime.fromtimestamp(due, zone):%H:%M}")
    assert fired == times


@sqlite_only
def test_the_studio_lists_a_schedules_rows_and_tries_the_first(clinic, world, monkeypatch):
    talcual = clinic()
    monkeypatch.setattr(studio, "WAIT_SECONDS", 0)
    admin = logged_in(talcual)

    def press(step):
        run = talcual.rows("messages", kind="run")[-1:]
        fields = {"step": step, "run": run[0].id} if run else {}
        answer = admin.post("/studio/triggers/manana/test", data=fields)
        talcual.settle()
        assert answer.status_code == 200
        return answer.text

    press("")
    assert "Filas de la campaña: 4." in press("wait")
    press("next")
    assert "Hacer esta escritura" in press("wait")
    assert not world.sent and not world.hits("/reminded/1") and not talcual.rows("campaigns")
    assert "0 18 * * *" in admin.get("/ops/triggers").text
