"""Algorithms by name: `gp`, `gp:tournament=3`, `mymodule.MySampler`."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

import numpy as np

from evolve.errors import InputError, check_choice
from evolve.fingerprint import fingerprint
from evolve.problems.base import Problem
from evolve.problems.settings import split_settings
from evolve.programs.checking import checked
from evolve.programs.growing import check_completable, warn_of_missing_terminals
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.repairing import Repairing
from evolve.search import Sampler, check_cases

ALGORITHMS = {  # imported on use
    "gp": "evolve.gp.GP",
    "deap": "evolve.stock.StockGP",
    "ofgp": "evolve.ofgp.OFGP",
    "ofgp-elite": "evolve.ofgp.EliteOFGP",
    "boap": "evolve.boap.BOAP",
    "boap-tuned": "evolve.boap.TunedBOAP",
    "pipe": "evolve.positional.PIPE",
    "edp": "evolve.positional.EDP",
    "ecgp": "evolve.positional.ECGP",
    "pole": "evolve.positional.POLE",
    "hpipe": "evolve.positional.HPIPE",
    "gomea": "evolve.positional.GOMEA",
    "page": "evolve.grammars.PAGE",
    "peel": "evolve.grammars.PEEL",
    "prodigy": "evolve.grammars.PRODIGY",
    "ngram-gp": "evolve.ngrams.NGramGP",
    "patterns": "evolve.patterns.Patterns",
    "gp-elite": "evolve.patterns.EliteGP",
    "prior": "evolve.prior.PriorSampler",
}
OPTIONS = ("population", "max_height", "max_size")  # the settings that every command takes


@dataclass(frozen=True)
class Algorithm:
    """A kind of sampler with some of its settings: enough to start any number of runs."""

    name: str
    sampler: Callable[..., Sampler]
    settings: Mapping[str, Any]

    @classmethod
    def find(cls, algorithm: "str | Callable[..., Sampler]") -> "Algorithm":
        if not isinstance(algorithm, str):
            if not callable(algorithm) or not hasattr(algorithm, "__name__"):
                kind = type(algorithm).__name__
                raise InputError(f"an algorithm is a name or a sampler's class, not an instance of {kind}")
            return cls(algorithm.__name__, algorithm, _own_settings(algorithm))
        name, settings = split_settings(algorithm)
        if "." not in name:
            check_choice("algorithm", name, ALGORITHMS)
        try:
            sampler = resolve_name(ALGORITHMS.get(name, name))
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"cannot import the algorithm {name!r}: {error}") from None
        if not callable(sampler):
            raise InputError(f"{name!r} is not a sampler's class; name one as in mymodule.MySampler")
        return cls(algorithm, sampler, _own_settings(sampler)).given(**settings)

    @property
    def defaults(self) -> dict[str, Any]:
        """The settings that the sampler takes after its language and generator.

        A constructor with `**settings` also takes those of its base class or, if that names none, OPTIONS.
        """
        named, takes_any = _keywords(self.sampler)
        return {**dict.fromkeys(OPTIONS if takes_any else ()), **named}

    @property
    def population(self) -> int:
        """The programs in a generation, or 0 if no setting says."""
        population = {**self.defaults, **self.settings}.get("population")
        return int(population) if isinstance(population, int | np.integer) else 0

    def given(self, **settings: Any) -> "Algorithm":
        """With more settings, which the sampler must know, and which must agree with those that it has."""
        spelt = {name.replace("-", "_"): value for name, value in settings.items()}
        _, takes_any = _keywords(self.sampler)
        for name, value in spelt.items():
            if not takes_any:
                check_choice(f"{without_settings(self.name)} setting", name, self.defaults)
            if self.settings.get(name, value) != value:
                raise InputError(f"{name} is given twice, as {self.settings[name]} and as {value}")
        return replace(self, settings={**spelt, **self.settings})

    def with_defaults(self, **settings: Any) -> "Algorithm":
        """With those of these settings that the sampler knows and does not have yet."""
        wanted = self.defaults.keys() - self.settings.keys()
        return self.given(**{name: value for name, value in settings.items() if name in wanted})

    def posed(self, problem: Problem) -> Problem:
        """The problem as its runs must face it. A DEAP toolbox may select on more values than the error."""
        return self.sampler.posed(problem) if hasattr(self.sampler, "posed") else problem

    def start(self, problem: Problem, rng: np.random.Generator) -> Sampler:
        """In a typed language, whatever the sampler draws that breaks the types is repaired."""
        offered = {"probe": problem.probe, "is_own_fitness": getattr(problem, "is_own_fitness", False)}
        settings = self.with_defaults(**problem.limits, **offered).settings
        if problem.language.is_typed:
            check_completable(problem.language)
        try:
            inspect.signature(self.sampler).bind(problem.language, rng, **settings)
        except TypeError as error:
            raise InputError(f"{self.name} must be built from (language, rng, **settings): {error}") from None
        sampler = self.sampler(problem.language, rng, **settings)
        check_cases(sampler, problem)
        if not problem.language.is_typed:
            return sampler
        limits = Limits.among({**self.defaults, **problem.limits, **settings})
        return Repairing(sampler, problem.language, limits, rng)


def without_settings(name: str) -> str:
    """Such as `gp`, for `gp:tournament=3`."""
    return name.partition(":")[0]


def check_sampler(sampler: Any) -> None:
    """Name the mistakes in a user's sampler before any run. It is asked for programs, so use a spare one."""
    if isinstance(sampler, Repairing):
        warn_of_missing_terminals(sampler.language)
        sampler = sampler.sampler
    kind = type(sampler)
    for method, parameters in {"ask": [], "tell": ["errors"]}.items():
        try:
            inspect.signature(getattr(sampler, method)).bind(*parameters)
        except (AttributeError, TypeError):
            form = f"{method}({', '.join(['self', *parameters])})"
            raise InputError(f"the sampler {kind.__name__} needs a method {form}") from None
    if not _is_bundled(kind):
        try:
            asked = sampler.ask()
        except Exception:  # its run reports that, with the traceback
            return
        if not isinstance(asked, Population):
            advice = "evolve.parse(texts, language) makes one"
            raise InputError(
                f"{kind.__name__}.ask must return a Population, not {type(asked).__name__}; {advice}"
            )
        checked(asked)


def start_fingerprint(algorithm: Algorithm, problem: Problem) -> str:
    """Of the first programs of a user's sampler, which may show a change in a file that it reads.

    It is empty if they differ between two starts from one seed, since then they show nothing.
    """
    if _is_bundled(algorithm.sampler):
        return ""
    samplers = [algorithm.start(problem, np.random.default_rng(0)) for _ in range(2)]
    try:
        first, second = (fingerprint(sampler.ask().hashes) for sampler in samplers)
    except Exception:  # its run reports that, with the traceback
        return ""
    return first if first == second else ""


def _own_settings(sampler: Callable[..., Sampler]) -> Mapping[str, Any]:
    """Those that a `DeapAlgorithm` was made with."""
    return getattr(sampler, "settings", {}) if _is_bundled(sampler) else {}


def _is_bundled(sampler: Callable[..., Sampler]) -> bool:
    return sampler.__module__.startswith(("evolve.", "popstat."))


def _keywords(sampler: Callable[..., Sampler]) -> tuple[dict[str, Any], bool]:
    """The settings that a sampler names, with their defaults, and whether it takes any other too."""
    bases = [base for base in getattr(sampler, "__mro__", ())[1:-1] if "__init__" in vars(base)]
    named: dict[str, Any] = {}
    for maker in (sampler, *bases):
        parameters = list(inspect.signature(maker).parameters.values())
        for parameter in parameters[2:]:
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                named.setdefault(parameter.name, parameter.default)
        if len(parameters) > 1 and parameters[-1].kind != inspect.Parameter.VAR_KEYWORD:
            return named, False
    return named, True
