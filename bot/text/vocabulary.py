"""The words that the bot knows, read from one file for each language in `languages/`."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from bot.text.normalize import normalize

LANGUAGES = ("es", "pt", "en")
_REFERENCE = re.compile(r"(?<!\(\?P)<([a-z_]+(?:\.\w+)+)>")


@cache
def words(key: str, language: str | None = None) -> frozenset[str]:
    """Returns the words or phrases listed under a dotted key, normalized."""
    found: set[str] = set()
    for entry in entries(key, language):
        reference = _REFERENCE.fullmatch(entry)
        found |= words(reference[1], language) if reference else {normalize(entry)}
    return frozenset(found)


@cache
def pattern(key: str, language: str | None = None) -> str:
    """Returns a group that matches any of a key's entries, which are regular expressions.

    An entry may name another key as `<table.key>`. With no entries, the group matches nothing.
    """
    return f"(?:{expand('|'.join(entries(key, language)), language) or '(?!)'})"


def expand(template: str, language: str | None = None) -> str:
    """Returns a regular expression with each `<table.key>` replaced by that key's pattern."""
    return _REFERENCE.sub(lambda reference: pattern(reference[1], language), template)


def entries(key: str, language: str | None = None) -> list[str]:
    """Returns a key's entries as they are written, in order. A key in no file is a KeyError."""
    listed = {one: _tables(one)[key] for one in LANGUAGES if key in _tables(one)}
    if not listed:
        raise KeyError(key)
    chosen = [listed.get(language, [])] if language else listed.values()
    return list(dict.fromkeys(entry for some in chosen for entry in some))


def keys(table: str) -> list[str]:
    """Returns the names of a table's keys, in any language."""
    names = (key for language in LANGUAGES for key in _tables(language))
    prefix = f"{table}."
    return list(dict.fromkeys(key.removeprefix(prefix) for key in names if key.startswith(prefix)))


@cache
def _tables(language: str) -> dict[str, list[str]]:
    source = files("bot.text") / "languages" / f"{language}.toml"
    return _flattened(tomllib.loads(source.read_text("utf-8")))


def _flattened(table: dict[str, Any], prefix: str = "") -> dict[str, list[str]]:
    """A string in place of a list holds single words, separated by spaces."""
    found: dict[str, list[str]] = {}
    for name, value in table.items():
        if isinstance(value, dict):
            found |= _flattened(value, f"{prefix}{name}.")
        else:
            found[prefix + name] = value.split() if isinstance(value, str) else value
    return found


NEGATIONS = words("grammar.negations")
EXCLUSIONS = words("grammar.exclusions")
