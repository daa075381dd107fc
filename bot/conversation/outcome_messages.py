"""The messages that tell a customer how a tool run ended."""

from collections.abc import Collection, Mapping
from typing import Any

from msgspec.structs import replace

from bot import clock
from bot.channels.base import OutboundMessage
from bot.conversation.turn import Turn
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.runtime.texts import Texts
from bot.nlu.parse.labels import is_shown_in
from bot.store.db.message_content import TemplateMessage
from bot.tools.identity.levels import Identity
from bot.tools.outcomes import (
    Declined,
    Done,
    Failed,
    NeedsApproval,
    NeedsLevel,
    NeedsPhone,
    Outcome,
    Refused,
    Unknown,
)
from bot.tools.run import Run

# Failures that have a built-in text of their own.
EXPLAINED = {
    "not_found": "not_found",
    "404": "not_found",
    "expired": "expired",
    "not_connected": "not_connected",
    "unavailable": "unavailable",
}
WINDOW_MARGIN_SECONDS = 60
MAX_VARIABLE_CHARACTERS = 800  # of the 1,024 that a template's body may have


def result_messages(
    texts: Texts, step: ResolvedTool, done: Done, identity: Identity
) -> list[OutboundMessage]:
    if not done.reply and (step.tool.next or step.tool.handoff) and not step.tool.writes:
        return []
    bubbles = done.reply or [OutboundMessage(texts("done", action=step.title))]
    return with_account(texts, step, identity, bubbles)


def with_account(
    texts: Texts,
    step: ResolvedTool,
    identity: Identity,
    bubbles: list[OutboundMessage],
    typed: Collection[Any] = (),
) -> list[OutboundMessage]:
    """For a customer with several accounts, heads the messages with the one that they are about.

    A value that they `typed` does not say which it is, though it may have a word of its label.
    """
    first = bubbles[0]
    for tool, label in identity.account_picks.items() if step.level != "none" else ():
        others = [one for one in identity.accounts.get(tool, []) if one != label]
        said = "\n".join(bubble.text for bubble in bubbles)
        for value in typed:
            said = said.replace(value, "") if isinstance(value, str) else said
        if others and not first.template and not is_shown_in(label, others, said):
            first = replace(first, text=f"{texts('heading', label=label)}\n{first.text}".strip())
    return [first, *bubbles[1:]]


def writes_made(
    texts: Texts, steps: Mapping[str, ResolvedTool], run: Run, reported: Collection[str] = ()
) -> list[str]:
    """Returns a line for each write that a stopped chain did make, so none is asked again."""
    made = [
        steps[name] for name, key in run.keys.items() if name in run.results and key not in reported
    ]
    return [texts("done", action=step.title) for step in made if step.tool.grants == "none"]


def failure_text(texts: Texts, outcome: Outcome) -> str:
    match outcome:
        case Refused():
            return outcome.text or texts("failed")
        case Failed():
            return outcome.text or texts(EXPLAINED.get(outcome.key, "failed"))
        case Declined(why="repeated" | "withdrawn"):
            return texts("cancelled")
        case Declined():
            return texts(outcome.why)
        case NeedsLevel() | NeedsPhone():
            return texts("not_verified")
        case Unknown():
            return texts("unknown_outcome")
    return texts("failed")


def words_or_templates(bubbles: list[OutboundMessage], is_closed: bool) -> list[OutboundMessage]:
    return [bubble for bubble in bubbles if bool(bubble.template) == is_closed] or bubbles


def within_window(
    turn: Turn, bubbles: list[OutboundMessage], template: str | None
) -> list[OutboundMessage]:
    """Returns the messages in a form that the channel takes now.

    Once the window has closed, their text goes in `template`'s one variable, if it fits. With no
    `template`, the reply's own templates are sent in place of the rest.
    """
    ends = turn.channel.window_ends(turn.lease.conversation)
    is_closed = clock.now() + WINDOW_MARGIN_SECONDS >= ends
    if not template or not is_closed:
        return words_or_templates(bubbles, is_closed)
    plain = [bubble for bubble in bubbles if not bubble.template and not bubble.file]
    # A variable may hold no line break, and a mere space would run two figures together.
    lines = [" ".join(line.split()) for bubble in plain for line in bubble.text.splitlines()]
    text = " · ".join(filter(None, lines))
    if not 0 < len(text) <= MAX_VARIABLE_CHARACTERS:
        return bubbles
    carrier = OutboundMessage(text, template=TemplateMessage(template, turn.bot.locale, [text]))
    return [carrier, *(bubble for bubble in bubbles if bubble not in plain)]


def add_restore_warning(card: NeedsApproval, texts: Texts) -> None:
    """Adds to an agent's card that the write may have been done before a restore."""
    warning = texts("may_be_done")
    if warning not in (card.text or ""):
        card.text = f"{warning}\n{card.text or ''}".strip()
