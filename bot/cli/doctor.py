"""`talcual doctor`: tries each part, changes nothing, and says what to do."""

import contextlib
import ssl
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import click
from redis import AuthenticationError, RedisError

from bot.channels.base import Channel, ProviderError
from bot.cli.database import explained, find_queue
from bot.llm import prompt
from bot.llm.client import Model, ModelFailed, ToolCall
from bot.ops.status import cause_of
from bot.services import Services
from bot.store.db.migrate import require_current
from bot.store.ops import heartbeats, incidents
from bot.store.ops.incidents import Incident
from config.settings import SetupError, load_settings

A_TOOL = {"type": "function", "function": {"name": "ok", "description": "Says that all is well."}}
ASKING = {"role": "user", "content": "Call the function `ok`, then say in words what it returned."}
MODEL_REMEDIES = {
    "HTTP 400": "Check OPENAI_REASONING_EFFORT: some models call functions only with `none`, "
    "and others refuse the setting. Check too that the model can call functions.",
    "HTTP 401": "Check OPENAI_API_KEY.",
    "HTTP 404": "Check OPENAI_MODEL and OPENAI_BASE_URL.",
    "HTTP 429": "Check the account's credit and rate limits.",
    "its monthly": "Raise `model` in the definition.",
}
REFUSED_CREDENTIALS = ("HTTP 401", "HTTP 403", "credentials")
ALARM_REMEDIES = {
    "tool_failing": "Check its API and its definition. The alarm ends on its next answer.",
    "bad_signatures": "Check the channel's secret against the provider's console.",
    "quota_warning": "Raise the limit in the definition.",
    "quota_spent": "Raise the limit in the definition.",
    "backlog": "Customers are waiting: see `talcual status`.",
}


@click.command()
def doctor() -> None:
    """Check the key, database, queue, processes, channels, model and alarms.

    Exits with 1 on a fault.
    """
    services = Services(load_settings())
    find_queue(services.settings)
    with contextlib.closing(services.database):
        is_well = _run(services, "queue", _queue)
        # Nothing else can be tried without these.
        if _run(services, "database", _database) and _run(services, "key", _key):
            is_well &= all([_run(services, *check) for check in _checks(services)])  # noqa: C419
        else:
            is_well = False
    sys.exit(not is_well)


def _run(services: Services, name: str, check: Callable[[Services], str]) -> bool:
    try:
        with explained(services):
            text, is_well = check(services), True
    except SetupError as error:
        text, is_well = str(error), False
    mark = click.style("ok  " if is_well else "FAIL", fg="green" if is_well else "red")
    click.echo(f"{mark}  {name}: {text}")
    return is_well


def _checks(services: Services) -> Iterator[tuple[str, Callable[[Services], str]]]:
    yield "processes", _processes
    yield "definition", _definition
    for name, channel in services.channels().items():
        if name in services.catalog.live().definition.channels:
            yield f"channel {name}", partial(_channel, channel)
    yield "model", _model
    # Read only now, since the model's answer ends its alarm.
    if not (alarms := services.database.read(incidents.unsettled, incidents.ALARMS)):
        yield "alarms", lambda _: "none is open"
    for alarm in alarms:
        yield "alarm", partial(_alarm, alarm)


def _queue(services: Services) -> str:
    if not services.settings.redis_url:
        raise SetupError("There is no Redis. Start `talcual serve`, or set REDIS_URL.")
    try:
        services.wakeup.redis.ping()
    except RedisError as error:
        raise SetupError(_redis_fault(error, services.settings.redis_url)) from None
    return "Redis answers"


def _redis_fault(error: RedisError, url: str) -> str:
    cause = error.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            f"TLS failed: Redis's certificate is not trusted ({cause.verify_message}). "
            "Name its authority with `?ssl_ca_certs=FILE` in REDIS_URL."
        )
    if isinstance(cause, ssl.SSLError):
        return f"TLS failed: {cause.reason}. If this Redis has no TLS, use redis:// in REDIS_URL."
    if isinstance(error, AuthenticationError):
        return "Redis refuses the password. Correct REDIS_URL."
    # A server that expects the other protocol often just goes silent, or hangs up.
    other = "redis:// if it has no TLS" if url.startswith("rediss") else "rediss:// if it needs TLS"
    return f"Redis does not answer. Start it, or correct REDIS_URL ({other})."


def _database(services: Services) -> str:
    services.database.read(require_current)
    services.database.write(lambda db: None)
    return f"{services.database.engine.dialect.name}, up to date"


def _key(services: Services) -> str:
    return f"opens all {len(services.database.read(services.vault.read_all))} secrets"


def _processes(services: Services) -> str:
    webs, workers = (len(services.database.read(heartbeats.alive, one)) for one in heartbeats.ROLES)
    found = f"{webs} web, {workers} worker"
    if not webs or not workers:
        raise SetupError(f"{found}. Start `talcual serve`, or the Procfile's `web` and `worker`.")
    return found


def _definition(services: Services) -> str:
    release = services.catalog.live()
    if not release.version:
        raise SetupError("Nothing is published. Run `talcual apply FILE`.")
    if missing := [name for name in release.definition.secrets if name not in release.secrets]:
        raise SetupError(f"{', '.join(missing)} not set. Run `talcual secrets set NAME`.")
    return f"version {release.version}"


def _channel(channel: Channel[Any], services: Services) -> str:
    try:
        return channel.check()
    except ProviderError as error:
        reason = services.catalog.live().redactor(str(error))
        raise SetupError(
            f"{reason}. Check its settings, and renew its token with `talcual secrets set NAME`."
        ) from None


def _model(services: Services) -> str:
    if not services.model:
        return "none is set, so bots work from examples and menus"
    try:
        has_called = _two_rounds(services.model)
    except ModelFailed as error:
        remedies = (text for start, text in MODEL_REMEDIES.items() if str(error).startswith(start))
        remedy = next(remedies, "Check OPENAI_BASE_URL, and that the model can call functions.")
        raise SetupError(f"{str(error).rstrip('.')}. {remedy}") from None
    how = "calls a tool and reads its result" if has_called else "but called no tool when asked"
    return f"{services.settings.openai_model} answers, {how}"


def _alarm(alarm: Incident, services: Services) -> str:
    why = str(cause_of(alarm))
    remedy = ALARM_REMEDIES.get(alarm.kind, "See /ops.")
    if alarm.kind == "tool_failing" and any(sign in why for sign in REFUSED_CREDENTIALS):
        remedy = "Renew its key with `talcual secrets set NAME`. The alarm ends on its next answer."
    what = f"{alarm.kind} ({alarm.reference})"
    raise SetupError(f"{what}: {why}. {remedy}" if why else f"{what}. {remedy}")


def _two_rounds(model: Model) -> bool:
    """Some servers take a first request, and refuse one that holds a tool's result."""
    calls = model.ask([ASKING], [A_TOOL]).calls
    call = calls[0] if calls else ToolCall("call00000", "ok", "{}")
    model.ask([ASKING, *prompt.exchange(call, "All is well.")], [A_TOOL])
    return bool(calls)
