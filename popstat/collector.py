"""Python's garbage collector, in the processes that are popstat's own."""

import gc


def collect_seldom() -> None:
    """At Python's usual pace it would walk every imported library and GP tree again and again."""
    gc.set_threshold(50_000)
