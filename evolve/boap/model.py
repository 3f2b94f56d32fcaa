"""The model that BOAP learns and samples (sections 1.4 and 2.1)."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import networkx as nx
import numpy as np

from evolve.boap.learning import (
    CHILD,
    CLASSES,
    CONTINUOUS,
    END,
    HIGH,
    LEAF,
    LOW,
    START,
    TEST,
    TESTED,
    VARIABLE,
    grow,
    list_tests,
    plant,
)
from evolve.errors import check_choice
from evolve.kernel import kernel

ALWAYS = -1
DECADES = 4  # of scale that jitter covers


class Variable(NamedTuple):
    """One variable of the network, such as the symbol at one position."""

    name: str
    states: tuple[str, ...] = ()  # none if it is continuous
    guard: int = ALWAYS  # it is defined only where this earlier variable
    guard_state: int = 1  # has this state


@dataclass(frozen=True, eq=False, repr=False)
class DecisionTreeNetwork:
    """A Bayesian network in which a decision tree gives each variable's distribution."""

    variables: tuple[Variable, ...]
    order: np.ndarray  # in which the variables can be drawn
    nodes: np.ndarray  # the first are the roots, one for each variable
    tests: np.ndarray
    values: np.ndarray  # a node holds START:END of these: the values of the training rows that reach it

    @classmethod
    def learn(
        cls,
        variables: tuple[Variable, ...],
        table: np.ndarray,
        weights: np.ndarray | None = None,
        costs: np.ndarray | float = 0.0,
    ) -> "DecisionTreeNetwork":
        """`table[v, row]` is a state's index, a number, or NaN where `v` is undefined.

        A row counts `weights[row]` times. Splitting the tree of `v` on `u` must gain `costs[v, u]` nats.
        """
        table = np.ascontiguousarray(table, np.float64)
        weights = np.ones(table.shape[1], np.int32) if weights is None else weights.astype(np.int32)
        states, guards, _ = _columns(variables)
        rows, nodes = plant(table)
        for variable in np.flatnonzero(states == CONTINUOUS):
            own = rows[nodes[variable, START] : nodes[variable, END]]
            own[:] = own[table[variable, own].argsort(kind="stable")]
        precedes = _closure(guards)
        tests, n_nodes = np.empty((0, 3)), len(variables)
        if np.isfinite(costs).any():
            tests, sides, n_sides = list_tests(table, states, rows, nodes)
            largest = weights.sum() + max(CLASSES, states.max())
            log_factorials = np.append(0, np.log(np.arange(1, largest)).cumsum())
            costs = np.zeros(precedes.shape) + costs
            n_nodes = grow(
                table, weights, states, rows, nodes, tests, sides, n_sides, costs, precedes, log_factorials
            )
        nodes = nodes[:n_nodes].copy()
        values = _pool(table, weights, rows, nodes)
        return cls(variables, precedes.sum(axis=0).argsort(kind="stable"), nodes, tests, values)

    def sample(
        self,
        count: int,
        rng: np.random.Generator,
        width: float = 0.5,
        smoothing: float = 0.0,
        jitter: float = 0.0,
        templates: np.ndarray | None = None,
    ) -> np.ndarray:
        """A table of new rows. Each value is that of a random training row in the leaf that it reaches.

        A number gets Gaussian noise. Its deviation is `width` times the leaf's range over the root of its
        count, plus up to `jitter`, on a log-uniform scale. A leaf of a variable with more than two states has
        `smoothing` more rows, spread evenly over them. Given `templates`, only their NaNs are drawn, in place.
        """
        table = np.full((len(self.variables), count), np.nan) if templates is None else templates
        states, guards, guard_states = _columns(self.variables)
        arrays = self.order, self.nodes, self.tests, self.values
        _sample(
            table, states, guards, guard_states, *arrays, float(width), float(smoothing), float(jitter), rng
        )
        return table

    @property
    def splits(self) -> int:
        return (len(self.nodes) - len(self.variables)) // 2

    def __repr__(self) -> str:
        return f"<Network of {len(self.variables):,} variables, {self.splits:,} splits>"

    @cached_property
    def graph(self) -> nx.DiGraph:
        """What depends on what. An edge's `splits` is 0 if it is only built in."""
        names = [variable.name for variable in self.variables]
        graph = nx.DiGraph()
        graph.add_nodes_from(names)
        guarded = [variable for variable in self.variables if variable.guard != ALWAYS]
        graph.add_edges_from([(names[variable.guard], variable.name) for variable in guarded], splits=0)
        inner = self.nodes[self.nodes[:, TEST] != LEAF]
        edges = Counter((int(self.tests[node[TEST], TESTED]), node[VARIABLE]) for node in inner)
        graph.add_edges_from((names[u], names[v], {"splits": count}) for (u, v), count in edges.items())
        return graph

    def tree(self, name: str) -> nx.DiGraph:
        """One variable's decision tree, root first. Nodes have a `label` and `rows`; edges a `label`."""
        names = [variable.name for variable in self.variables]
        check_choice("variable", name, names)
        tree, pending = nx.DiGraph(), [names.index(name)]
        while pending:
            node = pending.pop()
            _, start, end, test, child = self.nodes[node].tolist()
            tree.add_node(
                node, label=self._leaf(node) if test == LEAF else self._test(test), rows=end - start
            )
            if test != LEAF:
                tree.add_edges_from([(node, child + 1, {"label": "yes"}), (node, child, {"label": "no"})])
                pending += [child, child + 1]
        return tree

    def _test(self, test: int) -> str:
        tested, low, high = self.tests[test]
        name, states, *_ = self.variables[int(tested)]
        if states:
            return f"{name} = {states[int(low)]}"
        return f"{name} < {high:.4g}" if np.isinf(low) else f"{name} >= {low:.4g}"

    def _leaf(self, node: int) -> str:
        variable, start, end, *_ = self.nodes[node]
        values, states = self.values[start:end], self.variables[variable].states
        if not len(values):
            return "never defined"
        if not states:
            return f"{values.min():.4g} to {values.max():.4g}"
        commonest = Counter(values.astype(int).tolist()).most_common(3)
        return ", ".join(f"{states[state]} {count / len(values):.0%}" for state, count in commonest)


def _columns(variables: tuple[Variable, ...]) -> np.ndarray:
    """The variables' numbers of states, guards and guards' states."""
    return np.array([(len(states), *guard) for _, states, *guard in variables], np.int64).T.copy()


@kernel
def _closure(guards: np.ndarray) -> np.ndarray:
    precedes = np.zeros((len(guards), len(guards)), np.bool_)
    for variable in range(len(guards)):
        earlier = variable
        while earlier != ALWAYS:
            precedes[earlier, variable] = True
            earlier = guards[earlier]
    return precedes


@kernel
def _pool(table: np.ndarray, weights: np.ndarray, rows: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Each row's value as often as it counts. The nodes are changed to point into these."""
    places = np.zeros(len(rows) + 1, np.int32)
    for index, row in enumerate(rows):
        places[index + 1] = places[index] + weights[row]
    values = np.empty(places[-1])
    for variable, line in enumerate(table):
        for index in range(nodes[variable, START], nodes[variable, END]):
            for place in range(places[index], places[index + 1]):
                values[place] = line[rows[index]]
    for node in nodes:
        node[START], node[END] = places[node[START]], places[node[END]]
    return values


@kernel
def _sample(
    table: np.ndarray,
    states: np.ndarray,
    guards: np.ndarray,
    guard_states: np.ndarray,
    order: np.ndarray,
    nodes: np.ndarray,
    tests: np.ndarray,
    values: np.ndarray,
    width: float,
    smoothing: float,
    jitter: float,
    rng: np.random.Generator,
) -> None:
    for variable in order:
        guard = guards[variable]
        unseen = smoothing if states[variable] > 2 else 0.0
        for row in range(table.shape[1]):
            if guard != ALWAYS and table[guard, row] != guard_states[variable]:
                table[variable, row] = np.nan
                continue
            if not np.isnan(table[variable, row]):
                continue
            node = variable
            while nodes[node, TEST] != LEAF:
                test = nodes[node, TEST]
                value = table[int(tests[test, TESTED]), row]
                node = nodes[node, CHILD] + ((tests[test, LOW] <= value) & (value < tests[test, HIGH]))
            start, size = nodes[node, START], nodes[node, END] - nodes[node, START]
            draw = rng.random() * (size + unseen)
            if draw >= size:
                table[variable, row] = int(rng.random() * states[variable])
                continue
            table[variable, row] = values[start + int(draw)]
            if states[variable] == CONTINUOUS:  # such a leaf is in order of value
                deviation = width * (values[start + size - 1] - values[start]) / np.sqrt(size)
                if jitter:
                    deviation += jitter * 10 ** (-DECADES * rng.random())
                table[variable, row] += deviation * rng.standard_normal()
