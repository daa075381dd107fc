"""What becomes of work that keeps crashing: it is kept, and a person is called."""

import time

from bot.conversation import handoff, ownership
from bot.conversation.services import Services
from bot.conversation.turn import Turn
from bot.store import incidents, messages, writes
from bot.store.database import Connection
from bot.store.leases import Lease
from bot.tools.journal import mark_unknown

CRASHED = "crashed"


def give_up(services: Services, lease: Lease, why: str) -> None:
    work = lease.write(messages.work, lease.id)
    stuck = [message for message in work if message.due_at <= time.time()]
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

    def set_aside(db: Connection) -> None:
        unfinished = writes.unfinished(db, lease.id)
        for write in unfinished:
            mark_unknown(db, lease.id, write.key, write.tool, "the turn kept crashing")
        if unanswered and can_speak:
            turn = Turn(services, lease, unanswered)
            turn.take([])
            turn.record.outcome = CRASHED
            preface = turn.texts("unknown_outcome" if unfinished else "trouble")
            handoff.hand_over(turn, CRASHED, preface)
            turn.finish(db)
        elif unanswered:
            ownership.call_a_person(db, lease.id, CRASHED, time.time())
        for message in stuck:
            messages.change(db, message.id, status="failed", error=CRASHED, due_at=None)
        lease.release(db)

    lease.write(set_aside)
