"""Deletes what is older than the retention period, in short batches."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Table,
    delete,
    exists,
    select,
    text,
    union_all,
    update,
)

from bot import clock
from bot.store.db.database import Database
from bot.store.db.tables import conversations, erased_messages, incidents, messages, versions
from bot.store.inbox.labels import labels
from bot.store.maintenance.schema import metadata
from bot.store.messaging.erased import REDELIVERY_SECONDS
from bot.store.ops import metrics
from bot.store.queries.inbox import IS_CUSTOMERS

BATCH = 500
c, i = conversations.c, incidents.c
_real = select(c.id).where(IS_CUSTOMERS).correlate(None)
# A customer keeps all of their rows while a person has yet to act.
_UNSETTLED = union_all(
    select(i.conversation_id).where(i.settled_at.is_(None), i.conversation_id.is_not(None)),
    _real.where(c.status.in_(("waiting", "agent"))),
    _real.join(messages).where(text("messages.status = 'awaiting'")),
)

Rule = tuple[Table, ColumnElement[bool]]


def forget_old(database: Database, days: int) -> bool:
    """Deletes one batch from each table. Returns whether there is more."""
    cutoff = clock.now() - days * 86400
    deleted = [_delete(database, *rule) for rule in database.read(lambda db: [*_rules(db, cutoff)])]
    if max(deleted) >= BATCH:
        return True
    # Only the wish not to be written to outlives the rest.
    is_known = c.name.is_not(None) | c.portal.is_not(None) | c.networks.is_not(None)
    idle = _idle(cutoff) & (is_known | (c.state != "{}"))
    if ids := database.read(lambda db: db.scalars(select(c.id).where(idle).limit(BATCH)).all()):
        blank = (
            update(conversations)
            .where(c.id.in_(ids), idle)
            .values(name=None, portal=None, networks=None, state="{}")
        )
        database.write(lambda db: db.execute(blank).rowcount)
    database.write(metrics.forget_old)
    return len(ids) >= BATCH


def _rules(db: Connection, cutoff: float) -> Iterator[Rule]:
    for table in metadata.sorted_tables:
        owner = table.c.get("conversation_id")
        born = table.c.get("created_at", table.c.get("ended_at"))
        if owner is None or born is None or not _goes_with_its_customer(owner):
            continue
        old: ColumnElement[bool] = (born < cutoff) & owner.not_in(_UNSETTLED)
        if table is incidents:
            old = i.settled_at < cutoff
        elif "id" in table.c and table.c.id.type.python_type is int:
            # Ids rise with time, so nothing past the first young row need be read.
            young = db.scalar(select(table.c.id).where(born >= cutoff).order_by("id").limit(1))
            old &= table.c.id < (young or 2**62)
        yield table, (old & table.c.due_at.is_(None) if "due_at" in table.c else old)
    yield erased_messages, erased_messages.c.created_at < clock.now() - REDELIVERY_SECONDS
    yield labels, labels.c.conversation_id.in_(select(c.id).where(_idle(cutoff)))
    yield conversations, _idle(cutoff) & ~c.opted_out & ~c.no_marketing
    # Each test of a draft stores a whole document, which only its own conversation needs.
    v, tried = versions.c, select(c.version).where(c.version.is_not(None))
    yield versions, (v.source == "draft") & (v.created_at < cutoff) & v.id.not_in(tried)


def _goes_with_its_customer(owner: Any) -> bool:
    return all(key.ondelete == "CASCADE" for key in owner.foreign_keys)


def _idle(cutoff: float) -> ColumnElement[bool]:
    quiet = (c.active_at < cutoff) & (c.created_at < cutoff) & c.due_at.is_(None)
    return quiet & c.id.not_in(_UNSETTLED) & ~exists().where(messages.c.conversation_id == c.id)


def _delete(database: Database, table: Table, old: ColumnElement[bool]) -> int:
    """Deletes one batch. It looks first without the write lock, as that may take a whole scan."""
    key = next(iter(table.primary_key))
    keys = database.read(lambda db: db.scalars(select(key).where(old).limit(BATCH)).all())
    if keys:
        database.write(lambda db: db.execute(delete(table).where(key.in_(keys), old)).rowcount)
    return len(keys)
