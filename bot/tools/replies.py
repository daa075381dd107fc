"""Renders a tool's `reply` with its result, and works out what follows it."""

import secrets
from typing import Any

from bot.channels.base import MAX_OPTIONS, OutboundMessage
from bot.definition.models.journeys import Button, FileHeader, Link
from bot.definition.models.tools import ReplyPart
from bot.definition.runtime.coercion import InvalidValues, coerce_all
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.runtime.texts import Texts
from bot.definition.templating.comparisons import holds
from bot.definition.templating.sandbox import Placed, TemplateError
from bot.definition.templating.templates import evaluate, printed, template
from bot.store.db.message_content import OFFER, Attachment, Binding, Option, TemplateMessage
from bot.text.i18n import Text, phrase, text_of
from bot.tools.context import RunContext
from bot.tools.http import escaping
from bot.tools.http.downloads import NoFile, attachment
from bot.tools.outcomes import Done, Failed
from bot.tools.run import Run, StepTrace
from bot.tools.template_context import Scope, filled, reply_scope

MAX_EACH = 10


def finish(context: RunContext, run: Run, step: ResolvedTool) -> Done | Failed:
    result = run.results[step.name]
    renderer = _Renderer(context, run, step)
    try:
        scope = reply_scope(context, run, step, result)
        bubbles, following = renderer.bubbles(scope), renderer.following(scope)
    except TemplateError as error:
        reason = phrase("reply: {why}", why=error)
        context.trace.append(StepTrace(step.name, 0, [], reason))
        if run.keys:
            return Done(step.name, result, [], reason)
        return Failed(step.name, "template", reason)
    if not renderer.missing:
        return Done(step.name, result, bubbles, next=following)
    # The other bubbles may hold what a write gave, such as a reference, so they still go.
    reason = phrase("file: {why}", why=renderer.missing[0])
    context.trace.append(StepTrace(step.name, 0, [], reason))
    if len(bubbles) == len(renderer.missing) and not run.keys:  # there is nothing but notices
        notices = dict.fromkeys(bubble.text for bubble in bubbles)
        return Failed(step.name, "file", reason, text="\n".join(notices))
    return Done(step.name, result, bubbles, reason, following)


class _Renderer:
    def __init__(self, context: RunContext, run: Run, step: ResolvedTool) -> None:
        self.context, self.run, self.step = context, run, step
        self.texts = Texts(context.release.definition.bots[context.bot])
        self.missing: list[Text] = []  # why each file could not be fetched

    def bubbles(self, scope: Scope) -> list[OutboundMessage]:
        tool, bubbles = self.step.tool, []
        for part in tool.reply:
            for own in _scopes(part, scope):
                bubble = self._bubble(part, own)
                try:
                    bubble.file = self._file(part, own)
                except NoFile as error:
                    self.missing.append(text_of(error))
                    bubbles.append(OutboundMessage(self.texts("file_not_sent", name=error.name)))
                    if bubble.template:  # the provider takes none without its header
                        continue
                if bubble.text or bubble.file:
                    self._add_buttons(bubble, part.buttons, own)
                    bubbles.append(bubble)
        if tool.reply and not (bubbles or tool.next):
            raise TemplateError(phrase("it came out empty"))
        return bubbles

    def following(self, scope: Scope) -> Run | None:
        """The run that the first `next` rule to hold starts."""
        rule = next((one for one in self.step.tool.next if _holds(one, scope)), None)
        if not rule:
            return None
        inputs = self._values(rule.tool, rule, scope)
        return Run(rule.tool, inputs, bound=list(inputs))

    def _bubble(self, part: ReplyPart, scope: Scope) -> OutboundMessage:
        bubble = OutboundMessage(template(part.text or "").words(scope))
        if part.template:
            values: Any = part.values
            if isinstance(values, dict):
                values = {name: template(source).words(scope) for name, source in values.items()}
            else:
                values = [template(source).words(scope) for source in values]
            approved = TemplateMessage(
                part.template, part.language or str(self.context.region.locale), values
            )
            if isinstance(part.header, str):
                approved.header = template(part.header).words(scope)
            bubble = OutboundMessage(approved.summary, template=approved)
        return bubble

    def _file(self, part: ReplyPart, scope: Scope) -> Attachment | None:
        if isinstance(part.header, FileHeader):
            part = ReplyPart(file=part.header.file, name=part.header.name)
        return attachment(self.context, self.run, self.step, part, scope) if part.file else None

    def _add_buttons(self, bubble: OutboundMessage, buttons: list[Button], scope: Scope) -> None:
        shown = [button for button in buttons if _holds(button, scope)][:MAX_OPTIONS]
        token, identity = secrets.token_hex(6) if shown else "", self.context.identity
        for number, button in enumerate(shown):
            option = Option("", template(button.title).words(scope))
            if button.tool:
                option.id = f"{OFFER}{token}:{number}"
                inputs = self._values(button.tool, button, scope)
                binding = Binding(
                    "bound", button.tool, inputs, identity.account_picks, bound=list(inputs)
                )
                if identity.account and identity.account.inputs:
                    binding.account = {identity.account.tool: identity.account.inputs}
                bubble.bindings[option.id] = binding
            elif button.url:
                option.url = _address(button.url, scope)
            else:
                option.code = template(button.code or "").words(scope)
            bubble.options.append(option)
        if shown:
            bubble.options_label = self.texts("button_options")

    def _values(self, tool: str, link: Link, scope: Scope) -> dict[str, Any]:
        # A file is passed on as it is stored.
        files = {
            name: self.run.inputs[name]
            for name, one in self.step.parameters.items()
            if one.type == "file" and name in self.run.inputs
        }
        scope = scope | files | {"input": scope["input"] | files}
        try:
            return coerce_all(
                self.context.release.steps[tool].parameters, filled(link.values, scope)
            )
        except InvalidValues as error:
            raise TemplateError(phrase("{what} {why}", what=f"{tool}:", why=str(error))) from None


def _holds(link: Link, scope: Scope) -> bool:
    return not link.when or holds(evaluate(link.when, scope))


def _scopes(part: ReplyPart, scope: Scope) -> list[Scope]:
    if not part.each:
        return [scope]
    items = evaluate(part.each, scope)
    if not isinstance(items, list):
        raise TemplateError(phrase("`each` is not a list"))
    return [scope | {"item": item} for item in items[:MAX_EACH]]


def _address(source: str, scope: Scope) -> str:
    """An API's own link is whole. Within a written address, a value is escaped."""
    pieces = template(source).pieces(scope)
    is_whole = len(pieces) == 1 and isinstance(pieces[0], Placed)
    url = escaping.url([printed(pieces[0].value)] if is_whole else pieces)  # type: ignore[attr-defined]
    if not url.startswith(("https://", "http://")):
        raise TemplateError(phrase("a button's address must begin with https://"))
    return url
