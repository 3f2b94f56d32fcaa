"""Python's garbage collector, in the processes that are popstat's own."""

import atexit
import gc


def collect_seldom() -> None:
    """At Python's usual pace it would walk every imported library and GP tree again and again."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # or it would walk them all several times more as the process ends
