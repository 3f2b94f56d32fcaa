"""The settings through which a sampler's own model takes a profile."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from evolve import InputError
from evolve.algorithms import Algorithm
from evolve.prior.conditional import WORTHWHILE
from evolve.programs.relatives import CONTEXT, NODE_RELATIVES, ancestors, relatives
from popstat.profile.model import Profile

SIZE_SETTINGS = ("initial_size", "initial_sizes")
SETTINGS = ("context", "extra_context", "relevance", "couplings", *SIZE_SETTINGS)
DRAWN_SETTINGS = ("first_generation", "first_counts")  # these take programs, which the prior draws

ValueAndWhy = tuple[Any, str]


class Change(NamedTuple):
    """A setting that a profile supplies, in place of its `default`."""

    setting: str
    default: Any
    value: Any
    why: str


def open_settings(algorithm: Algorithm, use: str) -> list[str]:
    """Those that an algorithm has, that the user did not give, and that this `use` of a profile may fill."""
    wanted: tuple[str, ...] = SETTINGS if use == "profile" else SIZE_SETTINGS
    if use != "profile" and "first_counts" in algorithm.defaults:
        wanted = ("context", *wanted)
    return [
        name
        for name in (*wanted, *DRAWN_SETTINGS)
        if name in algorithm.defaults.keys() - algorithm.settings.keys()
    ]


def supplied(algorithm: Algorithm, profile: Profile, use: str) -> list[Change]:
    """What `informed.changes` gives, for an algorithm that has been looked up."""
    names = [name for name in open_settings(algorithm, use) if profile.prior or name not in DRAWN_SETTINGS]
    if profile.grounds and "extra_context" in names:  # its network has all the relatives that it knows of
        names.remove("extra_context")
    if profile.prior is None and (use == "frequencies" or not names):
        raise InputError(
            f"this profile has nothing to set: it has no prior or symbol frequencies, and supplies only "
            f"{', '.join(SETTINGS)}; make one that suits every algorithm with `popstat learn`"
        )
    values = _settings(profile, use)
    if "context" in names:
        values["context"] = _context(algorithm, profile, use)
    return [Change(name, algorithm.defaults[name], *values[name]) for name in names]


def _context(algorithm: Algorithm, profile: Profile, use: str) -> ValueAndWhy:
    """The relatives that a sampler's model should condition on, given a profile.

    The profile's come first. OFGP's own follow them, because it cannot learn trees' shapes from a sibling
    alone. Under a tight height limit it also needs the depth for that.

    The control, `+frequencies`, should differ only in the dependencies. So it gets the depth too. And since
    `ofgp` backs off only when its context is stated, the control's context is stated whenever the profile's is.
    """
    settings = {**algorithm.defaults, **algorithm.settings}
    if profile.prior is None and profile.context:
        return profile.context, f"each adds to those before it{_listed(profile.bits, profile.context)}"
    parts = {"a node's parents in the network": profile.context if use == "profile" else ()}
    if profile.prior and "first_counts" in settings:
        has_headroom = "headroom" in profile.prior.branching.context + profile.prior.symbols.context
        parts["the depth, for shapes"] = ("depth",) if has_headroom else ()
        if profile.context or has_headroom:
            parts["the sampler's own"] = relatives(settings["context"] or ancestors(settings.get("n", 1) - 1))
    if not any(parts.values()):
        return settings["context"], "unchanged: the profile's context has no relative"
    context = tuple(dict.fromkeys(name for names in parts.values() for name in names))
    return context, ", then ".join(why for why, names in parts.items() if names)


def _settings(profile: Profile, use: str) -> dict[str, ValueAndWhy]:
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
        "couplings": ({name: bits[name] for name in NODE_RELATIVES if bits.get(name)}, told),
        "initial_size": (max(sized.mean_size, 1.0), "the mean size of the profiled programs"),
        "initial_sizes": (dict(sized.sizes), "the share of each size among the profiled programs"),
        "first_generation": (drawn, "in place of random programs"),
        "first_counts": (drawn, "they stay in the model, beside those of the selected programs"),
    }


def _listed(bits: Mapping[str, float], names: Sequence[str]) -> str:
    told = ", ".join(f"{name} {bits[name]:.3f}" for name in names)
    return f"; alone, in bits per node: {told}" if names else ""
