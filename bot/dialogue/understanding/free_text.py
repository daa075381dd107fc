"""Whether words that were typed at a question for free text are its answer."""

import re

from bot.conversation.state import Request
from bot.definition.models.tools import Parameter
from bot.dialogue.acts import Correct
from bot.dialogue.cards import value_of
from bot.dialogue.context import Context
from bot.nlu.parse import asides, labels
from bot.nlu.parse.commands import LONGEST, mentions, says, split_lead, takes_back
from bot.nlu.parse.slot_values import is_free_text, parse_answer
from bot.nlu.router.router import LIKELY
from bot.text.normalize import normalize
from bot.text.vocabulary import NEGATIONS, expand, words

MAX_NAME_WORDS = 6
_OPENING = re.compile(expand(r"(?i)^<answer.address_lead> "))
_IN_NO_NAME = (words("router.light") | NEGATIONS) - words("answer.within_a_name")


def is_plain(context: Context, request: Request, text: str) -> bool:
    """Whether they can be written with no card."""
    question, run = request.question, request.runs[0]
    assert question
    matches = (context.router.route(one, LIKELY) for one in text[:LONGEST].split(",")[:4])
    picks = [
        listed[place] != run.picks.get(tool)
        for tool, listed in request.lists.items()
        for place in labels.touched_by(listed, text, context.known_words)
    ]
    return (
        _has_its_shape(context.asked(request), f"{question.parameter} {question.text}", text)
        and aside_score(context, request, text) <= asides.POSSIBLE
        and not (says("answer.nothing", text) or takes_back(text) or question.labels or any(picks))
        and all(not one or one.tool == run.tool for one in matches)
    )


def _has_its_shape(parameter: Parameter | None, asked: str, text: str) -> bool:
    """A name is a few words with no grammar in them, and an address is such a name and a number."""
    if (parameter and parameter.type == "location") or mentions("answer.address", asked):
        street, *numbered = re.split(r"\d", text, maxsplit=1)
        names = normalize(_OPENING.sub("", street)).split()
        is_street = len(names) <= MAX_NAME_WORDS and _IN_NO_NAME.isdisjoint(names)
        return bool(numbered) and is_street and not mentions("talk.sorry", text)
    said = normalize(text).split()
    is_name = len(said) <= MAX_NAME_WORDS and _IN_NO_NAME.isdisjoint(said)
    return (is_name and not re.search("[,\n]", text)) or not mentions("answer.name", asked)


def aside_score(context: Context, request: Request, text: str) -> float:
    tool = context.steps(request)[request.runs[0].tool].tool
    return asides.aside_score(text, " ".join([tool.title, *tool.examples]))


def after_an_aside(context: Context, request: Request, text: str) -> Correct | None:
    """The answer at last, at a card that shows an aside as its free text."""
    run, name = request.runs[0], request.answered
    parameter = context.steps(request)[run.tool].parameters.get(name)
    is_card = request.question and request.question.kind == "approval" and not run.keys
    if not (is_card and parameter and is_free_text(parameter) and name in run.inputs):
        return None
    given = value_of(context, parameter, run.inputs[name])
    before, now = (aside_score(context, request, one) for one in (given, text))
    match = context.router.route(text, LIKELY)
    is_other = "?" in text or (match and match.tool != run.tool) or split_lead(text)[1] != text
    asked = f"{name} {parameter.ask or parameter.description}"
    had, has = (_has_its_shape(parameter, asked, one) for one in (given, text))
    is_better = has and (not had or before > asides.POSSIBLE) and now < asides.POSSIBLE
    is_answer = is_better and not is_other
    values = parse_answer(name, parameter, text, context.region) if is_answer else []
    return Correct(request, {name: values[0]}) if values else None
