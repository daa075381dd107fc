"""`talcual init`, `check`, `apply` and `export`."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from bot import jsontext, recipes
from bot.cli.serve.command import recipe_option
from bot.definition.models import yaml_io
from bot.definition.models.definition import Definition
from bot.definition.models.errors import DefinitionError, Issue
from bot.definition.versions import loading
from config.settings import environment

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SCHEMA_FILE = "talcual.schema.json"
TESTS_FILE = "conversations.yaml"


@contextlib.contextmanager
def reporting(file: Path) -> Iterator[None]:
    try:
        yield
    except DefinitionError as wrong:
        for issue in wrong.issues:
            click.echo(f"{file}: {issue}", err=True)
        count = len(wrong.issues)
        raise click.ClickException(
            f"{count} issue{'s' * (count > 1)}. Nothing was changed."
        ) from None


def load(file: Path) -> tuple[dict[str, Any], Definition]:
    with reporting(file):
        return loading.from_yaml(loading.read_text(file))


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), default="bot.yaml")
@recipe_option
def init(file: Path, recipe: str | None) -> None:
    """Write a starter definition or a recipe, and beside it the JSON Schema for editors."""
    starter = Path(__file__).with_name("starter.yaml")
    files = _recipe_files(recipe, file) if recipe else {file: starter.read_bytes()}
    if file.exists():
        raise click.ClickException(f"{file} already exists. Name another file.")
    for path, content in files.items():
        if path.exists() and path.read_bytes() != content:
            raise click.ClickException(f"{path} already exists. Name a file in another folder.")
    file.parent.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        path.write_bytes(content)
    file.with_name(SCHEMA_FILE).write_text(jsontext.dumps(Definition.model_json_schema()), "utf-8")
    tries = [f"apply {file}", "chat"]
    if recipe:
        tries = [f"test {file.with_name(TESTS_FILE)}", f"demo --recipe {recipe}"]
    click.echo(f"Wrote {', '.join(map(str, files))}. Try it:\n")
    for command in tries:
        click.echo(f"  talcual {command}")


def _recipe_files(recipe: str, file: Path) -> dict[Path, bytes]:
    """The definition, its tests and the pictures that they send, by where each goes."""
    if file.name == TESTS_FILE:
        raise click.ClickException(f"{TESTS_FILE} is for the recipe's tests. Name another file.")
    folder = recipes.FOLDER / recipe
    header = f"# yaml-language-server: $schema={SCHEMA_FILE}\n".encode()
    named = f"definition: {jsontext.dumps(file.name)}".encode()
    tests = (folder / TESTS_FILE).read_bytes().replace(b"definition: bot.yaml", named)
    return {
        file: header + (folder / "bot.yaml").read_bytes(),
        file.with_name(TESTS_FILE): tests,
        **{file.with_name(one.name): one.read_bytes() for one in folder.glob("*.png")},
    }


@click.command()
@click.argument("file", type=FILE)
def check(file: Path) -> None:
    data, definition = load(file)
    for warning in _warnings(file, data, definition):
        click.echo(f"{file}: {warning}", err=True)
    counts = {name: len(getattr(definition, name)) for name in ("channels", "bots", "tools")}
    summary = ", ".join(
        f"{count} {name[:-1] if count == 1 else name}" for name, count in counts.items()
    )
    click.echo(f"{file} is valid: {summary}.")


def _warnings(file: Path, data: dict[str, Any], definition: Definition) -> list[Issue]:
    """Doubtful examples, and a sample's data left in a request."""
    from bot.definition.importing import cautions
    from bot.nlu.router.example_lint import lint_examples

    found = lint_examples(definition) + [
        Issue(("tools", name), f"Warning: {caution.message}")
        for name, tool in (data.get("tools") or {}).items()
        for caution in cautions.of_tool(tool or {})
    ]
    return list(map(yaml_io.Document(loading.read_text(file)).locate, found)) if found else []


@click.command()
@click.argument("file", type=FILE)
@click.option("--force", is_flag=True, help="Replace a version published from the console.")
def apply(file: Path, force: bool) -> None:
    publish_file(file, force=force)


def publish_file(file: Path, force: bool = False, at_start: bool = False) -> None:
    from bot.cli.database import opened, operator
    from bot.definition.versions.publish import PublishedFromConsole, difference, publish

    data, definition = load(file)
    with opened() as services, reporting(file):
        try:
            done = services.database.write(
                publish,
                services.vault,
                data,
                definition,
                source="file",
                author=operator(),
                environment=environment(),
                force=force,
                only_if_file_changed=at_start,
            )
        except DefinitionError as wrong:
            lines = yaml_io.Document(loading.read_text(file))
            raise DefinitionError(map(lines.locate, wrong.issues)) from None
        except PublishedFromConsole as clash:
            click.echo(difference(clash.live.document, clash.document))
            remedy = (
                f"Keep it with `talcual export`, or replace it: `talcual apply --force {file}`."
            )
            raise click.ClickException(f"{clash} {remedy}") from None
    for name in done.outranked:
        click.echo(f"{name} keeps its stored value, which is newer than the one given here.")
    if done.is_new and done.before:
        click.echo(difference(done.before, done.after))
    click.echo(
        f"Published version {done.version}."
        if done.is_new
        else f"Version {done.version} stays live."
    )


@click.command()
def export() -> None:
    from bot.cli.database import opened
    from bot.store.content import versions

    with opened() as services:
        live = services.database.read(versions.newest)
    if live is None:
        raise click.ClickException("Nothing is published yet. Run `talcual apply FILE`.")
    click.echo(yaml_io.dump(live.document).encode(), nl=False)
