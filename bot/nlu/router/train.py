"""`python -m bot.nlu.router.train`: groups of phrases in, as JSON, and a classifier's arrays out.

It has a process of its own because scikit-learn takes a second to import and 100 MB to keep.
"""

import io
import json
import sys
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.preprocessing import normalize as to_unit_length
from sklearn.svm import LinearSVC

from bot.nlu.router.features import features
from bot.nlu.router.stopwords import SMALL_TALK
from bot.text.normalize import normalize

SMALLEST_WEIGHT = 0.01
PENALTY = 1.5  # the SVM's C
SMOOTHING = 0.3  # uses of a feature that naive Bayes imagines, spread over the groups


def train(groups: Sequence[Sequence[str]], counterexamples: Sequence[str] = ()) -> bytes:
    """Small talk and `counterexamples` are a last group, so that even one tool has a rival."""
    groups = [*groups, [*map(normalize, SMALL_TALK.split("|")), *counterexamples]]
    labels = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    vocabulary = DictVectorizer()
    counted = vocabulary.fit_transform(features(phrase) for group in groups for phrase in group)
    uses = np.bincount(counted.indices)
    rarity = _rarity(uses, len(labels))
    phrases = sparse.csr_matrix(to_unit_length(counted.multiply(rarity)))
    phrases.indices, phrases.indptr = np.int32(phrases.indices), np.int32(phrases.indptr)
    planes, intercepts, odds = [], [], []
    for label in range(len(groups)):  # one at a time, or 500 tools would take gigabytes
        machine = LinearSVC(C=PENALTY, dual=True, tol=0.01, random_state=0)
        machine.fit(phrases, labels == label)
        planes.append(sparse.csr_matrix(machine.coef_ * (abs(machine.coef_) > SMALLEST_WEIGHT)))
        intercepts.append(machine.intercept_[0])
        own = np.bincount(phrases[labels == label].indices, minlength=len(uses))
        odds.append(sparse.csr_matrix(np.log1p(own / (SMOOTHING * own.sum() / uses.sum()))))
    # Naive Bayes's log-odds for a group are its row less this one, which leaves the rows sparse.
    usual = sparse.csr_matrix(np.log1p(uses / SMOOTHING))
    # One product with this table gives both classifiers' scores, and the likeness to each phrase.
    table = sparse.vstack([*planes, *odds, usual, phrases]).tocsc()
    arrays = io.BytesIO()
    np.savez(
        arrays,
        hashes=np.array(vocabulary.feature_names_, np.uint32),
        rarity=np.float16(rarity),
        unseen_rarity=_rarity(np.array(0), len(labels)),
        starts=table.indptr,
        rows=table.indices.astype(np.min_scalar_type(table.shape[0])),
        values=np.float16(table.data),
        intercepts=intercepts,
        labels=labels,
        counterexamples=len(counterexamples),
    )
    return arrays.getvalue()


def _rarity(uses: np.ndarray, phrases: int) -> np.ndarray:
    """The root of the inverse document frequency, which by itself overrates chance words."""
    return np.asarray(np.sqrt(1 + np.log((1 + phrases) / (1 + uses))))


if __name__ == "__main__":
    sys.stdout.buffer.write(train(*json.load(sys.stdin)))
