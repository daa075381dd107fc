"""Secrets that a customer types when no question is waiting for one."""

import re
from collections.abc import Iterator
from functools import partial

from bot.conversation.turn import Turn
from bot.definition.parameters import MASK
from bot.definition.tools import Parameter
from bot.intent.reading import is_named_in, readings
from bot.store import messages
from bot.store.messages import Message
from bot.tools.codes import codes_in

_WITH_DIGITS = re.compile(r"\S*\d(?:\S| (?=\d))*")


def is_late_answer(turn: Turn, burst: list[Message], text: str) -> bool:
    """Whether the words are for a secret's question that has lapsed, or has run out of tries."""
    has_digits, is_one_word = re.search(r"\d", text), len(text.split()) < 2
    sealed = {one.id for one in burst if "sealed" in (one.content or {})} - turn.revealed
    if sealed and (has_digits or is_one_word):
        return True
    turn.revealed |= sealed
    if not has_digits or not turn.state.access.strikes or re.search(r"[^\W\d]{3}", text):
        return False
    place = turn.texts.place
    if codes_in(text) or any(readings(*secret, text, place) for secret in _secrets(turn)):
        turn.hidden.update(message.id for message in burst)
        return True
    return False


def without_secrets(turn: Turn, message: Message) -> str:
    """Its words, with a value masked that it names as a secret, as in "mi PIN es 1234"."""
    words = text = turn.words_of(message)
    if not re.search(r"\d", text):
        return text
    for name, parameter in _secrets(turn):
        if is_named_in(name, parameter, words):
            text = _WITH_DIGITS.sub(partial(_masked, turn, name, parameter), text)
    if text != words:
        turn.effects.append(lambda db: messages.change(db, message.id, text=text))
    return text


def _masked(turn: Turn, name: str, parameter: Parameter, figure: re.Match[str]) -> str:
    return MASK if readings(name, parameter, figure[0], turn.texts.place) else figure[0]


def _secrets(turn: Turn) -> Iterator[tuple[str, Parameter]]:
    for tool in (*turn.bot.verify_with, *turn.bot.tools):
        for name, parameter in turn.release.steps[tool].parameters.items():
            if parameter.sensitive:
                yield name, parameter
