"""One row for each time that a trigger fired."""

from collections.abc import Collection
from typing import Any, Literal

import msgspec
from msgspec import Struct
from sqlalchemy import (
    Column,
    Connection,
    Double,
    Index,
    Integer,
    Table,
    Text,
    delete,
    func,
    literal_column,
    select,
    update,
)

from bot import clock
from bot.store.db.prepared import insert_for
from bot.store.db.tables import (
    Id,
    Json,
    conversations,
    incidents,
    messages,
    metadata,
    partial_index,
)
from bot.store.ops.audit import audit
from bot.text import i18n

# Once it has `started`, its latest run says how it stands.
State = Literal["waiting", "ignored", "skipped", "failed", "started", "listing", "campaign"]
BATCH = 500
RECENT_CLOSINGS = 1000


class Firing(Struct):
    """A row of `firings`, whose table explains the columns."""

    id: int
    trigger: str
    key: str | None
    state: State
    why: object
    event: str | None
    run_id: int | None
    campaign_id: int | None
    queued_at: float
    created_at: float

    @property
    def reason(self) -> i18n.Text:
        text: i18n.Text = msgspec.convert(self.why or "", i18n.Text)
        return text


# It outlives an erased customer, so that a repeat still does nothing.
firings = Table(
    "firings",
    metadata,
    Column("id", Id, primary_key=True),
    Column("trigger", Text, nullable=False),
    Column("key", Text),  # a digest of what makes a repeat
    Column("state", Text, nullable=False),
    Column("why", Json),  # it did not start
    Column("event", Text),  # sealed, and kept only until it starts or is dismissed
    Column("run_id", Id),  # its latest step's row of `messages`
    Column("campaign_id", Integer),
    Column("queued_at", Double, nullable=False),  # when it fired, or was last replayed
    Column("created_at", Double, nullable=False),
    Index("firings_key", "trigger", "key", unique=True),
    Index("firings_trigger", "trigger", "id"),
    partial_index("firings_waiting", "id", where="state = 'waiting'"),
    partial_index("firings_listing", "id", where="state = 'listing'"),
    sqlite_autoincrement=True,
)
f, m = firings.c, messages.c


def add(
    db: Connection, /, trigger: str, key: str | None, state: State, **values: Any
) -> int | None:
    """Returns the new id, or None if the trigger has fired with this key before."""
    now = clock.now()
    row = {"trigger": trigger, "key": key, "state": state, "queued_at": now, "created_at": now}
    statement = insert_for(db.dialect)(firings).values(row | values).on_conflict_do_nothing()
    added: int | None = db.scalar(statement.returning(f.id))
    return added


def get(db: Connection, firing_id: int) -> Firing | None:
    return next(iter(_all(db, select(firings).where(f.id == firing_id))), None)


def change(db: Connection, firing_id: int, **values: Any) -> None:
    db.execute(update(firings).where(f.id == firing_id).values(values))


def move(db: Connection, /, firing: Firing, state: State, **values: Any) -> bool:
    """Returns False if another worker has moved it since it was read."""
    unmoved = update(firings).where(f.id == firing.id, f.state == firing.state)
    return db.execute(unmoved.values(state=state, **values)).rowcount > 0


def known_keys(db: Connection, trigger: str, keys: Collection[str]) -> set[str]:
    return set(db.scalars(select(f.key).where(f.trigger == trigger, f.key.in_(keys))))


def waiting(db: Connection, count: int, but: Collection[str] = ()) -> list[Firing]:
    query = select(firings).where(f.state == literal_column("'waiting'"), f.trigger.not_in(but))
    return _all(db, query.order_by(f.id).limit(count))


def with_events(db: Connection) -> list[Firing]:
    """Returns those that still hold their event, having not started."""
    return _all(db, select(firings).where(f.event.is_not(None)))


def listed(db: Connection) -> list[Firing]:
    """Returns those whose `each` tool has ended."""
    query = select(firings).join(messages, m.id == f.run_id)
    return _all(db, query.where(f.state == literal_column("'listing'"), m.status == "finished"))


def at_work(db: Connection) -> int:
    """Counts the recent ones whose conversation has a run or a reply that is due."""
    recent = select(f.run_id).where(f.run_id.is_not(None)).order_by(f.id.desc()).limit(BATCH)
    is_due = (conversations.c.id == m.conversation_id) & (conversations.c.due_at <= clock.now())
    query = select(func.count()).select_from(messages.join(conversations, is_due))
    return db.scalar(query.where(m.id.in_(recent))) or 0


def latest(db: Connection, count: int, before: int | None, trigger: str | None) -> list[Firing]:
    query = select(firings).order_by(f.id.desc()).limit(count)
    query = query.where(f.id < before) if before else query
    return _all(db, query.where(f.trigger == trigger) if trigger else query)


def closings(db: Connection, since: float) -> list[Any]:
    """Returns the audit entries of the conversations that people have closed, oldest first."""
    closed = select(audit).filter_by(action="conversation.close").order_by(audit.c.id.desc())
    recent = closed.limit(RECENT_CLOSINGS).subquery()
    query = select(recent).where(recent.c.created_at > since, recent.c.conversation_id.is_not(None))
    return list(db.execute(query.order_by(recent.c.id)))


def open_letters(db: Connection) -> dict[int, int]:
    """Returns the id of each open dead letter, by its firing's."""
    i = incidents.c
    query = select(i.reference, i.id).filter_by(kind="failed_trigger", settled_at=None)
    return {int(reference): letter for reference, letter in db.execute(query)}


def forget_old(db: Connection, cutoff: float) -> bool:
    """Deletes one batch, but none that waits or has a dead letter. Returns if there is more."""
    young = db.scalar(select(f.id).where(f.created_at >= cutoff).order_by(f.id).limit(1))
    old = select(f.id).where(f.id < (young or 2**62), f.state != "waiting")
    some = old.where(f.id.not_in(open_letters(db))).limit(BATCH)
    return db.execute(delete(firings).where(f.id.in_(some))).rowcount >= BATCH


def _all(db: Connection, query: Any) -> list[Firing]:
    return [Firing(*row) for row in db.execute(query)]
