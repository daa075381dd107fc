"""A labelled data set: train.csv and test.csv, with the columns text and intent."""

import csv
import functools
import random
from collections import defaultdict

INTENTS, MESSAGES = 12, 400  # for each bot
MODEL_ERRORS = 0.03


@functools.cache
def read(path):
    texts = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            texts[row["intent"]].append(row["text"])
    return texts


def mix(dice, texts, intents, size):
    """Up to `size` messages with their tools. A quarter are about other intents, and have none."""
    ours = [(text, f"t{n}") for n, one in enumerate(intents) for text in texts[one]]
    ours = dice.sample(ours, min(len(ours), size * 3 // 4))
    others = [(text, "") for one in sorted(texts.keys() - set(intents)) for text in texts[one]]
    return ours + dice.sample(others, min(len(others), len(ours) // 3))


def sampled(folder, seed, shots, traffic, tools=INTENTS):
    """One bot's examples for each tool, its earlier messages, and the unseen ones that count."""
    dice = random.Random(seed)
    train, test = read(folder / "train.csv"), read(folder / "test.csv")
    intents = dice.sample(sorted(train.keys() & test.keys() - {"oos"}), tools)
    examples = [dice.sample(train[one], min(shots, len(train[one]))) for one in intents]
    cases = mix(dice, test, intents, MESSAGES)
    known = {text for some in examples for text in some}
    unseen = {one: [text for text in train[one] if text not in known] for one in train}
    return examples, mix(dice, unseen, intents, traffic), cases, dice
