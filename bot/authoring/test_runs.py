"""Test runs of one tool, from the studio or the terminal. They skip verification."""

import uuid
from collections.abc import Mapping
from typing import Any

from bot.channels import media
from bot.inbound.web_chat import Chat
from bot.runs import customer_lookup, tool_runs
from bot.runs.tool_runs import ToolRun
from bot.services import Services
from bot.store.db.database import Connection
from bot.store.messaging import conversations, messages
from bot.store.messaging.files import File
from bot.store.messaging.messages import Message
from bot.store.ops import audit
from bot.tools.outcomes import Done, Failed, NeedsApproval, Unknown

RECENT_TESTS = 500


def start(
    services: Services,
    version: int,
    bot: str,
    tool: str,
    values: Mapping[str, Any],
    phone: str | None,
    person: str,
    writes_approved: bool = False,
) -> Message:
    """Queues a test run in a conversation of its own, which keeps each `File` among the values.

    Raises `InvalidValues`, and then stores nothing.
    """
    release, vault = services.catalog.version(version), services.vault
    step, chat = release.steps[tool], Chat(services, bot, uuid.uuid4().hex, phone, kind="test")
    ways = customer_lookup.lookup_tools(release.steps, release.definition.bots[bot].verify_with)

    def enqueue(db: Connection) -> Message:
        conversation, lookup = chat.opened(db, version), customer_lookup.Lookup()
        own = {
            name: media.attach(db, conversation.id, one) if isinstance(one, File) else one
            for name, one in values.items()
        }
        for way in ways if customer_lookup.wants_customer(step) else ():
            given = {name: own.pop(name, "") for name in way.parameters.keys() - step.parameters}
            if any(given.values()) and not lookup.run:
                lookup = customer_lookup.Lookup(tool_runs.new_run(vault, way, given), [way.name])
        run = tool_runs.new_run(vault, step, own)
        tool_run = ToolRun(
            version, run, "test", writes_approved=writes_approved, vouches=True, lookup=lookup
        )
        return messages.one(db, tool_runs.enqueue(db, conversation, tool_run, person))

    return services.database.write(enqueue)


def find(db: Connection, run_id: int) -> Message | None:
    message = messages.get(db, run_id)
    is_run = message and message.kind == "run"
    return (
        message if message and is_run and tool_runs.tool_run_of(message).origin == "test" else None
    )


def resume(db: Connection, run_id: int, approved: str | None, pick: int | None) -> bool:
    """Gives a test run the approval or pick that it waits for. A repeat does nothing."""
    if not (message := find(db, run_id)):
        return False
    conversations.lock(db, message.conversation_id)
    tool_run = tool_runs.tool_run_of(message := messages.one(db, run_id))
    waiting = tool_run.outcome
    if isinstance(waiting, NeedsApproval) and waiting.tool == approved:
        tool_run.run.approved.append(waiting.tool)
    elif not waiting or pick is None or not tool_run.current.choose(pick):
        return False
    tool_runs.resume(db, message, tool_run)
    return True


def last_verdicts(db: Connection) -> dict[str, bool]:
    """Whether each recently tested tool worked, the last time that a test of it came to an end."""
    verdicts: dict[str, bool] = {}
    for row in audit.latest(db, RECENT_TESTS, action="tool.test"):
        run_id = row.detail.get("run")
        if run_id and row.subject not in verdicts and (message := find(db, run_id)):
            outcome = tool_runs.tool_run_of(message).outcome
            if isinstance(outcome, Done | Failed | Unknown):
                verdicts[row.subject] = isinstance(outcome, Done) and not outcome.reply_error
    return verdicts
