"""How often the 95% intervals of a formula's constants cover the truth, where the form is right.

    python benchmarks/intervals.py --repeats 100             # the form is given, and only its constants are fitted
    python benchmarks/intervals.py --repeats 10 --search     # the estimators must find the form too

A form is right if some constants make it equal the law, and those are then the truth. A constant that the search
has rounded counts like any other. An interval without ends covers, and is counted apart too.
"""

import argparse
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy.optimize import least_squares
from scipy.special import expit

import popstat
from evolve import Formula
from evolve.problems.meter import Meter
from evolve.programs.parsing import parse
from evolve.programs.syntax import NUMBER
from popstat.estimators.intervals import ConstantIntervals
from popstat.estimators.noises import BernoulliNoise, likeliest, regression_noises
from popstat.estimators.rows import InputRows
from popstat.estimators.selection import refitted

LAWS = {
    "line": "(+ (* 2.7 x0) 1.3)",
    "plane": "(+ (- (* 2.7 x0) (* 0.83 x1)) 5.4)",
    "power": "(* 1.9 (* (pow x0 1.37) x1))",
    "decay": "(* 7.3 (exp (* -0.62 x0)))",
    "Hill": "(+ 1.2 (% 8.4 (+ 1 (* 5.3 (pow x0 -2.6)))))",
    "wave": "(+ 6.1 (* 2.3 (sin (+ (* 1.7 x0) 0.6))))",
    "step": "(if (- x0 2.3) (* 1.7 x1) 1.4)",
}
LOG_ODDS = {
    "log-odds, line": "(- (* 1.3 x0) 3.4)",
    "log-odds, product": "(- (* 0.45 (* x0 x1)) 2.7)",
}
ROWS, CLASSIFIED_ROWS = (15, 300), (60, 1000)
NOISES = ("constant", "relative", "weighted", "heavy tails")
SIZE = 0.05  # of the noise, as a share of the targets' spread or of each target


def noisy(truth: np.ndarray, noise: str, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The targets, and their weights."""
    ones = np.ones(len(truth))
    if noise == "classes":
        return 1.0 * (rng.random(len(truth)) < expit(truth)), ones
    bars = 10 ** rng.uniform(-0.7, 0.7, len(truth)) if noise == "weighted" else ones
    draws = rng.standard_t(3, len(truth)) if noise == "heavy tails" else rng.normal(size=len(truth))
    return truth + SIZE * (truth if noise == "relative" else truth.std()) * bars * draws, bars**-2 / np.mean(
        bars**-2
    )


def given_form(
    law: list, rows: InputRows, y: np.ndarray, weights: np.ndarray, classify: bool
) -> tuple[Formula, pd.DataFrame]:
    """The law with its constants fitted under the likeliest noise, as the search would leave it."""
    noises = [BernoulliNoise(y)] if classify else regression_noises(y, weights)
    tree = refitted(law, rows, noises[0])[0]
    noise = likeliest(noises, rows.outputs(tree)[0])[1]
    formula = Formula.of(refitted(tree, rows, noise)[0], rows.inputs)
    return formula, ConstantIntervals(formula, lambda each: each.values(rows.inputs, len(y)), noise).table()


def true_values(formula: Formula, values: np.ndarray, inputs: dict, truth: np.ndarray) -> np.ndarray | None:
    """The constants with which the formula is the law, if there are any."""

    def residuals(factors: np.ndarray) -> np.ndarray:
        changed = {abs(value): abs(value) * factor for value, factor in zip(values, factors, strict=True)}
        nodes = [
            (str(changed.get(float(label), label)) if NUMBER.fullmatch(label) else label, arity)
            for label, arity in formula.nodes
        ]
        return np.nan_to_num(Formula(nodes).values(inputs, len(truth)) - truth, nan=1e6)

    if not len(values):
        return None
    best = least_squares(residuals, np.ones(len(values)), max_nfev=30)
    return values * best.x if abs(best.fun).max() < 1e-6 * truth.std() else None


def trials(args: argparse.Namespace) -> Iterator[dict]:
    cases = [*product(LAWS, ROWS, NOISES), *product(LOG_ODDS, CLASSIFIED_ROWS, ["classes"])]
    for (place, (name, count, noise)), repeat in product(enumerate(cases), range(args.repeats)):
        rng, classify = np.random.default_rng([args.seed, place, repeat]), noise == "classes"
        law, X = list(parse([(LAWS | LOG_ODDS)[name]]).nodes(0)), rng.uniform(0.3, 5, (count, 2))
        rows = InputRows(dict(enumerate(X.T)), {}, Meter())
        truth = rows.outputs(law)[0]
        y, weights = noisy(truth, noise, rng)
        if args.search:
            kind = popstat.Classifier if classify else popstat.Regressor
            model = kind(evaluations=args.evaluations, random_state=repeat).fit(X, y, sample_weight=weights)
            formula, table = model.model_.formulas[0], model.constants_
        else:
            formula, table = given_form(law, rows, y, weights, classify)
        true = true_values(formula, table.value.to_numpy(), rows.inputs, truth)
        if true is None:
            continue
        for value, row in zip(true, table.itertuples(), strict=True):
            yield {
                "law": name,
                "rows": "few" if count in (ROWS[0], CLASSIFIED_ROWS[0]) else "many",
                "noise": noise,
                "kind": row.kind,
                "fit": (place, repeat),
                "covers": row.low <= value <= row.high,
                "endless": np.isinf(row.high - row.low),
            }


def coverage(constants: pd.DataFrame) -> pd.Series:
    """The margin is that of a 95% interval, and allows for one fit's constants failing together."""
    share = constants.covers.mean()
    by_fit = (constants.covers - share).groupby(constants.fit).sum()
    return pd.Series(
        {
            "fits": len(by_fit),
            "constants": len(constants),
            "cover, %": 100 * share,
            "margin": 196 * np.linalg.norm(by_fit) / len(constants),
            "endless": constants.endless.sum(),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--repeats", type=int, default=100)
    parser.add_argument("--search", action="store_true")
    parser.add_argument("--evaluations", type=int, default=60_000)
    parser.add_argument("--seed", type=int, default=1, help="0 was used in development")
    with np.errstate(all="ignore"):
        constants = pd.DataFrame(trials(parser.parse_args()))
    for keys in ["noise", "rows"], ["law", "rows"], ["kind"]:
        print(
            constants.groupby(keys, sort=False)[["covers", "fit", "endless"]].apply(coverage).round(1), "\n"
        )
    print(coverage(constants).round(1).to_string())


if __name__ == "__main__":
    main()
