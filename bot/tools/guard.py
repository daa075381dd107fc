"""Every outside call of a tool or the model passes here: switches, breakers, caps and quotas."""

import contextlib
import itertools
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeVar

from bot.definition.catalog import FRESH_SECONDS, Catalog
from bot.definition.limits import Allowance, Limits, ModelLimits
from bot.definition.steps import Step
from bot.store import incidents, switches, usage
from bot.store.database import Database
from bot.tools.breaker import Breaker
from bot.tools.lanes import Lane
from bot.tools.outcomes import Failed, Unknown
from bot.tools.run import Run

T = TypeVar("T")
Meter = Callable[[], bool]  # counts one request; False if it may not be made
DEFAULT_SHARE = 0.8  # of a worker's turns, that one API may hold
QUEUED_PER_TURN = 2  # beyond this, further work waits in the database
ANSWER_TOKENS = 16_000  # set aside until the model says what it used


class Barred(Exception):
    """The call was not made; the message says why."""


@dataclass
class Bill:
    limits: ModelLimits
    cost: Decimal = Decimal(0)

    def tokens(self, sent: int, received: int) -> None:
        self.cost = (sent * self.limits.input_price + received * self.limits.output_price) / 10**6

    def media(self, seconds: int, images: int) -> None:
        voice, image = self.limits.voice_price or 0, self.limits.image_price or 0
        self.cost = Decimal(seconds) * voice / 60 + images * image


class Guard:
    def __init__(self, database: Database, catalog: Catalog, turns_per_worker: int) -> None:
        self.workers = 1
        self._database, self._catalog, self._turns = database, catalog, turns_per_worker
        self._breakers: defaultdict[str, Breaker] = defaultdict(Breaker)
        self._lanes: defaultdict[str, Lane] = defaultdict(Lane)
        self._stopped: Collection[tuple[str, str]] = ()
        self._checked_at = float("-inf")

    @property
    def queued(self) -> int:
        """Calls that wait behind a cap. Their turns leave their room to other customers."""
        waiting = sum(len(lane.queue) for lane in self._lanes.values())
        return min(waiting, QUEUED_PER_TURN * self._turns)

    def is_stopped(self, kind: switches.Kind, name: str) -> bool:
        if time.monotonic() - self._checked_at > FRESH_SECONDS:
            self.refresh()
        return (kind, name) in self._stopped

    def refresh(self) -> None:
        self._stopped = self._database.read(switches.stopped)
        self._checked_at = time.monotonic()

    def check_switch(self, step: Step) -> None:
        if self.is_stopped("tool", step.name):
            raise Barred(f"{step.name} is stopped")
        if (limits := self._limits(step)) and limits.max_in_flight == 0:
            raise Barred("max_in_flight is 0")

    def tool(self, step: Step, run: Run, customer: int, perform: Callable[[Meter | None], T]) -> T:
        """Raises `Barred` before `perform`, and so before a write is journalled."""
        limits, account = self._limits(step), step.tool.integration or ""
        if step.name in run.keys:
            # No switch stops a write that has begun, or it would stay in doubt.
            return perform(self._meter(step, limits, paid=0) if limits else None)
        self.check_switch(step)
        lane = self._lanes[account or _host(step)]
        if not lane.enter(self._width(limits)):
            raise Barred("too many calls are in flight")
        try:
            self.check_switch(step)  # it may have been thrown during the wait
            if not self._breakers[step.name].allows():
                raise Barred("its API is failing for many customers")
            month = self._charge(account, limits, step.tool.cost) if limits else None
            answer = perform(self._meter(step, limits, paid=1) if limits and month else None)
        finally:
            lane.leave()
        if _was_called(step, run, answer):
            self._observe(step, customer, answer)
        elif month:
            self._database.write(usage.adjust, account, month, -1, -step.tool.cost)
        return answer

    @contextlib.contextmanager
    def model(self, prompt_bytes: int, seconds: int = 0, images: int = 0) -> Iterator[Bill]:
        """Sets aside the most that the call should cost, until the bill is told what it did."""
        limits = self._catalog.live().definition.model
        bill = Bill(limits)
        if seconds or images:
            bill.media(seconds, images)
        else:
            bill.tokens(prompt_bytes, ANSWER_TOKENS)
        reserved, bill.cost = bill.cost, Decimal(0)
        month = self._charge(usage.MODEL, limits, reserved)
        try:
            yield bill
        finally:
            if month and bill.cost != reserved:
                self._database.write(usage.adjust, usage.MODEL, month, 0, bill.cost - reserved)

    def _limits(self, step: Step) -> Limits | None:
        """Today's, even for a request that began on an earlier version."""
        name = step.tool.integration or ""
        live = self._catalog.live().definition.integrations
        return live.get(name) or step.definition.integrations.get(name)

    def _width(self, limits: Limits | None) -> int:
        if limits and limits.max_in_flight:
            return max(1, limits.max_in_flight // self.workers)
        return max(1, int(DEFAULT_SHARE * self._turns))

    def _charge(self, account: str, limits: Allowance, cost: Decimal) -> str | None:
        """Returns the month, if there was anything to count."""
        quota, cap = limits.monthly_calls, limits.monthly_spend
        if quota is None and cap is None and not cost:
            return None
        if 0 in (quota, cap):
            raise Barred("its monthly limit is 0")
        month = usage.this_month()
        if not self._database.write(usage.take, account, month, cost, quota, cap):
            raise Barred("its monthly limit is spent")
        return month

    def _meter(self, step: Step, limits: Limits, paid: int) -> Meter:
        """A retry or a further page is one more call to whoever bills it."""
        requests = itertools.count(1)

        def count() -> bool:
            try:
                if next(requests) > paid:
                    self._charge(step.tool.integration or "", limits, step.tool.cost)
            except Barred:
                return False
            return True

        return count

    def _observe(self, step: Step, customer: int, answer: object) -> None:
        breaker = self._breakers[step.name]
        if isinstance(answer, Unknown) or (isinstance(answer, Failed) and not answer.definite):
            if breaker.failed(customer):
                why = answer.reason if isinstance(answer, Failed) else "no answer"
                self._database.write(incidents.report, "breaker_open", step.name, why=why)
        elif breaker.succeeded():
            self._database.write(incidents.settle, "breaker_open", step.name)


def _was_called(step: Step, run: Run, answer: object) -> bool:
    """Not if the request could not be built, or if the journal blocked it."""
    if isinstance(answer, Failed):
        return answer.key not in ("template", "not_connected")
    return not isinstance(answer, Unknown) or step.name in run.keys


def _host(step: Step) -> str:
    return "/".join(step.request.url.partition("?")[0].split("/")[:3]) if step.request else ""
