"""One turn: the messages that it answers, what it says, and storing both together."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import msgspec

from bot import clock, jsontext
from bot.conversation import assignment, outbox
from bot.conversation.state import Reply, state_of
from bot.definition.models.bots import Bot
from bot.definition.runtime.coercion import MASK
from bot.definition.runtime.texts import Texts
from bot.definition.versions.catalog import Release
from bot.services import Services
from bot.store.db.database import Connection
from bot.store.messaging import messages, turns
from bot.store.messaging.leases import Lease
from bot.store.messaging.messages import Message
from bot.text import phones
from bot.tools.context import RunContext
from bot.tools.identity.levels import Identity
from bot.tools.journal import Journal
from bot.tools.run import StepTrace


class TakenOver(Exception):
    """A person took the conversation before a write began."""


@dataclass
class TurnTrace:
    """How the reply was made."""

    route: str = "none"
    tool: str | None = None
    outcome: str = "answered"
    acts: list[str] = field(default_factory=list)
    steps: list[StepTrace] = field(default_factory=list)
    model_calls: int = 0
    tokens: int = 0


class Turn:
    def __init__(self, services: Services, lease: Lease, waiting: list[Message]) -> None:
        self.services, self.lease = services, lease
        self.waiting = waiting  # the messages that are not yet answered, oldest first
        self.state = state_of(lease.conversation)
        self.record = TurnTrace()
        self.channel = services.channels(lease.conversation.version)[lease.conversation.channel]
        self.live = services.catalog.version(lease.conversation.version)
        self.use(self.live)
        self.ended_at = 0.0
        self._said: list[Reply] | None = None
        self.handoff = False
        self.effects: list[Callable[[Connection], Any]] = []  # stored with the turn
        self.hidden: set[int] = set()  # messages to store masked
        self.revealed: set[int] = set()  # sealed messages that turned out to hold no secret
        self.masked: dict[int, str] = {}  # messages' words, less the secrets in them
        self.picks: set[int] = set()  # messages that quote a label, which the model must not see

    def use(self, release: Release) -> None:
        self.release = release
        self.bot_name = assignment.bot_in(release, self.channel)
        self.bot: Bot = release.definition.bots[self.bot_name]
        if self.waiting and all(one.content.preapproves for one in self.waiting):
            # They came with an API key whose writes need no card.
            self.bot = self.bot.model_copy(update={"preapproved": list(release.steps)})
        self.texts = Texts(self.bot)

    def take(self, taken: list[Message]) -> None:
        self.state.taken = [message.id for message in taken]

    @property
    def taken(self) -> list[Message]:
        return [message for message in self.waiting if message.id in self.state.taken]

    @property
    def person(self) -> str:
        """The user who is talking to a staff bot as themselves, if any."""
        return (self.bot.staff and self.lease.conversation.owner) or ""

    def words_of(self, message: Message) -> str:
        sealed = message.content.sealed
        return self.services.vault.unseal(sealed) if sealed else str(message.text)

    def run_context(
        self, identity: Identity, checkpoint: Callable[[Connection], None], **how: Any
    ) -> RunContext:
        phone = self.lease.conversation.phone
        how.setdefault("person", self.person)
        how.setdefault("vouches", bool(self.person))
        return RunContext(
            self.release,
            self.services.client,
            self.services.vault,
            self.services.limiter,
            Journal(self.lease, checkpoint),
            self.texts.region,
            phones.normalised(phone) if phone else None,
            identity,
            self.lease.check,
            self.bot_name,
            self.services,
            verify_with=self.bot.verify_with,
            trace=self.record.steps,
            **how,
        )

    def checkpoint(self, db: Connection) -> None:
        """Stores the decision before a write, so that a resumed turn does not decide afresh."""
        if assignment.agent_has_it(self.lease.conversation, self.bot, clock.now()):
            raise TakenOver
        self._settle_secrets(db)
        self.lease.save(db, jsontext.dumps(self.state), self.lease.conversation.expects_secret)

    def finish(self, db: Connection) -> None:
        state, conversation = self.state, self.lease.conversation
        # A transaction that is tried again starts from the same replies.
        self._said = state.replies if self._said is None else self._said
        state.replies = list(self._said)
        now = self.ended_at = clock.now()
        turn_id = self.store_record(db, now)
        self._settle_secrets(db)
        for effect in self.effects:
            effect(db)
        for message_id in state.taken:
            messages.handled(db, message_id, turn_id)
        for reply in state.replies:
            outbox.queue(db, conversation, self.channel, reply, turn_id)
        is_left = conversation.status == "agent" and not assignment.agent_has_it(
            conversation, self.bot, now
        )
        if is_left and not self.handoff:
            assignment.return_to_bot(db, conversation.id, now)
        at_rest = jsontext.dumps(msgspec.structs.replace(state, taken=[], replies=[]))
        self.lease.save(db, at_rest, bool(state.question and state.question.sensitive))

    def store_record(self, db: Connection, now: float) -> int:
        of_tasks = [step.tokens for step in self.record.steps if step.tokens is not None]
        totals = {
            "model_calls": self.record.model_calls + len(of_tasks),
            "tokens": self.record.tokens + sum(of_tasks),
        }
        return turns.add(
            db,
            conversation_id=self.lease.id,
            version=self.release.version,
            received_at=min(message.created_at for message in self.waiting),
            ended_at=now,
            **vars(self.record) | totals,
        )

    def _settle_secrets(self, db: Connection) -> None:
        for message in self.taken:
            if message.id in self.picks:
                messages.change(db, message.id, model_text="[Picked one.]")
            content = msgspec.structs.replace(message.content, sealed=None)
            if message.content.sealed or message.id in self.hidden:
                shown = message.id in self.revealed and message.id not in self.hidden
                text = self.masked.get(message.id, self.words_of(message)) if shown else MASK
                messages.change(db, message.id, text=text, content=content)
            elif (text := self.masked.get(message.id, message.text)) != message.text:
                messages.change(db, message.id, text=text)

    def has_more_text(self, db: Connection) -> bool:
        return any(
            (message.status, message.kind) == ("new", "text") and message.id not in self.state.taken
            for message in messages.work(db, self.lease.id)
        )
