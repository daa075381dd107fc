"""A customer's words as a parameter's value. What could mean two things yields both."""

import contextlib
import re
from typing import Any

from bot.definition.formats import Place
from bot.definition.parameters import WrongValue, typed
from bot.definition.tools import Parameter
from bot.intent.commands import command_in, without_courtesies
from bot.intent.dates import dates_in
from bot.intent.numerals import numbers_in
from bot.intent.wording import NEGATIONS, plain

MAX_VALUES = 10
_DENIAL = re.compile(r"\b(no|nao|not|isn t) (es|son|era|sera|seria|e|sao|quiero|quero)\b|\bnot \d")
_IDENTIFIER = frozenset("numero number codigo code folio id".split())
# Words that may stand around an identifier in an answer such as "mi contrato es el 004417".
_FILLERS = frozenset(
    "es el la mi de del numero num no nro folio codigo si ok claro aqui esta va tengo "
    "seria e o a meu minha do da it is s its my the number code".split()
)
_EDGES = "¿?¡!.,;:()\"'«»*"


def readings(name: str, parameter: Parameter, text: str, place: Place) -> list[Any]:
    """Every value that an answer to this parameter's question may mean."""
    if parameter.is_structured:
        return _valid(parameter, [text])
    if parameter.enum and (options := _options(parameter, text)):
        return _valid(parameter, options)
    if parameter.type != "boolean" and not is_free_text(parameter) and _DENIAL.search(plain(text)):
        return []
    candidates: list[Any]
    match parameter.type:
        case "boolean":
            candidates = [{"yes": True, "no": False}.get(command_in(text) or "")]
        case "date":
            candidates = dates_in(text, place)
        case "integer" | "number":
            candidates = numbers_in(text, place)
        case _:
            candidates = _strings(name, parameter, text.strip())
    return _valid(parameter, candidates)


def spotted(name: str, parameter: Parameter, text: str, place: Place) -> list[Any]:
    """The values that a request, rather than an answer, plainly holds for this parameter."""
    if parameter.enum:
        return _valid(parameter, _options(parameter, text))
    if parameter.type == "boolean" or is_free_text(parameter):
        return []
    values = readings(name, parameter, text, place)
    if values and parameter.type in ("integer", "number"):
        # In "quiero pagar el 15 de enero", 15 is no amount.
        days = set(dates_in(text, place)) - set(dates_in(re.sub(r"\d", "", text), place))
        values = [value for value in values if all(value != day.day for day in days)]
    return values


def is_free_text(parameter: Parameter) -> bool:
    is_text = parameter.type in ("string", "any") and not parameter.enum and not parameter.pattern
    return is_text or parameter.is_structured


def is_bare_value(name: str, parameter: Parameter, text: str, place: Place) -> bool:
    """Whether the words hold nothing but a value for it, as "contrato 004417" does."""
    values = readings(name, parameter, text, place)
    said = set(without_courtesies(plain(text)).split()) - _FILLERS - _label(name, parameter)
    if parameter.enum:
        return len(values) == 1 and said <= set(plain(str(values[0])).split())
    return len(values) == 1 and bool(said) and all(re.search(r"\d", word) for word in said)


def is_named_in(name: str, parameter: Parameter, text: str) -> bool:
    described = [w for w in plain(parameter.description).split() if w not in _FILLERS | _IDENTIFIER]
    telling = {*_words_of(name), *described[:1]} - _FILLERS - _IDENTIFIER
    return not telling.isdisjoint(plain(text).split())


def _words_of(name: str) -> list[str]:
    return plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)).split()


def _label(name: str, parameter: Parameter) -> set[str]:
    """What a customer may call an identifier. "Calle y número" describes none."""
    described = plain(parameter.description).split()
    is_identifier = parameter.sensitive or _IDENTIFIER.intersection(described[:1])
    return {*_words_of(name), *(described if is_identifier else [])}


def _valid(parameter: Parameter, candidates: list[Any]) -> list[Any]:
    values = []
    for candidate in candidates:
        with contextlib.suppress(WrongValue):
            if candidate is not None and (value := typed(parameter, candidate)) not in values:
                values.append(value)
        if len(values) > MAX_VALUES:
            break
    return values


def _options(parameter: Parameter, text: str) -> list[str]:
    if text.strip() in parameter.enum:
        return [text.strip()]
    words = plain(text)
    if whole := [option for option in parameter.enum if plain(option) == words]:
        return whole
    if NEGATIONS.intersection(words.split()):
        return []
    found = [option for option in parameter.enum if f" {plain(option)} " in f" {words} "]
    # "fibra 200 plus" names one plan, although it holds the name of another.
    return [one for one in found if not any(plain(one) in plain(o) for o in found if o != one)]


def _strings(name: str, parameter: Parameter, text: str) -> list[str]:
    tokens = [token.strip(_EDGES) for token in text.split()]
    with_digits = [token.lstrip("#") for token in tokens if re.search(r"\d", token)]
    if not parameter.pattern:
        around = without_courtesies(plain(" ".join(t for t in tokens if not re.search(r"\d", t))))
        is_identifier = (_FILLERS | _label(name, parameter)).issuperset(around.split())
        # A password is every character of it.
        if len(with_digits) == 1 and is_identifier and (around or not parameter.sensitive):
            return with_digits
        return [text] if text else []
    spaced = [re.sub(r"[ .-]", "", run) for run in re.findall(r"\d[\d .-]*\d", text)]
    # A plain word that fits the pattern is more likely a word than the value.
    for candidates in ([text], [text.strip(_EDGES)], with_digits, spaced):
        for spelled in (candidates, [candidate.upper() for candidate in candidates]):
            if found := _valid(parameter, spelled):
                return found
    return []
