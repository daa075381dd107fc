"""Replaying, dismissing and settling dead letters. None of it repeats a finished write."""

from collections.abc import Callable, Mapping
from typing import Any, cast

from bot import clock, jsontext
from bot.channels.base import Channel, OutboundMessage
from bot.channels.events import Event, UnparsedEvent
from bot.conversation import assignment, outbox, send_failures
from bot.conversation.state import Reply, State, read_state, state_of
from bot.definition.runtime.texts import Texts
from bot.inbound import intake, raw_payloads
from bot.ops import failed_triggers, unknown_writes
from bot.ops.dead_letters import CRASHED
from bot.runs import tool_runs
from bot.services import Services
from bot.store.db.database import Connection
from bot.store.messaging import conversations, messages, write_journal
from bot.store.messaging.conversations import Conversation
from bot.store.ops import audit, incidents
from bot.store.ops.incidents import Incident
from bot.text import phones
from bot.tools.http.api_call import Answer
from bot.tools.outcomes import Failed
from bot.tools.run import Run

NOT_DONE = "not_done"
OUR_HANDOFFS = (CRASHED, "unknown_write")
REPLAYABLE = ("failed_turn", "failed_send", "unreadable_item")


class ReplayRefused(Exception):
    """Nothing was changed. The message is a key of the console's texts."""


def replay(services: Services, incident_id: int, person: str) -> None:
    incident, channel = _looked_up(services, incident_id)
    if incident.kind == "failed_trigger":
        _close(services, incident, person, "replay", None)
        return
    if incident.kind not in REPLAYABLE:
        raise ReplayRefused("not_replayable")
    if not channel:
        raise ReplayRefused("channel_gone")
    if incident.kind == "unreadable_item":
        _read_again(services, incident, channel)

    def redo(db: Connection, conversation: Conversation) -> None:
        if incident.kind == "failed_turn":
            _take_again(db, incident, conversation)
        elif incident.kind == "failed_send":
            _send_again(db, incident, conversation, channel)

    _close(services, incident, person, "replay", redo)


def dismiss(services: Services, incident_id: int, person: str) -> None:
    incident, _ = _looked_up(services, incident_id)
    if incident.kind == "unknown_write":
        raise ReplayRefused("settle_first")
    _close(services, incident, person, "dismiss", None)


def draft_reply(
    services: Services, incident_id: int, fields: Mapping[str, str]
) -> unknown_writes.Draft:
    """What the customer would be sent if this unknown write were settled as done."""
    incident, channel = _looked_up(services, incident_id)
    conversation = services.database.read(conversations.get, incident.conversation_id or 0)
    if incident.kind != "unknown_write" or not conversation:
        raise ReplayRefused("gone")
    if not channel:
        raise ReplayRefused("channel_gone")
    return unknown_writes.draft(services, incident, conversation, fields)


def settle_write(
    services: Services,
    incident_id: int,
    person: str,
    done: bool,
    tell: bool,
    fields: Mapping[str, str] | None = None,
) -> None:
    """Records whether an unknown write happened, which unblocks its tool for the customer.

    With `tell`, the bot answers them again, and they are sent either that it was not done or the
    tool's own reply, with `fields` for its result. Its `next` or `handoff` follows.
    """
    incident, channel = _looked_up(services, incident_id)
    if incident.kind != "unknown_write":
        raise ReplayRefused("gone")
    tool, release = incident.detail.tool, services.catalog.live()
    title = release.steps[tool].title if tool in release.steps else tool
    bot = channel and release.definition.bots.get(channel.settings.bot)
    if tell and not bot:
        raise ReplayRefused("channel_gone")
    draft = draft_reply(services, incident_id, fields or {}) if done and tell else None
    if draft and not draft.bubbles:
        raise ReplayRefused("no_reply")

    def settle(db: Connection, conversation: Conversation) -> None:
        late = write_journal.get(db, incident.reference).result
        if late and not done:
            raise ReplayRefused("was_done")
        failed = Failed(tool, NOT_DONE, "a person found that it was not done")
        verdict = ("done", late or Answer(draft and draft.result)) if done else ("failed", failed)
        write_journal.end(db, incident.reference, *verdict)
        if draft and failed_triggers.resume_with_reply(db, release, incident.reference):
            return  # or its replay would send the reply again
        if tell and bot and channel:
            not_done = OutboundMessage(Texts(bot)(NOT_DONE, action=title))
            if draft and draft.delivery:
                tool_runs.enqueue(db, conversation, draft.delivery, None)
            else:
                (bubble,) = draft.bubbles if draft else [not_done]
                reply = Reply(bubble, bubble.text, always=True)
                outbox.post(db, conversation, channel, reply, None)
            if (conversation.status, conversation.reason) == ("waiting", "unknown_write"):
                assignment.return_to_bot(db, conversation.id, clock.now())

    _close(services, incident, person, "done" if done else NOT_DONE, settle)


def _looked_up(services: Services, incident_id: int) -> tuple[Incident, Channel[Any] | None]:
    incident = services.database.read(incidents.get, incident_id)
    if not incident or incident.settled_at:
        raise ReplayRefused("gone")
    if owner := services.database.read(conversations.get, incident.conversation_id or 0):
        return incident, services.channels(owner.version).get(owner.channel)
    return incident, services.channels().get(incident.detail.channel)


def _close(
    services: Services,
    incident: Incident,
    person: str,
    verb: str,
    change: Callable[[Connection, Conversation], None] | None,
) -> None:
    """Settles the incident and applies `change`. If two people act at once, one is refused."""
    live = services.catalog.live()

    def store(db: Connection) -> None:
        conversation = conversations.lock(db, incident.conversation_id or 0)
        if not incidents.close(db, incident):
            raise ReplayRefused("gone")
        if incident.kind == "failed_trigger" and (
            refusal := failed_triggers.close(db, live, incident, replays=verb == "replay")
        ):
            raise ReplayRefused(refusal)
        if change and conversation:
            change(db, conversation)
        subject, owner = f"{incident.kind} {incident.id}", incident.conversation_id
        audit.record(db, person, f"incident.{verb}", subject, conversation_id=owner)

    services.database.write(store)
    services.wake()


def _read_again(services: Services, incident: Incident, channel: Channel[Any]) -> None:
    """Parses the kept request again. Items that were stored the first time are skipped."""
    if not incident.detail.delivery:
        raise ReplayRefused("not_replayable")
    delivery = raw_payloads.restore(services.vault, incident.detail.delivery)
    readable: list[tuple[str, Event]] = []
    for owner, event in intake.events_in(services, channel, delivery):
        if not isinstance(event, UnparsedEvent):
            readable.append((owner, event))
        elif intake.kept_item(event) == incident.detail.item:
            raise ReplayRefused("still_unreadable")
    intake.accept(services, readable, channel.has_buttons)


def _send_again(
    db: Connection, incident: Incident, conversation: Conversation, channel: Channel[Any]
) -> None:
    now, message = clock.now(), messages.get(db, int(incident.reference))
    if not message or message.status not in ("failed", "held"):
        return  # a receipt has shown since that it arrived
    if message.kind != "template" and now > channel.window_ends(conversation):
        raise ReplayRefused("window_closed")
    send_failures.send_again(db, message)


def _take_again(db: Connection, incident: Incident, conversation: Conversation) -> None:
    """Restores the turn's last checkpoint and makes its messages due again."""
    now = clock.now()
    if conversation.lease_until > now or (conversation.due_at or now + 1) <= now:
        raise ReplayRefused("busy")
    numbers = phones.spellings(conversation.phone)
    later = write_journal.unsettled_or_after(db, conversation.id, numbers, incident.created_at)
    if later:
        raise ReplayRefused("settle_first" if "unknown" in later else "overtaken")
    statuses = dict(incident.detail.messages)
    if "new" in statuses.values():
        _restore_requests(db, conversation, read_state(incident.detail.state))
    for message_id, status in statuses.items():
        message = messages.get(db, message_id)
        if not message or (message.status, message.error) != ("failed", CRASHED):
            continue
        if message.kind == "run":
            tool_run = tool_runs.tool_run_of(message)
            _forget_undone(db, tool_run.run)
            messages.change(db, message_id, payload=tool_run)
        messages.change(
            db, message_id, status=cast(messages.Status, status), error=None, due_at=now
        )
    conversations.make_due(db, conversation.id, now, now)


def _restore_requests(db: Connection, conversation: Conversation, kept: State) -> None:
    if conversation.status == "waiting" and conversation.reason in OUR_HANDOFFS:
        assignment.return_to_bot(db, conversation.id, clock.now())
    elif conversation.status in ("waiting", "agent"):
        raise ReplayRefused("with_a_person")
    if kept.identity_version != conversation.identity_version and kept.requests:
        raise ReplayRefused("overtaken")
    state = state_of(conversation)
    state.requests = kept.requests
    state.taken, state.replies, state.spent = kept.taken, kept.replies, kept.spent
    for request in state.requests:
        for run in (*request.runs, *(check.run for check in request.verification.checks)):
            _forget_undone(db, run)
    conversations.change(db, conversation.id, state=jsontext.dumps(state))


def _forget_undone(db: Connection, run: Run) -> None:
    """Lets the run make again each write that a person found not to have happened."""
    for tool, key in list(run.keys.items()):
        entry = write_journal.get(db, key)
        if entry.status == "failed" and entry.result["key"] == NOT_DONE:
            del run.keys[tool]
            run.writing = None
