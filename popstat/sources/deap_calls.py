"""Calls of a user's evaluation function. Every one of them passes through `EvaluateCalls.outcomes`."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import numpy as np
from deap import gp

from evolve.errors import InputError, check_number
from popstat.sources.timeouts import within

Map = Callable[[Callable[[Any], Any], list[Any]], Iterable[Any]]
Outcome = Sequence[Any] | str  # the values that `evaluate` gave, or why it failed

LONGEST_TIMEOUT = 1e6  # seconds, which every system's timers can hold

# `gp.compileADF` keeps an individual's ADFs in the sets, which all threads share, until it compiles the next.
_ADFS_IN_USE = threading.Lock()


class EvaluateCalls:
    """An evaluation function, with the `map` that spreads its calls and the seconds that each may take."""

    def __init__(
        self,
        evaluate: Callable[[Any], Any],
        map: Map | None,
        timeout: float | None,
        psets: Sequence[gp.PrimitiveSetTyped],
    ) -> None:
        if map is not None and not callable(map):
            raise InputError(f"map must be a function, such as a pool's map, not a {type(map).__name__}")
        if timeout is not None:
            check_number("timeout", timeout, 0, LONGEST_TIMEOUT)
            if not timeout:
                raise InputError("with a timeout of 0 every program would fail; for no limit, leave it out")
        self.evaluate, self.map, self.timeout = evaluate, map, timeout
        has_adfs = any(other.name in pset.mapping for pset in psets for other in psets if other is not pset)
        self._contexts = [pset.context for pset in psets] if has_adfs else []

    def __getstate__(self) -> dict[str, Any]:
        """A pool cannot be sent to another process, and is no part of what a problem's runs are."""
        return vars(self) | {"map": None}

    def outcomes(self, individuals: list[Any]) -> list[Outcome]:
        call = partial(_placed, partial(_outcome, self.evaluate, self.timeout, bool(self._contexts)))
        with _restored(self._contexts) if self._contexts else nullcontext():
            outcomes = dict((self.map or map)(call, list(enumerate(individuals))))
        if len(outcomes) != len(individuals):
            raise InputError(f"map gave {len(outcomes):,} results for {len(individuals):,} programs")
        return [outcomes[place] for place in range(len(individuals))]


def _placed(call: Callable[[Any], Outcome], task: tuple[int, Any]) -> tuple[int, Outcome]:
    """An outcome carries its program's place, since a map such as `imap_unordered` mixes them up."""
    place, individual = task
    return place, call(individual)


def _outcome(
    evaluate: Callable[[Any], Any], timeout: float | None, has_adfs: bool, individual: Any
) -> Outcome:
    """It runs wherever `map` sends it, so a program's time does not include its wait for a turn."""
    try:
        with _ADFS_IN_USE if has_adfs else nullcontext(), np.errstate(all="ignore"):
            values = within(timeout, partial(evaluate, individual)) if timeout else evaluate(individual)
        return values if isinstance(values, tuple | list) and len(values) > 1 else np.ravel(values).tolist()
    except Exception as error:
        return repr(error)


@contextmanager
def _restored(contexts: list[dict[str, Any]]) -> Iterator[None]:
    """An individual that the user has compiled must go on calling its own ADFs."""
    found = list(map(dict, contexts))
    try:
        yield
    finally:
        with _ADFS_IN_USE:
            for context, before in zip(contexts, found, strict=True):
                for name in context.keys() - before.keys():
                    del context[name]
                context.update(before)
