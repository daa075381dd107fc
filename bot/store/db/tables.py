"""The core tables. Times are Unix seconds."""

from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    false,
    text,
)

from bot import jsontext
from bot.store.db.message_content import Content
from bot.text import i18n

metadata = MetaData()
Id = BigInteger().with_variant(Integer, "sqlite")


class Json(TypeDecorator[Any]):
    """Kept as text, because both databases' own JSON types would pass numbers through floats."""

    impl = Text
    cache_ok = True
    python_type = object

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else jsontext.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else jsontext.loads(value)


class Words(Json):
    """A message that is translated where it is shown."""

    cache_ok = True

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return msgspec.convert(super().process_result_value(value, dialect), i18n.Text | None)


class JsonOf(TypeDecorator[Any]):
    """A struct, kept as JSON text. One with only defaults is NULL, where the column allows."""

    impl = Text
    cache_ok = True
    python_type = object

    def __init__(self, shape: type[Struct], nullable: bool = True) -> None:
        super().__init__()
        self.shape, self.nullable, self._read = shape, nullable, jsontext.reader(shape)

    def process_bind_param(self, value: Struct | None, dialect: Dialect) -> str | None:
        stored = "{}" if value is None else jsontext.dumps(value)
        return None if self.nullable and stored == "{}" else stored

    def process_result_value(self, value: str | None, dialect: Dialect) -> Struct:
        return self.shape() if value is None else self._read(value)


class IncidentDetail(Struct, omit_defaults=True):
    why: i18n.Text | None = None
    reason: i18n.Text | None = None  # why a write's outcome is unknown
    tool: str = ""
    channel: str = ""
    account: str = ""  # whose quota it is
    limits: str = ""  # that quota and cap, when the alarm was raised
    # What a replay needs.
    item: str = ""  # of a webhook request, which could not be parsed
    delivery: str | None = None  # that request, sealed
    messages: list[tuple[int, str]] = []  # of a failed turn, each with the status that it had
    state: str = "{}"  # the conversation's; for an unknown write, its run


def partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    condition = text(where)
    return Index(name, *columns, unique=unique, sqlite_where=condition, postgresql_where=condition)


def conversation_id(nullable: bool = False) -> Column[int]:
    owner = ForeignKey("conversations.id", ondelete="CASCADE")
    return Column("conversation_id", Id, owner, nullable=nullable)


def counter(name: str) -> Column[int]:
    return Column(name, Integer, nullable=False, server_default="0")


def moment(name: str) -> Column[float]:
    """A time that is 0 until it first happens."""
    return Column(name, Double, nullable=False, server_default="0")


def flag(name: str) -> Column[bool]:
    return Column(name, Boolean, nullable=False, server_default=false())


conversations = Table(
    "conversations",
    metadata,
    Column("id", Id, primary_key=True),
    Column("channel", Text, nullable=False),
    Column("address", Text, nullable=False),  # the provider's user id, else the phone
    Column("kind", Text, nullable=False, server_default="customer"),
    Column("owner", Text),  # the user whose own chat it is
    Column("phone", Text),  # as the provider wrote it
    Column("name", Text),
    counter("identity_version"),  # rises when the number or user id changes
    Column("version", Integer),  # set while trying a draft
    Column("status", Text, nullable=False, server_default="bot"),
    moment("status_at"),
    Column("reason", Text),  # why it was handed to a person
    Column("assignee", Text),
    Column("team", Text),  # which it was last handed to
    Column("unanswered_since", Double),  # since when people have owed the customer an answer
    moment("person_at"),  # when a person last acted
    moment("inbound_at"),  # the provider's time of the customer's last message
    moment("active_at"),
    flag("opted_out"),
    flag("no_marketing"),
    moment("marketing_at"),
    Column("state", Text, nullable=False, server_default="{}"),
    flag("expects_secret"),
    Column("due_at", Double),
    Column("lease", Text),
    moment("lease_until"),
    counter("claims"),  # since the last turn that ended well
    Column("created_at", Double, nullable=False),
    Column("portal", Text),  # as JSON, whom a portal has signed in to the site chat
    Column("networks", Text),  # digests of those that a site's visitor last wrote from
    Index("conversations_address", "channel", "address", unique=True),
    Index("conversations_phone", "phone", "channel"),
    partial_index("conversations_due", "due_at", where="due_at IS NOT NULL"),
    sqlite_autoincrement=True,
)

# A conversation's whole timeline. A row with `due_at` is work: a customer's message to
# answer, a reply to send (the outbox), or a tool to run.
messages = Table(
    "messages",
    metadata,
    Column("id", Id, primary_key=True),
    conversation_id(),
    Column("channel", Text, nullable=False),
    Column("provider_id", Text),
    Column("author", Text, nullable=False),
    Column("person", Text),  # which agent or API key
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("content", JsonOf(Content)),
    Column("payload", Json),  # a tool run or a scheduled action
    Column("model_text", Text),  # what the model sees in place of `text`
    Column("status", Text, nullable=False),
    Column("error", Text),
    flag("billed"),
    flag("tallied"),  # the figures have counted it as billed
    counter("attempts"),
    moment("attempted_at"),
    Column("due_at", Double),
    Column("turn_id", Id),
    Column("sent_at", Double, nullable=False),  # the provider's clock, for what came from it
    Column("created_at", Double, nullable=False),
    Index("messages_thread", "conversation_id", "id"),
    partial_index(
        "messages_provider", "channel", "provider_id", where="provider_id IS NOT NULL", unique=True
    ),
    partial_index("messages_to_tally", "id", where="billed AND NOT tallied"),
    partial_index("messages_due", "conversation_id", "due_at", where="due_at IS NOT NULL"),
    sqlite_autoincrement=True,
)

turns = Table(
    "turns",
    metadata,
    Column("id", Id, primary_key=True),
    conversation_id(),
    Column("version", Integer, nullable=False),
    Column("route", Text, nullable=False),
    Column("tool", Text),
    Column("outcome", Text, nullable=False),
    Column("steps", Json, nullable=False),
    Column("acts", Json, nullable=False, server_default="[]"),  # what the messages were taken for
    counter("model_calls"),
    counter("tokens"),
    Column("received_at", Double, nullable=False),
    Column("ended_at", Double, nullable=False),
    Index("turns_conversation", "conversation_id"),
    sqlite_autoincrement=True,
)

writes = Table(
    "writes",
    metadata,
    Column("key", Text, primary_key=True),  # the Idempotency-Key
    conversation_id(),
    Column("tool", Text, nullable=False),
    Column("shown", Json, nullable=False),  # the values, as an approval card has them
    Column("status", Text, nullable=False),  # started, pending, done, failed, unknown
    Column("result", Json),
    Column("why", Words),  # what its last try met, once it has been pending
    Column("is_unsent", Boolean, nullable=False, server_default=false()),  # no try has left yet
    Column("created_at", Double, nullable=False),
    Index("writes_conversation", "conversation_id", "tool"),
    partial_index("writes_pending", "tool", where="status = 'pending'"),
)

# What a person must look at: dead letters and alarms.
incidents = Table(
    "incidents",
    metadata,
    Column("id", Id, primary_key=True),
    conversation_id(nullable=True),
    Column("kind", Text, nullable=False),
    Column("reference", Text, nullable=False),
    Column("detail", JsonOf(IncidentDetail, nullable=False), nullable=False),
    Column("created_at", Double, nullable=False),
    Column("settled_at", Double),
    partial_index("incidents_open", "kind", "reference", where="settled_at IS NULL", unique=True),
    Index("incidents_conversation", "conversation_id"),
)

versions = Table(
    "versions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("document", Json, nullable=False),
    Column("source", Text, nullable=False),  # file, console, or draft (never live)
    Column("author", Text, nullable=False),
    Column("created_at", Double, nullable=False),
    sqlite_autoincrement=True,
)

secrets = Table(
    "secrets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("sealed", Text, nullable=False),
    # The values that the environment or a file had when it was last set, as a sealed JSON list.
    Column("seen", Text),
    Column("updated_at", Double, nullable=False),
)

erasure_key = Table(
    "erasure_key",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),  # there is one row
    Column("sealed", Text, nullable=False),
)

erased_messages = Table(
    "erased_messages",
    metadata,
    Column("digest", Text, primary_key=True),  # of the channel and the provider's id
    Column("created_at", Double, nullable=False),
)

erased_opt_outs = Table(
    "erased_opt_outs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("channel", Text, nullable=False),
    Column("address_digest", Text, nullable=False),
    Column("phone_digest", Text),
    flag("opted_out"),
    flag("no_marketing"),
    moment("marketing_at"),
    Index("erased_opt_outs_address", "address_digest"),
    Index("erased_opt_outs_phone", "phone_digest"),
)

heartbeats = Table(
    "heartbeats",
    metadata,
    Column("name", Text, primary_key=True),
    Column("role", Text, nullable=False),  # web, worker
    counter("load"),
    Column("up_since", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
)
