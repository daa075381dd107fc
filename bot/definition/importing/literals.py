"""The fixed values in a request, and whether each looks like a credential."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import unquote, unquote_plus

from bot.definition.importing import sample_keys
from bot.definition.versions import credentials
from bot.text import samples

Place = Literal["path", "query", "header", "body"]
Kind = Literal["secret", "plain"]
_URL = re.compile(r"(https?://[^/?#]*)?([^?#]*)(\??)(.*)", re.DOTALL)
_IN_JSON = re.compile(r'("([^"\\\n]{1,100})"\s*+:\s*+")((?:[^"\\]|\\.)++)')


@dataclass(frozen=True)
class FixedValue:
    place: Place
    key: str  # in a path, the part before it
    text: str  # as the API reads it
    written: str  # as the request spells it
    kind: Kind


Replacer = Callable[[FixedValue], str | None]


def values_in(request: dict[str, Any]) -> list[FixedValue]:
    found: list[FixedValue] = []
    replaced(request, found.append)
    return list(dict.fromkeys(found))


def replaced(request: dict[str, Any], replace: Replacer) -> dict[str, Any]:
    """Returns the request with each fixed value as `replace` gives it, unless that is None."""

    def one(place: Place, key: str, written: str, decode: Callable[[str], str] = str) -> str:
        if not written or "{{" in written or "{%" in written or "}}" in written:
            return written
        text = decode(written)
        return replace(FixedValue(place, key, text, written, _kind(key, text))) or written

    def within(data: Any, key: str) -> Any:
        if isinstance(data, dict):
            return {name: within(item, str(name)) for name, item in data.items()}
        if isinstance(data, list):
            return [within(item, key) for item in data]
        return one("body", key, data) if isinstance(data, str) else data

    made = dict(request)
    if isinstance(url := request.get("url"), str) and (parts := _URL.fullmatch(url)):
        origin, path, mark, query = parts.groups("")
        pairs = [pair.partition("=") for pair in query.split("&")]
        query = "&".join(k + sign + one("query", k, text, unquote_plus) for k, sign, text in pairs)
        made["url"] = origin + _path(origin, path, replace) + mark + query
    if headers := request.get("headers"):
        made["headers"] = {
            name: one("header", name, text) if isinstance(text, str) else text
            for name, text in headers.items()
        }
    if isinstance(body := request.get("body"), str):
        is_xml = body.lstrip().startswith("<")
        pattern, decode = (
            (credentials.XML_VALUE, html.unescape) if is_xml else (_IN_JSON, credentials.unescaped)
        )
        made["body"] = pattern.sub(lambda at: at[1] + one("body", at[2], at[3], decode), body)
    elif body is not None:
        made["body"] = within(body, "")
    if request.get("form"):
        made["form"] = within(request["form"], "")
    return made


def _path(origin: str, path: str, replace: Replacer) -> str:
    keys = set(sample_keys.in_path(origin, path))
    parts = path.split("/")
    for index, (before, part) in enumerate(zip(["", *parts], parts, strict=False)):
        key = part.rpartition(":")[2]  # Telegram's token follows `bot123:`
        written = key if key in keys else part
        if key not in keys and ("{" in part or "}" in part or sample_keys.is_word(part)):
            continue
        text = unquote(written)
        kind: Kind = "secret" if key in keys else "plain"
        if new := replace(FixedValue("path", before, text, written, kind)):
            parts[index] = part.removesuffix(written) + new
    return "/".join(parts)


def _kind(key: str, text: str) -> Kind:
    """A customer's id may look random too, and as a secret it would draw no warning."""
    if not sample_keys.looks_secret(key, text):
        return "plain"
    found = samples.in_text(text, key)
    is_sample = any(
        one.text == text or (one.is_named and not sample_keys.hints_at_secret(key)) for one in found
    )
    return "plain" if is_sample else "secret"
