"""Records each write before it starts and after it ends, so that no crash repeats it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from bot import clock, jsontext
from bot.store.db.database import Connection
from bot.store.messaging import write_journal
from bot.store.messaging.leases import Lease
from bot.store.ops import incidents
from bot.text import phones
from bot.text.i18n import Text, phrase
from bot.tools.identity.levels import Identity
from bot.tools.run import Run

# For the same customer's write by the same tool, under way on another channel.
WAIT_SECONDS = 30.0
WAIT_PAUSE = 0.1


class WriteInDoubt(Struct, omit_defaults=True):
    """What an unknown write's reply is rendered from, if a person finds that it was done."""

    version: int = 0
    run: Run | None = None
    identity: Identity | None = None

    @classmethod
    def of(cls, version: int, run: Run, identity: Identity | None) -> "WriteInDoubt":
        secretless = replace(run, sealed=dict.fromkeys(run.sealed, ""), cookies=None)
        return cls(version, replace(secretless, challenge=None), identity)


@dataclass
class Journal:
    lease: Lease
    checkpoint: Callable[[Connection], None]  # stores the run, in the same transaction

    def start(self, key: str, tool: str, shown: dict[str, str]) -> set[str]:
        """Starts nothing while this customer has unsettled writes by this tool, on any channel.

        Returns their statuses.
        """

        def record(db: Connection) -> set[str]:
            numbers = phones.spellings(self.lease.conversation.phone)
            if not (unsettled := write_journal.unsettled(db, self.lease.id, numbers, tool)):
                write_journal.start(db, key, self.lease.id, tool, shown, clock.now())
                self.checkpoint(db)
            return unsettled

        deadline = time.monotonic() + WAIT_SECONDS
        while (earlier := self.lease.write(record)) == {"started"} and time.monotonic() < deadline:
            self.lease.needs(WAIT_SECONDS)
            time.sleep(WAIT_PAUSE)
        return earlier

    def pending_tools(self) -> set[str]:
        """The tools that have a pending write for this customer, on any channel."""
        numbers = phones.spellings(self.lease.conversation.phone)
        return self.lease.database.read(write_journal.pending_tools, self.lease.id, numbers)

    def postpone(self, key: str, why: Text, is_unsent: bool = False) -> None:
        self.lease.write(write_journal.mark_pending, key, why, is_unsent)

    def entry(self, key: str) -> Any:
        return self.lease.database.read(write_journal.get, key)

    def end(self, key: str, tool: str, status: str, result: Any) -> None:
        """Records how a write ended. A success is recorded even if the lease has been lost."""

        def record_late(db: Connection) -> None:
            if write_journal.end_late(db, key, result):
                mark_unknown(db, self.lease.id, key, tool, phrase("the answer came late"))

        try:
            self.lease.write(write_journal.end, key, status, result)
        except Exception:
            if status == "done":
                self.lease.database.write_with_retry(record_late)
            raise

    def give_up(self, key: str, tool: str, reason: Text, kept: WriteInDoubt) -> None:
        self.lease.write(mark_unknown, self.lease.id, key, tool, reason, kept)


def mark_unknown(
    db: Connection,
    conversation_id: int,
    key: str,
    tool: str,
    reason: Text,
    kept: WriteInDoubt | None = None,
) -> None:
    write_journal.mark_unknown(db, key)
    detail = {"tool": tool, "reason": reason, "state": jsontext.dumps(kept or WriteInDoubt())}
    incidents.report(db, "unknown_write", key, conversation_id, **detail)
