"""Reads a yes or a no that comes with more words, as in "si esta roja"."""

import re

from bot.nlu.parse.commands import command_in, says, without_courtesies
from bot.text.normalize import normalize
from bot.text.vocabulary import NEGATIONS, expand, pattern, words

_OPENING = re.compile(expand(r"(?:(?P<yes><answer.yes>)|<answer.no>) (?P<rest>.+)"))
_DOUBT = re.compile(expand(r"\b<answer.doubt>\b"))
_PAUSE = re.compile(r"[,.;:!\n]")
STEM = 4  # letters that "prende" and "prendido" share


def yes_or_no(text: str, question: str) -> bool | None:
    """Returns the answer to `question`, or None if the words hedge or may mean something else."""
    if says("answer.as_it_is", text):  # at a card a yes, and to an offer a polite no
        return None
    if (command := command_in(text)) in ("yes", "no"):
        return command == "yes"
    said = without_courtesies(normalize(text))
    if "?" in text or _DOUBT.search(said) or not (opening := _OPENING.fullmatch(said)):
        return None
    first, rest = said.split()[0], opening["rest"].split()
    clauses = (without_courtesies(normalize(clause)) for clause in _PAUSE.split(text))
    stands_alone = next(filter(None, clauses), "") == first
    asked = {word[:STEM] for word in normalize(question).split()}
    echoes = [word in words("answer.echo") or word[:STEM] in asked for word in rest]
    if not opening["yes"]:
        turns = re.search(rf"\b{pattern('answer.yes')}\b", opening["rest"])
        if turns or rest[0] in words("answer.instead"):
            return None
        # With no comma, "no está verde" does not say whether it is red.
        return False if stands_alone or all(echoes) else None
    if NEGATIONS.intersection(rest):
        return None
    may_be_if = not stands_alone and set(text.casefold().split()) & words("answer.if")
    return True if not may_be_if or echoes[0] else None
