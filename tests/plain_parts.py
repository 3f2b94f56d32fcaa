"""The plain twin of following parts: every subtree of every program is run by itself, on all the cases."""

from functools import cache
from itertools import islice

import numpy as np
import pandas as pd

from evolve import Language, Numeric, parse, search
from evolve.algorithms import Algorithm
from evolve.programs.functions import function_set
from evolve.programs.interpreter import Interpreter
from evolve.programs.printing import fold, lisp
from popstat.evidence.evaluator import translated
from popstat.evidence.fates import follow_parts

MEANINGS = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "%": lambda a, b: np.where(b == 0, 1, a / b),
    "sin": np.sin,
    "cos": np.cos,
    "exp": np.exp,
    "log": lambda a: np.where(a == 0, 0, np.log(abs(a))),
    "sqrt": lambda a: np.sqrt(abs(a)),
    "and": np.minimum,
    "or": np.maximum,
    "not": lambda a: 1 - a,
    "if": lambda a, b, c: np.where(a > 0, b, c),
}


def evolved(problem, algorithm, runs, generations, seed):
    """Some runs' populations, by generation."""
    samplers = (
        Algorithm.find(algorithm).start(problem, np.random.default_rng([seed, run])) for run in range(runs)
    )
    return [
        dict(enumerate(sampler.population for _ in islice(search(sampler, problem), generations + 1)))
        for sampler in samplers
    ]


def is_line_of(outputs, part):
    """Whether the line through the cases at the part's quartiles passes through all the others."""
    low, high = np.argsort(part)[[len(part) // 4, 3 * len(part) // 4]]
    step, rise = outputs[high] - outputs[low], part[high] - part[low]
    if not np.isfinite(outputs).all() or abs(step) <= 1e-10 * abs(outputs[high]):
        return False
    along, wanted = (outputs - outputs[low]) / step, (part - part[low]) / rise
    return bool((abs(along - wanted) <= 1e-5 * (1 + abs(wanted))).all())


def plain_fates(parts, runs, inputs, has_scale=True):
    """For each part, the runs that made it and those that kept it. A part is a list of the texts that will do."""
    cases = len(next(iter(inputs.values())))

    def tree(programs, k):
        return fold(programs.nodes(k), lambda label, arguments: (label, *arguments))

    @cache
    def outputs(subtree):
        label, *arguments = subtree
        if arguments:
            return MEANINGS[label](*map(outputs, arguments))
        return inputs[label] if label in inputs else np.full(cases, float(label))

    @cache
    def held(subtree):
        is_alike = is_line_of if has_scale else np.array_equal
        own = {k for k, texts in enumerate(wanted) if any(is_alike(outputs(subtree), text) for text in texts)}
        return own.union(*map(held, subtree[1:]))

    made, kept = np.zeros((2, len(parts)), int)
    with np.errstate(all="ignore"):
        wanted = [[outputs(tree(parse([text]), 0)) for text in texts] for texts in parts]
        for run in runs:
            holdings = {when: [held(tree(one, k)) for k in range(len(one))] for when, one in run.items()}
            last, at_end = run[max(run)], holdings[max(run)]
            best = min(
                range(len(last)), key=lambda k: (np.nan_to_num(last.errors[k], nan=np.inf), last.sizes[k])
            )
            for part in range(len(parts)):
                made[part] += any(part in one for programs in holdings.values() for one in programs)
                kept[part] += part in at_end[best] or 4 * sum(part in one for one in at_end) >= len(last)
    return list(zip(made.tolist(), kept.tolist(), strict=True))


LAWS = {  # the ranges of a, b and c; a solution; and all its parts, with their reciprocals where those will do
    "a*c/(b+c)": (
        "a:1:5;b:1:5;c:1:5",
        "(% (* a c) (+ b c))",
        [
            ["(+ b c)"],
            ["(* a c)", "(% 1 (* a c))"],
            ["(% a (+ b c))", "(% (+ b c) a)"],
            ["(% c (+ b c))", "(% (+ b c) c)"],
        ],
    ),
    "a+b-sin(c)": (
        "a:1:5;b:1:5;c:1:5",
        "(- (+ a b) (sin c))",
        [["(sin c)"], ["(+ a b)"], ["(- a (sin c))"], ["(- b (sin c))"]],
    ),
    "a*b+c*c": (
        "a:1e-150:5e-150;b:1e-150:5e-150;c:1e-150:5e-150",
        "(+ (* a b) (* c c))",
        [["(* a b)"], ["(* c c)"]],
    ),
    "a*b/c": (
        "a:1e150:5e150;b:1e150:5e150;c:1e150:5e150",
        "(% (* a b) c)",
        [["(* a b)", "(% 1 (* a b))"], ["(% a c)", "(% c a)"], ["(% b c)", "(% c b)"]],
    ),
    "b+exp(-exp(a))": (
        "a:0:5;b:0:0.3;c:1:5",
        "(+ b (% 1 (exp (exp a))))",
        [["(exp a)"], ["(exp (exp a))"], ["(% 1 (exp (exp a)))"]],
    ),
}


def both_fates(formula, algorithm, runs, generations, seed):
    """The product's counts for a law's parts and for the whole, and then the twin's."""
    ranges, solution, parts = LAWS[formula]
    rng = np.random.default_rng(seed)
    bounds = (one.split(":") for one in ranges.split(";"))
    inputs = {name: rng.uniform(float(low), float(high), 100) for name, low, high in bounds}
    language = Language.of(function_set("+,-,*,%,sin,cos,exp,log,sqrt"), [*inputs, "1.0"])
    problem = Numeric(
        formula, language, (inputs, Interpreter(language, inputs)(translated(parse([solution]), language))[0])
    )
    populations = evolved(problem, algorithm, runs, generations, seed)
    table = pd.DataFrame(follow_parts(parse([solution]), populations, problem, True)["parts"]).set_index(
        "part"
    )
    parts = [*parts, [solution]]
    assert len(table) == len(parts)
    rows = [
        table.loc[table.index.intersection([lisp(parse([text]).nodes(0)) for text in texts])]
        for texts in parts
    ]
    return [(row.made.item(), row.kept.item()) for row in rows], plain_fates(parts, populations, inputs)
