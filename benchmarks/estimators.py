"""How often `popstat.Regressor` recovers a law, and how well it predicts tables, beside its peers.

    python benchmarks/estimators.py laws feynman.csv [--noise 0.01] [--irrelevant 3] [--symbolic]
    python benchmarks/estimators.py laws benchmarks/everyday_laws.csv --rows 200 --wrong times-100
    python benchmarks/estimators.py tables pmlb/*.tsv.gz airfoil.dat --seeds 5
    python benchmarks/estimators.py engineering engineering/published.csv --seeds 5
    python benchmarks/estimators.py ... --method operon --python PEERS/bin/python --seconds 8 --sample 12

The first, third, ... of the laws or tables are the half that was tuned on. A table's last column is its target,
unless one is called `target`. `--without` turns a part of the search off.
"""

import argparse
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sympy
from laws import Law, laws
from scipy.optimize import least_squares
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split

import popstat
from evolve.programs.assembly import assembled
from evolve.programs.interpreter import Interpreter
from evolve.programs.language import Language
from popstat.estimators import planner, search
from popstat.estimators.forms import PRODUCT, SUM
from popstat.estimators.trees import arguments, subtrees, value_of
from popstat.sources.problems import coded_table
from popstat.sources.tables import load_table

WRONG: dict[str, Callable[[float], float]] = {  # what a mistake makes of one target
    "times-1.1": lambda target: 1.1 * target,
    "times-100": lambda target: 100 * target,
    "negated": lambda target: -target,
    "0": lambda target: 0,
    "9999": lambda target: 9999,
    "1e-30": lambda target: 1e-30,
    "1e300": lambda target: 1e300,
}


def never(chance: str) -> None:
    planner.CHANCES = planner.CHANCES._replace(**{chance: 0})


PARTS: dict[str, Callable[[], None]] = {  # what turns each part of the search off
    "sampler": lambda: vars(search).update(LOCAL_SHARE=2, SAMPLER_LEAD=-1),
    "local-search": lambda: vars(search).update(LOCAL_SHARE=0),
    "reductions": lambda: never("reduction"),
    "links": lambda: vars(planner).update(FORMS=(PRODUCT, SUM)),
    "carrying-on": lambda: never("carry_on"),
}


class Answer(NamedTuple):
    predicted: np.ndarray
    seconds: float
    model: Any = None


Method = Callable[[np.ndarray, np.ndarray, np.ndarray, int], Answer]  # X, y, the rows to predict, the seed


def method(args: argparse.Namespace) -> Method:
    profile = popstat.learn(pd.read_csv(args.paths[0]).formula[::2].tolist()) if args.profile else None

    def here(X: np.ndarray, y: np.ndarray, asked: np.ndarray, seed: int) -> Answer:
        is_ours = args.method == "popstat"
        model = (
            popstat.Regressor(args.seconds, max_size=args.max_size, profile=profile)
            if is_ours
            else ExtraTreesRegressor()
        )
        start = time.process_time()
        model.set_params(random_state=seed).fit(X, y)
        return Answer(model.predict(asked), time.process_time() - start, model if is_ours else None)

    if args.method in ("popstat", "trees"):
        rows = np.random.default_rng(0).random((50, 2))
        here(rows, np.sin(rows.sum(axis=1)), rows, 0)  # loads the kernels
        return here
    script = Path(__file__).with_name("estimator_peers.py")
    started = partial(subprocess.Popen, [args.python, script, args.method], stdin=-1, stdout=-1, text=True)
    peer = started()

    def there(X: np.ndarray, y: np.ndarray, asked: np.ndarray, seed: int) -> Answer:
        nonlocal peer
        X, asked = map(np.ascontiguousarray, (X, asked))  # RILS-ROLS misreads an array in Fortran's order
        with tempfile.TemporaryDirectory() as folder:
            np.savez(path := f"{folder}/task.npz", X=X, y=y, asked=asked, seed=seed, seconds=args.seconds)
            print(path, file=peer.stdin, flush=True)
            if not any("answered" in line for line in peer.stdout):  # a crash counts as a miss
                peer = started()
                return Answer(np.full(len(asked), np.nan), np.nan)
            answer = np.load(f"{path}.answer.npz")
            return Answer(answer["predicted"].ravel(), float(answer["seconds"]))

    return there


def refitted(model: Any, X: np.ndarray, y: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """The predictions once the constants, and nothing else, are fitted to rows without noise."""
    program = assembled(model.programs, Language((), definitions=model.definitions))
    places = program.symbols == program.language.constant

    def outputs(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        constants = program.constants.copy()
        constants[places] = values
        inputs = {f"x{index}": column for index, column in enumerate(rows.T)}
        return Interpreter(program.language, inputs).variants(program, constants)[0]

    values = program.constants[places]
    if len(values) and np.linalg.norm(outputs(values, X) - y) > 1e-10 * np.linalg.norm(y):
        stop = dict.fromkeys(("xtol", "ftol", "gtol"), 1e-15)
        residuals = lambda values: np.nan_to_num(outputs(values, X) - y, nan=1e50).clip(-1e50, 1e50)  # noqa: E731
        values = least_squares(residuals, values, method="lm", x_scale="jac", max_nfev=200, **stop).x
    return outputs(values, asked)


def is_symbolic_solution(found: sympy.Expr, law: Law) -> bool:
    """SRBench's criterion: with constants rounded, the difference or the ratio simplifies to a constant."""
    signed = {
        sympy.Symbol(f"x{index}"): sympy.Symbol(f"x{index}", positive=is_positive or None)
        for index, is_positive in enumerate(law.is_positive)
    }
    found, truth = (
        found.replace(sympy.Abs, lambda inside: inside).xreplace(signed),
        law.expression().xreplace(signed),
    )

    def give_up(*_: Any) -> None:
        raise TimeoutError

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, 1)
    try:
        return any(not sympy.simplify(test).free_symbols for test in (found / truth, found - truth))
    except TimeoutError:
        return False
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def recovery(name: str, law: Law, seed: int, fit: Method, args: argparse.Namespace) -> dict[str, Any]:
    """Recovered: a training error near rounding, and agreement on 99% of the points of a box three times as wide."""
    rng = np.random.default_rng([seed, *name.encode()])
    (X, y), (far, far_y) = law.sample(rng, args.rows, 1), law.sample(rng, args.rows, 3)
    asked, given = np.vstack([X, far]), y + args.noise * np.sqrt(np.mean(y**2)) * rng.normal(size=len(y))
    if args.wrong:
        given[0] = WRONG[args.wrong](given[0])
    answer = fit(X, given, asked, seed)
    predicted = refitted(answer.model.model_, X, y, asked) if args.noise else answer.predicted
    error = np.sqrt(np.mean((predicted[: len(y)] - y) ** 2)) / y.std()

    def agrees(near: float, afar: float) -> bool:
        return error < near and np.isclose(predicted[len(y) :], far_y, afar, near * y.std()).mean() >= 0.99

    row = {
        "recovered": agrees(1e-8, 1e-5),
        "in_single_precision": agrees(1e-4, 1e-2),
        "seconds": answer.seconds,
    }
    if args.symbolic:
        row["symbolic"] = error < 1e-8 and is_symbolic_solution(answer.model.sympy(), law)
    return row | {"error": error, "formula": answer.model and str(answer.model.model_.formulas[0])}


def columns_of(path: str) -> tuple[np.ndarray, np.ndarray]:
    columns = list(load_table(path).cells)
    inputs, y, *_ = coded_table(path, "target" if "target" in columns else columns[-1])
    return np.column_stack(list(inputs.values())), y


def wildness(model: Any) -> dict[str, float]:
    """The largest exponent, and the decades between 1 and the constant that is farthest from it."""
    tree = model.programs[0]
    exponents = [value_of(arguments(each)[1]) for each in subtrees(tree) if each[0][0] == "pow"]
    constants = [value_of([node]) for node in tree]
    return {
        "power": max(map(abs, filter(None, exponents)), default=1),
        "decades": max((abs(np.log10(abs(each))) for each in filter(None, constants)), default=0),
    }


def prediction(name: str, path: str, seed: int, fit: Method, args: argparse.Namespace) -> dict[str, Any]:
    if args.kind == "engineering":
        (X, y), (asked, truth) = (columns_of(f"{path}_{split}.csv") for split in ("train", "test"))
        args.max_size = int(pd.read_csv(args.paths[0]).query("table == @name").max_size.iloc[0])
    else:
        X, asked, y, truth = train_test_split(*columns_of(path), random_state=seed)
    answer = fit(X, y, asked, seed)
    is_blank = np.isnan(answer.predicted) & (answer.model is not None)  # popstat says that it cannot tell
    predicted = np.where(is_blank, y.mean(), answer.predicted)
    r2 = r2_score(truth, predicted) if np.isfinite(predicted).all() else -np.inf
    is_wild = r2 < r2_score(truth, np.full(len(truth), y.mean())) - 1
    row = {"r2": r2, "r2_at_least_0": max(r2, 0), "wild": is_wild, "has_blanks": is_blank.any()}
    if answer.model:
        row |= {
            "size": answer.model.size_,
            **wildness(answer.model.model_),
            "formula": answer.model.model_.formulas[0],
        }
    return row | {"seconds": answer.seconds}


def results(args: argparse.Namespace) -> Iterator[dict[str, Any]]:
    if args.kind == "laws":
        subjects = laws(args.paths[0], args.irrelevant)
    elif args.kind == "engineering":
        subjects = {name: str(Path(args.paths[0]).parent / name) for name in pd.read_csv(args.paths[0]).table}
    else:
        subjects = {Path(path).name: path for path in args.paths}
    halves = {name: ("tuned on", "held out")[place % 2] for place, name in enumerate(subjects)}
    names = [
        name for name in subjects if args.half in (None, halves[name]) and name in (args.only or subjects)
    ]
    fit = method(args)
    stored = pd.read_csv(args.out).to_dict("records") if args.out and Path(args.out).exists() else []
    earlier = {(row["name"], row["seed"]): row for row in stored}
    for name in np.random.default_rng(0).permutation(names)[: args.sample].tolist():
        for seed in range(args.first_seed, args.first_seed + args.seeds):
            if (name, seed) in earlier:
                yield earlier[name, seed]
                continue
            row = (recovery if args.kind == "laws" else prediction)(name, subjects[name], seed, fit, args)
            row = {"name": name, "half": halves[name], "seed": seed, **row}
            if args.out:
                pd.DataFrame([row]).to_csv(
                    args.out, mode="a", header=not Path(args.out).exists(), index=False
                )
            yield row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["laws", "tables", "engineering"])
    parser.add_argument("paths", nargs="+")
    parser.add_argument(
        "--method", choices=["popstat", "trees", "operon", "hroch", "rils-rols"], default="popstat"
    )
    parser.add_argument("--python", help="the interpreter that has the peers")
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--half", choices=["tuned on", "held out"])
    parser.add_argument("--sample", type=int, help="only so many, always the same ones")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--noise", type=float, default=0, help="as a share of the targets' root mean square")
    parser.add_argument("--rows", type=int, default=500, help="of each law")
    parser.add_argument("--wrong", choices=WRONG, help="make one target wrong in this way")
    parser.add_argument("--irrelevant", type=int, default=0)
    parser.add_argument("--symbolic", action="store_true")
    parser.add_argument("--without", choices=PARTS, nargs="+", default=[])
    parser.add_argument("--max-size", type=int, default=popstat.Regressor().max_size)
    parser.add_argument("--profile", action="store_true", help="learned from the laws that were tuned on")
    parser.add_argument(
        "--out", help="a CSV file that each result is added to; those in it are not made again"
    )
    args = parser.parse_args()
    for part in args.without:
        PARTS[part]()
    with np.errstate(all="ignore"):
        rows = pd.DataFrame(results(args)).drop(columns=["seed", "error", "formula"], errors="ignore")
    summary = rows.groupby("half").mean(numeric_only=True).assign(runs=rows.groupby("half").size())
    print(
        summary.assign(
            **{"median_size": rows.groupby("half")["size"].median()} if "size" in rows else {}
        ).round(3)
    )
    if args.kind == "laws":
        print("Missed:", *sorted(rows.name[~rows.recovered]))
    elif args.kind == "engineering":
        published = pd.read_csv(args.paths[0]).pivot(
            index="table", columns="algorithm", values="median_test_r2"
        )
        medians = rows.groupby("name").median(numeric_only=True).filter(["r2", "size", "power", "decades"])
        medians = medians.join(published).assign(best_published=published.max(axis=1))
        print(pd.concat([medians, medians.mean().to_frame("mean").T]).round(3).to_string())
        if "power" in rows:
            print(
                "A power past 10:",
                (rows.power > 10).sum(),
                " A constant past 1e±12:",
                (rows.decades > 12).sum(),
            )
    else:
        print("R² more than 1 below that of the training mean:", *sorted(rows.name[rows.wild]) or ["none"])


if __name__ == "__main__":
    main()
