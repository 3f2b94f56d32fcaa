"""Kernels trust their arrays, so programs from other people's code are checked once, on the way in."""

import numpy as np

from evolve.errors import InputError
from evolve.kernel import kernel, uncompiled
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import NO_PARENT, Population
from evolve.programs.typechecking import is_well_typed


def checked(programs: Population, are_few: bool = False) -> Population:
    """If the programs `are_few`, it does without the compiler."""
    are_whole = uncompiled(_whole) if are_few else _whole
    symbols, offsets = programs.symbols, programs.offsets
    if not len(symbols) == len(programs.constants) == offsets[-1] or offsets[0] or (programs.sizes < 0).any():
        raise InputError(f"the programs' sizes and constants do not match their {len(symbols):,} symbols")
    if len(symbols) and not 0 <= symbols.min() <= symbols.max() < len(programs.language):
        raise InputError(f"a symbol is not an index into the language's {len(programs.language)} symbols")
    if not are_whole(symbols, offsets, programs.language.arities):
        raise InputError("a program is not one whole tree: it has too many or too few nodes")
    return programs


def is_allowed(programs: Population, limits: Limits) -> np.ndarray:
    """Whether each program keeps the limits and the types."""
    return (programs.heights <= limits.height) & (programs.sizes <= limits.size) & is_well_typed(programs)


def usable(given: Population | None, language: Language, limits: Limits) -> Population:
    """Of the programs in a sampler's setting, those that it could have made itself, in its language."""
    if given is None:
        return Population.of(language, [], [])
    programs = checked(given).translated(language)
    return programs.take((programs.sizes > 0) & is_allowed(programs, limits))


@kernel
def _whole(symbols: np.ndarray, offsets: np.ndarray, arities: np.ndarray) -> bool:
    for program in range(len(offsets) - 1):
        owed = int(offsets[program + 1] > offsets[program])  # nodes still to come
        for node in range(offsets[program], offsets[program + 1]):
            if not owed:
                return False
            owed += arities[symbols[node]] - 1
        if owed:
            return False
    return True


def check_parents(programs: Population, generation: int, before: int) -> None:
    """`before` is the number of programs in the generation before."""
    for name, column in (("parent", programs.parents), ("donor", programs.donors)):
        if column is not None and len(wrong := np.flatnonzero((column < NO_PARENT) | (column >= before))):
            raise InputError(
                f"program {wrong[0]} of generation {generation} has the {name} {column[wrong[0]]}, but the "
                f"generation before has {before:,} programs; give whole generations, or their without_parents()"
            )
