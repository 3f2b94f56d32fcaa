"""Sending a task to another process, with what a user's DEAP set-up needs to work there."""

import io
import pickle
import random
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import cloudpickle
import numpy as np
from deap import creator

from evolve.errors import InputError

Result = TypeVar("Result")

# `partial(random.uniform, -1, 1)` holds one of these. With a copy, every run would draw the same numbers.
_GLOBAL_GENERATORS = [random.random.__self__, np.random.random.__self__]  # type: ignore[attr-defined]


def portable(call: Callable[[], Result]) -> Callable[[], Result]:
    """The same call, as bytes and arrays. The arrays stay apart, so that workers can share the large ones."""
    file = io.BytesIO()
    pickler = _TaskPickler(file)
    try:
        pickler.dump(call)
    except Exception as error:  # whatever a stranger's class raises
        raise InputError(
            f"the problem or the algorithm holds something that cannot be sent to a worker ({error}); "
            "leave that out, or use one job"
        ) from error
    return partial(_run, file.getvalue(), pickler.apart[len(_GLOBAL_GENERATORS) :])


class _TaskPickler(cloudpickle.Pickler):
    """Refers to arrays and to the global generators by their places in `apart`."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.apart = list(_GLOBAL_GENERATORS)
        self._places = {id(thing): place for place, thing in enumerate(self.apart)}

    def persistent_id(self, thing: Any) -> int | None:
        if type(thing) is np.ndarray and not thing.dtype.hasobject:
            self.apart.append(thing)
            return len(self.apart) - 1
        return self._places.get(id(thing))

    def reducer_override(self, thing: Any) -> Any:
        if thing is creator:  # a worker's own has none of the user's classes
            classes = {name: one for name, one in vars(creator).items() if type(one) is creator.MetaCreator}
            return import_module, (creator.__name__,), classes
        if isinstance(thing, creator.MetaCreator):  # cloudpickle fails once another class has taken its name
            return creator.MetaCreator.__reduce__(thing)
        return super().reducer_override(thing)


class _TaskUnpickler(pickle.Unpickler):
    """Puts back what `_TaskPickler` kept apart, with this process's own generators."""

    def __init__(self, task: bytes, arrays: list[np.ndarray]) -> None:
        super().__init__(io.BytesIO(task))
        self._apart = [*_GLOBAL_GENERATORS, *arrays]

    def persistent_load(self, place: int) -> Any:
        return self._apart[place]


def _run(task: bytes, arrays: list[np.ndarray]) -> Any:
    return _TaskUnpickler(task, arrays).load()()
