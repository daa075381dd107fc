"""Dead letters and alarms: every failure that no answer to the customer puts right."""

import logging
import time
from typing import Any, Literal

from sqlalchemy import Connection, select, update

from bot.store.prepared import insert_for
from bot.store.tables import incidents

DeadLetter = Literal["failed_turn", "failed_send", "unknown_write", "unreadable_item"]
Alarm = Literal["channel_alarm", "breaker_open", "quota_warning", "quota_spent", "backlog"]
Kind = DeadLetter | Alarm
log = logging.getLogger(__name__)


def report(
    db: Connection, /, kind: Kind, reference: str, conversation_id: int | None = None, **detail: Any
) -> None:
    """While one is open, the same kind and reference adds no other."""
    row = {"kind": kind, "reference": reference, "conversation_id": conversation_id}
    statement = insert_for(db.dialect)(incidents).on_conflict_do_nothing().returning(incidents.c.id)
    if added := db.scalar(statement.values(**row, detail=detail, created_at=time.time())):
        log.warning("incident %s: %s", added, kind, extra={"conversation": conversation_id})


def settle(db: Connection, kind: Kind, reference: str) -> None:
    still_open = update(incidents).filter_by(kind=kind, reference=reference, settled_at=None)
    db.execute(still_open.values(settled_at=time.time()))


def unsettled(db: Connection) -> list[Any]:
    query = select(incidents).where(incidents.c.settled_at.is_(None)).order_by(incidents.c.id)
    return list(db.execute(query))
