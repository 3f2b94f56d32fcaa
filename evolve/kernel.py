"""The decorators of every hot loop. numba is slow to import, so it waits until one of them is called."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class Kernel:
    """A function that is compiled on its first call, from Python or from another kernel."""

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self.function = function
        self.options = options  # numba's

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.compiled(*arguments, **named)

    @cached_property
    def compiled(self) -> Any:
        from evolve.compiler import CachedFunction

        return CachedFunction(self.function, self.options)

    @cached_property
    def _numba_type_(self) -> Any:
        """What numba takes this object for, when it compiles a caller."""
        from evolve.compiler import subroutine_type

        return subroutine_type(self.function, self.options)


def kernel(function: Function) -> Function:
    """Compile on first call, and cache on disk where a folder is writable.

    It sets no fastmath option, because evolved programs give NaN and infinity.
    """
    return cast(Function, Kernel(function))


def inline(function: Function) -> Function:
    """For the small steps of a kernel's inner loop, which must not allocate or return arrays.

    An ordinary kernel counts references to its array arguments, and that can cost more than its body.
    """
    return cast(Function, Kernel(function, _nrt=False, forceinline=True))


def in_any_order(function: Function) -> Function:
    """For a kernel whose sums may be vectorised.

    That leaves NaN and infinity alone, but lets the last digits differ between processors.
    """
    return cast(Function, Kernel(function, fastmath={"reassoc"}))


def uncompiled(function: Function) -> Function:
    """A kernel as plain Python, for input so small that loading the compiler would take longer."""
    return cast(Function, cast(Kernel, function).function)


def awaits_compiling(function: Callable[..., Any]) -> bool:
    """Whether a kernel can be cached on disk, and is not yet."""
    return cast(Kernel, function).compiled.awaits_compiling
