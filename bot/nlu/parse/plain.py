"""Takes out of a text the words that would mislead the readers of values."""

import re

from bot.nlu.parse.commands import without_courtesies
from bot.text.normalize import fold
from bot.text.vocabulary import EXCLUSIONS, expand, keys, words

IDIOM_OF_A_NUMBER = "‽"  # left for "mil gracias", which after a figure may be thousands
_IDIOM = re.compile(expand(r"\b(?=(?P<number><number.scale.3> )?)<grammar.idioms>\b"))
_PERCENT = re.compile(expand(r"\b<number.percent>\b"))
_CORRECTION = re.compile(expand(r"<answer.no>(?: ?[,.;!]| (?=<answer.rather>\b))"))
_PUNCTUATION = re.compile(r"[^\w:/.-]|_|(?<!\d)[:/.-]|[:/.-](?!\d)")
_IN_FULL = {
    short: word
    for word in keys("shorthand")
    for short in words(f"shorthand.{word}") - words("grammar.or")
}
_JOIN = "(?:<grammar.and>|<grammar.or>|<date.until>)"
_DANGLING = re.compile(expand(rf"§ {_JOIN} \d|\d {_JOIN} (?:<grammar.the> )?§"))


def without_idioms(folded: str) -> str:
    """Returns the text without "sin falta" and the like, and with "por ciento" as a sign."""
    text = _IDIOM.sub(lambda idiom: IDIOM_OF_A_NUMBER if idiom["number"] else " ", folded)
    return _PERCENT.sub("%", text)


def without_correction(text: str) -> str:
    """Returns the text folded, without idioms, and without the "no" of "no, el lunes"."""
    text = without_idioms(fold(text)).strip()
    correction = _CORRECTION.match(text)
    return text[correction.end() :] if correction else text


def plain_words(text: str) -> str:
    """Returns the text folded, with no courtesies, and with punctuation only inside figures."""
    said = _PUNCTUATION.sub(" ", without_correction(text)).split()
    return without_courtesies(" ".join(_IN_FULL.get(word, word) for word in said))


def casts_doubt(rest: str, language: str) -> bool:
    """Whether the words around what was read, which stands as "§", rule it out or go on from it.

    So do those of "el lunes no puedo" and "a las 4 o 5".
    """
    return excludes(rest, language) or bool(_DANGLING.search(rest))


def excludes(said: str, language: str) -> bool:
    """Whether plain words have a "no", a "menos" or the like. In Portuguese "no" is "on the"."""
    return not (EXCLUSIONS - words("grammar.the", language)).isdisjoint(said.split())
