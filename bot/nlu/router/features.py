"""Turns a phrase into weighted features, for both training and routing."""

import functools
import itertools
import re
import zlib
from collections import defaultdict

from bot.nlu.router.stopwords import LIGHT_WORDS, SHORTHAND

LIGHT_WEIGHT, WORD_WEIGHT, OPENING_WEIGHT, PAIR_WEIGHT = 0.55, 0.2, 0.45, 0.27
GRAM_SIZES, GRAM_WEIGHT = (3, 4), 0.75
PAIR_LETTERS, PAIR_REACH = 4, 3

_IN_FULL = {short: word for word, shorts in SHORTHAND.items() for short in shorts.split()}
# Letters that chat spelling swaps, drops or repeats: "kiero aser un pagooo".
_SOUNDS = [
    (re.compile(letters), sound)
    for letters, sound in (
        (r"\d+", "0"),
        (r"qu(?![ao])|q|c(?![eih])", "k"),
        (r"c(?=[ei])|z", "s"),
        (r"v", "b"),
        (r"^h(?=.)", ""),
        (r"(.)\1+", r"\1"),
    )
]


@functools.lru_cache(maxsize=2048)
def _sound(word: str) -> str:
    word = _IN_FULL.get(word, word)
    for letters, sound in _SOUNDS:
        word = letters.sub(sound, word)
    return word


def phonetic_tokens(phrase: str) -> list[str]:
    """Returns the words of a normalized phrase, spelled as they sound."""
    return [_sound(word) for word in phrase.split()]


LIGHT = frozenset(phonetic_tokens(LIGHT_WORDS))


def features(phrase: str) -> dict[int, float]:
    """Returns weights by hashed feature, so that trained models hold no text."""
    words = phonetic_tokens(phrase)
    found: dict[str, float] = defaultdict(float)
    for word in dict.fromkeys(words):
        found[f"={word}"] = LIGHT_WEIGHT if word in LIGHT else WORD_WEIGHT
        if word not in LIGHT:
            edged = f" {word} "
            grams = [edged[at : at + n] for n in GRAM_SIZES for at in range(len(edged) - n + 1)]
            weight = GRAM_WEIGHT * len(grams) ** -0.35  # a long word counts for a little more
            for gram in grams:
                found[gram] += weight
    stems = [word[:PAIR_LETTERS] for word in words]
    found |= {f"^{stem}": OPENING_WEIGHT for stem in stems[:1]}
    found |= {f"{first}+{second}": PAIR_WEIGHT for first, second in itertools.pairwise(stems)}
    # Telling words that are near each other, in either order.
    telling = [word[:PAIR_LETTERS] for word in words if word not in LIGHT]
    for at, stem in enumerate(telling, 1):
        for other in telling[at : at + PAIR_REACH]:
            found[f"{stem}&{other}" if stem < other else f"{other}&{stem}"] = PAIR_WEIGHT
    return {zlib.crc32(name.encode()): weight for name, weight in found.items()}
