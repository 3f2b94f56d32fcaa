"""A prior's table of symbols as one of pgmpy's Bayesian networks."""

from collections import Counter
from math import prod

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from evolve import InputError
from evolve.prior import Prior
from evolve.prior.conditional import Value
from popstat.views.view import NODE

ABSENT = "absent"  # the state of a relative that does not exist
MAX_CELLS = 50_000_000


def bayesian_network(prior: Prior) -> DiscreteBayesianNetwork:
    """The parents have the states that were seen, with their shares of the nodes."""
    context = prior.symbols.context
    seen = [_counts(prior, fact) for fact in context]
    absent = ABSENT
    while absent in prior.role_names:  # a function may have that name
        absent = f"({absent})"
    states = {
        fact: [absent if one is None else one for one in own] for fact, own in zip(context, seen, strict=True)
    }
    states[NODE] = list(prior.role_names)
    if (cells := prod(map(len, states.values()))) > MAX_CELLS:
        raise InputError(f"the network's table would have {cells:,} cells, past the limit of {MAX_CELLS:,}")
    network = DiscreteBayesianNetwork([(fact, NODE) for fact in context])
    network.add_node(NODE)
    for fact, counts in zip(context, seen, strict=True):
        shares = np.array([[count] for count in counts.values()]) / counts.total()
        network.add_cpds(TabularCPD(fact, len(counts), shares, state_names={fact: states[fact]}))
    table = _table(prior, [list(counts) for counts in seen]).reshape(-1, len(prior.role_names)).T
    network.add_cpds(TabularCPD(NODE, len(table), table, list(context), list(map(len, seen)), states))
    return network


def _counts(prior: Prior, fact: str) -> Counter[Value]:
    by_value = prior.symbols.given([fact]).counts
    return Counter({value: sum(by_value[value,].values()) for (value,) in sorted(by_value, key=str)})


def _table(prior: Prior, states: list[list[Value]]) -> np.ndarray:
    """[*parents' states, role]. A combination that was never seen has the chances of its longest start that was.

    The prior's chances sum to 1 among functions and among terminals. Here each kind has its share of the counts.
    """
    roles = prior.role_names
    is_function = np.arange(len(roles)) < len(prior.functions)
    same_kind = np.equal.outer(is_function, is_function)
    table = np.empty((*map(len, states), len(roles)))
    for length in range(len(states) + 1):
        counts = prior.symbols.given(prior.symbols.context[:length])
        overall = counts.chances([roles], roles)
        for values, within_kind in counts.chances([prior.functions, prior.terminals], roles).items():
            if len(values) == length:
                table[tuple(map(list.index, states, values))] = within_kind * (overall[values] @ same_kind)
    return table
