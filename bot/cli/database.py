"""`talcual migrate`, and the way into the database for every other command."""

import contextlib
from collections.abc import Iterator

import click

from bot.conversation.services import Services
from bot.store.migrate import migrate as upgrade
from config.settings import SetupError, load_settings


@contextlib.contextmanager
def opened() -> Iterator[Services]:
    """Services on a database that is up to date."""
    services = Services(load_settings())
    try:
        upgrade(services.database)
        yield services
    except services.database.errors as error:
        reason = str(getattr(error, "orig", error)).partition("\n")[0]
        raise SetupError(f"The database cannot be used: {reason}") from None
    finally:
        services.database.close()


@click.command()
def migrate() -> None:
    with opened():
        click.echo("The database is up to date.")
