"""`schedule_action`, and listing and cancelling. `deferring` has done the asking."""

import time
from typing import Any

from msgspec import Struct

from bot.store import messages
from bot.store.messages import Message
from bot.tools import deferring
from bot.tools.access import Access
from bot.tools.deferring import KIND
from bot.tools.functions import Job
from bot.tools.run import Run


class Scheduled(Struct, omit_defaults=True):
    """The content of a timeline's row. With no `run`, its text is a reminder."""

    at: float
    version: int
    identity: int  # the conversation's, when it was scheduled
    template: str | None = None
    run: Run | None = None
    access: Access | None = None
    vouches: bool = False
    person: str = ""  # on whose own connections it runs


def no_card(job: Job) -> None:
    return None


def book(job: Job) -> dict[str, Any]:
    caller, conversation, later = job.caller, job.conversation, job.run.prepared
    plan = Scheduled(
        job.run.due_at, caller.release.version, conversation.identity, job.arguments.get("template")
    )
    if later:
        plan.run, plan.access = later, caller.access.frozen()
        plan.vouches, plan.person = caller.vouches, caller.person
    what = caller.release.steps[later.tool].title if later else job.arguments["message"]
    # The write's key makes a second attempt, after a crash, find the first one's row.
    key = f"{KIND}:{job.key}"
    if earlier := job.database.read(messages.by_provider, conversation.channel, key):
        number = earlier.id
    else:
        deferring.check_limits(job)  # a card may have waited past the time
        row = {"author": "bot", "kind": KIND, "status": KIND, "text": what, "model_text": ""}
        row |= {"content": plan, "provider_id": key, "due_at": plan.at}
        number = caller.journal.lease.write(messages.add, conversation, time.time(), **row)
    window = caller.means.channels(conversation.version)[conversation.channel].window_seconds
    closed = plan.at - conversation.inbound_at > window
    return {
        "id": number,
        "at": int(plan.at),
        "what": what,
        "needs_window": closed and not plan.template,
    }


def pending(job: Job) -> list[dict[str, Any]]:
    return [_shown(job, row) for row in deferring.pending(job)]


def cancel(job: Job) -> dict[str, Any]:
    rows, number = deferring.pending(job), job.arguments.get("id")
    key = f"cancelled:{job.key}"
    if earlier := job.database.read(messages.by_provider, job.conversation.channel, key):
        return _shown(job, earlier)
    row = next((row for row in rows if number in (None, row.id)), None)
    if not row:
        raise job.failure("not_found" if rows else "none", "nothing such is scheduled")
    ended = {"status": "cancelled", "due_at": None, "content": {"at": row.content["at"]}}
    job.caller.journal.lease.write(messages.change, row.id, provider_id=key, **ended)
    return _shown(job, row)


def _shown(job: Job, row: Message) -> dict[str, Any]:
    at = int(row.content["at"])
    return {"id": row.id, "at": at, "what": row.text, "line": deferring.line_of(job, row)}
