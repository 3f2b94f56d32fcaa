"""`+profile` and `+frequencies`: a sampler started with what a profile knows, or with a pilot that learns one."""

from collections.abc import Callable
from typing import cast

import numpy as np
from deap import base

from evolve import InputError, Problem, Sampler
from evolve.algorithms import Algorithm
from evolve.prior import Guided, Prior, PriorSampler
from evolve.prior.grower import Grower
from evolve.programs.limits import Limits
from popstat.profile.model import Profile
from popstat.profile.supplied import DRAWN_SETTINGS, Change, open_settings, supplied
from popstat.profile.words import mapping_text

USES = ("profile", "frequencies")  # what may follow a plus in an algorithm's name


def split_use(name: str) -> tuple[str, str | None]:
    """An algorithm's name without its `+profile` or `+frequencies`, and that word."""
    uses = [use for use in USES if f"+{use}" in name]
    if len(uses) > 1:
        raise InputError(f"{name} may have +profile or +frequencies, but not both")
    return (name.replace(f"+{uses[0]}", ""), uses[0]) if uses else (name, None)


def plain_algorithm(given: str | Callable[..., Sampler]) -> Algorithm:
    """The algorithm of a command that takes no profile."""
    if isinstance(given, str) and (use := split_use(given)[1]):
        raise InputError(f"+{use} works only in compare; give the algorithm here as {split_use(given)[0]}")
    check_not_toolbox(given)
    return Algorithm.find(given)


def check_not_toolbox(given: object) -> None:
    if isinstance(given, base.Toolbox):
        raise InputError("to run a toolbox as an algorithm, give popstat.DeapAlgorithm(toolbox)")


def changes(algorithm: str | Algorithm, profile: Profile, use: str = "profile") -> list[Change]:
    """The settings that a profile supplies to an algorithm, and why. Those that the user gave stay.

    - `first_generation` is a `Population` that is drawn from the prior, and `first_counts` has the same
      programs, for a model to count.
    - `context` has the network's relatives. With `first_counts`, these are followed by `depth` under a tight
      limit, and then by the sampler's own context.
    - `relevance` and `couplings` have the bits of each of the network's edges.
    - `initial_size` is the mean size of the profile's programs, and `initial_sizes` the share of each size.
    - `extra_context`, from a profile of format 1, has the other relatives that alone tell at least 0.01 bits.

    `+frequencies` draws from the symbols' frequencies, and passes on none of the network's relatives or
    edges.

    Args:
        algorithm: A name, with or without `+profile` or `+frequencies`, or an `Algorithm`.
        profile: One that has no prior is refused if it has nothing to set either.
        use: `profile` or `frequencies`, unless the name says.
    """
    if isinstance(algorithm, str):
        name, typed = split_use(algorithm)
        algorithm, use = Algorithm.find(name), typed or use
    return supplied(algorithm, profile, use)


def check_without_guide(algorithm: Algorithm, use: str) -> None:
    if not open_settings(algorithm, use):
        raise InputError(
            f"without the guide (--no-guide), +{use} can only change the algorithm's own settings, and it has "
            "none that a profile supplies; drop --no-guide, or use an algorithm such as ofgp, boap or gp"
        )


def start(
    algorithm: Algorithm,
    problem: Problem,
    rng: np.random.Generator,
    profile: Profile,
    use: str,
    guide: bool = True,
) -> tuple[Sampler, list[Change]]:
    """A sampler with the profile's settings and, unless it has no `guide`, its prior; and what the profile changed."""
    changed = changes(algorithm, profile, use)
    settings = {change.setting: change.value for change in changed}
    drawn = [name for name in DRAWN_SETTINGS if settings.pop(name, None)]
    algorithm = algorithm.with_defaults(**settings)
    if profile.prior is None:
        return algorithm.start(problem, rng), changed
    if drawn:
        count = len(algorithm.start(problem, rng).ask())  # some samplers work their population out
        own = profile.prior.for_own_model(has_dependencies=use == "profile")
        grower = Grower(own, problem.language, _limits(algorithm, problem))
        algorithm = algorithm.with_defaults(**dict.fromkeys(drawn, grower.sample(rng, count)))
    prior = profile.prior if use == "profile" else profile.prior.frequencies()
    roles = mapping_text(prior, problem.language)
    changed.append(Change("roles", None, roles, "the part that each symbol plays in the prior"))
    return guided(algorithm, problem, rng, prior) if guide else algorithm.start(problem, rng), changed


def guided(algorithm: Algorithm, problem: Problem, rng: np.random.Generator, prior: Prior) -> Sampler:
    """The algorithm's sampler, taking turns with the prior under the same limits."""
    if algorithm.sampler is PriorSampler:
        return algorithm.with_defaults(prior=prior).start(problem, rng)
    sampler, limits = algorithm.start(problem, rng), _limits(algorithm, problem)
    guide = Algorithm.find(PriorSampler).given(prior=prior, max_height=limits.height, max_size=limits.size)
    return Guided(sampler, cast(PriorSampler, guide.start(problem, rng.spawn(1)[0])))


def _limits(algorithm: Algorithm, problem: Problem) -> Limits:
    """The sampler's or, where it has none, the guide's."""
    settings = {**algorithm.defaults, **problem.limits, **algorithm.settings}
    stated = {name: value for name, value in settings.items() if isinstance(value, int)}
    return Limits.among({**Algorithm.find(PriorSampler).defaults, **stated})
