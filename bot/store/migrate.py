"""Brings the database up to this release's schema."""

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, func, select

from bot.store.database import Database
from config.settings import SetupError

MIGRATION_LOCK = 0x7A1C0A1


def alembic_config(db: Connection) -> Config:
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", "bot.store:migrations")
    return config


def migrate(database: Database) -> None:
    try:
        database.write(_upgrade)
    except CommandError:
        raise SetupError("This database was written by a newer talcual. Upgrade talcual.") from None


def _upgrade(db: Connection) -> None:
    if db.dialect.name == "postgresql":
        db.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
    command.upgrade(alembic_config(db), "heads")
