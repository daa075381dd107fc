from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.definition.models.hours import Hours
from bot.ops import privacy
from bot.reports import rollup
from bot.store.maintenance import retention
from bot.text.spreadsheets import as_text
from tests.support.stand_ins.fake_services import completion
from tests.support.users.agents import handed_to
from tests.support.users.console import logged_in
from tests.support.users.customers import receipt
from tests.support.users.reports import DESK, act, close, count, in_mexico, reply, table

DAY = 86400
RESULTS = ("Resolved", "With people", "Unresolved", "No request")
sqlite_only = pytest.mark.parametrize("database_url", [None])


@pytest.fixture
def talcual(deploy, clock):
    clock.set(in_mexico("2025-03-07 10:00"))  # a Friday
    return deploy(DESK)


def total(talcual, *columns, **filters):
    rows = table(talcual, "dates", **filters)
    return [sum(float(row[column] or 0) for row in rows) for column in columns]


def test_a_conversation_moves_between_figures_until_a_day_of_silence(talcual, clock):
    ana = talcual.customer()
    for said, results, left in [
        ("hola", [0, 0, 0, 1], 0),
        ("quiero reportar una falla", [0, 0, 1, 0], 1),
        ("no hay internet desde ayer", [1, 0, 0, 0], 0),
        ("gracias", [1, 0, 0, 0], 0),
        ("quiero reportar una falla", [0, 0, 1, 0], 1),
    ]:
        ana.say(said)
        assert (total(talcual, *RESULTS), len(table(talcual, "left"))) == (results, left), said
    clock.skip(2 * DAY)
    ana.say("quiero hablar con una persona")
    clock.skip(2 * DAY)
    ana.say("¿sigue alguien ahí?")
    assert [row["Asked for"] for row in table(talcual, "left")] == ["A value: detalle"]
    assert total(talcual, *RESULTS) == [0, 1, 1, 0]
    (row,) = table(talcual, "tools")
    assert [row[one] for one in ("Tool", "Requests", "Done", "Left")] == ["ticket", "2", "1", "1"]


def test_a_handoff_is_counted_anew_as_it_goes_on(talcual, clock):
    def work():
        names = ("Agent", "Handoffs", "No reply", "First response (s)", "Resolution (s)")
        return [[row[name] for name in names] for row in table(talcual, "agents")]

    ana = handed_to(talcual, "cobranza")
    assert work() == [["No agent", "1", "1", "", ""]]
    clock.skip(3600)
    reply(talcual, ana, "eva")
    ((*counts, seconds, resolution),) = work()
    assert counts == ["eva", "1", "0"] and int(seconds) // 60 == 60 and not resolution
    act(talcual, ana, "eva", lambda agent: agent.transfer("tecnico"))
    close(talcual, ana, "leo")
    assert [row[:3] for row in work()] == [["eva", "1", "0"], ["leo", "1", "1"]]
    assert total(talcual, "Conversations", "Finished") == [1, 1]
    assert talcual.rows("report_handoffs") == []


def test_small_batches_and_rival_workers_count_each_thing_once(talcual, clock, monkeypatch):
    monkeypatch.setattr(rollup, "BATCH", 2)
    for _ in range(3):
        ana = handed_to(talcual, "tecnico")
        reply(talcual, ana, "leo")
        close(talcual, ana, "leo")
        ana.say("4")
        clock.skip(2 * DAY)
        ana.say("saldo")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(rollup.roll_up, [talcual.services] * 20))
    assert total(talcual, *RESULTS, "Handoffs", "Finished", "Ratings") == [3, 3, 0, 0, 3, 3, 3]


def test_figures_outlive_retention_and_name_no_customer(talcual, clock):
    ana, bruno = handed_to(talcual, "tecnico"), handed_to(talcual, "tecnico", "Bruno")
    reply(talcual, ana, "leo")
    close(talcual, ana, "leo")
    ana.say("5")
    before = table(talcual, "dates", to="2025-03-31")
    privacy.erase(talcual.services, f"+{bruno.phone}", "test")
    assert bruno.phone not in talcual.dump() and "Bruno" not in talcual.dump()
    clock.skip(500 * DAY)
    for _ in range(3):
        retention.forget_old(talcual.database, 90)
    kept = ("conversations", "turns", "surveys", "report_visits", "report_handoffs")
    assert not any(talcual.rows(name) for name in kept)
    assert table(talcual, "dates", to="2025-03-31") == before
    assert total(talcual, "Conversations", "Ratings") == [2, 1]


def test_days_are_the_bots_and_months_are_cut_at_the_filters(talcual, clock):
    for day in ("03-09", "03-10", "03-31", "04-01", "06-30", "07-01", "07-02"):
        clock.set(in_mexico(f"2025-{day} 23:30"))
        talcual.customer().say("saldo")
    rows = table(talcual, "dates", **{"from": "2025-03-10", "to": "2025-07-01"})
    assert [(row["Month"][5:], row["Conversations"]) for row in rows] == [
        ("03-10", "2"), ("04-01", "1"), ("05-01", "0"), ("06-01", "1"), ("07-01", "1"),
    ]  # fmt: skip
    assert total(talcual, "Conversations", bot="soporte") == [7]
    assert total(talcual, "Conversations", bot="ventas") == [0]


def test_costs_are_those_of_their_own_time(deploy, world):
    talcual = deploy("model: {input_price: 1, output_price: 2}", model=True)
    used = {"usage": {"prompt_tokens": 390_000, "total_tokens": 440_000}}
    world.route(".*/completions", completion("Qué lindo día.") | used)
    talcual.customer().say("cuéntame algo bonito")
    talcual.publish("model: {input_price: 100, output_price: 200}")
    for status in ("sent", "delivered"):
        talcual.deliver(
            receipt(world.sent[0], status, pricing={"billable": True, "type": "regular"})
        )
        count(talcual)
    columns = ("Model spend", "Tokens", "Billed messages")
    assert total(talcual, *columns, bot="soporte") == [0.49, 440_000, 1]
    assert table(talcual, "billed") == [{"Channel": "main", "Billed messages": "1"}]


@pytest.mark.parametrize(
    ("hours", "start", "end", "open_hours"),
    [
        ({"weekdays": "9-14"}, "03-07 13:00", "03-10 10:30", 2.5),
        ({"weekdays": "9-14", "holidays": "2025-03-10"}, "03-07 15:00", "03-10 12:00", 0),
        ({"weekdays": ["9-14", "12-16"]}, "03-07 00:00", "03-08 00:00", 7),
        ({"sat": "22-6"}, "03-09 01:00", "03-09 12:00", 4),  # the clocks go forward
    ],
)
def test_time_within_opening_hours(hours, start, end, open_hours):
    zone = ZoneInfo("America/New_York")
    moments = (datetime.fromisoformat(f"2025-{one}").replace(tzinfo=zone) for one in (start, end))
    assert Hours.model_validate(hours).seconds_open(*moments) == 3600 * open_hours


@sqlite_only
def test_names_stay_text_on_the_page_and_in_a_spreadsheet(talcual):
    for name in ("007", "=1+1", "<i>x"):
        reply(talcual, handed_to(talcual, None), name)
    assert [row["Agent"] for row in table(talcual, "agents")] == ["'007", "'<i>x", "'=1+1"]
    client = logged_in(talcual, "ops")
    client.post("/language", data={"language": "pt"})
    assert "<i>x" not in client.get("/reports").text
    assert ";3;100,0\r\n" in client.get("/reports/reasons.csv").text


@given(st.text("=+-@,;\t\r\n\"' a1", max_size=12))
def test_no_separator_makes_a_formula_of_a_name(name):
    safe = as_text(name)
    assert safe.replace("'", "") == name.replace("'", "")
    for separator in ",;\t\r\n":
        assert not any(
            cell.lstrip(' "').startswith(tuple("=+-@")) for cell in safe.split(separator)
        )


@sqlite_only
def test_filters_as_people_mistype_them(talcual):
    client = logged_in(talcual, "ops")
    for query in ("from=7/3/2025", "to=9999-12-31", "from=0001-01-01", "from=2001-01-01"):
        assert client.get(f"/reports?{query}").status_code == 400
    assert len(table(talcual, "dates", **{"from": "2025-03-07", "to": "2025-03-01"})) == 7
    assert client.get("/reports?from=&to=&team=gone&agent=gone").status_code == 200
    assert client.get("/reports/nothing.csv").status_code == 404
    assert logged_in(talcual, "agent").get("/reports/agents.csv").status_code == 403
