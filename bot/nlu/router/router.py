"""The local router: which tool a message asks for, with no model call."""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.versions.catalog import Release
from bot.nlu.parse.commands import without_courtesies
from bot.nlu.router.features import LIGHT, phonetic_tokens
from bot.nlu.router.model_cache import training_of
from bot.nlu.router.negation import is_refusal, is_reversed, usual_in
from bot.text.normalize import is_too_long, normalize

if TYPE_CHECKING:
    from bot.nlu.router.classifier import Classifier, Prediction

SURE, PROBABLE, LIKELY = 2.5, 1.7, 0.9  # certainties
NEAR, CONFUSABLE = 0.23, 0.85  # likenesses
MAX_CHARACTERS = 500
MAX_CLAUSES = 6
_SENTENCE_END = re.compile(r"[?!;\n]|[.,](?!\d)")
_AND = re.compile(r"\b(?:y|e|and|tambien|tambem|also|ademas|aparte|luego|depois|then)\b")


@dataclass(frozen=True)
class Match:
    tool: str
    exact: bool
    is_learnt_write: bool = False  # it may write, and the examples alone would not have chosen it


@dataclass(frozen=True)
class Learnt:
    """A classifier trained on a router's `groups` and on labelled traffic."""

    classifier: "Classifier"
    groups: Sequence[Sequence[str]]
    paused: frozenset[str] = frozenset()  # tools for which only the examples count
    usual: dict[int, frozenset[str]] = field(default_factory=dict)  # by group, once needed


class Router:
    def __init__(self, steps: list[ResolvedTool]) -> None:
        self._owners: dict[str, list[str]] = defaultdict(list)
        self._steps: list[ResolvedTool] = []
        self._phrases: list[list[str]] = []
        self._by_sound: dict[str, set[str]] = defaultdict(set)
        for step in steps:
            examples = step.tool.examples
            for spelling in {*map(normalize, examples), *map(phrase_of, examples)} - {""}:
                self._owners[spelling].append(step.name)
                self._by_sound[" ".join(phonetic_tokens(spelling))].add(step.name)
            # A tool with no examples is never chosen, but keeps others from claiming its subject.
            written = [*examples, step.tool.title, "" if examples else step.tool.description]
            if phrases := sorted(set(map(phrase_of, written)) - {""}):
                self._steps.append(step)
                self._phrases.append(phrases)
        # A title is as good as an example, since menus show it.
        titled = defaultdict(list)
        for step in steps:
            titled[normalize(step.tool.title)].append(step.name)
        self._owners = {title: tools for title, tools in titled.items() if title} | self._owners
        self.groups = tuple(map(tuple, self._phrases))
        self.tools = [step.name for step in self._steps]  # of each group
        self._training = training_of(self.groups) if self._owners and self.groups else None
        self.learnt: Learnt | None = None

    @property
    def is_ready(self) -> bool:
        """Never blocks. True after a failed training too: exact examples work regardless."""
        return not self._training or self._training.has_ended

    def wait(self) -> None:
        if self._training:
            self._training.wait()

    def exact(self, text: str) -> str | None:
        tools = self.owners_of(text)
        return tools[0] if len(tools) == 1 else None

    def route(self, text: str, least: float = SURE) -> Match | None:
        """None unless its certainty reaches `least`."""
        if tools := self.owners_of(text):
            return Match(tools[0], exact=True) if len(tools) == 1 else None
        if len(text) > MAX_CHARACTERS:
            return None
        phrase = phrase_of(text)
        if alike := self._by_sound.get(" ".join(phonetic_tokens(phrase))):
            return Match(min(alike), exact=False) if len(alike) == 1 else None
        if not _substance(phrase):
            return None
        if not (learnt := self.learnt):
            return self._by_examples(text, phrase, least)
        prediction = learnt.classifier.predict(phrase)
        step = self._steps[prediction.ranking[0]]
        # What rests on one label may be one customer's doing, or one slip of the model.
        is_one_label = prediction.echo and not self._is_example(*prediction.echo)
        if is_one_label or step.name in learnt.paused:
            return self._by_examples(text, phrase, least)
        if prediction.certainty < least or not self._holds(learnt, prediction, text, phrase):
            return None
        match = Match(step.name, exact=False)
        if step.may_write and self._by_examples(text, phrase, least) != match:
            return Match(step.name, exact=False, is_learnt_write=True)
        return match

    def _is_example(self, group: int, place: int) -> bool:
        return group < len(self.groups) and place < len(self.groups[group])

    def _by_examples(self, text: str, phrase: str, least: float) -> Match | None:
        if not (classifier := self._training and self._training.classifier):
            return None
        prediction = classifier.predict(phrase)
        unlearnt = Learnt(classifier, self.groups)
        if prediction.certainty < least or not self._holds(unlearnt, prediction, text, phrase):
            return None
        return Match(self.tools[prediction.ranking[0]], exact=False)

    def _holds(self, learnt: Learnt, prediction: "Prediction", text: str, phrase: str) -> bool:
        """Whether the message asks for the predicted tool, and for nothing else."""
        group = prediction.ranking[0]
        phrases, examples = learnt.groups[group], self._phrases[group]
        if group not in learnt.usual:
            learnt.usual[group] = usual_in(phrases[len(examples) :])
        nearest = [phrases[place] for place in prediction.nearest]
        return (
            bool(self._steps[group].tool.examples)
            and not is_reversed(phrase, nearest, examples, learnt.usual[group])
            and not _asks_for_more(learnt.classifier, text, group)
        )

    def near(self, text: str) -> list[str]:
        """Tools that the message may be about, likeliest first."""
        classifier = self._training and self._training.classifier
        if (tools := self.owners_of(text)) or not classifier:
            return tools
        phrase = phrase_of(text[:MAX_CHARACTERS])
        if not _substance(phrase):
            return []
        prediction = classifier.predict(phrase)
        least = max(NEAR, 0.65 * max(prediction.likeness))
        pairs = zip(prediction.ranking, prediction.likeness, strict=True)
        return [self._steps[group].name for group, likeness in pairs if likeness >= least]

    def ranking(self, text: str) -> list[str]:
        """The tools that the classifier ranks for a message, likeliest first."""
        classifier = self._training and self._training.classifier
        groups = classifier.predict(phrase_of(text[:MAX_CHARACTERS])).ranking if classifier else []
        return [self._steps[group].name for group in groups]

    def is_refused(self, tool: str, text: str) -> bool:
        """Whether the message turns down what the tool's examples ask for."""
        own = [
            phrases
            for step, phrases in zip(self._steps, self._phrases, strict=True)
            if step.name == tool
        ]
        return bool(own) and is_refusal(phrase_of(text[:MAX_CHARACTERS]), own[0])

    def confused_with(self, tool: str, example: str) -> str | None:
        """Another tool whose examples this one of `tool`'s reads like."""
        classifier = self._training and self._training.classifier
        if not classifier or not (phrase := phrase_of(example)):
            return None
        prediction = classifier.predict(phrase)
        for group, likeness in zip(prediction.ranking, prediction.likeness, strict=True):
            other = self._steps[group].name
            if other != tool and (likeness >= CONFUSABLE or group == prediction.ranking[0]):
                return other
        return None

    def owners_of(self, text: str) -> list[str]:
        """The tools that have this very example."""
        if is_too_long(text):
            return []
        words = normalize(text)
        return self._owners.get(words) or self._owners.get(without_courtesies(words), [])


def stands_alone(text: str) -> bool:
    """Whether the words say what they are about, and do not carry on from others."""
    phrase = phrase_of(text)
    return bool(_substance(phrase)) and not _AND.match(phrase)


def phrase_of(text: str) -> str:
    """The normalized words, less a greeting or a please."""
    words = normalize(text)
    return without_courtesies(words) or words


def _substance(phrase: str) -> int:
    """How many of its words say what it is about."""
    return sum(word.isalpha() for word in set(phonetic_tokens(phrase)) - LIGHT)


def _asks_for_more(classifier: "Classifier", text: str, group: int) -> bool:
    """Whether a clause is for another tool, or one joined by "and" is for none that we know."""
    sentences = [_AND.split(phrase_of(one)) for one in _SENTENCE_END.split(text)]
    clauses = [
        (clause, len(sentence) > 1, substance)
        for sentence in sentences
        for clause in sentence
        if (substance := _substance(clause))
    ]
    if len(clauses) > MAX_CLAUSES:
        return True
    for clause, is_joined, substance in clauses if len(clauses) > 1 else []:
        prediction = classifier.predict(clause)
        if prediction.ranking[0] != group and prediction.certainty >= LIKELY:
            return True
        likeness = dict(zip(prediction.ranking, prediction.likeness, strict=True)).get(group, 0)
        if is_joined and substance > 1 and likeness < NEAR / 2:
            return True
    return False


@functools.lru_cache(maxsize=64)
def router_of(release: Release, bot: str) -> Router:
    names = dict.fromkeys(release.definition.bots[bot].tools)
    return Router([release.steps[name] for name in names])
