"""`/ops` and `/metrics` over a month's history: a million turns, each with two messages."""

import contextlib
import logging
import statistics
import tempfile
import time
from pathlib import Path

import click
from sqlalchemy import text

from bot.store.maintenance import retention
from bot.store.ops import incidents, metrics_rollup
from tests.support.running import postgres
from tests.support.running.deployment import Deployment
from tests.support.stand_ins.fake_services import World
from tests.support.users.console import key_headers, logged_in

TOOLS = 30
PAGES = (
    "/ops",
    "/ops?span=day",
    "/ops?span=month",
    "/ops/letters",
    "/ops/turns?q=525500000077",
    "/ops/turns?q=wamid.77",
    "/ops/turns?tool=never_used",
    "/metrics",
)
NUMBERS = (
    "WITH RECURSIVE n(i) AS (SELECT CAST(1 AS BIGINT) UNION ALL SELECT i + 1 FROM n WHERE i < {})"
)
HISTORY = """
{each_customer} INSERT INTO conversations (channel, address, phone, name, active_at, created_at)
SELECT 'main', 'MX.' || i, CAST(525500000000 + i AS TEXT), 'Ana', {now}, {start} FROM n;

{each_turn} INSERT INTO turns
  (conversation_id, version, route, tool, outcome, steps, model_calls, tokens, received_at, ended_at)
SELECT 1 + i % {customers}, 1, CASE WHEN i % 4 = 0 THEN 'model' ELSE 'router' END, 'tool' || (i % {tools}),
  CASE WHEN i % 97 = 0 THEN 'failed' ELSE 'done' END,
  '[{{"tool": "cliente", "ms": 40, "attempts": ["200"]}}, {{"tool": "tool' || (i % {tools})
    || '", "ms": ' || (i * 7919 % 3001) || CASE WHEN i % 97 = 0
    THEN ', "attempts": ["503", "503"], "error": "HTTP 503"}}]' ELSE ', "attempts": ["200"]}}]' END,
  1 - sign(i % 4), 900 * (1 - sign(i % 4)), {start} + i * {gap} - i % 31 / 10.0, {start} + i * {gap}
FROM n;

{each_message} INSERT INTO messages
  (conversation_id, channel, provider_id, author, kind, text, status, billed, turn_id, sent_at, created_at)
SELECT 1 + (i + 1) / 2 % {customers}, 'main', 'wamid.' || i, CASE WHEN i % 2 = 1 THEN 'customer' ELSE 'bot' END,
  'text', 'Ana, debes $1,249.50.', CASE WHEN i % 2 = 1 THEN 'handled' ELSE 'read' END, i % 20 = 0,
  (i + 1) / 2, {now}, {start} + i * {gap} / 2
FROM n;

UPDATE conversations SET due_at = {now} WHERE id % 100 = 0;
UPDATE conversations SET status = 'waiting', status_at = {now} WHERE id % 100 = 1;
INSERT INTO messages (conversation_id, channel, author, kind, text, status, due_at, sent_at, created_at)
SELECT id, 'main', 'customer', 'text', 'saldo', 'new', {now}, {now}, {now}
FROM conversations WHERE due_at IS NOT NULL
"""  # noqa: E501


def fill(db, turns):
    now, customers, month = time.time(), max(100, turns // 10), 30 * 86400
    counts = {"each_customer": customers, "each_turn": turns, "each_message": 2 * turns}
    script = HISTORY.format(
        **{name: NUMBERS.format(count) for name, count in counts.items()},
        now=now,
        start=now - month,
        gap=month / turns,
        customers=customers,
        tools=TOOLS,
    )
    for statement in script.split(";"):
        db.execute(text(statement))
    for number in range(1, customers, 100):
        incidents.report(db, "failed_send", str(number), number, why="131026: undeliverable")


def timed(action):
    """Milliseconds on the clock, and of this process's CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    action()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def measure(talcual, turns):
    database = talcual.database

    def catch_up():
        while metrics_rollup.roll_up(database):
            pass

    def show(name, action, times=7):
        wall, cpu = zip(*(timed(action) for _ in range(times)), strict=True)
        print(f"{name:32}{statistics.median(wall):10.0f}{max(wall):10.0f}{min(cpu):10.0f}")

    talcual.publish()
    database.write(fill, turns)
    if not database.is_sqlite:  # as autovacuum would have by now
        database.write(lambda db: db.exec_driver_sql("ANALYZE"))
    print(f"{turns:,} turns on {database.engine.dialect.name}, in ms")
    print(f"{'':32}{'median':>10}{'slowest':>10}{'CPU':>10}")
    show("rolling all of them up, once", catch_up, times=1)
    show("a roll-up with nothing new", catch_up)
    show("retention with nothing old", lambda: retention.forget_old(database, 90))
    client, key = logged_in(talcual, "ops"), key_headers(talcual, "metrics")
    for path in PAGES:
        assert client.get(path, headers=key).status_code == 200  # also compiles its templates
        show(path, lambda path=path: client.get(path, headers=key))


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
