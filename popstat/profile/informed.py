"""`+profile` and `+frequencies`: a sampler started with what a profile knows, or with a pilot that learns one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from evolve import InputError, Problem, Sampler
from evolve.algorithms import Algorithm
from evolve.prior import Guided, Prior, PriorSampler
from evolve.prior.conditional import WORTHWHILE
from evolve.programs.limits import MAX_SIZE
from evolve.programs.relatives import CONTEXT, NODE_RELATIVES
from popstat.profile.model import Profile
from popstat.profile.words import mapping_text

USES = ("profile", "frequencies")  # what may follow a plus in an algorithm's name
SIZE_SETTINGS = ("initial_size", "initial_sizes")
SETTINGS = ("context", "extra_context", "relevance", "couplings", *SIZE_SETTINGS)


class Change(NamedTuple):
    """A setting that a profile supplies, in place of its `default`."""

    setting: str
    default: Any
    value: Any
    why: str


def split_use(name: str) -> tuple[str, str | None]:
    """An algorithm's name without its `+profile` or `+frequencies`, and that word."""
    uses = [use for use in USES if f"+{use}" in name]
    if len(uses) > 1:
        raise InputError(f"{name} may have +profile or +frequencies, but not both")
    return (name.replace(f"+{uses[0]}", ""), uses[0]) if uses else (name, None)


def plain_algorithm(given: str | Callable[..., Sampler]) -> Algorithm:
    """The algorithm of a command that takes no profile."""
    if isinstance(given, str) and (use := split_use(given)[1]):
        raise InputError(f"+{use} belongs to compare; give the algorithm here as {split_use(given)[0]}")
    return Algorithm.find(given)


def changes(algorithm: str | Algorithm, profile: Profile, use: str = "profile") -> list[Change]:
    """The settings that a profile supplies to an algorithm, and why. Those that the user gave stay.

    Args:
        algorithm: A name, with or without `+profile` or `+frequencies`, or an `Algorithm`.
        profile: One that has no prior is refused if it has nothing to set either.
        use: `profile` or `frequencies`, unless the name says.
    """
    if isinstance(algorithm, str):
        name, typed = split_use(algorithm)
        algorithm, use = Algorithm.find(name), typed or use
    wanted = SETTINGS if use == "profile" else SIZE_SETTINGS
    names = [name for name in wanted if name in algorithm.defaults and name not in algorithm.settings]
    if profile.prior is None and (use == "frequencies" or not names):
        raise InputError(
            f"this profile has nothing to set: it has no prior or symbol frequencies, and supplies only "
            f"{', '.join(SETTINGS)}; make one that suits every algorithm with `popstat learn`"
        )
    supplied = _settings(profile)
    if not supplied["context"][0] and "context" in names:
        supplied["context"] = algorithm.defaults["context"], "unchanged: no relative was informative"
    return [Change(name, algorithm.defaults[name], *supplied[name]) for name in names]


def start(
    algorithm: Algorithm, problem: Problem, rng: np.random.Generator, profile: Profile, use: str
) -> tuple[Sampler, list[Change]]:
    """A sampler with the profile's settings and its prior, and what the profile changed."""
    changed = changes(algorithm, profile, use)
    algorithm = algorithm.with_defaults(**{change.setting: change.value for change in changed})
    if profile.prior is None:
        return algorithm.start(problem, rng), changed
    prior = profile.prior if use == "profile" else profile.prior.frequencies()
    roles = mapping_text(prior, problem.language)
    changed.append(Change("roles", None, roles, "the part that each symbol plays in the prior"))
    return guided(algorithm, problem, rng, prior), changed


def guided(algorithm: Algorithm, problem: Problem, rng: np.random.Generator, prior: Prior) -> Sampler:
    """The algorithm's sampler, taking turns with the prior under the same limits."""
    if algorithm.sampler is PriorSampler:
        return algorithm.with_defaults(prior=prior).start(problem, rng)
    sampler = algorithm.start(problem, rng)
    settings = {**algorithm.defaults, **problem.limits, **algorithm.settings}
    limits = {
        name: min(settings[name], MAX_SIZE)
        for name in ("max_height", "max_size")
        if isinstance(settings.get(name), int)
    }
    return Guided(sampler, PriorSampler(problem.language, rng.spawn(1)[0], prior=prior, **limits))


def _settings(profile: Profile) -> dict[str, tuple[Any, str]]:
    """Verdicts come first. Where there are none, held-out prediction; with no prior, the populations' counts."""
    bits, real = dict(profile.bits), {}
    if grounds := profile.grounds:
        bits = {name: max(grounds.bits.get(name, 0.0), 0.0) for name in CONTEXT}
        real = dict(sorted(grounds.relations.items(), key=lambda pair: -pair[1]))
    context = tuple(dict.fromkeys([*profile.context, *(name for name in real if name in CONTEXT)]))
    ranked = sorted(bits, key=lambda name: -bits[name])
    extra = tuple(name for name in ranked if name not in context and bits[name] >= WORTHWHILE)
    told = "what each relative tells about a node's symbol, in bits per node"
    strengths = "the strengths of the real relations"
    adds = "each adds to those before it, or is real" if real else "each adds to those before it"
    sized = profile.prior or profile
    return {
        "context": (context, adds + _listed(bits, context)),
        "extra_context": (extra, f"the other relatives that tell something{_listed(bits, extra)}"),
        "relevance": ({name: real.get(name, 0.0) for name in CONTEXT}, strengths) if real else (bits, told),
        "couplings": (real, strengths) if real else ({name: bits[name] for name in NODE_RELATIVES}, told),
        "initial_size": (max(sized.mean_size, 1.0), "the mean size of the profiled programs"),
        "initial_sizes": (dict(sized.sizes), "the share of each size among the profiled programs"),
    }


def _listed(bits: Mapping[str, float], names: Sequence[str]) -> str:
    told = ", ".join(f"{name} {bits[name]:.3f}" for name in names)
    return f"; alone, in bits per node: {told}" if names else ""
