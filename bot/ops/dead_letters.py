"""Turns work that keeps crashing into a dead letter, and calls a person."""

import contextlib

import msgspec

from bot import clock
from bot.conversation import assignment
from bot.conversation.state import read_state
from bot.conversation.turn import Turn
from bot.dialogue import engine
from bot.runs import tool_runs
from bot.services import Services
from bot.store.db.database import Connection
from bot.store.messaging import messages, write_journal
from bot.store.messaging.leases import Lease
from bot.store.messaging.messages import Message
from bot.store.ops import incidents
from bot.text.i18n import phrase
from bot.tools.journal import WriteInDoubt, mark_unknown

CRASHED = "crashed"


def give_up(services: Services, lease: Lease, why: str) -> None:
    work = lease.write(messages.work, lease.id)
    stuck = [message for message in work if message.is_due(clock.now())]
    if not stuck:
        lease.write(lease.release)
        return
    # On its own, so that it is seen even if what follows is the very thing that fails.
    kept = {
        "why": why,
        "messages": [(message.id, message.status) for message in stuck],
        "state": lease.conversation.state,
    }
    lease.write(incidents.report, "failed_turn", str(stuck[0].id), lease.id, **kept)
    unanswered = [message for message in stuck if message.status == "new"]
    can_speak = lease.conversation.channel in services.channels(lease.conversation.version)

    is_with_bot = lease.conversation.status not in ("waiting", "agent")
    owes_a_result = is_with_bot and lease.conversation.kind != "api_run"

    def set_aside(db: Connection) -> None:
        going_on = _writes_of([message for message in work if message not in stuck])
        given_up = _writes_of(stuck) | _writes_in_state(lease.conversation.state)
        unfinished = [
            write for write in write_journal.unfinished(db, lease.id) if write.key not in going_on
        ]
        for write in unfinished:
            reason = phrase("the turn kept crashing")
            mark_unknown(db, lease.id, write.key, write.tool, reason, given_up.get(write.key))
        if unanswered and can_speak:
            turn = Turn(services, lease, unanswered)
            turn.take([])
            turn.record.outcome = CRASHED
            preface = turn.texts("unknown_outcome" if unfinished else "trouble")
            engine.hand_off(turn, CRASHED, preface)
            turn.finish(db)
        elif unanswered or (owes_a_result and any(one.status == "pending" for one in unfinished)):
            assignment.hand_off(db, lease.id, CRASHED, clock.now())
        for message in stuck:
            messages.change(db, message.id, status="failed", error=CRASHED, due_at=None)
        lease.release(db)

    lease.write(set_aside)


def _writes_of(rows: list[Message]) -> dict[str, WriteInDoubt]:
    """The writes that these rows' runs have begun, by key."""
    with contextlib.suppress(msgspec.DecodeError):  # that may be the very crash
        runs = [tool_runs.tool_run_of(row) for row in rows if row.kind == "run"]
        return {
            key: WriteInDoubt.of(one.version, one.run, one.identity)
            for one in runs
            for key in one.run.keys.values()
        }
    return {}


def _writes_in_state(stored: str) -> dict[str, WriteInDoubt]:
    with contextlib.suppress(msgspec.DecodeError):
        state = read_state(stored)
        return {
            key: WriteInDoubt.of(request.version, run, state.identity)
            for request in state.requests
            for run in request.runs
            for key in run.keys.values()
        }
    return {}
