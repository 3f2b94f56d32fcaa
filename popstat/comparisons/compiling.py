"""On first use, the samplers' kernels compile on another core while the comparison compiles the interpreter."""

import sys
from collections.abc import Sequence

import numpy as np

from evolve import Numeric
from evolve.algorithms import ALGORITHMS, Algorithm, without_settings
from evolve.problems import find_problem
from evolve.programs.interpreter import program_outputs
from popstat.comparisons.runs import RunSetup
from popstat.workers import Workers
from popstat.workers.compiling import EarlyCompiler

_GENERATIONS = 4


def compile_samplers(workers: Workers, setups: Sequence[RunSetup]) -> EarlyCompiler:
    numeric = (setup for setup in setups if isinstance(setup.problem, Numeric))
    used = {without_settings(setup.compared.algorithm.name) for setup in numeric}
    # The last of the bundled samplers take longest to compile, and `prior` cannot start without a profile.
    names = [name for name in reversed(ALGORITHMS) if name in used and name != "prior"]
    return EarlyCompiler(workers, program_outputs, __name__, names)


def _start_searching(name: str) -> None:
    """With random errors, since real ones would wait for the interpreter."""
    rng = np.random.default_rng(0)
    sampler = Algorithm.find(name).with_defaults(population=50).start(find_problem("quartic"), rng)
    for _ in range(_GENERATIONS):
        sampler.tell(rng.random(len(sampler.ask())))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        _start_searching(name)
