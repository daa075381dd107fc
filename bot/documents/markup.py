"""HTML as paragraphs under their headings. Markdown and Word come here as HTML."""

import re
from collections.abc import Iterator

from bs4 import BeautifulSoup
from bs4.element import NavigableString, Tag

from bot.documents.passages import Section, labelled

UNSEEN = frozenset("head script style template noscript nav svg iframe button select del s".split())
HEADINGS = {f"h{level}": level for level in range(1, 7)} | {"summary": 7}
BLOCKS = frozenset(
    "p div section article main header footer aside blockquote pre ul ol dl dt dd details figure "
    "figcaption address form hr".split()
)
MAX_SPAN = 100


def sections_of(html: str) -> Iterator[Section]:
    page = _Page()
    page.read(BeautifulSoup(html, "lxml"))
    page.end_section()
    return iter(page.sections)


class _Page:
    def __init__(self) -> None:
        self.sections: list[Section] = []
        self._headings: dict[int, str] = {}
        self._pieces: list[str] = []

    def read(self, parent: Tag) -> None:
        start = str(parent.get("start", ""))
        number = int(start) if start.isdecimal() else 1
        for node in parent.children:
            if type(node) is NavigableString:
                self._pieces.append(
                    node if parent.name in ("pre", "code") else re.sub(r"\s+", " ", node)
                )
            elif not isinstance(node, Tag) or node.name in UNSEEN or node.has_attr("hidden"):
                continue
            elif node.name == "li":
                self._pieces.append(f"\n{number}. " if parent.name == "ol" else "\n• ")
                number += 1
                self.read(node)
            else:
                self._element(node)

    def end_section(self, level: int = 0) -> None:
        text = re.sub(r"(?m)^(•|\d+\.) \s+", r"\1 ", "".join(self._pieces)).strip()
        # A heading with nothing under it may be the very fact: "Abrimos a las 9".
        if not text and self._headings and level <= max(self._headings):
            text = self._headings[max(self._headings)]
        if text:
            self.sections.append(Section(" › ".join(self._headings.values()), text))
        self._pieces = []

    def _element(self, node: Tag) -> None:
        if level := HEADINGS.get(node.name):
            self.end_section(level)
            above = {depth: text for depth, text in self._headings.items() if depth < level}
            self._headings = above | ({level: title} if (title := _inline(node)) else {})
        elif node.name == "table" and not node.find(["table", *HEADINGS]):
            self._pieces += [f"\n\n{row}\n\n" for row in _table(node)]
        else:
            # Without a mark, 10<sup>2</sup> would read as 102.
            edge = "\n\n" if node.name in (*BLOCKS, "tr", "td") else ""
            self._pieces.append({"br": "\n", "sup": "^"}.get(node.name, edge))
            self.read(node)
            link = str(node.get("href", ""))
            if link.startswith(("http://", "https://")) and link != node.get_text().strip():
                self._pieces.append(f" ({link})")
            self._pieces.append(edge)


def _inline(node: Tag) -> str:
    inner = _Page()
    inner.read(node)
    return " ".join("".join(inner._pieces).split())


def _table(table: Tag) -> Iterator[str]:
    """Each row with its columns' names, so that it can be read apart from the others."""
    if table.caption:
        yield _inline(table.caption)
    rows = table.find_all("tr")
    grid: list[dict[int, str]] = [{} for _ in rows]
    for index, row in enumerate(rows):
        column = 0
        for cell in row.find_all(["th", "td"]):
            while column in grid[index]:
                column += 1
            covered = dict.fromkeys(range(column, column + _span(cell, "colspan")), _inline(cell))
            for below in grid[index : index + _span(cell, "rowspan")]:
                below.update(covered)
    lines = [[cells.get(n, "") for n in range(max(cells) + 1)] for cells in grid if cells]
    while lines and len(set(lines[0])) == 1:  # a title across the table
        yield lines.pop(0)[0]
    # Two columns with no marked header are as likely to be names and values.
    marked = rows and rows[0].th and not rows[0].td
    if len(lines) > 1 and (marked or len(lines[0]) > 2) and not (table.th and not marked):
        yield from (labelled(lines[0], cells, "; ") for cells in lines[1:])
    else:
        yield from (" | ".join(filter(None, cells)) for cells in lines)


def _span(cell: Tag, attribute: str) -> int:
    span = str(cell.get(attribute, ""))
    return max(1, min(int(span), MAX_SPAN)) if span.isdecimal() else 1
