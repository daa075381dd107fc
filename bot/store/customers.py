"""All that is stored about one customer: finding it, reading it out and erasing it."""

import time
import uuid
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select, update

from bot.store import search
from bot.store.database import Database
from bot.store.tables import conversations, messages, writes

# Providers deliver a message again for up to 7 days, and only its id shows that it is not new.
REDELIVERY_SECONDS = 8 * 86400
MERGE_PAGES = 200
ERASED = "erased"
c, m = conversations.c, messages.c


def channels_in_use(db: Connection) -> list[str]:
    """Hops along the index, where DISTINCT would read all of it."""
    found = [""]
    while name := db.scalar(select(func.min(c.channel)).where(c.channel > found[-1])):
        found.append(name)
    return found[1:]


def known_by(db: Connection, spellings: Collection[str]) -> list[Any]:
    """The conversations, on any channel, whose phone or address is one of these."""
    by_address = c.channel.in_(channels_in_use(db)) & c.address.in_(spellings)
    query = select(conversations).where(c.phone.in_(spellings) | by_address)
    return sorted(db.execute(query), key=lambda conversation: conversation.id)


def rows_of(db: Connection, conversation_id: int) -> dict[str, list[dict[str, Any]]]:
    from bot.store.schema import metadata

    found = {}
    for table in metadata.sorted_tables:
        if "conversation_id" in table.c:
            query = select(table).filter_by(conversation_id=conversation_id)
            rows = db.execute(query.order_by(*table.primary_key)).mappings()
            found[table.name] = [dict(row) for row in rows]
    return found


def has_write_in_doubt(db: Connection, ids: Collection[int]) -> bool:
    """Also keeps another from starting until this transaction ends."""
    db.execute(select(c.id).where(c.id.in_(ids)).order_by(c.id).with_for_update())
    in_doubt = writes.c.conversation_id.in_(ids) & writes.c.status.in_(("started", "unknown"))
    return db.scalar(select(writes.c.key).where(in_doubt).limit(1)) is not None


def erase(db: Connection, ids: Collection[int], blank: str) -> None:
    """Only the ids of recent messages stay, under nobody's name, until retention takes them."""
    now = time.time()
    search.forget(db, ids)
    nobody = {"channel": ERASED, "address": uuid.uuid4().hex, "status": ERASED, "created_at": now}
    tomb = db.scalar(insert(conversations).values(nobody).returning(c.id))
    recent = m.created_at > now - REDELIVERY_SECONDS
    emptied = dict.fromkeys(("person", "content", "model_text", "error", "due_at", "turn_id"))
    db.execute(
        update(messages)
        .where(m.conversation_id.in_(ids), m.author == "customer", recent)
        .values(conversation_id=tomb, kind=ERASED, status="deleted", text=blank, **emptied)
    )
    db.execute(delete(conversations).where(c.id.in_(ids)))


def scrub(database: Database) -> None:
    """After `erase`: SQLite's full-text index and write-ahead log still hold what was deleted."""
    if not database.is_sqlite:
        return
    pages = -MERGE_PAGES  # a negative number starts a merge of the whole index
    while database.write(_merge_index, pages):
        pages = MERGE_PAGES
        time.sleep(0.01)  # for other processes to take the lock
    database.read(lambda db: db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all())


def _merge_index(db: Connection, pages: int) -> bool:
    """Whether there was anything to merge."""
    changes = select(func.total_changes())
    before = db.scalar(changes)
    db.exec_driver_sql(f"INSERT INTO search_index (search_index, rank) VALUES ('merge', {pages})")
    return bool(db.scalar(changes) - before > 1)
