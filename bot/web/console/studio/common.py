"""What the studio's pages share."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from flask import flash, g, request, url_for

from bot.definition.models import yaml_io
from bot.definition.models.errors import DefinitionError
from bot.definition.versions import drafts
from bot.definition.versions.drafts import Draft, EditConflict, Key
from bot.store.db.database import Connection
from bot.store.ops import audit
from bot.web.console.base import services, t
from bot.web.console.i18n import translate
from bot.web.console.studio import section
from bot.web.console.studio.forms.form import Field
from bot.web.threadpool import in_thread

MAX_FLASHES = 5  # they travel in a cookie


def draft() -> Draft:
    if "draft" not in g:
        g.draft = services.database.read(Draft)
    found: Draft = g.draft
    return found


def audited(action: str, subject: str, change: Callable[..., Any], *args: Any) -> Any:
    """Makes the change and its audit row in one transaction."""
    person = g.person.name

    def both(db: Connection) -> Any:
        audit.record(db, person, action, subject)
        return change(db, *args)

    return services.database.write(both)


def save(
    edits: Mapping[Key, Any],
    seen: Mapping[Key, str] | None = None,
    pasted: Mapping[str, str] | None = None,
) -> None:
    """Saves edits to the draft, with the `pasted` secrets that they name.

    Raises `DefinitionError`, or `EditConflict` if `seen` is stale.
    """
    marks = {key: drafts.fingerprint(draft().entries.get(key)) for key in edits}
    if any(marks[key] != mark for key, mark in (seen or {}).items()):
        raise EditConflict
    if issues := in_thread(draft().new_issues, edits):
        raise DefinitionError(issues)
    vault, author = services.vault, g.person.name

    def store(db: Connection) -> None:
        drafts.store_found(db, vault, pasted or {}, author)
        drafts.edit(db, vault, edits, marks, author)

    audited("draft.edit", ", ".join(".".join(key) for key in edits), store)


@contextlib.contextmanager
def flashing_refusals() -> Iterator[None]:
    """Flashes a refused change, for a button that has no input to keep."""
    try:
        yield
    except EditConflict:
        flash(t("overtaken"), "danger")
    except DefinitionError as wrong:
        for issue in wrong.issues[:MAX_FLASHES]:
            flash(translate(issue)[:400], "danger")


def link_to(key: Key) -> str:
    part, name = key
    if part == "secrets" or not (name or part in drafts.WHOLE):
        return url_for("studio.secrets" if part == "secrets" else "studio.index")
    return url_for("studio.edit", part=part, name=name or "-")


def wording(prefix: str, field: Field) -> str | None:
    """A field's label or help, where the studio has words of its own for it."""
    keys = [f"{prefix}_{field.owner.lower()}_{field.key}", f"{prefix}_{field.key}"]
    is_own = field.owner in ("Texts", "Tls")  # their keys mean something else elsewhere
    known = [key for key in keys[: 1 if is_own else 2] if key in section.catalog.ids]
    return t(known[0]) if known else None


@section.app_template_global()
def option_word(field: Field, option: str) -> str:
    """A bot's or an integration's name is never translated, whatever it is."""
    if field.kind == "flag_or_choice" and option in ("true", "false"):
        return t(f"o_{field.key}_{option}")
    is_word = "kind" not in field.schema and f"o_{option}" in section.catalog.ids
    return t(f"o_{option}") if is_word else option


@section.context_processor
def _helpers() -> dict[str, Any]:
    helpers = {"draft": draft, "link_to": link_to, "wording": wording, "key_of": drafts.key_of}
    return helpers | {"listed": drafts.listed, "posted": request.form, "as_yaml": yaml_io.dump}
