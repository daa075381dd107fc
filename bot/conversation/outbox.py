"""Stores replies, then sends them: in order, once, and only while the channel allows."""

import logging
from collections.abc import Callable
from functools import partial
from typing import Any

from bot import clock
from bot.channels.base import Channel, OutboundMessage, Outgoing, SendFailed
from bot.conversation import assignment, send_failures
from bot.conversation.state import Reply
from bot.definition.models.bots import Bot
from bot.definition.versions.catalog import Release
from bot.store.db.database import Connection
from bot.store.db.message_content import Content
from bot.store.messaging import conversations, files, messages, outbox
from bot.store.messaging.conversations import Conversation
from bot.store.messaging.leases import Lease
from bot.store.messaging.messages import Message
from bot.store.ops import heartbeats, incidents
from config import logs

CommitAction = Callable[[Connection], object]
# Providers may deliver two messages in either order, so a bubble waits this long at most for
# the one before it to be delivered.
AFTER_FILE_SECONDS, AFTER_TEXT_SECONDS = 15.0, 2.0
FIRST_LOOK_SECONDS = 0.1
DEAF_CHECK_SECONDS = 1.0
NOTICE_SECONDS = 24 * 3600  # for which a held reminder is still worth sending

_PARTS = OutboundMessage.__struct_fields__[1:]  # all but its text are stored as content
log = logging.getLogger(__name__)


def queue(
    db: Connection,
    conversation: Conversation,
    channel: Channel[Any],
    reply: Reply,
    turn_id: int | None = None,
    person: str | None = None,
) -> list[int]:
    """Stores a reply of the bot's, or of a `person`'s. Returns its parts' ids."""
    now, ids = clock.now(), []
    for number, part in enumerate(channel.fit(reply.bubble)):
        parts = {name: getattr(part, name) for name in _PARTS}
        added = messages.add(
            db,
            conversation,
            now,
            author="agent" if person else "bot",
            person=person,
            kind="template" if part.template else "text",
            text=part.text,
            content=Content(**parts, always=reply.always, unprompted=reply.unprompted),
            model_text="" if number else reply.model_text,
            status="queued",
            due_at=now,
            turn_id=turn_id,
        )
        assert added
        ids.append(added)
    return ids


def post(
    db: Connection,
    conversation: Conversation,
    channel: Channel[Any],
    reply: Reply,
    person: str | None,
) -> list[int]:
    """Queues a reply from outside a turn. Wake the workers after the commit."""
    ids = queue(db, conversation, channel, reply, person=person)
    conversations.make_due(db, conversation.id, clock.now(), clock.now())
    return ids


def outbound_of(message: Message) -> OutboundMessage:
    return OutboundMessage(message.text, *(getattr(message.content, name) for name in _PARTS))


def next_to_send(
    db: Connection, lease: Lease, channel: Channel[Any], bot: Bot, unsent: list[Message]
) -> Message | None:
    """Returns the first reply that may leave now. One that must wait holds back the rest."""
    now, conversation = clock.now(), lease.conversation
    for index, message in enumerate(unsent):
        ready_at = _waits_until(db, channel, message, now)
        if message.error:  # only a refusal's pause binds: the others waited for those before them
            ready_at = max(ready_at, message.due_at or now)
        if ready_at > now:
            for waiting in unsent[index:]:
                outbox.move(db, waiting.id, waiting.status, waiting.error, ready_at)
            return None
        if message.status == "sending" and not _queue_again(db, channel, message):
            continue
        reason = _reason_to_hold(message, conversation, channel, bot, now)
        if not reason:
            if channel.receipt_seconds and index + 1 < len(unsent):
                _mark_follower(db, message, unsent[index + 1])
            return message
        outbox.move(db, message.id, "held", reason)
        if reason == "window_closed" and message.author == "bot":
            incidents.report(db, "failed_send", str(message.id), conversation.id, why=reason)
    return None


def resume_held(db: Connection, conversation_id: int) -> None:
    """Queues the results and verdicts that a closed window kept back."""
    now = clock.now()
    for message in outbox.held(db, conversation_id, "window_closed"):
        is_notice = message.content.unprompted and not message.turn_id  # no run's result
        is_stale = is_notice and now - message.created_at > NOTICE_SECONDS
        if message.content.always and message.author == "bot" and not is_stale:
            messages.change(db, message.id, status="queued", error=None, due_at=now, sent_at=now)
            incidents.settle(db, "failed_send", str(message.id))


def send(lease: Lease, release: Release, channel: Channel[Any], message: Message) -> CommitAction:
    """Sends a reply that is stored as `sending`. Returns the change that records the result."""
    conversation = lease.conversation
    outgoing = Outgoing(conversation.address, conversation.phone, outbound_of(message), message.id)
    outgoing.is_repeat = message.content.repeats > 0
    if attached := outgoing.bubble.file:
        outgoing.file = lease.database.read(files.get, attached.id, conversation.id)
        if not outgoing.file:
            return lambda db: send_failures.record(
                db, channel, message, SendFailed("the file is gone", "none")
            )
    if conversation.no_marketing and outgoing.bubble.template:
        try:
            if channel.is_marketing(outgoing.bubble.template):
                return lambda db: outbox.move(db, message.id, "held", "no_marketing")
        except SendFailed as error:
            error.reason = release.redactor(error.reason)
            return partial(send_failures.record, channel=channel, message=message, failure=error)
    lease.check()
    lease.has_answered = True
    try:
        sent_as = channel.send(outgoing)
    except SendFailed as error:
        failure = error
        failure.reason = release.redactor(failure.reason)
    except Exception as error:
        # Waiting for a receipt clears the count of crashes, so they are counted here.
        log.exception("the send crashed", extra={"conversation": lease.id})
        is_last = message.content.repeats >= channel.max_repeats
        failure = SendFailed(logs.origin(error), "none" if is_last else "doubt")
    else:
        return lambda db: outbox.advance(db, channel.name, message.id, sent_as, "sent")
    return lambda db: send_failures.record(db, channel, message, failure)


def _reason_to_hold(
    message: Message, conversation: Conversation, channel: Channel[Any], bot: Bot, now: float
) -> str | None:
    if message.content.unprompted and conversation.opted_out:
        return "opted_out"
    if message.kind != "template" and now > channel.window_ends(conversation):
        return "window_closed"
    silenced = message.author == "bot" and not message.content.always
    return "taken_over" if silenced and assignment.agent_has_it(conversation, bot, now) else None


def _mark_follower(db: Connection, message: Message, follower: Message) -> None:
    if follower.content.follows != message.id:
        follower.content.follows = message.id
        messages.change(db, follower.id, content=follower.content)


def _waits_until(db: Connection, channel: Channel[Any], message: Message, now: float) -> float:
    """Returns when to look at the reply again, or 0 if it awaits no receipt."""
    if message.status == "sending":
        seconds = message.content.receipt_seconds or channel.receipt_seconds
        if now < message.attempted_at + seconds:
            return _next_look(message, seconds, now)
        # Silence proves nothing while no receipt could have come in.
        since = now - min(seconds, channel.receipt_seconds)
        is_deaf = channel.receipt_seconds and not any(
            web.up_since <= since for web in heartbeats.alive(db, "web")
        )
        return now + DEAF_CHECK_SECONDS if is_deaf else 0
    before = messages.get(db, message.content.follows) if message.content.follows else None
    if not before or before.status != "sent":
        return 0
    seconds = AFTER_FILE_SECONDS if before.content.file else AFTER_TEXT_SECONDS
    return _next_look(before, seconds, now) if now < before.attempted_at + seconds else 0


def _next_look(awaited: Message, seconds: float, now: float) -> float:
    """A receipt wakes nobody, so that it stays one statement. Looks grow rarer as it is later."""
    pause = max(FIRST_LOOK_SECONDS, (now - awaited.attempted_at) / 4)
    return min(now + pause, awaited.attempted_at + seconds)


def _queue_again(db: Connection, channel: Channel[Any], message: Message) -> bool:
    """Counts a repeat of a send in doubt, whether its answer was lost or its worker died."""
    kills_workers = not message.error and message.content.repeats >= channel.max_repeats
    if kills_workers or not send_failures.may_repeat(channel, message):
        send_failures.give_up(db, message, message.error or "the worker stopped while sending")
        return False
    if not outbox.move(db, message.id, "queued", message.error, message.due_at):
        return False
    message.content.repeats += 1
    messages.change(db, message.id, content=message.content)
    return True
