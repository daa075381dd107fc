"""Who may log in to the console, and their logins."""

import hashlib
import secrets
from typing import Literal, get_args

from msgspec import Struct
from sqlalchemy import (
    Column,
    Connection,
    Double,
    ForeignKey,
    Table,
    Text,
    bindparam,
    delete,
    select,
    update,
)

from bot import clock
from bot.store.db.prepared import Prepared, insert_for
from bot.store.db.tables import counter, flag, metadata

Role = Literal["admin", "agent", "ops"]
ROLES: tuple[Role, ...] = get_args(Role)
LOGIN_SECONDS = 14 * 24 * 3600
LINK_SECONDS = 24 * 3600


class User(Struct):
    name: str
    role: Role
    password_hash: str
    created_at: float


people = Table(
    "people",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("password_hash", Text, nullable=False),
    Column("created_at", Double, nullable=False),
)

logins = Table(
    "logins",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("person", Text, ForeignKey("people.name", ondelete="CASCADE"), nullable=False),
    flag("is_link"),  # good only for starting one login
    Column("expires_at", Double, nullable=False),
)

login_attempts = Table(
    "login_attempts",
    metadata,
    Column("digest", Text, primary_key=True),
    counter("attempts"),
    Column("expires_at", Double, nullable=False),
)
_VALID = (
    (logins.c.digest == bindparam("digest"))
    & (logins.c.is_link == bindparam("is_link"))
    & (logins.c.expires_at > bindparam("now"))
)
_LOGGED_IN = Prepared(select(people).join(logins).where(_VALID), User)
_GET = Prepared(select(people).where(people.c.name == bindparam("name")), User)
_SPEND = Prepared(delete(logins).where(_VALID).returning(logins.c.person))


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def everyone(db: Connection) -> list[User]:
    return [User(*row) for row in db.execute(select(people).order_by(people.c.name))]


def get(db: Connection, name: str) -> User | None:
    return _GET.first(db, name=name)


def lock_admins(db: Connection) -> list[str]:
    return list(db.scalars(select(people.c.name).filter_by(role="admin").with_for_update()))


def add(db: Connection, name: str, role: str, password_hash: str) -> bool:
    row = {"name": name, "role": role, "password_hash": password_hash, "created_at": clock.now()}
    statement = insert_for(db.dialect)(people).values(row).on_conflict_do_nothing()
    return db.execute(statement.returning(people.c.name)).first() is not None


def change(db: Connection, name: str, **values: str) -> bool:
    """A new password ends every login."""
    if "password_hash" in values:
        db.execute(delete(logins).where(logins.c.person == name))
    return db.execute(update(people).where(people.c.name == name).values(values)).rowcount > 0


def remove(db: Connection, name: str) -> bool:
    return db.execute(delete(people).where(people.c.name == name)).rowcount > 0


def log_in(db: Connection, name: str, is_link: bool = False) -> str:
    """Returns the token, which is stored only as a digest."""
    token, now = secrets.token_urlsafe(32), clock.now()
    db.execute(delete(logins).where(logins.c.expires_at < now))
    ends = now + (LINK_SECONDS if is_link else LOGIN_SECONDS)
    row = {"digest": digest(token), "person": name, "is_link": is_link, "expires_at": ends}
    db.execute(logins.insert().values(row))
    return token


def logged_in(db: Connection, token: str) -> User | None:
    return _LOGGED_IN.first(db, digest=digest(token), is_link=False, now=clock.now())


def spend(db: Connection, token: str, is_link: bool = False) -> str | None:
    """Ends a login or uses up a link. Returns whose it was."""
    spent = _SPEND.first(db, digest=digest(token), is_link=is_link, now=clock.now())
    return str(spent.person) if spent else None
