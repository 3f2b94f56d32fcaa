"""A study at the paper's size against stock DEAP plus pyAgrum, in CPU time on one core.

python benchmarks/study.py
"""

import os
import time
from itertools import islice
from tempfile import TemporaryDirectory

import numpy as np
from commands import popstat
from stock import STOCK_GP, agrum_edges, stock_frame, stock_gp

from evolve import search
from evolve.algorithms import Algorithm
from evolve.problems import find_problem


def commands_seconds() -> float:
    return os.times().children_user + os.times().children_system


def our_seconds() -> float:
    """For a run, as a quarter of the command for four, with its start-up, its findings and its figures."""
    with TemporaryDirectory() as scratch:
        popstat(f"study --runs 1 --generations 1 --population 200 --jobs 1 --out {scratch}/compile")
        full = "study --runs 4 --population 10000 --generations 40 --controls none --jobs 1 --seed 8001"
        start = commands_seconds()
        popstat(f"{full} --views raw --out {scratch}/raw")
        return (commands_seconds() - start) / 4


def stock_generations():
    for trees in stock_gp(10_000, 40, max_height=5, seed=8001):
        yield ([(node.name, node.arity) for node in tree] for tree in trees)


def generations_with_our_interpreter():
    """DEAP still breeds, but popstat evaluates."""
    problem = find_problem("pagie")
    algorithm = Algorithm.find(STOCK_GP).given(population=10_000, max_height=5)
    sampler = algorithm.start(problem, np.random.default_rng(8001))
    for _ in islice(search(sampler, problem), 41):
        programs = sampler.population
        yield map(programs.nodes, range(len(programs)))


def peers_seconds(generations) -> float:
    """For one run and its networks, with no start-up or figures."""
    start = time.process_time()
    for trees in generations:
        agrum_edges(stock_frame(trees))
    return time.process_time() - start


if __name__ == "__main__":
    ours = our_seconds()
    print(f"popstat: {ours:.1f} s a run", flush=True)
    peers = {
        "stock DEAP": stock_generations(),
        "DEAP with our interpreter": generations_with_our_interpreter(),
    }
    for name, generations in peers.items():
        theirs = peers_seconds(generations)
        print(f"{name}, and pyAgrum: {theirs:.1f} s, {theirs / ours:.1f}x", flush=True)
