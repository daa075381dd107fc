"""Stores a request to a `webhook` trigger. A worker starts its tool."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from bot import jsontext
from bot.definition.models.triggers import Trigger
from bot.definition.versions.catalog import Release
from bot.services import Services
from bot.store.triggers import firings
from bot.text.i18n import text_of
from bot.tools.template_context import Scope
from bot.triggers import events
from bot.triggers.events import Event, Unusable

IDEMPOTENCY_HEADER = "idempotency-key"
NEVER_KEPT = ("authorization", "cookie")


@dataclass
class Receipt:
    status: str  # accepted, repeated, ignored or failed
    run: int | None = None
    why: str | None = None


def event_of(headers: Mapping[str, str], body: Any) -> Event:
    kept = {name: value for name, value in headers.items() if name not in NEVER_KEPT}
    return {"body": body, "headers": kept}


def key_for(trigger: Trigger, scope: Scope) -> str | None:
    """What makes a repeat. Raises `Unusable`."""
    if trigger.id:
        return events.key_of(events.text_of_field("id", trigger.id, scope))
    given = scope["headers"].get(IDEMPOTENCY_HEADER)
    return events.key_of(given) if given else None


def receive(services: Services, release: Release, name: str, event: Event) -> Receipt:
    trigger, write = release.definition.triggers[name], services.database.write
    scope = events.scope_of(release.definition, trigger, event)
    try:
        if not events.applies(trigger, scope):
            # With no key: an order's id also comes with its earlier statuses.
            return Receipt("ignored", write(firings.add, name, None, "ignored"))
        key = key_for(trigger, scope)
    except Unusable as why:
        key, sealed = events.key_of("body", event["body"]), _sealed(services, event)
        run = write(events.add_failed, name, key, sealed, text_of(why))
        return Receipt("failed", run, str(why))
    run = write(firings.add, name, key, "waiting", event=_sealed(services, event))
    return Receipt("accepted" if run else "repeated", run)


def _sealed(services: Services, event: Event) -> str:
    return services.vault.seal(jsontext.dumps(event))
