"""Which of the customer's accounts some words name, or may."""

import re
from typing import Any

from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.dialogue.acts import ASK, Start
from bot.dialogue.context import Context
from bot.nlu.parse import labels
from bot.nlu.parse.commands import LONGEST, mentions, says
from bot.nlu.parse.dates import dates_in
from bot.nlu.parse.slot_values import extract_from_request, is_named_in
from bot.nlu.router.router import MAX_CHARACTERS
from bot.text import vocabulary
from bot.text.normalize import normalize, strip_accents
from bot.tools.run import Run

_THE_OTHER = re.compile(
    vocabulary.expand(
        r"(?i)\b<talk.the> <talk.other>"
        r"( <talk.account>\b|(?=\W{0,3}(<picks.fillers>\W{0,3})?$)| (?P<noun>[a-z]{4,20})\b)"
    )
)
_FOR_WHOM = re.compile(
    vocabulary.expand(
        r"\b((<talk.for>|<talk.the>) ){1,2}+(?!<talk.any_accounts>\b)(?P<name>[a-z]{3,})"
    )
)
_OF_WHOM = re.compile(
    vocabulary.expand(r"\b<talk.of_the> (?!<talk.any_accounts>\b)(?P<name>[a-z]{3,})")
)
_PLACE = re.compile(vocabulary.expand(r"\b<talk.place> (<talk.the> )?+(?P<name>[a-z]+)\b"))
_LIGHT = vocabulary.words("router.light")
_BEFORE_VALUE = vocabulary.words("talk.before_value")


def aim(context: Context, step: ResolvedTool, act: Start) -> None:
    """Gives a request the account that its words name, or has it asked for if they may name one."""
    text, inputs = act.words, act.run.inputs
    picks, rest = own_account(context, text)
    named = set(normalize(text).split()) - set(normalize(rest).split())
    # An account within a value may be a transfer's destination, or part of a story.
    is_value = any(named & set(normalize(str(value)).split()) for value in inputs.values())
    unsure = dict.fromkeys(other_accounts_in(context, text), ASK)
    if _is_for_something(context, step, text, inputs):
        unsure = dict.fromkeys(context.state.identity.accounts, ASK)
    act.run.picks = picks if picks and not is_value else unsure
    # "Me voy a Piriápolis" may tell of a place, and not choose the account that is there.
    places = {one["name"] for one in _PLACE.finditer(normalize(text[:LONGEST]))}
    act.doubts |= {"value"} if step.may_write and named & places else set()
    act.account = None if picks or unsure else typed_account(context, step, text)
    # A number like their accounts' that is none of them.
    figures = set(re.findall(r"\b\d{5,}\b", text)) - set(map(str, inputs.values()))
    for tool, accounts in context.state.identity.accounts.items():
        sizes = set(map(len, re.findall(r"\d+", " ".join(accounts))))
        if not (picks or act.account) and sizes & set(map(len, figures)):
            act.run.picks[tool] = ASK


def _is_for_something(
    context: Context, step: ResolvedTool, text: str, inputs: dict[str, Any]
) -> bool:
    """Whether the words may name an account as no label does: "pal negocio", "la cochera"."""
    if not context.state.identity.accounts:
        return False
    own = [step.name, step.title, step.tool.description, *map(str, inputs.values())]
    own += [f"{name} {one.description} {one.enum}" for name, one in step.parameters.items()]
    stems = {word[:5] for word in (*normalize(" ".join(own)).split(), *_LIGHT)}
    pointing = _FOR_WHOM if step.may_write else _OF_WHOM  # a read says whose it is
    named = (one["name"] for one in pointing.finditer(normalize(text[:LONGEST])))
    named = (one for one in named if not says("claims.verb", one))
    return any(one[:5] not in stems and not dates_in(one, context.region) for one in named)


def own_account(context: Context, text: str) -> tuple[dict[str, str], str]:
    """The pick of the customer's own account that the words name, and the rest of them."""
    for tool, accounts in context.state.identity.accounts.items():
        if found := named_in(context, accounts, text):
            return {tool: accounts[found[0]]}, found[1]
    others = context.state.identity.other_accounts()
    if len(others) == 1 and (said := _THE_OTHER.search(strip_accents(text[:MAX_CHARACTERS]))):
        step = context.release.steps.get(next(iter(others[0])))
        asked = f"{step.title} {step.tool.choose.ask}" if step and step.tool.choose else ""
        if not said["noun"] or said["noun"].lower() in normalize(asked).split():
            return others[0], f"{text[: said.start()]} {text[said.end() :]}"
    return {}, text


def named_in(context: Context, listed: list[str], text: str) -> tuple[int, str] | None:
    """In "no hay agua en la casa" the word names a label, though the bot's examples have it too."""
    pointed = {one["name"] for one in _FOR_WHOM.finditer(normalize(text[:LONGEST]))}
    pointed &= set(normalize(" ".join(listed)).split())
    return labels.named_in(listed, text, context.known_words - pointed, context.region)


def other_accounts_in(context: Context, text: str) -> dict[str, list[str]]:
    """The accounts that the words may speak of, unless that is plainly the present one alone."""
    identity, found = context.state.identity, {}
    for tool, accounts in identity.accounts.items():
        touched = [accounts[n] for n in labels.touched_by(accounts, text, context.known_words)]
        is_present = touched == [identity.choices.get(tool)] and own_account(context, text)[0]
        is_another = mentions("talk.the_other", text) or (
            mentions("talk.relative", text) and not is_present
        )
        if (touched and not is_present) or is_another:
            found[tool] = touched
    return found


def typed_account(context: Context, step: ResolvedTool, text: str) -> Run | None:
    """The look-up for an account that the words give by its number."""
    if not re.search(r"[\d@]", text):
        return None
    region = context.region
    taken = [
        v for pair in step.parameters.items() for v in extract_from_request(*pair, text, region)
    ]
    for lookup in context.lookups:
        inputs = {}
        for name, parameter in lookup.parameters.items():
            values = (
                [] if parameter.sensitive else extract_from_request(name, parameter, text, region)
            )
            if len(values) != 1 or values[0] in taken:
                continue
            # "saldo 004417" names it, and "pagué 004417, y ahora" or "pagar 150000" do not.
            match = context.router.route(text.replace(str(values[0]), ""))
            may_be_amount = step.may_write and re.fullmatch(r"[1-9]\d*", str(values[0]))
            is_all = parameter.pattern and match and match.tool == step.name and not may_be_amount
            if is_all or is_named_in(name, parameter, _word_before(str(values[0]), text)):
                inputs[name] = values[0]
        if inputs:
            return Run(lookup.name, inputs)
    return None


def _word_before(value: str, text: str) -> str:
    words = normalize(text)
    found = re.search(r"\W*".join(normalize(value).replace(" ", "")), words)
    before = words[: found.start()].split() if found else []
    return next((word for word in reversed(before) if word not in _BEFORE_VALUE), "")
