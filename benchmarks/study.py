"""A study at the paper's size against stock DEAP plus pyAgrum, in CPU time on one core.

python benchmarks/study.py
"""

import os
import time
from itertools import islice
from tempfile import TemporaryDirectory

import numpy as np
from commands import popstat
from stock import STOCK_GP, agrum_edges, stock_frame

from evolve import search
from evolve.algorithms import Algorithm
from evolve.problems import find_problem


def commands_seconds() -> float:
    return os.times().children_user + os.times().children_system


def main() -> None:
    with TemporaryDirectory() as scratch:
        popstat(f"study --runs 1 --generations 1 --population 200 --jobs 1 --out {scratch}/compile")
        full = "study --runs 4 --population 10000 --generations 40 --controls none --jobs 1 --seed 8001"
        start = commands_seconds()
        megabytes = popstat(f"{full} --views raw --out {scratch}/raw").megabytes
        ours = (commands_seconds() - start) / 4
        print(f"raw view: {ours:.1f} s a run, {megabytes:.0f} MB", flush=True)

    problem = find_problem("pagie")
    algorithm = Algorithm.find(STOCK_GP).given(population=10_000, max_height=5)
    sampler = algorithm.start(problem, np.random.default_rng(8001))
    start, learning = time.process_time(), 0.0
    for _ in islice(search(sampler, problem), 41):
        frame = stock_frame(sampler.population)
        learning -= time.process_time()
        agrum_edges(frame)
        learning += time.process_time()
    stock = time.process_time() - start
    print(f"DEAP and pyAgrum, one run, no start-up or figures: {stock:.1f} s, {learning:.1f} s of it pyAgrum")
    print(f"speed: {stock / ours:.1f}x")


if __name__ == "__main__":
    main()
