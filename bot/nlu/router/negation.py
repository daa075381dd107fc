"""Detects a message that asks for the opposite of the examples that it resembles."""

import re
from collections import Counter
from collections.abc import Iterable

from bot.nlu.router.features import phonetic_tokens
from bot.text.vocabulary import NEGATIONS, entries, expand

USUAL_AFTER = 2  # labels, each of which is another customer's
_NO = frozenset(phonetic_tokens(" ".join(NEGATIONS)))
_PRONOUNS = frozenset(phonetic_tokens(" ".join(entries("grammar.pronouns"))))
_REFUSAL = re.compile(expand(r"\b<reversal.not> (\w+ )?<reversal.wanting>\b"))
_UNDOING = re.compile(expand(r"\b<reversal.undoing>"))
_ALREADY = re.compile(expand(r"\b<reversal.already>\b(?! <reversal.not_already>)"))
_UN = re.compile(expand(r"<reversal.prefixes>(\w{4})"))


def usual_in(labelled: Iterable[str]) -> frozenset[str]:
    """The negations and undoings that several of a tool's labels share, as "no llega"."""
    uses: Counter[str] = Counter()
    for phrase in labelled:
        marked = {found[0] for mark in (_UNDOING, _ALREADY) for found in mark.finditer(phrase)}
        uses.update(marked | _negated(phonetic_tokens(phrase)))
    return frozenset(mark for mark, count in uses.items() if count >= USUAL_AFTER)


def is_refusal(phrase: str, examples: list[str], usual: frozenset[str] = frozenset()) -> bool:
    """Whether `phrase` turns down, undoes or reports as done what no example does."""
    return any(
        any(found[0] not in usual for found in mark.finditer(phrase))
        and not any(map(mark.search, examples))
        for mark in (_REFUSAL, _UNDOING, _ALREADY)
    )


def is_reversed(
    phrase: str, nearest: list[str], examples: list[str], usual: frozenset[str]
) -> bool:
    """Whether `phrase` negates its `nearest` phrases in no `usual` way. All are normalized."""
    is_unwanted = _REFUSAL.search(phrase) and not any(map(_REFUSAL.search, nearest))
    if is_unwanted or is_refusal(phrase, examples, usual):
        return True
    words, alike = phonetic_tokens(phrase), [phonetic_tokens(example) for example in nearest]
    negated = _negated(words)
    if negated - usual and not any(map(_negated, alike)):
        return True
    # "no tengo internet" and "tengo internet", whichever of them is the example.
    theirs = _negated(alike[0])
    is_denied = (negated - usual).intersection(alike[0]) and not theirs
    if is_denied or (theirs & set(words) and not negated):
        return True
    ours, known = ({word[:7] for word in some} for some in (words, alike[0]))
    return _undoes(ours - known, known - ours) or _undoes(known - ours, ours - known)


def _negated(words: list[str]) -> set[str]:
    """What follows each negation."""
    kept = [word for word in words if word not in _PRONOUNS]
    return {after for word, after in zip(kept, [*kept[1:], ""], strict=False) if word in _NO}


def _undoes(words: set[str], others: set[str]) -> bool:
    """As "desbloquear" undoes "bloquear"."""
    stems = {match[1] for word in words if (match := _UN.match(word))}
    return any(other[:4] in stems for other in others)
