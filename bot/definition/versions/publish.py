"""Publishing a checked document as a new version, with its secrets, all or nothing."""

import difflib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from bot import jsontext
from bot.definition.models import yaml_io
from bot.definition.models.channels import WebSettings
from bot.definition.models.definition import Definition
from bot.definition.models.errors import DefinitionError, Issue
from bot.definition.templating.templates import template
from bot.definition.versions import credentials
from bot.definition.versions.drafts import Key, entries_of, fingerprint
from bot.store.content import versions
from bot.store.content.vault import Vault
from bot.store.db.database import Connection
from bot.text.i18n import phrase

MIN_SECRET_CHARACTERS = 32  # any user could work a shorter signing secret out from their token


class PublishedFromConsole(Exception):
    """The live version was edited in the console, and a file would replace those edits."""

    def __init__(self, live: Any, document: Any) -> None:
        super().__init__(f"Version {live.id} was published from the console by {live.author}.")
        self.live, self.document = live, document


@dataclass
class Publication:
    version: int
    is_new: bool
    before: Any
    after: Any
    outranked: Sequence[str] = ()  # secrets that were set later than the file's values


def publish(
    db: Connection,
    vault: Vault,
    data: dict[str, Any],
    definition: Definition,
    *,
    source: Literal["file", "console", "draft"],
    author: str,
    environment: Mapping[str, str] | None = None,
    force: bool = False,
    only_if_file_changed: bool = False,
) -> Publication:
    versions.lock(db)
    stored = vault.read_all(db)
    # A file says what its secrets are. The console's edits replace none that a version uses.
    document, found = credentials.extract(data, definition, {} if source == "file" else stored)
    found |= {
        name: value for name, value in (environment or {}).items() if name in definition.secrets
    }
    if missing := [name for name in definition.secrets if name not in found | stored]:
        raise DefinitionError(_unset(definition, name) for name in missing)
    if source == "file":
        vault.follow(db, found)
    else:
        vault.store(db, {name: value for name, value in found.items() if stored.get(name) != value})
    stored = vault.read_all(db)
    if weak := list(_weak_secrets(definition, stored)):
        raise DefinitionError(weak)
    outranked = [name for name, value in found.items() if stored[name] != value]

    live = versions.newest(db)
    if source == "draft" and _holds(last := versions.newest(db, "draft"), document):
        return Publication(last.id, False, live and live.document, document)
    baseline = versions.newest(db, "file") if only_if_file_changed else None
    if source != "draft" and any(_holds(version, document) for version in (live, baseline)):
        return Publication(live.id, False, live.document, live.document, outranked)
    if source == "file" and live and live.source == "console" and not force:
        raise PublishedFromConsole(live, document)
    number = versions.add(db, document, source, author)
    return Publication(number, True, live and live.document, document, outranked)


def difference(before: Any, after: Any) -> str:
    """Returns a diff of the entries that differ, each under its name."""
    old, new = entries_of(before), entries_of(after)
    lines = ["--- live", "+++ new"]
    for key in changed_entries(old, new):
        lines.append(f"@@ {'.'.join(filter(None, key))}")
        lines += [f"{one[0]}    {one[1:]}" for one in entry_difference(old.get(key), new.get(key))]
    return "\n".join(lines)


def changed_entries(old: Mapping[Key, Any], new: Mapping[Key, Any]) -> list[Key]:
    keys = {**old, **new}
    return [key for key in keys if fingerprint(old.get(key)) != fingerprint(new.get(key))]


def entry_difference(before: Any, after: Any) -> list[str]:
    old, new = (
        [] if one is None else ["declared"] if one is True else yaml_io.dump(one).splitlines()
        for one in (before, after)
    )
    lines = list(difflib.unified_diff(old, new, lineterm=""))[3:]
    return [" …" if line.startswith("@@") else line for line in lines]


def _holds(version: Any, document: Any) -> bool:
    # Compared as text: to Python, 1.50 equals 1.5 and true equals 1.
    return version is not None and jsontext.dumps(version.document) == jsontext.dumps(document)


def _weak_secrets(definition: Definition, secrets: Mapping[str, str]) -> Iterator[Issue]:
    for name, channel in definition.channels.items():
        if not isinstance(channel, WebSettings) or channel.portal_secret is None:
            continue
        if len(template(channel.portal_secret).text(secrets)) < MIN_SECRET_CHARACTERS:
            remedy = phrase(
                "This needs at least {least} random characters. "
                "Make it with `openssl rand -hex 32`.",
                least=MIN_SECRET_CHARACTERS,
            )
            yield Issue(("channels", name, "portal_secret"), remedy)


def _unset(definition: Definition, name: str) -> Issue:
    ways = phrase(
        "in the environment or the studio, or run `talcual secrets set {name}`", name=name
    )
    remedy = phrase("{name} has no value. Set it {ways}.", name=name, ways=ways)
    return Issue(("secrets", definition.secrets.index(name)), remedy)
