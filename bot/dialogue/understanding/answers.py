"""Reads words as the answer to a request's question."""

import re
from typing import Any

from bot.conversation.state import Doubt, Question, Request
from bot.dialogue.acts import Answer, Repeat
from bot.dialogue.context import Context
from bot.dialogue.prompts import PAGE
from bot.dialogue.understanding import accounts, free_text, intents
from bot.nlu.parse import labels
from bot.nlu.parse.commands import (
    command_in,
    mentions,
    split_lead,
)
from bot.nlu.parse.dates import dates_in, days_around
from bot.nlu.parse.slot_values import (
    extract_from_request,
    is_free_text,
    only_value,
    parse_answer,
)
from bot.text import vocabulary
from bot.text.normalize import fold, normalize
from bot.tools.identity.otp import codes_in
from bot.tools.policy import is_attempt

MAX_READINGS = 4
_NAME_LEAD = re.compile(vocabulary.expand(r"(?i)^<answer.name_lead> (?=\w)"))
_REGRET = re.compile(vocabulary.expand(r"^(?:<talk.sorry> <talk.no>|<talk.no> <talk.sorry>)\b"))
_AROUND_VALUE = re.compile(vocabulary.expand(r"\b(<talk.sorry>|<talk.around_value>)\b"))


def answer(context: Context, request: Request, text: str) -> Answer | Repeat | None:
    """The answer that the words give to a question for a value, a pick or a code."""
    question, parameter = request.question, context.asked(request)
    assert question
    values = readings(context, request, text)
    most = 1 if question.sensitive else max(MAX_READINGS, len(question.labels))
    if not 0 < len(values) <= most:
        return None
    step = context.steps(request)[request.current.tool]
    is_proof = question.sensitive or request.verification.checks
    is_figure = parameter and parameter.type in intents.FIGURES and not question.labels
    is_alone = (is_figure or not is_proof) and is_plain(context, request, text)
    if parameter and is_figure and not is_alone:
        own = extract_from_request(question.parameter, parameter, text, context.region)
        if not own and re.search(r"\d", text):  # the figure is a day's, or something else's
            return None
    if parameter and intents.is_foreign(context, step, question.parameter, text):
        return Repeat(request, "other_currency")
    doubts: set[Doubt] = set()
    if question.interrupted or not (is_proof or is_alone):
        doubts.add("value")
    if not is_proof and question.kind == "value" and accounts.other_accounts_in(context, text):
        doubts.add("value")
    return Answer(request, values, doubts)


def readings(context: Context, request: Request, text: str) -> list[Any]:
    """Every value that the words may give to the request's question."""
    question, parameter = request.question, context.asked(request)
    assert question
    if question.kind == "code":
        return codes_in(text)
    if parameter and is_free_text(parameter) and mentions("answer.name", question.text):
        text = _NAME_LEAD.sub("", text)
    if parameter and (values := parse_answer(question.parameter, parameter, text, context.region)):
        return (
            _near_earlier_day(context, request, text, values)
            if parameter.type == "date"
            else values
        )
    if question.kind in ("approval", "phone"):
        return []
    found = _picked(context, question, text) or _picked(context, question, without_regret(text))
    clauses = [one for one in re.split("[,;]", text) if one.strip()]
    wanted = [one for one in clauses if vocabulary.NEGATIONS.isdisjoint(normalize(one).split())]
    if not found and len(wanted) == 1 < len(clauses):  # "super no, premium"
        return readings(context, request, wanted[0])
    if not found and question.kind == "choice":
        named = labels.named_in(question.labels, text, context.known_words, context.region)
        found = [named[0]] if named else []
    return [question.values[index] for index in found]


def _near_earlier_day(context: Context, request: Request, text: str, days: list[str]) -> list[str]:
    """After an arrival on 1 February, or that day's refusal, "el 15" may well be February's."""
    run = request.current
    parameters = context.steps(request)[run.tool].parameters
    given = [
        run.inputs[n] for n, one in parameters.items() if one.type == "date" and n in run.inputs
    ]
    if not (earlier := request.refused_day or next(reversed(given), "")) or max(days) >= earlier:
        return days
    near = days_around(earlier, text, context.region)
    near = near if request.refused_day else [one for one in near if one > earlier]
    return list(dict.fromkeys([*near[:1], days[-1]]))


def is_plain(context: Context, request: Request, text: str) -> bool:
    """Whether the words hold the answer and no more. "Tengo 2 recibos" gives no amount."""
    question, parameter = request.question, context.asked(request)
    assert question
    if question.kind == "code":
        return len(codes_in(text)) == 1 and len(text.split()) <= 5
    if text.rstrip().endswith("?") or text.startswith("-"):
        return False
    if len(_picked(context, question, text)) == 1:
        return True
    if not parameter:
        return False
    if parameter.type in intents.FIGURES and mentions("talk.clock", text):
        return False
    if mentions("answer.how_many", question.text) and mentions("answer.which_one", text):
        return False  # "para el 6" is a room or a day
    if is_free_text(parameter):
        return free_text.is_plain(context, request, text)
    if parameter.type == "boolean" and command_in(text) == "yes":  # "ok" may only mean "I see"
        return mentions("answer.yes", text)
    if parameter.type == "date":  # a day that has passed is seldom the one that was meant
        today = context.region.now().date()
        if any(day < today for day in dates_in(text, context.region)):
            return False
    if parameter.type == "time" and dates_in(text, context.region):
        return False
    return only_value(question.parameter, parameter, text, context.region)


def _picked(context: Context, question: Question, text: str) -> list[int]:
    return labels.picked(question.labels, text, context.region, question.page * PAGE)


def without_regret(text: str) -> str:
    text = _REGRET.sub("", fold(text))
    for _ in ("ah no, perdón", "perdón, no"):
        text = _AROUND_VALUE.sub(" ", fold(split_lead(text)[1])).strip(" ,.;¿?\n")
    return text


def proves_identity(context: Context, request: Request) -> bool:
    """Whether its question is for a secret, or for who the customer is. That must be typed."""
    question = request.question
    assert question
    chain = context.steps(request)[request.current.tool].chain
    proves = any(is_attempt(step) and question.parameter in step.parameters for step in chain)
    return question.sensitive or (question.kind == "value" and proves)
