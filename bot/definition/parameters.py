"""Holding a value to its parameter, whoever supplied it: the model, a form or a command."""

import re
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from bot.definition.formats import to_decimal
from bot.definition.sandbox import as_text
from bot.definition.tools import Parameter

MAX_VALUE_CHARACTERS = 8192
MASK = "••••••"
EXPECTED = {
    "string": "must be text",
    "integer": "must be a whole number",
    "number": "must be a number such as 1250.50",
    "boolean": "must be true or false",
    "date": "must be a date such as 2027-01-31",
}


class WrongValue(ValueError):
    """The message completes a sentence that starts with the parameter's name."""


class WrongValues(ValueError):
    def __init__(self, reasons: dict[str, str]) -> None:
        super().__init__(" ".join(f"{name} {reason}." for name, reason in reasons.items()))
        self.reasons = reasons


def typed(parameter: Parameter, value: Any) -> Any:
    """The value in the parameter's JSON type; a date is ISO text."""
    try:
        text = as_text(value)
        converted = _convert(parameter.type, text)
    except (ValueError, KeyError):
        raise WrongValue(EXPECTED[parameter.type]) from None
    if len(text) > MAX_VALUE_CHARACTERS:
        raise WrongValue(f"must have at most {MAX_VALUE_CHARACTERS} characters")
    if parameter.pattern and not re.fullmatch(parameter.pattern, text):
        raise WrongValue(f"must match {parameter.pattern}")
    if parameter.enum and not {text, as_text(converted)} & set(parameter.enum):
        raise WrongValue(f"must be one of {', '.join(parameter.enum)}")
    return converted


def typed_all(parameters: Mapping[str, Parameter], values: Mapping[str, Any]) -> dict[str, Any]:
    """Null and blank values count as not given."""
    good, reasons = {}, {}
    for name, value in values.items():
        if name not in parameters:
            reasons[name] = "is not a parameter of this tool"
        elif value is not None and str(value).strip():
            try:
                good[name] = typed(parameters[name], value)
            except WrongValue as error:
                reasons[name] = str(error)
    if reasons:
        raise WrongValues(reasons)
    return good


def _convert(kind: str, text: str) -> str | int | bool | Decimal:
    if kind == "string":
        return text
    if kind == "boolean":
        return {"true": True, "false": False}[text.strip().lower()]
    if kind == "date":
        return date.fromisoformat(text.strip()).isoformat()
    number = to_decimal(text)
    if kind == "number":
        return number
    if number != int(number):
        raise ValueError
    return int(number)
