"""On first use, the networks' kernels compile on another core while the study makes its first findings."""

import os
import subprocess
import sys
import weakref

import numpy as np

from evolve import Language, random_trees
from evolve.compiling_notice import give_notice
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

    def __init__(self, workers: Workers, views: list[str]) -> None:
        has_spare_core = workers.scheduler is None and workers.local_jobs > 1
        if has_spare_core and awaits_compiling(sweep_orders):
            give_notice()
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, *views],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            weakref.finalize(self, _stop, process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()


def _learn_small_networks(views: list[str]) -> None:
    rng = np.random.default_rng(0)
    programs = random_trees(Language.of({"+": 2, "*": 2}, ["x", "y"]), rng, 100)
    positions = Positions.most_occupied(occupancy(programs, 15), 15)
    for view in (VIEWS[name] for name in views):
        structure = learn(view, view.tabulate(programs, positions), Method(), rng)
        edge_bits(structure.families, structure.parents)


if __name__ == "__main__":
    _learn_small_networks(sys.argv[1:])
