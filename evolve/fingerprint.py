"""A fingerprint of objects together with all the code and data that they reach.

It decides whether a stored run or a compiled kernel is still current. It reads live objects and not source
files, so it sees a class typed in a notebook, and is blind to comments and layout.
"""

import copyreg
import dis
import hashlib
import io
import json
import random
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, cached_property
from importlib.abc import SourceLoader
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.extending import intrinsic

_BUNDLED = ("evolve", "popstat")
_ATOMS = {type(None), bool, int, float, complex, str, bytes, type(...)}
_SHARED = (tuple, frozenset, CodeType)  # Python shares equal ones at will
# Their state is noise or bookkeeping, and differs between two commands that are the same.
_STATELESS = (
    random.Random,
    np.random.RandomState,
    type(threading.Lock()),
    type(threading.RLock()),
    ContextVar,
)
_WRAPPERS: Any = (type(cache(len)), type(intrinsic(lambda _: None)))  # they add nothing to a function
_DISPLAYS = ("plot", "_repr_html_")  # ours change no run, and would bring in matplotlib's version
_LOCKING = "filelock"  # the compiler's lock changes no result, so an upgrade must not outdate stored runs
_LOAD_NAME, _LOAD_GLOBAL, _IMPORT_NAME = (
    dis.opmap[name] for name in ("LOAD_NAME", "LOAD_GLOBAL", "IMPORT_NAME")
)
_ANNOTATORS = ("__annotate__", "__annotate_func__")  # a class's annotations, from Python 3.14 on
_LARGEST_TYPED_SEED = 2**64  # the system's entropy has 128 bits


class UnknowableError(Exception):
    """An object holds something that cannot be looked into, such as a generator or a connection."""


class _Import(NamedTuple):
    """An import statement in a function's code."""

    module: str
    members: tuple[str, ...] | None
    level: int  # the dots of a relative import


def fingerprint(*things: Any) -> str:
    """Sixteen hexadecimal digits, the same in every process, that change when `things` could act otherwise.

    Libraries count by their versions, and are not looked into.

    Raises:
        UnknowableError: Some part cannot be looked into.
    """
    try:
        return _fingerprint(things)
    except RecursionError:
        raise UnknowableError("a set whose members refer back to it") from None


def data_fingerprint(parts: Iterable[str | bytes]) -> str:
    """Sixteen hexadecimal digits for plain data, which stay the same in every version of Python and of popstat."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part.encode() if isinstance(part, str) else part)
    return digest.hexdigest()[:16]


def _fingerprint(root: Any) -> str:
    words = [sys.implementation.cache_tag]
    seen: dict[int, tuple[str, Any]] = {}  # holds each object, so that its id is not used again
    pending = [root]
    while pending:
        thing = pending.pop()
        if met := seen.get(id(thing)):
            words.append(met[0])
        elif (kind := type(thing)) is bytes:
            words.append(hashlib.sha256(thing).hexdigest())
        elif kind in _ATOMS:
            words.append(repr(thing))
        else:
            if not isinstance(thing, _SHARED):
                seen[id(thing)] = f"again {len(seen)}", thing
            parts = list(_parts(thing))
            words.append(f"{kind.__name__} {len(parts)}")
            pending += parts
    return data_fingerprint(["\n".join(words)])


def _parts(thing: Any) -> Iterable[Any]:
    match thing:
        case FunctionType():
            return _function(thing)
        case tuple() | list() if type(thing) in (tuple, list):
            return thing
        case dict({"__builtins__": None}):  # a DEAP set's names, where `compileADF` leaves its last ADFs
            return [item for item in thing.items() if not _is_compiled_by_deap(item[1])]
        case dict() | MappingProxyType() if type(thing) in (dict, MappingProxyType):
            return thing.items()
        case set() | frozenset():
            return sorted(map(_fingerprint, thing))
        case np.ndarray() if type(thing) is np.ndarray:
            cells = thing.tolist() if thing.dtype.hasobject else thing.tobytes()
            return str(thing.dtype), thing.shape, cells
        case np.random.Generator():
            entropy = getattr(thing.bit_generator.seed_seq, "entropy", 0)
            return [entropy] if np.max(entropy) < _LARGEST_TYPED_SEED else []
        case CodeType():
            return [_code_fingerprint(thing)]
        case type():
            return _class(thing)
        case ModuleType():
            return _module(thing)
        case Dispatcher():
            return thing.py_func, thing.targetoptions
        case MethodType():
            return thing.__func__, thing.__self__
        case property():
            return thing.fget, thing.fset
        case cached_property():
            return [thing.func]
        case staticmethod() | classmethod():
            return [thing.__func__]
        case io.IOBase() if thing.closed or thing.writable():  # a log
            return []
    if isinstance(thing, _WRAPPERS):
        return [thing.__wrapped__]
    return [] if isinstance(thing, _STATELESS) else _state(thing)


@cache
def _code_fingerprint(code: CodeType) -> str:
    """Code never changes, and its names and constants are most of what a fingerprint reaches."""
    return _fingerprint(
        (code.co_code, code.co_consts, code.co_names, code.co_varnames, code.co_exceptiontable)
    )


def _is_compiled_by_deap(thing: Any) -> bool:
    return isinstance(thing, FunctionType) and thing.__globals__.get("__builtins__", {}) is None


def _function(function: FunctionType) -> Iterator[Any]:
    module = function.__globals__.get("__name__")
    yield f"{module} {function.__qualname__}"
    for cell in function.__closure__ or ():  # a library's decorator holds the user's function here
        with suppress(ValueError):  # not filled yet
            yield cell.cell_contents
    if _is_library(module):
        yield _release(module)
        return
    yield _code_fingerprint(function.__code__)
    if any(settings := (function.__defaults__, function.__kwdefaults__, vars(function))):
        yield settings
    loaded, imported, attributes = _names(function.__code__)
    used = [function.__globals__[name] for name in loaded if name in function.__globals__]
    if _package(module) in _BUNDLED:  # we put off an import only because it is slow
        used += map(_import_fingerprint, imported)
    else:
        used += _imported(imported, function.__globals__)
    for value in used:
        if isinstance(value, ModuleType):
            yield from _reached(value, attributes)
        else:
            yield value


def _imported(imports: Iterable[_Import], namespace: dict[str, Any]) -> list[ModuleType]:
    """The modules that a function's import statements give when it runs."""
    found = []
    for module, members, level in imports:
        try:
            found.append(__import__(module, namespace, None, members or (), level))
        except ImportError:  # an optional one
            continue
        except Exception as error:  # whatever a stranger's module raises
            raise UnknowableError(f"an import of {module} that fails here ({error!r})") from None
    return found


@cache
def _import_fingerprint(statement: _Import) -> str:
    """What an import leads to, found without making it: the code of our modules, and libraries' versions."""
    found: dict[str, Any] = {}
    pending = [statement]
    while pending:
        module, members, _ = pending.pop()
        if (package := _package(module)) not in _BUNDLED:
            if package not in found and package != _LOCKING:
                found[package] = [release.version for release in distributions(name=package)]
        elif (spec := find_spec(module)) and isinstance(spec.loader, SourceLoader):
            if spec.submodule_search_locations:  # a package's members may be modules
                pending += [_Import(f"{module}.{member}", None, 0) for member in members or ()]
            if module not in found:
                found[module] = code = spec.loader.get_code(module)
                pending += _names(code)[1]
    return _fingerprint(sorted(found.items()))


def _reached(module: ModuleType, attributes: frozenset[str]) -> Iterator[Any]:
    """A module and, if it is ours or the user's, those of its members that the code names."""
    pending: list[Any] = [module]
    seen = set()
    while pending:
        yield (value := pending.pop())
        if isinstance(value, ModuleType) and value not in seen and not _is_library(value.__name__):
            seen.add(value)
            names = [name for name in sorted(attributes) if not name.startswith("__")]
            # Not `vars`, which lacks the members that are imported on use.
            pending += [getattr(value, name) for name in names if hasattr(value, name)]


def _class(cls: type) -> Iterator[Any]:
    yield cls.__module__, cls.__qualname__
    is_made_on_request = _package(type(cls).__module__) == "deap"  # the user's individuals and constants
    if _is_library(cls.__module__) and not is_made_on_request:
        yield _release(cls.__module__)
        return
    yield cls.__bases__
    for name, member in sorted(vars(cls).items()):
        is_pythons_own = name.startswith(("__", "_abc_")) and not callable(member)
        is_display = name in _DISPLAYS and _package(cls.__module__) in _BUNDLED
        if not is_pythons_own and not is_display and name not in _ANNOTATORS:
            yield name, member


def _module(module: ModuleType) -> Iterator[Any]:
    yield module.__name__
    if _is_library(module.__name__):
        yield _release(module.__name__)
    elif _package(module.__name__) not in _BUNDLED:  # a user's code may pick any member with getattr
        for name, member in sorted(vars(module).items()):
            if not name.startswith("__") and not isinstance(member, ModuleType):
                yield name, member


def _is_library(module: str | None) -> bool:
    package = _package(module)
    if package in sys.stdlib_module_names:
        return True
    if package in _BUNDLED:
        return False
    if package == "__main__":  # the user's, also where an installed program runs their script
        return False
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    is_installed = "site-packages" in file or "dist-packages" in file
    return is_installed and package not in _installed_from_source()


@cache
def _installed_from_source() -> set[str]:
    """Packages installed from a folder or a repository, as users install their own, often under one version."""
    packages = set()
    for distribution in distributions():
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if origin.keys() & {"dir_info", "vcs_info"} and "conda" not in (
            distribution.read_text("INSTALLER") or ""
        ):
            packages |= {file.parts[0].removesuffix(".py") for file in distribution.files or ()}
    return packages


def _state(thing: Any) -> list[Any]:
    """What pickle would store, less the values that a `cached_property` has filled in."""
    reducer = copyreg.dispatch_table.get(type(thing))
    try:
        reduced: Any = reducer(thing) if reducer else thing.__reduce_ex__(4)
    except Exception:  # whatever a stranger's class raises
        if callable(thing) and hasattr(thing, "__name__"):  # a routine compiled from C or Fortran
            return [thing.__name__]
        raise UnknowableError(f"an object of the type {type(thing).__name__}") from None
    if isinstance(reduced, str):  # pickled by its name
        return [reduced, getattr(thing, "__wrapped__", None)]
    maker, arguments, state, items, entries = (*reduced, None, None, None)[:5]
    if isinstance(state, dict):
        state = {
            name: value
            for name, value in state.items()
            if not isinstance(getattr(type(thing), str(name), None), cached_property)
        }
    return [maker, arguments, state or None, list(items or ()), list(entries or ())]


@cache
def _names(code: CodeType) -> tuple[list[str], list[_Import], frozenset[str]]:
    """The globals that some code loads, the modules that it imports, and every name that it uses."""
    loaded, imported = [], []
    for operation, argument in _instructions(code):
        if operation == _LOAD_NAME:
            loaded.append(code.co_names[argument])
        elif operation == _LOAD_GLOBAL:
            loaded.append(code.co_names[argument >> 1])  # the last bit is a flag
    if _IMPORT_NAME in code.co_code[::2]:
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        imported = [
            _Import(step.argval, members.argval, level.argval)
            for level, members, step in zip(steps, steps[1:], steps[2:], strict=False)
            if step.opcode == _IMPORT_NAME
        ]
    used = frozenset(code.co_names)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            inner_loaded, inner_imported, inner_used = _names(inner)
            loaded += inner_loaded
            imported += inner_imported
            used |= inner_used
    return list(dict.fromkeys(loaded)), imported, used


def _instructions(code: CodeType) -> Iterator[tuple[int, int]]:
    """Each operation with its argument. With `dis`, every command would take most of a second longer."""
    high = 0
    for operation, low in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        if operation == dis.EXTENDED_ARG:
            high = (high | low) << 8
        else:
            yield operation, high | low
            high = 0


@cache
def _release(module: str) -> str:
    """A library's version and a hash of the module's file, which shows a change that kept the version."""
    if _package(module) in sys.stdlib_module_names:
        return ""
    version = getattr(sys.modules.get(_package(module)), "__version__", "")
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    source = file.read_bytes() if file.suffix == ".py" and file.is_file() else b""
    return f"{version} {hashlib.sha256(source).hexdigest()}"


def _package(module: object) -> str:
    return str(module).partition(".")[0]
