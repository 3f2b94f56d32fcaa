"""The evaluations that four fits make in threads, as a share of those that each makes alone.

python benchmarks/threads.py
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import popstat

rng = np.random.default_rng(0)
X = rng.uniform(1, 4, (300, 4))
y = np.sin(X[:, 0] * X[:, 1]) + rng.normal(0, 0.3, len(X))


def evaluations(seed: int) -> int:
    return popstat.Regressor(random_state=seed).fit(X, y).evaluations_


if __name__ == "__main__":
    evaluations(4)  # loads the kernels
    alone = list(map(evaluations, range(4)))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(evaluations, range(4)))
    print(*(f"{share:.0%}" for share in np.divide(together, alone)))
