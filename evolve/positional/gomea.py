"""GP-GOMEA (Virgolin, Alderliesten, Witteveen and Bosman 2017 and 2021).

The papers were not to hand. This follows the authors' code (marcovirgolin/GP-GOMEA on GitHub), and a third party's
summary of both papers and of Koch, Alderliesten and Bosman's "Introns and Templates Matter" (arXiv 2602.02311).
"""

from collections.abc import Mapping

import numpy as np

from evolve.errors import InputError, check_number
from evolve.positional.linkage import LinkageSets, corrected_information, coupling, joint_entropies, proximity
from evolve.positional.mixing import MixingPopulation
from evolve.positional.prototype import MAX_CELLS, Genomes, PrototypeSampler
from evolve.programs.population import Population
from evolve.programs.relatives import RELATIVES, relatives
from evolve.settings import choice, integer, population_setting, setting

LINKAGES = ("learned", "univariate", "random", "structure", "profile")
RELATIONS = (*RELATIVES, "other")
GROWN = 0.5  # the chance of a function, in the half of the first genomes that are not full
PROXIMITY_SHARE = 0.1  # of the strongest coupling: it orders the pairs that a profile does not


class GOMEA(PrototypeSampler):
    """GP-GOMEA: gene-pool optimal mixing on trees of a fixed shape.

    It learns which positions belong together, copies each such group from another program, and keeps the change
    unless it makes the program worse. Several populations, each twice as large as the last, take turns.

    The populations double because no one size suits every problem. These choices are ours: the half-full first
    generation, the test of convergence, one height for all populations, no forced improvement, and constants that
    are copied but never changed. A study's generation is one batch, with one candidate for each member.

    Args:
        population: The members of the first population.
        linkage: Which positions are copied together. `learned` clusters them by mutual information,
            `structure` by their distance in the tree, `profile` by `couplings`, and `random` at random.
            `univariate` copies one at a time. The default is `profile` given couplings, else `learned`.
        couplings: The strength of each relation, which `+profile` supplies. It may be written as `uncle/parent`.
        interleave: The generations that a population runs for each of the next larger one. With 0, a
            larger one starts only when the last has converged.
    """

    population_size: int = population_setting(64, least=2)
    max_height: int = integer(4, 1)
    linkage: str | None = choice(None, LINKAGES)
    couplings: Mapping[str, float] | str | None = setting(None)
    interleave: int = integer(10, 0)

    def __post_init__(self) -> None:
        self.prototype = self._prototype(GROWN)
        self._strengths = _strengths(self.couplings or {})
        self.linkage = self.linkage or ("profile" if self._strengths else "learned")
        if self.linkage == "profile" and self.couplings is None:
            raise InputError(
                "the linkage `profile` needs couplings: type couplings=uncle/parent, or just gomea+profile"
            )
        self.mixers: list[MixingPopulation] = []  # the running populations, smallest first
        self._next_population = self.population_size
        self._initial_entropies: dict[MixingPopulation, np.ndarray] = {}
        self._mixer = self._new_mixer()  # whose generation is under way

    @property
    def population(self) -> Population:
        return self.prototype.express(self._mixer.genomes).scored(self._mixer.errors.copy())

    def ask(self) -> Population:
        while not len(candidates := self._mixer.ask()):
            self._mixer = self._next_mixer()
        return candidates

    def tell(self, errors: np.ndarray) -> None:
        self._mixer.tell(errors)

    def adopt(self, programs: Population) -> None:
        """Programs that beat every member take the places of the worst."""
        mixer = self._mixer
        better = programs.take(programs.errors < mixer.errors.min()).best(len(mixer) // 2)
        if len(better):
            better, genomes = self.prototype.encode(better, self.rng)
            worst = np.argsort(-mixer.errors, kind="stable")[: len(better)]
            mixer.replace(worst, genomes, better.errors)

    def _next_mixer(self) -> MixingPopulation:
        """Whose turn it is, now that a generation is over."""
        last, place = self._mixer, self.mixers.index(self._mixer)
        is_overtaken = any(larger.errors.min() < last.errors.min() for larger in self.mixers[place + 1 :])
        turn = 0
        if last.has_converged or is_overtaken:
            self.mixers.remove(last)
            self._initial_entropies.pop(last, None)
        elif self.interleave and (last.generation + 1) % self.interleave == 0:
            turn = place + 1
        if turn == len(self.mixers):
            return self._new_mixer()
        mixer = self.mixers[turn]
        mixer.begin(self._subsets(mixer))
        return mixer

    def _new_mixer(self) -> MixingPopulation:
        """Half of its trees are full, and half grown."""
        prototype, count = self.prototype, self._next_population
        self._next_population = min(2 * count, MAX_CELLS // len(prototype))
        full = prototype.sample(prototype.chances(functions=1.0), count // 2, self.rng)
        grown = prototype.sample(prototype.initial_chances, count - count // 2, self.rng)
        self.mixers.append(MixingPopulation(prototype, Genomes.join(full, grown), self.rng))
        return self.mixers[-1]

    def _subsets(self, mixer: MixingPopulation) -> LinkageSets:
        prototype = self.prototype
        match self.linkage:
            case "univariate":
                return LinkageSets.singletons(len(prototype))
            case "random":
                similarity = self.rng.random((len(prototype), len(prototype)))
            case "structure":
                similarity = proximity(prototype)
            case "profile":
                similarity = coupling(prototype, self._strengths) + PROXIMITY_SHARE * proximity(prototype)
            case _:
                entropies = joint_entropies(mixer.genomes, prototype.language)
                similarity = corrected_information(
                    entropies, self._initial_entropies.setdefault(mixer, entropies)
                )
        return LinkageSets.clustered(similarity, self.rng)


def _strengths(couplings: Mapping[str, float] | str) -> dict[str, float]:
    if not isinstance(couplings, Mapping):
        couplings = dict.fromkeys(relatives(couplings, RELATIONS, "relation"), 1.0)
    for name in relatives(list(couplings), RELATIONS, "relation"):
        check_number(f"the coupling of {name}", couplings[name], -np.inf)
    return dict(couplings)
