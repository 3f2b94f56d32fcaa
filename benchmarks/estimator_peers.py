"""Other people's regressors, for benchmarks/estimators.py. It runs in an environment of its own:

    pip install pyoperon HROCH rils-rols "scikit-learn==1.6.*"

Each line of standard input names a file of arrays, into whose neighbour the answer is written.
"""

import sys
import time
import warnings
from typing import Any

import numpy as np

# The peers' own limits read the wall clock. So a pilot, which is not charged, finds how many of a peer's
# evaluations fill the CPU time.
PILOTS = {"operon": 20_000, "hroch": 100_000, "rils-rols": 10_000}


def build(method: str, effort: int, seed: int) -> Any:
    if method == "operon":
        from pyoperon.sklearn import SymbolicRegressor

        return SymbolicRegressor(
            allowed_symbols="add,sub,mul,div,square,sqrt,exp,log,sin,cos,tanh,constant,variable",
            population_size=100,
            pool_size=100,
            optimizer_iterations=5,
            generations=10**6,
            max_evaluations=effort,
            n_threads=1,
            random_state=seed,
        )
    if method == "hroch":
        from HROCH import SymbolicRegressor

        return SymbolicRegressor(
            num_threads=1, time_limit=0, iter_limit=effort, precision="f64", random_state=seed + 1
        )
    from rils_rols.rils_rols import RILSROLSRegressor

    RILSROLSRegressor.call_model_symplify = lambda self: setattr(self, "model_simp", self.model)  # no search
    return RILSROLSRegressor(max_time=10**5, max_fit_calls=effort, random_state=seed)


def timed(method: str, effort: int, task: Any) -> tuple[Any, float]:
    model = build(method, effort, int(task["seed"]))
    start = time.process_time()
    model.fit(task["X"], task["y"])
    return model, time.process_time() - start


def main(method: str) -> None:
    warnings.simplefilter("ignore")
    for path in map(str.strip, sys.stdin):
        task = np.load(path)
        effort = PILOTS[method]
        model, seconds = timed(method, effort, task)
        unexplained = np.mean((model.predict(task["X"]).ravel() - task["y"]) ** 2) / task["y"].var()
        if not unexplained <= 1e-11:  # a pilot that predicts NaN gets its full run too
            model, seconds = timed(method, int(effort * task["seconds"] / seconds), task)
        np.savez(f"{path}.answer.npz", predicted=model.predict(task["asked"]), seconds=seconds)
        print("answered", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
