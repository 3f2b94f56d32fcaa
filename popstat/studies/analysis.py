"""The second half of a study: the networks and the profile of one run's populations."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from evolve import Population
from evolve.programs.positions import Positions
from evolve.search import generator
from popstat.evidence.recurrence import pairings
from popstat.networks.strength import edge_bits
from popstat.options import Method
from popstat.profile import Profile
from popstat.store.archive import Archive
from popstat.store.folder import encoded
from popstat.store.layout import DATA, profile_file
from popstat.store.records import EdgeRow, NetworkRow, ViewRecord
from popstat.views.controls import shuffled
from popstat.views.learning import LearnedNetwork, bootstrap, fittest, learn
from popstat.views.view import View


@dataclass(frozen=True)
class Analysis:
    """The task for one run of the data or of a control."""

    source: str
    run: int
    views: list[View]
    with_profile: bool
    positions: Positions
    method: Method
    seed: int

    def files(self, archive: bytes) -> dict[str, bytes]:
        """What is to be stored, by the names of its files."""
        stored = Archive(archive)
        by_view = {view: ViewRecord(networks=[], edges=[]) for view in self.views}
        for generation in stored if self.views else ():
            programs = self._population(stored, generation)
            for view, record in by_view.items():
                network, edges = self._network(view, programs, generation, is_last=generation == max(stored))
                record["networks"].append(network)
                record["edges"] += edges
        records: dict[str, Any] = {
            view.file(self.source, self.run, self.positions): record for view, record in by_view.items()
        }
        if self.with_profile:
            sampled = [self._population(stored, generation) for generation in Profile.sampled(list(stored))]
            profile = {"profile": asdict(Profile.of(sampled)), "pairings": pairings(sampled)}
            records[profile_file(self.source, self.run)] = profile
        return {name: encoded(record) for name, record in records.items()}

    def _population(self, stored: Archive, generation: int) -> Population:
        programs = fittest(stored[generation], self.method.top)
        if self.source == "shuffle":
            return shuffled(programs, generator(self.seed, self.run, self.source, generation))
        return programs

    def _network(
        self, view: View, programs: Population, generation: int, is_last: bool
    ) -> tuple[NetworkRow, list[EdgeRow]]:
        rng = generator(self.seed, self.run, view.name, generation)
        table = view.tabulate(programs, self.positions)
        structure = learn(view, table, self.method, rng)
        is_resampled = self.method.bootstrap and is_last and self.source == DATA
        shares = bootstrap(view, programs, self.positions, self.method, rng) if is_resampled else None
        edges = list(_edges(structure, generation, shares))
        network = NetworkRow(
            generation=generation,
            edges=len(edges),
            score=structure.score,
            rows=table.cells.shape[1],
            coverage=view.coverage(table),
            note=structure.note,
        )
        return network, edges


def _edges(
    structure: LearnedNetwork, generation: int, shares: Mapping[frozenset[int], float] | None
) -> Iterator[EdgeRow]:
    ends = [(parent, child) for child, parents in enumerate(structure.parents) for parent in parents]
    strengths = edge_bits(structure.families, structure.parents).round(6).tolist()
    for (parent, child), bits in zip(ends, strengths, strict=True):
        share = np.nan if shares is None else shares.get(frozenset((parent, child)), 0.0)
        yield EdgeRow(generation, source=parent, target=child, bits=bits, bootstrap=share)
