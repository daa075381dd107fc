"""Dead letters and alarms: the failures that a person must look at."""

import logging
from collections.abc import Collection
from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, func, select, update

from bot import clock
from bot.store.db.prepared import insert_for
from bot.store.db.tables import IncidentDetail, conversations, incidents, writes
from bot.store.ops import periodic_tasks, webhook_calls
from bot.text.i18n import Text

DeadLetter = Literal[
    "failed_turn", "failed_send", "unknown_write", "unreadable_item", "failed_trigger"
]
Alarm = Literal[
    "channel_alarm",
    "bad_signatures",
    "catch_up_failing",
    "tool_failing",
    "model_failing",
    "breaker_open",
    "quota_warning",
    "quota_spent",
    "backlog",
    "failed_schedule",
    "campaign_paused",
    "untied_tool",
    "worker_stalled",
]
Kind = DeadLetter | Alarm
DEAD_LETTERS: tuple[str, ...] = get_args(DeadLetter)
ALARMS: tuple[str, ...] = get_args(Alarm)
ALERT_SECONDS = 300


class Incident(Struct):
    id: int
    conversation_id: int | None
    kind: Kind
    reference: str
    detail: IncidentDetail
    created_at: float
    settled_at: float | None


class OpenIncident(Incident):
    """With its conversation's columns and its write's, where it has them."""

    name: str | None
    phone: str | None
    address: str | None
    conversation_kind: str | None
    status: str | None
    reason: str | None
    shown: dict[str, str] | None
    result: object


i = incidents.c
_OPEN = i.settled_at.is_(None)
log = logging.getLogger(__name__)


def report(
    db: Connection, /, kind: Kind, reference: str, conversation_id: int | None = None, **detail: Any
) -> None:
    """Opens an incident, unless one of the same kind and reference is open."""
    row = {"kind": kind, "reference": reference, "conversation_id": conversation_id}
    statement = insert_for(db.dialect)(incidents).on_conflict_do_nothing().returning(incidents.c.id)
    if added := db.scalar(
        statement.values(**row, detail=IncidentDetail(**detail), created_at=clock.now())
    ):
        log.warning("incident %s: %s", added, kind, extra={"conversation": conversation_id})
        if kind in DEAD_LETTERS:
            webhook_calls.event(db, "dead_letter", conversation_id, kind=kind, incident=added)
        if webhook_calls.is_set(db, "alerts") and reference != "webhook:alerts":
            _alert(db, kind, reference, added, conversation_id)


def _alert(db: Connection, kind: Kind, reference: str, incident: int, customer: int | None) -> None:
    """Queues an alert that names no customer. Customers' failures alert only now and then."""
    subject = None if customer or kind in DEAD_LETTERS else reference
    if subject or periodic_tasks.take(db, f"alert of {kind}", ALERT_SECONDS):
        text = f"talcual: {kind.replace('_', ' ')}{f' ({subject})' if subject else ''}. See /ops."
        data = {"text": text, "kind": kind, "subject": subject, "incident": incident}
        webhook_calls.add(db, "alerts", "alert", data)


def settle(db: Connection, kind: Kind, reference: str) -> None:
    still_open = update(incidents).filter_by(kind=kind, reference=reference, settled_at=None)
    db.execute(still_open.values(settled_at=clock.now()))


def explain(db: Connection, kind: Kind, reference: str, why: Text) -> None:
    """Gives an open alarm its latest cause."""
    still_open = update(incidents).filter_by(kind=kind, reference=reference, settled_at=None)
    db.execute(still_open.values(detail=IncidentDetail(why=why)))


def close(db: Connection, incident: Incident) -> bool:
    """Settles the incident. Returns False if it was settled already."""
    detail = replace(
        incident.detail, state="{}", delivery=None, item=""
    )  # only a replay needs them
    change = update(incidents).where(i.id == incident.id, _OPEN)
    return db.execute(change.values(settled_at=clock.now(), detail=detail)).rowcount > 0


def amend(db: Connection, incident: Incident, **detail: Any) -> None:
    change = update(incidents).where(i.id == incident.id, _OPEN)
    db.execute(change.values(detail=replace(incident.detail, **detail)))


def get(db: Connection, incident_id: int) -> Incident | None:
    row = db.execute(select(incidents).where(i.id == incident_id)).first()
    return Incident(*row) if row else None


def counts(db: Connection) -> dict[str, int]:
    """Counts the open incidents by kind."""
    found: Any = db.execute(select(i.kind, func.count()).where(_OPEN).group_by(i.kind))
    return dict.fromkeys(DEAD_LETTERS + ALARMS, 0) | dict(found.all())


def unsettled(
    db: Connection,
    kinds: Collection[str] = DEAD_LETTERS + ALARMS,
    count: int | None = None,
    after: int = 0,
) -> list[OpenIncident]:
    """Returns open incidents, oldest first, each with its customer and its write, if any."""
    c, w = conversations.c, writes.c
    # The sum keeps the planner on the index of those that are open.
    ids = select(i.id).where(_OPEN, i.kind.in_(kinds), i.id + 0 > after)
    query = (
        select(incidents, c.name, c.phone, c.address, c.kind, c.status, c.reason, w.shown, w.result)
        .outerjoin(conversations, c.id == i.conversation_id)
        .outerjoin(writes, w.key == i.reference)
        .where(i.id.in_(ids.order_by(i.id + 0).limit(count)))
    )
    return [OpenIncident(*row) for row in db.execute(query.order_by(i.id))]
