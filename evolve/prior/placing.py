"""A prior placed on one language, as the arrays that kernels read."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evolve.kernel import inline
from evolve.prior.blocks import MOST_VARIABLES, placeholder
from evolve.prior.conditional import Conditional, Value
from evolve.prior.model import BRANCHES, FACTS, HEADROOM, TIGHT_HEIGHT, Prior
from evolve.prior.roles import Roles, is_variable
from evolve.programs.context import AT_DEPTH, MAX_LEVEL, NONE, read_context
from evolve.programs.fragments import HOLE, Fragment
from evolve.programs.language import Language

OPEN = -1  # in a template, a subtree to draw. Lower codes are a block's variables; see `variable_code`.


class Trie(NamedTuple):
    """A `Conditional` with a row for each start of a context. Row 0 is the empty one."""

    columns: np.ndarray  # the context, as places in FACTS
    children: np.ndarray  # [row, value + 1]: the row of the longer context, or 0 if it was never seen
    chances: np.ndarray  # [row, outcome]

    @classmethod
    def of(cls, conditional: Conditional, kinds: Sequence[Sequence[str]], roles: Sequence[str]) -> "Trie":
        def column(value: Value) -> int:
            return 1 + (NONE if value is None else roles.index(value) if isinstance(value, str) else value)

        chances = conditional.chances(kinds)
        rows = {values: row for row, values in enumerate(chances)}
        children = np.zeros((len(rows), 2 + max(len(roles), MAX_LEVEL)), np.int32)
        for values in list(rows)[1:]:
            children[rows[values[:-1]], column(values[-1])] = rows[values]
        for values, row in rows.items():
            if children[row].any() and conditional.context[len(values)] in ("unused", "headroom"):
                most = np.flatnonzero(children[row])[-1]
                children[row, most:] = children[row, most]  # more than was ever seen counts as the most
        columns = np.array([FACTS.index(name) for name in conditional.context], np.int64)
        return cls(columns, children, np.array(list(chances.values())))


@inline
def read_facts(node: int, roles: np.ndarray, links: np.ndarray, max_height: int, facts: np.ndarray) -> None:
    """Fill in all of a node's FACTS but `unused`."""
    read_context(node, roles, links, facts)
    facts[HEADROOM] = min(max(max_height - links[node, AT_DEPTH], 0), MAX_LEVEL)


@inline
def trie_row(trie: Trie, facts: np.ndarray) -> int:
    """The row of the longest start of a node's context that was seen."""
    row = 0
    for column in trie.columns:
        longer = trie.children[row, facts[column] + 1]
        if longer == 0:
            break
        row = longer
    return row


class Blocks(NamedTuple):
    """The blocks that the language can spell, by their roots."""

    codes: np.ndarray  # all of them as templates, end to end
    offsets: np.ndarray
    first: np.ndarray  # the blocks under symbol s are first[s]:first[s + 1]
    odds: np.ndarray  # of each, against drawing its root's arguments one by one
    n_variables: np.ndarray
    n_holes: np.ndarray


class Placed(NamedTuple):
    arities: np.ndarray
    roles: np.ndarray  # each symbol's as a relative; if it has several or none, one that no context has
    plays: np.ndarray  # [role, symbol]: the symbol's share of the role
    classes: np.ndarray  # variables of the same roles share a number; other symbols have NONE
    novelty: np.ndarray
    branching: Trie
    symbols: Trie  # its outcomes are the language's symbols; functions and terminals each sum to 1
    settled_branching: Trie  # these two do without `unused`, which a finished program's nodes do not have
    settled_symbols: Trie
    blocks: Blocks
    max_height: int

    @classmethod
    def of(cls, prior: Prior, language: Language, max_height: int) -> "Placed":
        facts = set(FACTS) if max_height <= TIGHT_HEIGHT else set(FACTS) - {"headroom"}
        roles = prior.roles(language)
        names = [*prior.functions, *prior.terminals]
        plays = np.array([[(name in own) / max(len(own), 1) for own in roles.values()] for name in names])
        plays = plays.reshape(len(names), len(language))
        plays /= plays.sum(axis=1, keepdims=True).clip(min=1e-300)

        def symbols(known: set[str]) -> Trie:
            by_role = Trie.of(prior.symbols.given(known), [prior.functions, prior.terminals], names)
            chances = _by_symbol(by_role.chances @ plays, plays.sum(axis=0) > 0, language)
            return by_role._replace(chances=chances)

        groups = list(dict.fromkeys(roles.values()))
        novelty = {role: found.novelty for role, found in prior.classes.items()}
        as_relatives = [names.index(own[0]) if len(own) == 1 else len(names) for own in roles.values()]
        classes = [groups.index(own) if is_variable(symbol) else NONE for symbol, own in roles.items()]
        novelties = [min((novelty.get(role, 1.0) for role in own), default=1.0) for own in roles.values()]
        return cls(
            arities=language.arities,
            roles=np.array(as_relatives, np.int16),
            plays=plays,
            classes=np.array(classes),
            novelty=np.array(novelties, np.float64),
            branching=Trie.of(prior.branching.given(facts), [BRANCHES], names),
            symbols=symbols(facts),
            settled_branching=Trie.of(prior.branching.given(facts - {"unused"}), [BRANCHES], names),
            settled_symbols=symbols(facts - {"unused"}),
            blocks=_blocks(prior, roles, names),
            max_height=max_height,
        )


def variable_code(role: int, number: int) -> int:
    return OPEN - 1 - (role * MOST_VARIABLES + number)


@inline
def role_and_number(code: int) -> tuple[int, int]:
    """The inverse of `variable_code`."""
    return divmod(OPEN - 1 - code, MOST_VARIABLES)


def _by_symbol(chances: np.ndarray, is_known: np.ndarray, language: Language) -> np.ndarray:
    """An unknown symbol gets an even share of its kind, in every context. The known ones split the rest."""
    for kind in language.arities > 0, language.arities == 0:
        known = kind & is_known
        totals = chances[:, known].sum(axis=1, keepdims=True)
        chances[:, known] *= known.sum() / kind.sum() / totals.clip(min=1e-300)
        chances[:, kind & ~is_known] = 1 / kind.sum()
    return chances


def _blocks(prior: Prior, roles: Roles, names: Sequence[str]) -> Blocks:
    spelling = {
        (role, symbol.arity): code for code, (symbol, own) in enumerate(roles.items()) for role in own
    }
    spelt = [(codes, block) for block in prior.blocks if (codes := _spelt(block.fragment, spelling, names))]
    spelt.sort(key=lambda pair: pair[0][0])
    uses = prior.symbols.given(()).counts.get((), {})
    return Blocks(
        codes=np.array([code for codes, _ in spelt for code in codes], np.int64),
        offsets=np.cumsum([0, *(len(codes) for codes, _ in spelt)]),
        first=np.searchsorted([codes[0] for codes, _ in spelt], np.arange(len(roles) + 1)),
        odds=np.array(
            [block.weight / (1 + uses.get(block.fragment.symbol.name, 0)) for _, block in spelt], np.float64
        ),
        n_variables=np.array([len({code for code in codes if code < OPEN}) for codes, _ in spelt], np.int64),
        n_holes=np.array([codes.count(OPEN) for codes, _ in spelt], np.int64),
    )


def _spelt(
    fragment: Fragment, spelling: dict[tuple[str, int], int], names: Sequence[str]
) -> list[int] | None:
    """A fragment as a template, if the language has all that it needs."""
    codes = []
    for word, arity in fragment.nodes():
        variable = placeholder(word)
        if (word, arity) == (HOLE, 0):
            codes.append(OPEN)
        elif variable and (variable[0], 0) in spelling:
            codes.append(variable_code(names.index(variable[0]), variable[1]))
        elif (word, arity) in spelling:
            codes.append(spelling[word, arity])
        else:
            return None
    return codes
