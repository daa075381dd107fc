"""Starts the tools of triggers that have fired, a few at a time so that customers go first.

A run is queued in the commit that marks its firing as started, so none starts twice or is lost.
"""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from bot import clock, jsontext
from bot.campaigns import single_run
from bot.campaigns.plan import NO_CHANNEL, Plan, country_of
from bot.channels.base import Channel
from bot.definition.models.triggers import Trigger
from bot.definition.runtime.coercion import InvalidValues
from bot.definition.versions.catalog import Release
from bot.inbound.web_chat import Chat
from bot.runs import recipients, tool_runs
from bot.runs.tool_runs import ToolRun
from bot.runs.workflows import Workflow
from bot.services import Services
from bot.store.campaigns import campaigns, rows
from bot.store.db.database import Connection
from bot.store.maintenance import restores
from bot.store.messaging import conversations
from bot.store.ops import periodic_tasks
from bot.store.triggers import firings
from bot.store.triggers.firings import Firing, State
from bot.text import phones
from bot.text.i18n import Text, phrase, text_of
from bot.tools.identity.levels import Identity
from bot.tools.run import Run
from bot.tools.template_context import Scope
from bot.triggers import events, schedules, webhooks
from bot.triggers.events import Unusable
from config import logs

STEP_SECONDS = 0.1
MOST_IN_A_STEP = 20
RATE_SHARE = 0.5  # of a channel's rate; its campaigns have what triggers leave
TURNS_SHARE = 0.25  # of a worker's turns; campaigns may have half, so some stay free for customers
BACKLOG_SECONDS = 0.5  # that any conversation may wait for a worker, before triggers make way
FRESH_SECONDS = 900  # any later, a question about a closed conversation comes out of the blue

Change = Callable[[Connection], object]

log = logging.getLogger(__name__)


def start_waiting(services: Services) -> bool:
    """Starts the oldest few. Returns whether more are waiting."""
    database, live = services.database, services.catalog.live()
    stopped = [
        name
        for name, trigger in live.definition.triggers.items()
        if services.limiter.is_stopped("bot", events.bot_of(live.definition, trigger))
    ]
    if not (waiting := database.read(firings.waiting, MOST_IN_A_STEP + 1, stopped)):
        return False
    turns = max(1, int(services.settings.turns_per_worker * TURNS_SHARE))
    room = turns - database.read(firings.at_work)
    if room <= 0 or database.read(rows.has_backlog, clock.now() - BACKLOG_SECONDS):
        return False
    changes, restored_at = [], database.read(restores.latest)
    used = defaultdict[str, float](float)  # seconds of each channel's time
    for firing in waiting[: min(room, MOST_IN_A_STEP)]:
        start = _Start(services, live, firing)
        changes.append(start.prepared(restored_at))
        if channel := start.channel:
            used[channel.name] += 1 / channel.settings.messages_per_second
        if sum(used.values()) / RATE_SHARE >= STEP_SECONDS:
            break

    def store(db: Connection) -> int:
        if not periodic_tasks.take(db, "trigger starts", sum(used.values()) / RATE_SHARE):
            return 0
        for name, seconds in sorted(used.items()):
            campaigns.make_way(db, name, seconds)
        for change in changes:
            change(db)
        return len(changes)

    if started := database.write(store):
        services.wake()
    return started < len(waiting)


def run_for(services: Services, release: Release, trigger: Trigger, scope: Scope) -> Run:
    """Raises `Unusable`. A `closed` trigger asks the customer for what it leaves out."""
    step, values = release.steps[trigger.tool], events.values_of(trigger, scope)
    make = tool_runs.new_run if trigger.type == "closed" else single_run.run_of
    try:
        run = make(services.vault, step, values)
    except InvalidValues as error:
        name, why = next(iter(error.reasons.items()))
        raise Unusable(phrase("{what} {why}", what=name, why=why)) from None
    run.bound = list(run.inputs)
    return run


def plan_of(services: Services, release: Release, trigger: Trigger) -> Plan:
    """Raises `Unusable`. A definition may have its triggers before it has a channel."""
    if not (name := trigger.channel_among(release.definition.channels)):
        raise Unusable(NO_CHANNEL)
    channel = services.channels(release.version)[name]
    return Plan(release, release.steps[trigger.tool], channel, is_workflow=True)


def phone_for(release: Release, trigger: Trigger, scope: Scope) -> str:
    typed = events.text_of_field("phone", trigger.phone or "", scope)
    bot = release.definition.bots[events.bot_of(release.definition, trigger)]
    try:
        return phones.read(typed, country_of(bot))
    except ValueError as error:
        raise Unusable(phrase("{what} {why}", what="phone", why=error)) from None


@dataclass
class _Start:
    """Works out, with no transaction open, the change that starts one firing."""

    services: Services
    release: Release
    firing: Firing
    channel: Channel[Any] | None = None  # through which it may send

    def prepared(self, restored_at: float) -> Change:
        try:
            if self.firing.queued_at < restored_at:
                raise Unusable(schedules.RESTORED)
            return self._change()
        except Unusable as error:
            why = text_of(error)
        except self.services.database.errors:
            raise
        except Exception as error:  # or one event would hold up all that come after it
            log.exception("a trigger could not start")
            why = logs.origin(error)
        return lambda db: events.fail(db, self.firing, why)

    def _change(self) -> Change:
        services, release, firing = self.services, self.release, self.firing
        event = jsontext.loads(services.vault.unseal(firing.event or ""))
        trigger = release.definition.triggers.get(firing.trigger)
        part = (
            trigger and {"webhook": "body", "schedule": "due", "closed": "closed_at"}[trigger.type]
        )
        if not trigger or part not in event:
            raise Unusable(phrase("the trigger is no longer defined"))
        scope = events.scope_of(release.definition, trigger, event)
        if trigger.each:
            return partial(self._list, trigger, self._tool_run(Run(trigger.each)))
        is_elsewhere = trigger.type == "closed" and trigger.channel not in (
            None,
            event["conversation"]["channel"],
        )
        if is_elsewhere or not events.applies(trigger, scope):
            return partial(self._end, "ignored", None)
        key = webhooks.key_for(trigger, scope) if trigger.type == "webhook" else firing.key
        tool_run = self._tool_run(run_for(services, release, trigger, scope))
        tool_run.workflow = Workflow(firing.trigger, firing.id)
        queue: Callable[[Connection], int]
        if trigger.type == "closed":
            queue = self._after_closing(event, tool_run)
        elif trigger.phone:
            plan = plan_of(services, release, trigger)
            phone = phone_for(release, trigger, scope)
            self.channel = None if plan.speech.is_silent else plan.channel
            queue = partial(self._for_phone, trigger, plan, phone, tool_run)
        else:
            queue = partial(self._apart, trigger, None, tool_run)
        return partial(self._start, key, queue)

    def _tool_run(self, run: Run) -> ToolRun:
        # Not the customer's own access: the account pinned in their chat may be another one.
        return ToolRun(self.release.version, run, "trigger", identity=Identity())

    def _start(self, key: str | None, queue: Callable[[Connection], int], db: Connection) -> None:
        firing = self.firing
        # An event whose `id` could not be read has one only now that it is replayed.
        if key and key != firing.key and firings.known_keys(db, firing.trigger, [key]):
            self._end("skipped", phrase("it repeats an earlier event"), db)
        elif firings.move(db, firing, "started", key=key):
            try:
                firings.change(db, firing.id, run_id=queue(db), event=None)
            except single_run.Skipped as skip:
                why = text_of(skip)
                firings.change(db, firing.id, state=firing.state)
                if isinstance(skip, _NothingToMend):
                    self._end("skipped", why, db)
                else:
                    events.fail(db, firing, why)

    def _end(self, state: State, why: Text | None, db: Connection) -> None:
        firings.move(db, self.firing, state, why=why, event=None)

    def _list(self, trigger: Trigger, tool_run: ToolRun, db: Connection) -> None:
        if firings.move(db, self.firing, "listing"):
            firings.change(db, self.firing.id, run_id=self._apart(trigger, None, tool_run, db))

    def _apart(self, trigger: Trigger, phone: str | None, tool_run: ToolRun, db: Connection) -> int:
        """Queues it in a conversation of its own, where nobody gets its replies."""
        bot = events.bot_of(self.release.definition, trigger)
        address = f"run:trigger:{self.firing.trigger}:{self.firing.id}"
        conversation = Chat(self.services, bot, address, phone, kind="api_run").opened(db)
        tool_run.deliver = False
        return tool_runs.enqueue(db, conversation, tool_run, None)

    def _for_phone(
        self, trigger: Trigger, plan: Plan, phone: str, tool_run: ToolRun, db: Connection
    ) -> int:
        tool_run.deliver = True
        try:
            return single_run.start(db, self.services.vault, plan, phone, tool_run)[1]
        except single_run.Skipped as skip:
            if plan.speech.is_silent:  # a complaint is still filed for somebody out of reach
                return self._apart(trigger, phone, tool_run, db)
            # Of a write that is left undone, a person must hear.
            if text_of(skip) == recipients.OPTED_OUT and not plan.speech.writes:
                raise _NothingToMend(recipients.OPTED_OUT) from None
            raise

    def _after_closing(self, event: events.Event, tool_run: ToolRun) -> Callable[[Connection], int]:
        about, closed_at = event["conversation"], float(event["closed_at"])
        run = tool_run.run
        if not (channel := self.services.channels().get(about["channel"])):
            raise Unusable(phrase("its tool or its channel is no longer defined"))
        step, given = self.release.steps[run.tool], {*run.inputs, *run.sealed}
        speech = recipients.speech_of(self.release, step, given, is_workflow=True)
        self.channel = None if speech.is_silent else channel

        def queue(db: Connection) -> int:
            conversation, now = conversations.lock(db, about["id"]), clock.now()
            if not conversation or conversation.kind != "customer":
                raise _NothingToMend(phrase("it is not a customer's conversation"))
            is_closed = conversation.status == "closed" and conversation.status_at <= closed_at
            why = recipients.obstacle(speech, channel, conversation, now)
            if not why and (not is_closed or now > closed_at + FRESH_SECONDS):
                why = phrase("the conversation has gone on, or was closed too long ago")
            if why and not speech.is_silent:
                raise _NothingToMend(why)
            tool_run.deliver = not why
            return tool_runs.enqueue(db, conversation, tool_run, None)

        return queue


class _NothingToMend(single_run.Skipped):
    """The firing is skipped, with no dead letter."""
