"""What tells that a site chat has something new to show."""

from collections.abc import Collection

from sqlalchemy import Connection, func, select

from bot.store.db.tables import conversations, messages

Mark = tuple[str, str, int | str]  # a chat's channel and address, and a message's id or its status
c, m = conversations.c, messages.c


def newest_message(db: Connection) -> int:
    return db.scalar(select(func.max(m.id))) or 0


def marks(db: Connection, channels: Collection[str], after: int) -> set[Mark]:
    """The messages of these channels past `after`, and their chats that are with people."""
    # The concatenation keeps the planner off the index of all of a channel's chats.
    chats = select(c.channel, c.address).where((c.channel + "").in_(channels))
    written = chats.add_columns(m.id).join(messages).where(m.id > after).order_by(m.id)
    handed_off = chats.add_columns(c.status).where(c.status.in_(("waiting", "agent")))
    return {(row[0], row[1], row[2]) for one in (written, handed_off) for row in db.execute(one)}
