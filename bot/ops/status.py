"""The state of the whole deployment, for `/ops`, `/metrics` and `talcual status`."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from decimal import Decimal
from typing import Any

from bot import clock
from bot.conversation import assignment
from bot.definition.models.definition import Definition
from bot.definition.models.hours import Hours
from bot.definition.models.limits import Allowance
from bot.definition.templating.formats import region_of
from bot.services import Services
from bot.store.db.database import Connection
from bot.store.messaging import write_journal
from bot.store.ops import heartbeats, incidents, kill_switches, usage
from bot.store.queries import backlog
from bot.text.i18n import Text

LATE_SECONDS = 60
PERSON_LATE_SECONDS = 3600
# The alarms that the headline names, with their causes.
OUTAGES = ("bad_signatures", "channel_alarm", "tool_failing", "model_failing")
MOST_NAMED = 4


@dataclass
class Account:
    name: str
    limits: Allowance
    calls: int
    spent: Decimal

    @property
    def share(self) -> float | None:
        """Of whichever limit is closer to being spent."""
        pairs = ((self.calls, self.limits.monthly_calls), (self.spent, self.limits.monthly_spend))
        shares = [float(used / most) if most else 1.0 for used, most in pairs if most is not None]
        return max(shares, default=None)


@dataclass
class Trouble:
    kind: str
    name: str = ""
    why: Text = ""
    count: int = 0


@dataclass
class Status:
    lines: dict[str, backlog.Queue]
    late: list[str]  # the lines that have waited too long
    outages: list[Trouble]
    pending: list[Trouble]  # each tool's writes
    stopped_bots: list[str]
    incidents: dict[str, int]  # open, by kind
    workers: list[Any]
    webs: list[Any]
    stopped: dict[tuple[str, str], Any]
    accounts: list[Account]
    rq: dict[str, int] | None  # None if Redis is unreachable

    @property
    def dead_letters(self) -> int:
        return sum(self.incidents[kind] for kind in incidents.DEAD_LETTERS)

    @property
    def alarms(self) -> int:
        return sum(self.incidents[kind] for kind in incidents.ALARMS)

    @property
    def troubles(self) -> list[Trouble]:
        """What needs a person, worst first."""

        def those(**checks: object) -> list[Trouble]:
            return [Trouble(kind) for kind, holds in checks.items() if holds]

        return [
            *those(no_worker=not self.workers, no_web=not self.webs),
            *self.outages,
            *self.pending[:MOST_NAMED],
            *(Trouble("bot_stopped", name) for name in self.stopped_bots),
            *those(
                late=set(self.late) - {"people", "pending"},
                no_person="people" in self.late,
                no_redis=self.rq is None,
                dead_letters=self.dead_letters,
                alarms=self.alarms > len(self.outages) + self.incidents["backlog"],
            ),
        ]


def cause_of(alarm: incidents.Incident) -> Text:
    """Without the full stop that a provider may have put, since a sentence goes round it."""
    why = alarm.detail.why or ""
    return why.rstrip(". ") if isinstance(why, str) else why


def status_of(services: Services) -> Status:
    definition, rq = services.catalog.live().definition, _rq(services)
    allowances: dict[str, Allowance] = {**definition.integrations, usage.MODEL: definition.model}

    def read(db: Connection) -> Status:
        used = usage.of_this_month(db)
        accounts = [
            Account(name, limits, *used.get(name, (0, Decimal(0))))
            for name, limits in allowances.items()
        ]
        lines, stopped = backlog.queues(db), kill_switches.stopped(db)
        outages = [
            Trouble(one.kind, one.reference.partition(":")[0], cause_of(one))
            for one in incidents.unsettled(db, OUTAGES, MOST_NAMED)
        ]
        pending = [
            Trouble("pending", tool, why, count)
            for tool, count, why in write_journal.pending_by_tool(db)
        ]
        return Status(
            lines,
            _late(db, lines, definition),
            outages,
            pending,
            [name for name in definition.bots if ("bot", name) in stopped],
            incidents.counts(db),
            heartbeats.alive(db, "worker"),
            heartbeats.alive(db, "web"),
            stopped,
            [account for account in accounts if account.calls or account.share is not None],
            rq,
        )

    return services.database.read(read)


def _late(db: Connection, lines: dict[str, backlog.Queue], definition: Definition) -> list[str]:
    late = [
        name for name in lines if name != "people" and lines[name].oldest_seconds > LATE_SECONDS
    ]
    for name, team, since in backlog.waiting_since(db):
        due_at = since + PERSON_LATE_SECONDS
        if channel := definition.channels.get(name):
            bot = definition.bots[channel.bot]
            if hours := assignment.hours_of(definition, bot, team):
                due_at = _person_due_at(since, hours, region_of(bot).now().tzinfo)
        if clock.now() > due_at:
            return [*late, "people"]
    return late


def _person_due_at(since: float, hours: Hours, zone: tzinfo | None) -> float:
    """When a wait for a person becomes too long. It starts and ends within opening hours."""

    def next_open(moment: float) -> float:
        opens = hours.next_open(datetime.fromtimestamp(moment, zone))
        return opens.timestamp() if opens else moment

    return next_open(next_open(since) + PERSON_LATE_SECONDS)


def _rq(services: Services) -> dict[str, int] | None:
    from redis import RedisError
    from rq import Worker

    if not services.settings.redis_url:
        return None
    queue = services.wakeup.queue
    try:
        return {
            "queued": queue.count,
            "started": queue.started_job_registry.get_job_count(cleanup=False),
            "failed": queue.failed_job_registry.get_job_count(cleanup=False),
            "listening": Worker.count(queue=queue),
        }
    except RedisError:
        return None
