"""EDP and POLE: Bayesian networks over the positions, one fixed and one learned.

The original papers were not to hand. The details follow Hemberg et al. (2012, section 2), Schweim's "An Analysis of
the Bias of Variation Operators of Estimation of Distribution Programming", and Hasegawa and Iba's "Latent Variable
Model for Estimation of Distribution Algorithm Based on a Probabilistic Context-Free Grammar", which presents PAGE.
"""

from functools import cache

import numpy as np

from evolve.counts import Counts, group
from evolve.kernel import kernel
from evolve.positional.generations import PrototypeEDA
from evolve.positional.prototype import Genomes
from evolve.programs.positions import ABSENT
from evolve.settings import integer, number, population_setting

Network = dict[int, tuple[int, ...]]  # each position's parents, which come earlier in the dictionary


class EDP(PrototypeEDA):
    """Estimation of distribution programming (Yanai and Iba 2003): a symbol depends on its ancestors.

    The details follow Schweim (GECCO 2018). Counts are weighted by fitness, which we take as 1 / (1 + error). All
    the defaults but that of `ancestors` are ours.

    Args:
        functions: The first chance of a function.
        ancestors: How many a symbol depends on. With 2 the grandparent counts too, as in Schweim's study.
        selection: The share of a generation that is learned from.
        elite: The share that lives on.
        alpha: The chance that a symbol is drawn uniformly.
    """

    population_size: int = population_setting(1000)
    ancestors: int = integer(1, 0)
    selection: float = number(0.1, 0, 1)
    elite: float = number(0.005, 0, 0.9)
    alpha: float = number(0.01, 0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        index = self.prototype.index
        self.network: Network = {
            position: tuple(index[route[:-up]] for up in range(1, min(self.ancestors, len(route)) + 1))
            for route, position in index.items()
        }

    def sample_model(self, count: int) -> Genomes:
        best = self.best(self.selection)
        selected = self.population.take(best)
        reached = self.genomes.take(best)._replace(symbols=self.prototype.positions.flatten(selected))
        fitness = 1 / (1 + np.clip(selected.errors - min(selected.errors[0], 0), 0, 1e100))
        uniform = self.prototype.sample((self.prototype.initial_chances > 0) * 1.0, count, self.rng)
        return sample_network(self.network, reached, fitness, uniform, self.alpha, self.rng)


class POLE(PrototypeEDA):
    """Program optimisation with linkage estimation (Hasegawa and Iba 2008), on the expanded parse tree.

    A position's parents are learned among those before it in the subtree that starts `reach` levels up.

    The defaults and the BIC score are those of Hasegawa and Iba's paper on PAGE. In our reading, terminals stand
    only on the last level, and a position above it holds a function or passes its first argument through. Hemberg
    et al. give each position one parent, which is `max_parents=1`. `functions`, `selection` and `elite` are as in
    `edp`.
    """

    population_size: int = population_setting(4000)
    reach: int = integer(2, 1)
    max_parents: int = integer(8, 0)
    selection: float = number(0.1, 0, 1)
    elite: float = number(0.005, 0, 0.9)

    expanded = True

    def __post_init__(self) -> None:
        super().__post_init__()
        routes, index = self.prototype.positions.routes, self.prototype.index
        order = np.argsort(self.prototype.depths, kind="stable")  # breadth first
        rank = np.argsort(order)
        self.candidates = {}
        for position in order.tolist():
            near = np.array(self.prototype.subtree(index[routes[position][: -self.reach]]))
            self.candidates[position] = near[rank[near] < rank[position]]
        self.network: Network = {}  # the last one learned

    def sample_model(self, count: int) -> Genomes:
        selected = self.genomes.take(self.best(self.selection))
        self.network = k2(selected.symbols, self.candidates, self.max_parents)
        weights = np.ones(selected.symbols.shape[1])
        return sample_network(self.network, selected, weights, self.random_genomes(count), 0.0, self.rng)


def k2(table: np.ndarray, candidates: dict[int, np.ndarray], max_parents: int) -> Network:
    """Give each column the candidate that most raises its BIC, again and again, until none does."""
    counts = Counts(table)
    terms, states, price = cache(counts.log_likelihood_terms), counts.n_states, np.log(counts.n_rows) / 2
    network = {}
    for column, choices in candidates.items():
        parents: tuple[int, ...] = ()
        penalty = price * (states[column] - 1)
        score = terms(())[column] - counts.n_rows * np.log(counts.n_rows) - penalty
        choices = choices[states[choices] > 1]
        while len(parents) < max_parents and len(choices) and 0 < 2 * penalty < -score:
            scores = (terms((*parents, column)) - terms(parents) - penalty * states)[choices]
            if scores.max() <= score:
                break
            parent, score = int(choices[scores.argmax()]), scores.max()
            parents = (*parents, parent)
            penalty *= states[parent]
            choices = choices[choices != parent]
        network[column] = parents
    return network


def sample_network(
    network: Network,
    selected: Genomes,
    weights: np.ndarray,
    children: Genomes,
    alpha: float,
    rng: np.random.Generator,
) -> Genomes:
    """Overwrite each cell of `children` from a selected genome that agrees on the position's parents.

    That draws from the weighted conditional frequencies. A cell stays as it is with the chance `alpha`,
    and where no selected genome agrees or reaches the position. The heaviest genomes must come first.
    """
    parents = np.array([parent for own in network.values() for parent in own], np.int64)
    ends = np.cumsum(list(map(len, network.values())))
    _sample(np.array(list(network)), parents, ends, *selected, weights, *children, float(alpha), rng)
    return children


@kernel
def _sample(
    positions: np.ndarray,
    parents: np.ndarray,
    ends: np.ndarray,
    symbols: np.ndarray,
    constants: np.ndarray,
    weights: np.ndarray,
    new_symbols: np.ndarray,
    new_constants: np.ndarray,
    alpha: float,
    rng: np.random.Generator,
) -> None:
    base = max(symbols.max(), new_symbols.max()) + 2
    for index, position in enumerate(positions):
        # Number the combinations of parents that the selected have, from 1. Any other is 0.
        cells = np.ones(len(weights), np.int64)
        new_cells = np.ones(new_symbols.shape[1], np.int64)
        n_cells = 1
        for parent in parents[ends[index - 1] if index else 0 : ends[index]]:
            numbers, n_cells = np.zeros((n_cells + 1, base), np.int32), 0
            for row in range(len(cells)):
                if not numbers[cells[row], symbols[parent, row]]:
                    n_cells += 1
                    numbers[cells[row], symbols[parent, row]] = n_cells
                cells[row] = numbers[cells[row], symbols[parent, row]]
            for child in range(len(new_cells)):
                new_cells[child] = numbers[new_cells[child], new_symbols[parent, child]]
        rows, bounds = group(cells)
        for child, cell in enumerate(new_cells):
            if cell and not (alpha and rng.random() < alpha):
                first, count = bounds[cell - 1], bounds[cell] - bounds[cell - 1]
                row = rows[first + int(rng.random() * count)]
                while (
                    weights[row] < weights[rows[first]] and rng.random() * weights[rows[first]] > weights[row]
                ):
                    row = rows[first + int(rng.random() * count)]
                if symbols[position, row] != ABSENT:
                    new_symbols[position, child] = symbols[position, row]
                    if len(constants):
                        new_constants[position, child] = constants[position, row]
