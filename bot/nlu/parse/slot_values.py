"""Reads a customer's words as a parameter's value. Ambiguous words yield every reading."""

import contextlib
import re
import time
from decimal import Decimal
from typing import Any

from bot.definition.models.tools import Parameter
from bot.definition.runtime.bounds import bounds_of, is_within
from bot.definition.runtime.coercion import InvalidValue, TooSlow, coerce
from bot.definition.templating.formats import Region
from bot.nlu.parse.commands import command_in, mentions, without_courtesies
from bot.nlu.parse.dates import dates_in, month_names, read_dates
from bot.nlu.parse.numbers import CURRENCY, read_numbers
from bot.nlu.parse.options import options_in, substance
from bot.nlu.parse.plain import excludes, without_correction, without_idioms
from bot.nlu.parse.spelled import spelled_in
from bot.nlu.parse.times import times_in, without_times
from bot.nlu.parse.yes_no import yes_or_no
from bot.text.normalize import fold, is_too_long, normalize
from bot.text.vocabulary import entries, expand, words

MAX_VALUES = 10
CHECKING_SECONDS = 0.2  # of the processor, for all the candidates in one text
LARGEST_COUNT = 20  # up to here, a number in words more often counts things than gives a value
_DENIAL = re.compile(expand(r"(?<![a-z])<answer.denial>(?![a-z])"))
# A figure that the words around it give to something else, unless the parameter is that thing.
_LABELLED = re.compile(
    expand(
        r"\b(?P<owner><figure.owners>)(?: <figure.links>\.?)* #?\d[\d-]*|"
        r"\b\d+ (?P<unit><figure.units>)e?s?\b(?! <grammar.of> )"
    )
)
_DAY_OR_HOUR = expand(
    r"\b<figure.day_or_hour> [0-3]?\d([:.]\d\d)?\b(?![.,/-]?\d| <number.scale.3>| \d)|"
    r"\b\d\d?/\d\d?(/\d+)?\b|\b\d\d? (<grammar.of> )?(MONTHS)\b( <grammar.of> \d+)?|"
    r"\b(MONTHS) (<grammar.of> )?\d\d?\b(?![.,]\d)"
)
_COUNTED = re.compile(rf" (?!{CURRENCY})([a-z]+)")
_PERIODS = [re.compile(rf"\b({one})\b") for one in entries("figure.periods")]
_COUNT = re.compile(r"(?<![\d.,$])\b(?P<count>[0-9]{1,2}) (?P<noun>[^\W\d_]+)")
_NOUN = re.compile(expand(r"(?i)(?P<one>(?:^|(?<=\s))<number.one> )?\b(?P<noun>[^\W\d_]+)\b"))
_UNIT_OF_A_NUMBER = re.compile(expand("<number.dozen>|<number.parts>"))
# As in the flat "12 A" or the locker "E 44", where it is no article.
_LETTER_OF_IT = re.compile(r"\b[AEO] \S*\d|\d [aeoAEO]$")
_IDENTIFIER = words("answer.identifier")
_FILLERS = words("answer.fillers")
_AFTER_A_VALUE = words("answer.padding").union(
    *map(words, ("grammar.and", "number.point", "number.scale.3", "number.scale.6"))
)
_EDGES = "¿?¡!.,;:()\"'«»*"


def parse_answer(name: str, parameter: Parameter, text: str, region: Region) -> list[Any]:
    """Every value that an answer to this parameter's question may mean."""
    try:
        return _readings(name, parameter, text, region)
    except TooSlow:
        return []


def _readings(name: str, parameter: Parameter, text: str, region: Region) -> list[Any]:
    if parameter.is_structured:
        return _valid(parameter, [text])
    if is_too_long(text):  # it is the value whole, or holds none
        return _valid(parameter, [text.strip()]) if parameter.type in ("string", "any") else []
    if parameter.enum and (options := options_in(parameter.enum, text, region.locale.language)):
        return _valid(parameter, options)
    if (
        parameter.type != "boolean"
        and not is_free_text(parameter)
        and _DENIAL.search(normalize(text))
    ):
        return []
    candidates: list[Any]
    match parameter.type:
        case "boolean":
            candidates = [yes_or_no(text, _about(name, parameter))]
        case "date":
            least, most = bounds_of(parameter, region)
            today = region.now().date().isoformat()
            may_be_past = (least and least < today) or (most and most <= today)
            candidates = dates_in(text, region, looks_back=bool(may_be_past))
        case "time":
            candidates = [f"{one:%H:%M}" for one in times_in(text, region)]
        case "location":
            candidates = [text.strip()]
        case "integer" | "number":
            is_share = _has_percent(text) and not _has_percent(_about(name, parameter))
            is_other = is_share or _names_other_period(text, _about(name, parameter))
            is_denied = excludes(normalize(without_correction(text)), region.locale.language)
            candidates = [] if is_other or is_denied else _numbers(name, parameter, text, region)[0]
            if len(set(candidates)) < len(candidates):  # "2 adultos y 2 niños" is not 2
                return []
        case _:
            candidates = _strings(name, parameter, text.strip())
    values = _valid(parameter, candidates)
    # The bounds settle which "el 15" is meant. A value beyond them is told so later.
    return [one for one in values if is_within(parameter, one, region)] or values[-1:]


def extract_from_request(name: str, parameter: Parameter, text: str, region: Region) -> list[Any]:
    """The values that a request, rather than an answer, plainly holds for this parameter."""
    if is_too_long(text):
        return []
    if parameter.enum:
        with contextlib.suppress(TooSlow):
            return _valid(parameter, options_in(parameter.enum, text, region.locale.language))
        return []
    if parameter.type == "boolean" or is_free_text(parameter):
        return []
    if parameter.type == "time" and without_times(normalize(text)) == normalize(text):
        return []
    is_amount = parameter.type == "integer" and mentions("money.words", _about(name, parameter))
    if is_amount or parameter.type == "number":
        text = _without_counts(text, _about(name, parameter))
    if parameter.type in ("integer", "number"):
        text = _without_other_figures(text, _about(name, parameter), region)
    values = parse_answer(name, parameter, text, region)
    return [one for one in values if not _is_mere_word(parameter, one, text)]


def _is_mere_word(parameter: Parameter, value: Any, text: str) -> bool:
    """Any long word fits the pattern of a tracking number. A code of letters is in capitals."""
    takes_digits = parameter.type == "string" and re.search(r"0-9|\\[dwS]", parameter.pattern or "")
    return bool(takes_digits and value.isalpha() and not (value.isupper() and value in text))


def is_free_text(parameter: Parameter) -> bool:
    is_text = (
        parameter.type in ("string", "any", "location")
        and not parameter.enum
        and not parameter.pattern
    )
    return is_text or parameter.is_structured


def is_bare_value(name: str, parameter: Parameter, text: str, region: Region) -> bool:
    """Whether the words hold nothing but a value for it, as "contrato 004417" does."""
    values = parse_answer(name, parameter, text, region)
    said = set(without_courtesies(normalize(text)).split()) - _FILLERS - _label(name, parameter)
    if parameter.enum:
        return len(values) == 1 and said <= set(normalize(str(values[0])).split())
    return len(values) == 1 and bool(said) and all(re.search(r"\d", word) for word in said)


def only_value(name: str, parameter: Parameter, text: str, region: Region) -> bool:
    """Whether the words hold exactly one value for it, and nothing else of substance."""
    if is_free_text(parameter) or len(values := parse_answer(name, parameter, text, region)) != 1:
        return False
    if parameter.type == "boolean":
        return command_in(text) in ("yes", "no")
    is_number = parameter.type in ("integer", "number")
    if parameter.type == "date":
        rest = read_dates(text, region)[1]
    elif is_number and (read := _numbers(name, parameter, text, region))[0]:
        rest = read[1]
    elif parameter.enum:
        rest = text
    elif parameter.type == "time":
        return len(text.split()) <= 6
    elif _is_mere_word(parameter, values[0], text):
        return False
    else:  # another word with a digit may be the rest of it
        whole = normalize(str(values[0])).replace(" ", "")
        rest = " ".join(one for one in normalize(text).split() if one not in whole)
    language = region.locale.language
    known = _label(name, parameter) | substance(str(values[0]), language)
    return substance(rest, language) <= known | words("date.day")


def is_named_in(name: str, parameter: Parameter, text: str) -> bool:
    described = [
        w for w in normalize(parameter.description).split() if w not in _FILLERS | _IDENTIFIER
    ]
    telling = {*_words_of(name), *described[:1]} - _FILLERS - _IDENTIFIER
    return not telling.isdisjoint(normalize(text).split())


def _numbers(
    name: str, parameter: Parameter, text: str, region: Region
) -> tuple[list[Decimal], str]:
    """Reads numbers of what the question counts: asked for dozens, "una docena" is 1."""
    asked = set(normalize(_about(name, parameter)).split()) - words("answer.padding")
    is_count = parameter.type == "integer"

    def counted(match: re.Match[str]) -> str:
        noun = fold(match["noun"])
        if asked.isdisjoint({noun + "s", noun + "es", noun if noun.endswith("s") else ""}):
            return match[0]
        # Only as a count of its own: not in "treinta y una noches".
        one = "1 " if match["one"] and is_count and not noun.endswith("s") else match["one"] or ""
        return one + ("" if _UNIT_OF_A_NUMBER.fullmatch(noun) else noun)

    return read_numbers(_NOUN.sub(counted, text), region)


def _without_counts(text: str, about: str) -> str:
    """In "me cobraron 2 veces" there is no amount."""

    def masked(match: re.Match[str]) -> str:
        noun = fold(match["noun"])
        is_own = noun in _AFTER_A_VALUE or noun[:-1] in about or re.match(CURRENCY, noun)
        is_count = int(match["count"]) <= LARGEST_COUNT and noun.endswith("s") and not is_own
        return ";" if is_count and not mentions("number.thousands", noun) else match[0]

    return _COUNT.sub(masked, text)


def _without_other_figures(text: str, about: str, region: Region) -> str:
    """In "pagar dos meses del contrato 4417 el 15 de enero" there is no amount."""
    text = without_idioms("".join(one if one.isnumeric() else fold(one) for one in text))
    for start, end, value in reversed(list(spelled_in(text, region.locale.language))):
        before = text[max(0, start - 30) : start]
        near = f"{before}{value}{text[end : end + 30]}"
        counted = _COUNTED.match(text, end)
        counts = counted and counted[1] not in _AFTER_A_VALUE and counted[1] not in about
        masked = _masked(near, about, region, "_")
        if (counts and value <= LARGEST_COUNT) or masked[len(before)] == "_":
            text = f"{text[:start]};{text[end:]}"
    return _masked(text, about, region, ";")


def _masked(text: str, about: str, region: Region, mask: str) -> str:
    """Covers days, hours and the figures of other things, and keeps the text's length."""
    text = _LABELLED.sub(
        lambda one: one[0] if (one["owner"] or one["unit"]) in about else mask * len(one[0]), text
    )
    days_and_hours = _DAY_OR_HOUR.replace("MONTHS", month_names(region))
    return re.sub(days_and_hours, lambda one: mask * len(one[0]), text)


def _names_other_period(text: str, about: str) -> bool:
    """As "2 semanas" does, when the question is for months."""
    said, asked = ({one for one in _PERIODS if one.search(side)} for side in (fold(text), about))
    return bool(said and asked and said.isdisjoint(asked))


def _has_percent(text: str) -> bool:
    return "%" in without_idioms(fold(text))


def _words_of(name: str) -> list[str]:
    return normalize(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).split()


def _about(name: str, parameter: Parameter) -> str:
    return fold(f"{name} {parameter.description} {parameter.ask or ''}")


def _label(name: str, parameter: Parameter) -> set[str]:
    """What a customer may call an identifier. "Calle y número" describes none."""
    described = normalize(parameter.description).split()
    is_identifier = parameter.sensitive or _IDENTIFIER.intersection(described[:1])
    return {*_words_of(name), *(described if is_identifier else [])}


def _valid(parameter: Parameter, candidates: list[Any]) -> list[Any]:
    values, give_up_at = [], time.thread_time() + CHECKING_SECONDS
    for candidate in candidates:
        if time.thread_time() > give_up_at:
            raise TooSlow
        try:
            if candidate is not None and (value := coerce(parameter, candidate)) not in values:
                values.append(value)
        except TooSlow:
            raise
        except InvalidValue:
            continue
        if len(values) > MAX_VALUES:
            break
    return values


def _strings(name: str, parameter: Parameter, text: str) -> list[str]:
    tokens = [one if re.match(r"\(\d+\)\d", one) else one.strip(_EDGES) for one in text.split()]
    with_digits = [token.lstrip("#") for token in tokens if re.search(r"[\d@]", token)]
    others = [token for token in tokens if not re.search(r"[\d@]", token)]
    around = without_courtesies(normalize(" ".join(others)))
    is_identifier = (_FILLERS | _label(name, parameter)).issuperset(around.split())
    if not parameter.pattern:
        # A password is every character of it.
        if len(with_digits) == 1 and is_identifier and (around or not parameter.sensitive):
            return [*with_digits, text] if _LETTER_OF_IT.search(text) else with_digits
        return [text] if text else []
    address = [token for token in with_digits if "@" in token and "@" in parameter.pattern]
    # "AB 1234" keeps its letters, and "55 1234" may be one value although "1234" fits.
    prefixed = re.fullmatch(r"[A-Z]{1,4}( \d+)+", text) and (not is_identifier or len(around) < 2)
    runs = re.findall(r"\d[\d .()-]*\d", text)
    spaced = {run: re.sub(r"\D", "", run) for run in runs if not re.fullmatch(r"\d+\.\d\d?", run)}
    for candidates in (
        address,
        [text],
        [text.strip(_EDGES)],
        [text.replace(" ", "")] if prefixed else [],
        [*with_digits, *(digits for run, digits in spaced.items() if " " in run)],
        list(spaced.values()),
    ):
        for spelled in (candidates, [candidate.upper() for candidate in candidates]):
            if found := _valid(parameter, spelled):
                return found
    return []
