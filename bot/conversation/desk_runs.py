"""A person's runs of the bot's tools, and their answer to a customer's write that awaits them."""

import time
from collections.abc import Mapping
from typing import Any, cast

from bot.channels.base import Bubble, Channel
from bot.conversation import orders, outbox, ownership
from bot.conversation.desk import Desk, Refused, window_ends
from bot.conversation.orders import Order
from bot.conversation.phrasing import result_bubbles, words_or_templates
from bot.conversation.state import Reply
from bot.definition.catalog import Release
from bot.definition.texts import Texts
from bot.store import messages
from bot.store.messages import Message
from bot.store.vault import Vault
from bot.tools import outcomes
from bot.tools.access import LEVEL_SECONDS

# More statuses of an order's row.
SHARED, DROPPED = "shared", "dropped"


def start(desk: Desk, release: Release, vault: Vault, tool: str, values: Mapping[str, str]) -> None:
    """It carries no consent, so each write stops to show its values. Raises `WrongValues`."""
    step = release.steps.get(tool)
    if not step or not step.tool.for_agents:
        raise Refused("no_tool")
    order = Order(release.version, orders.new_run(vault, step, values))
    order_id = orders.place(desk.db, desk.conversation, order, desk.person)
    desk.record("tool.run", tool, version=release.version, message=order_id)


def is_open(message: Message, order: Order) -> bool:
    """Whether the run waits for a person. A script's does not: its script hears the outcome."""
    if message.status == orders.AWAITING:
        return True
    return (
        message.status == orders.FINISHED
        and not order.deliver
        and ":" not in (message.person or ":")
    )


def has_expired(message: Message) -> bool:
    """An agent's unfinished run lasts as long as the level on which it began."""
    return message.status != orders.AWAITING and bool(
        time.time() > message.created_at + LEVEL_SECONDS
    )


def sendable(release: Release, bot: str, order: Order, window_ends_at: float) -> list[Bubble]:
    """What the customer would have read, had the bot run it."""
    match order.outcome:
        case outcomes.Done() as done:
            texts = Texts(release.definition.bots[bot])
            bubbles = result_bubbles(texts, release.steps[done.tool], done)
            return words_or_templates(bubbles, window_ends_at <= time.time())
        case outcomes.Refused(text=text) if text:
            return [Bubble(text)]
    return []


class OpenRun:
    """`release` is the order's. `turn_id` is that of the card that the person saw, so that a second
    click answers neither the same question again nor the next one unseen.
    """

    def __init__(self, desk: Desk, release: Release, message_id: int, turn_id: int | None) -> None:
        self.desk, self.release = desk, release
        self.message: Message = cast(Message, messages.get(desk.db, message_id))
        self.order = orders.order_of(self.message)
        if self.message.turn_id != turn_id or not is_open(self.message, self.order):
            raise Refused("answered")

    def approve(self) -> None:
        step = self._waiting_for(outcomes.NeedsApproval).tool
        self.order.run.approved.append(step)
        self._resume("tool.approve" if self.order.for_customer else "tool.confirm", step)

    def vouch(self) -> None:
        need = self._waiting_for(outcomes.NeedsLevel)
        self.order.vouches = True
        self._resume("tool.vouch", need.tool, level=need.level)

    def choose(self, number: str) -> None:
        labels = self._waiting_for(outcomes.NeedsChoice).labels
        if not self.order.current.choosing or number not in map(str, range(len(labels))):
            raise Refused("answered")
        self.order.current.choosing.picked = int(number)
        self._resume()

    def supply(self, vault: Vault, value: str) -> None:
        """A missing value, or the code that the customer was sent. Raises `WrongValues`."""
        run = self.order.current
        need = self._waiting_for(outcomes.NeedsValue, outcomes.NeedsCode)
        if isinstance(need, outcomes.NeedsValue):
            given = orders.new_run(vault, self.release.steps[run.tool], {need.name: value})
            run.inputs |= given.inputs
            run.sealed |= given.sealed
        elif run.challenge:
            run.challenge.typed = vault.seal("".join(value.split()))
        self._resume()

    def share(self, channel: Channel[Any]) -> None:
        ends = window_ends(self.desk.conversation, channel)
        bot = ownership.bot_in(self.release, channel)
        if not (bubbles := sendable(self.release, bot, self.order, ends)):
            raise Refused("answered")
        sent = self.desk.send(channel, bubbles)
        messages.change(self.desk.db, self.message.id, status=SHARED)
        self._record("tool.send", self.order.run.tool, messages=sent)

    def reject(self, channel: Channel[Any]) -> None:
        order, desk = self.order, self.desk
        if not order.outcome or not outcomes.name_of(order.outcome).startswith("needs"):
            raise Refused("answered")
        if order.for_customer:
            texts = Texts(self.release.definition.bots[ownership.bot_in(self.release, channel)])
            text = texts("rejected", action=self.release.steps[order.outcome.tool].title)
            reply = Reply(Bubble(text), model_text=text, always=True)
            outbox.post(desk.db, desk.conversation, channel, reply, None)
        order.forget()
        status = orders.REJECTED if order.for_customer else DROPPED
        messages.change(desk.db, self.message.id, content=order, status=status)
        self._record("tool.reject" if order.for_customer else "tool.cancel", order.outcome.tool)

    def _waiting_for(self, *kinds: type) -> Any:
        if not isinstance(self.order.outcome, kinds):
            raise Refused("answered")
        if has_expired(self.message):
            raise Refused("expired")
        return self.order.outcome

    def _resume(self, action: str = "", tool: str = "", **detail: Any) -> None:
        orders.resume(self.desk.db, self.message, self.order)
        if action:
            self._record(action, tool, **detail)

    def _record(self, action: str, tool: str, **detail: Any) -> None:
        self.desk.record(
            action, tool, version=self.order.version, message=self.message.id, **detail
        )
