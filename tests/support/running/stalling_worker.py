"""`python -m workers`, with short limits and a fault: the message "traba" is never done with."""

from gevent import monkey

monkey.patch_all()

import re  # noqa: E402
import runpy  # noqa: E402

from bot import processor  # noqa: E402
from bot.dialogue import engine  # noqa: E402
from workers import watchdog  # noqa: E402

take_turn = engine.take_turn


def stalling(services, lease, waiting):
    if waiting[0].text == "traba":
        re.fullmatch(r"(a+)+b", "a" * 100)
    return take_turn(services, lease, waiting)


engine.take_turn = stalling
processor.MAX_CRASHES = 2
watchdog.TICK_SECONDS, watchdog.TURN_SECONDS = 0.1, 1.5
runpy.run_module("workers", run_name="__main__")
