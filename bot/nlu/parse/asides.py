"""Tells an answer in free text from an aside, such as "aguántame tantito" or "ya se arregló".

It is a naive Bayes classifier over the samples in `bot/text/languages/`. Unknown words weigh
nothing, so a name is taken for an answer.
"""

import itertools
import math
import tomllib
from collections import Counter
from functools import cache
from importlib.resources import files

from bot.nlu.parse.commands import LONGEST
from bot.nlu.router.features import LIGHT, phonetic_tokens
from bot.text.normalize import normalize
from bot.text.vocabulary import LANGUAGES

POSSIBLE, CERTAIN = 0.15, 0.9
SMOOTHING = 0.3
ON_TOPIC, SENTENCE, NAME_WORDS = 0.25, 0.35, 3


def aside_score(text: str, topic: str) -> float:
    """How much the words look like an aside. `topic` is the business's own words for the matter."""
    words = phonetic_tokens(normalize(text[:LONGEST]))
    shared = {word for word in phonetic_tokens(normalize(topic)) if len(word) > 3} & {*words}
    is_on_topic = any(word not in LIGHT and _weights().get(word, 0) <= 0 for word in shared)
    # A name is short, so a sentence has to show that it is an answer.
    is_sentence = len(words) > NAME_WORDS and "0" not in words
    score = _mean(words) + SENTENCE * is_sentence - ON_TOPIC * is_on_topic
    clauses = [phonetic_tokens(normalize(one)) for one in text[:LONGEST].split(",")]
    has_aside = any(len(one) > 1 and _mean(one) > CERTAIN for one in clauses)
    return max(score, (POSSIBLE + CERTAIN) / 2) if has_aside else score


def _mean(words: list[str]) -> float:
    features, weights = _features(words), _weights()
    return sum(weights.get(one, 0) for one in features) / len(features)


def _features(words: list[str]) -> set[str]:
    pairs = map(" ".join, itertools.pairwise(["^", *words, "$"]))
    endings = (f"-{word[-3:]}" for word in words if len(word) > 3)
    return {*words, *pairs, *endings, *(f"{word[:4]}-" for word in words)}


@cache
def _weights() -> dict[str, float]:
    asides: Counter[str] = Counter()
    answers: Counter[str] = Counter()
    for language in LANGUAGES:
        source = files("bot.text") / "languages" / f"{language}.samples.toml"
        samples = tomllib.loads(source.read_text("utf-8"))
        for counts, key in ((asides, "asides"), (answers, "answers")):
            for phrase in samples[key].split(","):
                counts.update(_features(phonetic_tokens(phrase)))
    scale = answers.total() / asides.total()
    return {
        one: math.log((asides[one] * scale + SMOOTHING) / (answers[one] + SMOOTHING))
        for one in asides | answers
    }
