"""A table's cells as numbers, dates or booleans. A column is read one way, or not at all."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

from babel import Locale, numbers

from bot.documents.tables import Row, Table
from bot.documents.text import Unreadable

Reader = Callable[[str], Any]
BOOLEANS = dict.fromkeys("true verdadero verdadeiro si sim yes x 1".split(), True)
BOOLEANS |= dict.fromkeys("false falso no nao 0".split(), False)
EXAMPLES = {"number": "1250.50", "date": "2027-01-31", "boolean": "true"}
_TOTAL = re.compile(r"(gran |grand |sub ?)?(total(es|s)?|totais|suma|soma|sum)( general| geral)?:?")
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?E\+[0-9]{2}")  # a spreadsheet's phone or reference


def data_rows(table: Table) -> list[Row]:
    """A last row that may be a sum is refused, not guessed."""
    rows = table.rows
    if rows and _TOTAL.fullmatch(_plain(next(filter(None, rows[-1].cells), ""))):
        raise Unreadable("unreadable", f"ends in a total on line {rows[-1].line}; remove that row")
    return rows


def column_in(table: Table, name: str) -> int:
    """Whatever its letter case, accents or spacing."""
    if name in table.columns:
        return table.columns.index(name)
    found = [index for index, column in enumerate(table.columns) if _plain(column) == _plain(name)]
    if len(found) != 1:
        trouble = f'needs one column called "{name}", and has {", ".join(table.columns)}'
        raise Unreadable("unreadable", trouble)
    return found[0]


def read(kind: str | None, column: str, cells: list[tuple[int, str]], locale: Locale) -> list[Any]:
    """`cells` are lines with their text. An empty cell is None, and with no `kind` all are text."""

    def refusal(line: int, text: str, trouble: str) -> Unreadable:
        where = f'has "{text[:40]}" under {column} on line {line}'
        remedy = f"write it like {EXAMPLES[kind]}" if kind else "save that column as text"
        return Unreadable("unreadable", f"{where}, which {trouble}; {remedy}")

    if kind is None:
        for line, text in cells:
            if _ROUNDED.fullmatch(text):
                raise refusal(line, text, "has lost digits")
        return [text or None for _, text in cells]

    readings: dict[Reader, list[Any]] = {reader: [] for reader in _readers(kind, locale)}
    for line, text in cells:
        for reader in list(readings):
            try:
                readings[reader].append(reader(text) if text else None)
            except (ValueError, KeyError):
                del readings[reader]
        if not readings:
            raise refusal(line, text, f"is not a {kind} like those above")
    for (line, text), *values in zip(cells, *readings.values(), strict=True):
        if len(set(values)) > 1:
            raise refusal(line, text, "can be read in two ways")
    return next(iter(readings.values()))


def _readers(kind: str, locale: Locale) -> list[Reader]:
    if kind == "boolean":
        return [lambda text: BOOLEANS[_plain(text)]]
    if kind == "number":
        return [lambda text: _number(text, "en"), lambda text: _number(text, "de")]
    months = {
        _plain(name)[:3]: number
        for language in (Locale("en"), locale)
        for number, name in language.months["format"]["wide"].items()
    }
    return [lambda text: _date(text, months, True), lambda text: _date(text, months, False)]


def _number(text: str, convention: str) -> Decimal:
    bare = re.sub(r"^(-?)(?:[A-Z]{0,2}[$€£]|S/)|[€%]$", r"\1", "".join(text.split()))
    if not re.fullmatch(r"-?[0-9][0-9.,]{0,40}", bare):
        raise ValueError
    return numbers.parse_decimal(bare, convention, strict=True)


def _date(text: str, months: dict[str, int], day_first: bool) -> str:
    parts = [part for part in re.split(r"[-/., ]+", _plain(text)) if part not in ("de", "del")]
    first, second, third = parts
    if first.isalpha() or not (day_first or second.isalpha() or len(first) == 4):
        first, second = second, first
    year, day = (first, third) if len(first) == 4 else (third, first)
    if len(year) != 4:  # the century would be a guess
        raise ValueError
    month = months[second[:3]] if second.isalpha() else int(second)
    return date(int(year), month, int(day)).isoformat()


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("_", " "))
    return " ".join("".join(one for one in letters if not unicodedata.combining(one)).split())
