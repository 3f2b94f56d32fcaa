"""The changes that popstat may advise, each as an option of ours and as a line of DEAP."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evolve import Language, Numeric, Problem, Scaled
from evolve.algorithms import ALGORITHMS, OPTIONS, Algorithm
from evolve.problems.settings import split_settings
from evolve.programs.functions import function_set
from popstat.toolboxes.algorithm import DeapAlgorithm

# The settings of a study, and not of its sampler.
SCALING, GENERATIONS, ALGORITHM, FUNCTIONS = _OF_A_STUDY = "scaling", "generations", "algorithm", "functions"
LAST_RESORT = "editing"  # it is another algorithm, so it is tried only if no setting of the present one helps


class StudySetup(NamedTuple):
    """What a study runs."""

    problem: Problem
    algorithm: Algorithm
    generations: int
    missing: str = ""  # the functions that a far better solution needs, with commas between them

    @property
    def settings(self) -> dict[str, Any]:
        """Those that a change may set, as they are now. A problem's own limits are part of the problem."""
        settings = {**self.algorithm.defaults, **self.algorithm.settings, GENERATIONS: self.generations}
        if self.problem.limits.get("max_height"):
            settings.pop("max_height", None)
        if settings.get("selection") == "lexicase":  # which holds no tournaments
            settings.pop("tournament", None)
        problem = self.problem
        if (
            isinstance(problem, Numeric)
            and problem.has_plain_outputs
            and type(problem).test_errors is Numeric.test_errors
        ):
            settings[SCALING] = None
        return settings | ({FUNCTIONS: self.missing} if self.missing else {})

    def changed(self, settings: Mapping[str, Any]) -> "StudySetup":
        own = {name: value for name, value in settings.items() if name not in _OF_A_STUDY}
        algorithm = Algorithm.find(settings[ALGORITHM]) if ALGORITHM in settings else self.algorithm
        problem = self.problem
        if FUNCTIONS in settings and isinstance(problem, Numeric):
            problem = problem.in_language(
                problem.language.merged(Language.of(function_set(settings[FUNCTIONS]), []))
            )
        return StudySetup(
            Scaled(problem, settings[SCALING]) if SCALING in settings else problem,
            replace(algorithm, settings={**algorithm.settings, **own}),
            settings.get(GENERATIONS, self.generations),
        )


class SetupChange(NamedTuple):
    """One change to a set-up."""

    name: str  # as it stands in a sentence, after `try`
    words: str
    deap: str
    settings: Callable[[Mapping[str, Any]], dict[str, Any]]  # from the present ones; none if unsuited


def _setting(name: str, value: Any, suits: Callable[[Any], bool]) -> Callable[..., dict[str, Any]]:
    return lambda now: {name: value} if name in now and suits(now[name]) else {}


def _more_mutation(now: Mapping[str, Any]) -> dict[str, Any]:
    for_gp = _setting("operators", "mutation", lambda operators: operators != "mutation")
    return for_gp(now) or _setting("mutpb", 0.5, lambda chance: chance < 0.3)(now)


def _larger_population(now: Mapping[str, Any]) -> dict[str, Any]:
    if now[GENERATIONS] < 20 or not now.get("population"):
        return {}
    return {"population": 3 * now["population"], GENERATIONS: now[GENERATIONS] // 3}


def _editing(now: Mapping[str, Any]) -> dict[str, Any]:
    """With the present limits, where they are tighter than its own."""
    if "keep" in now or not now.get("population"):
        return {}
    own = Algorithm.find("gp-elite").defaults
    limits = {name: now[name] for name in ("max_height", "max_size") if (now.get(name) or np.inf) < own[name]}
    generations = now["population"] * (now[GENERATIONS] + 1) // 100
    return {ALGORITHM: "gp-elite", "population": 100, **limits, GENERATIONS: generations}


def _tournament(size: int) -> str:
    return f'toolbox.register("select", tools.selTournament, tournsize={size})'


def _limit(key: str, most: int) -> str:
    return f'for name in "mate", "mutate": toolbox.decorate(name, gp.staticLimit({key}, {most}))'


CHANGES = {
    "scaling": SetupChange(
        "linear scaling",
        "Use linear scaling, which fits a factor and an offset to each program's outputs",
        "outputs = np.mean(targets) + (outputs - np.mean(outputs)) * np.cov(outputs, targets, bias=True)[0, 1]"
        " / (np.var(outputs) or 1)  # in evaluate",
        _setting(SCALING, "linear", lambda _: True),
    ),
    FUNCTIONS: SetupChange(
        "more functions",
        "Add {missing} to the functions",
        "for function in [{in_numpy}]: pset.addPrimitive(function, function.nin)  # protect any that can fail",
        lambda now: {FUNCTIONS: now[FUNCTIONS]} if FUNCTIONS in now else {},
    ),
    "lexicase": SetupChange(
        "lexicase selection",
        "Use lexicase selection, which keeps the programs that are good on only some cases",
        'toolbox.register("select", tools.selAutomaticEpsilonLexicase)  # with a fitness value for each case',
        _setting("selection", "lexicase", lambda selection: selection != "lexicase"),
    ),
    "stronger-selection": SetupChange(
        "larger tournaments",
        "Select more strongly, with tournaments of 20",
        _tournament(20),
        _setting("tournament", 20, lambda size: size <= 10),
    ),
    "weaker-selection": SetupChange(
        "smaller tournaments",
        "Select less strongly, with tournaments of 4",
        _tournament(4),
        _setting("tournament", 4, lambda size: size >= 7),
    ),
    "double-tournament": SetupChange(
        "the double tournament",
        "Use the double tournament, which also favours small programs",
        'toolbox.register("select", tools.selDoubleTournament, fitness_size=7, parsimony_size=1.4,'
        " fitness_first=True)",
        _setting("selection", "double", lambda selection: selection == "tournament"),
    ),
    "elite": SetupChange(
        "elitism",
        "Keep the five best programs of each generation unchanged",
        "offspring[:5] = tools.selBest(population, 5)  # before the offspring replace the population",
        _setting("elite", 5, lambda elite: elite == 0),
    ),
    "mu-plus-lambda": SetupChange(
        "(mu + lambda) selection",
        "Let the parents compete with their children",
        "algorithms.eaMuPlusLambda(population, toolbox, len(population), len(population), cxpb,"
        " min(mutpb, 1 - cxpb), ngen)",
        lambda now: _setting("lambda_", now.get("population"), lambda children: children is None)(now),
    ),
    "mutation": SetupChange(
        "more mutation",
        "Breed more of the children by mutation",
        "algorithms.eaSimple(population, toolbox, cxpb, mutpb=0.5, ngen=ngen)",
        _more_mutation,
    ),
    "taller": SetupChange(
        "a higher limit on height",
        "Allow programs up to a height of 17",
        _limit('operator.attrgetter("height")', 17) + "  # in place of the lower limit",
        _setting("max_height", 17, lambda height: (height or 17) < 10),
    ),
    "smaller": SetupChange(
        "a limit on size",
        "Limit programs to 30 nodes",
        _limit("len", 30),
        _setting("max_size", 30, lambda size: size is None or size > 40),
    ),
    "larger-population": SetupChange(
        "a larger population for fewer generations",
        "Use three times the population, for a third of the generations",
        "population, ngen = toolbox.population(n=3 * len(population)), ngen // 3",
        _larger_population,
    ),
    LAST_RESORT: SetupChange(
        "the algorithm gp-elite",
        "Use gp-elite, which edits only the 20 best programs so far and evaluates no program twice",
        'toolbox.register("select", tools.selBest); algorithms.eaMuPlusLambda(population, toolbox, 20, 100, 0.5,'
        " 0.5, ngen * len(population) // 100)  # the nearest in DEAP, and not what was tried",
        _editing,
    ),
    "longer": SetupChange(
        "more generations",
        "Run for more generations",
        "algorithms.eaSimple(population, toolbox, cxpb, mutpb, ngen=3 * ngen)",
        lambda now: {GENERATIONS: 3 * now[GENERATIONS]},
    ),
}


def suited(setup: StudySetup, name: str) -> dict[str, Any]:
    """The settings that make a change in this set-up, or none if its problem or algorithm refuses them."""
    try:
        if settings := CHANGES[name].settings(setup.settings):
            problem, algorithm, *_ = setup.changed(settings)
            algorithm.start(algorithm.posed(problem), np.random.default_rng(0))
    except Exception:  # a user's sampler may give a setting of the same name other values
        return {}
    return settings


class Option(NamedTuple):
    """A change as it is typed."""

    command: str  # empty if only Python can make it
    python: str


def as_option(algorithm: Algorithm, settings: Mapping[str, Any]) -> Option:
    """A setting goes where the algorithm has it already, since it may not be given twice."""
    is_toolbox = isinstance(algorithm.sampler, DeapAlgorithm)
    name, own = ("", algorithm.sampler.settings) if is_toolbox else split_settings(algorithm.name)  # type: ignore[attr-defined]
    shared = {*OPTIONS, "operators", *_OF_A_STUDY} - (set() if ALGORITHM in settings else own.keys())
    options = {key: value for key, value in settings.items() if key in shared}
    if inner := {key: value for key, value in settings.items() if key not in shared}:
        own = {**own, **inner}
        if is_toolbox:
            keywords = [f"algorithm=popstat.DeapAlgorithm(toolbox, {', '.join(_keywords(own))})"]
            return Option("", ", ".join(keywords + _keywords(options)))
        if name not in ALGORITHMS and "." not in name:  # a class, which takes settings by its import path
            name = f"{algorithm.sampler.__module__}.{name}"
        options[ALGORITHM] = ":".join([name, *(f"{key}={value}" for key, value in own.items())])
    command = " ".join(f"--{key.replace('_', '-')} {value}" for key, value in options.items())
    return Option(command, ", ".join(_keywords(options)))


def _keywords(options: Mapping[str, Any]) -> list[str]:
    return [
        f"hints=popstat.Hints(scaling={value!r})" if key == SCALING else f"{key}={value!r}"
        for key, value in options.items()
    ]
