"""On first use, the networks' kernels and then the estimator's compile on another core while the runs go."""

import os
import subprocess
import sys
import weakref

import numpy as np

from evolve import Language, parse, random_trees
from evolve.kernel import awaits_compiling
from evolve.programs.positions import Positions, occupancy
from popstat.networks.strength import edge_bits
from popstat.networks.sweeps import sweep_orders
from popstat.options import Method
from popstat.views.learning import learn
from popstat.views.view import VIEWS
from popstat.workers import Workers


class EarlyCompiler:
    """A process that compiles kernels. It only fills the cache on disk, so nothing is lost if it fails."""

    def __init__(self, workers: Workers) -> None:
        self._process = None
        has_spare_core = workers.scheduler is None and workers.local_jobs > 1
        if has_spare_core and awaits_compiling(sweep_orders):
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            weakref.finalize(self, _stop, self._process)

    def wait(self) -> None:
        """For the networks' kernels, which each worker would otherwise compile for itself."""
        if self._process and self._process.stdout:
            self._process.stdout.read()


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.communicate()


def _learn_small_networks() -> None:
    rng = np.random.default_rng(0)
    programs = random_trees(Language.of({"+": 2, "*": 2}, ["x", "y"]), rng, 100)
    positions = Positions.most_occupied(occupancy(programs, 15), 15)
    for view in VIEWS.values():
        structure = learn(view, view.tabulate(programs, positions), Method(), rng)
        edge_bits(structure.families, structure.parents)


def _fit_small_formula() -> None:
    from popstat.estimators.scikit import Regressor  # scikit-learn is slow to import

    parse(["x"])  # as the identities between functions are
    inputs = np.random.default_rng(0).uniform(1, 2, (40, 3))
    Regressor(evaluations=20_000, random_state=0).fit(inputs[:, 1:], inputs.sum(axis=1))


if __name__ == "__main__":
    _learn_small_networks()
    os.close(1)  # which ends the study's wait
    _fit_small_formula()
