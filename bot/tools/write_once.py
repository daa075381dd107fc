"""Performs a write at most once."""

import uuid
from collections.abc import Callable

import msgspec

from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.outbound.retry import PASSING
from bot.text.i18n import Text, phrase
from bot.tools.context import RunContext
from bot.tools.http.api_call import Answer, error_text
from bot.tools.journal import WriteInDoubt
from bot.tools.outcomes import Failed, Pending, Stopped, Unknown
from bot.tools.policy import shown_values
from bot.tools.run import Run

Call = Callable[[bool], Answer | Failed | Unknown]


def stop_if_pending(context: RunContext, run: Run, target: ResolvedTool) -> None:
    """Before anything is asked or read, since the reads may be down too."""
    ahead = {one.name for one in target.chain if one.tool.writes and one.tool.idempotent}
    if ahead := ahead - run.keys.keys():
        for name in ahead & context.journal.pending_tools():
            raise Stopped(Pending(name))


def write(
    context: RunContext, run: Run, step: ResolvedTool, call: Call
) -> Answer | Failed | Unknown:
    """Journals the write around `call`, which is told whether an earlier attempt may have left."""
    journal = context.journal
    resumed, was_unsent = step.name in run.keys, False
    if resumed:
        entry = journal.entry(run.keys[step.name])
        if entry.status in ("done", "failed"):
            run.writing = None
            if entry.status == "done":
                return msgspec.convert(entry.result, Answer)
            return msgspec.convert(entry.result, Failed)
        if entry.status == "unknown" or not step.tool.idempotent:
            return _in_doubt(context, run, step, phrase("the worker stopped during the call"))
        if was_unsent := entry.is_unsent:
            journal.postpone(entry.key, entry.why)  # in doubt from here, should the worker die
    else:
        if step.request and not step.tool.idempotent:
            journal.lease.needs(step.request.timeout_ms / 1000)
        shown = shown_values(context, run, step)
        run.keys[step.name], run.writing = str(uuid.uuid4()), step.name
        if earlier := journal.start(run.keys[step.name], step.name, shown):
            del run.keys[step.name]
            run.writing = None
            return Pending(step.name) if earlier == {"pending"} else Unknown(step.name)

    key = run.keys[step.name]
    in_doubt = resumed and not was_unsent
    answer = call(in_doubt)
    if isinstance(answer, Pending) and _can_wait(context, run, step):
        journal.postpone(key, answer.reason)
        return answer
    if (
        isinstance(answer, Failed)
        and _passes(answer, was_unsent)
        and waits_unsent(context, run, step)
    ):
        journal.postpone(key, answer.reason, is_unsent=not in_doubt)
        return Pending(step.name, answer.reason)
    if isinstance(answer, Unknown):
        return _in_doubt(context, run, step, context.trace[-1].error or "")
    journal.end(key, step.name, "failed" if isinstance(answer, Failed) else "done", answer)
    run.writing = None
    return answer


def give_up(context: RunContext, run: Run, tool: str, reason: Text) -> Unknown:
    """Leaves the write to a person."""
    kept = WriteInDoubt.of(context.release.version, run, context.identity)
    context.journal.give_up(run.keys[tool], tool, reason, kept)
    run.writing = None
    return Unknown(tool)


def waits_unsent(context: RunContext, run: Run, step: ResolvedTool) -> bool:
    """Whether the step becomes pending if an outage keeps its request from leaving."""
    return not context.fails_fast and _can_wait(context, run, step)


def _passes(failed: Failed, is_waiting: bool) -> bool:
    """Only an outage makes a write wait. Then it also outlasts what a person may mend in time."""
    if failed.definite or failed.key == "template":
        return False
    return is_waiting or failed.key in PASSING


def _can_wait(context: RunContext, run: Run, step: ResolvedTool) -> bool:
    """Somebody is watching a test, and a code or a proof of identity is of no use later."""
    is_proof = step.tool.sends_code or context.release.steps[run.tool].tool.grants != "none"
    return step.tool.writes and step.tool.idempotent and not is_proof and not context.detailed


def _in_doubt(context: RunContext, run: Run, step: ResolvedTool, reason: Text) -> Failed | Unknown:
    if not step.tool.sends_code:
        return give_up(context, run, step.name, reason)
    # If the code did leave, nothing will accept it, so there is nothing for a person to settle.
    failed = Failed(step.name, "code_not_sent", reason)
    failed.text = error_text(context, run, step, failed, None)
    context.journal.end(run.keys[step.name], step.name, "failed", failed)
    run.writing = None
    return failed
