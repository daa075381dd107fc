"""Runs that no customer's message drives: a person's, a script's, or one that awaited approval.

An order is a row of its conversation's timeline, so workers claim it like any other work.
"""

import time
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec import Struct

from bot import jsontext
from bot.channels.base import Bubble
from bot.conversation import lookups, outbox, ownership
from bot.conversation.phrasing import failure_text, result_bubbles, within_window, writes_made
from bot.conversation.state import Reply
from bot.conversation.turn import Turn
from bot.definition.parameters import typed_all
from bot.definition.steps import Step
from bot.store import conversations, messages
from bot.store.conversations import Conversation
from bot.store.database import Connection
from bot.store.messages import Message
from bot.store.vault import Vault
from bot.tools.access import Access
from bot.tools.outcomes import Done, NeedsApproval, Outcome, Unknown, name_of
from bot.tools.run import Run, StepTrace
from bot.tools.runner import advance

KIND = "run"
# The row's status.
ORDERED, AWAITING, FINISHED, REJECTED = "ordered", "awaiting", "finished", "rejected"


class Order(Struct, omit_defaults=True):
    version: int
    run: Run
    consents: bool = False
    vouches: bool = False
    detailed: bool = False
    deliver: bool = False  # the customer gets the reply
    for_customer: bool = False  # they asked for it, so they hear of a failure too
    scheduled: bool = False
    template: str | None = None  # carries a scheduled reply once the window has closed
    access: Access | None = None  # the customer's, as it was when the order first ran
    outcome: Outcome | None = None
    doubt: str | None = None  # an unknown write's key; None if an earlier one kept it from starting
    steps: list[StepTrace] = []
    lookup: lookups.Lookup = msgspec.field(default_factory=lookups.Lookup)

    @property
    def current(self) -> Run:
        """The run that a value or a choice is for."""
        return self.lookup.run or self.run

    def forget(self) -> None:
        """Once it has ended, it keeps only what it was asked."""
        self.run, self.access = Run(self.run.tool, self.run.inputs), None
        self.lookup = lookups.Lookup()


_read = jsontext.reader(Order)


def order_of(message: Message) -> Order:
    return _read(jsontext.dumps(message.content))


def new_run(vault: Vault, step: Step, values: Mapping[str, Any]) -> Run:
    """Raises `WrongValues` for what the tool's parameters do not allow."""
    run = Run(step.name)
    for name, value in typed_all(step.parameters, values).items():
        if step.parameters[name].sensitive:
            run.sealed[name] = vault.seal(jsontext.dumps(value))
        else:
            run.inputs[name] = value
    return run


def place(db: Connection, conversation: Conversation, order: Order, person: str | None) -> int:
    """Wake the workers after the commit. The row is `finished` once there is an outcome."""
    now, author = time.time(), "agent" if person else "bot"
    order_id = _add(
        db, conversation, order, author=author, person=person, status=ORDERED, due_at=now
    )
    conversations.make_due(db, conversation.id, now, now)
    return order_id


def resume(db: Connection, message: Message, order: Order) -> None:
    """Runs it again from where it stopped, once `order.run` has what it lacked."""
    now = time.time()
    order.outcome = None
    messages.change(db, message.id, content=order, status=ORDERED, due_at=now)
    conversations.make_due(db, message.conversation_id, now, now)


def for_approval(turn: Turn, run: Run, need: NeedsApproval) -> Callable[[Connection], Any]:
    access = turn.state.access.frozen()
    order = Order(
        turn.release.version, run, deliver=True, for_customer=True, access=access, outcome=need
    )
    return lambda db: _add(db, turn.lease.conversation, order, author="bot", status=AWAITING)


def carry_out(turn: Turn, message: Message) -> Callable[[Connection], None]:
    """Returns the change that stores the outcome."""
    order = order_of(message)
    turn.use(turn.services.catalog.version(order.version))
    # What a run on somebody's behalf proves is not the customer's to keep.
    order.access = order.access or turn.state.access.frozen()
    caller = turn.caller(
        order.access,
        lambda db: messages.change(db, message.id, content=order),
        preapproved=turn.bot.preapproved if order.for_customer else (),
        consents=order.consents,
        vouches=order.vouches,
        person=message.person or turn.person,
        detailed=order.detailed,
    )
    # A customer's own request, or a scheduled one, is for whoever they were when it was made.
    is_bound = order.for_customer or order.scheduled
    blocked = None if is_bound else lookups.obstacle(caller, order.run, order.lookup)
    outcome = order.outcome = blocked or advance(caller, order.run)
    order.doubt = order.current.keys.get(outcome.tool) if isinstance(outcome, Unknown) else None
    order.steps += caller.trace
    record = turn.record
    record.route, record.tool, record.outcome = "order", order.run.tool, name_of(outcome)
    record.steps = [msgspec.structs.replace(step, detail=None) for step in caller.trace]
    awaits = order.for_customer and isinstance(outcome, NeedsApproval)
    bubbles = [] if awaits else _bubbles(turn, order, outcome)
    if not record.outcome.startswith("needs"):
        order.forget()

    def store(db: Connection) -> None:
        now, conversation = time.time(), turn.lease.conversation
        turn_id = turn.store_record(db, now)
        status = AWAITING if awaits else FINISHED
        messages.change(db, message.id, content=order, status=status, due_at=None, turn_id=turn_id)
        for bubble in within_window(turn, bubbles, order.template):
            reply = Reply(bubble, always=True, unprompted=order.scheduled or not order.for_customer)
            outbox.queue(db, conversation, turn.channel, reply, turn_id)
        needs_person = order.for_customer and isinstance(outcome, Unknown)
        if needs_person and ownership.bot_may_answer(conversation, turn.bot, now):
            ownership.call_a_person(db, conversation.id, "unknown_write", now)

    return store


def _bubbles(turn: Turn, order: Order, outcome: Outcome) -> list[Bubble]:
    if order.deliver and isinstance(outcome, Done):
        return result_bubbles(turn.texts, turn.release.steps[outcome.tool], outcome)
    text = " ".join([*writes_made(turn, order.run), failure_text(turn.texts, outcome)])
    if order.scheduled:
        title = turn.release.steps[order.run.tool].title
        text = f"{turn.texts('about_scheduled', what=title)} {text}"
    return [Bubble(text)] if order.for_customer else []


def _add(db: Connection, conversation: Conversation, order: Order, **values: Any) -> int:
    row = {"kind": KIND, "text": order.run.tool, "content": order, **values}
    order_id = messages.add(db, conversation, time.time(), **row)
    assert order_id
    return order_id
