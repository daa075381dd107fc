"""`/reports` over a year: a million turns, 30 tools, 5 teams and 40 agents."""

import contextlib
import logging
import statistics
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import click
from sqlalchemy import text

from benchmarks.operations import NUMBERS, timed
from bot.reports import rollup
from tests.support.running import postgres
from tests.support.running.deployment import Deployment
from tests.support.stand_ins.fake_services import World
from tests.support.users.console import logged_in

YEAR = 365 * 86400
HOURS = "bots: {soporte: {survey: true, hours: {weekdays: 08:00-20:00, sat: 09:00-14:00}}}"
# A customer takes four turns in a row, and one visit in five is handed off.
HISTORY = """
{each_customer} INSERT INTO conversations (channel, address, active_at, created_at)
SELECT 'main', 'MX.' || i, {start}, {start} FROM n;

{each_turn} INSERT INTO turns
  (conversation_id, version, route, tool, outcome, steps, model_calls, tokens, received_at, ended_at)
SELECT 1 + i / 4 % {customers}, 1, 'router', 'tool' || (i / 2 * 7919 % 1009 % 30),
  CASE WHEN i % 97 = 0 THEN 'failed' WHEN i % 89 = 0 THEN 'declined' WHEN i % 13 = 0 THEN 'needs_approval'
    WHEN i % 2 = 0 OR i % 11 = 0 THEN 'needs_value' ELSE 'done' END,
  '[]', 1 - sign(i % 4), 900 * (1 - sign(i % 4)), {start} + i * {gap}, {start} + i * {gap}
FROM n;

{each_handoff} INSERT INTO handoffs
  (conversation_id, bot, team, reason, created_at, answered_at, answered_by, closed_at, closed_by, ending)
SELECT 1 + i * 5 % {customers}, 'soporte', 'team' || (i % 5),
  CASE i % 3 WHEN 0 THEN 'asked' WHEN 1 THEN 'model' ELSE 'failures' END, {start} + i * 20 * {gap},
  {start} + i * 20 * {gap} + i * 7919 % 1801, 'agent' || (i % 40),
  {start} + i * 20 * {gap} + 1801 + i * 7919 % 20011, 'agent' || (i % 40), 'closed'
FROM n;

INSERT INTO report_events (channel, team, agent, name, detail, value, created_at)
SELECT 'main', team, closed_by, 'surveys', '', 1, created_at FROM handoffs
UNION ALL SELECT 'main', team, closed_by, 'scores', CAST(1 + id % 7 % 5 AS TEXT), 1, created_at
FROM handoffs WHERE id % 3 > 0
UNION ALL SELECT 'main', '', '', 'billed', '', 1, ended_at FROM turns WHERE id % 20 = 0
UNION ALL SELECT 'main', '', '', 'spend', '', 450000, ended_at FROM turns WHERE model_calls > 0
"""  # noqa: E501


def fill(db, turns):
    customers = max(100, turns // 10)
    counts = {"each_customer": customers, "each_turn": turns, "each_handoff": turns // 20}
    script = HISTORY.format(
        **{name: NUMBERS.format(count) for name, count in counts.items()},
        start=time.time() - YEAR,
        gap=YEAR / turns,
        customers=customers,
    )
    for statement in script.split(";"):
        db.execute(text(statement))


def measure(talcual, turns):
    def catch_up():
        while rollup.roll_up(talcual.services):
            pass

    def show(name, action, times=7):
        wall, cpu = zip(*(timed(action) for _ in range(times)), strict=True)
        print(f"{name:32}{statistics.median(wall):10.0f}{max(wall):10.0f}{min(cpu):10.0f}")

    def analyze():
        if not talcual.database.is_sqlite:  # as autovacuum would have by now
            talcual.database.write(lambda db: db.exec_driver_sql("ANALYZE"))

    talcual.publish(HOURS)
    talcual.database.write(fill, turns)
    analyze()
    print(f"{turns:,} turns on {talcual.database.engine.dialect.name}, in ms")
    print(f"{'':32}{'median':>10}{'slowest':>10}{'CPU':>10}")
    show("counting all of them, once", catch_up, times=1)
    show("counting with nothing new", catch_up)
    analyze()
    client, year = logged_in(talcual, "ops"), date.today() - timedelta(365)
    pages = {
        "30 days": "/reports",
        "90 days, by day": f"/reports?from={date.today() - timedelta(90)}",
        "a year": f"/reports?from={year}",
        "a year of one agent": f"/reports?from={year}&agent=agent7",
        "a year's CSV": f"/reports/agents.csv?from={year}",
    }
    for name, path in pages.items():
        assert client.get(path).status_code == 200  # also compiles its templates
        show(name, lambda path=path: client.get(path))


@click.command()
@click.option("--scale", default=1.0)
@click.option("--postgresql", is_flag=True)
def main(scale, postgresql):
    logging.disable(logging.WARNING)
    with contextlib.ExitStack() as stack:

        def opened(thing):
            return stack.enter_context(contextlib.closing(thing))

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = opened(postgres.Cluster()).new_database() if postgresql else None
        measure(opened(Deployment(opened(World()), folder, url)), int(scale * 1_000_000))


if __name__ == "__main__":
    main()
