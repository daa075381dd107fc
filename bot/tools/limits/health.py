"""Raises an alarm when a tool, the model or a webhook keeps failing, and ends it on a success."""

import contextlib
import time

from bot.cooldown import Cooldown
from bot.store.db.database import Connection, Database
from bot.store.ops import call_health, incidents
from bot.store.ops.call_health import Kind
from bot.text.i18n import Text

FAILURES_TO_ALARM = 3  # in a row across all processes, so that a night's few calls are enough
FRESH_SECONDS = 1.0
# What changes nothing is stored only this often.
FAILURE_NOTE_SECONDS, SUCCESS_NOTE_SECONDS = 10, 60
ALARMS: dict[Kind, incidents.Alarm] = {
    "tool": "tool_failing",
    "model": "model_failing",
    "webhook": "bad_signatures",
}


class Health:
    """Never raises: the call that it is told of has been made, and its result must be kept."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._failures: dict[tuple[str, str], int] = {}
        self._read_at = float("-inf")
        self._noted: dict[tuple[str, str, bool], Cooldown] = {}

    def succeeded(self, kind: Kind, name: str) -> None:
        with contextlib.suppress(*self._database.errors):
            if self._in_a_row(kind, name) or self._is_due(kind, name, True):
                self._failures.pop((kind, name), None)
                self._database.write_unsynced(_record_success, kind, name)

    def failed(
        self,
        kind: Kind,
        name: str,
        why: Text,
        customer: int | None = None,
        to_alarm: int = FAILURES_TO_ALARM,
    ) -> None:
        with contextlib.suppress(*self._database.errors):
            if self._in_a_row(kind, name) < to_alarm or self._is_due(kind, name, False):
                self._failures[kind, name] = self._database.write_unsynced(
                    _record_failure, kind, name, why, customer, to_alarm
                )

    def _in_a_row(self, kind: Kind, name: str) -> int:
        if time.monotonic() - self._read_at > FRESH_SECONDS:
            self._read_at = time.monotonic()
            self._failures = self._database.read(call_health.failing)
        return self._failures.get((kind, name), 0)

    def _is_due(self, kind: Kind, name: str, succeeded: bool) -> bool:
        noted = self._noted.get((kind, name, succeeded))
        if noted and noted.is_active:
            return False
        noted = Cooldown(SUCCESS_NOTE_SECONDS if succeeded else FAILURE_NOTE_SECONDS)
        noted.start()
        self._noted[kind, name, succeeded] = noted
        return True


def _record_success(db: Connection, kind: Kind, name: str) -> None:
    call_health.record_success(db, kind, name)
    # The cause may quote a customer, whom erasure would not find.
    incidents.explain(db, ALARMS[kind], name, "")
    incidents.settle(db, ALARMS[kind], name)
    if kind == "tool":  # the worker whose breaker opened may be gone
        incidents.settle(db, "breaker_open", name)


def _record_failure(
    db: Connection, kind: Kind, name: str, why: Text, customer: int | None, to_alarm: int
) -> int:
    count = call_health.record_failure(db, kind, name, customer)
    if count >= to_alarm:
        incidents.report(db, ALARMS[kind], name, why=why)
        incidents.explain(db, ALARMS[kind], name, why)
    return count
