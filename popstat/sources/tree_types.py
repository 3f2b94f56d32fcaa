"""Individuals of several trees as typed programs, so that whatever keeps to types keeps each tree to its set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

from evolve import Language, Symbol
from evolve.programs.types import Signature, Types
from popstat.sources.listing import TREES, one_tree, tree_counts
from popstat.sources.spool import Run

INDIVIDUAL = "individual"  # the type of the root over several trees


def language_of_trees(languages: Sequence[Language]) -> Language:
    """Its programs have a tree of each language, under one root. Each language's types are its own."""
    identities = list(map(id, languages))  # equal languages may still differ in their constants
    parts = [_in_tree(own, identities.index(id(own))) for own in languages]
    root = Signature(TREES, INDIVIDUAL, tuple(part.types.root for part in parts))
    symbols = dict.fromkeys(chain([Symbol(TREES, len(parts))], *(part.symbols for part in parts)))
    signatures = dict.fromkeys(chain([root], *(part.types.signatures for part in parts)))
    subtypes = list(dict.fromkeys(chain(*(part.types.subtypes for part in parts))))
    ranges = tuple(chain(*(part.ranges_by_type for part in parts)))
    return Language(tuple(symbols), types=Types(signatures, INDIVIDUAL, subtypes), ranges_by_type=ranges)


def typed_by_tree(runs: list[Run]) -> list[Run]:
    """Runs do not show their primitive sets, so a tree's set is taken to be the symbols that it ever has."""
    language = runs[0][min(runs[0])].language
    roots = [symbol for symbol in language.symbols if symbol.name == TREES]
    if len(roots) != 1:
        return runs
    used: list[set[int]] = [set() for _ in range(roots[0].arity)]
    for programs in (programs for run in runs for programs in run.values()):
        if tree_counts(programs) != [len(used)]:
            return runs
        for tree, codes in enumerate(used):
            codes.update(one_tree(programs, tree).symbols.tolist())
    if all(codes == used[0] for codes in used):
        return runs
    sets = [tuple(language.symbols[code] for code in sorted(codes)) for codes in used]
    types = language_of_trees([Language(own, types=language.types.among(own)) for own in sets]).types
    typed = replace(language, types=types)
    return [run.changed(partial(replace, language=typed)) for run in runs]


def _in_tree(language: Language, tree: int) -> Language:
    """The same language, with the tree's number in the name of every type."""

    def named(kind: str) -> str:
        return f"{kind} in tree {tree}" if kind else f"tree {tree}"

    types = language.types
    signatures = [
        Signature(name, named(returns), tuple(map(named, takes)))
        for name, returns, takes in chain(*types.of_symbols(language.symbols))
    ]
    subtypes = [tuple(map(named, pair)) for pair in types.subtypes]
    ranges = tuple(one._replace(returns=named(one.returns)) for one in language.ranges_by_type)
    return replace(language, types=Types(signatures, named(types.root), subtypes), ranges_by_type=ranges)
