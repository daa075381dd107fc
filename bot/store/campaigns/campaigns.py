"""A campaign: which tool it runs, for whom it was checked, and how it stands."""

from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    Integer,
    Table,
    Text,
    delete,
    insert,
    select,
    update,
)

from bot import clock
from bot.store.db.prepared import Prepared
from bot.store.db.tables import JsonOf, flag, metadata, moment
from bot.store.messaging.locking import lock_names
from bot.store.ops import incidents
from bot.text import i18n
from bot.text.i18n import phrase

Status = Literal["checking", "draft", "sending", "paused", "cancelled", "finished"]
UNSTARTED, ACTIVE = ("checking", "draft"), ("sending", "paused")


class Sample(Struct):
    """What one row's customer would get."""

    line: int
    phone: str
    messages: list[str]


class Details(Struct, omit_defaults=True):
    columns: list[str] = []  # the list's own
    samples: list[Sample] = []  # only until it starts, as erasure does not reach them
    notes: list[i18n.Text] = []  # what to know before sending
    why_paused: i18n.Text | None = None


class Campaign(Struct):
    id: int
    tool: str
    channel: str
    version: int
    name: str
    person: str
    key: str | None
    status: Status
    details: Details
    daytime: bool
    start_at: float
    fed_at: float
    judged_after: int
    created_at: float
    ended_at: float


campaigns = Table(
    "campaigns",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("tool", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("version", Integer, nullable=False),
    Column("name", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("key", Text, unique=True),  # of whatever must start no second campaign
    Column("status", Text, nullable=False),
    Column("details", JsonOf(Details, nullable=False), nullable=False),
    flag("daytime"),  # it rests at night
    moment("start_at"),
    moment("fed_at"),  # up to when its share of the channel's rate is used
    # The last row started before it was resumed. Only later ones can pause it again.
    Column("judged_after", BigInteger, nullable=False, server_default="0"),
    Column("created_at", Double, nullable=False),
    moment("ended_at"),
    sqlite_autoincrement=True,
)
c = campaigns.c
_ACTIVE = Prepared(
    select(campaigns).where((c.status == "sending") | (c.status == "paused")).order_by(c.fed_at),
    Campaign,
)


def add(db: Connection, /, **values: Any) -> int:
    new = insert(campaigns).values(status="checking", created_at=clock.now(), **values)
    return int(db.execute(new.returning(c.id)).scalar_one())


def get(db: Connection, campaign_id: int) -> Campaign | None:
    if campaign_id >= 2**31:
        return None
    return next(iter(_matching(db, select(campaigns).where(c.id == campaign_id))), None)


def lock(db: Connection, campaign_id: int) -> Campaign | None:
    """Reads it, and keeps others from changing it until this transaction ends."""
    query = select(campaigns).where(c.id == campaign_id).with_for_update(key_share=True)
    return next(iter(_matching(db, query)), None)


def lock_starts(db: Connection) -> None:
    """Lets one campaign start at a time, so that each sees the rows of those before it."""
    if db.dialect.name != "sqlite":
        lock_names(db, ["campaign starts"])


def with_key(db: Connection, key: str) -> int | None:
    found: int | None = db.scalar(select(c.id).where(c.key == key))
    return found


def active(db: Connection) -> list[Campaign]:
    return _ACTIVE.all(db)


def page(
    db: Connection, count: int, before: int | None = None, person: str | None = None
) -> list[Campaign]:
    query = select(campaigns).where(c.status != "checking").order_by(c.id.desc()).limit(count)
    query = query.where(c.id < min(before, 2**31 - 1)) if before else query
    return _matching(db, query.where(c.person == person) if person else query)


def ended_since(db: Connection, since: float) -> list[Campaign]:
    return _matching(db, select(campaigns).where(c.ended_at > since))


def expired(db: Connection, unstarted_before: float, ended_before: float) -> list[int]:
    abandoned = c.status.in_(UNSTARTED) & (c.created_at < unstarted_before)
    old = (c.ended_at > 0) & (c.start_at < ended_before)
    return list(db.scalars(select(c.id).where(abandoned | old)))


def change(db: Connection, /, campaign_id: int, **values: Any) -> None:
    db.execute(update(campaigns).where(c.id == campaign_id).values(values))


def make_way(db: Connection, channel: str, seconds: float) -> None:
    """Gives up that much of the channel's time, for which its campaigns start no row."""
    sending = update(campaigns).where(c.status == "sending", c.channel == channel)
    db.execute(sending.values(fed_at=c.fed_at + seconds))


def remove(db: Connection, campaign_id: int) -> None:
    db.execute(delete(campaigns).where(c.id == campaign_id))


def halt(db: Connection, campaign: Campaign, why: i18n.Text) -> None:
    """Pauses it, with an alarm."""
    campaign.details.why_paused = why
    change(db, campaign.id, status="paused", details=campaign.details, ended_at=0)
    incidents.report(db, "campaign_paused", str(campaign.id), why=why, tool=campaign.tool)


def halt_after_restore(db: Connection) -> None:
    why = phrase("a backup was restored, so rows that wait here may have been sent since")
    for campaign in active(db):
        halt(db, campaign, why)


def _matching(db: Connection, query: Any) -> list[Campaign]:
    return [Campaign(*row) for row in db.execute(query)]
