"""The one RQ job. It carries no data: the database says which conversations are due."""

import time
from contextvars import ContextVar

from workers.crew import Crew

LOOK_SECONDS = 0.01
EMPTY_LOOKS = 3
# A job's bookkeeping costs more than a turn, so under load one job stays for many. It then
# makes way, and the next job goes to the worker that has waited longest.
STAY_SECONDS = 0.5

current_crew: ContextVar[Crew] = ContextVar("current_crew")


def take_turns() -> None:
    crew = current_crew.get()
    wakeup = crew.services.wakeup
    leave_at, empty = time.monotonic() + STAY_SECONDS, 0
    while empty < EMPTY_LOOKS and time.monotonic() < leave_at:
        found = crew.claim()
        empty = 0 if found else empty + 1
        time.sleep(LOOK_SECONDS)
    wakeup.fall_asleep()
    if crew.claim() or crew.room <= 0:
        wakeup.enqueue()
