"""Writes rows' messages without running anything, to check them and to show the first."""

import string
from typing import cast

from bot import clock
from bot.campaigns import single_run
from bot.campaigns.audience import Audience
from bot.campaigns.plan import Plan
from bot.channels import templates
from bot.channels.base import OutboundMessage, ProviderError
from bot.conversation.outcome_messages import words_or_templates
from bot.definition.models.tools import ReplyPart
from bot.definition.templating.sandbox import TemplateError
from bot.definition.templating.templates import template
from bot.services import Services
from bot.store.campaigns.campaigns import Sample
from bot.store.campaigns.rows import Row
from bot.store.db.message_content import Option, TemplateMessage
from bot.text import phones
from bot.text.i18n import Text, phrase
from bot.tools import replies
from bot.tools.context import RunContext
from bot.tools.identity.levels import Identity
from bot.tools.journal import Journal
from bot.tools.outcomes import Failed
from bot.tools.run import Run
from bot.tools.template_context import Scope, shown_scope

SAMPLES = 3
# Writing a message costs more than all the rest of a row's check. Past so many rows, it is done
# only for values of a new form, such as 99/99/9999.
ALWAYS_WRITTEN = 5000
MAX_FORMS = 10_000
_FORM = str.maketrans(string.digits + string.ascii_letters, "9" * 10 + "a" * 52)


class Preview:
    def __init__(self, services: Services, plan: Plan) -> None:
        self._plan = plan
        self._count, self._good_forms = 0, set[int]()
        step = plan.step
        has_file = any(
            one.file or not isinstance(one.header, str | None) for one in step.tool.reply
        )
        self._calls = has_file or any(one.request or one.function for one in step.chain)
        self._context = RunContext(
            plan.release,
            services.client,
            services.vault,
            services.limiter,
            cast(Journal, None),  # only a write or a file needs one
            plan.region,
            None,
            Identity(),
            lambda: None,
            plan.channel.settings.bot,
            services,
        )
        self._names = {part.template for part in step.tool.reply if part.template}
        try:
            self._approved = plan.channel.templates() if self._names else []
        except ProviderError:
            self._approved = []

    def check(self, phone: str, run: Run) -> None:
        """Raises `TemplateError` if the row's message needs no API and cannot be written."""
        if self._calls:
            return
        form = hash(tuple((name, str(one).translate(_FORM)) for name, one in run.inputs.items()))
        self._count += 1
        if self._count <= ALWAYS_WRITTEN or form not in self._good_forms:
            self._bubbles(phone, run)
            if len(self._good_forms) < MAX_FORMS:
                self._good_forms.add(form)

    def samples(self, first: list[Row], audience: Audience) -> list[Sample]:
        """The first few of these rows, with the first to get a template and the first not to."""
        closed = audience.closed_windows([row.phone or "" for row in first])
        shown = {*range(min(SAMPLES, len(first))), *map(closed.index, set(closed))}
        return [self._sample(first[place], closed[place]) for place in sorted(shown)]

    def notes(self) -> list[Text]:
        notes: list[Text] = []
        if self._calls:
            notes.append(phrase("What is in {{…}} is filled in from the API as each row is sent."))
        has_window = self._plan.channel.window_seconds != float("inf")
        if has_window and not self._names:
            notes.append(
                phrase("The tool has no template, so it reaches only who has written in 24 hours.")
            )
        elif has_window and any(part.text for part in self._plan.step.tool.reply):
            notes.append(phrase("Who has written in 24 hours gets the text, not the template."))
        unknown = self._names - {one.name for one in self._approved}
        if self._approved and unknown:
            names = ", ".join(sorted(unknown))
            notes.append(phrase("The provider lists no approved template {names}.", names=names))
        return notes

    def _sample(self, row: Row, is_closed: bool) -> Sample:
        try:
            bubbles = self._bubbles(row.phone or "", single_run.run_in(row))
            texts = [self._as_read(one) for one in words_or_templates(bubbles, is_closed)]
        except TemplateError:  # past `ALWAYS_WRITTEN`, a row may not have been tried
            texts = []
        return Sample(row.line, f"+{row.phone}", texts)

    def _bubbles(self, phone: str, given: Run) -> list[OutboundMessage]:
        run = given.afresh()
        run.now, run.phone = clock.now(), phones.normalised(phone)
        return self._sketch(run) if self._calls else self._written(run)

    def _written(self, run: Run) -> list[OutboundMessage]:
        run.results = {one.name: {} for one in self._plan.step.chain}
        outcome = replies.finish(self._context, run, self._plan.step)
        self._context.trace.clear()
        if isinstance(outcome, Failed):
            raise TemplateError(outcome.reason)
        return outcome.reply

    def _sketch(self, run: Run) -> list[OutboundMessage]:
        scope = shown_scope(self._context, run, self._plan.step)
        scope = {name: value for name, value in scope.items() if name not in scope["input"]}
        return [self._sketched(part, scope) for part in self._plan.step.tool.reply]

    def _sketched(self, part: ReplyPart, scope: Scope) -> OutboundMessage:
        options = [Option("", _partly(button.title, scope)) for button in part.buttons]
        bubble = OutboundMessage(_partly(part.text or part.name or "", scope), options)
        if part.template:
            given = part.values
            values = (
                {name: _partly(source, scope) for name, source in given.items()}
                if isinstance(given, dict)
                else [_partly(source, scope) for source in given]
            )
            language = part.language or str(self._plan.region.locale)
            bubble.template = TemplateMessage(part.template, language, values)
            bubble.text = bubble.template.summary
        return bubble

    def _as_read(self, bubble: OutboundMessage) -> str:
        """With a template's own words, if the provider has given them."""
        text, wanted = bubble.text, bubble.template
        for one in self._approved if wanted else ():
            if wanted and (one.name, one.language) == (wanted.name, wanted.language):
                given = wanted.values
                values = (
                    given
                    if isinstance(given, dict)
                    else dict(zip(one.variables, given, strict=False))
                )
                text = templates.filled(one.body, values) if {*one.variables} <= {*values} else text
        buttons = " ".join(f"[{option.title}]" for option in bubble.options)
        return f"{text}\n{buttons}".strip()


def _partly(source: str, scope: Scope) -> str:
    """Fills in each placeholder that needs no API, and leaves the others as they are."""

    def filled(part: str) -> str:
        try:
            return template(part).words(scope)
        except TemplateError:
            return part

    if "{%" in source:
        return filled(source)
    first, *rest = source.split("{{")
    pieces = (piece.partition("}}") for piece in rest)
    return first + "".join(filled("{{" + inside + "}}") + after for inside, _, after in pieces)
