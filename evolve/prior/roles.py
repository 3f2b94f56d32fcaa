"""Roles: what a symbol is to a prior, in whatever language it stands.

A function's role is its usual name. A number's is its value, or `<constant>` if it is ephemeral. Any
other terminal is a variable, and its role is a class, named in angle brackets.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import pi

from evolve.programs.language import CONSTANT, Language, Symbol
from evolve.programs.synonyms import protected_name
from evolve.programs.syntax import NUMBER

Roles = dict[Symbol, tuple[str, ...]]  # those that each symbol may play: none if the prior has not seen it

_NAMED_NUMBERS = {"true": 1, "false": 0, "pi": pi}


def is_variable(symbol: Symbol) -> bool:
    return not symbol.arity and not (
        NUMBER.fullmatch(symbol.name)
        or symbol.name.lower() in _NAMED_NUMBERS
        or symbol.name.startswith(CONSTANT.name)
    )


def own_role(symbol: Symbol) -> str:
    """The role of a function or a number: `protectedDiv` is `%`, and `1.0` is `1`."""
    if symbol.name.startswith(CONSTANT.name):
        return CONSTANT.name
    if not symbol.arity:
        return f"{float(_NAMED_NUMBERS.get(symbol.name.lower(), symbol.name)):.6g}"
    if NUMBER.fullmatch(symbol.name):
        return f"{symbol.name}()"  # apart from the number's own role
    usual = protected_name(symbol.name)
    return "neg" if (usual, symbol.arity) == ("-", 1) else usual


def stem(name: str) -> str:
    """A variable's name without its number or case: `D3` and `d[0]` are both `d`."""
    return re.sub(r"[\W_]*\d[\W\d_]*$", "", name).lower()


def by_stem(names: Iterable[str]) -> dict[str, list[str]]:
    """Variables by their stems."""
    found = defaultdict(list)
    for name in names:
        found[stem(name)].append(name)
    return dict(found)


def roles_in(
    language: Language,
    functions: Collection[str],
    numbers: Collection[str],
    classes: Mapping[str, Sequence[str]],
    stated: Mapping[str, str],
) -> Roles:
    """Give each symbol of a language its roles, out of a prior's functions, numbers and classes."""
    variables = [symbol.name for symbol in language.symbols if is_variable(symbol)]
    classes_of = _classes_of(variables, classes)
    present = {own_role(symbol) for symbol in language.symbols if not is_variable(symbol)}
    spare_numbers = tuple(number for number in numbers if number not in present)
    roles: Roles = {}
    for symbol in language.symbols:
        known = functions if symbol.arity else [*numbers, *classes]
        if stated.get(symbol.name) in known:
            roles[symbol] = (stated[symbol.name],)
        elif is_variable(symbol):
            roles[symbol] = classes_of[symbol.name]
        elif own_role(symbol) in known:
            roles[symbol] = (own_role(symbol),)
        else:
            roles[symbol] = () if symbol.arity else spare_numbers
    return roles


def _classes_of(variables: Sequence[str], classes: Mapping[str, Sequence[str]]) -> dict[str, tuple[str, ...]]:
    """By name, else by stem, else by the sizes of the groups. A variable that none of these places is in all."""
    found = {}
    for name in variables:
        named = [role for role, members in classes.items() if name in members]
        found[name] = tuple(
            named or (role for role, members in classes.items() if _shares_stem(name, members))
        )
    unplaced = sorted(by_stem(name for name in variables if not found[name]).values(), key=len)
    vacant = sorted(
        classes.keys() - set().union(*found.values()), key=lambda role: (len(classes[role]), role)
    )
    can_be_paired = len(unplaced) == len(vacant) == len({len(classes[role]) for role in vacant})
    if can_be_paired and len(set(map(len, unplaced))) == len(unplaced):
        for group, role in zip(unplaced, vacant, strict=True):
            found |= dict.fromkeys(group, (role,))
    return {name: roles or tuple(classes) for name, roles in found.items()}


def _shares_stem(name: str, members: Sequence[str]) -> bool:
    """`addr2` goes with `a0`, but `rho` does not go with `r`: only numbered names are shortened at will."""
    own = stem(name)
    for member in members:
        other = stem(member)
        both_numbered = own != name.lower() and other != member.lower()
        if own == other or (
            both_numbered and own and other and (own.startswith(other) or other.startswith(own))
        ):
            return True
    return False
