"""Who answers a conversation: the bot, nobody yet, or a person."""

from typing import Any

from bot.channels.base import Channel
from bot.definition.catalog import Release
from bot.definition.document import Bot
from bot.store import callouts, conversations
from bot.store.conversations import Conversation
from bot.store.database import Connection


def bot_in(release: Release, channel: Channel[Any]) -> str:
    """The channel's bot, by the name that it had in what may be an earlier version."""
    name: str = channel.settings.bot
    earlier = release.definition.channels.get(channel.name)
    return earlier.bot if earlier and name not in release.definition.bots else name


def person_has_it(conversation: Conversation, bot: Bot, now: float) -> bool:
    silence = now - conversation.person_at
    return bool(conversation.status == "agent" and silence < 60 * bot.takeover_minutes)


def bot_may_answer(conversation: Conversation, bot: Bot, now: float) -> bool:
    return conversation.status != "waiting" and not person_has_it(conversation, bot, now)


def call_a_person(db: Connection, conversation_id: int, reason: str, now: float) -> None:
    _move(db, conversation_id, "waiting", now, reason=reason, assignee=None)
    callouts.event(db, "handoff", conversation_id, reason=reason)


def take_over(db: Connection, conversation_id: int, person: str | None, now: float) -> None:
    """`person` is None for staff on the business's phone, which leaves any assignee in place."""
    assignee = {"assignee": person} if person else {}
    _move(db, conversation_id, "agent", now, person_at=now, **assignee)


def return_to_bot(db: Connection, conversation_id: int, now: float, close: bool = False) -> None:
    """The bot answers the next message either way; closing also takes it off the lists."""
    _move(db, conversation_id, "closed" if close else "bot", now, reason=None, assignee=None)


def _move(db: Connection, conversation_id: int, status: str, now: float, **values: object) -> None:
    conversations.change(db, conversation_id, status=status, status_at=now, active_at=now, **values)
