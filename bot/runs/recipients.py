"""Whether a customer would get what a campaign or a trigger has to say.

It is asked before anything is written, so that no write is made for somebody who is never told.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any

from bot import clock
from bot.channels.base import Channel, SendFailed
from bot.conversation.outcome_messages import WINDOW_MARGIN_SECONDS
from bot.conversation.turn import Turn
from bot.definition.models.tools import ReplyPart
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.versions.catalog import Release
from bot.runs import workflows
from bot.store.db.message_content import TemplateMessage
from bot.store.messaging.conversations import Conversation
from bot.text.i18n import Text, phrase
from bot.tools.outcomes import Failed
from bot.tools.run import Run

UNREACHABLE = "unreachable_customer"  # the key of a run's failure
OPTED_OUT = phrase("they opted out")
NO_MARKETING = phrase("they stopped marketing messages")
WINDOW_CLOSED = phrase("they have not written in 24 hours, and the tool has no template")
NEVER_WROTE = phrase("they have never written, and this channel cannot write first")
IsMarketing = Callable[[ReplyPart], bool]


@dataclass
class Speech:
    """All that a run may say, on any branch of `next`, and whether it may write."""

    replies: list[list[ReplyPart]] = field(default_factory=list)
    in_words: str | None = None  # a tool that says or asks what no template carries
    writes: bool = False

    @property
    def is_silent(self) -> bool:
        return not self.replies and not self.in_words

    def templates(self, is_closed: bool) -> list[ReplyPart]:
        """Those that would be sent. In an open window, a tool's words go in their place."""
        return [
            part
            for reply in self.replies
            if is_closed or all(one.template for one in reply)
            for part in reply
            if part.template
        ]


def speech_of(
    release: Release, first: ResolvedTool, given: Collection[str], is_workflow: bool
) -> Speech:
    """`given` are the parameters that have a value. Only a workflow follows `next` unattended."""
    speech, seen, waiting = Speech(), set[str](), [(first, given)]
    while waiting:
        step, given = waiting.pop(0)
        reply = step.tool.reply
        asks = step.lacks(given) or workflows.needs_proof(step)
        if asks or (reply and not any(part.template for part in reply)):
            speech.in_words = speech.in_words or step.name
        if step.name not in seen:
            seen.add(step.name)
            speech.replies += [reply] if reply else []
            speech.writes |= step.may_write
            rules = step.tool.next if is_workflow else ()
            waiting += [(release.steps[rule.tool], rule.values) for rule in rules]
    return speech


def is_closed(channel: Channel[Any], conversation: Conversation | None, at: float) -> bool:
    """Whether only a template would reach them at that time."""
    ends = channel.window_ends(conversation) if conversation else channel.window_seconds
    return at + WINDOW_MARGIN_SECONDS >= ends


def obstacle(
    speech: Speech,
    channel: Channel[Any],
    conversation: Conversation | None,
    at: float,
    is_marketing: IsMarketing | None = None,
) -> Text | None:
    """Why they would not get all of it. `is_marketing` asks the provider, so it may be left out."""
    if conversation and conversation.opted_out:
        return OPTED_OUT
    if not conversation and not channel.writes_first:
        return NEVER_WROTE
    closed = is_closed(channel, conversation, at)
    if closed and speech.in_words:
        return phrase(
            "they have not written in 24 hours, and {tool} has no template", tool=speech.in_words
        )
    if is_marketing and conversation and conversation.no_marketing:
        return NO_MARKETING if any(map(is_marketing, speech.templates(closed))) else None
    return None


def template_of(part: ReplyPart, locale: object) -> TemplateMessage:
    """Its name and language, with no values."""
    return TemplateMessage(part.template or "", part.language or str(locale), [])


def stop_before_writes(turn: Turn, run: Run, is_workflow: bool) -> Failed | None:
    """The last look, before a step that has written nothing: it may have waited, or be a replay."""
    runs = workflows.callers(run)
    if any(one.keys or any(task.written for task in one.tasks.values()) for one in runs):
        return None
    run = runs[0]
    given, channel = {*run.inputs, *run.sealed}, turn.channel
    speech = speech_of(turn.release, turn.release.steps[run.tool], given, is_workflow)
    if speech.is_silent or not speech.writes:  # the outbox judges a message as it leaves
        return None

    def is_marketing(part: ReplyPart) -> bool:
        return channel.is_marketing(template_of(part, turn.texts.region.locale))

    try:
        why = obstacle(speech, channel, turn.lease.conversation, clock.now(), is_marketing)
    except SendFailed as error:
        return Failed(run.tool, "channel", turn.release.redactor(error.reason))
    return Failed(run.tool, UNREACHABLE, why) if why else None
