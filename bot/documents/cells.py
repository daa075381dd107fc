"""A table's cells as numbers, dates or booleans. A column is read one way, or not at all."""

import functools
import re
from collections import Counter
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

from babel import Locale, numbers

from bot.documents.rows import Row
from bot.documents.tables import Table
from bot.text.normalize import fold
from bot.text.numerals import conventions, has_two_readings

Reader = Callable[[str], Any]
BOOLEANS = dict.fromkeys("true verdadero verdadeiro si sim yes x 1".split(), True)
BOOLEANS |= dict.fromkeys("false falso no nao 0".split(), False)
EXAMPLES = {"number": "1250.50", "date": "2027-01-31", "boolean": "true"}
_TOTAL = re.compile(r"(gran |grand |sub ?)?(total(es|s)?|totais|suma|soma|sum)( general| geral)?:?")
_UNIT = re.compile(r"^[A-Z]{0,2}[$€£]|(?<=^[-−])[A-Z]{0,2}[$€£]|^S/|(?<=^[-−])S/|[€%]$")
_ROUNDED = re.compile(r"[0-9]([.,][0-9]+)?[Ee]\+[0-9]{2}")  # a spreadsheet's phone or reference
_BARE = re.compile(r"-?[0-9][0-9.,]{0,40}")
_MARKS = frozenset(".,")
_MIDNIGHT = re.compile(r"[ T]0?0:00(:00)?$")


class Misfit(Exception):
    """A cell or column does not fit. `key` names the text for it, and `facts` fill that in."""

    def __init__(self, key: str, **facts: Any) -> None:
        self.key, self.facts = key, facts


def is_total(row: Row) -> bool:
    first = next(filter(None, row.cells), "")
    return first[:1].isalpha() and bool(_TOTAL.fullmatch(_plain(first)))


def refuse_total(last: Row) -> None:
    """A last row that may be a sum is refused, not guessed."""
    if is_total(last):
        raise Misfit("total_row", line=last.line)


def column_in(table: Table, name: str) -> int:
    if (place := find_column(table.columns, name)) is None:
        raise Misfit("no_column", column=name, columns=table.columns)
    return place


def find_column(columns: list[str], name: str) -> int | None:
    """Finds a column by name, whatever its letter case, accents or spacing."""
    if name in columns:
        return columns.index(name)
    found = [index for index, column in enumerate(columns) if _plain(column) == _plain(name)]
    return found[0] if len(found) == 1 else None


class Column:
    """Reads one column. It must first `learn` every cell, as any may settle how all are written.

    With no `kind`, all is text. `day_first` settles dates such as 01/02/2027.
    """

    def __init__(self, kind: str | None, locale: Locale, day_first: bool | None = None) -> None:
        self.kind, self._locale = kind, locale
        self._readers = _readers(kind, locale, day_first) if kind else []
        self._fitting = set(self._readers)
        self._currencies = Counter[str]()
        self._is_percentage = Counter[bool]()
        self._marks: set[str] = set()
        self._padded_widths: set[int] = set()
        self._readings = functools.lru_cache(maxsize=1024)(self._read_every_way)

    @property
    def is_mixed(self) -> bool:
        """Whether its cells so far are written in more than one way."""
        return bool(self.kind) and (not self._fitting or self._has_several_units())

    def learn(self, text: str) -> None:
        if not self.kind:
            if text.startswith("0") and text.isdecimal() and len(text) > 2:
                self._padded_widths.add(len(text))
        elif text and (readings := self._readings(text)):
            self._fitting.intersection_update(readings)
            if self.kind == "number":
                self._is_percentage[text.endswith("%")] += 1
                for currency in _currencies(text):
                    self._currencies[currency] += 1
                self._marks.update(_MARKS.intersection(text))

    def read(self, text: str) -> Any:
        """An empty cell is None. Raises `Misfit`."""
        if not text:
            return None
        if not self.kind:
            if _ROUNDED.fullmatch(text):
                raise Misfit("lost_digits")
            return text
        readings = self._readings(text)
        if not readings:
            raise Misfit("bad_cell")
        if self._has_several_units() and self._has_odd_unit(text):
            raise Misfit("odd_unit")
        values = {readings[one] for one in self._fitting & readings.keys() or readings}
        if len(values) > 1 and not self._is_local_money():
            raise Misfit("ambiguous_cell")
        return max(values, key=abs) if len(values) > 1 else values.pop()

    def may_lack_zeros(self, text: str) -> bool:
        """Whether it is like 4418 in a column whose other codes are all like 004417."""
        widths = self._padded_widths
        return len(widths) == 1 and text.isdecimal() and len(text) < min(widths) and text != "0"

    def _read_every_way(self, text: str) -> dict[Reader, Any]:
        readings = {}
        for reader in self._readers:
            try:
                readings[reader] = reader(text)
            except (ValueError, KeyError, OverflowError):
                continue
        return readings

    def _has_several_units(self) -> bool:
        return len(self._currencies) > 1 or len(self._is_percentage) > 1

    def _has_odd_unit(self, text: str) -> bool:
        """Dollars among pesos are not pesos, and neither is a percentage."""
        if text.endswith("%") != (self._is_percentage[True] > self._is_percentage[False]):
            return True
        usual = [currency for currency, _ in self._currencies.most_common(1)]
        return len(self._currencies) > 1 and _currencies(text) != usual

    def _is_local_money(self) -> bool:
        """Money has no three decimals, so $85.000 is thousands where they are written so."""
        return bool(self._currencies) and self._marks == {numbers.get_group_symbol(self._locale)}


def read(kind: str | None, name: str, cells: list[tuple[int, str]], locale: Locale) -> list[Any]:
    """Reads all of a column's (line, text) pairs, or raises `Misfit` for the first that fails."""
    column, values = Column(kind, locale), []
    try:
        for line, text in cells:  # noqa: B007
            column.learn(text)
            if column.is_mixed:
                raise Misfit("bad_cell")
        for line, text in cells:  # noqa: B007
            values.append(column.read(text))
    except Misfit as error:
        like = EXAMPLES.get(kind or "")
        raise Misfit(error.key, cell=text[:40], column=name, line=line, like=like) from None
    return values


def text_for(kind: str | None, row: Row, place: int) -> str:
    """The cell's text. What a workbook holds as a number is written so that it has one reading."""
    text = row.cells[place]
    is_doubtful = kind == "number" and place in row.numbers and has_two_readings(text.rstrip("%"))
    return re.sub(r"%?$", r"0\g<0>", text, count=1) if is_doubtful else text


def _currencies(text: str) -> list[str]:
    return [unit for unit in _UNIT.findall(text) if unit != "%"]


def _readers(kind: str, locale: Locale, day_first: bool | None) -> list[Reader]:
    if kind == "boolean":
        return [lambda text: BOOLEANS[_plain(text)]]
    if kind == "number":
        return [functools.partial(_number, decimal_mark=mark) for mark in ".,"]
    months = {
        _plain(name)[:3]: number
        for language in (Locale("en"), locale)
        for number, name in language.months["format"]["wide"].items()
    }
    orders = (True, False) if day_first is None else (day_first,)
    return [functools.partial(_date, months=months, day_first=order) for order in orders]


def _number(text: str, decimal_mark: str) -> Decimal:
    return _numbers(text)[decimal_mark]


@functools.lru_cache(maxsize=1)  # each cell is read once for each mark
def _numbers(text: str) -> dict[str, Decimal]:
    bare = _UNIT.sub("", "".join(text.split())).replace("−", "-")
    return conventions(bare) if _BARE.fullmatch(bare) else {}


def _date(text: str, months: dict[str, int], day_first: bool) -> str:
    text = _MIDNIGHT.sub("", text)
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
    return " ".join(fold(text).replace("_", " ").split())
