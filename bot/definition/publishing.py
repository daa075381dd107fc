"""Publishing a checked document as a new version, with its secrets, all or nothing."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from bot import jsontext
from bot.definition import credentials, yaml_text
from bot.definition.document import Definition
from bot.definition.mistakes import Mistake, WrongDefinition
from bot.store import versions
from bot.store.database import Connection
from bot.store.vault import Vault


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
    document, found = credentials.extract(data, definition)
    found |= {
        name: value for name, value in (environment or {}).items() if name in definition.secrets
    }
    stored = vault.read_all(db)
    if missing := [name for name in definition.secrets if name not in found | stored]:
        raise WrongDefinition(_unset(definition, name) for name in missing)
    vault.store(db, {name: value for name, value in found.items() if stored.get(name) != value})

    live = versions.newest(db)
    baseline = versions.newest(db, "file") if only_if_file_changed else None
    if source != "draft" and any(_holds(version, document) for version in (live, baseline)):
        return Publication(live.id, False, live.document, live.document)
    if source == "file" and live and live.source == "console" and not force:
        raise PublishedFromConsole(live, document)
    number = versions.add(db, document, source, author)
    return Publication(number, True, live and live.document, document)


def difference(before: Any, after: Any) -> str:
    old, new = (yaml_text.dump(one).splitlines() if one else [] for one in (before, after))
    return "\n".join(difflib.unified_diff(old, new, "live", "new", lineterm=""))


def _holds(version: Any, document: Any) -> bool:
    # Compared as text: to Python, 1.50 equals 1.5 and true equals 1.
    return version is not None and jsontext.dumps(version.document) == jsontext.dumps(document)


def _unset(definition: Definition, name: str) -> Mistake:
    remedy = f"{name} has no value. Set it in the environment, or run `talcual secrets set {name}`."
    return Mistake(("secrets", definition.secrets.index(name)), remedy)
