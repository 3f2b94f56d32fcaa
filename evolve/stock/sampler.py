"""The algorithm `deap`."""

from functools import partial
from typing import Any

from deap import base, gp, tools

from evolve.programs.limits import check_language
from evolve.programs.population import Population
from evolve.settings import choice, integer
from evolve.stock.loop import DeapLoop
from evolve.stock.primitives import LanguagePrimitives, generate

CROSSOVERS = {"one-point": gp.cxOnePoint, "leaf-biased": partial(gp.cxOnePointLeafBiased, termpb=0.1)}
MAX_FULL_HEIGHT = 10
MAX_TOURNAMENT = 1000


class MinimizedFitness(base.Fitness):
    """A program's error."""

    weights = (-1.0,)


class StockTree(gp.PrimitiveTree):
    """An individual, as DEAP's `creator` would make it but without its global names."""

    def __init__(self, nodes: list[Any]) -> None:
        super().__init__(nodes)
        self.fitness = MinimizedFitness()


class StockGP(DeapLoop):
    """`eaSimple` with DEAP's own operators, set up as in DEAP's example of symbolic regression.

    Initial trees are `genHalfAndHalf` of height 1 to `initial_height`. Mutation is `mutUniform`, with a
    `genFull` subtree of height 0 to `mutation_height`.

    `crossover` is `one-point` (`cxOnePoint`) or `leaf-biased` (`cxOnePointLeafBiased`, with 10% terminals). `cxpb`
    and `mutpb` are the chances of crossover and mutation. Given `lambda_`, the loop is `eaMuPlusLambda`. With
    `random_selection`, `selRandom` replaces `selTournament`. The programs that a profile's guide finds do not join
    the population.

    As in DEAP, an individual that no operator touched is not evaluated again, and `staticLimit` replaces a child
    that passes a limit with one of its parents.
    """

    max_height: int = integer(17, 1)
    tournament: int = integer(3, 1, MAX_TOURNAMENT)
    crossover: str = choice("one-point", CROSSOVERS)
    initial_height: int = integer(2, 1, MAX_FULL_HEIGHT)
    mutation_height: int = integer(2, 0, MAX_FULL_HEIGHT)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_language(self.language)
        self.pset = LanguagePrimitives(self.language)

    def _toolbox(self) -> base.Toolbox:
        toolbox = base.Toolbox()
        toolbox.register("expr", generate, gp.genHalfAndHalf, self.pset, 1, self.initial_height)
        toolbox.register("individual", tools.initIterate, StockTree, toolbox.expr)
        toolbox.register("population", tools.initRepeat, list, toolbox.individual)
        toolbox.register("select", tools.selTournament, tournsize=self.tournament)
        toolbox.register("mate", CROSSOVERS[self.crossover])
        toolbox.register("expr_mut", generate, gp.genFull, min_=0, max_=self.mutation_height)
        toolbox.register("mutate", gp.mutUniform, expr=toolbox.expr_mut, pset=self.pset)
        return toolbox

    def _encoded(self, individuals: list[Any]) -> Population:
        nodes = [node for tree in individuals for node in tree]
        symbols = [int(node.name) for node in nodes]
        constant = str(self.language.constant)
        constants = [node.value if node.name == constant else 0.0 for node in nodes]
        return Population.of(self.language, symbols, list(map(len, individuals)), constants)
