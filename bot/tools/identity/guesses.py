"""Holds each check of identity to the limits of its conversation, its account and its network."""

from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.tools.context import RunContext
from bot.tools.http.api_call import Answer
from bot.tools.identity import lockout, typed_accounts
from bot.tools.identity.network_guesses import NetworkGuesses
from bot.tools.outcomes import Declined, Failed, Stopped, Unknown
from bot.tools.policy import is_attempt
from bot.tools.run import Run


def is_guess(context: RunContext, run: Run, step: ResolvedTool) -> bool:
    """Whether the step is part of a check of identity, so that its failure is a wrong guess."""
    chain = context.release.steps[run.tool].chain
    return any(is_attempt(one) and step in one.chain for one in chain)


def begin(context: RunContext, run: Run, step: ResolvedTool) -> None:
    """Counts the guess as wrong, or raises `Stopped` if it is one too many.

    This comes before the call, so that guesses made side by side cannot slip past a limit, and
    a refusal does not tell whether the account exists.
    """
    if not is_guess(context, run, step):
        return
    accounts, network = [*_new_accounts(context, run, step).values()], NetworkGuesses(context)
    if (accounts and typed_accounts.is_full(context)) or not network.take(accounts):
        raise Stopped(Declined(step.name, "locked"))
    if not lockout.take(context, run, step):
        network.give_back(accounts, strike=True)
        raise Stopped(Declined(step.name, "locked"))


def end(
    context: RunContext, run: Run, step: ResolvedTool, answer: Answer | Failed | Unknown
) -> None:
    """Keeps what the guess turned out to cost, and gives back the rest."""
    if not is_guess(context, run, step):
        return
    accounts, is_answered = _new_accounts(context, run, step), isinstance(answer, Answer)
    is_wrong = isinstance(answer, Failed) and answer.definite
    # A code is a strike until it is typed, or a stranger could have codes sent without end.
    is_strike = is_wrong or (is_answered and step.tool.sends_code)
    if is_strike:
        context.identity.record_failed_attempt()
    elif not is_answered:
        lockout.give_back(context, run, step)
    # A list to choose from already tells of the account.
    if is_answered and (reached := accounts.pop(step.name, None)):
        typed_accounts.add(context, reached)
    NetworkGuesses(context).give_back([*accounts.values()], strike=not is_strike)


def _new_accounts(context: RunContext, run: Run, step: ResolvedTool) -> dict[str, str]:
    """The accounts not yet reached that the step leads to, by the name of their look-up."""
    chain = context.release.steps[run.tool].chain
    lookups = [one for one in chain if step in one.chain and one.name not in run.results]
    typed = {one.name: typed_accounts.new_account(context, run, one) for one in lookups}
    return {name: account for name, account in typed.items() if account}
