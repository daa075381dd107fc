"""Stores what a provider delivers. Once this has committed, nothing in it can be lost."""

import hashlib
from functools import partial
from typing import Any

from msgspec.structs import replace

from bot import clock, jsontext
from bot.channels.base import WHATSAPP_WINDOW_SECONDS, Channel, WebhookRequest
from bot.channels.events import (
    Alarm,
    Amendment,
    Event,
    IdentityChange,
    Inbound,
    MarketingChoice,
    Receipt,
    Sender,
    UnparsedEvent,
)
from bot.conversation import assignment, send_failures
from bot.conversation.outbox import resume_held
from bot.definition.runtime.coercion import MASK
from bot.inbound import contacts, numbered_replies, raw_payloads, survey_answers
from bot.services import Services
from bot.store.content.vault import Vault
from bot.store.db.database import Connection
from bot.store.messaging import conversations, erased, locking, messages, outbox
from bot.store.ops import incidents
from bot.text import phones

MAX_KEPT_CHARACTERS = 100_000
LATE_SECONDS = 5


def receive(services: Services, channel: Channel[Any], delivery: WebhookRequest) -> None:
    """Parses and stores a webhook request that `channel` has found authentic."""
    events = events_in(services, channel, delivery)
    unreadable = [event for _, event in events if isinstance(event, UnparsedEvent)]
    raw_payloads.keep(services.vault, delivery, unreadable)
    accept(services, events, channel.has_buttons)


def events_in(
    services: Services, channel: Channel[Any], delivery: WebhookRequest
) -> list[tuple[str, Event]]:
    owners = {None: channel.name, channel.settings.account: channel.name}
    events: list[tuple[str, Event]] = []
    for account, event in channel.parse(delivery):
        if account not in owners:
            owners[account] = _sibling(services, channel, account, delivery)
        if owners[account]:
            events.append((owners[account], event))
        else:
            events.append(
                (channel.name, UnparsedEvent(event, f"no channel has the number {account}"))
            )
    return events


def accept(services: Services, events: list[tuple[str, Event]], has_buttons: bool = True) -> None:
    """Stores the events, each given with its channel's name, and wakes the workers."""
    if not events:
        return
    database = services.database
    change = partial(store, vault=services.vault, events=events, has_buttons=has_buttons)
    match events:
        case [(_, Receipt(status=status, reference=reply_id))] if status != "failed":
            has_work = database.write_batched(change, key=change, rank=reply_id or 0, synced=False)
        case [(channel, Inbound(sender=sender))]:
            has_work = database.write_batched(change, key=(channel, sender.address))
        case _:
            has_work = database.write(change)
    if has_work:
        services.wake()


def kept_item(event: UnparsedEvent) -> str:
    return jsontext.dumps(event.item)[:MAX_KEPT_CHARACTERS]


def _sibling(
    services: Services, channel: Channel[Any], account: Any, delivery: WebhookRequest
) -> str:
    """Finds the channel of another number behind this webhook, if the signature is its own too."""
    for other in services.channels().values():
        same_kind = other.settings.type == channel.settings.type
        if same_kind and other.settings.account == account and other.is_authentic(delivery):
            return other.name
    return ""


def store(
    db: Connection, vault: Vault, events: list[tuple[str, Event]], has_buttons: bool = True
) -> bool:
    """Stores the events. Returns whether there is new work to wake the workers for."""
    if db.dialect.name == "postgresql" and (len(events) > 1 or _is_failure(events)):
        _lock_in_order(db, events)
    now, woke = clock.now(), False
    for channel, event in events:
        match event:
            case Receipt():
                _receipt(db, channel, event)
            case Inbound():
                woke |= _message(db, vault, channel, event, has_buttons, now)
            case Amendment():
                _amend(db, vault, channel, event)
            case IdentityChange():
                contacts.rekey(db, channel, event)
            case MarketingChoice():
                _marketing(db, vault, channel, event, now)
            case Alarm():
                incidents.report(db, "channel_alarm", f"{channel}:{event.code}", why=event.detail)
            case UnparsedEvent():
                item = kept_item(event)
                digest = hashlib.sha256(item.encode()).hexdigest()
                detail = {"channel": channel, "why": event.reason, "item": item}
                incidents.report(
                    db, "unreadable_item", digest, None, delivery=event.delivery, **detail
                )
    return woke


def _is_failure(events: list[tuple[str, Event]]) -> bool:
    """Its reply may be queued again, which changes the conversation too."""
    return any(isinstance(one, Receipt) and one.status == "failed" for _, one in events)


def _lock_in_order(db: Connection, events: list[tuple[str, Event]]) -> None:
    """Or two deliveries that name the same customers in different orders would deadlock."""
    senders: list[Sender] = []
    provider_ids, message_ids, incident_locks = [], [], set()
    for _, event in events:
        match event:
            case Inbound() | MarketingChoice():
                senders.append(event.sender)
            case IdentityChange():
                senders += [event.previous, event.current]
            case Receipt(reference=int(reference)):
                message_ids.append(reference)
            case Receipt() | Amendment():
                provider_ids.append(event.provider_id)
            case Alarm() | UnparsedEvent():
                incident_locks.add("incidents")
    names = {name for one in senders for name in (one.address, *phones.spellings(one.phone))}
    locking.lock_names(db, names | incident_locks)
    channels = {channel for channel, _ in events}
    locking.lock_conversations(db, channels, names, provider_ids, message_ids)


def _message(
    db: Connection, vault: Vault, channel: str, event: Inbound, has_buttons: bool, now: float
) -> bool:
    # The unique index settles races; this look-up keeps a replay from touching the contact.
    if erased.is_redelivery(db, vault, channel, event.provider_id):
        return False
    conversation = contacts.find_or_open(db, vault, channel, event.sender, now)
    if not (
        has_buttons or conversation.expects_secret or _is_overtaken(db, conversation.id, event)
    ):
        event = numbered_replies.as_tap(db, conversation.id, event, now)
    if rating := survey_answers.rating_in(db, conversation.id, event):
        return survey_answers.record(db, conversation, event, rating, now)
    text, content = event.text, event.content
    if conversation.expects_secret and text and event.kind != "tap" and not event.echo:
        text, content = MASK, replace(content, sealed=vault.seal(text))
    elif conversation.expects_secret and (content.media or content.file):
        content = replace(content, private=True)
    added = messages.add(
        db,
        conversation,
        now,
        provider_id=event.provider_id,
        author="phone_app" if event.echo else "customer",
        kind=event.kind,
        text=text,
        content=content,
        status="sent" if event.echo else "new",
        due_at=None if event.echo else now,
        sent_at=event.sent_at,
    )
    if added and event.echo:
        assignment.take_over(db, conversation.id, None, now)
    elif added:
        conversations.record_inbound(db, conversation.id, min(event.sent_at, now), now)
        if conversation.active_at and now - conversation.inbound_at > WHATSAPP_WINDOW_SECONDS:
            resume_held(db, conversation.id)
    return bool(added) and not event.echo


def _is_overtaken(db: Connection, conversation_id: int, event: Inbound) -> bool:
    """Whether a reply has left since it was written. A "1" is no answer to a later list."""
    is_late = clock.now() - event.sent_at > LATE_SECONDS
    return is_late and outbox.has_sent_since(db, conversation_id, event.sent_at)


def _receipt(db: Connection, channel: str, event: Receipt) -> None:
    names = channel, event.reference, event.provider_id
    if event.status != "failed":
        outbox.advance(db, *names, event.status, event.error, event.billed)
    elif (reply := outbox.fail(db, *names, event.error, event.billed)) and reply.status == "failed":
        send_failures.record_receipt(db, reply.id, event)


def _amend(db: Connection, vault: Vault, channel: str, event: Amendment) -> None:
    message = messages.by_provider(db, channel, event.provider_id)
    stamp = f"{event.kind}_at"
    if not message or getattr(message.content, stamp) > event.at:
        return
    content = message.content
    setattr(content, stamp, int(event.at))
    changes: messages.Columns = {"content": content}
    if event.kind == "reaction":
        content.reaction = event.text
    elif event.kind == "revoke":
        content.sealed = None
        changes["status"] = "deleted"  # still due: only a worker knows if its turn has begun
    elif content.sealed:
        content.sealed = vault.seal(event.text)
    elif message.text != MASK:
        changes["text"] = event.text
    messages.change(db, message.id, **changes)
    if event.kind != "reaction":
        from bot.store.queries import search

        search.refresh(db, message.id)


def _marketing(
    db: Connection, vault: Vault, channel: str, event: MarketingChoice, now: float
) -> None:
    conversation = contacts.find_or_open(db, vault, channel, event.sender, now)
    if event.at >= conversation.marketing_at:
        conversations.change(
            db, conversation.id, no_marketing=not event.allowed, marketing_at=event.at
        )
