"""The global generators that DEAP draws from, whose state belongs to the caller."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

_IN_USE = threading.RLock()  # a cluster's worker may run several tasks in threads


class GlobalRandom:
    """A state of `random` and `numpy.random`, which starts as their `seed` functions would leave it."""

    def __init__(self, seed: int) -> None:
        self._states: Any = random.Random(seed).getstate(), np.random.RandomState(seed % 2**32).get_state()

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Within this, they go on from where they last stopped. Afterwards they are the caller's again."""
        with _IN_USE:
            self._exchange()
            try:
                yield
            finally:
                self._exchange()

    def _exchange(self) -> None:
        python_state, numpy_state = self._states
        self._states = random.getstate(), np.random.get_state(legacy=False)
        random.setstate(python_state)
        np.random.set_state(numpy_state)
