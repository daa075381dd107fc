"""How much work is waiting, read from the rows that are due."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, case, func, select, update

from bot import clock
from bot.store.db.tables import conversations, messages, writes
from bot.store.messaging.outbox import UNSENT
from bot.store.messaging.write_journal import IS_PENDING

LONGEST_RETRY_SECONDS = 3600
RECENT_ROWS = 5000
FAILED_RECEIPT_SECONDS = 5  # in which a reply that was accepted may still be reported as failed
m, c = messages.c, conversations.c
_IS_REPLY = m.status.in_(UNSENT)
_QUEUE = case((m.status == "new", "unanswered"), (_IS_REPLY, "outbox"), else_="orders")
# What was scheduled waits only from its time.
_SINCE = case((m.status == "new", m.created_at), (_IS_REPLY, m.sent_at), else_=m.due_at)


@dataclass
class Queue:
    count: int = 0
    oldest_seconds: float = 0


def _work(*columns: Any) -> Any:
    due = select(c.id).where(c.due_at < clock.now() + LONGEST_RETRY_SECONDS)
    return select(*columns).where(
        m.conversation_id.in_(due), m.due_at.is_not(None), clock.now() >= _SINCE
    )


def queues(db: Connection) -> dict[str, Queue]:
    """Messages, replies and runs that are due, pending writes, and who waits for a person."""
    now = clock.now()
    found = {name: Queue() for name in ("unanswered", "outbox", "orders", "pending", "people")}
    work = _work(_QUEUE.label("queue"), _SINCE.label("since")).subquery()
    queues = select(work.c.queue, func.count(), func.min(work.c.since)).group_by(work.c.queue)
    people = select(func.count(), func.min(c.status_at)).where(c.status == "waiting")
    pending = select(func.count(), func.min(writes.c.created_at)).where(IS_PENDING)
    others = [("pending", *db.execute(pending).one()), ("people", *db.execute(people).one())]
    for name, count, since in (*db.execute(queues), *others):
        found[name] = Queue(count, max(0, now - since) if count else 0)
    return found


def longest_waiting(db: Connection, count: int) -> list[Any]:
    """Conversations, each with the first of its messages that is due, or its pending write."""
    first = func.min(m.id).label("id")
    heads = _work(first).group_by(m.conversation_id).order_by(first).limit(count).subquery()
    shown = (c.id, c.name, c.phone, c.address, c.channel, c.lease, c.lease_until, c.claims)
    kind = c.kind.label("conversation_kind")
    query = select(*shown, kind, _SINCE.label("since"), m.status, m.error)
    joined = heads.join(messages, m.id == heads.c.id).join(conversations, c.id == m.conversation_id)
    w = writes.c
    pending = select(*shown, kind, w.created_at.label("since"), w.status, w.why.label("error"))
    pending = pending.join_from(writes, conversations).where(IS_PENDING).order_by(w.created_at)
    rows = [*db.execute(query.select_from(joined)), *db.execute(pending.limit(count))]
    oldest: dict[int, Any] = {}
    for row in sorted(rows, key=lambda row: row.since):
        oldest.setdefault(row.id, row)
    return list(oldest.values())[:count]


def waiting_since(db: Connection) -> list[Any]:
    """Each channel and team, with when its first customer began to wait for a person."""
    since = case((c.unanswered_since < c.status_at, c.unanswered_since), else_=c.status_at)
    query = select(c.channel, c.team, func.min(since)).where(c.status == "waiting")
    return list(db.execute(query.group_by(c.channel, c.team)))


def has_recovered(db: Connection, channel: str, code: str, since: float) -> bool:
    """Whether a reply has left after `since`, and after the last one refused with this code."""
    newest = db.scalar(select(func.max(m.id))) or 0
    last = select(func.max(m.attempted_at)).where(m.id > newest - RECENT_ROWS, m.channel == channel)
    refused = db.scalar(last.where(m.error.startswith(code, autoescape=True))) or 0
    unchallenged = (m.status == "sent") & (m.attempted_at < clock.now() - FAILED_RECEIPT_SECONDS)
    left = db.scalar(last.where(unchallenged | m.status.in_(("delivered", "read")))) or 0
    return left > max(since, refused)


def hurry_outbox(db: Connection) -> int:
    """Makes every reply that surely did not leave due now. Returns their number."""
    now = clock.now()
    resting = m.due_at.is_not(None) & (m.status == "queued") & (m.due_at > now)
    owners = c.id.in_(select(m.conversation_id).where(resting))
    db.execute(update(conversations).where(owners, c.due_at > now).values(due_at=now))
    return db.execute(update(messages).where(resting).values(due_at=now)).rowcount
