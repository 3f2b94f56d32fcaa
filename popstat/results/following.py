"""Following any fragment through a study's runs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evolve import InputError, Language, Population, Symbol
from evolve.programs.fragments import HOLE, Fragment
from popstat.evidence.blocks import commutative_names
from popstat.evidence.evaluator import spelt_number
from popstat.evidence.inheritance import carried
from popstat.evidence.logs import Run
from popstat.options import Names

LISTED_SYMBOLS = 20  # in a message


def follow(runs: Sequence[Run], text: str, commutative: Names | None) -> pd.DataFrame:
    """The columns run, generation and share. Every program is counted, copies included."""
    fragment = Fragment.parse(text) if isinstance(text, str) else None
    if fragment is None:
        raise InputError(
            f"cannot read {text!r:.60} as a fragment; write one such as (sin _), where _ is any subtree"
        )
    language = runs[0][max(runs[0])].language
    fragment = Fragment.of(_as_named(symbol, language) for symbol in fragment.nodes())
    assert fragment is not None
    numbers = sorted(set(fragment.nodes()) - {*language.symbols, Symbol(HOLE, 0)})
    commutes = commutative_names(commutative, language.symbols)
    rows = [
        (run, generation, carried(_with_numbers(programs, numbers), [fragment], commutes).mean())
        for run, generations in enumerate(runs)
        for generation, programs in generations.items()
    ]
    return pd.DataFrame(rows, columns=["run", "generation", "share"])


def _as_named(symbol: Symbol, language: Language) -> Symbol:
    """A number is the language's terminal of that value, or else stands for ephemeral constants that have it."""
    if symbol in language.symbols or symbol == (HOLE, 0):
        return symbol
    value = spelt_number(symbol)
    for own in language.symbols:
        if spelt_number(own) == value:
            return own
    if language.constant >= 0 and not np.isnan(value):
        return Symbol(repr(value), 0)
    known = ", ".join(str(Fragment(own, (None,) * own.arity)) for own in language.symbols[:LISTED_SYMBOLS])
    lacked = Fragment(symbol, (None,) * symbol.arity)
    raise InputError(f"the programs have no symbol {lacked}; theirs include {known}")


def _with_numbers(programs: Population, numbers: list[Symbol]) -> Population:
    """The ephemeral constants that have one of these values become that symbol."""
    language, symbols = programs.language, programs.symbols.copy()
    for code, number in enumerate(numbers, len(language)):
        symbols[(programs.symbols == language.constant) & (programs.constants == spelt_number(number))] = code
    return replace(programs, language=Language((*language.symbols, *numbers)), symbols=symbols)
