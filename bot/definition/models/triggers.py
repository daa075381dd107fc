"""The model of a trigger: what starts a tool when no customer has asked for it."""

from collections.abc import Mapping
from typing import Literal

from bot.definition.models.channels import AnyChannel
from bot.definition.models.fields import AnyCase, HeaderName, Name, Part
from bot.definition.models.journeys import Link

# The kinds of channel that reach a phone, the likeliest first.
BY_PHONE = ("whatsapp", "twilio", "telegram")


class _Start(Part):
    type: AnyCase[Literal["webhook", "schedule", "closed"]]
    tool: Name


class Trigger(Link, _Start):
    phone: str | None = None
    """The customer who gets the replies. Without it, nobody does."""
    channel: Name | None = None
    """The channel that sends them, and whose bot gives the time zone."""
    secret: str | None = None
    """A webhook's bearer token, or the key of its signature."""
    signature: HeaderName | None = None
    """The header that has the sender's HMAC-SHA256, in place of a bearer token."""
    id: str | None = None
    """What tells one event from another. A repeat does nothing."""
    cron: str | None = None
    """Minute, hour, day, month and weekday, in the bot's time zone."""
    each: Name | None = None
    """A read whose result is a list. The tool runs for each `item`, as a campaign."""

    def channel_among(self, channels: Mapping[str, AnyChannel]) -> str | None:
        usual = (name for kind in BY_PHONE for name, one in channels.items() if one.type == kind)
        return self.channel or next(usual, None)

    @property
    def has_customer(self) -> bool:
        return bool(self.phone) or self.type == "closed"
