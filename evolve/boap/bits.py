"""The hierarchical Bayesian optimisation algorithm: BOAP's model and replacement on plain bit strings."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from evolve.boap.model import DecisionTreeNetwork, Variable
from evolve.boap.replacement import restricted_tournament
from evolve.errors import check_count
from evolve.memory import check_population


class BitGeneration(NamedTuple):
    """One generation of hBOA."""

    strings: np.ndarray  # a row of 0s and 1s for each member
    errors: np.ndarray
    model: DecisionTreeNetwork  # that the latest strings were drawn from
    evaluations: int


def hboa(
    errors_of: Callable[[np.ndarray], np.ndarray],
    bits: int,
    population: int,
    rng: np.random.Generator,
    splits: bool = True,
) -> Iterator[BitGeneration]:
    """Yield generations without end. `errors_of` scores each row of an array; less is better.

    The winners of binary tournaments are modelled, under BIC's penalty. As many samples then compete in
    restricted tournaments. Without `splits` the bits are modelled as independent.
    """
    check_count("bits", bits, 1)
    check_population(population, least=4, nodes=bits)
    variables = tuple(Variable(f"bit {bit}", ("0", "1")) for bit in range(bits))
    strings = rng.integers(2, size=(population, bits))
    errors, evaluations = np.asarray(errors_of(strings)), population
    while True:
        one, other = rng.integers(population, size=(2, population))
        winners, copies = np.unique(np.where(errors[one] <= errors[other], one, other), return_counts=True)
        model = DecisionTreeNetwork.learn(
            variables, strings[winners].T, copies, np.log(population) / 2 if splits else np.inf
        )
        offspring = model.sample(population, rng).T.astype(strings.dtype)
        strings, errors = np.vstack([strings, offspring]), np.append(errors, errors_of(offspring))
        survivors = restricted_tournament(strings, errors, population, min(bits, population // 20 + 1), rng)
        strings, errors, evaluations = strings[survivors], errors[survivors], evaluations + population
        yield BitGeneration(strings, errors, model, evaluations)
