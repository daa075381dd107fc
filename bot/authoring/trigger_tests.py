"""Trying a trigger on a sample event. Its tools are test runs, so no customer gets anything."""

from dataclasses import dataclass, field
from typing import Any

from bot import clock
from bot.definition.models.bots import Bot
from bot.definition.models.expand_builtins import reach
from bot.definition.models.triggers import Trigger
from bot.definition.runtime import cron
from bot.definition.versions.catalog import Release
from bot.services import Services
from bot.triggers import events, starting
from bot.triggers.events import Event

UPCOMING = 3


@dataclass
class Reading:
    """What the trigger makes of one event."""

    applies: bool = True
    id: str | None = None
    phone: str | None = None
    values: dict[str, Any] = field(default_factory=dict)


def read(services: Services, release: Release, trigger: Trigger, event: Event) -> Reading:
    """Raises `Unusable` where a real event would become a dead letter."""
    scope = events.scope_of(release.definition, trigger, event)
    if not events.applies(trigger, scope):
        return Reading(applies=False)
    reading = Reading(phone=event.get("phone"), values=events.values_of(trigger, scope))
    if trigger.id:
        reading.id = events.text_of_field("id", trigger.id, scope)
    if trigger.phone:
        reading.phone = starting.phone_for(release, trigger, scope)
    starting.run_for(services, release, trigger, scope)
    return reading


def upcoming(release: Release, trigger: Trigger) -> list[float]:
    zone, times = events.region_for(release.definition, trigger).zone, [clock.now()]
    for _ in range(UPCOMING if trigger.cron else 0):
        times.append(cron.next_after(trigger.cron or "", zone, times[-1]))
    return times[1:]


def writes_in_reach(release: Release, trigger: Trigger) -> list[str]:
    names = reach(release.definition.tools, Bot.model_construct(tools=[trigger.tool]))
    return sorted(name for name in names if release.steps[name].tool.writes)
