"""Finds what the model's own text asserts of a customer, which only a tool could have told it."""

import re
from collections.abc import Iterable

from bot.text.normalize import fold, normalize
from bot.text.vocabulary import expand, words

STEM = 4
_SENTENCE = re.compile(r"¿[^?]*\??|[^.!?¿\n]+\??")
_CLAUSE_END = re.compile("[,;:]")
_VERB = re.compile(expand(r"\b<claims.verb>\b"))
_DONE = re.compile(expand(r"\b<claims.done>\b"))
_DONE_BY_ME = re.compile(expand(r"\b<claims.done_by_me>\b"))
_FOR_THEM = re.compile(expand(r"\b<claims.for_them> (?P<verb><claims.i_do>)\b"))
_STANDING = re.compile(expand(r"\b<claims.standing>\b"))
_SUPPOSING = re.compile(expand(r"\b<claims.supposing>\b"))


def says_done(text: str, actions: Iterable[str]) -> list[str]:
    """The clauses that say that something was done. `actions` are the words for what could be."""
    verbs = {one[0] for one in _VERB.finditer(normalize(" ".join(actions)))}
    stems = {verb[:STEM] for verb in verbs - words("router.light")}
    return [
        clause
        for clause in _statements(text)
        if _DONE.search(normalize(clause))
        or any(fold(verb[:STEM]) in stems for verb in _DONE_BY_ME.findall(clause.casefold()))
        or any(one["verb"][:STEM] in stems for one in _FOR_THEM.finditer(normalize(clause)))
    ]


def says_standing(text: str) -> list[str]:
    """The clauses that say whether the customer owes anything."""
    return [clause for clause in _statements(text) if _STANDING.search(normalize(clause))]


def _statements(text: str) -> list[str]:
    """Its clauses, less those of a question or of a sentence with an "if" or a "when"."""
    return [
        clause.strip()
        for sentence in _SENTENCE.findall(text)
        if not sentence.endswith("?") and not _SUPPOSING.search(sentence.casefold())
        for clause in _CLAUSE_END.split(sentence)
    ]
