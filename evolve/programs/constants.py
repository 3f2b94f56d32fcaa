"""Ephemeral constants of several types, which samplers draw as one symbol from one range."""

from dataclasses import replace

import numpy as np

from evolve.programs.language import ConstantRange, Language
from evolve.programs.population import Population
from evolve.programs.typechecking import read_types


def with_constants_in_range(programs: Population, language: Language) -> Population:
    """A constant that is in no range of a type that fits its place is brought into the first such range.

    Where all constants are reals of one kind, they may wander out of their range, as in an untyped language.
    """
    ranges = language.ranges_by_type
    if not language.is_typed or (len(ranges) < 2 and not any(own.is_whole for own in ranges)):
        return programs
    nodes = np.flatnonzero(programs.symbols == language.constant)
    wanted, names = read_types(programs).wanted[nodes], language.types.wanted(language.symbols)
    constants, drawn = programs.constants.copy(), programs.constants[nodes]
    is_allowed = np.zeros(len(nodes), bool)
    for own in reversed(ranges):
        fits = np.array([language.types.fits(own.returns, name) for name in names])[wanted]
        wrapped = _wrapped(drawn, own)
        constants[nodes[fits]] = wrapped[fits]
        is_allowed |= fits & (wrapped == drawn)
    constants[nodes[is_allowed]] = drawn[is_allowed]
    return replace(programs, constants=constants)


def with_whole_constants(programs: Population, language: Language) -> Population:
    """Rounded, if the language has only whole ones. Without types, samplers draw reals, which the problem rounds."""
    ranges = language.ranges_by_type
    if not ranges or not all(own.is_whole for own in ranges):
        return programs
    return replace(programs, constants=programs.constants.round() + 0.0)  # no -0.0


def _wrapped(values: np.ndarray, into: ConstantRange) -> np.ndarray:
    """Wrapping round keeps a uniform draw about uniform, whereas clipping would pile it up at the ends."""
    if into.is_whole:
        return into.low + (values.round() - into.low) % (into.high - into.low + 1)
    width = into.high - into.low
    outside = into.low + (values - into.low) % width if width else into.low
    return np.where((into.low <= values) & (values <= into.high), values, outside)
