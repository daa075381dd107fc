"""Raising the customer's level with the bot's `verify_with` tools, in order."""

from typing import Any

from bot.conversation import questions
from bot.conversation.state import Check, Errand
from bot.conversation.turn import Turn
from bot.definition.fields import LEVELS, Level
from bot.definition.steps import Step
from bot.intent.reading import is_named_in, spotted
from bot.tools.caller import Caller
from bot.tools.gate import is_attempt
from bot.tools.outcomes import Failed, NeedsLevel, NeedsPhone, Outcome
from bot.tools.run import Run
from bot.tools.runner import has_alternatives

TRIES_PER_WAY = 3


def try_another_way(turn: Turn, errand: Errand, caller: Caller, outcome: Outcome) -> bool:
    """Whether the errand can go on, with a check that may get past this outcome."""
    step = turn.release.steps[outcome.tool]
    refused = isinstance(outcome, Failed) and outcome.definite
    errand.lacks_phone |= isinstance(outcome, NeedsPhone)
    if isinstance(outcome, NeedsLevel):
        if _start_check(turn, errand, outcome.level):
            return True
    elif not refused and not isinstance(outcome, NeedsPhone):
        return False
    elif refused and errand.checks and _may_type_again(turn, errand.checks[-1], outcome.tool):
        return True
    elif has_alternatives(step, caller) and step.name != errand.current.tool:
        errand.tried.append(step.name)
        if _start_check(turn, errand, "identified", exactly=True):
            return True
    while errand.checks:
        if _start_check(turn, errand, errand.checks.pop().level):
            return True
    return False


def ask_for_phone(turn: Turn, errand: Errand) -> None:
    questions.ask(turn, errand, "phone", turn.texts("ask_phone"))


def _start_check(turn: Turn, errand: Errand, level: Level, exactly: bool = False) -> bool:
    for name in turn.bot.verify_with:
        step = turn.release.steps[name]
        enough = step.tool.grants == level or (
            not exactly and LEVELS[step.tool.grants] > LEVELS[level]
        )
        if enough and name not in errand.tried:
            errand.tried.append(name)
            known = _already_given(turn, errand, step)
            errand.checks.append(Check(Run(name, known), level))
            return True
    return False


def _already_given(turn: Turn, errand: Errand, step: Step) -> dict[str, Any]:
    """So that "mi saldo, contrato 004417" is not asked for its contract."""
    known = {key: value for key, value in errand.current.inputs.items() if key in step.parameters}
    for name, parameter in step.parameters.items():
        if not parameter.sensitive and is_named_in(name, parameter, errand.words):
            values = spotted(name, parameter, errand.words, turn.texts.place)
            if len(values) == 1:
                known.setdefault(name, values[0])
    return known


def _may_type_again(turn: Turn, check: Check, failed: str) -> bool:
    """A mistyped PIN or contract is asked for again; a code is not sent again unasked."""
    steps = turn.release.steps
    typed = [
        name for name in steps[failed].parameters if name in check.run.inputs | check.run.sealed
    ]
    check.misses += 1
    if not typed or not is_attempt(steps[check.run.tool]) or check.misses >= TRIES_PER_WAY:
        return False
    check.run = Run(check.run.tool)
    return True
