"""Reads a list's rows as a phone and a tool's values, or as the reason why one is unfit."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from bot.campaigns.plan import CampaignError, Plan
from bot.definition.runtime.coercion import MASK, shown
from bot.documents import cells
from bot.documents.rows import Row
from bot.text import phones
from bot.text.i18n import Text, phrase, text_of

PHONE_NAMES = ("teléfono", "telefone", "celular", "móvil", "whatsapp", "tel", "phone number")
KINDS = {"integer": "number", "number": "number", "date": "date", "boolean": "boolean"}
SPREADSHEET_ERRORS = {
    *"#N/A #N/D #REF! #¡REF! #VALUE! #¡VALOR! #VALOR! #DIV/0! #¡DIV/0!".split(),
    *"#NAME? #¿NOMBRE? #NOME? #NUM! #¡NUM! #NÚM! #NULL! #¡NULO! #NULO! #SPILL!".split(),
}
SHOWN_CHARACTERS = 40
LOST_DIGITS = phrase(
    "has lost digits in a spreadsheet: format the column as text, and fill it anew"
)
MISFITS = {
    ("bad_cell", "number"): phrase("is not a number such as 1250.50, in the column's one currency"),
    ("odd_unit", "number"): phrase("is in another unit than the rest of its column"),
    ("bad_cell", "date"): phrase("is not a date such as 2027-01-31"),
    ("bad_cell", "boolean"): phrase("must be true or false"),
    ("ambiguous_cell", "number"): phrase("could be two numbers: write it like 1250 or 1.25"),
    ("ambiguous_cell", "date"): phrase("could be two dates: say whether days or months come first"),
    ("lost_digits", None): LOST_DIGITS,
}


@dataclass(slots=True)
class Entry:
    line: int
    cells: list[str]  # as typed, but for sensitive values
    columns: list[str]
    places: Mapping[str, int]  # of the parameters, among the columns
    phone: str | None = None
    values: dict[str, Any] = field(default_factory=dict)
    trouble: Text | None = None

    def blame(self, parameter: str, why: Text) -> Text:
        if parameter not in self.places:
            return phrase("{what} {why}", what=parameter, why=why)
        return self.blame_cell(self.places[parameter], why)

    def blame_cell(self, place: int, why: Text) -> Text:
        column, text = self.columns[place], self.cells[place][:SHOWN_CHARACTERS]
        return phrase("{what} {why}", what=f'{column} "{text}"' if text else column, why=why)

    def read_phone(self, place: int, country: str | None) -> None:
        text = self.cells[place]
        try:
            self.phone = phones.read(text, country)
        except ValueError as error:
            why = LOST_DIGITS if "E+" in text.upper() else text_of(error)
            self.trouble = self.blame_cell(place, why if text else phrase("is empty"))


class Sheet:
    """A file's rows. It must `learn` them all before it reads one."""

    def __init__(self, plan: Plan, columns: list[str], day_first: bool | None) -> None:
        self._columns, self._country = columns, plan.country
        self._phone, self._places = _phone_column(columns), {}
        parameters, locale = plan.step.parameters, plan.region.locale
        for name, parameter in parameters.items():
            if (place := cells.find_column(columns, name)) is not None:
                self._places[name] = place
            elif parameter.required:
                raise _lacks(name, columns)
        self._readers = {
            name: cells.Column(KINDS.get(parameters[name].type), locale, day_first)
            for name in self._places
        }
        self._hidden = {at for name, at in self._places.items() if parameters[name].sensitive}

    def learn(self, rows: Iterable[Row]) -> None:
        for row in rows:
            for name, reader in self._readers.items():
                reader.learn(cells.text_for(reader.kind, row, self._places[name]))

    def entry(self, row: Row) -> Entry:
        entry = Entry(row.line, _masked(row.cells, self._hidden), self._columns, self._places)
        if cells.is_total(row):
            entry.trouble = phrase("it is a total")
            return entry
        entry.read_phone(self._phone, self._country)
        for name, reader in self._readers.items():
            try:
                entry.values[name] = _value(reader, row, self._places[name])
            except ValueError as error:
                entry.trouble = entry.trouble or entry.blame(name, text_of(error))
        return entry

    def notes(self) -> list[Text]:
        used = {self._phone, *self._places.values()}
        unused = ", ".join(name for place, name in enumerate(self._columns) if place not in used)
        return [phrase("Kept only for the report: {names}.", names=unused)] if unused else []


def given_entries(
    plan: Plan, columns: list[str], given: Iterable[Mapping[str, Any]]
) -> Iterator[Entry]:
    """Rows that a program gives, whose values need no reading. Their lines count from 1."""
    parameters, country = plan.step.parameters, plan.country
    places = {name: place for place, name in enumerate(columns) if name in parameters}
    hidden = {place for name, place in places.items() if parameters[name].sensitive}
    for line, row in enumerate(given, 1):
        texts = ["" if row.get(name) is None else shown(row[name]) for name in columns]
        entry = Entry(line, _masked(texts, hidden), columns, places)
        entry.values = {name: row.get(name) for name in places}
        entry.read_phone(columns.index("phone"), country)
        yield entry


def _masked(texts: list[str], hidden: set[int]) -> list[str]:
    return [MASK if text and place in hidden else text for place, text in enumerate(texts)]


def _value(reader: cells.Column, row: Row, place: int) -> Any:
    text = cells.text_for(reader.kind, row, place)
    if text in SPREADSHEET_ERRORS or (len(text) > 3 and not text.strip("#")):
        raise ValueError(phrase("is a spreadsheet's error"))
    if reader.may_lack_zeros(text):
        raise ValueError(phrase("may have lost its leading zeros, which others in the column have"))
    try:
        value = reader.read(text)
    except cells.Misfit as error:
        raise ValueError(MISFITS[error.key, reader.kind]) from None
    # It has been read, so 1.250 must not seem doubtful again.
    is_doubtful = reader.kind == "number" and value and value.as_tuple().exponent == -3
    return value.normalize() if is_doubtful else value


def _phone_column(columns: list[str]) -> int:
    if (place := cells.find_column(columns, "phone")) is not None:
        return place
    found = [
        place for name in PHONE_NAMES if (place := cells.find_column(columns, name)) is not None
    ]
    if len(found) != 1:
        raise _lacks("phone", columns)
    return found[0]


def _lacks(name: str, columns: list[str]) -> CampaignError:
    return CampaignError(
        phrase(
            'The file needs a column called "{name}". It has: {names}.',
            name=name,
            names=", ".join(columns)[:500],
        )
    )
