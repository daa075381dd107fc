"""Tries at one account's secret, counted across every conversation that names the account."""

from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.store.accounts import attempts
from bot.tools.context import RunContext
from bot.tools.identity.typed_accounts import spelling
from bot.tools.policy import is_attempt
from bot.tools.run import Run

TRIES_PER_ACCOUNT, SECONDS = 10, 3600


def take(context: RunContext, run: Run, step: ResolvedTool) -> bool:
    """Counts a try, unless the account has none left."""
    account, write = _account(context, run, step), context.journal.lease.write
    return not account or write(attempts.take, {account: TRIES_PER_ACCOUNT}, SECONDS)


def give_back(context: RunContext, run: Run, step: ResolvedTool) -> None:
    """The call failed on our side or the API's, so nothing was guessed."""
    if account := _account(context, run, step):
        context.journal.lease.write(attempts.give_back, account)


def forgive(context: RunContext, run: Run, step: ResolvedTool) -> None:
    """`step` is about to grant its level."""
    pinned = context.identity.pinned()  # these were not tried again
    tried = [one for one in step.chain if one is step or one.name not in pinned]
    if accounts := [*filter(None, (_account(context, run, one) for one in tried))]:
        context.journal.lease.write(attempts.forget, *accounts)


def _account(context: RunContext, run: Run, step: ResolvedTool) -> str:
    """As it was typed. One found by phone has none, so strangers cannot lock its owner out."""
    has_secret = step.tool.sends_code or any(one.sensitive for one in step.tool.parameters.values())
    if context.vouches or not (has_secret or is_attempt(step)):
        return ""
    found, steps = context.identity.account, context.release.steps
    if step.level == "none":
        finder, typed = step, run.inputs if has_secret else {}
    elif found and found.tool in steps:
        finder, typed = steps[found.tool], found.inputs
    else:
        return ""
    values = [
        spelling(typed[name])
        for name, one in finder.parameters.items()
        if name in typed and not one.enum and one.type != "boolean"  # which many accounts share
    ]
    return "\n".join(["guess", step.name, *values]) if values else ""
