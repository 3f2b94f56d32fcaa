"""BOA programming as Looks (2005) runs it in chapter 4."""

import numpy as np

from evolve.boap.base import MODELS, BaseBOAP
from evolve.boap.curried import CurriedEncoding
from evolve.boap.encoding import ZigzagEncoding
from evolve.boap.genomes import MAX_LEAVES, from_root
from evolve.boap.gep import GEPEncoding
from evolve.boap.replacement import restricted_tournament
from evolve.errors import InputError
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.settings import choice, integer, number

GENOMES = ("zigzag", "gep", "curried")
REPLACEMENTS = ("half", "tournament")
GENERATIONS = 40  # the default population spreads the budget over these
POPULATIONS = (20, 10_000)  # and stays within these bounds
WINDOW = 20  # rivals in a restricted tournament


class BOAP(BaseBOAP):
    """BOA programming, from Looks's thesis: an estimation-of-distribution algorithm with a Bayesian network.

    Each generation keeps its better half. The rest are sampled from the network, and some of them are then crossed.

    The default population is a 25th of the budget, which gives that of each of the thesis's experiments. The
    default `crossover` is 0.2, or 0.9 with `model=none`, which copies the top half in place of sampling.

    The thesis does not state `selection`, `penalty`, `width` or `initial_size`, so their defaults are ours. So is
    the choice to align genomes at the root.

    Args:
        selection: The share that is modelled. The thesis says only "the promising instances", and names the top
            half as what survives.
        replacement: `half`, or `tournament`, in which a new genome replaces the nearest of 20 random members if it
            is better.
        genome: `zigzag`, or an encoding that the thesis rejects: `gep` (gene expression programming) or `curried`
            (any binary tree of applications). It gives each only a paragraph, so their crossovers are ours.
        head: The length of the part of a `gep` string that may hold functions. The default is ours.
    """

    selection: float = number(0.1, 0, 1)
    replacement: str = choice("half", REPLACEMENTS)
    genome: str = choice("zigzag", GENOMES)
    head: int = integer(24, 1, MAX_LEAVES)

    def __post_init__(self) -> None:
        if self.genome != "zigzag" and (self.combinators or self.replacement != "half"):
            raise InputError(f"combinators and restricted tournaments need zigzag genomes, not {self.genome}")
        if self.crossover is None:
            self.crossover = MODELS[self.model_kind]
        if self.population_size is None:
            renewed = self.crossover if self.model_kind == "none" else (1 + self.crossover) / 2
            affordable = round(self.evaluations / (1 + GENERATIONS * renewed))
            self.population_size = int(np.clip(affordable, *POPULATIONS))
        super().__post_init__()

    def _choose_encoding(self, limits: Limits) -> ZigzagEncoding | GEPEncoding | CurriedEncoding:
        if self.genome == "gep":
            return GEPEncoding(self.language, limits, min(self.max_size, self.head))
        if self.genome == "curried":
            return CurriedEncoding(self.language, limits, min(self.max_size, MAX_LEAVES))
        return super()._choose_encoding(limits)

    def tell(self, errors: np.ndarray) -> None:
        super().tell(errors)
        if self.replacement == "tournament" and len(self._kept):
            strings, errors = from_root(self.genomes), self.genomes.errors
            survivors = restricted_tournament(strings, errors, self.population_size, WINDOW, self.rng)
            self.genomes = self.genomes.take(survivors)

    def _breed(self) -> tuple[Population, Population]:
        ranked = np.lexsort((self.genomes.sizes, self.genomes.errors))
        n_new = self.population_size // 2
        if self.model_kind == "none":
            new = self.genomes.take(ranked[:n_new])
        else:
            n_selected = max(2, round(self.selection * self.population_size))
            new = self._sample(self.genomes.take(ranked[:n_selected]), n_new)
        merged = Population.join([self.genomes.take(ranked[: self.population_size - n_new]), new])
        pairs = min(int(self.crossover * self.population_size), self.population_size - 1) // 2
        crossed = 1 + self.rng.permutation(self.population_size - 1)[: 2 * pairs]  # never the best
        children = self._encoding.cross(merged.take(crossed), self.rng)
        intact, sampled = ~np.isin(np.arange(self.population_size), crossed), np.isnan(merged.errors)
        kept = self.genomes if self.replacement == "tournament" else merged.take(intact & ~sampled)
        return kept, Population.join([merged.take(intact & sampled), children])
