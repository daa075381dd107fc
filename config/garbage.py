"""The garbage collector's settings for a process that runs for long."""

import gc

# Python's 700 would walk the objects of every turn in flight many times before it ends.
YOUNG_OBJECTS = 20_000


def collect_less() -> None:
    """Call once start-up is over: what is loaded by then is never looked at again."""
    gc.freeze()
    gc.set_threshold(YOUNG_OBJECTS)
