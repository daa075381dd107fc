"""Which of a list's labels a customer's words mean."""

import itertools
import operator
import re
from collections.abc import Collection
from datetime import time

from bot.definition.templating.formats import Region
from bot.nlu.parse.commands import LONGEST, mentions, without_courtesies
from bot.nlu.parse.dates import dates_in
from bot.nlu.parse.numbers import numbers_in
from bot.nlu.parse.plain import excludes, plain_words
from bot.nlu.parse.times import times_in
from bot.nlu.router.features import phonetic_tokens
from bot.text import vocabulary
from bot.text.normalize import MAX_INTERPRETED_CHARACTERS, is_too_long, normalize
from bot.text.vocabulary import EXCLUSIONS

FILLERS = vocabulary.words("picks.fillers")
_SHORT_FORMS = dict(entry.split() for entry in vocabulary.entries("picks.titles"))
_POSITIONS = {
    word: place
    for language in vocabulary.LANGUAGES
    for place, entry in enumerate(vocabulary.entries("picks.ordinals", language))
    for word in entry.split()
} | dict.fromkeys(vocabulary.words("picks.last"), -1)
_PERIODS = {"morning": range(12), "afternoon": range(12, 20), "night": range(19, 24)}
_ENDS = {"time.earliest": min, "time.latest": max}
_BOUND = re.compile(vocabulary.expand(r"\b(?:(?P<after><time.after>)|<time.before>) (?P<hour>.+)"))
_SPAN = re.compile(vocabulary.expand(r"\b(?P<start>\d\d?(:\d\d)?) <date.until> \d\d?(:\d\d)?$"))
_ENDING = re.compile(vocabulary.expand(r"\b<talk.the> (?P<digits>\d{3})\b"))  # "la 562"
_DIMINUTIVE = re.compile(vocabulary.expand(r"(?P<stem>[a-z]{2,20}?)<picks.diminutive>"))
_POINTED = re.compile(
    vocabulary.expand(r"\b(<talk.the>|<answer.the_one_of>) (?P<digits>\d{2,3})\b")
)
_PLURAL = vocabulary.words("picks.plural")
_CLOCK = re.compile(r"(?i)(?<![\d:])\d\d?(?:[:h]\d\d(?: ?[ap]\.?\s?m\b)?| ?[ap]\.?\s?m\b|h\b)")
_WORD = re.compile(r"[^\W_]+")
IDENTIFIER_DIGITS = 4


def picked(labels: list[str], text: str, region: Region, first: int | None = 0) -> list[int]:
    """The labels that an answer may mean: whole, by hour or day, by words, or by position.

    `first` is the label that the list on the customer's screen starts with, if it is there.
    """
    plain = normalize(text)
    if not plain or not labels or len(text) > 2 * LONGEST:
        return []
    if whole := [n for n, label in enumerate(labels) if normalize(label) == plain]:
        return whole
    said = without_courtesies(plain).split()
    if excludes(" ".join(said), region.locale.language):
        return []
    words = [word for word in said if word not in FILLERS] or said[-1:]
    found = _by_moment(labels, text, region)
    if found is None:
        found = {n for n, label in enumerate(labels) if words and _has_all(label, words)}
    if not found and len(words) == 1:  # "1g" for "1 g"
        parts = re.findall(r"\d+|\D+", words[0])
        found = {n for n, label in enumerate(labels) if parts[1:] and _has_all(label, parts)}
    if not found and len(words) == 1:
        found = {n for n, label in enumerate(labels) if _is_short_for(_keys(label), words[0])}
    if len(words) == 1 and words[0] in _POSITIONS:  # "la de segundo", among "2° Primaria"
        ordinal = re.compile(rf"\b{_POSITIONS[words[0]] + 1}(?:\.?[°ºª]|[a-z]{{1,2}}\b)")
        graded = {n for n, label in enumerate(labels) if ordinal.search(label)}
        if graded and not found and first is not None and not mentions("answer.the_one_of", text):
            graded |= {*range(len(labels))[first:][_POSITIONS[words[0]] :][:1]}
        found |= graded
    if not found and len(words) == 2 and words[0].isdecimal() and not dates_in(text, region):
        # "30 kilos" for "30 kg"
        found = {n for n, label in enumerate(labels) if re.match(rf"{words[0]} ?[^\W\d]", label)}
    # "Los dos" is both, and "quarta" is Wednesday where a label says so.
    if first is None or _PLURAL.intersection(said) or (found and words[0].isalpha()):
        return sorted(found)
    place = _position(labels, words, text, region)
    if place is not None and -1 <= place < len(labels) - first:
        found.add(len(labels) - 1 if place < 0 else first + place)
    return sorted(found)


def named_in(
    labels: list[str], text: str, known: Collection[str], region: Region
) -> tuple[int, str] | None:
    """The one label that a longer message names, and the message without those words.

    The `known` words belong to the request. Any other word beside the name may be part of
    another name, as in "Dr. Juan Pérez" when the list has Dr. Luis Pérez, and then none is named.
    """
    if is_too_long(text):
        return None
    if _CLOCK.search(text) or mentions("talk.clock", text):
        found = _by_moment(labels, text, region, any_day=True)
        if found is not None:
            is_plain = len(found) == 1 and not excludes(normalize(text), region.locale.language)
            return (found.pop(), text) if is_plain else None
    spans = [one for one in _WORD.finditer(text) if normalize(one[0]) not in FILLERS]
    words = [normalize(span[0]) for span in spans]
    endings = [one["digits"] for one in _ENDING.finditer(normalize(text))]
    usable = [
        n
        for n, word in enumerate(words)
        if word in endings or (_is_telling(word) and word not in known)
    ]
    matches = [{n for n in usable if _has(keys, words[n])} for keys in map(_keys, labels)]
    best = max(matches, key=len, default=set())
    if not best or matches.count(best) > 1 or not all(other <= best for other in matches):
        return None
    index = matches.index(best)
    own = _keys(labels[index])
    if all(_SHORT_FORMS.get(words[n], words[n]) in _SHORT_FORMS.values() for n in best):
        return None
    beside = {m for n in best for m in (n - 1, n + 1) if 0 <= m < len(words)} - best
    is_figure = not any(words[n].isalpha() for n in best)
    for place in beside:
        word, inner = words[place], min(best, key=lambda n: abs(n - place))
        between = text[spans[min(place, inner)].end() : spans[max(place, inner)].start()]
        is_part = not between.strip(" .") and not is_figure and word not in _SHORT_FORMS
        is_foreign = is_part and not (word in known or _has(own, word) or dates_in(word, region))
        if is_foreign or excludes(word, region.locale.language):
            return None
    name = sorted(best | {n for n in beside if words[n] not in known and _has(own, words[n])})
    before = [*_WORD.finditer(text[: spans[name[0]].start()])]
    while before and normalize(before[-1][0]) in FILLERS:
        before.pop()
    return index, f"{text[: before[-1].end() if before else 0]}{text[spans[name[-1]].end() :]}"


def touched_by(labels: list[str], text: str, known: Collection[str]) -> list[int]:
    """The labels that have a word of their own in the text, however it is meant."""
    said = normalize(text[:MAX_INTERPRETED_CHARACTERS]).split()
    words = {word for word in said if _is_telling(word) and word not in known}
    words |= {one["digits"] for one in _POINTED.finditer(" ".join(said))}
    keys = list(map(_keys, labels))
    having = [
        [n for n, own in enumerate(keys) if _has(own, word) or _is_short_for(own, word)]
        for word in words
    ]
    return sorted({found[0] for found in having if len(found) == 1})


def gives_hour(labels: list[str], text: str) -> bool:
    """Whether the labels are times of day, and the text names one."""
    return any(map(_CLOCK.search, labels)) and bool(
        _CLOCK.search(text) or mentions("talk.clock", text)
    )


def is_shown_in(label: str, others: list[str], text: str) -> bool:
    """Whether a text has a word of this label that none of the others has."""
    own = {word for word in normalize(label).split() if _is_telling(word)}
    own -= {word for other in others for word in normalize(other).split()}
    return label in text or not own.isdisjoint(normalize(text).split())


def _by_moment(
    labels: list[str], text: str, region: Region, any_day: bool = False
) -> set[int] | None:
    """The labels with the hour and the day that the text gives. None if it goes by neither.

    With `any_day`, labels that give no day are taken to be for the one in the text.
    """
    hours = [_hour_of(label, region) for label in labels]
    wanted_hours = _hours_meant(set().union(*hours), text, region)
    wanted_days = (
        set() if wanted_hours and text.strip().isdecimal() else set(dates_in(text, region))
    )
    days = [set(dates_in(_CLOCK.sub(" ", one), region)) for one in labels] if wanted_days else []
    days = [] if any_day and not any(days) else days
    end = next((one for key, one in _ENDS.items() if any(hours) and mentions(key, text)), None)
    if not wanted_hours and not any(days) and not end:
        return None
    found = {
        n
        for n in range(len(labels))
        if (not wanted_hours or hours[n] & wanted_hours) and (not days or days[n] & wanted_days)
    }
    if not found and not days:  # "a las 2" for "13:00 a 15:00"
        said = times_in(text, region)
        spans = [
            [min(_hour_of(one, region), default=time.min) for one in _CLOCK.findall(label)]
            for label in labels
        ]
        found = {
            n
            for n, span in enumerate(spans)
            if span[1:] and any(span[0] < one < span[1] for one in said)
        }
    # Two doctors may both be free at that hour.
    words = [word for word in normalize(text).split() if word.isalpha() and _is_telling(word)]
    for word in words:
        if having := {n for n, label in enumerate(labels) if _has(_keys(label), word)}:
            found &= having
    # Across several days, the earliest may be the first day's or the earliest hour.
    timed = sorted(n for n in found if hours[n])
    return {end(timed), end(timed, key=lambda n: min(hours[n]))} if end and timed else found


def _hours_meant(offered: set[time], text: str, region: Region) -> set[time]:
    """The hours that the text gives, or those on offer in its part of the day or past its bound."""
    if not offered:
        return set()
    if bound := _BOUND.search(plain_words(text)):
        limits = times_in(bound["hour"], region)
        # "Después de las 5" is the 5 that is nearer to the hours on offer.
        limits.sort(key=lambda limit: min(abs(limit.hour - one.hour) for one in offered))
        is_within = operator.ge if bound["after"] else operator.lt
        return {one for one in offered if limits and is_within(one, limits[0])} or {time.max}
    span_of_hours = _SPAN.search(plain_words(text))
    wanted = set(times_in(span_of_hours["start"] if span_of_hours else text, region))
    for period, span in () if wanted else _PERIODS.items():
        if mentions(f"time.{period}", text):
            wanted = {one for one in offered if one.hour in span} or {time.max}
    return wanted


def _hour_of(label: str, region: Region) -> set[time]:
    """A label's first time. Written by a template, 11:00 is in the morning unless it says not."""
    written = _CLOCK.search(label)
    return set(times_in(written[0], region)[:1]) if written else set()


def _position(labels: list[str], words: list[str], text: str, region: Region) -> int | None:
    if len(words) != 1:
        return None
    if words[0] in _POSITIONS:
        return _POSITIONS[words[0]]
    # Among "3 meses" and "6 meses", a 2 is not the second.
    counts = filter(None, (re.match(r"\d{1,2}\b", _CLOCK.sub("", label)) for label in labels))
    are_counts = sum(int(count[0]) <= max(len(labels), 6) for count in counts) and all(
        re.match(r"\d", label) for label in labels[:2]
    )
    is_hour = mentions("figure.periods", text) or (
        mentions("talk.clock", text) and any(map(_CLOCK.search, labels))
    )
    numbers = numbers_in(words[0], region)
    is_number = len(numbers) == 1 and numbers[0] >= 1 and not words[0].startswith("0")
    return int(numbers[0]) - 1 if is_number and not are_counts and not is_hour else None


def _has_all(label: str, words: list[str]) -> bool:
    """A title that the label lacks is let pass if there is a name, as in "el doctor Luis"."""
    keys = _keys(label)
    names = [word for word in words if _SHORT_FORMS.get(word, word) not in _SHORT_FORMS.values()]
    return all(_has(keys, word) for word in names or words)


def _keys(label: str) -> set[str]:
    """A plate such as TRX915 may be typed in two parts, and C-207 or Santa Fe in one."""
    plain = normalize(label)
    padded = set(re.findall(r"\b0\d+", plain))
    joined = {
        _key(one + other) for one, other in itertools.pairwise(plain.split()) if one.isalpha()
    }
    return (
        padded
        | joined
        | {_key(word) for word in (*plain.split(), *re.findall(r"\d{3,}|[^\W\d]{3,}", plain))}
    )


def _key(word: str) -> str:
    """The same for "07310" and "7310", "Dr" and "doctor", or "Pérez" and "peres"."""
    if word.isdecimal():
        return word.lstrip("0") or "0"
    return "".join(phonetic_tokens(_SHORT_FORMS.get(word, word))) if word.isalpha() else word


def _has(keys: set[str], word: str) -> bool:
    is_ending = word.isdecimal() and len(word) >= 3
    long = [key for key in keys if len(key) > IDENTIFIER_DIGITS] if is_ending else []
    return _key(word) in keys or any(key.endswith(word) for key in long)


def _is_short_for(keys: set[str], word: str) -> bool:
    """As "Santi" is for "Santiago". A long word's ending may differ: "navideña", "navideño"."""
    opening = _key(word)[:-1] if len(word) > 6 else _key(word)
    opening = _key(short["stem"]) if (short := _DIMINUTIVE.fullmatch(word)) else opening
    is_name = len(word) > 3 and word.isalpha() and word not in _SHORT_FORMS
    return is_name and any(key.startswith(opening) for key in keys)


def _is_telling(word: str) -> bool:
    """Whether it could name something within a sentence, as a short figure could not."""
    if word.isdecimal():
        return len(word) >= IDENTIFIER_DIGITS
    return word not in FILLERS and word not in EXCLUSIONS and len(word) > 1
