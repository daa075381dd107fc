"""Turns credentials that were typed into a document into secrets, so that no version holds one."""

import re
from collections.abc import Iterator
from typing import Any

from bot import jsontext
from bot.definition.document import Definition

CREDENTIAL_HEADER = re.compile(
    r"auth|api[-_]?key|token|secret|passw|cookie|session|signature|(?<!idempotency)[-_]key$",
    re.IGNORECASE,
)
_SCHEME = re.compile(r"((?:Bearer|Basic|Token|ApiKey) +)?(.+)", re.IGNORECASE | re.DOTALL)


def extract(data: dict[str, Any], definition: Definition) -> tuple[dict[str, Any], dict[str, str]]:
    """A copy of the document with placeholders in their stead, and the secrets by name."""
    clean: dict[str, Any] = jsontext.loads(jsontext.dumps(data))
    names: dict[str, str] = {}  # by value: an anchor repeats one credential in many tools
    for owner, holder, key in _places(clean, definition):
        text = str(holder[key] or "")
        if (parts := _SCHEME.fullmatch(text)) and "{{" not in text:
            name = re.sub(r"[^A-Z0-9]+", "_", f"{owner}_{key}".upper())
            while name in (*definition.secrets, *names.values()):
                name += "_"
            holder[key] = (parts[1] or "") + "{{" + names.setdefault(parts[2], name) + "}}"
    if names:
        clean["secrets"] = [*definition.secrets, *names.values()]
    return clean, {name: value for value, name in names.items()}


def _places(data: Any, definition: Definition) -> Iterator[tuple[str, dict[str, Any], str]]:
    for name, channel in definition.channels.items():
        holder = data["channels"][name]
        yield from ((name, holder, field) for field in channel.CREDENTIALS if field in holder)
    holders = [(name, data["integrations"][name]) for name in definition.integrations]
    holders += [(n, (data["tools"][n] or {}).get("request") or {}) for n in definition.tools]
    for name, holder in holders:
        headers = holder.get("headers") or {}
        yield from ((name, headers, key) for key in headers if CREDENTIAL_HEADER.search(key))
