"""`model.task`: the model calls the tools that it is wired to, and answers with typed fields.

For each call, the task's run becomes that tool's run and keeps itself in `caller`. So the call
passes the usual gate, and waits for a card or survives a crash as any other run does.
"""

import copy
import time
from typing import Any

from bot import jsontext
from bot.definition.models.tools import Parameter
from bot.definition.runtime.coercion import InvalidValues, coerce_all
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.text.i18n import phrase
from bot.tools import outcomes
from bot.tools.builtin_call import BuiltinCall
from bot.tools.context import RunContext
from bot.tools.protocols import FINISH, TaskFailed
from bot.tools.run import Run, StepTrace, Task

MAX_ROUNDS = 8
MAX_CALLS = 10
MAX_RESULT_CHARACTERS = 12_000
CALLS = "calls"
UNTYPED = {"text": Parameter(required=True)}


class CallWanted(Exception):
    def __init__(self, step: str, run: Run) -> None:
        self.step, self.run = step, run


def perform(call: BuiltinCall) -> dict[str, Any]:
    """Goes on from where the task stands. Raises `CallWanted` for each tool that it calls."""
    context, run, name = call.context, call.run, call.step.name
    wired = {one: context.release.steps[one] for one in call.step.tool.wired}
    returns = fields_of(call.arguments.get("returns"))
    if not (model := context.services.task_model):
        raise call.failure("unavailable", phrase("no model is set up"), definite=False)
    if name not in run.tasks or run.tasks[name].epoch != run.epoch:
        run.tasks[name] = Task(run.epoch, [{"role": "user", "content": call.arguments["prompt"]}])
    task = run.tasks[name]
    for _ in range(MAX_ROUNDS):
        while wanted := _open_call(task):
            try:
                if wanted["name"] == FINISH:
                    return _values(returns, wanted) | _exact_results(call, task)
                _start(call, task, wired, wanted)
            except InvalidValues as error:
                _answer(task, f"Error: {error}")
        started, tokens = time.monotonic(), 0
        try:
            message, tokens = model.ask(task.talk, [*wired.values()], returns, context.region)
        except TaskFailed as error:
            why = phrase("the model failed: {why}", why=error)
            raise call.failure("unavailable", why, definite=False) from None
        finally:
            ms = round(1000 * (time.monotonic() - started))
            context.trace.append(StepTrace(name, ms, [], tokens=tokens))
        task.talk.append(message)
        if not _open_call(task):
            task.talk.append({"role": "user", "content": f"Call {FINISH} with the answer."})
    raise call.failure("no_answer", phrase("the model gave no valid answer"), definite=False)


def fields_of(returns: dict[str, Any] | None) -> dict[str, Parameter]:
    """Reads `returns`, in which a field is required unless it says otherwise."""
    return {
        name: Parameter.model_validate({"required": True, **(field or {})})
        for name, field in (returns or {}).items()
    } or UNTYPED


def delegate(run: Run, wanted: CallWanted) -> None:
    """Makes `run` the run of the tool that its task has called."""
    run.calling = wanted.step
    wanted.run.caller = copy.copy(run)
    run.become(wanted.run)


def takes_back(context: RunContext, run: Run, outcome: outcomes.Outcome) -> bool:
    """Gives a call's outcome to its task, and makes `run` the task's again.

    Returns False for an outcome that must stop the whole run, which no model can talk away.
    """
    caller, steps = run.caller, context.release.steps
    if not caller or not (said := _for_model(steps[run.tool], steps[outcome.tool], outcome)):
        return False
    task, own = caller.tasks[caller.calling], {one.name for one in steps[caller.tool].chain}
    _answer(task, said)
    if isinstance(outcome, outcomes.Done):
        task.results[run.tool] = outcome.result
    if run.keys:
        task.written[_signature(run.tool, task.inputs)] = said
    # So that a run which fails later still tells of these writes.
    for name in (run.keys.keys() & run.results.keys()) - own:
        caller.keys[name], caller.results[name] = run.keys[name], None
    if caller.customer is None:  # the call may have found who it is, which is no change of account
        caller.epoch = task.epoch = run.epoch
    caller.calling = ""
    run.become(caller)
    return True


def _for_model(target: ResolvedTool, step: ResolvedTool, outcome: outcomes.Outcome) -> str | None:
    is_hidden = any(one.tool.is_direct for one in target.chain)
    match outcome:
        case outcomes.Done() if is_hidden:
            return "Done. Its result is not for you to see."
        case outcomes.Done():
            return jsontext.dumps(outcome.result)[:MAX_RESULT_CHARACTERS]
        case outcomes.Refused():
            return f"Refused by a rule of the business. {'' if is_hidden else outcome.text}"
        case outcomes.Failed(definite=True) if not step.tool.writes:
            return f"It failed: {outcome.key}."
    return None


def _start(
    call: BuiltinCall, task: Task, wired: dict[str, ResolvedTool], wanted: dict[str, str]
) -> None:
    """Raises `CallWanted`, unless the call can be answered without running anything."""
    if not (step := wired.get(wanted["name"])):
        return _answer(task, "Error: there is no such tool.")
    visible = {
        name: one
        for name, one in step.parameters.items()
        if not one.sensitive and one.type != "file"
    }
    task.inputs = _values(visible, wanted)
    if earlier := task.written.get(_signature(step.name, task.inputs)):
        return _answer(task, earlier)
    if task.calls >= MAX_CALLS:
        return _answer(task, f"Error: no more calls are allowed. Call {FINISH}.")
    task.calls += 1
    raise CallWanted(call.step.name, Run(step.name, dict(task.inputs)))


def _values(fields: dict[str, Parameter], wanted: dict[str, str]) -> dict[str, Any]:
    try:
        given = dict(jsontext.parse(wanted["arguments"]).items())
    except (jsontext.NotJson, AttributeError):
        raise InvalidValues({"arguments": "must be a JSON object"}) from None
    values = coerce_all(fields, given)
    needed = [name for name, one in fields.items() if one.required and not one.when]
    if missing := [name for name in needed if name not in values]:
        raise InvalidValues(dict.fromkeys(missing, "is required"))
    return values


def _exact_results(call: BuiltinCall, task: Task) -> dict[str, Any]:
    """What the tools themselves returned. A direct result goes only to a direct reply."""
    steps = call.context.release.steps
    results = {
        name: result
        for name, result in task.results.items()
        if steps[call.run.tool].tool.is_direct
        or not any(one.tool.is_direct for one in steps[name].chain)
    }
    return {CALLS: results} if results else {}


def _signature(tool: str, inputs: dict[str, Any]) -> str:
    return jsontext.dumps([tool, sorted(inputs.items())])


def _open_call(task: Task) -> dict[str, str] | None:
    """The first call of the model's last message that has no answer. It finishes last of all."""
    answered = set()
    for message in reversed(task.talk):
        if message["role"] != "tool":
            calls = [one for one in message.get("tool_calls") or () if one["id"] not in answered]
            calls.sort(key=lambda one: one["function"]["name"] == FINISH)
            return calls[0]["function"] | {"id": calls[0]["id"]} if calls else None
        answered.add(message["tool_call_id"])
    return None


def _answer(task: Task, text: str) -> None:
    wanted = _open_call(task)
    assert wanted
    task.talk.append({"role": "tool", "tool_call_id": wanted["id"], "content": text})
