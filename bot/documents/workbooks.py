"""An Excel workbook's rows, each cell as the text that loses nothing of it."""

import contextlib
import io
import itertools
import re
from collections.abc import Collection, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from bot.documents.rows import TOP_ROWS, Row
from bot.documents.text import UnreadableFile
from bot.text.i18n import phrase

ZIP = b"PK\x03\x04"
# Office keeps a file that has a password in its old binary container.
OLE = b"\xd0\xcf\x11\xe0"
EXCEL_DIGITS = 15  # it turns any further digit of a number to zero
_HIDDEN_ROW = re.compile(rb'<(?:\w{1,9}:)?row [^>]{0,400}?hidden="(?:1|true)"')
_CODE_FORMAT = re.compile(r"0[0 -]*0")  # such as 000000 or 00-0000


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP, OLE))


def sheets(data: bytes) -> Iterator[tuple[str, Iterator[Row]]]:
    """The name and rows of each sheet that is visible and not empty."""
    return ((sheet.title, rows) for sheet, rows in _sheets(data))


def only_sheet(data: bytes, key_names: Collection[str] = ()) -> Iterator[Row]:
    """The rows of a list of records. It is refused if it is not plain which rows are meant.

    Of several sheets, those with no column called by one of `key_names` are left out.
    """
    found, keyed = [], []
    for sheet, rows in _sheets(data):
        top = list(itertools.islice(rows, TOP_ROWS))
        found.append((sheet, itertools.chain(top, rows)))
        keyed += found[-1:] if any(row.has_any(key_names) for row in top) else []
    if not (found := keyed or found):
        return iter(())
    if len(found) > 1:
        names = ", ".join(sheet.title for sheet, _ in found[:10])
        raise UnreadableFile(
            "unreadable",
            phrase("has several sheets ({names}); hide or delete all but one", names=names),
        )
    ((sheet, rows),) = found
    with _explained():
        if _has_hidden_rows(sheet):
            trouble = phrase("has hidden or filtered rows; show them, or delete them")
            raise UnreadableFile("unreadable", trouble)
    return rows


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (UnreadableFile, MemoryError):
        raise
    except Exception:  # zipfile's, the XML parser's and openpyxl's own
        raise UnreadableFile(
            "unreadable", phrase("is damaged, or is not a {suffix} file", suffix=".xlsx")
        ) from None


def _sheets(data: bytes) -> Iterator[tuple[Any, Iterator[Row]]]:
    import openpyxl

    if data.startswith(OLE):
        raise UnreadableFile(
            "encrypted", phrase("has a password, or is an old .xls; save it as a plain .xlsx")
        )
    with _explained():
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible" and (first := next(rows := _rows(sheet), None)):
            yield sheet, itertools.chain([first], rows)


def _has_hidden_rows(sheet: Any) -> bool:
    """openpyxl tells only of a sheet that it holds whole in memory."""
    with sheet._get_source() as source:
        tail = b""
        while chunk := source.read(1 << 20):
            if _HIDDEN_ROW.search(tail + chunk):
                return True
            tail = chunk[-500:]
    return False


def _rows(sheet: Any) -> Iterator[Row]:
    with _explained():
        sheet.reset_dimensions()  # some programs state too few rows
        for line, cells in enumerate(sheet.iter_rows(), 1):
            if any(texts := [_text(cell) for cell in cells]):
                numbers = [at for at, cell in enumerate(cells) if type(cell.value) in (int, float)]
                yield Row(line, texts, tuple(numbers))


def _text(cell: Any) -> str:
    match value := cell.value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int() | float():
            return _number(value, cell.number_format or "")
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case datetime():
            return f"{value.date()} {_hour(value.time())}"
        case date():
            return value.isoformat()
        case time():
            return _hour(value)
        case timedelta():
            return str(value)
    return str(value).strip()


def _hour(value: time) -> str:
    return value.isoformat("seconds" if value.second else "minutes")


def _number(value: float, style: str) -> str:
    """With the zeros that its format adds at either end. It is never rounded to the format."""
    if abs(value) >= 10**EXCEL_DIGITS:
        return f"{value:.5E}"  # as Excel shows it, so that its lost digits are noticed
    number = Decimal(f"{value:.{EXCEL_DIGITS}g}")
    if style == "General":
        return f"{number:f}"
    style = style.partition(";")[0].replace("\\", "")
    code = style.replace('"', "")
    if _CODE_FORMAT.fullmatch(code) and number >= 0 and number == int(number):
        digits = str(int(number)).zfill(code.count("0"))
        fits = len(digits) == code.count("0")
        return code.replace("0", "{}").format(*digits) if fits else digits
    style = re.sub(r'"[^"]{0,99}"', "", style)
    unit = "%" if "%" in style else ""
    number = (number * 100).normalize() if unit else number
    shown = re.search(r"\.(0+)(?![0E])", style)
    decimals = max(len(shown[1]) if shown else 0, len(f"{number:f}".partition(".")[2]))
    return f"{number:.{decimals}f}{unit}"
