"""Classes of variables, from their names and their use."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from evolve.prior.model import VariableClass
from evolve.prior.nodes import Fold, NodeTable
from evolve.prior.roles import by_stem, is_variable, stem
from evolve.programs.language import CONSTANT, Symbol
from evolve.programs.relatives import NODE_RELATIVES, SLOT

COMMON = 0.8  # of the folds, whose languages must have a name before it can make a class
LEVEL = 1e-3  # of the test that two groups of variables are used differently
GENERAL = "variable"  # the name of an only class, or of one whose members' names say nothing


def infer_classes(
    folds: Sequence[Fold], nodes: NodeTable, stated: Mapping[str, str]
) -> dict[str, VariableClass]:
    """Names make groups, such as `a0 a1` and `d0 d1 d2 d3`. Groups that are used alike then merge."""
    variables = [symbol.name for symbol in nodes.alphabet if is_variable(symbol)]
    groups = _named_groups(folds, [name for name in variables if name not in stated])
    merged = _merged(groups, folds, nodes)
    classes: dict[str, list[str]] = defaultdict(list)
    for members in merged:
        classes[_class_name(members, variables) if len(merged) > 1 else GENERAL] += members
    for name in variables:
        if name in stated:
            classes[stated[name].strip("<>")].append(name)
    functions = {symbol.name for symbol in nodes.alphabet if symbol.arity}
    for name in [name for name in classes if f"<{name}>" in functions]:  # such as the root `<trees>`
        classes[f"{name}'"] += classes.pop(name)
    counts = np.bincount(nodes.symbols, nodes.weights, len(nodes.alphabet)).round(3)
    uses = dict(zip(nodes.alphabet, counts.tolist(), strict=True))
    return {
        f"<{name}>": VariableClass(
            tuple(members), _novelty(members, folds, nodes), tuple(uses[Symbol(one, 0)] for one in members)
        )
        for name, members in classes.items()
    }


def _named_groups(folds: Sequence[Fold], variables: Sequence[str]) -> list[list[str]]:
    """Groups by stem; single names if all have one stem. Those that many folds lack are pooled."""
    key = stem if len(by_stem(variables)) > 1 else str
    presence = Counter(found for fold in folds for found in set(map(key, fold.variables)))
    groups = defaultdict(list)
    for name in variables:
        groups[key(name) if presence[key(name)] >= COMMON * len(folds) else None].append(name)
    return list(groups.values())


def _merged(groups: Sequence[list[str]], folds: Sequence[Fold], nodes: NodeTable) -> list[list[str]]:
    """Each group joins the class that it is most like, unless it differs from them all."""
    relatives = nodes.facts[:, : len(NODE_RELATIVES)].copy()
    relatives[:, 0] = relatives[:, 0] * (nodes.facts[:, SLOT].max() + 1) + nodes.facts[:, SLOT]
    places = np.array([np.unique(column, return_inverse=True)[1] for column in relatives.T])
    available = Counter(name for fold in folds for name in fold.variables)

    def use(members: Sequence[str]) -> np.ndarray:
        weights = nodes.weights * _is_among(members, nodes)
        return np.array([np.bincount(column, weights, places.max() + 1) for column in places])

    classes: list[list[str]] = []
    uses: list[np.ndarray] = []
    for group in groups:
        own, n_own = use(group), sum(available[name] for name in group)
        shares = [n_own / (n_own + sum(available[name] for name in members)) for members in classes]
        p_values = [_p_alike(own, other, share) for other, share in zip(uses, shares, strict=True)]
        if max(p_values, default=0) < LEVEL / len(groups):
            classes.append(list(group))
            uses.append(own)
        else:
            nearest = int(np.argmax(p_values))
            classes[nearest] += group
            uses[nearest] += own
    return classes


def _p_alike(one: np.ndarray, other: np.ndarray, share: float) -> float:
    """The least p of a G test for each relative: does `one` have its `share` of the uses beside every value?"""
    both = one + other
    statistics = 2 * (special.rel_entr(one, share * both) + special.rel_entr(other, (1 - share) * both)).sum(
        axis=1
    )
    return float(special.chdtrc(np.maximum((both > 0).sum(axis=1), 1), np.maximum(statistics, 0)).min())


def _class_name(members: Sequence[str], variables: Sequence[str]) -> str:
    own = by_stem(members)
    if len(own) == 1 and len(members) == len(by_stem(variables)[stem(members[0])]):
        name = stem(members[0]) if len(members) > 1 else members[0]
        return f"{name}s" if f"<{name}>" == CONSTANT.name else name
    return "|".join(members) if len(members) <= 3 else f"{members[0]}|{members[1]}|..."


def _novelty(members: Sequence[str], folds: Sequence[Fold], nodes: NodeTable) -> float:
    """The Mantel-Haenszel odds ratio of new members to used ones, over the draws that had both to choose from."""
    drawn = _is_among(members, nodes)
    is_new, programs, weights = nodes.is_new[drawn], nodes.programs[drawn], nodes.weights[drawn]
    used = np.cumsum(is_new) - is_new
    used -= used[np.searchsorted(programs, programs)]
    names = set(members)
    share_used = (
        used / np.array([len(names.intersection(fold.variables)) for fold in folds])[nodes.folds[drawn]]
    )
    for_new, for_used = (weights * share_used)[is_new].sum(), (weights * (1 - share_used))[~is_new].sum()
    return round(float((for_new + 0.5) / (for_used + 0.5)), 3)


def _is_among(members: Sequence[str], nodes: NodeTable) -> np.ndarray:
    wanted = {Symbol(name, 0) for name in members}
    return np.array([symbol in wanted for symbol in nodes.alphabet])[nodes.symbols]
