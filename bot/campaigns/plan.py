"""What a campaign will run and through which channel, before any row is read."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bot.channels.base import Channel
from bot.definition.models.bots import Bot
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.templating.formats import Region, region_of
from bot.definition.versions.catalog import Release
from bot.runs import workflows
from bot.runs.recipients import Speech, speech_of
from bot.services import Services
from bot.text.i18n import phrase

NO_CHANNEL = phrase("No channel can send it. Add one for WhatsApp or SMS.")


class CampaignError(Exception):
    """Nothing was sent or changed. The message says why."""


@dataclass
class Plan:
    release: Release
    step: ResolvedTool
    channel: Channel[Any]
    is_workflow: bool = False  # a trigger starts it

    @property
    def region(self) -> Region:
        return region_of(self.release.definition.bots[self.channel.settings.bot])

    @property
    def country(self) -> str | None:
        return country_of(self.release.definition.bots[self.channel.settings.bot])

    @cached_property
    def speech(self) -> Speech:
        return speech_of(self.release, self.step, self.step.parameters, self.is_workflow)


def country_of(bot: Bot) -> str | None:
    """Whose national numbers a list may hold. The default locale is no ground for that."""
    return region_of(bot).locale.territory if "locale" in bot.model_fields_set else None


def plan_for(
    services: Services, tool: str, channel: str | None = None, version: int | None = None
) -> Plan:
    """Raises `CampaignError`. The channel is by default the one that can write first."""
    release = services.catalog.version(version)
    if tool not in release.steps:
        raise CampaignError(phrase("There is no tool called {name}.", name=tool))
    among = channels_for(services)
    if not among:
        raise CampaignError(NO_CHANNEL)
    if not channel:
        bots = services.catalog.live().definition.bots
        able = [name for name, one in among.items() if one.writes_first] or list(among)
        able = [name for name in able if tool in bots[among[name].settings.bot].tools] or able
        channel = able[0] if len(able) == 1 else None
    if channel is None or channel not in among:
        raise CampaignError(phrase("Name the channel: one of {names}.", names=", ".join(among)))
    return Plan(release, release.steps[tool], among[channel])


def channels_for(services: Services) -> dict[str, Channel[Any]]:
    """A site's chat tells nobody of a message, so it is not among them."""
    channels, defined = services.channels(), services.catalog.live().definition.channels
    return {name: channels[name] for name, one in defined.items() if one.type != "web"}


def can_be_sent(step: ResolvedTool) -> bool:
    """Whether it says something, and needs no proof that only the customer could give."""
    return bool(step.tool.reply) and not workflows.needs_proof(step)
