"""Checks a tool's form as one types, and shows its placeholders, chain and retries."""

from collections.abc import Iterator
from typing import Any

from flask import render_template, request
from flask.typing import ResponseReturnValue
from pydantic import ValidationError

from bot.definition.checks.tools import RESERVED
from bot.definition.importing import cautions
from bot.definition.models.fields import placeholder
from bot.definition.models.tools import Parameter
from bot.definition.runtime.resolved_tools import ResolvedTool, resolve_tools
from bot.definition.templating.sandbox import TemplateError
from bot.definition.templating.templates import template, templates_in
from bot.definition.versions import draft_versions, drafts, loading
from bot.definition.versions.drafts import Key
from bot.llm import prompt
from bot.runs import customer_lookup
from bot.text import field_names
from bot.web.console.base import allow, answer, t
from bot.web.console.i18n import translate
from bot.web.console.studio import section
from bot.web.console.studio.common import draft
from bot.web.console.studio.forms import typed_keys
from bot.web.console.studio.forms.editing import Editing
from bot.web.console.studio.forms.widgets import WIDGETS

UNNAMED = "new_tool"
FORMATS = {"date": "2027-01-31", "time": "16:30", "boolean": "true, false", "object": '{"a": 1}'}
BEFORE_THE_CALL = ("request", "auto_parameters", "confirm", "refuse")
AFTER_THE_CALL = ("reply", "next", "choose", "on_error")


def checked_part(editing: Editing) -> dict[Key, Any]:
    """The tool as its form has it, with all that it stands on. Its issues are marked."""
    editing.name = editing.name or UNNAMED
    editing.key = ("tools", editing.name)
    editing.is_readable()
    part = draft_versions.around_tool(draft().with_edits(editing.edits()), editing.name)
    editing.mark(drafts.issues_in(part))
    return part


def issues_of(editing: Editing) -> dict[str, list[str]]:
    """Returns the issues by the name of the input that they belong beside."""
    found = {one.name: one.issues for one in editing.form.root.walk() if one.issues}
    found |= {"name": editing.name_issues, "elsewhere": [one.text for one in editing.elsewhere]}
    return {name: [*map(translate, some)] for name, some in found.items() if some}


@section.post("/tools/<name>/insight")
@allow("admin")
def insight(name: str) -> ResponseReturnValue:
    editing = Editing("tools", name)
    part = checked_part(editing)
    issues = issues_of(editing)
    try:
        return answer({"issues": issues} | _explained(editing, part, bool(issues)))
    except (ValidationError, TemplateError):  # as it often is, halfway through typing
        return answer({"issues": issues})


@section.post("/tools/<name>/with-phone")
@allow("admin")
def with_phone(name: str) -> ResponseReturnValue:
    """The new text of each input that holds a sample's phone."""
    form, texts = Editing("tools", name).form, {}
    for one in form.root.walk():
        if one.path in cautions.SENT:
            path = tuple(map(str, one.path))
            mended = cautions.with_phone(form.value, path, request.form["sample"])
            if mended != cautions.with_phone(form.value, path, ""):
                texts[one.name] = WIDGETS[one.kind].show(mended)
    return answer(texts)


def _explained(editing: Editing, part: dict[Key, Any], has_issues: bool) -> dict[str, Any]:
    steps = resolve_tools(loading.parsed(drafts.document_of(part)))
    if not (step := steps.get(editing.name)) or not isinstance(editing.form.value, dict):
        return {}
    html = render_template(
        "studio/tools/insight.html",
        step=step,
        placeholders=_placeholders(step, editing.form.value),
        is_phone=field_names.is_phone,
        retries=list(_retries(step)),
        tokens=None if has_issues else prompt.tokens_in(prompt.describe(step)),
    )
    (bot,) = step.definition.bots.values()
    ways = (
        customer_lookup.lookup_tools(steps, bot.verify_with)
        if customer_lookup.wants_customer(step)
        else []
    )
    asked = {key: one for way in [*ways, step] for key, one in way.parameters.items()}
    parameters = [
        {"name": key, "sensitive": one.sensitive, "type": one.type, "hint": _hint(one)}
        | {"required": one.required and key in step.parameters}
        for key, one in asked.items()
    ]
    warned = [
        one._replace(message=translate(one.message))._asdict()
        for one in cautions.of_tool(editing.form.value)
    ]
    return {"html": html, "parameters": parameters, "cautions": warned, "keys": _keys(editing)}


def _keys(editing: Editing) -> list[dict[str, Any]]:
    """The switches, but for values that their names make secrets whatever a switch says."""
    if not (switches := editing.switches):
        return []
    named = draft().without_credentials({editing.key: editing.value}, {})[1].values()
    return [
        {"name": typed_keys.FIELD + one.text, "label": t("keep_secret", key=one.key), "on": is_on}
        for one, is_on in switches.items()
        if one.text not in named
    ]


def _hint(parameter: Parameter) -> str:
    """How to type its value in the test panel."""
    return (
        ", ".join(parameter.enum or ()) or FORMATS.get(parameter.type) or t(f"o_{parameter.type}")
    )


def _placeholders(step: ResolvedTool, written: dict[str, Any]) -> dict[str, str]:
    """What each one is: parameter, secret, prerequisite, built_in, result or unknown."""
    inputs = set(map(placeholder, [*step.parameters, *step.tool.auto_parameters]))
    everywhere = {placeholder(one.name): "prerequisite" for one in step.before}
    everywhere |= dict.fromkeys(set(RESERVED) - {"result"}, "built_in")
    before = dict.fromkeys(inputs, "parameter") | dict.fromkeys(step.definition.secrets, "secret")
    before |= {"code": "built_in"} if step.tool.sends_code else {}
    found: dict[str, str] = {}
    for field in (*BEFORE_THE_CALL, *AFTER_THE_CALL):
        has_result = field in AFTER_THE_CALL and bool(step.request or step.builtin)
        known = everywhere | (before if field in BEFORE_THE_CALL else {})
        if field == "reply" and any(bubble.each for bubble in step.tool.reply):
            known["item"] = "result"
        for _, text in templates_in(written.get(field)):
            try:
                parsed = template(text)
            except TemplateError:
                continue
            for name in sorted(parsed.names - {"input"}):
                kind = known.get(name, "result" if has_result else "unknown")
                found[name] = kind if kind == "unknown" else found.get(name, kind)
            for name in sorted(parsed.inputs):
                found[f"input.{name}"] = "parameter" if name in inputs else "unknown"
    return found


def _retries(step: ResolvedTool) -> Iterator[str]:
    request, tool = step.request, step.tool
    if not request:
        yield t("retry_no_call")
        return
    numbers = {"times": request.retries, "seconds": request.retry_timeout_s}
    if not request.retries:
        yield t("retry_off")
    elif not tool.writes:
        yield t("retry_read", **numbers)
    elif tool.idempotent:
        yield t("retry_idempotent", **numbers)
    else:
        yield t("retry_write", **numbers)
    yield t("retry_never", seconds=f"{request.timeout_ms / 1000:g}")
    if tool.writes:
        yield t("retry_unknown")
