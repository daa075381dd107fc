"""Scores a phrase with the arrays that training exports."""

import functools
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bot.nlu.router.confidence import Evidence, Vocabulary
from bot.nlu.router.features import features

NEIGHBOURS, NEIGHBOURHOOD = 3, 10
ECHO, SECONDED = 0.6, 0.6  # a likeness, and the share of it that another phrase must reach


@dataclass(frozen=True, slots=True)
class Prediction:
    ranking: list[int]  # the likeliest groups, best first
    evidence: Evidence
    certainty: float  # about the log-odds that the first is right
    likeness: list[float]  # for each of them, the cosine to its nearest phrase
    nearest: list[int]  # the places of the first group's nearest phrases
    # The group and place of a phrase that it is very like, if no other of that group comes close.
    echo: tuple[int, int] | None


class Classifier:
    def __init__(self, trained: bytes, groups: Sequence[Sequence[str]]) -> None:
        self._vocabulary = functools.cache(lambda group: Vocabulary(groups[group]))
        with np.load(io.BytesIO(trained), allow_pickle=False) as arrays:
            self._hashes, self._rarity = arrays["hashes"], arrays["rarity"]
            self._starts, self._rows = arrays["starts"], arrays["rows"]
            self._values, self._intercepts = arrays["values"], arrays["intercepts"]
            self._labels, self._unseen_rarity = arrays["labels"], arrays["unseen_rarity"]
            self.counterexamples = int(arrays["counterexamples"])
        self._bounds = np.searchsorted(self._labels, np.arange(len(self._intercepts) + 1)).tolist()

    def predict(self, phrase: str) -> Prediction:
        """Ranks the tools for a normalized phrase."""
        groups, bounds = len(self._intercepts), self._bounds
        products = self._products(features(phrase))
        scores = products[:groups] + self._intercepts
        odds, likeness = (
            products[groups : 2 * groups] - products[2 * groups],
            products[2 * groups + 1 :],
        )
        ranking = np.argsort(-scores[:-1])[:NEIGHBOURS].tolist()
        members = [likeness[bounds[group] : bounds[group + 1]] for group in ranking]
        best = ranking[0]
        nearest = np.argsort(-members[0])[:NEIGHBOURS]
        own = _highest(members[0])
        others = _highest(np.concatenate((likeness[: bounds[best]], likeness[bounds[best + 1] :])))
        evidence = Evidence(
            min(float(scores[best]), 0.5),
            float(max(scores[group] for group in (*ranking[1:2], -1))),
            float(odds[best]),
            max(odds[:best].tolist() + odds[best + 1 :].tolist()),
            _mean(own[:NEIGHBOURS]),
            _mean(own),
            _mean(others),
            _mean(_highest(likeness[len(likeness) - self.counterexamples :])[:NEIGHBOURS]),
            *self._vocabulary(best).compare(phrase),
            math.log(1 + min(groups - 1, 40)),
        )
        closest = [float(group.max()) for group in members]
        certainty = evidence.certainty(self.counterexamples)
        return Prediction(
            ranking, evidence, certainty, closest, nearest.tolist(), self._echo(likeness)
        )

    def _echo(self, likeness: np.ndarray) -> tuple[int, int] | None:
        place = int(likeness.argmax())
        if likeness[place] < ECHO:
            return None
        group = int(self._labels[place])
        own = likeness[self._bounds[group] : self._bounds[group + 1]]
        is_seconded = (own >= SECONDED * likeness[place]).sum() > 1
        return None if is_seconded else (group, place - self._bounds[group])

    def _products(self, found: dict[int, float]) -> np.ndarray:
        hashes = np.fromiter(found, np.uint32)
        columns = np.searchsorted(self._hashes, hashes).clip(max=len(self._hashes) - 1)
        is_known = self._hashes[columns] == hashes
        weights = np.fromiter(found.values(), float)
        # What no example has still counts in the norm: the more of it, the lower every score.
        weights *= np.where(is_known, self._rarity[columns], self._unseen_rarity)
        weights = weights[is_known] / (math.sqrt(weights @ weights) or 1)
        starts = self._starts[columns[is_known]]
        sizes = self._starts[columns[is_known] + 1] - starts
        cells = np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
        size = 2 * len(self._intercepts) + 1 + len(self._labels)
        return np.bincount(
            self._rows.take(cells), self._values.take(cells) * weights.repeat(sizes), size
        )


def _highest(likeness: np.ndarray) -> list[float]:
    if len(likeness) > NEIGHBOURHOOD:
        likeness = np.partition(likeness, -NEIGHBOURHOOD)[-NEIGHBOURHOOD:]
    return sorted(likeness.tolist(), reverse=True)


def _mean(numbers: list[float]) -> float:
    return sum(numbers) / (len(numbers) or 1)
