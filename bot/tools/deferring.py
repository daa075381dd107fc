"""A tool that is to run later goes through the gate now, while the customer can answer.

The scheduler's run turns into that tool's run until only its own call is left, and then back.
"""

import copy
import re
import time
from datetime import date, datetime, timedelta
from datetime import time as clock

from bot.definition import formats
from bot.definition.parameters import WrongValues, typed_all
from bot.definition.steps import Step
from bot.definition.texts import Texts
from bot.store import messages
from bot.store.messages import Message
from bot.tools.caller import Caller
from bot.tools.functions import Job
from bot.tools.outcomes import NeedsApproval, NeedsValue, Outcome, Stopped
from bot.tools.run import Run

BOOK, CANCEL = "schedule.book", "schedule.cancel"
KIND = "scheduled"  # of the timeline's row, and its status until it is done or cancelled
MAX_PENDING = 10
MAX_DAYS = 90
MAX_MESSAGE_CHARACTERS = 700


class Turned(Exception):
    """The run is now another tool's."""


def before_call(caller: Caller, run: Run, step: Step) -> None:
    """For a step that the gate has cleared."""
    if run.scheduler and step.name == run.tool:
        scheduler, run.scheduler = run.scheduler, None
        scheduler.prepared = _prepared(run, step)
        _become(run, scheduler)
    elif step.function == CANCEL:
        _ask_which(Job(caller, run, step))
    elif step.function == BOOK and not run.prepared:
        job = Job(caller, run, step)
        later = _run_for_later(job) if "tool" in job.arguments else None
        if not later and "message" not in job.arguments:
            raise _asking(job, "message")
        run.due_at = _moment(job)
        check_limits(job)
        if later:
            later.scheduler = copy.copy(run)
            _become(run, later)


def dated(caller: Caller, run: Run, outcome: Outcome) -> Outcome:
    """A card for later says when."""
    if run.scheduler and isinstance(outcome, NeedsApproval):
        texts = Texts(caller.release.definition.bots[caller.bot])
        when = when_text(caller, run.scheduler.due_at)
        if outcome.text:
            outcome.text += f"\n{texts('scheduled_for')}: {when}"
        else:
            outcome.values = {texts("scheduled_for"): when} | outcome.values
    return outcome


def when_text(caller: Caller, at: float) -> str:
    moment = datetime.fromtimestamp(at, caller.place.zone)
    return f"{formats.day(caller.place, moment, 'full')}, {moment:%H:%M}"


def pending(job: Job) -> list[Message]:
    work = job.database.read(messages.work, job.conversation.id)
    return sorted((one for one in work if one.kind == KIND), key=lambda one: one.due_at)


def line_of(job: Job, row: Message) -> str:
    return f"#{row.id} · {when_text(job.caller, float(row.content['at']))} · {row.text}"


def check_limits(job: Job) -> None:
    if job.run.due_at <= time.time():
        raise job.failure("past", "the time has passed")
    if len(job.arguments.get("message", "")) > MAX_MESSAGE_CHARACTERS:
        raise job.failure("too_long", "the message is too long", most=MAX_MESSAGE_CHARACTERS)
    if job.conversation.opted_out:
        raise job.failure("opted_out", "the customer has opted out")
    if len(pending(job)) >= MAX_PENDING:
        raise job.failure("too_many", "too much is scheduled", most=MAX_PENDING)


def _run_for_later(job: Job) -> Run:
    name, release = job.arguments["tool"], job.caller.release
    own = release.definition.bots[job.caller.bot].tools
    if name not in own or not release.steps[name].is_offered(job.caller.access.level):
        raise job.failure("not_schedulable", "the bot has no such tool")
    step = release.steps[name]
    if reason := _unfit(job.caller, step):
        raise job.failure("not_schedulable", f"{name} {reason}")
    visible = {key: one for key, one in step.parameters.items() if not one.sensitive}
    try:
        return Run(name, typed_all(visible, job.arguments.get("arguments", {})))
    except WrongValues as error:
        raise job.failure("not_schedulable", str(error)) from None


def _unfit(caller: Caller, step: Step) -> str | None:
    # Leave to run the scheduler is not leave to run every tool.
    is_staff = caller.release.definition.bots[caller.bot].staff
    by_agent = (caller.person or caller.vouches) and not is_staff
    if caller.consents or (by_agent and not step.tool.for_agents):
        return "can be scheduled only from a chat"
    if step.function in (BOOK, CANCEL) or step.tool.grants != "none":
        return "needs the customer there"
    if any(one.tool.writes and one.tool.grants == "none" for one in step.before):
        return "requires a write, which would happen now"
    return None if step.tool.writes or step.tool.reply else "has no reply to send"


def _prepared(run: Run, step: Step) -> Run:
    """What was approved is sent as it was shown. Anything else looks its facts up afresh."""
    if step.name in run.approved:
        run.approved, run.keys = [step.name], {}
        return copy.copy(run)
    return Run(run.tool, run.inputs, run.sealed)


def _moment(job: Job) -> float:
    given, now = job.arguments, job.caller.place.now()
    if "in_minutes" in given:
        seconds: float = 60 * max(0, min(given["in_minutes"], 10**9))
    elif "time" not in given:
        raise _asking(job, "time" if "date" in given else "date")
    else:
        hour = _clock(given["time"])
        next_day = now.date() + timedelta(days=hour <= now.time())
        day = date.fromisoformat(given["date"]) if "date" in given else next_day
        seconds = datetime.combine(day, hour, now.tzinfo).timestamp() - now.timestamp()
    if seconds > MAX_DAYS * 24 * 3600:
        raise job.failure("too_far", "the time is too far ahead", most=MAX_DAYS)
    return round(now.timestamp() + seconds) if seconds > 0 else 0


def _clock(text: str) -> clock:
    hour, minute, *_ = [*map(int, re.findall(r"\d+", text)), 0]
    words = text.lower()
    if re.search(r"noche|noite|night", words):
        hour = hour % 12 + 12 * (hour % 12 >= 6)
    elif re.search(r"(?<![a-z])p\.? ?m\b|tarde|afternoon|evening", words):
        hour = hour % 12 + 12
    elif hour == 12 and re.search(r"(?<![a-z])a\.? ?m\b|madrugada", words):
        hour = 0
    return clock(hour, minute)


def _ask_which(job: Job) -> None:
    if "id" not in job.arguments and len(rows := pending(job)) > 1:
        raise _asking(job, "id", [line_of(job, row) for row in rows])


def _asking(job: Job, name: str, lines: list[str] | None = None) -> Stopped:
    if name not in job.step.tool.parameters:
        return job.failure("template", f"{name} is pinned to nothing, but is needed")
    question = [*(lines or []), job.step.tool.parameters[name].ask or name]
    return Stopped(NeedsValue(job.step.name, name, "\n".join(question)))


def _become(run: Run, other: Run) -> None:
    """In place, since whoever stores the run holds this very object."""
    for field in Run.__struct_fields__:
        setattr(run, field, getattr(other, field))
    raise Turned
