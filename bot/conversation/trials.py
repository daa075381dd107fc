"""A test run of one tool, from the studio or the terminal. Whoever starts it vouches for it."""

import uuid
from collections.abc import Mapping
from typing import Any

from bot.conversation import lookups, orders
from bot.conversation.chats import Chat
from bot.conversation.orders import Order
from bot.conversation.services import Services
from bot.store import conversations, messages
from bot.store.database import Connection
from bot.store.messages import Message
from bot.tools.outcomes import NeedsApproval

ADDRESS = "test:"


def start(
    services: Services,
    version: int,
    bot: str,
    tool: str,
    values: Mapping[str, Any],
    phone: str | None,
    person: str,
    consents: bool = False,
) -> Message:
    """Raises `WrongValues`. Each run has its own conversation, so that none blocks the next."""
    release, lookup, values = services.catalog.version(version), lookups.Lookup(), dict(values)
    step = release.steps[tool]
    ways = lookups.ways(release.steps, release.definition.bots[bot].verify_with)
    for way in ways if lookups.wants_customer(step) else ():
        given = {name: values.pop(name, "") for name in way.parameters.keys() - step.parameters}
        if any(given.values()) and not lookup.run:
            lookup = lookups.Lookup(orders.new_run(services.vault, way, given), [way.name])
    run = orders.new_run(services.vault, step, values)
    conversation = Chat(services, bot, ADDRESS + uuid.uuid4().hex, phone).open(version)
    order = Order(version, run, consents=consents, vouches=True, detailed=True, lookup=lookup)
    order_id = services.database.write(orders.place, conversation, order, person)
    return services.database.read(messages.get, order_id)


def find(db: Connection, order_id: int) -> Message | None:
    message = messages.get(db, order_id)
    is_run = message and message.kind == orders.KIND
    owner = message and is_run and conversations.get(db, message.conversation_id)
    return message if owner and owner.address.startswith(ADDRESS) else None


def go_on(db: Connection, order_id: int, approved: str | None, pick: int | None) -> bool:
    """Supplies what the run waits for. Done twice, the second time does nothing."""
    if not (message := find(db, order_id)):
        return False
    conversations.lock(db, message.conversation_id)
    order = orders.order_of(message := messages.get(db, order_id))
    waiting, choosing = order.outcome, order.current.choosing
    if isinstance(waiting, NeedsApproval) and waiting.tool == approved:
        order.run.approved.append(waiting.tool)
    elif waiting and choosing and pick is not None and 0 <= pick < len(choosing.items):
        choosing.picked = pick
    else:
        return False
    orders.resume(db, message, order)
    return True
