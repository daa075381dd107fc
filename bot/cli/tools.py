"""`talcual tool run`: one tool and its chain, through the same gate and runner as a customer's."""

import sys
import time
from pathlib import Path

import click
import msgspec

from bot import jsontext
from bot.authoring import test_runs
from bot.cli.chat import POLL_SECONDS, bot_option, choose_bot, phone_option, printable
from bot.cli.database import opened
from bot.definition.models.errors import suggestion
from bot.definition.models.tools import Parameter
from bot.definition.runtime.coercion import InvalidValues
from bot.processor import process_now
from bot.runs import tool_runs
from bot.services import Services
from bot.store.messaging import messages
from bot.store.messaging.files import MAX_FILE_BYTES, File
from bot.tools import outcomes
from bot.tools.run import StepTrace


def _value(text: str, parameter: Parameter | None) -> str | File:
    """A `file` parameter's value is a path."""
    if not parameter or parameter.type != "file" or not text:
        return text
    path = Path(text).expanduser()
    if not path.is_file() or not 0 < path.stat().st_size <= MAX_FILE_BYTES:
        raise click.ClickException(f"{text} must be a file of up to {MAX_FILE_BYTES // 10**6} MB.")
    return File(path.name, "", path.read_bytes())


@click.group()
def tool() -> None:
    pass


@tool.command()
@click.argument("name")
@click.argument("values", nargs=-1, metavar="[PARAMETER=VALUE]...")
@bot_option
@phone_option
@click.option(
    "--pick", type=click.IntRange(1), help="Which result to take where it offers several."
)
@click.option("--yes", is_flag=True, help="Run writes without asking.")
def run(
    name: str,
    values: tuple[str, ...],
    bot: str | None,
    phone: str | None,
    pick: int | None,
    yes: bool,
) -> None:
    """Run a tool of the live version against its real API. You vouch for the customer's level."""
    if loose := [pair for pair in values if "=" not in pair]:
        raise click.UsageError(f"Write {loose[0]} as PARAMETER=VALUE.")
    with opened() as services:
        bot, release = choose_bot(services, bot), services.catalog.live()
        if name not in release.steps:
            raise click.ClickException(
                f"There is no tool {name}. {suggestion(name, release.steps)}"
            )
        try:
            parameters = release.steps[name].parameters
            pairs = (pair.split("=", 1) for pair in values)
            given = {key: _value(text, parameters.get(key)) for key, text in pairs}
            message = test_runs.start(
                services, release.version, bot, name, given, phone, "terminal", writes_approved=yes
            )
        except InvalidValues as error:
            raise click.ClickException(str(error)) from None
        shown = 0
        while True:
            tool_run = tool_runs.tool_run_of(_wait(services, message.conversation_id, message.id))
            for step in tool_run.steps[shown:]:
                _show_step(step)
            shown = len(tool_run.steps)
            supplied = (_approved(tool_run.outcome), pick and pick - 1)
            if not services.database.write(test_runs.resume, message.id, *supplied):
                break
    _show_outcome(tool_run.outcome)


def _wait(services: Services, conversation_id: int, run_id: int) -> messages.Message:
    while (message := services.database.read(messages.one, run_id)).due_at:
        process_now(services, conversation_id)
        time.sleep(POLL_SECONDS)
    return message


def _approved(outcome: outcomes.Outcome | None) -> str | None:
    if not isinstance(outcome, outcomes.NeedsApproval):
        return None
    click.secho(f"{outcome.tool} is a write:", bold=True)
    for name, value in outcome.values.items():
        click.echo(printable(f"  {name}: {value}"))
    return outcome.tool if sys.stdin.isatty() and click.confirm("Run it?") else None


def _show_step(step: StepTrace) -> None:
    heading = f"{step.tool}: {', '.join(step.attempts) or 'no call'} in {step.ms} ms"
    click.secho(heading, bold=True, fg="red" if step.error else None)
    if detail := step.detail:
        lines = [f"{detail['method']} {detail['url']}"]
        lines += [f"{name}: {value}" for name, value in detail["headers"].items()]
        for part in ("body", "response", "result"):
            if detail[part] is not None and (
                part != "result" or detail[part] != detail["response"]
            ):
                lines += f"{part} {msgspec.json.format(jsontext.dumps(detail[part]))}".split("\n")
        click.echo(printable("\n".join(f"  {line}" for line in lines)))


def _show_outcome(outcome: outcomes.Outcome | None) -> None:
    match outcome:
        case outcomes.Done(reply_error=None):
            for bubble in outcome.reply:
                file = f"[{bubble.file.name}] " if bubble.file else ""
                click.secho(printable(file + bubble.text), fg="green")
            return
        case outcomes.Done():
            problem = f"It was done, but its {outcome.reply_error}."
        case outcomes.NeedsValue():
            problem = f"Give a value, as {outcome.name}=VALUE."
        case outcomes.NeedsPhone():
            problem = f"{outcome.tool} uses the customer's number. Add --phone."
        case outcomes.NeedsChoice():
            options = "".join(f"\n  {n}. {label}" for n, label in enumerate(outcome.labels, 1))
            problem = f"Add --pick with one of:{options}"
        case outcomes.NeedsApproval():
            problem = "The write was not run. Add --yes to run it."
        case outcomes.NeedsCode():
            problem = "A code was sent. Use `talcual chat` to type it."
        case outcomes.Refused():
            problem = f"Refused: {outcome.text}"
        case outcomes.Failed():
            problem = f"{outcome.tool} failed: {outcome.reason}. {outcome.text or ''}"
        case outcomes.Unknown():
            problem = f"{outcome.tool} may or may not have been done. Check before you repeat it."
        case _:
            problem = "The run could not go on."
    raise click.ClickException(printable(problem))
