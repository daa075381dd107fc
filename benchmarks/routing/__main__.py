"""The local router: what a message costs, and on a labelled data set how much it answers rightly.

    python -m benchmarks.routing [FOLDER] [--shots 10] [--traffic 1500] [--taps] [--scale 0.05]

FOLDER has train.csv and test.csv with the columns text and intent; `oos` is out of scope.
"""

import argparse
import contextlib
import itertools
import os
import random
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

from benchmarks.routing.intents import INTENTS, MODEL_ERRORS, sampled
from bot.definition.versions import loading
from bot.definition.versions.catalog import Release
from bot.dialogue.understanding.intents import MAX_GUESSES
from bot.learning import labelling, lesson
from bot.nlu.parse.commands import command_in
from bot.nlu.router import model_cache
from bot.nlu.router.classifier import Classifier
from bot.nlu.router.router import LIKELY, SURE, Learnt, phrase_of, router_of, stands_alone
from bot.nlu.router.train import train

BOTS, TRAIN_EVERY = 20, 300
OPENINGS = ("quiero", "necesito ver", "cómo hago para", "me ayudas con", "dónde está mi", "hola,")


@contextlib.contextmanager
def empty_cache():
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, XDG_CACHE_HOME=cache):
        yield


@contextlib.contextmanager
def training_here():
    """Hundreds of small trainings would spend most of their time starting a process."""
    with empty_cache(), patch.object(model_cache, "run_trainer", train):
        yield


def trained(examples):
    tools = {f"t{n}": {"examples": phrases, "reply": "x"} for n, phrases in enumerate(examples)}
    definition = loading.parsed({"bots": {"b": {"tools": list(tools)}}, "tools": tools})
    router = router_of(Release(1, definition, {}), "b")
    router.wait()
    return router


def label(customer, tool, text):
    digest = labelling.digest_of(text)
    return SimpleNamespace(conversation_id=customer, tool=tool, digest=digest, text=text)


def learn(router, rows):
    chosen = list(lesson.within_caps(reversed(rows)))
    phrases = defaultdict(list)
    for row in chosen:
        phrases[row.tool].append(phrase_of(row.text))
    groups = [[*own, *phrases[tool]] for tool, own in zip(router.tools, router.groups, strict=True)]
    router.learnt = Learnt(Classifier(model_cache.run_trainer(groups, phrases[""]), groups), groups)


def by_model(router, number, text, tool, dice):
    """The data's own label stands in for the model's. None if the model is not asked."""
    if router.route(text) and number % labelling.CHECK_ONE_IN:
        return None
    return dice.choice(["", *router.tools]) if dice.random() < MODEL_ERRORS else tool


def by_taps(router, number, text, tool, dice):
    """With no model, a customer takes the right suggestion, or else taps "Something else"."""
    if router.route(text, LIKELY) or not (offered := router.near(text)[:MAX_GUESSES]):
        return None
    return tool if tool in offered else ""


def serve(router, traffic, dice, teacher):
    """Each message is another customer's."""
    rows = []
    for number, (text, tool) in enumerate(dice.sample(traffic, len(traffic)), 1):
        may_teach = stands_alone(text) and len(text) <= labelling.MAX_CHARACTERS
        if may_teach and (given := teacher(router, number, text, tool, dice)) is not None:
            rows.append(label(number, given, text))
        if number % TRAIN_EVERY == 0 or number == len(traffic):
            learn(router, rows)


def bot_for(folder, seed, shots, traffic, tools=INTENTS, teacher=by_model):
    """A router for some of the intents that has served `traffic`, and messages new to it."""
    examples, earlier, cases, dice = sampled(folder, seed, shots, traffic, tools)
    router = trained(examples)
    serve(router, earlier, dice, teacher)
    return router, cases


def quality(folder, shots, seeds, traffic, teacher=by_model):
    thresholds = {SURE: "answers", LIKELY: "with no model, goes ahead with a read on"}
    on_topic, answered, right = 0, Counter(), Counter()
    for seed in seeds:
        router, cases = bot_for(folder, seed, shots, traffic, teacher=teacher)
        on_topic += sum(bool(tool) for _, tool in cases)
        for (text, tool), least in itertools.product(cases, thresholds):
            if match := router.route(text, least):
                answered[least] += 1
                right[least] += match.tool == tool
    print(f"{folder.name}, {shots} examples a tool, {traffic} earlier messages, {len(seeds)} bots:")
    for least, does in thresholds.items():
        precision = right[least] / max(answered[least], 1)
        print(f"  {does} {right[least] / on_topic:.1%} at {precision:.1%} precision")


def cost(tools, messages, labels=0):
    """Invented words, ten examples a tool; CPU counts the commands and every abstention."""
    dice = random.Random(tools)
    syllables = [consonant + vowel for consonant in "bcdflmnprst" for vowel in "aeiou"]
    words = ["".join(dice.choices(syllables, k=dice.randint(2, 4))) for _ in range(8 * tools)]
    topics = [dice.sample(words, 6) for _ in range(tools)]

    def phrase(topic):
        return f"{dice.choice(OPENINGS)} {' de la '.join(dice.sample(topic, 3))}"

    start = time.perf_counter()
    router = trained([[phrase(topic) for _ in range(10)] for topic in topics])
    if labels:
        said = [(f"t{n}", phrase(topics[n])) for n in dice.choices(range(tools), k=labels)]
        start = time.perf_counter()
        learn(router, [label(n, tool, text) for n, (tool, text) in enumerate(said)])
    training = time.perf_counter() - start
    texts = [f"{phrase(one)}, {dice.choice(one)}" for one in dice.choices(topics, k=messages)]
    start = time.process_time()
    routed = sum(bool(command_in(text) or router.route(text)) for text in texts)
    each = 1000 * (time.process_time() - start) / messages
    print(
        f"{tools} tools, {labels} labels: {each:.2f} ms of CPU a message"
        f" ({routed / messages:.0%} routed), trained in {training:.1f} s"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--shots", type=int, default=10, help="examples a tool")
    parser.add_argument("--traffic", type=int, default=0, help="messages to learn from first")
    parser.add_argument("--taps", action="store_true", help="learn with no model")
    parser.add_argument("--seed", type=int, default=0, help="of the first bot")
    parser.add_argument("--scale", type=float, default=1)
    given = parser.parse_args()
    with empty_cache():
        for tools, labels in itertools.product(
            (20, 200), (0, int(lesson.MAX_LABELS * min(given.scale, 1)))
        ):
            cost(tools, max(20, int(2000 * given.scale)), labels)
    if given.folder:
        bots = max(1, int(BOTS * given.scale))
        seeds, teacher = range(given.seed, given.seed + bots), by_taps if given.taps else by_model
        with training_here():
            quality(given.folder, given.shots, seeds, given.traffic, teacher)


if __name__ == "__main__":
    main()
