"""`talcual campaign`: send a list, follow it, and print its report."""

import contextlib
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import click

from bot.campaigns import checking, control, report
from bot.campaigns.plan import CampaignError, Plan, plan_for
from bot.cli.database import opened, operator
from bot.documents.text import MAX_FILE_BYTES
from bot.services import Services
from bot.store.campaigns import campaigns, rows
from bot.store.campaigns.campaigns import Campaign
from bot.store.ops import audit, heartbeats
from config.gc import tune_gc

LISTED = 30
number_argument = click.argument("number", type=click.IntRange(1, 2**31 - 1))


@click.group()
def campaign() -> None:
    """Run one tool for each row of a list."""


@campaign.command()
@click.argument("tool")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--at", metavar="TIME", help="Start then, in the bot's zone: '2027-01-31 09:00'.")
@click.option("--channel", help="Needed if several could send it.")
@click.option("--dates", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2027.")
@click.option(
    "--repeats",
    type=click.Choice(["skip", "send"]),
    help="What to do with rows that an earlier campaign has.",
)
@click.option("--check", is_flag=True, help="Only check the file.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def send(
    tool: str,
    file: Path,
    at: str | None,
    channel: str | None,
    dates: str | None,
    repeats: control.Repeats | None,
    check: bool,
    yes: bool,
) -> None:
    """Check a CSV or Excel file, send it, and print the campaign's number."""
    with _opened() as services:
        plan, database = plan_for(services, tool, channel), services.database
        moment = control.moment_of(at, plan.region.zone) if at else None
        with file.open("rb") as source:
            data = source.read(MAX_FILE_BYTES + 1)
        tune_gc()
        day_first = dates == "dmy" if dates else None
        first = control.next_daytime(moment, plan.region.zone) if moment else None
        number = checking.check_file(services, plan, file.name, data, operator(), day_first, first)
        try:
            forecast = report.forecast(database, number, repeats == "send")
            _show_check(services, plan, _found(services, number), forecast, first)
            if forecast.sent_before and not repeats:
                raise click.ClickException("Add --repeats skip or --repeats send.")
            if check and forecast.to_send:
                return
            if forecast.to_send and not yes:
                click.confirm(f"Send {forecast.to_send:,}?", abort=True, err=True)
            database.write(control.start, number, operator(), moment, repeats)
        finally:
            if _found(services, number).status == "draft":
                checking.discard(services, number)
        if not database.read(heartbeats.alive, "worker"):
            _say("No worker is running. It is sent once `talcual serve` is.")
        click.echo(number)


@campaign.command("list")
def list_() -> None:
    """Show the latest campaigns."""
    with _opened() as services:
        for one in services.database.read(campaigns.page, LISTED):
            _show_progress(services, one)


@campaign.command()
@number_argument
def status(number: int) -> None:
    """Show how far a campaign has got."""
    with _opened() as services:
        report.refresh(services.database, found := _found(services, number))
        _show_progress(services, found)


@campaign.command("report")
@number_argument
def report_(number: int) -> None:
    """Print each row with what came of it, as CSV."""
    with _opened() as services:
        found = _found(services, number)
        services.database.write(audit.record, operator(), "campaign.export", str(number))
        for piece in report.as_csv(services.database, found):
            sys.stdout.write(piece)


@campaign.command()
@number_argument
def pause(number: int) -> None:
    """Start no more rows."""
    with _opened() as services:
        services.database.write(control.pause, number, operator())
        _show_progress(services, _found(services, number))


@campaign.command()
@number_argument
def resume(number: int) -> None:
    """Go on from where it was paused."""
    with _opened() as services:
        plan = control.prepare_resume(services, _found(services, number))
        services.database.write(control.resume, number, operator(), plan)
        _show_progress(services, _found(services, number))


@campaign.command()
@number_argument
def resend(number: int) -> None:
    """Send again the messages that failed, without running the tool."""
    with _opened() as services:
        report.refresh(services.database, _found(services, number))
        services.database.write(control.resend, number, operator())
        _show_progress(services, _found(services, number))


@campaign.command()
@number_argument
def cancel(number: int) -> None:
    """Skip all that has not been sent."""
    with _opened() as services:
        services.database.write(control.cancel, number, operator())
        _show_progress(services, _found(services, number))


@contextlib.contextmanager
def _opened() -> Iterator[Services]:
    with opened() as services:
        try:
            yield services
        except CampaignError as error:
            raise click.ClickException(str(error)) from None


def _found(services: Services, number: int) -> Campaign:
    if not (found := services.database.read(campaigns.get, number)):
        raise click.ClickException(f"There is no campaign {number}.")
    return found


def _say(text: object = "") -> None:
    """On stderr, so that a script reads only the number. A cell cannot steer the terminal."""
    click.echo("".join(c if c.isprintable() or c == "\n" else " " for c in str(text)), err=True)


def _show_check(
    services: Services, plan: Plan, draft: Campaign, forecast: report.Forecast, at: float | None
) -> None:
    for row in report.each_row(services.database, draft.id, "skipped"):
        _say(f"Line {row.line}: {row.reason}")
    for sample in draft.details.samples if forecast.to_send else ():
        _say(f"\nTo {sample.phone} (line {sample.line}):")
        _say("\n".join(f"  {line}" for text in sample.messages for line in text.splitlines()))
    _say(f"\n{forecast.to_send:,} to send through {draft.channel}, {forecast.skipped:,} skipped.")
    if forecast.sent_before:
        _say(control.sent_before_text(forecast.sent_before, forecast.latest))
    if forecast.written_only:
        _say(
            f"Of those, {forecast.written_only:,} got no message, but their write was or may have"
            f" been made. `talcual campaign resend {forecast.written_in}` sends just the messages;"
            " --repeats send writes again."
        )
    for note in draft.details.notes:
        _say(note)
    if at:
        zone = plan.region.zone
        first = datetime.fromtimestamp(at, zone)
        hours = f"{control.DAY_STARTS:%H:%M} to {control.DAY_ENDS:%H:%M}"
        _say(f"It starts on {first:%Y-%m-%d at %H:%M} ({zone}), and sends from {hours}.")


def _show_progress(services: Services, one: Campaign) -> None:
    counts = services.database.read(rows.counts, one.id)
    figures = [f"{counts.states[state]:,} {state}" for state in rows.STATES if counts.states[state]]
    figures += [f"{counts.answered:,} answered"] if counts.answered else []
    click.echo(f"{one.id}  {one.tool}  {one.name}  {report.status_of(one)}: {', '.join(figures)}")
    if why := one.details.why_paused:
        click.echo(f"  It paused itself: {why}.")
