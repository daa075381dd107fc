"""Finding `{{customer}}` for an order, where no conversation has identified anybody yet."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from bot.definition.steps import Step
from bot.definition.templates import template
from bot.tools.caller import Caller
from bot.tools.outcomes import Done, Failed, NeedsPhone, Outcome
from bot.tools.run import Run
from bot.tools.runner import advance

NOBODY = "no tool in verify_with identified the customer"


class Lookup(Struct, omit_defaults=True):
    run: Run | None = None  # the one that waits for a value or a choice
    tried: list[str] = []


def wants_customer(step: Step) -> bool:
    """Whether it uses the customer, and nothing in its chain finds one."""
    said = filter(None, [step.tool.confirm, *(bubble.text for bubble in step.tool.reply)])
    is_used = _needs_customer(step) or any("customer" in template(text).names for text in said)
    return is_used and not any(map(_identifies, step.chain))


def ways(steps: Mapping[str, Step], verify_with: Iterable[str]) -> list[Step]:
    """Only reads, so that looking for somebody sends them no code."""
    listed = [steps[name] for name in verify_with if name in steps]
    return [
        one for one in listed if _identifies(one) and not (one.may_write or one.tool.sends_code)
    ]


def obstacle(caller: Caller, run: Run, lookup: Lookup) -> Outcome | None:
    """Tries each way in turn. None once `run` may go on."""
    steps = caller.release.steps
    if caller.access.customer is not None or not wants_customer(steps[run.tool]):
        return None
    left = (one for one in ways(steps, caller.verify_with) if one.name not in lookup.tried)
    miss: Outcome = Failed(run.tool, "not_found", NOBODY, definite=True)
    while True:
        if not lookup.run:
            if not (way := next(left, None)):
                return miss
            lookup.tried.append(way.name)
            lookup.run = Run(way.name, {k: v for k, v in run.inputs.items() if k in way.parameters})
        outcome = advance(caller, lookup.run)
        if caller.access.customer is not None:
            lookup.run = None
            return None
        if isinstance(outcome, NeedsPhone) or (isinstance(outcome, Failed) and outcome.definite):
            miss = outcome
        elif not isinstance(outcome, Done):
            return outcome
        lookup.run = None


def _needs_customer(step: Step) -> bool:
    return any("customer" in one.needs for one in step.chain)


def _identifies(step: Step) -> bool:
    return step.tool.grants != "none" and not _needs_customer(step)
