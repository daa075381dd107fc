"""Running a built-in that is a Python function."""

import importlib
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from bot.definition import builtins
from bot.definition.steps import Step
from bot.definition.tools import Tool
from bot.store.conversations import Conversation
from bot.store.database import Database
from bot.tools import http_tool
from bot.tools.building import build
from bot.tools.caller import Caller
from bot.tools.http_tool import Answer
from bot.tools.outcomes import Failed, Stopped, Unknown
from bot.tools.run import Run, StepTrace
from bot.tools.scopes import arguments_of, request_scope


@dataclass
class Job:
    """What the function is given. It returns the result, as JSON can hold it."""

    caller: Caller
    run: Run
    step: Step
    resumed: bool = False  # an idempotent write, of which an attempt may have taken effect

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """Given or pinned, and typed. Those left out are not there."""
        return arguments_of(self.step, request_scope(self.caller, self.run, self.step))

    @property
    def key(self) -> str:
        """A write's own id, the same on every attempt and after a crash."""
        return self.run.keys[self.step.name]

    @property
    def database(self) -> Database:
        return self.caller.journal.lease.database

    @property
    def conversation(self) -> Conversation:
        return self.caller.journal.lease.conversation

    def use(self, uses: str, **arguments: Any) -> Any:
        """Makes another built-in's request as part of this step, and gives its result."""
        builtin, tool = builtins.find(uses), self.step.tool
        assert builtin
        own = {"uses": uses, "integration": tool.integration, "on_error": tool.on_error}
        part = Step(self.step.name, Tool(**builtin.tool | own), self.step.definition, [])
        run = msgspec.structs.replace(self.run, inputs=arguments, sealed={})
        request = build(part, request_scope(self.caller, run, part)).request
        answer = http_tool.call(self.caller, run, part, request, self.resumed)
        if not isinstance(answer, Answer):
            raise Stopped(answer)
        return answer.result

    def failure(self, key: str, reason: str, definite: bool = True, **fields: Any) -> Stopped:
        """To raise when nothing was changed. The `on_error` text of `key` sees `fields`."""
        failed = Failed(self.step.name, key, reason, definite)
        failed.text = http_tool.error_text(self.caller, self.run, self.step, failed, fields)
        return Stopped(failed)


def named(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(importlib.import_module(f"bot.tools.builtins.{module}"), name)


def call(caller: Caller, run: Run, step: Step, resumed: bool = False) -> Answer | Failed | Unknown:
    assert step.function
    started = time.monotonic()
    answer: Answer | Failed | Unknown
    caller.before_attempt()
    try:
        answer = Answer(named(step.function)(Job(caller, run, step, resumed)))
    except Stopped as stop:
        assert isinstance(stop.outcome, Failed | Unknown)
        answer = stop.outcome
    trace = StepTrace(step.name, round(1000 * (time.monotonic() - started)), [])
    if not isinstance(answer, Answer):
        trace.error = answer.reason if isinstance(answer, Failed) else "the outcome is unknown"
    caller.trace.append(trace)
    return answer
