"""JSON that keeps every digit: fractions are decimals, never floats."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")

_ENCODER = msgspec.json.Encoder(decimal_format="number")
_DECODER = msgspec.json.Decoder(float_hook=Decimal)
# Half of an emoji and NUL are legal in JSON, but no database stores them.
_SUSPECT = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
_ESCAPE = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(u0000|ud[89a-f]..)|.)", re.IGNORECASE)


class NotJson(ValueError):
    pass


def dumps(value: Any) -> str:
    return _ENCODER.encode(value).decode()


def loads(text: str) -> Any:
    if _SUSPECT.search(text):
        text = _ESCAPE.sub(lambda escape: r"\ufffd" if escape[1] else escape[0], text)
    try:
        return _DECODER.decode(text)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise NotJson(str(error)) from None


def reader(shape: type[T]) -> Callable[[str], T]:
    """A function that reads what `dumps` made of a `shape`."""
    return msgspec.json.Decoder(shape, float_hook=Decimal).decode
