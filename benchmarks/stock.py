"""The peers: DEAP's own GP, and pyAgrum's hill climbing."""

import pandas as pd

from evolve import Population

# As near to the paper's settings as DEAP's operators come.
STOCK_GP = "deap:tournament=7:cxpb=0.9:crossover=leaf-biased:initial_height=5"


def stock_frame(programs: Population) -> pd.DataFrame:
    """Binary trees against the 63-node prototype, numbered as a heap."""
    rows = []
    for program in range(len(programs)):
        row, pending = ["absent"] * 63, [0]
        for name, arity in programs.nodes(program):
            position = pending.pop()
            row[position] = name
            if arity:
                pending += [2 * position + 2, 2 * position + 1]
        rows.append(row)
    return pd.DataFrame(rows).add_prefix("n")


def agrum_edges(frame: pd.DataFrame) -> list[tuple[str, str]]:
    """Greedy hill climbing on one thread: BDeu with sample size 10, at most 3 parents."""
    import pyagrum

    varying = frame.loc[:, (frame != frame.iloc[0]).any()]
    learner = pyagrum.BNLearner(varying)
    learner.setNumberOfThreads(1)
    learner.useScoreBDeu()
    learner.useBDeuPrior(9)  # the score itself holds a sample size of 1
    learner.setMaxIndegree(3)
    learner.useGreedyHillClimbing()
    return [(learner.nameFromId(a), learner.nameFromId(b)) for a, b in learner.learnDAG().arcs()]
