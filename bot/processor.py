"""Processes one leased conversation: sends its replies, takes its turns and runs its tools."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from bot import clock
from bot.conversation import outbox
from bot.conversation.outbox import CommitAction
from bot.conversation.state import state_of
from bot.conversation.turn import Turn
from bot.dialogue import engine
from bot.ops import dead_letters
from bot.outbound.retry import backoff
from bot.runs import scheduled, tool_runs
from bot.services import Services
from bot.store.db.database import Connection
from bot.store.messaging import leases, messages
from bot.store.messaging import outbox as stored_outbox
from bot.store.messaging.leases import Lease, LeaseLost
from bot.store.messaging.messages import Message
from config import logs

MAX_CRASHES = 5
Task = Callable[[], CommitAction]

log = logging.getLogger(__name__)


class Stalled(BaseException):
    """Raised into a turn that keeps its worker from all else. No `except Exception` stops it."""


def process(services: Services, lease: Lease) -> None:
    """Does all the work that is due. Never raises: a crash leaves it due, to be resumed."""
    try:
        if lease.conversation.claims > MAX_CRASHES:
            dead_letters.give_up(
                services, lease, "its worker kept stopping, or a backup was restored"
            )
        else:
            _Processor(services, lease).work()
    except LeaseLost:
        log.warning("the lease ran out; another worker goes on", extra={"conversation": lease.id})
    except (Exception, Stalled) as error:
        log.exception("the turn crashed", extra={"conversation": lease.id})
        _after_crash(services, lease, error)
    finally:
        logs.current_turn.set(None)


def _after_crash(services: Services, lease: Lease, error: BaseException) -> None:
    if lease.conversation.claims == MAX_CRASHES:
        try:
            return dead_letters.give_up(services, lease, logs.origin(error))
        except Exception:
            log.exception("the turn could not be set aside", extra={"conversation": lease.id})
    pause = backoff(lease.conversation.claims, first=0.5, longest=30)
    try:
        services.database.write(lease.back_off, clock.now() + pause)
    except services.database.errors:
        log.warning("the database is unreachable; the lease will run out instead")


def process_now(services: Services, conversation_id: int) -> None:
    """Processes a conversation in this process, unless a worker has it. For commands."""
    for lease in leases.claim(services.database, 1, only=conversation_id):
        ended = threading.Event()
        keeper = threading.Thread(target=_renew_until, args=(lease, ended), daemon=True)
        keeper.start()
        try:
            process(services, lease)
        finally:
            ended.set()
            keeper.join()


def _renew_until(lease: Lease, ended: threading.Event) -> None:
    while not ended.wait(leases.LEASE_SECONDS / 3):
        with contextlib.suppress(*lease.database.errors):
            lease.database.write(lease.renew)


class _Processor:
    """Runs one task after another. Each task's result commits together with the next choice."""

    def __init__(self, services: Services, lease: Lease) -> None:
        self.services, self.lease = services, lease
        self.release = services.catalog.version(lease.conversation.version)
        self.channel = services.channels(lease.conversation.version)[lease.conversation.channel]
        self.bot = self.release.definition.bots[self.channel.settings.bot]
        self._has_slot = False
        self._reply_id = 0  # of the latest send, whose receipts may be coming in
        self._ended: Turn | None = None

    def work(self) -> None:
        lease = self.lease
        sends_first = any(message.status in stored_outbox.UNSENT for message in lease.work)
        task = None if sends_first else self._thinking(lease.work)
        task = task or lease.write_batched(partial(self._next, lambda db: None))
        while task:
            task = lease.write_batched(partial(self._next, task()), rank=self._reply_id)
            if self._ended:
                # They are stored, and point back at the turn: it would wait for the collector.
                self._ended.effects.clear()
                self._ended = None

    def _next(self, ending: CommitAction, db: Connection) -> Task | None:
        ending(db)
        work = messages.work(db, self.lease.id)
        unsent = [message for message in work if message.status in stored_outbox.UNSENT]
        if unsent and (sending := self._sending(db, unsent)):
            return sending
        if task := self._thinking(work):
            self.lease.renew(db)  # or it would start from the state before `ending`
        else:
            self.lease.release(db)
        return task

    def _sending(self, db: Connection, unsent: list[Message]) -> Task | None:
        message = outbox.next_to_send(db, self.lease, self.channel, self.bot, unsent)
        if not message:
            return None
        rate, unprompted = self.channel.settings.messages_per_second, message.content.unprompted
        if not self._has_slot and (
            wait := self.services.send_rate.reserve(self.channel.name, rate, unprompted)
        ):
            self._has_slot = True
            return partial(_pause, wait)
        self._has_slot = False
        if not stored_outbox.start(db, message.id, clock.now()):
            return partial(_pause, 0)
        self._reply_id = message.id
        return partial(outbox.send, self.lease, self.release, self.channel, message)

    def _thinking(self, work: list[Message]) -> Task | None:
        for message in work:
            # Until it is resumed, nothing would keep the same write from being made again.
            is_due_run = message.kind == "run" and message.is_due(clock.now())
            if is_due_run and tool_runs.tool_run_of(message).run.writing:
                return partial(self._carry_out, message)
        if waiting := [message for message in work if self._awaits_answer(message)]:
            return partial(self._answer, waiting)
        for message in work:
            if message.status == "deleted":
                return partial(_skip, message)
            if message.kind == "run" and message.is_due(clock.now()):
                return partial(self._carry_out, message)
            if message.kind == "scheduled" and message.is_due(clock.now()):
                return partial(scheduled.run_due, self.services, self.lease, message)
        return None

    def _awaits_answer(self, message: Message) -> bool:
        """Whether a turn must answer it. A deleted message counts only if its write has begun."""
        if message.status == "deleted":
            return message.id in state_of(self.lease.conversation).taken
        return bool(message.status == "new")

    def _answer(self, waiting: list[Message]) -> CommitAction:
        logs.current_turn.set((self.lease.id, waiting[0].id))
        turn = engine.take_turn(self.services, self.lease, waiting)
        self._end(turn)
        return turn.finish

    def _carry_out(self, tool_run: Message) -> CommitAction:
        logs.current_turn.set((self.lease.id, tool_run.id))
        turn = Turn(self.services, self.lease, [tool_run])
        in_dialogue = tool_runs.tool_run_of(tool_run).in_dialogue
        ending = (engine.take_up if in_dialogue else tool_runs.execute)(turn, tool_run)
        self._end(turn)
        return ending

    def _end(self, turn: Turn) -> None:
        self._ended, record = turn, turn.record
        log.info("%s: %s", record.route, record.outcome, extra={"tool": record.tool})


def _skip(message: Message) -> CommitAction:
    return lambda db: messages.handled(db, message.id, None)


def _pause(seconds: float) -> CommitAction:
    time.sleep(seconds)
    return lambda db: None
