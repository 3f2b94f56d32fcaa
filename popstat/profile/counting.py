"""A prior from good programs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from evolve.prior.blocks import blocks_of
from evolve.prior.classes import infer_classes
from evolve.prior.conditional import FACTS, HEADROOM, PORTABLE, Conditional, Value
from evolve.prior.model import BRANCHES, Prior
from evolve.prior.nodes import Fold, NodeTable
from evolve.prior.roles import is_variable, own_role
from evolve.programs.fragments import Fragment
from evolve.programs.index import NONE
from evolve.programs.language import CONSTANT, Symbol
from evolve.programs.relatives import NODE_RELATIVES
from popstat.options import Method
from popstat.profile.held_out import Observations

MOST_NUMBERS = 8  # with roles of their own; rarer ones count as ephemeral constants


class Learned(NamedTuple):
    """A prior, and what its symbols' contexts tell in held-out folds, in bits per node."""

    prior: Prior
    bits: dict[str, float]  # each of FACTS alone
    added_bits: dict[str, float]  # each of the chosen ones, beyond those before it


def learn_prior(
    folds: Sequence[Fold],
    *,
    network: Sequence[str] | None = None,
    max_parents: int = Method.max_parents,
    blocks: Sequence[Fragment] = (),
    roles: Mapping[str, str] = MappingProxyType({}),
    context: Sequence[str] | None = None,
) -> Learned:
    """Count the folds' nodes in the contexts that pgmpy's search finds.

    Args:
        folds: Good programs, best without dead code. Their languages may differ.
        network: A node's parents in a network of other programs, the strongest first. Only `unused` and
            `headroom` may join them. By default, any fact may be a parent that predicts held-out folds.
        max_parents: The most facts in a context.
        blocks: Fragments known to matter.
        roles: Roles for symbols, by name. For a variable, this names its class.
        context: The context of symbols, in place of the one that predicts best.
    """
    nodes = NodeTable.of(folds)
    classes = infer_classes(folds, nodes, roles)
    role_of = _fixed_roles(nodes, roles)
    role_of |= {Symbol(name, 0): role for role, found in classes.items() for name in found.members}
    names = list(dict.fromkeys(role_of.values()))
    codes = np.array([names.index(role_of[symbol]) for symbol in nodes.alphabet])
    facts = nodes.recoded(codes)
    usable = [name for name in FACTS if name != "headroom" or (facts[:, HEADROOM] != NONE).all()]
    columns = {name: facts[:, FACTS.index(name)] - NONE for name in usable}

    is_terminal = np.array([not symbol.arity for symbol in nodes.alphabet], np.int64)[nodes.symbols]
    required = None if network is None else _portable(network, usable)[:max_parents]
    if (given := required if context is None else context) is not None:
        tried = _only(columns, {*given, *PORTABLE, "slot"})
    else:
        tried = columns
    shapers = _only(tried, tried.keys() - {"depth"})  # which would cap larger problems
    branches = Observations(shapers, is_terminal, 0 * is_terminal, nodes.folds, nodes.weights)
    symbols = Observations(columns, codes[nodes.symbols], is_terminal, nodes.folds, nodes.weights)
    if context is None:
        candidates = columns if required is None else _only(columns, {*required, *PORTABLE})
        context = symbols._replace(facts=candidates).learned_context(max_parents, required or ())
    bits = {name: symbols.added_bits([name])[name] for name in usable}

    functions = tuple(dict.fromkeys(role for symbol, role in role_of.items() if symbol.arity))
    prior = Prior(
        functions=functions,
        numbers=tuple(role for role in names if role not in functions and role not in classes),
        classes=classes,
        branching=_counted(branches, branches.learned_context(max_parents), BRANCHES, names),
        symbols=_counted(symbols, tuple(context), names, names),
        sizes=_sizes(folds),
        blocks=blocks_of(folds, blocks, role_of),
    )
    return Learned(prior.with_roles(roles), bits, symbols.added_bits(context))


def _only(columns: Mapping[str, np.ndarray], names: Collection[str]) -> dict[str, np.ndarray]:
    return {name: column for name, column in columns.items() if name in names}


def _portable(context: Sequence[str], usable: Collection[str]) -> list[str]:
    """Under a tight limit the headroom tells what the depth does, and it also holds in higher trees."""
    return ["headroom" if name == "depth" and "headroom" in usable else name for name in context]


def _fixed_roles(nodes: NodeTable, stated: Mapping[str, str]) -> dict[Symbol, str]:
    """Those of functions and numbers."""
    weights = np.bincount(nodes.symbols, nodes.weights, len(nodes.alphabet))
    roles: dict[Symbol, str] = {}
    uses: Counter[str] = Counter()  # of numbers
    for symbol, weight in zip(nodes.alphabet, weights, strict=True):
        if not is_variable(symbol):
            roles[symbol] = stated.get(symbol.name) or own_role(symbol)
            uses.update({} if symbol.arity else {roles[symbol]: weight})
    rare = uses.keys() - dict(uses.most_common(MOST_NUMBERS))
    return {symbol: CONSTANT.name if role in rare else role for symbol, role in roles.items()}


def _counted(
    observed: Observations, context: tuple[str, ...], outcomes: Sequence[str], roles: Sequence[str]
) -> Conditional:
    def value(fact: str, code: int) -> Value:
        return None if code == NONE else roles[code] if fact in NODE_RELATIVES else code

    table = np.column_stack([*(observed.facts[name] + NONE for name in context), observed.outcomes])
    rows, row_of = np.unique(table, axis=0, return_inverse=True)
    counts: dict[tuple[Value, ...], dict[str, float]] = defaultdict(dict)
    weights = np.bincount(row_of.ravel(), observed.weights)
    for (*codes, outcome), weight in zip(rows.tolist(), weights, strict=True):
        counts[tuple(map(value, context, codes))][outcomes[outcome]] = round(float(weight), 3)
    return Conditional(context, dict(counts), observed.best_smoothing(context))


def _sizes(folds: Sequence[Fold]) -> dict[int, float]:
    shares: dict[int, float] = defaultdict(float)
    for programs, _ in folds:
        for size in programs.sizes.tolist():
            shares[size] += 1 / (len(programs) * len(folds))
    return {size: round(shares[size], 6) for size in sorted(shares)}
