"""The checks on triggers, and on the tasks that a model does."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import ValidationError

from bot.definition.checks.templates import check_template
from bot.definition.models.bots import Bot
from bot.definition.models.definition import Definition
from bot.definition.models.errors import Issue, Path, suggestion
from bot.definition.models.expand_builtins import reach
from bot.definition.models.fields import placeholder
from bot.definition.models.tools import Parameter, Tool
from bot.definition.models.triggers import Trigger
from bot.definition.runtime.coercion import InvalidValue, coerce
from bot.definition.runtime.resolved_tools import ResolvedTool, resolve_tools
from bot.definition.templating.sandbox import TemplateError
from bot.definition.templating.templates import expression, templates_in
from bot.text.i18n import phrase

# For each type: the keys that it must have, those that it may, and what its templates read.
REQUIRED = {"webhook": "secret", "schedule": "cron"}
OPTIONAL = {"webhook": ("signature", "id", "phone"), "schedule": ("each", "phone"), "closed": ()}
NAMES = {"webhook": ("body", "headers"), "schedule": (), "closed": ("conversation", "phone")}
TASK = "model.task"


def trigger_issues(definition: Definition) -> Iterator[Issue]:
    tasks = {name: tool for name, tool in definition.tools.items() if tool.uses == TASK}
    steps = resolve_tools(definition) if definition.triggers or tasks else {}
    for name, trigger in definition.triggers.items():
        found = [*_keys(definition, trigger), *_templates(definition, trigger)]
        if {trigger.tool, trigger.each or trigger.tool} <= steps.keys():  # else reported elsewhere
            try:
                found += [*_values(trigger, steps[trigger.tool]), *_fit(trigger, steps)]
            except TemplateError:  # reported with the template
                continue
        yield from (replace(one, path=("triggers", name, *one.path)) for one in found)
    for name in tasks:
        for one in (*_wiring(steps, name), *_returns(tasks[name]), *_prompt(steps[name])):
            yield replace(one, path=("tools", name, "auto_parameters", *one.path))


def _keys(definition: Definition, trigger: Trigger) -> Iterator[Issue]:
    kind = trigger.type
    for key in ("secret", "signature", "id", "phone", "cron", "each"):
        is_set = bool(str(getattr(trigger, key) or "").strip())
        if key == REQUIRED.get(kind) and not is_set:
            yield Issue((key,), phrase("This is required. Add it."))
        elif is_set and key not in (REQUIRED.get(kind), *OPTIONAL[kind]):
            yield Issue((key,), phrase("A {type} trigger has none. Remove it.", type=kind))
    if trigger.cron:
        from bot.definition.runtime import cron

        if not cron.is_valid(trigger.cron):
            remedy = phrase('Write minute, hour, day, month and weekday, such as "0 18 * * 1-5".')
            yield Issue(("cron",), remedy)
    channel = definition.channels.get(trigger.channel_among(definition.channels) or "")
    if not definition.bots:
        yield Issue((), phrase("A trigger needs a bot, for its locale. Add one."))
    elif trigger.phone and channel and channel.type == "web":
        yield Issue(("phone",), phrase("No channel can send it. Add one for WhatsApp or SMS."))


def _templates(definition: Definition, trigger: Trigger) -> Iterator[Issue]:
    known = {"now", *NAMES[trigger.type], *(["item"] if trigger.each else [])}
    hidden = dict.fromkeys(definition.secrets, phrase("Secrets exist only in requests."))
    if trigger.secret:
        yield from check_template(("secret",), trigger.secret, definition.secrets)
    if trigger.when:
        yield from check_template(("when",), trigger.when, known, (), hidden, expression)
    for path, text in templates_in(trigger.model_dump(include={"id", "phone", "values"})):
        yield from check_template(path, text, known, (), hidden)
    if trigger.id and "{" not in trigger.id:
        remedy = phrase("Every event would be a repeat. Write it as {{{{body.id}}}}.")
        yield Issue(("id",), remedy)


def _values(trigger: Trigger, step: ResolvedTool) -> Iterator[Issue]:
    for key, value in trigger.values.items():
        if key not in step.parameters:
            remedy = suggestion(key, step.parameters, phrase("Remove it."))
            yield Issue(
                ("with", key),
                phrase("{name} has no such parameter. {remedy}", name=step.name, remedy=remedy),
            )
        elif "{{" not in str(value) and "{%" not in str(value):
            try:
                coerce(step.parameters[key], value)
            except InvalidValue as error:
                yield Issue(("with", key), phrase("This value {error}.", error=error))
    needed = [key for key, one in step.parameters.items() if one.required]
    if trigger.type != "closed" and (missing := [k for k in needed if k not in trigger.values]):
        yield Issue(
            ("with",), phrase("Nobody will be asked. Give {names}.", names=", ".join(missing))
        )


def _fit(trigger: Trigger, steps: dict[str, ResolvedTool]) -> Iterator[Issue]:
    step = steps[trigger.tool]
    if step.level == "verified" or any(one.tool.sends_code for one in step.chain):
        remedy = phrase(
            "{name} needs a verified customer. Send a button that leads to it.", name=step.name
        )
        yield Issue(("tool",), remedy)
    is_personal = step.tool.handoff or any("phone" in one.needs for one in step.chain)
    if not trigger.has_customer and (trigger.each or is_personal):
        yield Issue(("phone",), phrase("This is required. Add it."))
    if trigger.each:
        source = steps[trigger.each]
        has_needs = any(one.tool.choose or "phone" in one.needs for one in source.chain)
        if source.may_write or source.lacks(()) or source.level != "none" or has_needs:
            remedy = phrase("Name a read that needs no value, no pick and no customer.")
            yield Issue(("each",), remedy)
        if not step.tool.reply:
            yield Issue(("tool",), phrase("A campaign's tool needs a `reply`. Add one."))
    tools = step.definition.tools
    for name in sorted(reach(tools, Bot.model_construct(tools=[step.name]))):
        if steps[name].function == "schedule.book" and "tool" in tools[name].parameters:
            remedy = phrase(
                "Through {name}, outside text could choose a tool. Pin its `tool`.", name=name
            )
            yield Issue(("tool",), remedy)


def _wiring(steps: dict[str, ResolvedTool], name: str) -> Iterator[Issue]:
    for wired in steps[name].tool.wired:
        if wired not in steps:
            remedy = suggestion(
                wired, steps, phrase("Define it under `{section}`.", section="tools")
            )
            message = phrase(
                "There is no {section} {target}. {remedy}",
                section=phrase("tool"),
                target=wired,
                remedy=remedy,
            )
            yield Issue(("tools",), message)
        elif any(
            one.tool.uses == TASK or one.function == "schedule.book" for one in steps[wired].chain
        ):
            remedy = phrase("{name} would lead the model to other tools. Use `next`.", name=wired)
            yield Issue(("tools",), remedy)


def _returns(tool: Tool) -> Iterator[Issue]:
    fields = tool.auto_parameters.get("returns")
    for name, field in fields.items() if isinstance(fields, dict) else ():
        path: Path = ("returns", name)
        try:
            Parameter.model_validate({} if field is None else field)
        except ValidationError:
            remedy = phrase(
                "Write it as a parameter, such as {{type: boolean}} or {{enum: [a, b]}}."
            )
            yield Issue(path, remedy)
        if name in ("calls", "input", "result", "phone", "customer", "now"):
            taken = phrase(
                "The name {spelled} is taken by {taken}. Rename this one.",
                spelled=name,
                taken=phrase("talcual itself"),
            )
            yield Issue(path, taken)
    if isinstance(fields, str) or any("{{" in text for _, text in templates_in(fields)):
        yield Issue(("returns",), phrase("Write this as indented `key: value` lines."))


def _prompt(step: ResolvedTool) -> Iterator[Issue]:
    """Every other argument is checked with the tool, and any of them can feed the prompt."""
    hidden = [*step.definition.secrets]
    hidden += [placeholder(name) for name, one in step.parameters.items() if one.sensitive]
    try:
        used = {name for one in step.sent for name in one.names | one.inputs}
    except TemplateError:
        return
    for name in sorted(used.intersection(hidden)):
        yield Issue(("prompt",), phrase("The model may not see {name}. Remove it.", name=name))
