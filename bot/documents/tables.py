"""A CSV file or a workbook as people save it. Every cell stays the text that it was."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from bot.documents import headers, workbooks
from bot.documents.rows import TOP_ROWS, Row, RowFile
from bot.documents.text import UnreadableFile, check_size, text_of
from bot.text.i18n import phrase

SEPARATORS = ("\t", ";", ",", "|")
SAMPLE_ROWS = 100
MAX_ROWS = 200_000
MAX_COLUMNS = 500
_CUT_NUMBER = re.compile(r"(^|\n)[^\d\n]{0,4}\d{1,3}\n\d{2,3}(\.\d+)?(\n|$)")  # a cell a line
_EXCEL_HINT = re.compile(r'\A"?sep=(.)"?(?=[\r\n])', re.IGNORECASE)


class Table(NamedTuple):
    """Each row has one cell for each of `columns`."""

    columns: list[str]
    rows: list[Row]


def read_table(data: bytes) -> Table:
    columns, rows = stream_table(data)
    return Table(columns, list(rows))


def copy_rows(data: bytes, path: str, key_names: Collection[str]) -> list[str]:
    """Writes the table's rows to a `RowFile`, and returns its columns."""
    columns, rows = stream_table(data, key_names)
    RowFile(path).write(rows)
    return columns


def stream_table(data: bytes, key_names: Collection[str] = ()) -> tuple[list[str], Iterator[Row]]:
    """Reads a list of records: its columns at once, and its rows as they are asked for.

    `key_names` are those of a column that tells the header, and the list from other sheets.
    Raises `UnreadableFile`, naming the line, rather than put a value under the wrong column.
    """
    check_size(len(data))
    is_workbook = workbooks.is_workbook(data)
    rows = workbooks.only_sheet(data, key_names) if is_workbook else csv_rows(data)
    return headed(rows, key_names=key_names)


def csv_rows(data: bytes) -> Iterator[Row]:
    text = text_of(data)
    hint = _EXCEL_HINT.match(text)
    text = text[hint.end() :] if hint else text
    return _rows(text, hint[1] if hint else max(SEPARATORS, key=lambda one: _regularity(text, one)))


def headed(
    rows: Iterator[Row], merged_header: bool = False, key_names: Collection[str] = ()
) -> tuple[list[str], Iterator[Row]]:
    """Finds the header, and puts each later row's cells under it.

    `merged_header` allows a header of two rows, which a list of records to import never has.
    """
    if not (sample := list(itertools.islice(rows, SAMPLE_ROWS))):
        raise UnreadableFile("empty", phrase("is empty"))
    titles = _title_rows(sample)
    keyed = (at for at, row in enumerate(sample[:TOP_ROWS]) if row.has_any(key_names))
    header, *body = sample[next((at for at in keyed if at >= titles), titles) :]
    if merged_header and len(body) > 1 and headers.continues(header.cells, body[0].cells):
        header = Row(header.line, headers.joined([header.cells, body.pop(0).cells]))
    named = {index: " ".join(name.split()) for index, name in enumerate(header.cells) if name}
    if len(named) > MAX_COLUMNS:
        raise UnreadableFile("too_large", phrase("has over {most} columns", most=MAX_COLUMNS))
    name, count = Counter(map(str.casefold, named.values())).most_common(1)[0]
    if count > 1:
        raise UnreadableFile(
            "unreadable",
            phrase('has two columns called "{name}" on line {line}', name=name, line=header.line),
        )
    usual = min((len(row.cells) for row in body), default=0)
    return list(named.values()), _body(itertools.chain(body, rows), named, header, usual)


def _body(rows: Iterator[Row], named: dict[int, str], header: Row, usual: int) -> Iterator[Row]:
    for row in itertools.islice(rows, MAX_ROWS):
        yield _under(named, row, header, usual)
    if next(rows, None):
        raise UnreadableFile("too_large", phrase("has over {most} rows", most=f"{MAX_ROWS:,}"))


def _rows(text: str, separator: str, strict: bool = True) -> Iterator[Row]:
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")  # a quarter of a StringIO
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            # Neither an empty row nor the fence of a pasted block.
            if not re.fullmatch(r"(```\w*)?", "".join(cells)):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:
        if strict:
            trouble = phrase(
                "has an unpaired quotation mark or an overlong cell on line {line}", line=line
            )
            raise UnreadableFile("unreadable", trouble) from None


def _regularity(text: str, separator: str) -> tuple[float, int]:
    """The share of the first rows that it cuts into the same number of cells, and that number."""
    sample = list(itertools.islice(_rows(text[:1_000_000], separator, strict=False), SAMPLE_ROWS))
    widths = Counter(len(row.cells) for row in sample if len(row.cells) > 1)
    if 3 * widths.total() <= len(sample):
        # With one column nothing separates, and a comma is what a spreadsheet would have quoted.
        return 0, separator == ","
    return max((count / len(sample), width) for width, count in widths.items())


def _title_rows(rows: list[Row]) -> int:
    """How many rows stand above the header: lone cells, or narrower rows that a gap sets apart."""
    if 2 * sum(len(row.cells) > 1 for row in rows) < len(rows) - 2:
        return 0
    widest = 0
    for index, (above, row) in enumerate(itertools.pairwise(rows[:TOP_ROWS]), 1):
        widest = max(widest, _filled(above))
        is_apart = widest == 1 or row.line > above.line + 1
        reaches_further = any(row.cells[_reach(above) :])
        if _filled(row) > widest and is_apart and reaches_further:
            below = rows[index + 1 : index + 2]
            # Unless it is itself a title, with a gap and a wider row below it.
            if not below or _filled(below[0]) <= _filled(row) or below[0].line == row.line + 1:
                return index
    return 0


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _reach(row: Row) -> int:
    return max(index for index, cell in enumerate(row.cells, 1) if cell)


def _is_shifted(row: Row, header: Row, usual: int) -> bool:
    """Whether a separator within a value may have made it too wide.

    Some programs end every row but the header with a separator. `usual` is then their width.
    """
    width = len(row.cells)
    return width > len(header.cells) and (
        width > usual or bool(_CUT_NUMBER.search("\n".join(row.cells)))
    )


def _under(named: dict[int, str], row: Row, header: Row, usual: int) -> Row:
    cells = [row.cells[index] if index < len(row.cells) else "" for index in named]
    if sum(map(bool, cells)) < _filled(row) or _is_shifted(row, header, usual):
        raise UnreadableFile(
            "unreadable",
            phrase(
                "has a value on line {line} under no column of the header on line {header_line};"
                " name the column, or put quotes around a value that holds the separator",
                line=row.line,
                header_line=header.line,
            ),
        )
    numbers = [place for place, index in enumerate(named) if index in row.numbers]
    return Row(row.line, cells, tuple(numbers))
