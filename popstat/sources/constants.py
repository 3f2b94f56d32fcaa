"""Whether the numbers in foreign programs are one symbol or many."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from evolve import CONSTANT, InputError, Language, Population, Symbol
from evolve.errors import check_choice
from evolve.programs.language import MAX_SYMBOLS
from evolve.programs.typechecking import read_types
from evolve.programs.types import Signature, Types
from popstat.sources.spool import Run

FEW = 10  # so few different numbers are a language's terminals, such as 0.1 and 1.0, and not random constants


def name_constants(runs: list[Run], choice: str) -> list[Run]:
    """Make each number a terminal of its own, if `choice` is `distinct`, or is `auto` and there are few."""
    check_choice("treatment of constants", choice, ("auto", "pooled", "distinct"))
    old, values = runs[0][min(runs[0])].language, np.empty(0)
    if choice == "pooled" or old.constant < 0:
        return runs
    for programs in (programs for run in runs for programs in run.values()):
        values = np.union1d(values, programs.constants[programs.symbols == old.constant])
        if choice == "auto" and len(values) > FEW:
            return runs
        if len(values) > MAX_SYMBOLS:
            raise InputError(
                f"the distinct numbers are past the limit of {MAX_SYMBOLS:,} symbols; give --constants pooled"
            )
    numbers = [Symbol(repr(value), 0) for value in values.tolist()]
    kept = [symbol for symbol in old.symbols if symbol != CONSTANT]
    new = Language(tuple(dict.fromkeys([*numbers, *kept])), types=_with_numbers(old, numbers, runs))
    index = {symbol: code for code, symbol in enumerate(new.symbols)}
    codes = np.array([index.get(symbol, 0) for symbol in old.symbols])

    def named(programs: Population) -> Population:
        symbols, is_number = codes[programs.symbols], programs.symbols == old.constant
        symbols[is_number] = np.searchsorted(values, programs.constants[is_number])
        return replace(programs, language=new, symbols=symbols, constants=np.zeros(len(symbols)))

    return [run.changed(named) for run in runs]


def _with_numbers(old: Language, numbers: list[Symbol], runs: list[Run]) -> Types:
    """Each number has those of the ephemeral constant's types that its places show."""
    types = old.types
    pooled = [signature.returns for signature in types.signatures if signature.symbol == CONSTANT]
    places: dict[float, set[str]] = defaultdict(set)  # the types that are wanted where a number stands
    if len(pooled) > 1:
        names = types.wanted(old.symbols)
        for programs in (programs for run in runs for programs in run.values()):
            nodes = programs.symbols == old.constant
            wanted = read_types(programs).wanted[nodes]
            for value, kind in set(zip(programs.constants[nodes].tolist(), wanted.tolist(), strict=True)):
                places[value].add(names[kind])
    named = [
        Signature(number.name, kind)
        for number in numbers
        for kind in _suiting(places[float(number.name)], pooled, types)
    ]
    others = [signature for signature in types.signatures if signature.symbol != CONSTANT]
    return types._replace(signatures=(*others, *named))


def _suiting(places: set[str], kinds: list[str], types: Types) -> list[str]:
    """The widest of the types that fit all these places or, if none does, those that fit any."""
    fitting = [kind for kind in kinds if all(types.fits(kind, place) for place in places)]
    widest = [kind for kind in fitting if not any((kind, other) in types.subtypes for other in fitting)]
    return widest or [kind for kind in kinds if any(types.fits(kind, place) for place in places)] or kinds
