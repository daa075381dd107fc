"""An Excel workbook's rows, each cell as text, and each number as Excel shows it."""

import contextlib
import functools
import io
import itertools
import re
from collections.abc import Collection, Iterator
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any, NamedTuple

from bot.documents.rows import TOP_ROWS, Row
from bot.documents.text import UnreadableFile
from bot.text.i18n import phrase

ZIP = b"PK\x03\x04"
# Office keeps a file that has a password in its old binary container.
OLE = b"\xd0\xcf\x11\xe0"
EXCEL_DIGITS = 15  # it turns any further digit of a number to zero
_HIDDEN_ROW = re.compile(rb'<(?:\w{1,9}:)?row [^>]{0,400}?hidden="(?:1|true)"')
_CODE_FORMAT = re.compile(r"0[0 -]*0")  # such as 000000 or 00-0000
# In a format: quoted words, a colour or a currency, and an escaped or a padding character.
_LITERAL = re.compile(r'"[^"]{0,255}"|\[[^\[\]]{0,255}\]|[\\_*].')
MAX_DECIMALS = 30
_EXACT = Context(prec=2 * MAX_DECIMALS, rounding=ROUND_HALF_UP)


class _Format(NamedTuple):
    fewest_decimals: int
    most_decimals: int
    unit: str
    code: str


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
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

    # Some programs state too few rows. If a sheet states none, openpyxl would parse it twice.
    ReadOnlyWorksheet._get_size = lambda sheet: None  # type: ignore[attr-defined]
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
        for line, cells in enumerate(sheet.iter_rows(), 1):
            texts = [_text(cell) for cell in cells]
            while texts and not texts[-1]:  # cells that have only a style
                texts.pop()
            if texts:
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
    """The number that Excel shows: rounded to its format, with the zeros that the format adds."""
    if abs(value) >= 10**EXCEL_DIGITS:
        return f"{value:.5E}"  # as Excel shows it, so that its lost digits are noticed
    number = Decimal(f"{value:.{EXCEL_DIGITS}g}")
    if not (form := _format(style, value < 0)):
        return f"{number:f}"
    number *= 100 if form.unit else 1
    number = _EXACT.quantize(number, Decimal(1).scaleb(-form.most_decimals)) or Decimal(0)
    if form.code and number >= 0:
        digits = str(number).zfill(form.code.count("0"))
        fits = len(digits) == form.code.count("0")
        return form.code.replace("0", "{}").format(*digits) if fits else digits
    decimals = max(form.fewest_decimals, len(f"{number.normalize():f}".partition(".")[2]))
    return f"{number:.{decimals}f}{form.unit}"


@functools.lru_cache(maxsize=256)
def _format(style: str, is_negative: bool) -> _Format | None:
    """None if it sets no decimals: General, text, a fraction, an exponent or thousands."""
    sections = _LITERAL.sub("", style).split(";")
    section = sections[1] if is_negative and len(sections) > 1 else sections[0]
    if not re.search("[0#?]", section) or re.search(r"[Ee][-+]|[0#?]/|[0#?],(?![0#?])", section):
        return None
    decimals = re.sub("[^0#?]", "", section.partition(".")[2])[:MAX_DECIMALS]
    code = re.sub(r'["\\]', "", style.partition(";")[0])
    code = code if _CODE_FORMAT.fullmatch(code) else ""
    return _Format(decimals.count("0"), len(decimals), "%" if "%" in section else "", code)
