"""Who a conversation is with, and who is in charge of it."""

from typing import Any, Literal

from msgspec import Struct
from sqlalchemy import Connection, bindparam, case, func, select, union_all, update

from bot.store.db.prepared import Prepared, given
from bot.store.db.tables import conversations, incidents, messages, writes

# All but a customer's are chats that the inbox lists only when a person is needed.
Kind = Literal["customer", "staff", "test", "api_run", "terminal"]
Status = Literal["bot", "waiting", "agent", "closed"]


class Conversation(Struct):
    """A row of `conversations`, whose table explains the columns."""

    id: int
    channel: str
    address: str
    kind: Kind
    owner: str | None
    phone: str | None
    name: str | None
    identity_version: int
    version: int | None
    status: Status
    status_at: float
    reason: str | None
    assignee: str | None
    team: str | None
    unanswered_since: float | None
    person_at: float
    inbound_at: float
    active_at: float
    opted_out: bool
    no_marketing: bool
    marketing_at: float
    state: str
    expects_secret: bool
    due_at: float | None
    lease: str | None
    lease_until: float
    claims: int
    created_at: float
    portal: str | None = None
    networks: str | None = None


c = conversations.c
_ID = c.id == bindparam("id")
_NOW = bindparam("now", type_=c.due_at.type)

_in_channel = select(conversations).where(c.channel == bindparam("channel"))
_KNOWN_AS = Prepared(
    union_all(
        _in_channel.where(c.address == bindparam("address")),
        *(
            _in_channel.where(c.phone == bindparam(name), c.address != bindparam("address"))
            for name in ("phone", "also")
        ),
    ),
    Conversation,
)
_GET = Prepared(select(conversations).where(_ID), Conversation)
_LOCK = Prepared(select(conversations).where(_ID).with_for_update(), Conversation)
_OPEN = Prepared(
    lambda insert: (
        insert(conversations)
        .values(given(conversations, "channel", "address", "phone", "name") | {"created_at": _NOW})
        .on_conflict_do_update(index_elements=["channel", "address"], set_={"channel": c.channel})
        .returning(*conversations.c)
    ),
    Conversation,
)
_SOONEST = case((c.due_at < bindparam("due"), c.due_at), else_=bindparam("due"))
_HEARD = Prepared(
    update(conversations)
    .where(_ID)
    .values(
        due_at=_SOONEST,
        active_at=bindparam("due"),
        inbound_at=case((c.inbound_at > bindparam("at"), c.inbound_at), else_=bindparam("at")),
        status=case((c.status == "closed", "bot"), else_=c.status),
        unanswered_since=case(
            (c.status == "agent", func.coalesce(c.unanswered_since, bindparam("due"))),
            else_=c.unanswered_since,
        ),
    )
)
_MAKE_DUE = Prepared(update(conversations).where(_ID).values(due_at=_SOONEST, active_at=_NOW))


def get(db: Connection, conversation_id: int) -> Conversation | None:
    return _GET.first(db, id=conversation_id)


def one(db: Connection, conversation_id: int) -> Conversation:
    """Returns a conversation that is known to exist."""
    return _GET.one(db, id=conversation_id)


def lock(db: Connection, conversation_id: int) -> Conversation | None:
    """Reads the row and keeps others from changing it until this transaction ends."""
    return _LOCK.first(db, id=conversation_id)


def known_as(
    db: Connection, channel: str, address: str, phone: str | None = None, also: str | None = None
) -> list[Conversation]:
    """Finds the conversations with this address or phone, or its other spelling `also`."""
    also = None if also == phone else also
    return _KNOWN_AS.all(db, channel=channel, address=address, phone=phone, also=also)


def open_with(
    db: Connection, channel: str, address: str, phone: str | None, name: str | None, now: float
) -> Conversation:
    return _OPEN.one(db, channel=channel, address=address, phone=phone, name=name, now=now)


def change(db: Connection, conversation_id: int, **values: Any) -> None:
    db.execute(update(conversations).where(c.id == conversation_id).values(values))


def change_identity(db: Connection, conversation_id: int, **values: Any) -> None:
    """Changes the conversation so that the customer must prove again who they are."""
    change(db, conversation_id, identity_version=c.identity_version + 1, **values)


def move_history(db: Connection, source: int, target: int) -> None:
    """Moves finished rows to another conversation. Work that is due or under way stays."""
    for moving in (
        update(messages).where(messages.c.due_at.is_(None)),
        update(writes).where(writes.c.status.not_in(("started", "pending"))),
        update(incidents),
    ):
        db.execute(moving.filter_by(conversation_id=source).values(conversation_id=target))


def record_inbound(db: Connection, conversation_id: int, sent_at: float, now: float) -> None:
    """Records a customer's message: opens the window, reopens the conversation, makes it due."""
    _HEARD.queue(db, id=conversation_id, at=sent_at, due=now)


def make_due(db: Connection, conversation_id: int, due: float, now: float) -> None:
    _MAKE_DUE.queue(db, id=conversation_id, due=due, now=now)
