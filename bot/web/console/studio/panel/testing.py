"""The test panel: the tool as its form has it, run by a worker."""

from typing import Any

from flask import abort, g, request, url_for
from flask.typing import ResponseReturnValue

from bot import jsontext
from bot.authoring import test_runs
from bot.channels.base import OutboundMessage
from bot.definition.models.errors import DefinitionError
from bot.definition.models.fields import placeholder
from bot.definition.models.tools import Tool
from bot.definition.runtime.coercion import InvalidValues
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.versions import draft_versions, drafts
from bot.runs import tool_runs
from bot.store.messaging import conversations
from bot.store.ops import audit
from bot.tools import outcomes
from bot.tools.run import StepTrace
from bot.web.console.base import allow, answer, phone_in, services, t
from bot.web.console.i18n import translate
from bot.web.console.inbox.files import uploaded
from bot.web.console.inbox.values import file_refusal, typed_place
from bot.web.console.studio import section
from bot.web.console.studio.common import audited
from bot.web.console.studio.forms.editing import Editing
from bot.web.console.studio.panel import advice
from bot.web.console.studio.panel.validation import checked_part, issues_of

VALUE = "value."
MAX_TREE_DEPTH = 40


@section.post("/tools/<name>/test")
@allow("admin")
def start_test(name: str) -> ResponseReturnValue:
    editing = Editing("tools", name)
    part = checked_part(editing)
    issues = issues_of(editing)
    try:
        phone = phone_in(request.form)
    except ValueError as wrong:
        issues["phone"] = [str(wrong)]
    try:
        if not issues:
            person, bot = g.person.name, next(name for kind, name in part if kind == "bots")
            services.database.write(drafts.store_found, services.vault, editing.pasted, person)
            version = draft_versions.snapshot(services.database, services.vault, part, person)
            values, issues = _entered(services.catalog.version(version).steps[editing.name])
        if not issues:
            tool_run = test_runs.start(services, version, bot, editing.name, values, phone, person)
            facts = {"version": version, "run": tool_run.id}
            services.database.write(audit.record, person, "tool.test", editing.name, **facts)
            services.wake()
            return answer({"url": url_for(".test_run", run_id=tool_run.id)})
    except InvalidValues as wrong:
        issues = {VALUE + key: [f"{key} {translate(why)}."] for key, why in wrong.reasons.items()}
    except DefinitionError as wrong:
        issues = {"test": [translate(issue.message) for issue in wrong.issues]}
    return answer({"error": t("mend_first"), "issues": issues}, 400)


def _entered(step: ResolvedTool) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """The panel's values by parameter, and what is wrong with its files by field."""
    values: dict[str, Any] = {
        key.removeprefix(VALUE): text for key, text in request.form.items() if key.startswith(VALUE)
    }
    issues = {}
    for name, parameter in step.parameters.items():
        if parameter.type == "location":
            values[name] = typed_place(VALUE + name)
        elif parameter.type == "file" and (file := uploaded(VALUE + name)):
            values[name] = file
            if refusal := file_refusal(file, parameter, name):
                issues[VALUE + name] = [refusal]
    return values, issues


@section.route("/tests/<int:run_id>", methods=["GET", "POST"])
@allow("admin")
def test_run(run_id: int) -> ResponseReturnValue:
    message = services.database.read(test_runs.find, run_id) or abort(404)
    if request.method == "POST":
        approved, pick = request.form.get("approve"), request.form.get("pick", type=int)
        action = "tool.test_write" if approved else "tool.test"
        audited(action, message.text, test_runs.resume, run_id, approved, pick)
        services.wake()
        return answer({"busy": True})
    tool_run = tool_runs.tool_run_of(message)
    if message.due_at is not None:
        return answer({"busy": True})
    known = services.catalog.version(tool_run.version).steps
    steps = [
        _step(one) | (_in_reply(known[one.tool], known[tool_run.run.tool]) if one.detail else {})
        for one in tool_run.steps
    ]
    phone = services.database.read(conversations.one, message.conversation_id).phone
    issues = advice.for_run(tool_run, known, phone)
    outcome = _outcome(tool_run.outcome, known[tool_run.run.tool].tool)
    return answer({"steps": steps, "issues": issues, **outcome})


def _in_reply(step: ResolvedTool, tested: ResolvedTool) -> dict[str, Any]:
    """What the reply calls its result, and whether that is one item of the list."""
    names = {one: placeholder(one.name) for one in tested.before} | {tested: "result"}
    root = names.get(step, "customer" if step.tool.grants == "identified" else None)
    return {"root": root, "picks": bool(step.tool.choose), "path": step.tool.response_path or ""}


def _step(step: StepTrace) -> dict[str, Any]:
    shown = {"tool": step.tool, "ms": step.ms, "attempts": step.attempts}
    shown["error"] = step.error and translate(step.error)
    if not (detail := step.detail):
        return shown
    lines = [f"{detail['method']} {detail['url']}"]
    lines += [f"{name}: {value}" for name, value in detail["headers"].items()]
    lines += [] if detail["body"] is None else ["", jsontext.dumps(detail["body"])]
    trees = {part: _tree(detail[part]) for part in ("response", "result")}
    return shown | trees | {"request": "\n".join(lines)}


def _tree(value: Any, depth: int = 0) -> Any:
    """Pairs of key and tree, down to text: a browser would round a long number."""
    if not value or not isinstance(value, dict | list) or depth > MAX_TREE_DEPTH:
        return jsontext.dumps(value)
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    return [[key, _tree(item, depth + 1)] for key, item in pairs]


def _call(tool: str, inputs: dict[str, Any]) -> str:
    values = ", ".join(f"{name}: {jsontext.dumps(value)}" for name, value in inputs.items())
    return f"{tool} ({values})" if values else tool


def _buttons(bubble: OutboundMessage) -> list[tuple[str, str]]:
    """Each one's title, and what it runs, opens or copies."""
    calls = {key: _call(one.tool, one.inputs) for key, one in bubble.bindings.items()}
    return [(one.title, calls.get(one.id) or one.url or one.code) for one in bubble.options]


def _afterwards(done: outcomes.Done, tool: Tool) -> str | None:
    """What would follow in a conversation. A test starts none of it."""
    if done.next:
        return t("test_next", tool=_call(done.next.tool, done.next.inputs))
    if tool.handoff:
        return t("test_handoff") if tool.handoff is True else t("test_team", team=tool.handoff)
    return t("test_no_next") if tool.next and not done.reply_error else None


def _outcome(outcome: outcomes.Outcome | None, tool: Tool) -> dict[str, Any]:
    match outcome:
        case outcomes.Done():
            bubbles = [bubble.text for bubble in outcome.reply]
            afterwards = _afterwards(outcome, tool)
            error = outcome.reply_error
            note = error and t("test_reply_failed", reason=translate(error))
            hint = None if bubbles or afterwards else t("test_no_reply")
            return {
                "bubbles": bubbles,
                "buttons": [*map(_buttons, outcome.reply)],
                "afterwards": afterwards,
                "result": _tree(outcome.result),
                "note": note or hint,
            }
        case outcomes.NeedsApproval():
            warning = t("test_write", tool=outcome.tool)
            return {"note": warning, "approve": outcome.tool, "values": [*outcome.values.items()]}
        case outcomes.NeedsChoice():
            asked = [outcome.question] if outcome.question else []
            return {"note": t("test_pick"), "choices": outcome.labels, "bubbles": asked}
        case outcomes.NeedsValue():
            return {"note": t("test_needs_value", name=outcome.name)}
        case outcomes.NeedsPhone():
            return {"note": t("test_needs_phone")}
        case outcomes.NeedsCode():
            return {"note": t("test_needs_code")}
        case outcomes.Refused():
            return {"note": t("test_refused"), "bubbles": [outcome.text]}
        case outcomes.Failed():
            note = t("test_failed", tool=outcome.tool, reason=translate(outcome.reason))
            return {"note": note, "bubbles": [outcome.text] if outcome.text else []}
        case outcomes.Unknown():
            return {"note": t("test_unknown", tool=outcome.tool)}
    return {"note": t("test_stopped")}
