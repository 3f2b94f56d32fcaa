"""The algorithms that a comparison is given."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from evolve import InputError, Sampler
from evolve.algorithms import Algorithm
from popstat.profile import Profile
from popstat.profile.informed import check_not_toolbox, split_use

GivenAlgorithm = str | Algorithm | Callable[..., Sampler]


@dataclass(frozen=True)
class ComparedAlgorithm:
    """An algorithm, and where its profile comes from if it takes one."""

    algorithm: Algorithm  # named as the user typed it
    use: str | None = None  # what it takes from a profile: the word after the plus in its name
    profile: Profile | None = None  # a supplied one, in place of a pilot's
    guide: bool = True  # whether the profile's prior takes turns with it

    @classmethod
    def find(
        cls, given: GivenAlgorithm, profile: Profile | None = None, guide: bool = True
    ) -> "ComparedAlgorithm":
        """`+profile` or `+frequencies` may stand before or after the settings."""
        check_not_toolbox(given)
        if isinstance(given, Algorithm):
            algorithm = given
        elif isinstance(given, str):
            algorithm = replace(Algorithm.find(split_use(given)[0]), name=given)
        elif callable(given) and hasattr(given, "__name__"):
            algorithm = Algorithm.find(given)
        else:
            raise InputError(f"an algorithm is a name, a sampler's class or an Algorithm, not {given!r}")
        _, use = split_use(algorithm.name)
        return cls(algorithm, use, profile if use else None, guide or not use)

    @property
    def name(self) -> str:
        return self.algorithm.name

    @property
    def is_informed(self) -> bool:
        return self.use is not None

    @property
    def label(self) -> str:
        """A supplied profile is free, so its results never go by the same name as a pilot's."""
        return f"{self.algorithm.name} (supplied)" if self.profile else self.algorithm.name


def find_algorithms(
    given: GivenAlgorithm | Iterable[GivenAlgorithm], profile: Profile | None, guide: bool = True
) -> list[ComparedAlgorithm]:
    """From one algorithm, several, or their names with commas between them."""
    if isinstance(given, str):
        given = [name.strip() for name in given.split(",") if name.strip()]
    listed = given if isinstance(given, Iterable) else [given]
    return [ComparedAlgorithm.find(algorithm, profile, guide) for algorithm in listed]
