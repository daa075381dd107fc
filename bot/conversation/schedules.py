"""What happens when a scheduled action falls due."""

import time

from bot import jsontext
from bot.channels.base import Bubble
from bot.conversation import orders, outbox
from bot.conversation.phrasing import within_window
from bot.conversation.services import Services
from bot.conversation.state import Reply
from bot.conversation.turn import Turn
from bot.store import incidents, messages
from bot.store.database import Connection
from bot.store.leases import Lease
from bot.store.messages import Message
from bot.tools.builtins.schedule import Scheduled

# After a long outage, a write may no longer be what the customer wants.
MAX_LATE_SECONDS = 24 * 3600

_read = jsontext.reader(Scheduled)


def fall_due(services: Services, lease: Lease, row: Message) -> outbox.Ending:
    turn = Turn(services, lease, [row])
    stopped = services.guard.is_stopped("bot", turn.bot_name)
    return lambda db: _end(db, turn, row, stopped)


def _end(db: Connection, turn: Turn, row: Message, stopped: bool) -> None:
    """A reminder becomes a reply and a tool's run an order, in the commit that ends the row."""
    plan, conversation = _read(jsontext.dumps(row.content)), turn.lease.conversation
    trouble = "the bot is stopped" if stopped else _trouble(turn, plan)
    status = "failed" if trouble else "finished"
    ended = {"status": status, "error": trouble, "due_at": None, "content": {"at": plan.at}}
    messages.change(db, row.id, **ended)
    if trouble:
        incidents.report(db, "failed_schedule", str(row.id), conversation.id, why=trouble)
    elif plan.run:
        order = orders.Order(plan.version, plan.run, vouches=plan.vouches, access=plan.access)
        order.deliver = order.for_customer = order.scheduled = True
        order.template = plan.template
        orders.place(db, conversation, order, plan.person or None)
        return
    if plan.identity == conversation.identity:
        text = turn.texts("schedule_failed" if trouble else "reminder", what=row.text)
        (bubble,) = within_window(turn, [Bubble(text)], plan.template)
        outbox.queue(db, conversation, turn.channel, Reply(bubble, text, True, unprompted=True))


def _trouble(turn: Turn, plan: Scheduled) -> str | None:
    if plan.identity != turn.lease.conversation.identity:
        return "the customer's number has changed"
    if not plan.run:
        return None
    if plan.run.tool not in turn.bot.tools:
        return f"the bot no longer has {plan.run.tool}"
    if turn.live.steps[plan.run.tool].may_write and time.time() - plan.at > MAX_LATE_SECONDS:
        return "no worker ran within a day of its time"
    return None
