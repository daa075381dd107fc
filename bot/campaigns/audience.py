"""Who in a list would not get its message, as things stand when it is checked."""

from collections.abc import Sequence

from bot.campaigns import single_run
from bot.campaigns.plan import Plan
from bot.channels.base import SendFailed
from bot.definition.models.tools import ReplyPart
from bot.runs import recipients
from bot.services import Services
from bot.store.messaging import erased
from bot.text import phones
from bot.text.i18n import Text


class Audience:
    """`at` is when the campaign is to start."""

    def __init__(self, services: Services, plan: Plan, at: float) -> None:
        self._services, self._plan, self._at = services, plan, at
        self._marketing: dict[tuple[str, str], bool] = {}

    def obstacles(self, numbers: Sequence[str]) -> list[Text | None]:
        plan, read = self._plan, self._services.database.read
        canonical = [phones.canonical(phone) or phone for phone in numbers]
        opted_out = read(erased.opted_out_among, self._services.vault, canonical)
        found = read(single_run.conversations_of, plan, numbers)
        return [
            recipients.OPTED_OUT
            if not one and phone in opted_out
            else recipients.obstacle(plan.speech, plan.channel, one, self._at, self._is_marketing)
            for phone, one in zip(canonical, found, strict=True)
        ]

    def closed_windows(self, numbers: Sequence[str]) -> list[bool]:
        """For each phone, whether only a template would reach it."""
        found = self._services.database.read(single_run.conversations_of, self._plan, numbers)
        return [recipients.is_closed(self._plan.channel, one, self._at) for one in found]

    def _is_marketing(self, part: ReplyPart) -> bool:
        template = recipients.template_of(part, self._plan.region.locale)
        if (key := (template.name, template.language)) not in self._marketing:
            try:
                self._marketing[key] = self._plan.channel.is_marketing(template)
            except SendFailed:  # it is asked again before the row is sent
                self._marketing[key] = False
        return self._marketing[key]
