"""The journal's rows: one for each write, stored before it starts."""

from typing import Any

from sqlalchemy import Connection, bindparam, case, insert, select, update

from bot.store import callouts
from bot.store.prepared import Prepared, given
from bot.store.tables import writes

w = writes.c
_START = Prepared(
    insert(writes).values(
        given(writes, "key", "conversation_id", "tool", "shown", "created_at")
        | {"status": "started"}
    )
)
_END = Prepared(
    update(writes).where(w.key == bindparam("which")).values(given(writes, "status", "result"))
)
_UNKNOWN = Prepared(
    select(w.key).where(
        w.conversation_id == bindparam("id"), w.tool == bindparam("tool"), w.status == "unknown"
    )
)


def start(
    db: Connection, key: str, conversation_id: int, tool: str, shown: Any, now: float
) -> None:
    _START.run(db, key=key, conversation_id=conversation_id, tool=tool, shown=shown, created_at=now)


def end(db: Connection, key: str, status: str, result: Any = None) -> None:
    _END.run(db, which=key, status=status, result=result)
    callouts.write_ended(db, key)


def doubt(db: Connection, key: str) -> None:
    """Keeps any result, which only an answer that came late can have left."""
    db.execute(update(writes).where(w.key == key).values(status="unknown"))


def end_late(db: Connection, key: str, result: Any) -> bool:
    """Records a success without the lease. True if it had been given up meanwhile."""
    status = case((w.status == "started", "done"), else_="unknown")
    change = update(writes).where(w.key == key, w.status != "done")
    reached = db.scalar(change.values(status=status, result=result).returning(w.status))
    if reached == "done":
        callouts.write_ended(db, key)
    return bool(reached == "unknown")


def unsettled_or_after(db: Connection, conversation_id: int, moment: float) -> set[str]:
    """The statuses of the customer's writes that are unknown, or may have been made since."""
    since = (w.created_at > moment) & (w.status != "failed")
    query = select(w.status).filter_by(conversation_id=conversation_id)
    return set(db.scalars(query.where(since | (w.status == "unknown"))))


def get(db: Connection, key: str) -> Any:
    return db.execute(select(writes).where(w.key == key)).first()


def unfinished(db: Connection, conversation_id: int) -> list[Any]:
    started = select(writes).where(w.conversation_id == conversation_id, w.status == "started")
    return list(db.execute(started))


def has_unknown(db: Connection, conversation_id: int, tool: str) -> bool:
    return _UNKNOWN.first(db, id=conversation_id, tool=tool) is not None
