"""Tries an idempotent write that met an outage again, under the same key, for up to an hour."""

import random
from typing import Any

from bot import clock
from bot.definition.runtime.texts import Texts
from bot.text.i18n import phrase, text_of
from bot.tools import write_once
from bot.tools.context import RunContext
from bot.tools.limits.limiter import LimitExceeded
from bot.tools.outcomes import Failed, Outcome, Pending, Unknown
from bot.tools.run import Run
from bot.tools.runner import advance

PATIENCE_SECONDS = 3600
FIRST_PAUSE, LONGEST_PAUSE = 10.0, 60.0
NEVER_SENT = "never_sent"  # the failure of a write that could not leave in that time


def pause(tries: int) -> float:
    """The seconds until the next try. They vary, so that an outage's writes do not go at once."""
    return min(LONGEST_PAUSE, FIRST_PAUSE * (1 + tries / 2)) * random.uniform(0.5, 1)


def attempt(context: RunContext, run: Run, queues: bool) -> Outcome:
    """Advances the run. With `queues`, it waits for another run's pending write to end."""
    if run.writing and (entry := context.journal.entry(run.keys[run.writing])).status == "pending":
        # Judged before the call: after long downtime, the API may have forgotten the key.
        if clock.now() > entry.created_at + PATIENCE_SECONDS:
            if entry.is_unsent:
                return _drop(context, run, entry)
            why = phrase("still pending after an hour")
            return write_once.give_up(context, run, run.writing, why)
        try:
            context.limiter.check_switch(context.release.steps[run.writing])
        except LimitExceeded as stopped:
            return Pending(run.writing, text_of(stopped))
    outcome = advance(context, run)
    is_blocked = isinstance(outcome, Pending) and not run.writing and not queues
    return Unknown(outcome.tool) if is_blocked else outcome


def handoff_reason(outcome: Outcome) -> str | None:
    """Why the customer of a run that ended so needs a person, if they do."""
    if isinstance(outcome, Unknown):
        return "unknown_write"
    return NEVER_SENT if isinstance(outcome, Failed) and outcome.key == NEVER_SENT else None


def _drop(context: RunContext, run: Run, entry: Any) -> Failed:
    """Ends a write that never left, of which there is nothing for a person to settle."""
    texts = Texts(context.release.definition.bots[context.bot])
    failed = Failed(entry.tool, NEVER_SENT, entry.why)
    failed.text = texts("not_done", action=context.release.steps[entry.tool].title)
    context.journal.end(entry.key, entry.tool, "failed", failed)
    run.writing = None
    return failed
