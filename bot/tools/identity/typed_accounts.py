"""A customer may reach only a few accounts a day by typing, or a stranger could read them all."""

from bot import clock
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.tools.context import RunContext
from bot.tools.identity.levels import TypedAccount
from bot.tools.run import Run
from bot.tools.template_context import unsealed

MAX_ACCOUNTS = 3


def is_full(context: RunContext) -> bool:
    return len(context.identity.typed_accounts) >= MAX_ACCOUNTS


def add(context: RunContext, account: str) -> None:
    context.identity.typed_accounts.append(TypedAccount(context.vault.seal(account), clock.now()))


def spelling(value: object) -> str:
    """The same for "004417" and "44-17"."""
    return "".join(filter(str.isalnum, str(value))).casefold().lstrip("0")


def new_account(context: RunContext, run: Run, step: ResolvedTool) -> str | None:
    """What the customer typed for a look-up, unless they have reached that account today."""
    is_lookup = step.tool.grants != "none" and step.level == "none"
    if not is_lookup or context.vouches or context.writes_approved or context.person:
        return None
    names = [
        name for name, one in step.parameters.items() if not one.enum and one.type != "boolean"
    ]
    given = run.inputs if run.inputs.keys() & names else unsealed(context, run)
    values = [spelling(given[name]) for name in names if name in given]
    account = "\n".join(["account", *values])
    reached = (context.vault.unseal(one.sealed) for one in context.identity.typed_accounts)
    return account if values and account not in reached else None
