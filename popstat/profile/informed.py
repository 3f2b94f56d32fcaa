"""`+profile` and `+frequencies`: a sampler started with what a profile knows, or with a pilot that learns one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from evolve import InputError, Problem, Sampler
from evolve.algorithms import Algorithm
from evolve.prior import Guided, Prior, PriorSampler
from evolve.prior.conditional import WORTHWHILE
from evolve.prior.grower import Grower
from evolve.programs.limits import MAX_SIZE, Limits
from evolve.programs.relatives import CONTEXT, NODE_RELATIVES, ancestors, relatives
from popstat.profile.model import Profile
from popstat.profile.words import mapping_text

USES = ("profile", "frequencies")  # what may follow a plus in an algorithm's name
SIZE_SETTINGS = ("initial_size", "initial_sizes")
SETTINGS = ("context", "extra_context", "relevance", "couplings", *SIZE_SETTINGS)
DRAWN_SETTINGS = ("first_generation", "first_counts")  # these take programs, which the prior draws
_WIDEST = {"max_height": 16, "max_size": 127}  # for a sampler that declares no limit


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
    wanted: tuple[str, ...] = SETTINGS if use == "profile" else ("context", *SIZE_SETTINGS)
    wanted += DRAWN_SETTINGS if profile.prior else ()
    names = [name for name in wanted if name in algorithm.defaults and name not in algorithm.settings]
    if profile.prior is None and (use == "frequencies" or not names):
        raise InputError(
            f"this profile has nothing to set: it has no prior or symbol frequencies, and supplies only "
            f"{', '.join(SETTINGS)}; make one that suits every algorithm with `popstat learn`"
        )
    supplied = _settings(profile, use)
    if "context" in names and (context := _context(algorithm, profile, use)):
        supplied["context"] = context
    return [Change(name, algorithm.defaults[name], *supplied[name]) for name in names if name in supplied]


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
    if not guide and not changed:
        raise InputError(
            f"without the guide, +{use} has no way into it; the samplers that take a profile themselves are "
            "ofgp, ofgp-elite, boap, boap-tuned and gp"
        )
    settings = {change.setting: change.value for change in changed}
    drawn = [name for name in DRAWN_SETTINGS if settings.pop(name, None)]
    algorithm = algorithm.with_defaults(**settings)
    if profile.prior is None:
        return algorithm.start(problem, rng), changed
    if drawn:
        count = len(algorithm.start(problem, rng).ask())
        limits = Limits(*({**_WIDEST, **_limits(algorithm, problem)}.values()))
        grower = Grower(profile.prior.without_guide(use == "profile"), problem.language, limits)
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
    return Guided(sampler, PriorSampler(problem.language, rng.spawn(1)[0], prior=prior, **limits))


def _limits(algorithm: Algorithm, problem: Problem) -> dict[str, int]:
    settings = {**algorithm.defaults, **problem.limits, **algorithm.settings}
    return {name: min(settings[name], MAX_SIZE) for name in _WIDEST if isinstance(settings.get(name), int)}


def _context(algorithm: Algorithm, profile: Profile, use: str) -> tuple[Any, str] | None:
    """The value of the setting `context`, and why; or None if the profile leaves it alone.

    OFGP keeps its own context behind the network's, since it cannot learn shapes from a sibling alone. Under a
    tight limit it also needs the depth for that, and so the control gets the depth too.
    """
    settings = {**algorithm.defaults, **algorithm.settings}
    context, why = (profile.context, "a node's parents in the network") if use == "profile" else ((), "")
    if profile.prior is None:
        why = "each adds to those before it" + _listed(profile.bits, context)
    elif "first_counts" in settings:
        if "headroom" in profile.prior.branching.context + profile.prior.symbols.context * bool(why):
            context, why = (*context, "depth"), f"{why}{', then ' * bool(why)}the depth, for shapes"
        if context:
            context += relatives(settings["context"] or ancestors(settings["n"] - 1))
            why += ", then the sampler's own"
    if context:
        return tuple(dict.fromkeys(context)), why
    return (settings["context"], "unchanged: the network has no relative") if use == "profile" else None


def _settings(profile: Profile, use: str) -> dict[str, tuple[Any, str]]:
    """From the network or, if there is no prior, from the populations' counts."""
    bits, told = dict(profile.bits), "what each relative tells about a node's symbol, in bits per node"
    if profile.grounds:
        # A table that is counted on a few programs may predict nothing, although the edge is there.
        known = profile.grounds.added_bits | profile.grounds.edge_bits
        bits = {name: max(known.get(name, 0.0), WORTHWHILE) * (name in profile.context) for name in CONTEXT}
        told = "what each edge of the network tells about a node's symbol, in bits per node"
    ranked = sorted(bits, key=lambda name: -bits[name])
    extra = tuple(name for name in ranked if name not in profile.context and bits[name] >= WORTHWHILE)
    sized = profile.prior or profile
    drawn = f"drawn from the {'network' if use == 'profile' else 'frequencies'}"
    return {
        "extra_context": (extra, f"the other relatives that tell something{_listed(bits, extra)}"),
        "relevance": (bits, told),
        "couplings": ({name: bits[name] for name in NODE_RELATIVES if name in bits}, told),
        "initial_size": (max(sized.mean_size, 1.0), "the mean size of the profiled programs"),
        "initial_sizes": (dict(sized.sizes), "the share of each size among the profiled programs"),
        "first_generation": (drawn, "in place of random programs"),
        "first_counts": (drawn, "they stay in the model, beside those of the selected programs"),
    }


def _listed(bits: Mapping[str, float], names: Sequence[str]) -> str:
    told = ", ".join(f"{name} {bits[name]:.3f}" for name in names)
    return f"; alone, in bits per node: {told}" if names else ""
