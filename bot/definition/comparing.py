"""Comparing values as APIs send them: "0.00" is zero, and a field left out is null."""

import contextlib
import operator
import re
from collections.abc import Callable
from typing import Any

from jinja2 import Environment, Undefined, pass_environment
from jinja2.filters import FILTERS, make_attrgetter

from bot.definition.formats import to_decimal

Test = Callable[[Any, Any], bool]
_NO = re.compile(r"false|0(\.0+)?", re.IGNORECASE)


def _numbers(left: Any, right: Any) -> tuple[Any, Any]:
    with contextlib.suppress(ValueError):
        return to_decimal(left), to_decimal(right)
    return left, right


def _equal(left: Any, right: Any) -> bool:
    """Two texts are compared as text, since "004417" and "4417" may be two contracts."""
    if {type(left), type(right)} == {str, bool} and {str(left).lower(), str(right).lower()} <= {
        "true",
        "false",
    }:
        return holds(left) == holds(right)
    if isinstance(left, str) != isinstance(right, str):
        left, right = _numbers(left, right)
    left, right = (None if isinstance(one, Undefined) else one for one in (left, right))
    return bool(left == right)


def _within(item: Any, items: Any) -> bool:
    if isinstance(items, list | tuple):
        return any(_equal(item, one) for one in items)
    return item in items


def _ordering(test: Test) -> Test:
    return lambda left, right: test(*_numbers(left, right))


# Under every name that Jinja has for each, as an operator or a test.
TESTS: dict[str, Test] = {
    name: test
    for names, test in {
        "eq == equalto": _equal,
        "ne !=": lambda left, right: not _equal(left, right),
        "gt > greaterthan": _ordering(operator.gt),
        "lt < lessthan": _ordering(operator.lt),
        "ge >= gteq": _ordering(operator.ge),
        "le <= lteq": _ordering(operator.le),
        "in": _within,
        "notin": lambda item, items: not _within(item, items),
    }.items()
    for name in names.split()
}


def holds(value: Any) -> bool:
    """Some APIs send every value as text, and their "false" must not pass for a yes."""
    return bool(value) and not (isinstance(value, str) and _NO.fullmatch(value))


def is_null(value: Any) -> bool:
    return _equal(value, None)


def compared(left: Any, *rest: Any) -> bool:
    """`rest` is an operator's name and its right side, once or in a chain."""
    sides = (left, *rest[1::2])
    return all(TESTS[name](sides[n], sides[n + 1]) for n, name in enumerate(rest[::2]))


def by_value(name: str) -> Callable[..., Any]:
    """The filter `sort`, `min` or `max`, for which "99.00" comes before "100.00"."""

    @pass_environment
    def apply(environment: Environment, items: Any, *arguments: Any, **named: Any) -> Any:
        items, field = list(items), make_attrgetter(environment, named.get("attribute"))
        if items and not arguments:
            with contextlib.suppress(ValueError):
                reverse = name == "max" or bool(named.get("reverse"))
                ranked = sorted(items, key=lambda item: to_decimal(field(item)), reverse=reverse)
                return ranked if name == "sort" else ranked[0]
        original: Any = FILTERS[name]
        return original(environment, items, *arguments, **named)

    return apply
