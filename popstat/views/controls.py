"""Populations that share some cause of dependency with the data, but not the problem."""

from dataclasses import replace

import numpy as np

from evolve import Population, Problem

CASES = 40  # that a control makes up, for lexicase selection


def shuffled(population: Population, rng: np.random.Generator) -> Population:
    """The same shapes, with the symbols of each arity and types dealt out afresh over the whole population."""
    strata = population.language.strata[population.symbols]
    donors = np.empty(len(strata), np.int64)
    for stratum in np.unique(strata):
        nodes = np.flatnonzero(strata == stratum)
        donors[nodes] = rng.permutation(nodes)
    return replace(population, symbols=population.symbols[donors], constants=population.constants[donors])


class ControlProblem(Problem):
    """The problem that a control faces: the real one's language, with errors that mean nothing.

    For `random` errors are drawn afresh. With `tied` they are all equal instead, which makes a tournament's
    winner exactly uniform, but would make a sampler that keeps one program of each error collapse.
    For `hash` a program's error is its hash: winners still breed, and clones still inherit their luck.
    """

    def __init__(self, control: str, problem: Problem, rng: np.random.Generator, tied: bool) -> None:
        self._rng, self._tied = rng, tied
        self.name, self.language, self.limits = control, problem.language, problem.limits
        self.probe = problem.probe  # type: ignore[method-assign]
        self._multiplier = rng.integers(2**64, dtype=np.uint64) | np.uint64(1)  # another ranking in each run

    def errors(self, programs: Population) -> np.ndarray:
        if self.name == "random":
            return np.ones(len(programs)) if self._tied else self._rng.random(len(programs))
        return programs.hashes * self._multiplier / 2.0**64

    def errors_by_case(self, programs: Population) -> tuple[np.ndarray, np.ndarray]:
        """Each case is like the error: drawn afresh, tied, or another hash of the program."""
        if self.name == "random":
            shape = len(programs), CASES
            return self.errors(programs), np.ones(shape) if self._tied else self._rng.random(shape)
        multipliers = np.full(CASES, self._multiplier).cumprod()
        return self.errors(programs), np.outer(programs.hashes, multipliers) / 2.0**64
