"""GOMEA, the grammar models, N-gram GP and hierarchical PIPE, against their papers and against themselves.

python benchmarks/edas.py dmax      PAGE's evaluations to the optimum, beside the published ones
python benchmarks/edas.py learning  each sampler against itself with the learning off
python benchmarks/edas.py linkage   GOMEA's linkages on problems with planted couplings
python benchmarks/edas.py profile   GOMEA with the couplings that a study finds, against learned and fixed linkage
python benchmarks/edas.py speed     the time of an evaluation, beside gp's
"""

from time import process_time

import numpy as np
import pandas as pd
from contests import SEED, markdown, options
from scipy import stats

import popstat
from evolve import Language, search
from evolve.algorithms import Algorithm
from evolve.problems import find_problem
from evolve.problems.looks import Polynomial
from evolve.search import generator
from popstat.evidence.ranks import rank_test
from popstat.profile.informed import changes

PUBLISHED = {"dmax-weak": 14_922, "dmax-strong": 16_043}
POLYNOMIAL = Polynomial(  # one of Poli and McPhee's: x + x^2 + ... + x^8
    "polynomial-8", Language.of({"+": 2, "*": 2}, ["x"]), np.array([1] * 8 + [0]), np.random.default_rng(1)
)
WITHOUT_LEARNING = [  # a sampler, the settings that turn its learning off, and a problem of its kind
    ("gomea", "linkage=random", "planted-sibling:seed=1"),
    ("page", "annotations=1", "dmax-strong"),
    ("peel", "evaporation=0", "sunspots"),
    ("prodigy", "price=1e9", "royal-tree"),
    ("hpipe", "learning_rate=0:mutation=0:recall=0", "sunspots"),
    ("ngram-gp", "rate=0:length_rate=0", POLYNOMIAL),
]
BUDGET = 30_000
EARLY = 8_000  # by the whole budget, every linkage has reached one optimum on several problems


def run(algorithm, problem, number, budget=BUDGET, **settings):
    """The best error, and the evaluations to a success or else infinity."""
    problem = find_problem(problem).for_run(number, generator(SEED, number, "problem"))
    sampler = Algorithm.find(algorithm).given(**settings).start(problem, generator(SEED, number, "search"))
    best = np.inf
    for programs, spent in search(sampler, problem, budget):
        if (solved := problem.solved(programs)).any():
            return 0.0, spent - len(programs) + solved.argmax() + 1
        best = programs.errors.min(initial=best)
    return best, np.inf


def interval(values, digits=2):
    mean = np.mean(values)
    margin = stats.sem(values) * stats.t.ppf(0.975, len(values) - 1)
    return f"{mean:,.{digits}f} [{mean - margin:,.{digits}f}, {mean + margin:,.{digits}f}]"


def dmax(runs):
    for problem, published in PUBLISHED.items():
        spent = np.array([run("page", problem, number, 100_000)[1] for number in range(runs)])
        solved = spent[np.isfinite(spent)]
        yield {
            "problem": problem,
            "solved": f"{len(solved)} of {runs}",
            "mean evaluations": interval(solved, digits=0),
            "published": f"{published:,}",
            "ratio": f"{solved.mean() / published:.2f}",
        }


def learning(runs):
    for name, off, problem in WITHOUT_LEARNING:
        row, outcomes = {"sampler": name, "learning off": off, "problem": find_problem(problem).name}, []
        for column, algorithm in {"with": name, "without": f"{name}:{off}"}.items():
            errors, spent = np.transpose([run(algorithm, problem, number) for number in range(runs)])
            outcomes.append(
                np.where(np.isfinite(spent), -1 / spent, errors)
            )  # a quicker success ranks higher
            row[column] = f"{np.median(errors):.4g} ({np.isfinite(spent).sum()})"
        yield row | {"p": f"{rank_test(*outcomes).p:.0e}"}


def linkage(runs):
    """Each run has its own table of points, and the linkages are paired on it."""
    for relation in ("parent", "sibling", "grandparent", "uncle"):
        problems = [f"planted-{relation}:seed={number + 1}" for number in range(runs)]
        errors = {
            kind: np.array(
                [run("gomea", problem, number, linkage=kind)[0] for number, problem in enumerate(problems)]
            )
            for kind in ("learned", "univariate", "random", "structure")
        }
        errors["planted"] = np.array(
            [run("gomea", problem, number, couplings=relation)[0] for number, problem in enumerate(problems)]
        )
        pairs = [
            ("learned", "univariate"),
            ("learned", "random"),
            ("planted", "learned"),
            ("planted", "structure"),
        ]
        yield {"planted": relation} | {
            f"{one} over {other}": interval(errors[other] - errors[one]) for one, other in pairs
        }


def profile(runs):
    """Only the linkage differs: the profile's prior is left out. The study has another seed, and is not charged."""
    for problem in ("planted-sibling:seed=1", "planted-uncle:seed=1", "parity", "pagie"):
        study = popstat.study(
            problem, runs=6, population=300, generations=8, seed=SEED + 1, views=["local"], jobs=1
        )
        couplings = next(
            change.value for change in changes("gomea", study.profile) if change.setting == "couplings"
        )
        errors = {
            kind: [
                run("gomea", problem, number, EARLY, linkage=kind, couplings=couplings)[0]
                for number in range(runs)
            ]
            for kind in ("profile", "learned", "structure")
        }
        row = {"problem": problem, "couplings": ", ".join(name for name in couplings if couplings[name] > 0)}
        yield (
            row
            | {"error": f"{np.mean(errors['profile']):.4g}"}
            | {
                f"over {kind}": interval(np.subtract(errors[kind], errors["profile"]), digits=3)
                for kind in ("learned", "structure")
            }
        )


def speed(runs):
    def microseconds(name, problem):
        def timed(number, budget):
            sampler, start = (
                Algorithm.find(name).start(problem, generator(SEED, number, "search")),
                process_time(),
            )
            spent = max(step.evaluations for step in search(sampler, problem, budget))
            return 1e6 * (process_time() - start) / spent

        timed(0, 3000)  # to load the kernels
        return np.median([timed(number, BUDGET) for number in range(min(runs, 3))])

    problems = list(map(find_problem, ["pagie", "multiplexer", "dmax-weak", "order"]))
    gp = {problem.name: microseconds("gp", problem) for problem in problems}
    yield {"sampler": "gp"} | {name: f"{time:.1f} µs" for name, time in gp.items()}
    for name, *_ in WITHOUT_LEARNING:
        ratios = {
            problem.name: f"{microseconds(name, problem) / gp[problem.name]:.1f}x" for problem in problems
        }
        yield {"sampler": name} | ratios


PARTS = {"dmax": dmax, "learning": learning, "linkage": linkage, "profile": profile, "speed": speed}

if __name__ == "__main__":
    parser = options(__doc__, runs=20)
    parser.add_argument("part", choices=PARTS)
    args = parser.parse_args()
    print(markdown(pd.DataFrame(PARTS[args.part](args.runs))))
