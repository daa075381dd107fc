"""A table's row, and a file of them that can be read many times in little memory."""

from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import json

from bot.text.normalize import fold

TOP_ROWS = 10  # among which a header is


class Row(NamedTuple):
    line: int  # where it starts in the file
    cells: list[str]
    numbers: tuple[int, ...] = ()  # the cells that a workbook holds as numbers, not as text

    def has_any(self, names: Collection[str]) -> bool:
        """Whatever their letter case and accents."""
        return not set(map(fold, names)).isdisjoint(map(fold, self.cells))


class RowFile:
    def __init__(self, path: str) -> None:
        self._path = Path(path)

    def write(self, rows: Iterable[Row]) -> None:
        with self._path.open("wb") as file:
            file.writelines(json.encode(row) + b"\n" for row in rows)

    def __iter__(self) -> Iterator[Row]:
        with self._path.open("rb") as file:
            yield from map(json.Decoder(Row).decode, file)
