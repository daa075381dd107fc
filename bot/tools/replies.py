"""A tool's result in the words of its `reply`."""

from typing import Any

from bot.channels.base import Approved, Bubble
from bot.definition.steps import Step
from bot.definition.templates import TemplateError, template
from bot.tools.caller import Caller
from bot.tools.outcomes import Done, Failed
from bot.tools.run import Run, StepTrace
from bot.tools.scopes import reply_scope


def finish(caller: Caller, run: Run, step: Step) -> Done | Failed:
    result = run.results[step.name]
    try:
        bubbles = _bubbles(caller, run, step, result)
    except TemplateError as error:
        reason = f"reply: {error}"
        caller.trace.append(StepTrace(step.name, 0, [], reason))
        if run.keys:
            return Done(step.name, result, [], reason)
        return Failed(step.name, "template", reason)
    return Done(step.name, result, bubbles)


def _bubbles(caller: Caller, run: Run, step: Step, result: Any) -> list[Bubble]:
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
            shown = values.values() if isinstance(values, dict) else values
            bubbles.append(Bubble(" · ".join([part.template, *shown]), template=approved))
        elif text := words(part.text or ""):
            bubbles.append(Bubble(text))
    if step.tool.reply and not bubbles:
        raise TemplateError("it came out empty")
    return bubbles
