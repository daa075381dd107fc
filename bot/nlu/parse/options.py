"""The options of an enum that a customer's words may name."""

import re

from bot.nlu.parse.commands import without_courtesies
from bot.nlu.parse.plain import excludes, without_correction
from bot.nlu.parse.spelled import SCALES, in_digits
from bot.text.normalize import fold, normalize
from bot.text.vocabulary import expand, words

_INSIDE_A_FIGURE = re.compile(rf"(?<=\d)(?:[.,'](?=\d)| (?=(?:k|{'|'.join(SCALES)})\b))")
_POINTED_FIGURE = re.compile(expand(r"\b(?:<answer.the_one_of>|<grammar.of>) (?P<figure>\d\w*)"))


def options_in(options: list[str], text: str, language: str) -> list[str]:
    """Returns the options that the text names, whole or by words that others do not have."""
    if text.strip() in options:
        return [text.strip()]
    names = {option: _plain(option, language) for option in options}
    if whole := [option for option in names if names[option] == _plain(text, language)]:
        return whole
    said = _said(text, language)
    if excludes(said, language):
        return []
    found = [
        option
        for option, name in names.items()
        # The "a" of "voy a pagar" is not plan A.
        if any(f" {name}{plural} " in f" {said} " for plural in _endings(name))
        and (
            name not in words("grammar.one_letter")
            or said.endswith(f" {name}")
            or f" {option} " in text
        )
    ]
    # "fibra 200 plus" names one plan, although it holds the name of another.
    found = [one for one in found if not any(_holds(names[o], names[one]) for o in found)]
    telling = substance(text, language)
    in_part = [one for one in names if telling and telling <= set(names[one].split())]
    if found and (not in_part or set(found) & set(in_part)):
        return found
    # Among other words only a figure that is pointed at counts: "cámbiame al de 500".
    pointed = {match["figure"] for match in _POINTED_FIGURE.finditer(said)}
    return in_part or [one for one in names if pointed.intersection(names[one].split())]


def substance(text: str, language: str) -> set[str]:
    """Returns the words that are more than padding, in the form in which options are compared."""
    return set(_said(text, language).split()) - words("answer.padding")


def _said(text: str, language: str) -> str:
    return without_courtesies(_plain(without_correction(text), language))


def _plain(text: str, language: str) -> str:
    """Plain, but "1,100", "100.5" and "100 mil" are each one word, and none of them is 100."""
    return normalize(in_digits(_INSIDE_A_FIGURE.sub("x", fold(text)), language))


def _endings(name: str) -> tuple[str, ...]:
    return ("", "s", "es") if len(name) > 3 else ("",)


def _holds(name: str, other: str) -> bool:
    return name != other and f" {other} " in f" {name} "
