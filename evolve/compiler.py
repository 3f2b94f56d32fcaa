"""How numba compiles a kernel: once on a machine, and together with all the kernels that it calls.

This module alone extends numba's private classes, which is why pyproject.toml caps numba's version.
"""

import inspect
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock
from numba.core import compiler, event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.extending import intrinsic

from evolve.compiling_notice import give_notice
from evolve.fingerprint import fingerprint

_LONGEST_WAIT = 120  # seconds, for a process that is compiling the same kernel, and may have been suspended
_OPTIONS: dict[str, Any] = {
    "nopython": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,  # a wrapper for C only slows compiling
    # A subroutine would otherwise take these from whichever kernel called it first.
    "_nrt": True,
    "fastmath": False,
    "forceinline": False,
}


class CachedFunction(CPUDispatcher):
    """A kernel as Python calls it."""

    def __init__(self, function: Callable[..., Any], options: Mapping[str, Any]) -> None:
        super().__init__(function, targetoptions=_OPTIONS | dict(options))
        with suppress(RuntimeError):  # raised when no cache folder is writable
            self._cache = _Cache(self)

    @property
    def awaits_compiling(self) -> bool:
        """Whether it can be cached on disk, and is not yet."""
        return isinstance(self._cache, _Cache) and not self._cache.holds_any()

    def compile(self, sig: Any) -> Any:
        with global_compiler_lock, ExitStack() as stack:
            if not isinstance(self._cache, _Cache):
                give_notice(is_kept=False)
            elif not self._cache.holds(sig):
                give_notice()
                stack.enter_context(self._cache.locked(sig))
            return super().compile(sig)


class CompilingTime(event.Listener):
    """This thread's CPU time under numba's compiler lock, which is taken again while it is held."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._thread = threading.get_ident()  # numba tells every listener about every thread
        self._starts: list[float] = []

    def counted(self) -> AbstractContextManager[None]:
        return event.install_listener("numba:compiler_lock", self)

    def on_start(self, event: object) -> None:
        if threading.get_ident() == self._thread:
            self._starts.append(time.thread_time())

    def on_end(self, event: object) -> None:
        if threading.get_ident() == self._thread and self._starts:
            start = self._starts.pop()
            if not self._starts:
                self.seconds += time.thread_time() - start


def subroutine_type(function: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    """A kernel as another kernel calls it.

    numba would optimise it and make its machine code, and then do both again as a part of each caller, and of
    that caller's callers. Here only the outermost kernel is optimised.
    """

    @cache
    def lowered(*types: Any) -> Any:
        flags: Any = compiler.Flags()
        cpu_target.options.parse_as_flags(flags, _OPTIONS | dict(options))
        flags.no_compile = flags.no_cpython_wrapper = True
        contexts = cpu_target.typing_context, cpu_target.target_context
        library = _Unoptimised(cpu_target.target_context.codegen(), function.__qualname__)
        return compiler.compile_extra(*contexts, function, types, None, flags, {}, library)

    def call(_: Any, *types: Any) -> Any:
        callee = lowered(*map(numba.types.unliteral, types))  # or each constant argument would get a copy

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            context.add_linking_libs([callee.library])
            return context.call_internal(builder, callee.fndesc, signature, arguments)

        return callee.signature, generate

    context = inspect.Parameter("typing_context", inspect.Parameter.POSITIONAL_OR_KEYWORD)
    parameters = inspect.signature(function).parameters.values()
    call.__signature__ = inspect.Signature([context, *parameters])  # type: ignore[attr-defined]
    call.__name__ = function.__name__  # for numba's error messages
    registered = intrinsic(call)
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(registered)


class _Unoptimised(JITCodeLibrary):
    """Code that is only ever linked into other code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Cache(FunctionCache):
    """Compiled kernels on disk. numba's own cache watches only one file, and lets processes overwrite entries.

    Here each signature has files of its own, named by all the code and constants that the kernel reaches.
    So nothing stale can be loaded, even on a file system that has no locks.
    """

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self._compiled = compiled

    def holds_any(self) -> bool:
        return any(Path(self.cache_path).glob(f"{self._stem}-*.nbc"))

    def holds(self, sig: Any) -> bool:
        return Path(self.cache_path, f"{self._file_name(sig)}.nbi").exists()

    @contextmanager
    def locked(self, sig: Any) -> Iterator[None]:
        """So that one process compiles, and the others wait and load its result."""
        lock = FileLock(Path(self.cache_path, f"{self._file_name(sig)}.lock"), _LONGEST_WAIT)
        with ExitStack() as stack:
            with suppress(OSError, NotImplementedError):  # without the lock, both processes compile
                stack.enter_context(lock)
            yield

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        self._choose_files(sig)
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # whatever unpickling a damaged file raises; the kernel is compiled again
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        self._choose_files(sig)
        with suppress(OSError):  # a full disk costs only another compilation
            self.flush()  # numba would read the old index first, which may be the damaged file
            super().save_overload(sig, data)

    @cached_property
    def _stem(self) -> str:
        return f"{self._compiled.__name__}-{fingerprint(self._compiled)}"

    def _file_name(self, signature: Any) -> str:
        machine = numba.__version__, self._compiled.targetctx.codegen().magic_tuple()
        return f"{self._stem}-{fingerprint(str(signature), list(_fields(signature)), machine)}"

    def _choose_files(self, signature: Any) -> None:
        name = self._file_name(signature)
        self._cache_file = IndexDataCacheFile(self.cache_path, name, name)


def _fields(types: Any) -> Iterator[tuple[str, ...]]:
    """Compiled code reads a named tuple by position, and its type's name does not show the fields' order."""
    for kind in types:
        if isinstance(kind, numba.types.BaseTuple):
            yield getattr(kind, "fields", ())
            yield from _fields(kind)
