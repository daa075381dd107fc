"""What becomes of a reply that failed, whether the provider's answer said so or a receipt."""

from typing import Any

from msgspec.structs import replace

from bot import clock
from bot.channels.base import Channel, SendFailed
from bot.channels.events import Receipt
from bot.outbound.retry import backoff
from bot.store.db.database import Connection
from bot.store.messaging import conversations, messages, outbox
from bot.store.messaging.messages import Message
from bot.store.ops import incidents

HOLD_SECONDS = 30.0
GIVE_UP_SECONDS = 24 * 3600
# A pause grows with the outage, so that a short one ends in a quick answer.
PAUSE_SHARE, LONGEST_PAUSE_SECONDS = 0.2, 900


def record(db: Connection, channel: Channel[Any], message: Message, failure: SendFailed) -> None:
    """Records the failure of the attempt that began after `message` was read."""
    now = clock.now()
    if failure.remedy != "doubt" or _is_too_old(message) or not may_repeat(channel, message):
        remedy = "none" if failure.remedy == "doubt" else failure.remedy
        known = SendFailed(failure.reason, remedy, failure.wait, failure.alarm)
        _record_unsent(db, replace(message, attempts=message.attempts + 1), known)
    elif outbox.move(db, message.id, "sending", failure.reason, now):
        # With no receipt to wait for, a repeated reply is better than a lost one.
        blind = backoff(2 * message.content.repeats + 2, 2, longest=60)
        wait = max(failure.wait or channel.receipt_seconds or blind, _pause_by_age(message))
        content = replace(message.content, receipt_seconds=wait)
        messages.change(db, message.id, attempted_at=now, content=content)


def record_receipt(db: Connection, message_id: int, receipt: Receipt) -> None:
    """Follows up a reply that `receipt` has just marked as failed."""
    remedy = (
        "retry" if receipt.remedy == "doubt" else receipt.remedy
    )  # it is known not to have left
    failure = SendFailed(receipt.error or "failed", remedy, receipt.wait, receipt.alarm)
    messages.change(db, message_id, status="queued")
    message = messages.one(db, message_id)
    if due_at := _record_unsent(db, message, failure):
        conversations.make_due(db, message.conversation_id, due_at, clock.now())


def may_repeat(channel: Channel[Any], message: Message) -> bool:
    return bool(channel.receipt_seconds) or message.content.repeats < channel.max_repeats


def give_up(db: Connection, message: Message, reason: str) -> None:
    if outbox.move(db, message.id, "failed", reason):
        incidents.report(db, "failed_send", str(message.id), message.conversation_id, why=reason)


def send_again(db: Connection, message: Message) -> None:
    """Queues a reply that failed or was held, as if it were new."""
    now = clock.now()
    message.content.always, message.content.repeats = True, 0
    again: messages.Columns = {"status": "queued", "error": None, "provider_id": None}
    again |= {"content": message.content, "due_at": now, "sent_at": now}
    messages.change(db, message.id, **again)
    conversations.make_due(db, message.conversation_id, now, now)


def _record_unsent(db: Connection, message: Message, failure: SendFailed) -> float | None:
    """Returns when the reply will be tried again, if it will."""
    if failure.alarm:
        code = failure.reason.partition(":")[0]
        incidents.report(db, "channel_alarm", f"{message.channel}:{code}", why=failure.reason)
    if failure.remedy == "unreachable":
        outbox.move(db, message.id, "failed", failure.reason)
    elif failure.remedy == "none" or _is_too_old(message):
        give_up(db, message, failure.reason)
    else:
        pause = max(backoff(message.attempts, first=1, longest=30), _pause_by_age(message))
        pause = HOLD_SECONDS if failure.remedy == "hold" else pause + (failure.wait or 0)
        outbox.move(db, message.id, "queued", failure.reason, due_at := clock.now() + pause)
        return due_at
    return None


def _pause_by_age(message: Message) -> float:
    return min(PAUSE_SHARE * (clock.now() - message.sent_at), LONGEST_PAUSE_SECONDS)


def _is_too_old(message: Message) -> bool:
    return clock.now() - message.sent_at > GIVE_UP_SECONDS
