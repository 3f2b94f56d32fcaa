"""A set of functions as a user writes it: names, import paths and numpy functions."""

from collections.abc import Iterable, Mapping
from pkgutil import resolve_name

from evolve.errors import InputError, check_choice
from evolve.programs.definitions import Definition
from evolve.programs.interpreter import FUNCTIONS
from evolve.programs.synonyms import protected_name

Functions = str | Iterable[str | Definition] | Mapping[str, int | Definition]

_FROM_NUMPY = {
    f"{prefix}{name}": f"numpy.a{name}" for name in ("sin", "cos", "tan") for prefix in ("a", "arc")
}


def function_set(functions: Functions) -> dict[str, int | Definition]:
    """What `Language.of` takes: each name with its arity, or with its definition.

    Args:
        functions: Text such as `"+,-,*,/,mymodule.gauss"`, a list of such texts and of numpy functions, or
            a mapping from names to arities and numpy functions.
    """
    if isinstance(functions, Mapping):
        return dict(functions)
    found: list[tuple[str, int | Definition]] = []
    for given in [functions] if isinstance(functions, str) or callable(functions) else functions:
        if callable(given):
            found.append(_named(given))
        else:
            found += [_found(name.strip()) for name in str(given).split(",") if name.strip()]
    chosen = dict(found)
    for name, meaning in found:
        if chosen[name] is not meaning:
            raise InputError(f"two different functions are called {name!r}")
    return chosen


def _found(name: str) -> tuple[str, int | Definition]:
    name = _FROM_NUMPY.get(name.lower(), name)
    if "." not in name:
        spelt = protected_name(name)
        check_choice("function", spelt if spelt in FUNCTIONS else name.lower(), FUNCTIONS)
        return spelt, FUNCTIONS[spelt]
    try:
        definition = resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import the function {name!r}: {error}") from None
    if not callable(definition):
        raise InputError(f"{name} is not a function")
    return name.rpartition(".")[2], definition


def _named(definition: Definition) -> tuple[str, Definition]:
    name = getattr(definition, "__name__", "")
    if not name.isidentifier():
        raise InputError(
            "a function has no name; define it with def, or give a mapping such as {'gauss': ...}"
        )
    return name, definition
