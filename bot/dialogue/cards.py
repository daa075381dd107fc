"""A write's card: what is about to be sent, in the customer's words and locale."""

import re
from collections.abc import Collection
from decimal import Decimal
from typing import Any

from bot.conversation.state import Request
from bot.definition.models.fields import placeholder
from bot.definition.models.tools import Parameter
from bot.definition.runtime.coercion import shown
from bot.definition.templating import formats
from bot.definition.templating.templates import template
from bot.dialogue.context import Context
from bot.nlu.parse.commands import mentions
from bot.tools.outcomes import NeedsApproval
from bot.tools.repeats import is_identifier
from bot.tools.run import Run

_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d\S*)?")


def card(context: Context, request: Request, need: NeedsApproval) -> str:
    """An author's own card speaks for the definition's values, but never hides the customer's."""
    texts, run, step = context.texts, request.current, context.steps(request)[need.tool]
    lines = [texts(doubt) for doubt in ("may_be_done", "additional") if doubt in request.doubts]
    lines.append(need.text or texts("confirm", action=step.title))
    if context.bot.staff and step.tool.integration:
        lines.append(texts("card_integration", name=step.tool.integration))
    own = template(step.tool.confirm or "")
    mentioned = own.names | own.inputs
    picked = [one for one in step.before if one.name in run.picks and one.tool.grants == "none"]
    lines += [run.picks[one.name] for one in picked if placeholder(one.name) not in mentioned]
    values = _given(context, request, need, mentioned) + _computed(context, request, need)
    return "\n".join([*lines, *(f"{name}: {' '.join(text.splitlines())}" for name, text in values)])


def _given(
    context: Context, request: Request, need: NeedsApproval, mentioned: frozenset[str]
) -> list[tuple[str, str]]:
    """The customer's own values, and the account if they typed it."""
    steps, run, account = context.steps(request), request.current, context.state.identity.account
    step = steps[need.tool]
    parameters, values = step.parameters, need.values if step.builtin else run.inputs
    if account and account.tool in steps and not need.text and step.level != "none":
        parameters, values = steps[account.tool].parameters | parameters, account.inputs | values
    values = need.values | values
    # What only led to a pick is said by that pick.
    picks = [one for one in step.before if one.tool.choose and placeholder(one.name) in mentioned]
    sent = {name for one in step.sent for name in one.names | one.inputs}
    mentioned |= {placeholder(name) for one in picks for name in one.tool.parameters} - sent
    return [
        (name_of(name, one), values[name] if step.builtin else value_of(context, one, values[name]))
        for name, one in parameters.items()
        if name in values and placeholder(name) not in mentioned and not one.sensitive
        if name not in run.bound or (one.description and not is_identifier(name))
    ]


def _computed(context: Context, request: Request, need: NeedsApproval) -> list[tuple[str, str]]:
    """The values that the definition adds. Staff see ids too."""
    run, parameters = request.current, context.steps(request)[need.tool].parameters
    spec = context.steps(request)[need.tool].request
    url = spec.url if spec else ""
    # Another figure may equal the customer's by chance, but words and days do not.
    given = {one for one in run.inputs.values() if isinstance(one, str) and not one.isdecimal()}
    return [
        (name_of(name), _localised(context, text))
        for name, text in ({} if need.text else need.values).items()
        if name not in parameters
        if context.bot.staff or not (text in given or _is_internal(run, url, name, text))
    ]


def collected(context: Context, request: Request, without: Collection[str] = ()) -> dict[str, str]:
    """What the customer has given so far, for the person who takes over."""
    run = request.runs[0]
    steps = context.steps(request)
    given = [(name, one) for name, one in steps[run.tool].parameters.items() if name in run.inputs]
    values = {name_of(name, one): value_of(context, one, run.inputs[name]) for name, one in given}
    return values | {
        steps[tool].title: label
        for tool, label in run.picks.items()
        if tool in steps and tool not in without
    }


def summary(context: Context, run: Run) -> str:
    """A request in one line, to tell it from the customer's others."""
    step = context.release.steps.get(run.tool)
    given = [
        value_of(context, one, run.inputs[name])
        for name, one in (step.parameters if step else {}).items()
        if name in run.inputs.keys() - run.bound and one.type != "file"
    ]
    return ", ".join([step.title if step else run.tool, *run.picks.values(), *given])


def name_of(name: str, parameter: Parameter | None = None) -> str:
    if parameter and parameter.description:
        return parameter.description
    words = re.sub(r"(?<=[a-z])[A-Z]", lambda one: f" {one[0].lower()}", name).replace("_", " ")
    return words[:1].upper() + words[1:]


def value_of(context: Context, parameter: Parameter, value: Any) -> str:
    if parameter.type == "date":
        return formats.day(context.region, value, "full")
    if parameter.type == "location":
        return str(value["address"] or f"{value['latitude']},{value['longitude']}")
    if parameter.type == "boolean":
        return context.texts("button_yes" if value else "button_no")
    if parameter.type == "number":
        amount = Decimal(value)  # "1.250" would pass for thousands
        has_idle_zero = amount.as_tuple().exponent == -3 and str(amount).endswith("0")
        return formats.number(context.region, amount, 2 if has_idle_zero else None)
    if parameter.type == "integer" and mentions("money.words", parameter.description):
        return formats.number(context.region, Decimal(value))
    return shown(value)


def _localised(context: Context, text: str) -> str:
    """A value that the definition computed, of which only its look is known."""
    try:
        if moment := _ISO_MOMENT.fullmatch(text):
            day = formats.day(context.region, text, "full")
            return f"{day}, {formats.day(context.region, text, 'HH:mm')}" if moment[1] else day
        return (
            formats.number(context.region, Decimal(text))
            if re.fullmatch(r"[1-9]\d*\.\d\d?", text)
            else text
        )
    except ValueError:
        return text


def _is_internal(run: Run, url: str, name: str, text: str) -> bool:
    """Whether it is a record's id, or a field of a pick that the pick's label stands for."""
    records = {tool: result for tool, result in run.results.items() if isinstance(result, dict)}
    fields = [
        (tool, key)
        for tool, record in (records | {"": run.customer or {}}).items()
        if isinstance(record, dict)
        for key, value in record.items()
        if shown(value) == text
    ]
    is_in_label = any(
        tool in run.picks and (text in run.picks[tool] or _ISO_MOMENT.fullmatch(text))
        for tool, _ in fields
    )
    return (
        is_in_label
        or any(text == shown(run.inputs.get(one)) for one in run.bound)
        or bool(fields and f"/{name}/{{" in url)
        or text == run.phone
        or any(isinstance(one, dict) and one.get("address") == text for one in run.inputs.values())
        or bool(fields and (is_identifier(name) or all(is_identifier(key) for _, key in fields)))
    )
