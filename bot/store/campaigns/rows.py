"""A campaign's rows. Each is one customer's run, and what came of it."""

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any, Literal, get_args

import msgspec
from msgspec import Struct
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    bindparam,
    delete,
    exists,
    func,
    insert,
    literal,
    select,
    update,
)

from bot.store.campaigns.campaigns import UNSTARTED, campaigns
from bot.store.db.prepared import Prepared, given
from bot.store.db.tables import (
    Id,
    Json,
    conversation_id,
    conversations,
    flag,
    incidents,
    messages,
    metadata,
    partial_index,
)
from bot.store.messaging.conversations import Conversation
from bot.store.messaging.messages import Message
from bot.text import i18n
from bot.text.i18n import phrase

State = Literal[
    "waiting", "running", "sending", "sent", "delivered", "read", "done", "failed", "skipped"
]
STATES: tuple[State, ...] = get_args(State)
UNSENT: tuple[State, ...] = ("failed", "skipped")
MAX_LATER_MESSAGES = 200
CANCELLED = phrase("the campaign was cancelled")


class Row(Struct):
    id: int
    campaign_id: int
    line: int
    cells: list[str]
    phone: str | None
    digest: int | None
    run: object
    state: State
    why: object
    conversation_id: int | None
    run_id: int | None
    reply_id: int | None
    reply_status: str | None
    heard_id: int | None
    answered: bool
    button: str | None
    wrote: bool

    @property
    def reason(self) -> i18n.Text | None:
        reason: i18n.Text | None = msgspec.convert(self.why, i18n.Text | None)
        return reason


class Counts(Struct):
    states: Counter[str]
    answered: int
    buttons: Counter[str]


rows = Table(
    "campaign_rows",
    metadata,
    Column("id", Id, primary_key=True),
    Column("campaign_id", Integer, ForeignKey("campaigns.id", ondelete="CASCADE"), nullable=False),
    Column("line", Integer, nullable=False),
    Column("cells", Json, nullable=False),  # as they were typed
    Column("phone", Text),
    Column("digest", BigInteger),  # of the tool, the phone and the values, if it is to be sent
    Column("run", Json),
    Column("state", Text, nullable=False),
    Column("why", Json),
    conversation_id(nullable=True),
    # Rows of the conversation's timeline: the run, the reply that has got least far, with its
    # status when last seen, and the last that was read for an answer.
    Column("run_id", Id),
    Column("reply_id", Id),
    Column("reply_status", Text),
    Column("heard_id", Id),
    flag("answered"),
    Column("button", Text),
    flag("wrote"),  # it failed or was skipped after a write that was made, or may have been
    Index("campaign_rows_order", "campaign_id", "id"),
    Index("campaign_rows_state", "campaign_id", "state", "id"),
    Index("campaign_rows_phone", "phone"),
    Index("campaign_rows_digest", "digest"),
    partial_index(
        "campaign_rows_conversation", "conversation_id", where="conversation_id IS NOT NULL"
    ),
    sqlite_autoincrement=True,
)
r, m, c = rows.c, messages.c, conversations.c
_COUNT = bindparam("count", type_=Integer)
_its = select(rows).where(r.campaign_id == bindparam("campaign"))
_after = _its.where(r.id > bindparam("after")).order_by(r.id).limit(_COUNT)
_PAGE = Prepared(_after, Row)
_IN_STATE = Prepared(_after.where(r.state == bindparam("state")), Row)
_STANDING = (
    *("state", "why", "conversation_id", "run_id", "reply_id", "reply_status", "heard_id"),
    *("answered", "button", "wrote"),
)
_SAVE = Prepared(
    update(rows)
    .where(r.id == bindparam("id"), r.state == bindparam("was"))
    .where(func.coalesce(r.run_id, 0) == bindparam("ran"))
    .values(given(rows, *_STANDING))
)
_has_news = (
    ((r.state == "running") & ~exists().where(m.id == r.run_id, m.due_at.is_not(None)))
    | exists().where(m.id == r.reply_id, m.status != r.reply_status)
    | exists().where(
        m.conversation_id == r.conversation_id,
        m.id > r.heard_id,
        m.author == "customer",
        m.due_at.is_(None),
    )
)
_WITH_NEWS = Prepared(
    _its.where(r.id > bindparam("after"), r.id <= bindparam("last"), _has_news), Row
)
_STATE_WITH_NEWS = Prepared(_its.where(r.state == bindparam("state"), _has_news), Row)
_TIMELINE = Prepared(
    select(messages)
    .where(m.conversation_id == bindparam("id"), m.id >= bindparam("first"))
    .order_by(m.id)
    .limit(_COUNT),
    Message,
)
_NUMBER_IN = Prepared(
    select(func.count().label("number")).where(
        r.campaign_id == bindparam("campaign"), r.state == bindparam("state")
    )
)
_WAITS = Prepared(
    select(c.id)
    .where(c.due_at < bindparam("since"), c.lease_until < bindparam("since"))
    .limit(_COUNT)
)
_CONVERSATIONS = Prepared(
    select(conversations).where(
        (c.phone == bindparam("phone")) | (c.phone == bindparam("also")),
        c.opted_out | (c.channel == bindparam("channel")),
    ),
    Conversation,
)
_NEW = ("campaign_id", "line", "cells", "phone", "digest", "run", "state", "why")
_ADD = Prepared(insert(rows).values(given(rows, *_NEW)).inline())


def add(db: Connection, new: list[dict[str, Any]]) -> None:
    for row in new:
        _ADD.queue(db, **row)


def lines_of(db: Connection, campaign_id: int, digests: Collection[int]) -> dict[int, int]:
    # The sum keeps the planner on the index of digests.
    query = select(r.digest, r.line).where(r.digest.in_(digests), r.campaign_id + 0 == campaign_id)
    return {row.digest: row.line for row in db.execute(query)}


def page(
    db: Connection, campaign_id: int, count: int, after: int = 0, state: State | None = None
) -> list[Row]:
    query = _IN_STATE if state else _PAGE
    return query.all(db, campaign=campaign_id, after=after, count=count, state=state)


def number_in(db: Connection, campaign_id: int, state: State) -> int:
    return int(_NUMBER_IN.one(db, campaign=campaign_id, state=state).number)


def counts(db: Connection, campaign_id: int) -> Counts:
    kinds = (r.state, r.answered, r.button)
    found = Counts(Counter(), 0, Counter())
    query: Any = select(*kinds, func.count()).where(r.campaign_id == campaign_id).group_by(*kinds)
    for state, answered, button, number in db.execute(query):
        found.states[state] += number
        found.answered += number * answered
        found.buttons += {button: number} if button else {}
    return found


def states(db: Connection, campaign_id: int) -> Counter[str]:
    """Like `counts`, from the index alone."""
    query: Any = select(r.state, func.count()).where(r.campaign_id == campaign_id)
    return Counter(dict(db.execute(query.group_by(r.state)).all()))


def shared_phones(db: Connection, campaign_id: int) -> int:
    """How many of the rows to send have the phone of an earlier one."""
    extra = select(func.count() - func.count(r.phone.distinct()))
    return db.scalar(extra.where(r.campaign_id == campaign_id, r.state == "waiting")) or 0


def _is_done(row: Any) -> Any:
    """It has been sent or will be, or its write must not be made again."""
    return row.state.not_in(UNSENT) | row.wrote


def _has_unsent_message(row: Any) -> Any:
    was_held_back = (row.state == "skipped") & row.wrote & (row.why == literal(CANCELLED, Json))
    return ((row.state == "failed") & row.reply_id.is_not(None)) | was_held_back


def _earlier_campaign(campaign_id: int, having: Callable[[Any], Any] = _is_done) -> Any:
    other = rows.alias()
    return (
        select(func.max(other.c.campaign_id + 0))
        .join_from(other, campaigns, campaigns.c.id == other.c.campaign_id + 0)
        .where(other.c.digest == r.digest, campaigns.c.id != campaign_id)
        .where(campaigns.c.status.not_in(UNSTARTED), having(other.c))
        .scalar_subquery()
    )


def sent_before(db: Connection, campaign_id: int) -> tuple[int, int]:
    """How many of its rows another campaign has done or will do, and the latest such campaign."""
    return _in_earlier(db, campaign_id, _is_done)


def written_only(db: Connection, campaign_id: int) -> tuple[int, int]:
    """Like `sent_before`, for those of them whose customer did not get the message."""
    return _in_earlier(db, campaign_id, lambda row: row.state.in_(UNSENT) & row.wrote)


def _in_earlier(db: Connection, campaign_id: int, having: Callable[[Any], Any]) -> tuple[int, int]:
    each = select(_earlier_campaign(campaign_id, having).label("id"))
    found = each.where(r.campaign_id == campaign_id, r.state == "waiting").subquery()
    number, latest = db.execute(select(func.count(found.c.id), func.max(found.c.id))).one()
    return number, latest or 0


def is_in_later_campaign(db: Connection, row: Row) -> bool:
    """Whether its file was uploaded again, and the row is sent from there."""
    other = _earlier_campaign(row.campaign_id, lambda one: _is_done(one) | _has_unsent_message(one))
    latest = db.scalar(select(other).where(r.id == row.id))
    return bool(latest and latest > row.campaign_id)


def failed_twins(db: Connection, campaign_id: int) -> list[Row]:
    """Other campaigns' rows that ran and were not sent, and that are the same as one that waits."""
    own = rows.alias()
    digests = select(own.c.digest).where(own.c.campaign_id == campaign_id, own.c.state == "waiting")
    query = select(rows).where(r.digest.in_(digests), r.state.in_(UNSENT), r.run_id.is_not(None))
    return [Row(*row) for row in db.execute(query)]


def with_unsent_message(db: Connection, campaign_id: int) -> list[Row]:
    """Those whose message the provider refused, or a cancellation held back after their write."""
    query = select(rows).where(r.campaign_id == campaign_id, _has_unsent_message(r))
    return [Row(*row) for row in db.execute(query.order_by(r.id))]


def number_with_unsent_message(db: Connection, campaign_id: int) -> int:
    query = select(func.count()).where(r.campaign_id == campaign_id, _has_unsent_message(r))
    return db.scalar(query) or 0


def first_to_send(db: Connection, campaign_id: int, count: int) -> list[Row]:
    """The first that wait and that no other campaign has, or else the first that wait."""
    query = select(rows).where(r.campaign_id == campaign_id, r.state == "waiting")
    query = query.where(_earlier_campaign(campaign_id).is_(None)).order_by(r.id).limit(count)
    return [Row(*row) for row in db.execute(query)] or page(db, campaign_id, count, 0, "waiting")


def skip_waiting(db: Connection, campaign_id: int, why: i18n.Text, if_sent: bool = False) -> None:
    waiting = update(rows).where(r.campaign_id == campaign_id, r.state == "waiting")
    waiting = waiting.where(_earlier_campaign(campaign_id).is_not(None)) if if_sent else waiting
    db.execute(waiting.values(state="skipped", why=why))


def save(db: Connection, old: Row, new: Row) -> None:
    """Stores how a row stands, unless somebody has moved it on since `old` was read."""
    values = {name: getattr(new, name) for name in _STANDING}
    _SAVE.run(db, id=old.id, was=old.state, ran=old.run_id or 0, **values)


def ids_after(db: Connection, campaign_id: int, after: int, count: int) -> int | None:
    """The id that ends the next `count` rows."""
    ids = select(r.id).where(r.campaign_id == campaign_id, r.id > after).order_by(r.id).limit(count)
    last: int | None = db.scalar(select(func.max(ids.subquery().c.id)))
    return last


def with_news(db: Connection, campaign_id: int, after: int, last: int) -> list[Row]:
    """The rows of this range whose conversation has moved on since they were stored."""
    return _WITH_NEWS.all(db, campaign=campaign_id, after=after, last=last)


def in_flight_with_news(db: Connection, campaign_id: int) -> list[Row]:
    return [
        row
        for state in ("running", "sending")
        for row in _STATE_WITH_NEWS.all(db, campaign=campaign_id, state=state)
    ]


def last_started(db: Connection, campaign_id: int) -> int:
    """The id of the last row that has run, before the first that waits. 0 if there is none."""
    waiting = page(db, campaign_id, 1, state="waiting")
    latest = latest_started(db, campaign_id, 0, 1, waiting[0].id - 1 if waiting else None)
    return latest[0].id if latest else 0


def latest_started(
    db: Connection,
    campaign_id: int,
    after: int,
    count: int,
    last: int | None = None,
    state: State | None = None,
) -> list[Row]:
    """Newest first."""
    query = select(rows).where(r.campaign_id == campaign_id, r.id > after, r.run_id.is_not(None))
    query = query.where(r.id <= last) if last is not None else query
    query = query.where(r.state == state) if state else query
    return [Row(*row) for row in db.execute(query.order_by(r.id.desc()).limit(count))]


def last_refused_since_sent(db: Connection, campaign_id: int, after: int, last: int) -> int | None:
    """The id of the last row in this range whose message the provider took, and then failed."""
    sent = select(r.id).where(r.campaign_id == campaign_id)
    failed = exists().where(m.id == r.reply_id, m.status == "failed", m.provider_id.is_not(None))
    query = sent.where(r.id > after, r.id <= last, failed).order_by(r.id.desc()).limit(1)
    found: int | None = db.scalar(query)
    return found


def errors_of_unsent(db: Connection, campaign_id: int, queued_before: float) -> list[str | None]:
    query = select(m.error).join_from(rows, messages, m.id == r.reply_id)
    query = query.where(r.campaign_id == campaign_id, r.state == "sending", m.status == "queued")
    return list(db.scalars(query.where(m.sent_at < queued_before)))


def timeline(db: Connection, row: Row) -> list[Message]:
    """The row's run and what followed it in the conversation."""
    return _TIMELINE.all(db, id=row.conversation_id, first=row.run_id, count=MAX_LATER_MESSAGES)


def has_backlog(db: Connection, since: float) -> bool:
    """Whether any conversation has waited for a worker since then."""
    return _WAITS.first(db, since=since, count=1) is not None


def conversations_with(
    db: Connection, channel: str, spellings: list[list[str]]
) -> list[list[Conversation]]:
    """For each phone's two spellings: its conversations on the channel, and any that opted out."""
    wanted = [{"channel": channel, "phone": phone, "also": also} for phone, also in spellings]
    return _CONVERSATIONS.each(db, wanted)


def alarm_codes(db: Connection, channel: str) -> set[str]:
    """The provider's codes that have raised an alarm about the whole channel."""
    query = select(incidents.c.reference).filter_by(kind="channel_alarm").distinct()
    pairs = (reference.partition(":") for reference in db.scalars(query))
    return {code for name, _, code in pairs if name == channel}


def remove_some(db: Connection, campaign_id: int, count: int) -> int:
    some = select(r.id).where(r.campaign_id == campaign_id).limit(count)
    return db.execute(delete(rows).where(r.id.in_(some))).rowcount


def of_phones(db: Connection, phones: Collection[str]) -> list[dict[str, Any]]:
    """A customer's rows that no conversation holds, for an export."""
    query = select(rows).where(r.phone.in_(phones), r.conversation_id.is_(None))
    return [dict(row) for row in db.execute(query).mappings()]


def erase_phones(db: Connection, phones: Collection[str]) -> None:
    db.execute(delete(rows).where(r.phone.in_(phones)))
