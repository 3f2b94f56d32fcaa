"""Standard tree GP as a DEAP toolbox, with ECJ's rules where the two differ.

DEAP's own operators draw from the module `random`, whose state belongs to the user. These take a generator.
They work on DEAP's lists of nodes, and not on arrays as `evolve.programs.growing` does, so that any of them can
be exchanged for one of DEAP's. They also grow trees by ECJ's rules, which agreement with its runs needs.
"""

from evolve.gp.sampler import GP, OPERATORS
from evolve.gp.selection import select_by_double_tournament, select_by_lexicase, select_by_tournament
from evolve.gp.trees import Fitness, Tree, deap_nodes
from evolve.gp.variation import generate_full, generate_grown, mutate_point, mutate_subtree, swap_subtrees

__all__ = [
    "GP",
    "OPERATORS",
    "Fitness",
    "Tree",
    "deap_nodes",
    "generate_full",
    "generate_grown",
    "mutate_point",
    "mutate_subtree",
    "select_by_double_tournament",
    "select_by_lexicase",
    "select_by_tournament",
    "swap_subtrees",
]
