"""Values typed into a request that look like keys. As in an import, each has a switch."""

import re
from collections.abc import Mapping
from typing import Any

from bot.definition.importing import literals
from bot.definition.importing.literals import FixedValue
from bot.definition.versions import credentials

FIELD = "is_secret."  # before the value, in the name of its switch


def switches(entry: Any, stored: Any, posted: Mapping[str, str]) -> dict[FixedValue, bool]:
    """Whether each is to be a secret: as its switch says, or else unless it was stored in clear."""
    in_clear = {one.text for one in literals.values_in(_request(stored))}
    return {
        one: posted.get(FIELD + one.text, "off" if one.text in in_clear else "on") == "on"
        for one in literals.values_in(_request(entry))
        if one.kind == "secret"
    }


def hidden(
    entry: dict[str, Any], owner: str, chosen: list[FixedValue], kept: Mapping[str, str]
) -> tuple[dict[str, Any], dict[str, str]]:
    """Returns the entry with placeholders for the `chosen` values, and those secrets."""
    names: dict[str, str] = {}
    for one in chosen:
        stem = re.sub(r"[^A-Z0-9]+", "_", f"{owner}_{one.key or one.place}".upper())
        names.setdefault(one.text, credentials.free_name(stem, one.text, [*names.values()], kept))
    request = literals.replaced(
        _request(entry), lambda one: "{{" + names[one.text] + "}}" if one in chosen else None
    )
    changes = {"request": request} if "request" in entry else request
    return entry | changes, {name: text for text, name in names.items()}


def _request(entry: Any) -> dict[str, Any]:
    """A tool's request, or an integration with its headers. The entry may not be valid yet."""
    request = entry.get("request", entry) if isinstance(entry, dict) else None
    is_sound = isinstance(request, dict) and isinstance(request.get("headers") or {}, dict)
    return request if request and is_sound else {}
