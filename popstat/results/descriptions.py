"""Problems and algorithms in a few sentences, for a reader who has not met them."""

import inspect

from evolve import CONSTANT, Language, Numeric, Problem
from evolve.algorithms import ALGORITHMS, Algorithm
from evolve.problems.classification import CrossValidated
from evolve.problems.numeric import rmse, summed_error
from evolve.problems.scaling import without_scaling
from evolve.problems.standard import BENCHMARKS
from popstat.sources.formulas import FormulaProblem
from popstat.words import counted, first_few

MOST_SYMBOLS = 12  # that are listed, of the functions and of the terminals

SAMPLERS = {
    "gp": "Koza's GP, as ECJ runs it",
    "deap": "DEAP's own GP, as in its example of symbolic regression",
    "ofgp": "operator-free GP, which draws each node from a model of the best programs, given its ancestors",
    "ofgp-elite": "operator-free GP that also draws the trees' shapes, from a model of the best programs so far",
    "boap": "BOA programming, which draws linear genomes from a Bayesian network of the better half",
    "boap-tuned": "BOA programming that redraws parts of a few good genomes from a Bayesian network",
    "pipe": "an EDA that draws each position of the tree from a distribution of its own",
    "edp": "an EDA that draws each position of the tree given its ancestors",
    "ecgp": "an EDA that finds groups of dependent positions, and copies each group whole",
    "pole": "an EDA that learns a Bayesian network over the positions of a full tree",
    "hpipe": "an EDA that builds programs from parts, and draws each position of a part on its own",
    "gomea": "GP that swaps groups of linked positions, and keeps a swap unless it makes the program worse",
    "page": "an EDA that draws programs from a grammar with hidden annotations",
    "peel": "an EDA that draws programs from a grammar whose rules depend on the place in the tree",
    "prodigy": "an EDA that generalises the best programs into a grammar, and draws from that",
    "ngram-gp": "an EDA that draws each instruction of a linear program given those before it",
    "patterns": "GP that edits a few good programs, and learns which edits are worth evaluating",
    "gp-elite": "GP that edits a few good programs at random, and skips children that it has seen",
    "prior": "GP that draws and edits programs by the patterns in a profile, and learns nothing more",
}
_TARGETS = {name: benchmark.formula for name, benchmark in BENCHMARKS.items()} | {
    "pagie": "1/(1 + x^-4) + 1/(1 + y^-4)",
    "kotanchek": "exp(-(x - 1)^2) / (1.2 + (y - 2.5)^2)",
    "keijzer15": "x^3/5 + y^3/2 - y - x",
    "sincos": "2*sin(x)*cos(y)",
    "ripple": "(x - 3)*(y - 3) + 2*sin((x - 4)*(y - 4))",
    "quartic": "x + x^2 + x^3 + x^4",
}
_WRONG_ROWS = "The error is the share of the truth table that is wrong."
_TASKS = {
    "linear": "find a*x + b, with other numbers a and b in each run.",
    "sunspots": "predict a year's sunspots from those of the six years before.",
    "multiplexer": f"give the data bit that the address bits select. {_WRONG_ROWS}",
    "parity": f"say whether an even number of the inputs are true. {_WRONG_ROWS}",
    "ant": "steer an ant along the Santa Fe trail. The error is the food that it leaves, of 89 pieces.",
    "max": "make the largest number that a tree of limited height can.",
    "dmax": "make the largest number that a tree of limited height can, although small gains mislead.",
    "royal": "build Punch's royal tree, in which each perfect subtree is rewarded.",
    "order": "put each leaf Xi before any leaf Ni.",
    "trap": "put each leaf Xi before any leaf Ni, although a group that is partly right misleads.",
    "loan": "decide by a hidden rule who gets a loan.",
    "top": "sum the larger half of a list.",
    "zero": "give the distance from a list's first zero to its last.",
    "rotate": "move the last n items of a list to its front.",
    "email": "give the part of an address between the @ and the dot.",
    "null": "raise a score in which no relation between nodes matters. The error is minus that score.",
    "planted": "raise a score that rewards pairs of symbols in one relation. The error is minus that score.",
}
_UNNAMED = {"deap": "your DEAP problem", "table": "your table"}  # the names that they have by default


def problem_in_words(name: str) -> str:
    return _UNNAMED.get(name, name)


def about_algorithm(algorithm: Algorithm) -> str:
    """A phrase, such as `Koza's GP, as ECJ runs it`. A user's class is described by its docstring."""
    sampler = algorithm.sampler
    if hasattr(sampler, "toolbox"):
        return "your DEAP toolbox"
    for name, words in SAMPLERS.items():
        if sampler.__module__.startswith("evolve.") and ALGORITHMS[name].endswith(f".{sampler.__name__}"):
            return words
    first_line = inspect.cleandoc(sampler.__doc__ or "").partition("\n")[0].rstrip(".")
    return f"your own sampler ({first_line})" if first_line else "your own sampler"


def about_problem(problem: Problem, is_built_in: bool) -> str:
    """The task, the error and the symbols, as far as they are known. Only our own names say what a task is."""
    name = problem.name.partition(":")[0] if is_built_in else ""
    plain = without_scaling(problem)
    target = plain.target.text if isinstance(plain, FormulaProblem) else _TARGETS.get(name)
    task = f"find {target}." if target else _TASKS.get(name.partition("-")[0])
    sentences = [task and f"The task is to {task}", _about_error(problem), about_symbols(problem.language)]
    return " ".join(filter(None, sentences))


def _about_error(problem: Problem) -> str:
    if not isinstance(problem, Numeric) or type(problem).errors is not Numeric.errors:
        return ""
    if isinstance(problem, CrossValidated):
        return "The error is the share of rows that are put in the wrong class."
    losses = {rmse: "the RMSE", summed_error: "the summed absolute error"}
    loss = next((words for known, words in losses.items() if known is problem.loss), "measured")
    scaled = f", after {problem.scaling} scaling" if problem.scaling else ""
    tested = f" The test set has {len(problem.held_out.targets):,} more." if problem.held_out else ""
    return (
        f"The error is {loss} on {counted(len(problem.training.targets), 'training case')}{scaled}.{tested}"
    )


def about_symbols(language: Language) -> str:
    functions = [name for name, arity in language.symbols if arity]
    terminals = [name for name, arity in language.symbols if not arity]
    terminals = ["random constants" if name == CONSTANT.name else name for name in terminals]
    some_functions, some_terminals = (first_few(names, MOST_SYMBOLS) for names in (functions, terminals))
    return f"Functions: {some_functions or 'none'}. Terminals: {some_terminals}."
