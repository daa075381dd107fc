"""Periodic work. Each chore has its own greenlet, so a slow one delays no other and no lease."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

from bot.conversation import callouts, status
from bot.conversation.services import Services
from bot.store import api_requests, chores, rollup

LONGEST_NAP_SECONDS = 60
BREATH_SECONDS = 0.05

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Chore:
    name: str
    seconds: float
    do: Callable[[Services], bool | None]  # one short batch; True if there is more to do
    # One worker a period. That saves work and is no lock: a long run can overlap the next.
    alone: bool = True


def _forget_old(services: Services) -> bool:
    from bot.store import retention  # it loads every table

    return retention.forget_old(services.database, services.settings.retention_days)


CHORES = [
    Chore("retention", 3600, _forget_old),
    Chore("figures", 5, lambda services: rollup.roll_up(services.database)),
    Chore("backlog", 15, status.watch_backlog),
    Chore("idempotency", 3600, lambda services: services.database.write(api_requests.forget_old)),
    Chore("events", 1, lambda services: callouts.send_due(services, "events"), alone=False),
    Chore("alerts", 1, lambda services: callouts.send_due(services, "alerts"), alone=False),
]


def repeat_forever(services: Services, chore: Chore) -> None:
    while True:
        time.sleep(min(chore.seconds, LONGEST_NAP_SECONDS))
        try:
            if not chore.alone or services.database.write(chores.take, chore.name, chore.seconds):
                while chore.do(services):
                    time.sleep(BREATH_SECONDS)
        except Exception:
            log.exception("the chore %s failed", chore.name)
