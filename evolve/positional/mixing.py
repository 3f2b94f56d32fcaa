"""Gene-pool optimal mixing in one population."""

from typing import NamedTuple

import numpy as np

from evolve.kernel import inline, kernel
from evolve.positional.linkage import LinkageSets
from evolve.positional.prototype import Genomes, Prototype
from evolve.programs.chance import below, new_stream
from evolve.programs.population import Population


class PrototypeLinks(NamedTuple):
    """What a kernel needs to tell whether a genome reaches a position."""

    parents: np.ndarray  # by position
    slots: np.ndarray
    arities: np.ndarray  # by symbol
    constant: int

    @classmethod
    def of(cls, prototype: Prototype) -> "PrototypeLinks":
        index = prototype.index
        return cls(
            parents=np.array([index[route[:-1]] for route in index]),
            slots=np.array([route[-1] if route else 0 for route in index]),
            arities=prototype.language.arities,
            constant=prototype.language.constant,
        )


class MixingPopulation:
    """One of GOMEA's populations.

    In a generation each member tries every subset once, in its own order and from a random donor.
    It keeps a change unless that raises its error. The donors are the members as the generation found
    them, so the members do not depend on each other, and a batch can hold one candidate of each.
    """

    def __init__(self, prototype: Prototype, genomes: Genomes, rng: np.random.Generator) -> None:
        self.prototype = prototype
        self.genomes = genomes
        self.errors = np.full(genomes.symbols.shape[1], np.inf)
        self.generation = 0  # in which the genomes are only evaluated
        self.n_candidates = 0  # in this generation
        self.members = np.arange(0)  # whose candidates were last asked for
        self._rng = rng
        self._stream = new_stream(rng)
        self._tree = PrototypeLinks.of(prototype)

    def __len__(self) -> int:
        return len(self.errors)

    def begin(self, subsets: LinkageSets) -> None:
        """Start the next generation."""
        self.generation += 1
        self.n_candidates = 0
        self.subsets = subsets
        self._donors = self.genomes.take(np.arange(len(self)))
        every_subset = np.arange(len(subsets.starts), dtype=np.int16)
        self._agendas = self._rng.permuted(np.tile(every_subset, (len(self), 1)), axis=1)
        self._done = np.zeros(len(self), np.int64)

    def ask(self) -> Population:
        """The next candidate of each member that has one left. With none, the generation is over."""
        if self.generation == 0:
            self.members = np.arange(len(self) - self.n_candidates)
            self._candidates = self.genomes.take(self.members)
        else:
            candidates = Genomes(*map(np.copy, self.genomes))
            self.members = _mix(
                self.genomes,
                candidates,
                self._donors,
                self.subsets,
                self._agendas,
                self._done,
                self._tree,
                self._stream,
            )
            self._candidates = candidates.take(self.members)
        self.n_candidates += len(self.members)
        return self.prototype.express(self._candidates)

    def tell(self, errors: np.ndarray) -> None:
        """Keep the candidates that are no worse than their members."""
        kept = np.flatnonzero(errors <= self.errors[self.members])
        self.replace(self.members[kept], self._candidates.take(kept), errors[kept])

    def replace(self, members: np.ndarray, genomes: Genomes, errors: np.ndarray) -> None:
        self.genomes.put(members, genomes)
        self.errors[members] = errors

    @property
    def has_converged(self) -> bool:
        """After a generation: whether it left nothing to choose between."""
        return self.generation > 0 and (self.n_candidates == 0 or self.errors.min() == self.errors.max())


@kernel
def _mix(
    genomes: Genomes,
    candidates: Genomes,
    donors: Genomes,
    subsets: LinkageSets,
    agendas: np.ndarray,
    done: np.ndarray,
    tree: PrototypeLinks,
    stream: np.ndarray,
) -> np.ndarray:
    """Go on with each member's agenda until its program would change, and list the members that got so far.

    A change that the program does not show needs no evaluation, and is kept at once.
    """
    has_candidate = np.zeros(len(done), np.bool_)
    for member in range(len(done)):
        while done[member] < agendas.shape[1] and not has_candidate[member]:
            subset = agendas[member, done[member]]
            done[member] += 1
            positions = subsets.order[subsets.starts[subset] : subsets.stops[subset]]
            donor = below(stream, len(done))
            has_candidate[member] = _shows(genomes, member, donors, donor, positions, tree)
            _copy(candidates, member, donors, donor, positions)
            if not has_candidate[member]:
                _copy(genomes, member, donors, donor, positions)
    return np.flatnonzero(has_candidate)


@inline
def _shows(
    genomes: Genomes, member: int, donors: Genomes, donor: int, positions: np.ndarray, tree: PrototypeLinks
) -> bool:
    """Whether the donor differs from the member at one of `positions` that the member reaches."""
    for position in positions:
        symbol = genomes.symbols[position, member]
        differs = symbol != donors.symbols[position, donor]
        if symbol == tree.constant:
            differs |= genomes.constants[position, member] != donors.constants[position, donor]
        if differs:
            while (
                position
                and tree.slots[position] < tree.arities[genomes.symbols[tree.parents[position], member]]
            ):
                position = tree.parents[position]
            if position == 0:
                return True
    return False


@inline
def _copy(genomes: Genomes, member: int, donors: Genomes, donor: int, positions: np.ndarray) -> None:
    for position in positions:
        genomes.symbols[position, member] = donors.symbols[position, donor]
        if len(genomes.constants):
            genomes.constants[position, member] = donors.constants[position, donor]
