"""CPU seconds of one run on Pagie: OFGP against stock DEAP GP, with 80,000 evaluations.

python benchmarks/ofgp_speed.py
"""

from stock import STOCK_GP

import popstat

RUNS = 3


def seconds(algorithms, evaluations):
    comparison = popstat.compare("pagie", algorithms=algorithms, runs=RUNS, evaluations=evaluations, jobs=1)
    return comparison.standings.set_index("algorithm").seconds


if __name__ == "__main__":
    stock = seconds(f"{STOCK_GP}:population=2000:max_height=16", 80_000).iloc[0]
    print(f"stock DEAP GP: {stock:.1f} s")
    for name, taken in seconds("ofgp,ofgp:n=5,ofgp-elite", 80_000).items():
        print(f"{name}: {taken:.2f} s, {stock / taken:.0f} times as fast")
    print(f"ofgp at ten times the population: {seconds('ofgp:population=20000', 800_000).iloc[0]:.2f} s")
