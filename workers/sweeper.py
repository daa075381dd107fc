"""Finds whatever is due and unclaimed: after a crash, a wiped Redis, or a wait."""

import logging
import time

from bot.intent.router import router_of
from bot.store import heartbeats
from workers.crew import Crew

SWEEP_SECONDS = 0.25

log = logging.getLogger(__name__)


def sweep_forever(crew: Crew) -> None:
    has_started, beaten_at = False, float("-inf")
    while True:
        try:
            crew.renew_leases()
            crew.claim()
            crew.show_typing()
            has_started = _is_ready(crew) or has_started
            is_due = time.monotonic() - beaten_at >= heartbeats.BEAT_SECONDS
            if has_started and is_due and not crew.is_closing:
                _beat(crew)
                beaten_at = time.monotonic()
        except crew.services.database.errors:
            log.warning("the database is unreachable")
            crew.note_outage()
            time.sleep(1)
        except Exception:
            log.exception("the sweep failed")
            time.sleep(1)
        time.sleep(SWEEP_SECONDS)


def _is_ready(crew: Crew) -> bool:
    """Also takes up a new version and starts training its routers, ahead of any customer."""
    release = crew.services.catalog.live()
    return all([router_of(release, bot).is_ready for bot in release.definition.bots])  # noqa: C419


def _beat(crew: Crew) -> None:
    database = crew.services.database
    database.write(heartbeats.beat, "worker", crew.load)
    workers = max(1, len(database.read(heartbeats.alive, "worker")))
    crew.services.pace.workers = crew.services.guard.workers = workers
