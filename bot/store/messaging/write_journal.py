"""The write journal's rows. Each is stored before its write starts."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, case, func, insert, select, text, union_all, update

from bot.store.db.prepared import Prepared, given
from bot.store.db.tables import conversations, writes
from bot.store.messaging import locking
from bot.store.ops import webhook_calls
from bot.text.i18n import Text

UNDER_WAY = ("started", "pending")
IS_PENDING = text("writes.status = 'pending'")  # written out, for its partial index to be used
c, w = conversations.c, writes.c
_START = Prepared(
    insert(writes).values(
        given(writes, "key", "conversation_id", "tool", "shown", "created_at")
        | {"status": "started"}
    )
)
_END = Prepared(
    update(writes).where(w.key == bindparam("which")).values(given(writes, "status", "result"))
)
# A customer is one conversation, and any other that has their phone in either spelling.
_of_customer = select(w.status).where(
    w.conversation_id.in_(
        union_all(
            select(c.id).where(c.id == bindparam("id")),
            *(select(c.id).where(c.phone == bindparam(name)) for name in ("phone", "also")),
        )
    )
)
_UNSETTLED = Prepared(
    _of_customer.where(
        w.tool == bindparam("tool"),
        (w.status == "unknown")
        | (w.status == "pending")
        | ((w.status == "started") & (w.conversation_id != bindparam("id"))),
    )
)
_PENDING = Prepared(_of_customer.add_columns(w.tool).where(w.status == "pending"))
_UNKNOWN_OR_AFTER = Prepared(
    _of_customer.where(
        (w.status == "unknown") | ((w.created_at > bindparam("moment")) & (w.status != "failed"))
    )
)


def start(
    db: Connection, key: str, conversation_id: int, tool: str, shown: Any, now: float
) -> None:
    _START.run(db, key=key, conversation_id=conversation_id, tool=tool, shown=shown, created_at=now)


def end(db: Connection, key: str, status: str, result: Any = None) -> None:
    _END.run(db, which=key, status=status, result=result)
    webhook_calls.write_ended(db, key)


def mark_pending(db: Connection, key: str, why: Text, is_unsent: bool) -> None:
    under_way = update(writes).where(w.key == key, w.status.in_(UNDER_WAY))
    db.execute(under_way.values(status="pending", why=why, is_unsent=is_unsent))


def mark_unknown(db: Connection, key: str) -> None:
    """Marks the write as unknown, and keeps any result that a late answer has left."""
    db.execute(update(writes).where(w.key == key).values(status="unknown"))


def end_late(db: Connection, key: str, result: Any) -> bool:
    """Records a success without the lease. Returns whether it had been marked unknown."""
    status = case((w.status.in_(UNDER_WAY), "done"), else_="unknown")
    change = update(writes).where(w.key == key, w.status != "done")
    reached = db.scalar(change.values(status=status, result=result).returning(w.status))
    if reached == "done":
        webhook_calls.write_ended(db, key)
    return bool(reached == "unknown")


def unsettled(db: Connection, conversation_id: int, phones: Sequence[str], tool: str) -> set[str]:
    """The statuses of the customer's writes by this tool: unknown, pending or started elsewhere.

    No other starts until this transaction ends.
    """
    if phones and db.dialect.name == "postgresql":
        locking.lock_writes(db, min(phones))
    rows = _UNSETTLED.all(db, tool=tool, **_customer(conversation_id, phones))
    return {row.status for row in rows}


def pending_tools(db: Connection, conversation_id: int, phones: Sequence[str]) -> set[str]:
    return {row.tool for row in _PENDING.all(db, **_customer(conversation_id, phones))}


def pending_by_tool(db: Connection) -> list[Any]:
    """Each tool that has pending writes, with their number and what one of them last met."""
    query = select(w.tool, func.count(), func.max(w.why)).where(IS_PENDING)
    return list(db.execute(query.group_by(w.tool).order_by(w.tool)))


def unsettled_or_after(
    db: Connection, conversation_id: int, phones: Sequence[str], moment: float
) -> set[str]:
    """The statuses of the customer's writes that are unknown, or may have been made since."""
    rows = _UNKNOWN_OR_AFTER.all(db, moment=moment, **_customer(conversation_id, phones))
    return {row.status for row in rows}


def get(db: Connection, key: str) -> Any:
    return db.execute(select(writes).where(w.key == key)).first()


def unfinished(db: Connection, conversation_id: int) -> list[Any]:
    own = select(writes).where(w.conversation_id == conversation_id)
    return list(db.execute(own.where(w.status.in_(UNDER_WAY))))


def _customer(conversation_id: int, phones: Sequence[str]) -> dict[str, Any]:
    phone, also = phones or (None, None)
    return {"id": conversation_id, "phone": phone, "also": also}
