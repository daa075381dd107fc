"""Reads digits written with a decimal mark and groups. Callers decide what to do about doubt."""

import re
from decimal import Decimal

_FORMS = {
    mark: re.compile(rf"[-+]?([0-9]+|[1-9][0-9]{{0,2}}([{group}][0-9]{{3}})+)([{mark}][0-9]+)?")
    for mark, group in (".,", ",.")
}
GROUP_MARKS = {".": ",", ",": "."}


def conventions(numeral: str) -> dict[str, Decimal]:
    """Returns its value under each decimal mark, point or comma, with which it is well formed."""
    return {
        mark: Decimal(numeral.replace(GROUP_MARKS[mark], "").replace(mark, "."))
        for mark, form in _FORMS.items()
        if form.fullmatch(numeral)
    }


def has_two_readings(numeral: str) -> bool:
    """Whether it is like 1.250 or 1,250, which may be units or thousands."""
    return numeral[-4:-3] in GROUP_MARKS and len(set(conventions(numeral).values())) > 1
