"""Applies stop switches, breakers, concurrency caps and quotas to every outside call."""

import contextlib
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeVar

from bot.definition.models.limits import Allowance, Limits, ModelLimits
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.definition.versions.catalog import FRESH_SECONDS, Catalog
from bot.refresher import Refresher
from bot.store.db.database import Database
from bot.store.ops import incidents, kill_switches, usage
from bot.text.i18n import Text, phrase, text_of
from bot.tools.limits import refusals
from bot.tools.limits.bulkhead import Bulkhead, Full
from bot.tools.limits.circuit_breaker import CircuitBreaker
from bot.tools.limits.health import Health
from bot.tools.outcomes import Done, Failed, Pending, Unknown
from bot.tools.run import Run
from config import logs

T = TypeVar("T")
Meter = Callable[[], bool]  # counts one request; False if it may not be made
TOOL_SHARE = 0.8  # of a worker's turns, or of an integration's calls, that one tool may hold
# Both for each of a worker's turns. Past the first, a slow tool turns customers away;
# past the second, further work waits in the database.
QUEUED_PER_TOOL, PARKED_IN_ALL = 4, 12
MODEL_WAIT_SECONDS = 5  # for a place; a menu is better than a longer wait
RESUMED_WAIT_SECONDS = 5  # for a place; the write is then tried again later
ANSWER_TOKENS = 16_000  # set aside until the model says what it used


class LimitExceeded(Exception):
    """A limit stopped the call before it was made. The message says which."""


class BreakerOpen(LimitExceeded):
    """The limit is the API's own outage."""


@dataclass
class UsageCharge:
    limits: ModelLimits
    cost: Decimal = Decimal(0)

    def tokens(self, sent: int, received: int) -> None:
        self.cost = (sent * self.limits.input_price + received * self.limits.output_price) / 10**6

    def media(self, seconds: int, images: int) -> None:
        voice, image = self.limits.voice_price or 0, self.limits.image_price or 0
        self.cost = Decimal(seconds) * voice / 60 + images * image


class Limiter:
    def __init__(self, database: Database, catalog: Catalog, turns_per_worker: int) -> None:
        self.workers = 1
        self._database, self._catalog, self._turns = database, catalog, turns_per_worker
        self._breakers: defaultdict[str, CircuitBreaker] = defaultdict(CircuitBreaker)
        self._lanes: defaultdict[str, Bulkhead] = defaultdict(Bulkhead)  # each tool's, the model's
        self._integrations: defaultdict[str, Bulkhead] = defaultdict(Bulkhead)
        self.health = Health(database)
        self._stopped: Collection[tuple[str, str]] = ()
        self._refresher = Refresher(self._read_switches)

    @property
    def parked(self) -> int:
        """The number of calls that are queued or slow. Their turns take up no worker's room."""
        waiting = sum(lane.parked for lane in list(self._lanes.values()))
        return min(waiting, PARKED_IN_ALL * self._turns)

    def is_stopped(self, kind: kill_switches.Kind, name: str) -> bool:
        self._refresher.keep_within(FRESH_SECONDS)
        return (kind, name) in self._stopped

    def refresh(self) -> None:
        self._refresher.refresh()

    def _read_switches(self) -> None:
        self._stopped = self._database.read(kill_switches.stopped)

    def check_switch(self, step: ResolvedTool) -> None:
        if self.is_stopped("tool", step.name):
            raise LimitExceeded(phrase("{name} is stopped", name=step.name))
        if (limits := self._limits(step)) and limits.max_in_flight == 0:
            raise LimitExceeded(phrase("max_in_flight is 0"))

    def tool(
        self, step: ResolvedTool, run: Run, customer: int, perform: Callable[[Meter | None], T]
    ) -> T | Pending:
        """Calls `perform` within the limits, or raises `LimitExceeded` before it starts."""
        if step.name in run.keys:
            return self._resume(step, customer, perform)
        limits, account = self._limits(step), step.tool.integration or ""
        self.check_switch(step)
        with self._place(step.name, account, limits.max_in_flight if limits else None):
            self.check_switch(step)  # it may have been thrown during the wait
            if not self._breakers[step.name].admit():
                raise BreakerOpen(phrase("its API is failing for many customers"))
            month = self._charge(account, limits, step.tool.cost) if limits else None
            answer = perform(self._meter(step, limits, paid=1) if limits and month else None)
        if _was_called(step, run, answer):
            self._observe(step, customer, answer)
            return answer
        if isinstance(answer, Failed) and answer.key == "template":
            self.health.failed("tool", step.name, answer.reason, customer)
        if month:
            self._database.write(usage.adjust, account, month, -1, -step.tool.cost)
        return answer

    def _resume(
        self, step: ResolvedTool, customer: int, perform: Callable[[Meter | None], T]
    ) -> T | Pending:
        """A write that has begun waits its turn, but is not barred: it would stay in doubt."""
        limits, account = self._limits(step), step.tool.integration or ""
        meter = self._meter(step, limits, paid=0) if limits else None
        if not step.tool.idempotent or step.tool.sends_code:
            return perform(meter)  # it cannot be left for later
        cap = limits.max_in_flight if limits else None
        try:
            with self._place(step.name, account, cap, RESUMED_WAIT_SECONDS):
                answer = perform(meter)
        except LimitExceeded as why:
            return Pending(step.name, text_of(why))
        self._observe(step, customer, answer)
        return answer

    def observe_reply(self, step: ResolvedTool, customer: int, outcome: Done | Failed) -> None:
        """Counted apart from the tool's calls, each of which succeeded."""
        name = f"{step.name}:reply"
        if why := outcome.reason if isinstance(outcome, Failed) else outcome.reply_error:
            self.health.failed("tool", name, why, customer)
        elif step.tool.reply:
            self.health.succeeded("tool", name)

    @contextlib.contextmanager
    def model(self, prompt_bytes: int, seconds: int = 0, images: int = 0) -> Iterator[UsageCharge]:
        """Wraps a call of the model, which has failed if the block raises."""
        use = "voice" if seconds else "images" if images else "chat"
        with (
            self._place(f"{usage.MODEL} {use}", seconds=MODEL_WAIT_SECONDS),
            self._reserve(prompt_bytes, seconds, images) as charge,
        ):
            try:
                yield charge
            except Exception as error:
                self.health.failed("model", use, text_of(error))
                raise
        self.health.succeeded("model", use)

    @contextlib.contextmanager
    def _place(
        self, lane: str, integration: str = "", cap: int | None = None, seconds: float | None = None
    ) -> Iterator[None]:
        """Waits in the tool's own lane first, so that no other tool queues behind its calls."""
        width = max(1, cap // self.workers) if cap else self._turns
        share, queue = math.ceil(TOOL_SHARE * width), QUEUED_PER_TOOL * self._turns
        shared = self._integrations[integration].place(width, queue) if cap else None
        try:
            with self._lanes[lane].place(share, queue, seconds), shared or contextlib.nullcontext():
                yield
        except Full:
            raise LimitExceeded(phrase("too many calls are in flight")) from None

    @contextlib.contextmanager
    def _reserve(self, prompt_bytes: int, seconds: int, images: int) -> Iterator[UsageCharge]:
        """Reserves the most that a model call should cost, then settles what it did cost."""
        limits = self._catalog.live().definition.model
        charge = UsageCharge(limits)
        if seconds or images:
            charge.media(seconds, images)
        else:
            charge.tokens(prompt_bytes, ANSWER_TOKENS)
        reserved, charge.cost = charge.cost, Decimal(0)
        month = self._charge(usage.MODEL, limits, reserved)
        try:
            yield charge
        finally:
            if month and (reserved or charge.cost):
                conversation_id, _ = logs.current_turn.get() or (None, None)
                self._database.write(
                    usage.settle_model, month, reserved, charge.cost, conversation_id
                )

    def _limits(self, step: ResolvedTool) -> Limits | None:
        """Returns the live version's limits, even for a request that began on an earlier one."""
        name = step.tool.integration or ""
        live = self._catalog.live().definition.integrations
        return live.get(name) or step.definition.integrations.get(name)

    def _charge(self, account: str, limits: Allowance, cost: Decimal) -> str | None:
        """Counts one call against the month's limits. Returns the month, if it was counted."""
        quota, cap = limits.monthly_calls, limits.monthly_spend
        if quota is None and cap is None and not cost:
            return None
        if 0 in (quota, cap):
            raise LimitExceeded(phrase("its monthly limit is 0"))
        month = usage.this_month()
        if not self._database.write(usage.take, account, month, cost, quota, cap):
            raise LimitExceeded(phrase("its monthly limit is spent"))
        return month

    def _meter(self, step: ResolvedTool, limits: Limits, paid: int) -> Meter:
        """Returns a counter that charges each retry and each further page as one more call."""
        requests = itertools.count(1)

        def count() -> bool:
            try:
                if next(requests) > paid:
                    self._charge(step.tool.integration or "", limits, step.tool.cost)
            except LimitExceeded:
                return False
            return True

        return count

    def _observe(self, step: ResolvedTool, customer: int, answer: object) -> None:
        breaker = self._breakers[step.name]
        if isinstance(answer, Unknown) or (isinstance(answer, Failed) and not answer.definite):
            why: Text = phrase("a 5xx or no answer")
            if isinstance(answer, Failed | Pending):
                why = answer.reason
            self.health.failed("tool", step.name, why, customer)
            if breaker.record_failure(customer):
                self._database.write(incidents.report, "breaker_open", step.name, why=why)
            return
        self.health.succeeded("tool", step.name)
        refusals.observe(self.health, step, customer, answer)
        if breaker.record_success():
            self._database.write(incidents.settle, "breaker_open", step.name)


def _was_called(step: ResolvedTool, run: Run, answer: object) -> bool:
    """Whether the request was sent: it may have failed to build, or been blocked."""
    if isinstance(answer, Failed):
        return answer.key not in ("template", "not_connected")
    return not isinstance(answer, Unknown) or step.name in run.keys
