"""`python -m bot.cli.prepare [FILE]`: what `serve` does first, in a process that then exits."""

from pathlib import Path

import click

from bot.cli.database import opened
from bot.cli.definitions import publish_file
from bot.store import heartbeats
from config.settings import SetupError


@click.command()
@click.argument("file", type=click.Path(path_type=Path), required=False)
def prepare(file: Path | None) -> None:
    try:
        if file:
            publish_file(file, at_start=True)
        with opened() as services:
            services.database.write(heartbeats.forget_this_machine)
            if not services.catalog.live().version:
                click.echo("Nothing is published yet. Run `talcual apply FILE`.")
    except SetupError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    prepare()
