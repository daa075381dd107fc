"""Counts of what may be tried only so often. A count's period begins with its first attempt."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, select, update

from bot import clock
from bot.store.accounts.users import digest, login_attempts
from bot.store.db.prepared import insert_for

a = login_attempts.c


def count(db: Connection, source: str, seconds: float) -> int:
    """Adds one attempt. Returns how many `source` has made in its period of `seconds`."""
    now = clock.now()
    db.execute(delete(login_attempts).where(a.expires_at < now))
    row = {"digest": digest(source), "attempts": 1, "expires_at": now + seconds}
    statement = insert_for(db.dialect)(login_attempts).values(row)
    statement = statement.on_conflict_do_update(
        index_elements=["digest"], set_={"attempts": a.attempts + 1}
    )
    return int(db.execute(statement.returning(a.attempts)).scalar_one())


def take(db: Connection, limits: Mapping[str, int], seconds: float) -> bool:
    """Adds one attempt to each source, or to none if that would pass one's limit."""
    over = [source for source, most in limits.items() if count(db, source, seconds) > most]
    if over:
        give_back(db, *limits)
    return not over


def made(db: Connection, source: str) -> int:
    current = select(a.attempts).where(a.digest == digest(source), a.expires_at >= clock.now())
    return db.scalar(current) or 0


def give_back(db: Connection, *sources: str) -> None:
    for source in sources:  # one by one, to lock them in the order in which they are counted
        counted = update(login_attempts).where(a.digest == digest(source), a.attempts > 0)
        db.execute(counted.values(attempts=a.attempts - 1))


def forget(db: Connection, *sources: str) -> None:
    db.execute(delete(login_attempts).where(a.digest.in_(map(digest, sources))))
