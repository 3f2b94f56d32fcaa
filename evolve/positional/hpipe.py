"""Hierarchical PIPE (after Salustowicz and Schmidhuber 1998).

Their abstract confines hierarchical instructions to the top, and has skip nodes switch parts on and off. Looks
(2005, section 3.2.1) adds that subtrees are stored at positions. The form that these take here is ours.
"""

import numpy as np

from evolve.errors import check_choice, check_count
from evolve.positional.pipe import PIPE, ScoredGenome
from evolve.positional.prototype import Genomes
from evolve.programs.language import Language
from evolve.settings import number, setting

JOINING = ("+", "-", "or", "por", "xor", "join", "progn2")  # functions that add one part to another


class HPIPE(PIPE):
    """Hierarchical PIPE. The top levels of a tree only join its parts, or switch them off.

    The algorithm also stores a subtree for each part, which it can use again.

    It has all of PIPE's settings too. If the optimum needs other functions at the top, at its full height, name
    them
    in `top`: the problem `max` needs `hpipe:top=*`.

    Args:
        max_height: The height of the prototype tree, top levels included.
        top: The functions of the top levels, typed as `+/-`. By default they are the language's functions that
            add one part to another, such as `+` and `or`. If it has none, they are all of its functions.
        levels: How many top levels there are. By default two, or one in a tree too low for that.
        skips: The first chance that a top position is a skip, which switches all but one of its parts off.
        recall: The chance that a part is the subtree stored for it, and not drawn afresh.
    """

    top: str | None = setting(None)
    levels: int | None = setting(None)
    skips: float = number(0.3, 0, 1)
    recall: float = number(0.2, 0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        levels = min(2, max(1, self.max_height - 2)) if self.levels is None else self.levels
        check_count("levels", levels, 1, self.max_height)
        prototype, skips = self.prototype, self.skips
        is_top = _top_functions(self.language, self.top)
        more_skips = prototype.arity - 1  # so that each slot has one
        prototype.initial_chances = np.pad(prototype.initial_chances, ((0, 0), (0, more_skips)))
        prototype.initial_chances[prototype.depths < levels] = np.append(
            (1 - skips) * is_top / is_top.sum(), np.full(prototype.arity, skips / prototype.arity)
        )
        self.chances = prototype.initial_chances.copy()
        self.parts = np.flatnonzero(prototype.depths == levels)  # the positions of their roots
        self.stored: dict[int, ScoredGenome] = {}  # for each part, the best program that has used it

    def _draw(self) -> Genomes:
        genomes = super()._draw()
        for part, best in self.stored.items():
            rows = slice(part, self.prototype.subtree(part).stop)
            recalled = self.rng.random(self.population_size) < self.recall
            for table, source in zip(genomes, best.genome, strict=True):
                table[rows, recalled] = source[rows]
        return genomes

    def _learn(self, best: ScoredGenome) -> None:
        super()._learn(best)
        for part in np.intersect1d(self.parts, best.positions).tolist():
            if part not in self.stored or best.error <= self.stored[part].error:
                self.stored[part] = best


def _top_functions(language: Language, top: str | None) -> np.ndarray:
    """A mask over the language's symbols."""
    functions = [name for name, arity in language.symbols if arity]
    if top is None:
        names = [name for name in functions if name in JOINING] or functions
    else:
        names = str(top).split("/")
        for name in names:
            check_choice("function", name, functions)
    return np.array([arity > 0 and name in names for name, arity in language.symbols])
