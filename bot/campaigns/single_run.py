"""Starts one run that the business, not the customer, asked for."""

from collections.abc import Mapping, Sequence
from typing import Any

from bot import clock, jsontext
from bot.campaigns.plan import Plan
from bot.channels.events import Sender
from bot.definition.runtime.coercion import InvalidValues
from bot.definition.runtime.resolved_tools import ResolvedTool
from bot.inbound import contacts
from bot.runs import recipients, tool_runs
from bot.runs.tool_runs import ToolRun
from bot.store.campaigns import rows
from bot.store.content.vault import Vault
from bot.store.db.database import Connection
from bot.store.messaging.conversations import Conversation
from bot.text import phones
from bot.text.i18n import phrase
from bot.tools.identity.levels import Identity
from bot.tools.run import Run

_read_run = jsontext.reader(Run)


class Skipped(Exception):
    """The customer must not be written to, or cannot be. The message says why."""


def run_of(vault: Vault, step: ResolvedTool, values: Mapping[str, Any]) -> Run:
    """Raises `InvalidValues` for a wrong value or a missing one, since nobody will be asked."""
    run = tool_runs.new_run(vault, step, values)
    if missing := {
        name: phrase("is empty")
        for name, one in step.parameters.items()
        if one.required and name not in run.inputs and name not in run.sealed
    }:
        raise InvalidValues(missing)
    return run


def run_in(row: rows.Row) -> Run:
    return _read_run(jsontext.dumps(row.run))


def unattended(plan: Plan, run: Run) -> ToolRun:
    """Whoever starts it consents to its writes. It does not use the account of their own chat."""
    return ToolRun(
        plan.release.version,
        run,
        "campaign",
        writes_approved=True,
        deliver=True,
        identity=Identity(),
    )


def conversations_of(
    db: Connection, plan: Plan, numbers: Sequence[str]
) -> list[Conversation | None]:
    """Each phone's latest on the plan's channel, or one in which they opted out on any."""
    spellings = [phones.spellings(phone) for phone in numbers]
    return [
        max(known, key=lambda one: (one.opted_out, one.inbound_at, one.id), default=None)
        for known in rows.conversations_with(db, plan.channel.name, spellings)
    ]


def start(
    db: Connection, vault: Vault, plan: Plan, phone: str, tool_run: ToolRun
) -> tuple[int, int]:
    """Queues the run, and returns its conversation's id and its own. Raises `Skipped`.

    `phone` is digits with the country code. Wake the workers after the commit.
    """
    (found,), now = conversations_of(db, plan, [phone]), clock.now()
    if why := recipients.obstacle(plan.speech, plan.channel, found, now):
        raise Skipped(why)
    sender = Sender(None, phones.spellings(phone)[0])
    conversation = found or contacts.find_or_open(db, vault, plan.channel.name, sender, now)
    if conversation.opted_out:  # before they were erased
        raise Skipped(recipients.OPTED_OUT)
    return conversation.id, tool_runs.enqueue(db, conversation, tool_run, None)
