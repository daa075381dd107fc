"""The words for an outcome that ends a run."""

from bot.channels.base import Bubble
from bot.definition.steps import Step
from bot.definition.texts import Texts
from bot.tools.outcomes import (
    Declined,
    Done,
    Failed,
    NeedsLevel,
    NeedsPhone,
    Outcome,
    Refused,
    Unknown,
)

# Failures that have a built-in text of their own.
EXPLAINED = {
    "not_found": "not_found",
    "404": "not_found",
    "expired": "expired",
    "unavailable": "unavailable",
}


def result_bubbles(texts: Texts, step: Step, done: Done) -> list[Bubble]:
    return done.reply or [Bubble(texts("done", action=step.title))]


def failure_text(texts: Texts, outcome: Outcome) -> str:
    match outcome:
        case Refused():
            return outcome.text or texts("failed")
        case Failed():
            return outcome.text or texts(EXPLAINED.get(outcome.key, "failed"))
        case Declined():
            return texts(outcome.why)
        case NeedsLevel() | NeedsPhone():
            return texts("not_verified")
        case Unknown():
            return texts("unknown_outcome")
    return texts("failed")
