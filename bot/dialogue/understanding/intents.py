"""Reads words as a new request: its tool and its values."""

import re
from typing import Any

from bot.conversation.state import Doubt
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.dialogue.acts import Act, Cancel, Start, Suggest
from bot.dialogue.context import Context
from bot.dialogue.results import SEARCH
from bot.dialogue.understanding.accounts import aim, own_account
from bot.nlu.parse.asides import CERTAIN, aside_score
from bot.nlu.parse.commands import LONGEST, mentions, split_lead, without_then
from bot.nlu.parse.numbers import currencies_in, names_other_currency
from bot.nlu.parse.slot_extraction import extract_inputs
from bot.nlu.router.router import LIKELY, MAX_CHARACTERS, PROBABLE, SURE
from bot.store.messaging.messages import Message
from bot.text import vocabulary
from bot.text.normalize import normalize
from bot.tools.policy import is_attempt
from bot.tools.run import Run
from bot.tools.scheduling import BOOK

MAX_GUESSES = 2
FIGURES = ("number", "integer")
_TURN = re.compile(vocabulary.expand(r"(?i)[,.;]|\b<talk.then>\b"))


def recognised(context: Context, text: str, least: float = SURE) -> Start | None:
    """The request, if the router is sure enough and the model could not read it better."""
    if context.has_model and not context.bot.local_routing:
        return None
    words = text if context.router.exact(text) else without_then(own_account(context, text)[1])
    match = context.router.route(words, least) or context.router.route(text, least)
    if not match:
        return None
    step = context.release.steps[match.tool]
    inputs, whole = extract_inputs(step, words, context.region)
    act = start(context, step, inputs, text)
    if not match.exact and (context.writes_unasked(step) or not whole):
        if (context.has_model and least >= SURE) or not (step.may_write or step.lacks(inputs)):
            return None
        after_the_same(context, act).doubts.add("value")
    if match.is_learnt_write:
        act.doubts.add("guessed")
    return act


def guessed(context: Context, text: str, is_hearsay: bool = False) -> Act:
    """For words that nothing was sure of. A card or a question stands in for a suggestion."""
    steps, words = context.release.steps, own_account(context, text)[1]
    if not is_hearsay and (match := context.router.route(words, LIKELY)):
        step = steps[match.tool]
        act = guess(context, step, text)
        sends_code = step.level == "verified" and context.state.identity.level != "verified"
        is_asked = step.may_write or step.lacks(act.run.inputs)
        if (is_asked or _costs_nothing(context, step, words)) and not sends_code:
            act.doubts.add("guessed")
            return act
    guesses = near(context, text, keeps_words=not is_hearsay)
    return Suggest([one for one in guesses if one.run.tool not in context.awaiting()])


def _costs_nothing(context: Context, step: ResolvedTool, words: str) -> bool:
    """Whether a read is free, has its own reply, and needs no value that may be misread."""
    return bool(
        context.offered([step.name])
        and not any(one.tool.cost for one in step.chain)
        and extract_inputs(step, words, context.region)[1]
    )


def near(context: Context, text: str, keeps_words: bool = True) -> list[Start]:
    """The tools that the words may be about, but no write that they turn down."""
    words, router = own_account(context, text)[1], context.router
    steps = context.offered(router.near(words))
    steps = [one for one in steps if not (one.may_write and router.is_refused(one.name, words))]
    return [guess(context, step, text if keeps_words else "") for step in steps[:MAX_GUESSES]]


def guess(context: Context, step: ResolvedTool, text: str) -> Start:
    """A tool that the words may be for. A write shows the values that it keeps on its card."""
    text = text if len(text) <= MAX_CHARACTERS else ""
    inputs, whole = extract_inputs(step, own_account(context, text)[1], context.region)
    inputs = inputs if whole or step.may_write or step.lacks(inputs) else {}
    return after_the_same(
        context, start(context, step, inputs, text, {"value"} if inputs else set())
    )


def after_the_same(context: Context, act: Start) -> Start:
    """Words that only resemble the write that was just made may have meant to put it right."""
    last = context.state.last
    if last and last.tool == act.run.tool and last.inputs and context.just_wrote:
        act.preface, act.doubts = act.preface or "in_addition", act.doubts | {"value"}
    return act


def start(
    context: Context,
    step: ResolvedTool,
    inputs: dict[str, Any],
    text: str,
    doubts: set[Doubt] | None = None,
) -> Start:
    """A request with these values, for the account that the words name, if any."""
    act = Start(Run(step.name, inputs), text, doubts or set())
    if step.level != "none":
        aim(context, step, act)
    foreign = [name for name in inputs if is_foreign(context, step, name, text)]
    if foreign:
        act.run.inputs = {name: value for name, value in inputs.items() if name not in foreign}
        act.preface, act.doubts = "other_currency", act.doubts | {"value"}
    if step.tool.approval == "agent" and _is_additional(context, step, act.run):
        act.doubts.add("additional")
        act.preface = "additional" if step.lacks(inputs) else act.preface
    is_search = step.function == SEARCH and "question" in step.parameters
    if is_search and text and normalize(text) != normalize(step.title):
        act.run.inputs.setdefault("question", text)
    return act


def _is_additional(context: Context, step: ResolvedTool, run: Run) -> bool:
    """Whether a request for this tool awaits an agent, and this is not the very same."""
    picks = context.state.identity.account_picks | run.picks
    others = [one.run for one in context.pending() if one.run.tool == step.name]
    return bool(others) and all((one.inputs, one.picks) != (run.inputs, picks) for one in others)


def is_foreign(context: Context, step: ResolvedTool, name: str, text: str) -> bool:
    """Whether an amount is in another currency than its question's, or else than the bot's."""
    parameter = step.parameters[name]
    if parameter.type not in FIGURES:
        return False
    about = [name.replace("_", " "), parameter.description, parameter.ask or ""]
    said, asked = currencies_in(text), currencies_in(" ".join(about))
    if said and asked:
        return said.isdisjoint(asked)
    if not names_other_currency(text, context.region):
        return False
    about += [option for one in step.parameters.values() for option in one.enum]
    return not names_other_currency(" ".join(about), context.region)


def distrust(context: Context, act: Start, said: list[Message]) -> None:
    """Drops the values that would say who the customer is, unless they were typed."""
    typed = "\n".join(message.text for message in said if not message.content.transcript)
    steps, pinned, run = context.release.steps, context.state.identity.pinned(), act.run
    act.account, requests = None, [(run.tool, run.inputs)]
    if steps[run.tool].function == BOOK:
        requests.append((run.inputs.get("tool", ""), run.inputs.get("arguments", {})))
    for tool, inputs in requests:
        for step in steps[tool].chain if tool in steps else []:
            if is_attempt(step) and (step.name == tool or step.name not in pinned):
                for name in step.parameters.keys() & inputs.keys():
                    if str(inputs[name]) not in typed:
                        del inputs[name]


def new_request(context: Context, text: str, least: float) -> list[Act]:
    """A request, and before it the end of the open one if the words begin by dropping that."""
    lead, rest = split_lead(text)
    if (
        lead
        and not context.router.exact(text)
        and (
            start := recognised(context, rest, min(least, PROBABLE) if lead == "cancel" else least)
        )
    ):
        is_dropped = lead == "cancel" or (lead == "no" and context.question)
        return [Cancel(is_answered=False), start] if is_dropped else [start]
    if start := recognised(context, text, least):
        return [start]
    # "Qué pena, mejor mándeme el link": words of regret, and after them another request.
    request = context.open if context.question else None
    for turn in [*_TURN.finditer(text[:LONGEST])][:4] if request else ():
        opening = text[: turn.end()]
        is_regret = aside_score(opening, "") > CERTAIN or any(
            mentions(f"talk.{key}", opening) for key in ("sorry", "forget", "wait")
        )
        start = recognised(context, text[turn.end() :], LIKELY) if is_regret else None
        if start and request and start.run.tool != request.runs[0].tool:
            start.doubts.add("guessed")
            return (
                [Cancel(is_answered=False), start]
                if mentions("talk.forget", text) or lead == "cancel"
                else [start]
            )
    return []
