"""Sends stored events and alerts to the operator's webhooks: signed, and at least once."""

import hmac
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from bot import clock
from bot.outbound.client import Request, TransportError
from bot.outbound.retry import backoff
from bot.services import Services
from bot.store.db.database import Connection
from bot.store.ops import incidents, webhook_calls
from bot.text.i18n import phrase

AT_ONCE = 20
SEND_SECONDS = 10
CLAIM_SECONDS = 30
ALARM_AFTER_ATTEMPTS = 5
GIVE_UP_SECONDS = 72 * 3600


def send_due(services: Services, hook: webhook_calls.Hook) -> None:
    """Sends what is due to one webhook, so that alerts never wait behind a slow help desk."""
    database = services.database
    if not services.settings.hooks:
        return
    while database.read(webhook_calls.any_due, hook, clock.now()):
        now = clock.now()
        claimed = database.write(webhook_calls.claim, hook, AT_ONCE, now, now + CLAIM_SECONDS)
        if not claimed:
            return
        with ThreadPoolExecutor(AT_ONCE) as pool:
            troubles = list(pool.map(partial(_send, services), claimed))
        database.write(_record, list(zip(claimed, troubles, strict=True)))


def _send(services: Services, callout: Any) -> str | None:
    """Sends one call. Returns what went wrong, or None."""
    settings, body = services.settings, callout.body.encode()
    if callout.hook not in settings.hooks:
        return "its address is not set on this worker"
    headers = {"Content-Type": "application/json"}
    if settings.webhook_secret:
        key, now = settings.webhook_secret.get_secret_value().encode(), int(clock.now())
        digest = hmac.digest(key, b"%d.%s" % (now, body), "sha256").hex()
        headers["Talcual-Signature"] = f"t={now},v1={digest}"
    request = Request("POST", settings.hooks[callout.hook], headers, body, SEND_SECONDS)
    try:
        status = services.client.send(request).status
    except TransportError as error:
        return error.kind
    return None if 200 <= status < 300 else f"HTTP {status}"


def _record(db: Connection, tried: list[tuple[Any, str | None]]) -> None:
    now = clock.now()
    for hook in {callout.hook for callout, trouble in tried if not trouble}:
        incidents.settle(db, "channel_alarm", f"webhook:{hook}")
    for callout, trouble in tried:
        if trouble and callout.attempts >= ALARM_AFTER_ATTEMPTS:
            why = phrase("the {hook} webhook keeps failing: {why}", hook=callout.hook, why=trouble)
            incidents.report(db, "channel_alarm", f"webhook:{callout.hook}", why=why)
        if trouble and now - callout.created_at < GIVE_UP_SECONDS:
            pause = backoff(callout.attempts, first=2, longest=3600)
            webhook_calls.postpone(db, callout.id, now + pause)
        else:
            webhook_calls.remove(db, callout.id)
