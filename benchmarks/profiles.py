"""What a profile is worth on problems that it was not learned from.

python benchmarks/profiles.py OUT [PART ...] [--feynman feynman.csv] [--every N]

The parts are multiplexer, feynman, irrelevant, unrelated, deap, larger and pilot. Runs are kept in OUT as
CSV files, and are not repeated. The Feynman table is SRBench's, with the columns name, formula and variables.
"""

import argparse
import operator
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from deap import algorithms, base, creator, gp, tools
from scipy import stats

import popstat
from evolve import Population
from evolve.algorithms import Algorithm
from evolve.problems import members
from evolve.programs.printing import fold
from popstat.evidence.ranks import rank_test

SEED = 7  # tuning used other seeds
FLOOR = 100
SPLITS = (0, 1, 2)  # the seeds that halve the Feynman equations. The side tables have only the first
FEYNMAN = {"evaluations": 15_000, "population": 500, "max_size": 40, "runs": 1}
SAMPLERS = ["boap", "ofgp", "ofgp-elite"]
UNRELATED = [
    *("x**3+x**2+x", "sin(x)+sin(x+x**2)", "log(x+1)+log(x**2+1)", "sin(x)+sin(y**2)", "cos(x)+exp(y)"),
    *("sin(x**2)-cos(x)", "sqrt(x)+log(x)", "exp(sin(x))+x", "cos(cos(x))-x", "sin(x+y)+y", "exp(x)-sqrt(y)"),
    "log(x+sqrt(x+1))",
]


def with_controls(samplers):
    return [f"{name}{use}" for name in samplers for use in ("", "+frequencies", "+profile")]


def kept(name, make):
    file = OUT / f"{name}.csv"
    if not file.exists():
        make().to_csv(file, index=False)
    return pd.read_csv(file)


def learned(name, *sources, seed=SEED, **options):
    file = OUT / f"{name}.json"
    if not file.exists():
        popstat.learn(*sources, out=file, seed=seed, jobs=1, **options)
    return popstat.Profile.load(file)


def compared(name, problems, entrants, profile, **options):
    def run():
        chosen = {"algorithms": entrants, "profile": profile, "seed": SEED, "stop_at_success": True}
        results = popstat.compare(problems, **chosen, **options, jobs=1).results
        needed = results.evaluations_to_success.astype(float).where(results.success, options["evaluations"])
        results = results.assign(
            needed=needed.clip(lower=FLOOR), algorithm=results.algorithm.str.split().str[0]
        )
        return results[["problem", "algorithm", "run", "success", "needed", "train_error", "rank", "seconds"]]

    return kept(name, run)


def speed_up(results, slow, fast):
    """The ratio of geometric means with its 95% t interval: paired by problem, or for one problem by run."""
    unit = "problem" if results.problem.nunique() > 1 else "run"
    logs = np.log(results.pivot_table("needed", [unit, *(["run"] * (unit == "problem"))], "algorithm"))
    gains = (logs[slow] - logs[fast]).dropna().groupby(unit).mean()
    half = stats.t.ppf(0.975, len(gains) - 1) * gains.sem()
    return "{:.2f} [{:.2f}, {:.2f}]".format(*np.exp([gains.mean(), gains.mean() - half, gains.mean() + half]))


def solved(results, name):
    own = results[results.algorithm == name]
    return f"{own.success.sum()}/{len(own)}" if len(own) else ""


def show(title, results, samplers):
    """A Markdown table, with a row for each sampler."""
    names, rows = set(results.algorithm), []
    for name in samplers:
        fast = f"{name}+profile"
        rivals = {
            "over none": name,
            "over frequencies": f"{name}+frequencies",
            "over the prior alone": "prior+profile",
        }
        row = {"sampler": f"`{name}`"}
        row["solved: none, frequencies, profile"] = ", ".join(
            solved(results, one) or "-" for one in with_controls([name])
        )
        row["evaluations"] = f"{stats.gmean(results.needed[results.algorithm == fast]):,.0f}"
        for column, slow in rivals.items():
            if slow in names:
                row[column] = speed_up(results, slow, fast) if slow != fast else ""
        rows.append(row)
    markdown(title, pd.DataFrame(rows).fillna(""))


def markdown(title, table):
    lines = [table.columns, ["---"] * table.shape[1], *table.to_numpy()]
    print(f"\n{title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), sep="\n", flush=True)


def multiplexer():
    profile, samplers = learned("multiplexer", "multiplexer"), ["boap", "ofgp-elite", "gp", "prior"]
    print(profile)
    informed = [f"{name}+profile" for name in samplers]
    controls = [name for name in with_controls(samplers[:3]) if name not in informed]
    parts = [
        compared("multiplexer-11", "multiplexer:bits=11", informed, profile, evaluations=100_000, runs=20),
        compared(
            "multiplexer-11-controls", "multiplexer:bits=11", controls, profile, evaluations=100_000, runs=4
        ),
    ]
    show("11-multiplexer", pd.concat(parts), samplers)
    larger = compared(
        "multiplexer-20", "multiplexer:bits=20", informed[:3], profile, evaluations=100_000, runs=2
    )
    print(larger.to_string())


def halves(split=SPLITS[0]):
    """The source and the held-out equations. In split 0, tuning went the other way."""
    table = pd.read_csv(TABLE)
    table = table[~table.name.str.contains("test") & ~table.formula.str.contains("arcsin|tanh")]
    held_out, source = np.array_split(np.random.default_rng(split).permutation(len(table)), 2)
    return table.iloc[source], table.iloc[held_out]


def half_profile(split=SPLITS[0]):
    return learned(f"feynman-{split}", popstat.formulas(halves(split)[0]), max_size=40)


def held_out(name, entrants, profile, every=1, split=SPLITS[0], **options):
    problems = popstat.formulas(halves(split)[1][::every], **options)
    return compared(f"{name}-{split}", problems, entrants, profile, **FEYNMAN)


def transfer(split=SPLITS[0]):
    return held_out("feynman", with_controls([*SAMPLERS, "prior"]), half_profile(split), split=split)


def form(problem):
    """What twins share: their formula, but for its variables' names and its constant factors."""
    functions = {"+": sympy.Add, "*": sympy.Mul, "-": lambda a, b=None: -a if b is None else a - b}
    functions |= {
        "neg": operator.neg,
        "/": operator.truediv,
        "%": operator.truediv,
        "^": sympy.Pow,
        "**": sympy.Pow,
    }

    def combine(label, arguments):
        if not arguments:
            return (
                sympy.Symbol(label, positive=True)
                if label in problem.ranges
                else sympy.nsimplify(np.pi if label == "pi" else float(label))
            )
        return functions.get(label, sympy.Pow if label == "pow" else getattr(sympy, label, None))(*arguments)

    def shape(part):
        if part.is_Atom:
            return "v" if part.is_Symbol else str(part)
        parts = [shape(one) for one in part.args if not (part.is_Mul and one.is_number)]
        if part.is_Mul and len(parts) == 1:
            return parts[0]
        return f"{type(part).__name__}({','.join(parts if part.is_Pow else sorted(parts))})"

    return shape(fold(problem.target.nodes, combine))


def feynman():
    results = transfer()
    print(half_profile())
    for split in SPLITS:
        show(f"Feynman, split {split}", transfer(split), [*SAMPLERS, "prior"])
    source, targets = map(popstat.formulas, halves())
    known = set(map(form, source))
    twins = [problem.name for problem in targets if form(problem) in known]
    show(f"Without {len(twins)} near twins", results[~results.problem.isin(twins)], SAMPLERS)
    written = held_out("written", ["boap+profile"], learned("written", halves()[0].formula.tolist()))
    show("From the written formulas", pd.concat([written, results[results.algorithm == "boap"]]), ["boap"])


def irrelevant():
    results = held_out("irrelevant", with_controls(SAMPLERS), half_profile(), EVERY, irrelevant=2)
    show("Two irrelevant variables", results, SAMPLERS)


def unrelated():
    variables = ["x:0.5:3;y:0.5:3" if "y" in formula else "x:0.5:3" for formula in UNRELATED]
    table = pd.DataFrame({"name": range(len(UNRELATED)), "formula": UNRELATED, "variables": variables})
    profile = learned("unrelated", popstat.formulas(table), max_size=40)
    entrants = [*(f"{name}+profile" for name in SAMPLERS), "gp-elite", "gp-elite+profile"]
    results = pd.concat(
        [held_out("unrelated", entrants, profile, EVERY), transfer().query("algorithm in @SAMPLERS")]
    )
    results = results[results.problem.isin(halves()[1].name[::EVERY])]
    show("Feynman, with a profile of sums of sines and logarithms", results, [*SAMPLERS, "gp-elite"])


class Finished(Exception):
    pass


def deap_run(problem, profile):
    """Evaluations that DEAP's own loop takes, with its own operators or the profile's. Only scoring is ours."""
    pset, codes = gp.PrimitiveSet("main", 0), {}
    for code, (name, arity) in enumerate(problem.language.symbols):
        if arity:
            pset.addPrimitive(None, arity, name)
        else:
            pset.addTerminal(name, name)
        codes[name] = code
    spent, budget = [0], FEYNMAN["evaluations"]

    def score(_, trees):
        symbols = [codes[node.name] for tree in trees for node in tree]
        programs = Population.of(problem.language, symbols, list(map(len, trees)))
        programs = programs.scored(np.nan_to_num(problem.errors(programs), nan=np.inf))
        solutions = [
            k for k in np.flatnonzero(problem.solved(programs)) if problem.passed(programs.take([k]))[0]
        ]
        spent[0] += solutions[0] + 1 if solutions else len(trees)
        if solutions or spent[0] > budget:
            raise Finished
        return programs.errors[:, None].tolist()

    toolbox = base.Toolbox()
    toolbox.register("map", score)
    toolbox.register("evaluate", print)  # never called: `map` scores a generation at once
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", gp.cxOnePoint)
    if profile:
        toolbox.register("expr", profile.initializer(pset, max_size=40))
        toolbox.register("mutate", profile.mutation(pset, max_size=40))
    else:
        toolbox.register("expr", gp.genHalfAndHalf, pset=pset, min_=1, max_=4)
        toolbox.register("mutate", gp.mutUniform, expr=lambda pset, type_: gp.genFull(pset, 0, 2), pset=pset)
        toolbox.decorate("mutate", gp.staticLimit(len, 40))
    toolbox.decorate("mate", gp.staticLimit(len, 40))
    random.seed(f"{SEED} {problem.name}")
    population = [creator.Individual(toolbox.expr()) for _ in range(FEYNMAN["population"])]
    with suppress(Finished):
        algorithms.eaSimple(population, toolbox, cxpb=0.5, mutpb=0.1, ngen=budget, verbose=False)
    return {"success": spent[0] <= budget, "needed": np.clip(spent[0], FLOOR, budget)}


def deap():
    creator.create("Fitness", base.Fitness, weights=(-1.0,))
    creator.create("Individual", gp.PrimitiveTree, fitness=creator.Fitness)
    profiles = {"deap": None, "deap+profile": half_profile()}

    def runs():
        return pd.DataFrame(
            {"problem": problem.name, "algorithm": name, "run": 0, **deap_run(problem, profile)}
            for problem in popstat.formulas(halves()[1][::EVERY])
            for name, profile in profiles.items()
        )

    show("DEAP's eaSimple on held-out Feynman", kept("deap", runs), ["deap"])


def larger():
    for source, target, runs in [
        ("linear", "linear", 24),
        ("dmax-weak:height=3", "dmax-weak:height=4", 6),
        ("royal-tree:level=3", "royal-tree:level=4", 6),
        ("parity:bits=4", "parity:bits=10", 6),
    ]:
        name = source.split(":")[0]
        entrants = [*with_controls(["boap", "ofgp-elite"]), "prior+profile"]
        results = compared(name, target, entrants, learned(name, source), evaluations=25_000, runs=runs)
        show(f"{source} to {target}", results, ["boap", "ofgp-elite"])


def with_small_population(name):
    """The published populations, of thousands, would get only a generation or two. `patterns` sizes its own."""
    algorithm = Algorithm.find(name)
    return algorithm if name == "patterns" else algorithm.with_defaults(population=200)


def pilot():
    samplers = ["boap", "ofgp-elite", "patterns"]
    entrants = [Algorithm("prior+profile", Algorithm.find("prior").sampler, {})]
    for name in samplers:
        plain = with_small_population(name)
        entrants += [plain, Algorithm(f"{name}+profile", plain.sampler, plain.settings)]
    suites = ["nguyen", "keijzer", "vladislavleva"]
    others = ["pagie", "sunspots", "multiplexer:bits=11", "parity", "ant", "royal-tree", "trap"]
    problems = [problem for name in [*suites, *others] for problem in members(name)]
    results = compared("pilot", problems[::EVERY], entrants, None, evaluations=4000, runs=4)
    print("\n| with a pilot | against | better | worse | share of pairs of runs won |\n|---|---|---|---|---|")
    for name in samplers:
        for rival in name, "prior+profile":
            ranks = results.pivot(index=["problem", "run"], columns="algorithm", values="rank").groupby(
                "problem"
            )
            tests = [rank_test(own[f"{name}+profile"], own[rival]) for _, own in ranks]
            won = np.array([test.effect for test in tests])
            differs = np.array([test.p < 0.05 for test in tests])
            low, high = stats.ttest_1samp(won, 0).confidence_interval()
            counts = f"{(differs & (won > 0.5)).sum()} | {(differs & (won < 0.5)).sum()}"
            print(f"| `{name}+profile` | `{rival}` | {counts} | {won.mean():.2f} [{low:.2f}, {high:.2f}] |")


if __name__ == "__main__":
    parts = {
        part.__name__: part for part in (multiplexer, feynman, irrelevant, unrelated, deap, larger, pilot)
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--feynman", type=Path)
    parser.add_argument(
        "--every", type=int, default=1, help="thins the problems of irrelevant, unrelated, deap and pilot"
    )
    given = parser.parse_args()
    OUT, TABLE, EVERY = given.out, given.feynman, given.every
    OUT.mkdir(parents=True, exist_ok=True)
    for part in given.parts:
        parts[part]()
