"""Decisions that the state machine asks for. These functions change nothing."""

import zlib

from msgspec.structs import replace

from bot.conversation.state import OFFER_SECONDS, Doubt, Flood, Request, Write
from bot.dialogue import cards
from bot.dialogue.acts import Act, Cancel, Start, Suggest, SwitchAccount
from bot.dialogue.context import Context
from bot.dialogue.pending import PendingRequest
from bot.nlu.parse import labels
from bot.nlu.parse.commands import mentions
from bot.nlu.parse.slot_values import is_free_text
from bot.store.messaging.messages import Message
from bot.text.normalize import normalize
from bot.text.vocabulary import NEGATIONS
from bot.tools.outcomes import Failed, NeedsApproval, Outcome, Refused
from bot.tools.run import Run

MAX_RETRIES = 3
# WhatsApp itself allows a burst of 45 messages to one person.
FLOOD_TURNS, FLOOD_SECONDS, LOOP_ECHOES = 45, 600, 5
NO_FLOOD = Flood()
AGENT_DOUBTS: set[Doubt] = {"guessed", "value", "additional"}


def lasts(context: Context, request: Request) -> bool:
    """After its first minutes, a request lasts only while its tool is live and unchanged."""
    if not request.question or request.version == context.release.version:
        return context.age(request) < OFFER_SECONDS
    assert context.version
    if context.bot_name not in context.version(request.version).definition.bots:
        return False
    old, live = context.steps(request)[request.runs[0].tool], context.release.steps
    is_same = context.may_run(old.name) and all(
        one.name in live
        and (live[one.name].tool, live[one.name].request) == (one.tool, one.request)
        for one in old.chain
    )
    return not context.is_stale(request) or (is_same and context.age(request) < OFFER_SECONDS)


def has_lapsed(context: Context, request: Request) -> bool:
    """Whether its question is a card too old to approve anything, or for another account."""
    is_card = bool(request.question and request.question.kind == "approval")
    return is_card and (context.is_stale(request) or context.is_on_another_account(request))


def preapproved(context: Context, request: Request, names: list[str], has_more: bool) -> list[str]:
    """Those of `names` that may run with no card. A doubtful value is no reason to hold a code.

    `has_more` is whether messages are still unread, which may take the request back.
    """
    if request.doubts & {"hearsay", "delayed"}:
        return []
    steps = context.steps(request)
    return [
        name for name in names if not (request.doubts or has_more) or steps[name].tool.sends_code
    ]


def needs_card(request: Request, need: NeedsApproval) -> bool:
    """An agent cannot tell what the customer meant, so a doubt is first put to the customer."""
    return need.by == "customer" or bool(request.doubts & AGENT_DOUBTS)


def may_mean_withdrawal(context: Context, act: Act) -> bool:
    """Whether the words may have been meant to withdraw a request that awaits an agent."""
    last = context.state.last
    if not isinstance(act, Start) or not last or last.tool == act.run.tool:
        return isinstance(act, Suggest)
    is_negative = not NEGATIONS.isdisjoint(normalize(act.words).split())
    return is_negative or "guessed" in act.doubts or mentions("talk.sorry", act.words)


def to_withdraw(context: Context, act: Cancel) -> list[PendingRequest]:
    """The requests, of those that await an agent, that a cancellation may mean."""
    found = [
        one
        for one in context.pending()
        if one.may_withdraw and act.request_id in (0, one.id) and act.tool in ("", one.run.tool)
        if act.picks.items() <= one.run.picks.items()
    ]
    summaries = [cards.summary(context, one.run) for one in found]
    if len(found) > 1 and (named := labels.touched_by(summaries, act.words, ())):
        return [found[place] for place in named]
    last = context.state.last
    is_just_made = (
        found and last and (last.tool, last.inputs) == (found[-1].run.tool, found[-1].run.inputs)
    )
    return found[-1:] if is_just_made and not act.words else found


def cause_of(context: Context, request: Request, outcome: Outcome) -> str | None:
    """The parameter or the pick to ask for again, if the last answer is what was refused."""
    run, name, steps = request.runs[0], request.answered, context.steps(request)
    step = steps[outcome.tool]
    picked = [
        one.name for one in step.before if one.name in request.lists and one.tool.grants == "none"
    ]
    if isinstance(outcome, Failed) and outcome.key == "409" and picked:  # it has been taken
        name = picked[-1]
    has_written = any(tool in run.results for tool in run.keys)
    if request.verification.checks or has_written or request.retries >= MAX_RETRIES:
        return None
    parameter = step.parameters.get(name) if name in run.inputs.keys() - run.bound else None
    is_pick = name in run.picks and steps[name] in step.before and steps[name].tool.grants == "none"
    if context.bot.staff or step.function or not ((parameter and parameter.required) or is_pick):
        return None
    if isinstance(outcome, Refused):
        return name if name in outcome.about else None
    if not isinstance(outcome, Failed) or not outcome.definite:
        return None
    if step.tool.writes:  # a description is not why a write was refused
        is_described = parameter and is_free_text(parameter) and " " in str(run.inputs[name])
        return name if outcome.text and not is_described else None
    return name if outcome.text or outcome.key in ("not_found", "404") else None


def still_wanted(context: Context, request: Request, outcome: Outcome) -> list[Run]:
    """One run's failure ends the others only if they stand on it, or may have meant to."""
    steps, (failed, *rest) = context.steps(request), request.runs
    return [
        run
        for run in (rest if isinstance(outcome, Failed | Refused) else [])
        if run.picks != failed.picks or steps[outcome.tool] not in steps[run.tool].chain
        if not (steps[failed.tool].may_write and steps[run.tool].may_write)
    ]


def with_shared_writes(context: Context, request: Request) -> Run:
    """The next run. A write that it stands on, and an earlier run has made, is not made again."""
    run = request.runs[0]
    for earlier in request.written if not run.results else ():
        for step in context.steps(request)[run.tool].chain:
            if step.name not in earlier.keys.keys() & earlier.results or step.name in run.results:
                continue
            values = {
                name: earlier.inputs[name] for name in step.parameters if name in earlier.inputs
            }
            asked = {name: run.inputs[name] for name in step.parameters if name in run.inputs}
            is_second_call = step.name == run.tool == earlier.tool
            is_same = (asked if is_second_call else values | asked) == values
            if is_same and earlier.picks | run.picks == earlier.picks:
                results = run.results | {one.name: earlier.results[one.name] for one in step.chain}
                keys = run.keys | {step.name: earlier.keys[step.name]}
                run = replace(
                    earlier,
                    tool=run.tool,
                    inputs=run.inputs | values,
                    sealed=run.sealed,
                    results=results,
                    keys=keys,
                    approved=[],
                    fingerprint="",
                )
    return run


def repeated_write(context: Context, run: Run) -> Write | None:
    """The write that this one repeats, unless another has been made on that account since."""
    account = [*context.state.identity.account_picks.values()]
    own = [write for write in context.state.writes if write.account == account]
    return own[-1] if own and own[-1].fingerprint == run.fingerprint else None


def after_switch(context: Context, act: SwitchAccount) -> tuple[Run | None, Run | None]:
    """The request to repeat for another account, and the look-up that is to find that one."""
    state, request = context.state, context.open
    is_named = bool(act.picks or act.lookup)
    lookup, account = act.lookup, state.identity.account
    # The phone would only find the same account again.
    is_only_one = not is_named and account and account.by_phone and not state.identity.accounts
    if is_only_one:
        lookup = next((Run(step.name) for step in context.lookups), None)
    if request and not request.runs[0].keys and (lookup or not is_only_one):
        run = request.runs[0]
    else:
        run = state.last if is_named and state.last else Run(state.last_read)
    if run.tool not in context.bot.tools or run.bound:
        return None, None
    run = for_another_account(context, run)
    run.picks = dict(act.picks)
    return run, lookup if context.release.steps[run.tool].level != "none" else None


def for_another_account(context: Context, run: Run) -> Run:
    """The same request, with nothing of the present account."""
    proofs = context.state.identity.proofs
    return Run(run.tool, {name: value for name, value in run.inputs.items() if name not in proofs})


def counted(flood: Flood, said: list[Message], ran_a_tool: bool, now: float) -> Flood:
    if now - flood.since > FLOOD_SECONDS:
        flood = Flood(now)
    # Pages of a long list are turned by buttons with one title.
    digest = zlib.crc32(ascii([(one.text, one.content.button_id) for one in said]).encode())
    is_echo = digest == flood.digest and not ran_a_tool
    return Flood(flood.since, flood.turns + 1, flood.echoes + 1 if is_echo else 0, digest)


def is_flood(flood: Flood) -> bool:
    return flood.turns >= FLOOD_TURNS or flood.echoes >= LOOP_ECHOES
