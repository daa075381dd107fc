"""PostgreSQL's locks for a transaction that concerns many conversations, taken in one order."""

import zlib
from collections.abc import Collection

from sqlalchemy import Connection, Integer, bindparam, func, select, union_all

from bot.store.db.prepared import Prepared
from bot.store.db.tables import conversations, messages

NAME_LOCKS, WRITE_LOCKS = 0x7A1C0A2, 0x7A1C0A3
BUCKETS = 1024  # PostgreSQL's table of locks has room for a few thousand
c, m = conversations.c, messages.c
_LOCK_WRITES = Prepared(
    select(func.pg_advisory_xact_lock(WRITE_LOCKS, bindparam("bucket", type_=Integer)))
)


def lock_names(db: Connection, names: Collection[str]) -> None:
    """For rows that may not exist yet. Call it before any row is locked."""
    if buckets := sorted({zlib.crc32(name.encode()) % BUCKETS for name in names}):
        db.execute(select(*(func.pg_advisory_xact_lock(NAME_LOCKS, one) for one in buckets)))


def lock_writes(db: Connection, phone: str) -> None:
    """Keeps this phone's other conversations from starting a write. Call it after the lease's."""
    _LOCK_WRITES.queue(db, bucket=zlib.crc32(phone.encode()) >> 1)


def lock_conversations(
    db: Connection,
    channels: Collection[str],
    senders: Collection[str],
    provider_ids: Collection[str],
    message_ids: Collection[int],
) -> None:
    """Those of these addresses, phones and messages. By id, as workers renew their leases."""
    named = union_all(
        select(c.id).where(c.channel.in_(channels), c.address.in_(senders)).correlate(None),
        select(c.id).where(c.channel.in_(channels), c.phone.in_(senders)).correlate(None),
        select(m.conversation_id).where(m.channel.in_(channels), m.provider_id.in_(provider_ids)),
        select(m.conversation_id).where(m.id.in_(message_ids)),
    )
    db.execute(select(c.id).where(c.id.in_(named)).order_by(c.id).with_for_update(key_share=True))
