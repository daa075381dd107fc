"""Fitting text to a provider's limits without cutting a code or a number in two."""

import re

from msgspec.structs import replace

from bot.channels.base import Bubble

# Best first. A space between digits may be inside a reference such as "9300 0012 3456".
_BREAKS = [re.compile(one) for one in (r"\n\s*\n", r"\n", r"(?<!\d) | (?!\d)", r"\s")]
_BOLD = re.compile(r"\*\*(.+?)\*\*")
_HEADING = re.compile(r"^#{1,6} +\*?(.+?)\*?$", re.MULTILINE)
_LINK = re.compile(r"\[([^\]\[\n]+)\]\((https?://[^\s()]+)\)")


def in_parts(bubble: Bubble, text: str, limit: int, asking: int, caption: int) -> list[Bubble]:
    """`text` stands for the bubble's own. `asking` is the limit of the part with the buttons."""
    asks = bool(bubble.options or bubble.asks_phone)
    if bubble.file and not asks and width(text) <= caption:
        return [Bubble(text, file=bubble.file)]
    parts = split(text, limit)
    if parts and asks:
        parts += split(parts.pop(), asking)
    first = [Bubble("", file=bubble.file)] if bubble.file else []
    last = [replace(bubble, text=part, markdown=False, file=None) for part in parts[-1:]]
    return first + [Bubble(part) for part in parts[:-1]] + last


def without_markdown(text: str, bold: str) -> str:
    """`bold` is the mark that the provider shows as bold, if it has one."""
    emphasis = rf"{bold}\1{bold}"
    return _LINK.sub(r"\1: \2", _HEADING.sub(emphasis, _BOLD.sub(emphasis, text)))


def width(text: str) -> int:
    """UTF-16 units, the strictest way in which a provider may count."""
    return len(text.encode("utf-16-le")) // 2


def split(text: str, limit: int) -> list[str]:
    parts = []
    while len(head := _head(text, limit)) < len(text):
        cut = _best_break(text[: len(head) + 1]) or len(head)
        parts.append(text[:cut].rstrip())
        text = text[cut:].lstrip()
    return [part for part in (*parts, text) if part]


def shortened(text: str, limit: int) -> str:
    return text if width(text) <= limit else _head(text, limit - 1).rstrip() + "…"


def _head(text: str, limit: int) -> str:
    return text[:limit].encode("utf-16-le")[: 2 * limit].decode("utf-16-le", "ignore")


def _best_break(text: str) -> int:
    cuts = [max((found.start() for found in one.finditer(text)), default=0) for one in _BREAKS]
    late_enough = [cut for cut in cuts[:2] if cut > len(text) // 2]
    return next((cut for cut in (*late_enough, max(cuts[:3]), cuts[3]) if cut), 0)
