"""A tool's result in the words of its `reply`."""

from typing import Any

from bot.channels.base import Approved, Bubble
from bot.definition.steps import Step
from bot.definition.templates import TemplateError, template
from bot.definition.texts import Texts
from bot.tools.caller import Caller
from bot.tools.downloads import NoFile, attachment
from bot.tools.outcomes import Done, Failed
from bot.tools.run import Run, StepTrace
from bot.tools.scopes import reply_scope


def finish(caller: Caller, run: Run, step: Step) -> Done | Failed:
    result = run.results[step.name]
    missing: list[str] = []
    try:
        bubbles = _bubbles(caller, run, step, result, missing)
    except TemplateError as error:
        reason = f"reply: {error}"
        caller.trace.append(StepTrace(step.name, 0, [], reason))
        if run.keys:
            return Done(step.name, result, [], reason)
        return Failed(step.name, "template", reason)
    if not missing:
        return Done(step.name, result, bubbles)
    # The other bubbles may hold what a write gave, such as a reference, so they still go.
    reason = f"file: {missing[0]}"
    caller.trace.append(StepTrace(step.name, 0, [], reason))
    notice = Texts(caller.release.definition.bots[caller.bot])("file_not_sent")
    if not bubbles and not run.keys:
        return Failed(step.name, "file", reason, text=notice)
    return Done(step.name, result, [*bubbles, Bubble(notice)], reason)


def _bubbles(caller: Caller, run: Run, step: Step, result: Any, missing: list[str]) -> list[Bubble]:
    """Why each file could not be fetched goes in `missing`."""
    scope = reply_scope(caller, run, step, result)

    def words(source: str) -> str:
        return template(source).words(scope)

    bubbles = []
    for part in step.tool.reply:
        if part.template:
            values: list[str] | dict[str, str]
            if isinstance(part.values, dict):
                values = {name: words(source) for name, source in part.values.items()}
            else:
                values = [words(source) for source in part.values]
            approved = Approved(part.template, part.language or str(caller.place.locale), values)
            bubbles.append(Bubble(approved.summary, template=approved))
        elif part.file:
            caption = words(part.text or "")
            try:
                bubbles.append(Bubble(caption, file=attachment(caller, run, step, part, scope)))
            except (NoFile, TemplateError) as error:
                missing.append(str(error))
                bubbles += [Bubble(caption)] if caption else []
        elif text := words(part.text or ""):
            bubbles.append(Bubble(text))
    if step.tool.reply and not bubbles and not missing:
        raise TemplateError("it came out empty")
    return bubbles
