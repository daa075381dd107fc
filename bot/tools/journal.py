"""A write is on disk before it starts and after it ends, so that no crash can repeat it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bot.store import incidents, writes
from bot.store.database import Connection
from bot.store.leases import Lease


@dataclass
class Journal:
    lease: Lease
    checkpoint: Callable[[Connection], None]  # stores the run, in the same transaction

    def start(self, key: str, tool: str, shown: dict[str, str]) -> bool:
        """False while an earlier write by this tool for this customer is still unsettled."""

        def record(db: Connection) -> bool:
            if writes.has_unknown(db, self.lease.id, tool):
                return False
            writes.start(db, key, self.lease.id, tool, shown, time.time())
            self.checkpoint(db)
            return True

        return self.lease.write(record)

    def entry(self, key: str) -> Any:
        return self.lease.database.read(writes.get, key)

    def end(self, key: str, status: str, result: Any) -> None:
        self.lease.write(writes.end, key, status, result)

    def give_up(self, key: str, tool: str, reason: str) -> None:
        self.lease.write(mark_unknown, self.lease.id, key, tool, reason)


def mark_unknown(db: Connection, conversation_id: int, key: str, tool: str, reason: str) -> None:
    writes.end(db, key, "unknown")
    incidents.report(db, "unknown_write", key, conversation_id, tool=tool, reason=reason)
