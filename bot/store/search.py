"""Finding conversations by their words, names and numbers.

Intake indexes nothing. `catch_up` copies new messages' words here later, in batches, and each
database's own full-text index, `search_index`, covers that copy.
"""

import re
import time
import unicodedata
from collections.abc import Collection
from typing import Any

from sqlalchemy import (
    Column,
    Connection,
    ForeignKey,
    Integer,
    Select,
    Table,
    Text,
    column,
    delete,
    func,
    null,
    select,
    table,
    text,
)

from bot.store import inbox
from bot.store.prepared import insert_for
from bot.store.tables import Id, conversations, messages, metadata

BATCH = 400
FIRST_HITS, MAX_HITS = 300, 2000  # the newest messages that match
MAX_QUERY_WORDS = 8
MAX_WORD_CHARACTERS = 40
MIN_PREFIX_CHARACTERS = 3
PHONE_ENDINGS = (10, 8, 4)
RECENT_ENTRIES = 20_000
# On PostgreSQL a lower id may be committed after a higher one, but not this long after.
SETTLE_SECONDS = 30

entries = Table(
    "search_entries",
    metadata,
    Column(
        "id",
        Id,
        ForeignKey("messages.id", ondelete="CASCADE"),
        primary_key=True,
        autoincrement=False,
    ),
    Column("words", Text, nullable=False),  # each between spaces
)
progress = Table(
    "search_progress",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("indexed_through", Id, nullable=False),
)
c, m, e = conversations.c, messages.c, entries.c
_FLOOR = select(func.coalesce(func.max(progress.c.indexed_through), 0)).scalar_subquery()
_ENTRY = select(e.id).where(e.id == m.id).scalar_subquery()
# A message that no turn has read yet may still turn out to be a secret, and be masked.
_UNINDEXED = select(m.id).where(m.id > _FLOOR, m.status != "new", _ENTRY.is_(None)).order_by(m.id)
_ACCENTS = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")


def words_of(phrase: str) -> list[str]:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", phrase)).casefold()
    return [word[:MAX_WORD_CHARACTERS] for word in _WORD.findall(plain)]


def pending(db: Connection) -> list[int]:
    """The next batch for `catch_up`."""
    return list(db.scalars(_UNINDEXED.limit(BATCH)))


def catch_up(db: Connection, ids: list[int]) -> None:
    _add(db, ids)
    unsettled = _ENTRY.is_(None) | (m.created_at > time.time() - SETTLE_SECONDS)
    in_batch = (m.id > _FLOOR) & (m.id <= ids[-1])
    first = db.scalar(select(m.id).where(in_batch, unsettled).order_by(m.id).limit(1))
    mark = {"indexed_through": first - 1 if first else ids[-1]}
    statement = insert_for(db.dialect)(progress).values(id=1, **mark)
    db.execute(statement.on_conflict_do_update(index_elements=["id"], set_=mark))


def refresh(db: Connection, message_id: int) -> None:
    """After a message was edited or deleted."""
    if db.execute(delete(entries).where(e.id == message_id)).rowcount:
        _add(db, [message_id])


def forget(db: Connection, conversation_ids: Collection[int]) -> None:
    """For an erasure: their words leave the index itself, not only its results."""
    theirs = select(m.id).where(m.conversation_id.in_(conversation_ids))
    if db.execute(delete(entries).where(e.id.in_(theirs))).rowcount and db.dialect.name == "sqlite":
        db.execute(text("INSERT INTO search_index (search_index) VALUES ('optimize')"))


def _add(db: Connection, ids: list[int]) -> None:
    sources = (
        select(m.id, m.text, m.status, c.name, c.phone).join(conversations).where(m.id.in_(ids))
    )
    rows = []
    for message_id, said, status, name, phone in db.execute(sources):
        words = words_of(f"{'' if status == 'deleted' else said} {name or ''}")
        for number in words_of(phone or ""):
            words += [number, *(number[-size:] for size in PHONE_ENDINGS)]
        rows.append({"id": message_id, "words": f" {' '.join(dict.fromkeys(words))} "})
    if rows:
        # With RETURNING the rows go in one statement. FTS5 writes a segment for each statement.
        db.execute(insert_for(db.dialect)(entries).on_conflict_do_nothing().returning(e.id), rows)


def find(db: Connection, phrase: str, count: int, skip: int = 0) -> list[Any]:
    """Rows as in `inbox.page`, each showing its last message that has all the words."""
    words = words_of(phrase)[:MAX_QUERY_WORDS]
    spellings = [words] if words else []
    if (digits := "".join(words)).isdecimal() and len(digits) >= 8:
        spellings.append([digits[-10:]])  # a phone, with spaces or another country prefix
    for spelling in spellings:
        rows: list[Any] = []
        for hits in _hits(db, spelling):
            rows = list(db.execute(_conversations_of(hits.subquery()).limit(count + skip)))
            if len(rows) == count + skip:
                break
        if rows:
            shown = [row.shown for row in rows[skip:]]
            page = (
                select(m.conversation_id.label("id"), m.id.label("shown"), null().label("since"))
                .where(m.id.in_(shown))
                .subquery()
            )
            return list(db.execute(inbox.rows_of(page, page.c.shown).order_by(page.c.shown.desc())))
    return []


def _conversations_of(hits: Any) -> Select[Any, Any]:
    last = func.max(m.id).label("shown")
    found = (
        select(m.conversation_id.label("id"), last)
        .where(m.id.in_(select(hits.c[0])))
        .group_by(m.conversation_id)
        .subquery()
    )
    return (
        select(found)
        .join(conversations, c.id == found.c.id)
        .where(inbox.IS_REAL)
        .order_by(found.c.shown.desc())
    )


def _hits(db: Connection, words: list[str]) -> list[Select[Any]]:
    """Queries for the ids of matching messages, each wider than the one before."""
    is_prefix = words[-1].isalpha() and len(words[-1]) >= MIN_PREFIX_CHARACTERS
    if db.dialect.name == "sqlite":
        index = table("search_index", column("rowid"), column("search_index"))
        wanted = " ".join(f'"{word}"' for word in words) + "*" * is_prefix
        newest = select(index.c.rowid).where(index.c.search_index.match(wanted))
        return [newest.order_by(index.c.rowid.desc()).limit(n) for n in (FIRST_HITS, MAX_HITS)]
    # A GIN index has no order, so a common word is far quicker found by reading the newest rows.
    patterns = [f" {word} " for word in words[:-1]] + [f" {words[-1]}" + " " * (not is_prefix)]
    recent = select(entries).order_by(e.id.desc()).limit(RECENT_ENTRIES).subquery()
    read = select(recent.c.id).where(*map(recent.c.words.contains, patterns))
    wanted = " & ".join(f"'{word}'" for word in words) + ":*" * is_prefix
    matches = text(
        "array_to_tsvector(string_to_array(btrim(words), ' ')) @@ CAST(:wanted AS tsquery)"
    )
    indexed = (
        select(e.id).where(matches.bindparams(wanted=wanted)).cte().prefix_with("MATERIALIZED")
    )
    db.execute(select(*(func.set_config(name, "off", True) for name in ("enable_seqscan", "jit"))))
    return [
        read.order_by(recent.c.id.desc()).limit(FIRST_HITS),
        select(indexed.c.id).order_by(indexed.c.id.desc()).limit(MAX_HITS),
    ]
