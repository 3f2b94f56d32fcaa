"""Sloppy evaluation (section 2.3) with combinators (section 5.2.1).

No rule looks at a number's value, so a program is reduced once, to an ordinary expression.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

APPLY = "@"
# A combinator's arity, and what it becomes, in postfix order: S x y z is x z @ y z @ @.
COMBINATORS: dict[str, tuple[int, tuple[int | str, ...]]] = {
    "I": (1, (0,)),
    "K": (2, (0,)),
    "W": (2, (0, 1, APPLY, 1, APPLY)),
    "B": (3, (0, 1, 2, APPLY, APPLY)),
    "S": (3, (0, 2, APPLY, 1, 2, APPLY, APPLY)),
    "P": (3, (1, 2, APPLY, 0, APPLY)),
}
MAX_REWRITES = 256
MAX_ITEMS = 1024  # in one list


class Call(NamedTuple):
    """A symbol and its arguments: a number if it has them all, else an operator that holds some in reserve."""

    label: Any
    missing: int
    arguments: tuple["Call", ...] = ()
    size: int = 1  # counted here because shared arguments can make a walk take exponential time
    height: int = 0

    def given(self, number: "Call") -> "Call":
        size, height = self.size + number.size, max(self.height, number.height + 1)
        return Call(self.label, self.missing - 1, (*self.arguments, number), size, height)

    def prefix(self) -> Iterator["Call"]:
        pending = [self]
        while pending:
            call = pending.pop()
            yield call
            pending += reversed(call.arguments)


class Combinator(NamedTuple):
    """One of COMBINATORS, with the arguments that it has been given so far."""

    name: str
    arguments: tuple["Value", ...] = ()


Value = list[Call] | Combinator  # a list holds only numbers or only operators
Postfix = list[Value | str]


def reduce(program: Postfix) -> Call | None:
    """The first number of the final list, or the first in reserve. None if there is none, or at a limit."""
    *_, (done, pending) = steps(program)
    if pending or isinstance(done[0], Combinator):
        return None
    numbers = (number for call in done[0] for number in (call.arguments if call.missing else [call]))
    return next(numbers, None)


def steps(program: Postfix) -> Iterator[tuple[list[Value], Postfix]]:
    """The values made and the work pending (last first), at the start and after each application."""
    done: list[Value] = []
    pending, rewrites = program[::-1], 0
    while True:
        while pending and not isinstance(following := pending[-1], str):
            done.append(following)
            pending.pop()
        yield done, pending
        if not pending:
            return
        left, right = done[-2:]
        value: Value
        if isinstance(left, Combinator):
            value = Combinator(left.name, (*left.arguments, right))
        elif isinstance(right, Combinator):
            value = Combinator(right.name, (*right.arguments, left))
        else:
            value = _merge(left, right)
        becomes: Postfix = [value]
        if isinstance(value, Combinator):
            arity, template = COMBINATORS[value.name]
            if len(value.arguments) == arity:
                rewrites += 1
                becomes = [part if isinstance(part, str) else value.arguments[part] for part in template]
        if rewrites > MAX_REWRITES or len(value) > MAX_ITEMS:
            return
        del done[-2:]
        pending[-1:] = reversed(becomes)


def _merge(left: list[Call], right: list[Call]) -> list[Call]:
    """Lists of one kind are joined. Otherwise the operators eat the numbers, and their own results."""
    if bool(left[0].missing) == bool(right[0].missing):
        return left + right
    operators, numbers = (left[::-1], right[::-1]) if left[0].missing else (right[::-1], left[::-1])
    while operators and numbers:
        call = operators.pop().given(numbers.pop())
        (operators if call.missing else numbers).append(call)
    return (operators or numbers)[::-1]
