"""`talcual status` and `talcual switch`."""

import sys
from datetime import timedelta
from typing import Literal

import click

from bot.cli.database import find_queue, opened, operator
from bot.definition.models.errors import suggestion
from bot.ops.status import status_of
from bot.store.db.migrate import require_current
from bot.store.ops import kill_switches

TROUBLES = {
    "no_worker": "No worker is running.",
    "no_web": "No web process is running.",
    "bad_signatures": "Every webhook of {name} has a wrong signature: check its secret.",
    "channel_alarm": "Channel {name} needs attention: {why}.",
    "tool_failing": "The tool {name} keeps failing: {why}.",
    "model_failing": "The model keeps failing ({name}): {why}.",
    "pending": "Pending writes of {name}: {count} ({why}).",
    "bot_stopped": "The bot {name} is stopped.",
    "no_person": "A customer has waited over an hour for a person.",
    "late": "Customers have waited over a minute.",
    "no_redis": "Redis is unreachable.",
    "dead_letters": "There are dead letters.",
    "alarms": "There are alarms.",
}
LINES = {
    "unanswered": "Unanswered messages",
    "outbox": "Replies to send",
    "orders": "Runs to make",
    "pending": "Pending writes",
    "people": "Waiting for a person",
}


@click.command()
def status() -> None:
    """Show who is waiting and why. Exits with 1 if something needs a person."""
    with opened(migrating=False) as services:
        services.database.read(require_current)
        find_queue(services.settings)
        now = status_of(services)
    headline = " ".join(TROUBLES[one.kind].format(**vars(one)) for one in now.troubles)
    click.secho(headline or "All is well.", fg="red" if headline else "green", bold=True)
    rows = {}
    for name, line in now.lines.items():
        age = f", oldest {timedelta(seconds=round(line.oldest_seconds))}" if line.count else ""
        rows[LINES[name]] = f"{line.count}{age}"
    rows["Workers"] = f"{len(now.workers)}, attending {sum(one.load for one in now.workers)}"
    rows["Web processes"] = str(len(now.webs))
    rows["RQ"] = _listed(now.rq) if now.rq else "unreachable"
    rows["Incidents"] = _listed({kind: count for kind, count in now.incidents.items() if count})
    rows["Stopped"] = ", ".join(" ".join(switch) for switch in now.stopped) or "nothing"
    for account in now.accounts:
        share = "" if account.share is None else f", {account.share:.0%} of its limit"
        rows[f"This month, {account.name}"] = f"{account.calls} calls, {account.spent:f}{share}"
    width = max(map(len, rows))
    for label, value in rows.items():
        click.echo(f"{label:{width}}  {value}")
    sys.exit(bool(headline))


@click.command()
@click.argument("kind", type=click.Choice(["tool", "bot"]))
@click.argument("name")
@click.argument("position", type=click.Choice(["off", "on"]))
def switch(kind: Literal["tool", "bot"], name: str, position: str) -> None:
    """Stop a tool or a bot, or start it again. Workers obey within a second."""
    with opened() as services:
        definition = services.catalog.live().definition
        names = definition.tools if kind == "tool" else definition.bots
        if name not in names and (kind, name) not in services.database.read(kill_switches.stopped):
            raise click.ClickException(f"There is no {kind} {name}. {suggestion(name, names)}")
        change = kill_switches.stop if position == "off" else kill_switches.start
        services.database.write(change, kind, name, operator())
    click.echo(f"The {kind} {name} is {position}.")


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.items()) or "none"
