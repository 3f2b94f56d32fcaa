"""What makes a command's runs, so that a folder reuses a run only if none of that has changed."""

import uuid
from contextlib import suppress
from typing import Any, Self

import numpy as np

from evolve import Language, Numeric, Population, Problem
from evolve.errors import warn
from evolve.fingerprint import UnknowableError, data_fingerprint, fingerprint
from evolve.programs.chance import new_stream
from evolve.programs.constants import with_constants_in_range
from evolve.programs.growing import ramped

_TRIED_PROGRAMS = 20
_TRIED_SIZE = 1000

# A run may fill a cache or move a counter in the user's objects. That is no change of the user's, so for as
# long as this process lasts, the state that a command left stands for the state that it found.
_AS_FOUND: dict[str, str] = {}


class Fingerprints:
    """The fingerprints of a command's problems and algorithms, taken on entering, before any of them runs.

    The state of a random generator does not count, so a noisy problem carries on. Nor does a counter or a
    cache that only the runs moved, or what a sampler keeps in its attributes, such as a clock's reading.
    """

    def __init__(self, *things: Any, is_stored: bool = True) -> None:
        self._things = things
        self._is_stored = is_stored
        self._found: dict[int, str] = {}

    def __enter__(self) -> Self:
        self._found = {id(thing): self._as_found(thing) for thing in self._things}
        return self

    def __exit__(self, *_: object) -> None:
        for thing in self._things:
            with suppress(UnknowableError):
                _AS_FOUND[fingerprint(thing)] = self._found[id(thing)]

    def of(self, *things: Any) -> str:
        """One fingerprint for some of the things that were given."""
        return fingerprint([self._found[id(thing)] for thing in things])

    def of_problem(self, problem: Problem) -> str:
        """It also covers how the problem behaves, which shows a change in a file or a program that it calls."""
        first, second = behaviour(problem), behaviour(problem)
        return fingerprint(self.of(problem), first if first == second else "noisy")

    def _as_found(self, thing: Any) -> str:
        try:
            found = fingerprint(thing)
        except UnknowableError as error:
            if self._is_stored:
                name = getattr(thing, "name", None) or getattr(thing, "__name__", type(thing).__name__)
                message = (
                    f"{name} holds {error}, so a change in it cannot be seen, and its runs are never reused"
                )
                warn(message, stacklevel=4)
            return uuid.uuid4().hex
        return _AS_FOUND.get(found, found)


def cases_fingerprint(problem: Numeric) -> str:
    """Of a problem's cases alone, so it is the same whatever the functions and the versions."""
    return data_fingerprint(
        name.encode() + column.tobytes()
        for sample in filter(None, [problem.training, problem.held_out])
        for name, column in [*sample.interpreter.inputs.items(), ("", sample.targets)]
    )


def fixed_programs(language: Language) -> Population:
    """A few programs that are always the same, however large the types force them to be."""
    height = 1 + len(language.type_table.fits)  # a smallest tree needs at most a level for each type
    stream = new_stream(np.random.default_rng(0))
    return with_constants_in_range(ramped(language, stream, _TRIED_PROGRAMS, height, _TRIED_SIZE), language)


def behaviour(problem: Problem) -> str:
    """The training and test errors of a few fixed programs."""
    instance = problem.for_run(0, np.random.default_rng(0))
    programs = fixed_programs(problem.language)
    errors = instance.errors(programs)
    test_errors = instance.test_errors(programs) if instance.has_test_set else errors
    return " ".join(f"{error:.6g}" for error in [*errors, *test_errors])
