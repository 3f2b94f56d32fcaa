"""The decorator that compiles every hot loop."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from evolve.fingerprint import fingerprint

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}  # a wrapper for C only slows compiling


def kernel(function: Function) -> Function:
    """Compile on first call, and cache on disk where a folder is writable.

    It sets no fastmath option, because evolved programs give NaN and infinity. A few sums are compiled apart with
    the one option `reassoc`, which leaves those values alone, but lets the last digits differ between processors.
    """
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # raised when no cache folder is writable
        compiled._cache = _Cache(compiled)
    return compiled


def inline(function: Function) -> Function:
    """For the small steps of a kernel's inner loop, which must not allocate or return arrays.

    An ordinary kernel counts references to its array arguments, and that can cost more than its body.
    """
    compiled: Any = numba.njit(**_OPTIONS, _nrt=False, forceinline=True)(function)  # type: ignore[call-overload]
    return compiled


def awaits_compiling(compiled: Any) -> bool:
    """Whether a kernel can be cached on disk, and is not yet."""
    cache = getattr(compiled, "_cache", None)
    return isinstance(cache, _Cache) and not any(Path(cache.cache_path).glob(f"{cache.stem}-*.nbc"))


class _Cache(FunctionCache):
    """Compiled kernels on disk. numba's own cache watches only one file, and lets processes overwrite entries.

    Here each signature has files of its own, named by all the code and constants that the kernel reaches.
    Nothing stale can be loaded, and no lock is needed, which some file systems lack.
    """

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self._compiled = compiled

    @property
    def stem(self) -> str:
        return f"{self._compiled.__name__}-{fingerprint(self._compiled)}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._choose_files(sig, target_context.codegen())
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # whatever unpickling a damaged file raises; the kernel is compiled again
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        self._choose_files(sig, data.codegen)
        with suppress(OSError):  # a full disk costs only another compilation
            self.flush()  # numba would read the old index first, which may be the damaged file
            super().save_overload(sig, data)

    def _choose_files(self, signature: Any, codegen: Any) -> None:
        machine = numba.__version__, codegen.magic_tuple()
        variant = fingerprint(str(signature), list(_fields(signature)), machine)
        self._cache_file = IndexDataCacheFile(self.cache_path, f"{self.stem}-{variant}", variant)


def _fields(types: Any) -> Iterator[tuple[str, ...]]:
    """Compiled code reads a named tuple by position, and its type's name does not show the fields' order."""
    for kind in types:
        if isinstance(kind, numba.types.BaseTuple):
            yield getattr(kind, "fields", ())
            yield from _fields(kind)
