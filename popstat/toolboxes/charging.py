"""Charging the evaluations that a toolbox's operators make themselves, as a local search does."""

import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from traceback import walk_stack
from types import CodeType, FrameType
from typing import Any

from evolve.problems.meter import charge


def code_of(evaluate: Any) -> CodeType | None:
    """Of the function itself, inside whatever was registered or decorated."""
    while isinstance(evaluate := inspect.unwrap(evaluate), partial):
        evaluate = evaluate.func
    return getattr(evaluate, "__code__", None) or getattr(type(evaluate).__call__, "__code__", None)


@contextmanager
def calls_charged(code: CodeType | None) -> Iterator[None]:
    """Within this, each call of that code costs the running meter an evaluation.

    An operator may reach the function by any name, and the user's objects must stay as they are, so the calls
    are traced. That slows Python down, and is not done for None.
    """

    def charge_call(frame: FrameType, *_: object) -> None:
        # A worker may have a copy of the code. A function that calls itself makes only one evaluation.
        if frame.f_code == code and sum(caller.f_code == code for caller, _ in walk_stack(frame)) == 1:
            charge(Fraction(1))

    if code is None:
        yield
        return
    before = sys.gettrace()
    sys.settrace(charge_call)
    try:
        yield
    finally:
        sys.settrace(before)
