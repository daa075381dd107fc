"""Fits the weights of the router's certainty, and prints them for `confidence.WEIGHTS`.

    python -m benchmarks.routing.weights FOLDER...

Run it after any change to the features, the training or the evidence. Each FOLDER is a data set, as
for `benchmarks.routing`. Its seeds start at 2000, so judge the result on others.
"""

import argparse
import itertools
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from benchmarks import routing
from benchmarks.routing.intents import read
from bot.nlu.router.classifier import Classifier
from bot.nlu.router.confidence import WEIGHTS, learnt_share
from bot.nlu.router.router import phrase_of
from bot.nlu.router.train import train

FIRST_SEED = 2000
# Tools, examples for each, and earlier messages: new bots, and then bots that have learnt.
BOTS = [
    *itertools.product((1, 2, 4, 8, 12, 12, 12, 16, 25, 40), (3, 10, 10, 25, 50), [0] * 2),
    *itertools.product((2, 4, 8, 12, 12, 12, 16, 30), [10], (100, 300, 900, 1500, 1500)),
]


def samples(folder):
    """Each message's evidence, shared between the two sets of weights, and if it was right."""
    past, test = read(folder / "train.csv"), read(folder / "test.csv")
    intents, size = len(past.keys() & test.keys()), sum(map(len, past.values()))
    for seed, (tools, shots, traffic) in enumerate(BOTS, FIRST_SEED):
        if tools > intents * 0.7 or traffic > size / 5:
            continue
        router, cases = routing.bot_for(folder, seed, shots, traffic, tools)
        learnt, groups = router.learnt, router.groups
        classifier = learnt.classifier if learnt else Classifier(train(groups), groups)
        share = learnt_share(classifier.counterexamples)
        for text, tool in cases:
            prediction = classifier.predict(phrase_of(text))
            row = [one * part for one in (*prediction.evidence, 1) for part in (1 - share, share)]
            yield row, router.tools[prediction.ranking[0]] == tool


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    folders = parser.parse_args().folders
    with routing.training_here():
        rows, were_right = zip(*itertools.chain(*map(samples, folders)), strict=True)
    fit = LogisticRegression(C=3, fit_intercept=False, solver="newton-cholesky")
    weights = fit.fit(rows, were_right).coef_.reshape(-1, 2)
    for name, (first, learnt) in zip(WEIGHTS, weights, strict=True):
        print(f'    "{name}": ({first:.3g}, {learnt:.3g}),')


if __name__ == "__main__":
    main()
