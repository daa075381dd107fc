"""Extracts a file's text within limits of size, time and memory."""

import contextlib
import tempfile
import threading
from collections.abc import Iterator
from pathlib import PurePosixPath

from bot.documents import formats, tables
from bot.documents.child_process import Child
from bot.documents.passages import Section
from bot.documents.rows import RowFile
from bot.documents.text import UnreadableFile, check_size
from bot.text.i18n import phrase

READ_SECONDS = 60
READ_MEMORY_BYTES = 1_000_000_000
# However many files arrive at once, a process has only this many children reading them.
_slots = threading.BoundedSemaphore(2)


@contextlib.contextmanager
def reader() -> Iterator[Child]:
    """Returns a child process, which can read many files one after another."""
    with _slots, contextlib.closing(Child(READ_SECONDS, READ_MEMORY_BYTES)) as child:
        yield child


def suffix_of(name: str) -> str:
    suffix = PurePosixPath(name).suffix.lower()
    if suffix not in formats.PARSERS:
        raise UnreadableFile(
            "unsupported", phrase("is not Markdown, text, HTML, PDF, Word (.docx), Excel or CSV")
        )
    return suffix


def passages_in(child: Child, name: str, data: bytes) -> list[Section]:
    check_size(len(data))
    return child.call(formats.parse, suffix_of(name), data)


def table_in(data: bytes) -> tables.Table:
    check_size(len(data))
    with reader() as child:
        return child.call(tables.read_table, data)


@contextlib.contextmanager
def long_table_in(data: bytes, key_names: list[str]) -> Iterator[tuple[list[str], RowFile]]:
    """Like `table_in`, but the rows wait in a temporary file, not in memory."""
    check_size(len(data))
    with tempfile.NamedTemporaryFile() as file:
        with reader() as child:
            columns = child.call(tables.copy_rows, data, file.name, key_names)
        yield columns, RowFile(file.name)


def opening_of(child: Child, name: str, data: bytes, characters: int) -> str:
    """The file's text, up to the first passage that ends past `characters`."""
    check_size(len(data))
    return child.call(formats.opening, suffix_of(name), data, characters)
