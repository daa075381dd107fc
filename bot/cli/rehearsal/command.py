"""The command itself, and its report."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import click

from bot.cli.chatting import printable
from bot.cli.definitions import FILE, load, reporting
from bot.cli.rehearsal.script import ACTIONS, Script, Step, script_of
from bot.cli.rehearsal.stage import Stage
from bot.definition import loading
from bot.definition.document import Definition
from bot.definition.mistakes import Mistake, WrongDefinition, suggestion
from bot.definition.yaml_text import Document

COLOURS = {"- ": "red", "+ ": "green"}


@click.command()
@click.argument("files", type=FILE, nargs=-1, required=True, metavar="FILE...")
def test(files: tuple[Path, ...]) -> None:
    """Play the conversations in each FILE against stubbed API answers. Nothing real is called."""
    results = [passed for file in files for passed in _play(file)]
    click.echo(f"\n{sum(results)} passed, {results.count(False)} failed.")
    if not all(results):
        raise SystemExit(1)


def _play(file: Path) -> Iterator[bool]:
    with reporting(file):
        document = Document(loading.read_text(file))
        script = script_of(document)
        source = file.parent / script.definition
        if not source.is_file():
            remedy = f"There is no {source}. Give the definition's path, starting from this file."
            raise WrongDefinition([document.locate(Mistake(("definition",), remedy))])
        data, definition = load(source)
        if mistakes := list(_unknown_bots(script, definition)):
            raise WrongDefinition(map(document.locate, mistakes))
    with contextlib.closing(Stage(data, definition)) as stage:
        for number, conversation in enumerate(script.conversations):
            failure = stage.play(conversation)
            verdict = click.style("FAIL", fg="red") if failure else click.style("ok  ", fg="green")
            click.echo(f"{verdict} {printable(conversation.name)}")
            if failure:
                where = document.locate(
                    Mistake(("conversations", number, "steps", failure.step), "")
                )
                action = _action(conversation.steps[failure.step])
                click.echo(printable(f"     {file}:{where.line}: {action}  (- expected, + got)"))
                for line in failure.lines:
                    click.secho(f"     {printable(line)}", fg=COLOURS.get(line[:2]))
            yield failure is None


def _unknown_bots(script: Script, definition: Definition) -> Iterator[Mistake]:
    if not definition.bots:
        yield Mistake(("definition",), "The definition has no bot.")
    for number, conversation in enumerate(script.conversations):
        if (bot := conversation.bot) and bot not in definition.bots:
            path = ("bot",) if bot == script.bot else ("conversations", number, "bot")
            yield Mistake(path, f"There is no bot {bot}. {suggestion(bot, definition.bots)}")


def _action(step: Step) -> str:
    name = next(action for action in ACTIONS if getattr(step, action))
    return f"{name}: {' / '.join(step.say) or getattr(step, name)}"
