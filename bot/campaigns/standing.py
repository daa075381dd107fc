"""Works out how each row stands from its customer's timeline."""

import itertools
import time

from msgspec.structs import replace

from bot.runs import recipients, tool_runs, workflows
from bot.store.campaigns import rows
from bot.store.campaigns.rows import Row, State
from bot.store.db.database import Connection, Database
from bot.store.db.message_content import OFFER
from bot.store.messaging import write_journal
from bot.store.messaging.messages import Message
from bot.text.i18n import Phrase, Text, phrase
from bot.tools import outcomes

IN_FLIGHT: tuple[State, ...] = ("running", "sending")
ANSWER_SECONDS = 7 * 86400  # as long as a button lasts
BATCH = 500
AWAITS = phrase("it waits for an agent's approval")
HELD: dict[str | None, Text] = {
    "opted_out": recipients.OPTED_OUT,
    "no_marketing": recipients.NO_MARKETING,
    "window_closed": recipients.WINDOW_CLOSED,
    "cancelled": rows.CANCELLED,
}
# A reply's statuses, from the least advanced, with the state of a row that has got no further.
STATES: dict[str, State] = {
    "failed": "failed",
    "held": "skipped",
    "queued": "sending",
    "sending": "sending",
    "sent": "sent",
    "delivered": "delivered",
    "read": "read",
}
_RANK = {status: rank for rank, status in enumerate(STATES)}


def refresh(database: Database, campaign_id: int) -> None:
    """Brings every row up to date with the receipts and answers that have come since."""
    after = 0
    while last := database.read(rows.ids_after, campaign_id, after, BATCH):
        if changed := database.read(rows.with_news, campaign_id, after, last):
            database.write_unsynced(update, changed)
        after = last
        time.sleep(0.0005)  # for the process's other work


def update(db: Connection, changed: list[Row]) -> None:
    for row in changed:
        rows.save(db, row, standing(db, row))


def update_twins(db: Connection, campaign_id: int) -> None:
    """A row that another campaign failed to send may have been replayed or settled since."""
    update(db, rows.failed_twins(db, campaign_id))


def standing(db: Connection, row: Row) -> Row:
    timeline = rows.timeline(db, row)
    if not timeline or timeline[0].id != row.run_id:  # retention took it, or a change of number
        state = "done" if row.state in IN_FLIGHT else row.state
        return replace(row, state=state, reply_id=None, heard_id=None)
    row = _as_shown_by(timeline, row)
    return replace(row, wrote=row.state in rows.UNSENT and _may_have_written(db, timeline[0]))


def _may_have_written(db: Connection, run: Message) -> bool:
    tool_run = tool_runs.tool_run_of(run)
    if run.status in ("awaiting", "failed"):  # an approval or a replay would carry it on
        return True
    keys = [*tool_run.writes, *workflows.writes_begun(tool_run.run)]
    entries = (write_journal.get(db, key) for key in keys)
    return any(not entry or entry.status != "failed" for entry in entries)


def _as_shown_by(timeline: list[Message], row: Row) -> Row:
    run = timeline[0]
    if run.due_at is not None:
        return replace(row, state="running", why=None, reply_id=None)
    if run.status == "awaiting":  # it is looked at again once an agent decides
        return replace(row, state="skipped", why=AWAITS, reply_id=run.id, reply_status=run.status)
    row = replace(row, why=None, reply_id=None)
    outcome = tool_runs.tool_run_of(run).outcome
    if isinstance(outcome, outcomes.Failed) and outcome.key == recipients.UNREACHABLE:
        return replace(row, state="skipped", why=outcome.reason)
    if why := _failure(run, outcome):
        return replace(row, state="failed", why=why)
    if not (replies := replies_in(timeline)):
        return replace(row, state="done")
    last = min(replies, key=lambda reply: _RANK.get(reply.status, 0))
    state = STATES.get(last.status, "failed")
    why = None if state in ("sent", "delivered", "read") else HELD.get(last.error, last.error)
    row = replace(row, state=state, why=why, reply_id=last.id, reply_status=last.status)
    return _with_answer(row, replies, timeline)


def replies_in(timeline: list[Message]) -> list[Message]:
    turn = timeline[0].turn_id if timeline else None
    return [one for one in timeline if turn and one.turn_id == turn and _is_reply(one)]


def step_held_by_limit(row: Row) -> str | None:
    """The step that a quota, a switch or a breaker kept from being called, if the row failed so."""
    why = row.reason
    is_held = isinstance(why, Phrase) and why.id == _not_called("", "").id
    return str(dict(why.values)["tool"]) if is_held and isinstance(why, Phrase) else None


def _not_called(tool: str, why: Text) -> Phrase:
    return phrase("{tool} was not called: {why}", tool=tool, why=why)


def _is_reply(message: Message) -> bool:
    return message.author != "customer" and message.kind not in ("run", "note", "scheduled")


def _with_answer(row: Row, replies: list[Message], timeline: list[Message]) -> Row:
    """An answer is a tap on one of its buttons, or other words before the business's next ones."""
    titles = {one.id: one.title for reply in replies for one in reply.content.options if one.id}
    later = [one for one in timeline if one.id > replies[-1].id]
    read = list(itertools.takewhile(lambda one: one.status != "new", later))
    has_left = any(reply.status in ("sent", "delivered", "read") for reply in replies)
    answered, button, is_latest, followed_by = False, None, True, set[str]()
    for message in read if has_left else ():
        if message.created_at > replies[0].created_at + ANSWER_SECONDS:
            break
        tapped = message.content.button_id
        if message.author != "customer":
            is_latest = is_latest and not _starts_anew(message)
            followed_by.update(one.id for one in message.content.options)
        elif tapped in titles:
            answered, button = True, titles[tapped]  # their last word stands
        elif is_latest and (tapped in followed_by or not tapped.startswith(OFFER)):
            # A template may have buttons of its own, which the tool does not name.
            is_its_own = tapped and tapped not in followed_by and replies[-1].content.template
            answered, button = True, message.text if is_its_own and not titles else button
    is_over = len(timeline) >= rows.MAX_LATER_MESSAGES or any(
        one.created_at > replies[0].created_at + ANSWER_SECONDS for one in read[-1:]
    )
    heard_id = None if is_over else (read or replies)[-1].id
    return replace(row, answered=answered, button=button, heard_id=heard_id)


def _starts_anew(message: Message) -> bool:
    if message.kind == "run":
        tool_run = tool_runs.tool_run_of(message)
        follows = tool_run.in_dialogue or (tool_run.workflow and tool_run.workflow.path)
        return tool_run.deliver and tool_run.origin != "customer" and not follows
    return message.author == "agent" and message.kind == "template"


def _failure(run: Message, outcome: outcomes.Outcome | None) -> Text | None:
    match outcome:
        case outcomes.Done():
            return outcome.reply_error
        case outcomes.Declined():
            return phrase("{tool} was declined", tool=outcome.tool)
        case outcomes.Refused():
            return outcome.text
        case outcomes.Failed(key="unavailable", definite=False):
            return _not_called(outcome.tool, outcome.reason)
        case outcomes.Failed():
            return phrase("{tool}: {why}", tool=outcome.tool, why=outcome.reason)
        case outcomes.Unknown():
            return phrase("{tool} may or may not have been done: see /ops", tool=outcome.tool)
        case _ if run.status == "rejected":
            return phrase("{tool} was declined", tool=run.text)
        case None:
            return phrase("the run kept crashing: see /ops")
        case outcomes.NeedsChoice():
            return phrase("{tool} found several, and nobody can pick one", tool=outcome.tool)
    return phrase("{tool} needs the customer to answer or prove who they are", tool=outcome.tool)
