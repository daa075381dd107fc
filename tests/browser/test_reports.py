import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.running.deployment import until
from tests.support.stand_ins.fake_services import Answer
from tests.support.users.agents import handed_to
from tests.support.users.console import log_in
from tests.support.users.reports import DESK, close, count, in_mexico, reply

expect.set_options(timeout=30_000)
pytestmark = pytest.mark.parametrize("database_url", [None])


def rows(page, table):
    lines = page.locator(f"#table-{table} tbody tr").all()
    return [[cell.strip() for cell in line.locator("td").all_text_contents()] for line in lines]


def headlines(page, *names):
    return [page.locator(f"#{name} strong").text_content() for name in names]


def test_closing_asks_for_a_score_which_reaches_the_report(serve, page):
    server = serve(DESK)
    ana = handed_to(server, "cobranza")
    log_in(page, server, f"/inbox/{ana.conversation.id}", name="eva")
    page.get_by_label("Mensaje").press_sequentially("Listo\n")
    until(lambda: ana.heard[-1] == "Listo")
    page.get_by_role("button", name="Cerrar", exact=True).click()
    until(lambda: ana.heard[-1] == server.text("survey"))
    assert ana.tap("⭐" * 4) == [server.text("survey_thanks")]
    expect(page.locator("#thread")).to_contain_text(server.text("survey_thanks"))

    until(lambda: server.rows("report_figures", name="scores"))
    page.get_by_role("link", name="Informes").click()
    ((agent, *_, surveys, ratings, satisfied, mean),) = rows(page, "agents")
    assert [agent, surveys, ratings, satisfied, mean] == ["eva", "1", "1", "100%", "4.00"]


def a_long_weekend(talcual, world, monkeypatch):
    """Eight conversations. Cobranza opens on weekdays from 9 to 14; Soporte técnico never closes."""

    def at(moment):
        monkeypatch.setattr(time, "time", lambda: in_mexico(f"2025-03-{moment}"))

    at("07 10:00")  # a Friday
    talcual.customer().say("saldo")
    talcual.customer().say("saldo")
    talcual.customer().say("hola")
    talcual.customer().say("quiero reportar una falla")
    world.first("/balance", Answer({}, 404))
    talcual.customer().say("saldo")
    ana = handed_to(talcual, "cobranza")
    at("07 10:10")
    reply(talcual, ana, "eva")  # 10 minutes
    at("07 10:30")
    close(talcual, ana, "eva")  # 30 minutes
    ana.say("5")

    at("07 23:00")
    carla = handed_to(talcual, "tecnico")
    at("07 23:02")
    reply(talcual, carla, "leo")  # 2 minutes
    at("08 00:00")
    close(talcual, carla, "leo")  # 60 minutes
    carla.tap("⭐⭐")

    at("09 20:00")  # Sunday night
    bruno = handed_to(talcual, "cobranza")
    at("10 09:30")
    reply(talcual, bruno, "luz")  # 30 minutes since opening
    at("10 15:00")
    close(talcual, bruno, "luz")  # the day's 5 hours, and the survey is ignored
    count(talcual)


def test_a_report_whose_figures_are_worked_out_by_hand(deploy, serve, world, page):
    with pytest.MonkeyPatch.context() as past:
        a_long_weekend(deploy(DESK), world, past)
    log_in(page, serve(DESK), "/reports", "ops")
    page.get_by_label("Desde").fill("2025-03-07")
    page.get_by_label("Hasta").fill("2025-03-10")
    page.get_by_role("button", name="Mostrar").click()
    page.wait_for_url("**/*from=2025*")

    # 2 resolved, of the 7 that were more than a greeting.
    assert headlines(page, "conversations", "resolved_share", "handoffs") == ["8", "28.6%", "3"]
    # (10 + 2 + 30) / 3 and (30 + 60 + 300) / 3 minutes; of a 5 and a 2, one is satisfied.
    assert headlines(page, "response", "resolution") == ["14 min", "2 h 10 min"]
    assert headlines(page, "satisfaction") == ["50%"]
    assert rows(page, "teams") == [
        ["Cobranza", "2", "0", "20 min", "2", "2 h 45 min", "2", "1", "100%", "5.00"],
        ["Soporte técnico", "1", "0", "2 min", "1", "1 h", "1", "1", "0%", "2.00"],
    ]
    assert rows(page, "tools") == [
        ["saldo", "6", "5", "1", "0", "0", "0", "0", "0"],
        ["ticket", "1", "0", "0", "0", "0", "0", "1", "0"],
    ]
    assert rows(page, "left") == [["ticket", "Un dato: detalle", "1", "100%"]]
    assert [row[1] for row in rows(page, "dates")] == ["7", "0", "1", "0"]
    bars = page.locator("#handoffs rect.handoffs").all()
    assert [float(bar.get_attribute("height")) for bar in bars] == [100, 50]

    page.set_viewport_size({"width": 375, "height": 700})
    assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
    page.get_by_label("Equipo", exact=True).select_option("Cobranza")
    page.get_by_label("Agente", exact=True).select_option("luz")
    page.get_by_role("button", name="Mostrar").click()
    expect(page.locator("#response strong")).to_have_text("30 min")
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV: Agentes").click()
    lines = Path(download.value.path()).read_text("utf-8-sig").splitlines()
    assert lines[1:] == ["luz,1,0,1800,1,18000,1,0,,"]
