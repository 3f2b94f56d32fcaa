"""A prior placed on one language, as the arrays that kernels read."""

from typing import NamedTuple

import numpy as np

from evolve.counts.contexts import ContextTrie
from evolve.kernel import inline
from evolve.prior.conditional import FACTS, HEADROOM
from evolve.prior.model import BRANCHES, TIGHT_HEIGHT, Prior
from evolve.prior.roles import is_variable
from evolve.prior.templates import Productions
from evolve.programs.context import MAX_LEVEL, read_context
from evolve.programs.index import AT_DEPTH, NONE
from evolve.programs.language import Language
from evolve.programs.types import TypeTable


class ChanceTable(NamedTuple):
    """A `Conditional` for kernels. A node's chances are `chances[find_cell(trie, facts)]`."""

    trie: ContextTrie
    chances: np.ndarray  # [cell, outcome]


class PlacedPrior(NamedTuple):
    """A prior in the symbols of one language, under one limit on height."""

    arities: np.ndarray
    types: TypeTable
    fits: np.ndarray  # [type, symbol]: whether any of its signatures may stand where that type is wanted
    roles: np.ndarray  # each symbol's as a relative; if it has several or none, one that no context has
    plays: np.ndarray  # [role, symbol]: the symbol's share of the role
    classes: np.ndarray  # variables of the same roles share a number; other symbols have NONE
    novelty: np.ndarray
    branching: ChanceTable
    symbols: ChanceTable  # its outcomes are the language's symbols; functions and terminals each sum to 1
    settled_branching: ChanceTable  # these two do without `unused`, which a finished program's nodes lack
    settled_symbols: ChanceTable
    productions: Productions
    max_height: int

    @classmethod
    def of(cls, prior: Prior, language: Language, max_height: int) -> "PlacedPrior":
        facts = set(FACTS) if max_height <= TIGHT_HEIGHT else set(FACTS) - {"headroom"}
        roles, names = prior.roles(language), prior.role_names
        plays = np.array([[(name in own) / max(len(own), 1) for own in roles.values()] for name in names])
        plays = plays.reshape(len(names), len(language))
        plays *= [prior.weights.get(symbol.name, 1.0) for symbol in language.symbols]
        plays /= plays.sum(axis=1, keepdims=True).clip(min=1e-300)

        def branching(known: set[str]) -> ChanceTable:
            counts, chances = prior.branching.given(known).coded([BRANCHES], names)
            return ChanceTable(counts.trie, chances)

        def symbols(known: set[str]) -> ChanceTable:
            counts, by_role = prior.symbols.given(known).coded([prior.functions, prior.terminals], names)
            return ChanceTable(counts.trie, _by_symbol(by_role @ plays, plays.sum(axis=0) > 0, language))

        groups = list(dict.fromkeys(roles.values()))
        novelty = {role: found.novelty for role, found in prior.classes.items()}
        as_relatives = [names.index(own[0]) if len(own) == 1 else len(names) for own in roles.values()]
        classes = [groups.index(own) if is_variable(symbol) else NONE for symbol, own in roles.items()]
        novelties = [min((novelty.get(role, 1.0) for role in own), default=1.0) for own in roles.values()]
        types = language.type_table
        fits = np.zeros((len(types.fits), len(language)), bool)
        np.logical_or.at(fits.T, types.symbols, types.fits.T)
        return cls(
            arities=language.arities,
            types=types,
            fits=fits,
            roles=np.array(as_relatives, np.int16),
            plays=plays,
            classes=np.array(classes),
            novelty=np.array(novelties, np.float64),
            branching=branching(facts),
            symbols=symbols(facts),
            settled_branching=branching(facts - {"unused"}),
            settled_symbols=symbols(facts - {"unused"}),
            productions=Productions.of(prior, roles),
            max_height=max_height,
        )


@inline
def read_facts(node: int, roles: np.ndarray, links: np.ndarray, max_height: int, facts: np.ndarray) -> None:
    """Fill in all of a node's FACTS but `unused`."""
    read_context(node, roles, links, facts)
    facts[HEADROOM] = min(max(max_height - links[node, AT_DEPTH], 0), MAX_LEVEL)


def _by_symbol(chances: np.ndarray, is_known: np.ndarray, language: Language) -> np.ndarray:
    """An unknown symbol gets an even share of its kind, in every context. The known ones split the rest."""
    for kind in language.arities > 0, language.arities == 0:
        known = kind & is_known
        totals = chances[:, known].sum(axis=1, keepdims=True)
        chances[:, known] *= known.sum() / kind.sum() / totals.clip(min=1e-300)
        chances[:, kind & ~is_known] = 1 / kind.sum()
    return chances
