"""On first use, the networks' kernels compile on another core while the study makes its first findings."""

import sys

import numpy as np

from evolve import Language, random_trees
from evolve.programs.positions import Positions, occupancy
from popstat.networks.strength import edge_bits
from popstat.networks.sweeps import sweep_orders
from popstat.options import Method
from popstat.views.learning import learn
from popstat.views.view import VIEWS
from popstat.workers import Workers
from popstat.workers.compiling import EarlyCompiler


def compile_networks(workers: Workers, views: list[str]) -> EarlyCompiler:
    return EarlyCompiler(workers, sweep_orders, __name__, views)


def _learn_small_networks(views: list[str]) -> None:
    rng = np.random.default_rng(0)
    programs = random_trees(Language.of({"+": 2, "*": 2}, ["x", "y"]), rng, 100)
    positions = Positions.most_occupied(occupancy(programs, 15), 15)
    for view in (VIEWS[name] for name in views):
        structure = learn(view, view.tabulate(programs, positions), Method(), rng)
        edge_bits(structure.families, structure.parents)


if __name__ == "__main__":
    _learn_small_networks(sys.argv[1:])
