"""The customer's requests that have left the dialogue, to wait for an agent or an API."""

from dataclasses import dataclass

from bot.channels.base import OutboundMessage
from bot.runs import tool_runs
from bot.store.db.database import Connection
from bot.store.messaging import messages
from bot.store.queries import inbox
from bot.tools.outcomes import Declined, Done
from bot.tools.run import Run


@dataclass
class PendingRequest:
    id: int
    run: Run  # with its account among its picks
    may_withdraw: bool  # or else it is under way


def requests(db: Connection, conversation_id: int) -> list[PendingRequest]:
    """Oldest first."""
    found = []
    for row, one in tool_runs.requests_of(db, conversation_id):
        if row.status in tool_runs.PENDING:
            one.run.picks |= one.identity.account_picks if one.identity else {}
            found.append(PendingRequest(row.id, one.run, row.status == "awaiting"))
    return found


def withdraw(db: Connection, request: PendingRequest) -> bool:
    """False if an agent has just decided it."""
    row = messages.get(db, request.id)
    if not row or not inbox.move_status(db, row.id, "awaiting", "finished"):
        return False
    tool_run = tool_runs.tool_run_of(row)
    tool_run.outcome = Declined(tool_run.run.tool, "withdrawn")
    tool_run.forget()
    messages.change(db, row.id, payload=tool_run)
    return True


def approved(db: Connection, conversation_id: int, since: float) -> list[str]:
    """The tools of those that have been approved: running, or done `since`."""
    return [
        one.run.tool
        for row, one in tool_runs.requests_of(db, conversation_id)
        if row.status == "ordered" or (isinstance(one.outcome, Done) and one.ended_at >= since)
    ]


def just_done(
    db: Connection, conversation_id: int, fingerprint: str, since: float
) -> tuple[list[OutboundMessage], float] | None:
    """The reply to the same request and its time, if an agent's approval has just had it done."""
    for _, one in tool_runs.requests_of(db, conversation_id) if fingerprint else ():
        is_same = one.run.fingerprint == fingerprint and one.ended_at > since
        if is_same and isinstance(one.outcome, Done):
            return one.outcome.reply, one.ended_at
    return None
