"""Estimates how likely the router's best tool is to be the right one."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bot.nlu.router.features import LIGHT, phonetic_tokens

STEM_LETTERS = 5


class Evidence(NamedTuple):
    """The features of that estimate, each capped to the range that the weights were fitted on."""

    score: float  # the SVM's, for the best tool
    rival_score: float
    odds: float  # naive Bayes's, which heeds every word and not only those that part the tools
    rival_odds: float
    likeness: float  # to the best tool's nearest phrases
    wide_likeness: float  # to more of them
    rival_likeness: float  # to the nearest of all the others
    none_likeness: float  # to the nearest that were learnt to be about no tool
    known_words: float  # telling words that the tool's phrases have
    missing_word: float  # how rarely its phrases do without a word that the message lacks
    examples: float  # these two keep precision level from small bots to large ones
    tools: float

    def certainty(self, counterexamples: int) -> float:
        """About the log-odds of being right, given how many phrases about no tool were learnt."""
        share = learnt_share(counterexamples)
        fitted = sum(
            (first + share * (learnt - first)) * value
            for (first, learnt), value in zip(WEIGHTS.values(), (*self, 1), strict=True)
        )
        return float(fitted - (1 - share) * np.interp(self.examples, EXAMPLES, CAUTION))


# Before learning and after it, as `python -m benchmarks.routing.weights` fits them. Once the router
# has seen what else customers write, being far from all of that says more.
WEIGHTS = {
    "score": (2.49, 2.09),
    "rival_score": (-0.38, -0.733),
    "odds": (0.112, 0.107),
    "rival_odds": (-0.0989, -0.16),
    "likeness": (4.14, 3.94),
    "wide_likeness": (-2.37, 3.87),
    "rival_likeness": (-1.26, -5.12),
    "none_likeness": (-0.649, -5.06),
    "known_words": (0.13, 0.0911),
    "missing_word": (-0.694, -0.474),
    "examples": (-0.523, -0.141),
    "tools": (-0.461, 0.176),
    "bias": (2.83, 0.969),
}
ENOUGH_COUNTEREXAMPLES = 150
# Precision varies more between bots that have not learnt, and most if their examples are few, so
# their certainty is put this far below the fit.
CAUTION = 0.8, 0.3
EXAMPLES = math.log(11), math.log(50)  # for which each of those holds


def learnt_share(counterexamples: int) -> float:
    """How far the weights have moved from the first of each pair to the second."""
    return min(counterexamples / ENOUGH_COUNTEREXAMPLES, 1)


class Vocabulary:
    """The words of one tool's examples."""

    def __init__(self, examples: Sequence[str]) -> None:
        self._size = len(examples)
        self._uses = Counter(
            stem for example in examples for stem in _stems(phonetic_tokens(example))
        )
        self._commonest = self._uses.most_common(10)

    def compare(self, phrase: str) -> tuple[float, float, float]:
        """The evidence from `known_words` to `examples`."""
        words = phonetic_tokens(phrase)
        stems, telling = _stems(words), _stems([word for word in words if word not in LIGHT])
        known = len(telling & self._uses.keys())
        missing = next((uses for stem, uses in self._commonest if stem not in stems), 0)
        return (
            min(known, 6),
            -math.log(1 - missing / (self._size + 1)),
            math.log(self._size),
        )


def _stems(words: list[str]) -> set[str]:
    return {word[:STEM_LETTERS] for word in words}
