"""Extended compact genetic programming (Sastry and Goldberg 2003).

Only the paper's abstract was to hand. The details follow Hemberg et al. (2012, section 2).
"""

import numpy as np

from evolve.counts import Counts, merge
from evolve.positional.generations import PrototypeEDA
from evolve.positional.prototype import Genomes
from evolve.settings import integer, population_setting


class ECGP(PrototypeEDA):
    """Extended compact GP: it finds independent groups of positions, and copies each from a tournament winner.

    It has no mutation and no elitism, and also models the positions that a program does not reach. The defaults are
    ours. `functions` is the first chance of a function.
    """

    population_size: int = population_setting(2000)
    tournament: int = integer(4, 1, 1000)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.groups: list[tuple[int, ...]] = []  # the last model, as indices into `prototype.positions`

    def sample_model(self, count: int) -> Genomes:
        ranks = self.rng.integers(self.population_size, size=(self.tournament, self.population_size))
        winners = self.genomes.take(self.best(1)[ranks.min(axis=0)])
        self.groups = marginal_product(winners.symbols)
        children = Genomes(*map(np.empty_like, winners))
        for group in self.groups:
            sources = self.rng.permutation(count)
            for child, winner in zip(children, winners, strict=True):
                for position in group if len(winner) else ():
                    winner[position].take(sources, out=child[position])
        return children


def marginal_product(table: np.ndarray) -> list[tuple[int, ...]]:
    """Merge the two groups of columns that most shorten the description, until no merge does.

    In nats, a group costs ln(N + 1) for each free frequency, and N times its entropy for the N rows.
    """
    counts = Counts(table)
    groups: dict[int, tuple[int, ...]] = {column: (column,) for column in range(len(table))}
    price, whole = np.log(counts.n_rows + 1), counts.n_rows * np.log(counts.n_rows)
    cells, lengths = counts.n_states.astype(np.float64), whole - counts.log_likelihood_terms(())

    def savings(one: int) -> np.ndarray:
        """What merging with each group would save. The rows save no more than the shorter's length."""
        cost = price * (cells[one] - 1) * (cells - 1)
        hopeful = (cost > 0) & (np.minimum(lengths[one], lengths) > cost)
        hopeful[one] = False
        if not hopeful.any():
            return np.zeros(len(table))
        joint = whole - counts.log_likelihood_terms(groups[one])
        for other in np.flatnonzero(hopeful).tolist():
            if len(groups[other]) > 1:
                joint[other] = length(groups[one] + groups[other])
        return np.where(hopeful, lengths[one] + lengths - joint - cost, 0.0)

    def length(columns: tuple[int, ...]) -> float:
        return whole - merge(counts.keys(columns), counts.weights)[2]

    saved = np.array([savings(column) for column in groups])
    while saved.max() > 0:
        one, other = sorted(divmod(int(saved.argmax()), len(table)))
        groups[one] += groups.pop(other)
        lengths[one], cells[one], lengths[other] = length(groups[one]), cells[one] * cells[other], 0
        saved[other] = saved[:, other] = 0
        saved[one] = saved[:, one] = savings(one)
    return list(groups.values())
