"""A customer's words as a parameter's value. What could mean two things yields both."""

import re
from decimal import Decimal
from typing import Any

from babel import numbers

from bot.definition.formats import Place
from bot.definition.parameters import WrongValue, typed
from bot.definition.tools import Parameter
from bot.intent.commands import command_in, without_courtesies
from bot.intent.dates import dates_in
from bot.intent.wording import NEGATIONS, conventions, plain

_NUMERAL = re.compile(r"(?<![\w.,])-?[0-9]+(?:[.,'][0-9]+| [0-9]{3}(?![0-9]))*")
_SCALE = re.compile(r"\s*(mil|k|millon(?:es)?|millón|milh(?:ão|ões)|thousand|million)\b", re.I)
# As in "2 mil quinientos", which must not be read as 2000.
_MORE_IN_WORDS = re.compile(r"\s*(?!pesos|reais|soles|d[oó]lares|dollars|euros|por\b)\w", re.I)
# Words that may stand around an identifier in an answer such as "mi contrato es el 004417".
_FILLERS = frozenset(
    "es el la mi de del numero num no nro folio codigo si ok claro aqui esta va tengo "
    "seria e o a meu minha do da it is s its my the number code".split()
)
_EDGES = "¿?¡!.,;:()\"'«»*"


def readings(name: str, parameter: Parameter, text: str, place: Place) -> list[Any]:
    """Every value that an answer to this parameter's question may mean."""
    if parameter.enum and (options := _options(parameter, text)):
        return _valid(parameter, options)
    candidates: list[Any]
    match parameter.type:
        case "boolean":
            candidates = [{"yes": True, "no": False}.get(command_in(text) or "")]
        case "date":
            candidates = dates_in(text, place)
        case "integer" | "number":
            candidates = _numbers(text, place)
        case _:
            candidates = _strings(name, parameter, text.strip())
    return _valid(parameter, candidates)


def spotted(name: str, parameter: Parameter, text: str, place: Place) -> list[Any]:
    """The values that a request, rather than an answer, plainly holds for this parameter."""
    if parameter.enum:
        return _valid(parameter, _options(parameter, text))
    if parameter.type == "boolean" or is_free_text(parameter):
        return []
    return readings(name, parameter, text, place)


def is_free_text(parameter: Parameter) -> bool:
    return parameter.type == "string" and not parameter.enum and not parameter.pattern


def _valid(parameter: Parameter, candidates: list[Any]) -> list[Any]:
    values = []
    for candidate in candidates:
        try:
            values.append(typed(parameter, candidate))
        except WrongValue:
            continue
    return list(dict.fromkeys(values))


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
        label = plain(f"{re.sub(r'(?=[A-Z])', ' ', name)} {parameter.description}").split()
        around = without_courtesies(plain(" ".join(t for t in tokens if not re.search(r"\d", t))))
        if len(with_digits) == 1 and _FILLERS.union(label).issuperset(around.split()):
            return with_digits
        return [text] if text else []
    spaced = [re.sub(r"[ .-]", "", run) for run in re.findall(r"\d[\d .-]*\d", text)]
    # A plain word that fits the pattern is more likely a word than the value.
    for candidates in ([text], [text.strip(_EDGES)], with_digits, spaced):
        for spelled in (candidates, [candidate.upper() for candidate in candidates]):
            if found := _valid(parameter, spelled):
                return found
    return []


def _numbers(text: str, place: Place) -> list[Decimal]:
    values = []
    for numeral in _NUMERAL.finditer(text):
        scale = _SCALE.match(text, numeral.end())
        if scale and _MORE_IN_WORDS.match(text, scale.end()):
            return []
        factor = 1 if not scale else 1000 if scale[1].lower() in ("mil", "k", "thousand") else 10**6
        values += [value * factor for value in _amounts(re.sub("[ ']", "", numeral[0]), place)]
    return values


def _amounts(numeral: str, place: Place) -> list[Decimal]:
    point = numbers.get_decimal_symbol(place.locale)
    found = conventions(numeral)
    if len(set(found.values())) < 2:
        return list(found.values())[:1]
    # "85.000" is plain where the point groups thousands. Where it marks decimals, three of
    # them are so unusual that the customer may well mean thousands.
    return [found[point]] if point not in numeral else sorted(found.values())
