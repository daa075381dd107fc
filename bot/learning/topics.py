"""Groups messages by likeness, to show which tools are worth building."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from bot.nlu.router.features import features
from bot.nlu.router.router import phrase_of

ALIKE = 0.21  # the least cosine between a message and the one at its group's centre


def grouped(texts: Sequence[str]) -> list[list[int]]:
    """The places of texts that are alike, the largest groups first and each led by its centre."""
    import numpy as np

    counted = [features(phrase_of(text)) for text in texts]
    uses = Counter(feature for one in counted for feature in one)
    rarity = {feature: 1 + math.log((1 + len(texts)) / (1 + n)) for feature, n in uses.items()}
    columns = defaultdict(list)
    for place, one in enumerate(counted):
        weights = {feature: weight * rarity[feature] for feature, weight in one.items()}
        norm = math.hypot(*weights.values())
        for feature, weight in weights.items():
            if uses[feature] > 1:
                columns[feature].append((place, weight / norm))
    table = np.zeros((len(texts), len(columns)), np.float32)
    for column, cells in enumerate(columns.values()):
        for place, weight in cells:
            table[place, column] = weight
    likeness = table @ table.T
    likeness[likeness < ALIKE] = 0
    np.fill_diagonal(likeness, 0)
    groups = []
    while likeness.any():
        centre = int(likeness.sum(axis=1).argmax())
        others = np.argsort(-likeness[centre])[: np.count_nonzero(likeness[centre])]
        groups.append([centre, *others.tolist()])
        likeness[groups[-1]] = likeness[:, groups[-1]] = 0
    return sorted(groups, key=len, reverse=True)
