"""Which edits keep a language's types, as told from their drafts alone."""

import numpy as np

from evolve.kernel import kernel
from evolve.patterns.drafts import DONOR, Drafts
from evolve.programs.index import TreeIndex
from evolve.programs.population import Population
from evolve.programs.typechecking import fitting_types, mark_fitting
from evolve.programs.types import TypeTable


def keeps_types(drafts: Drafts, sources: Population) -> np.ndarray:
    """Whether each edit's child is well typed. The `sources` are the programs of the pool."""
    language = sources.language
    longest = (drafts.edits["stop"] - drafts.edits["start"]).max(initial=0)
    return _keeps_types(
        drafts, fitting_types(TreeIndex(sources)), language.arities, language.type_table, longest
    )


@kernel
def _keeps_types(
    drafts: Drafts, pool_fits: np.ndarray, arities: np.ndarray, table: TypeTable, longest: int
) -> np.ndarray:
    keeps = np.empty(len(drafts.edits), np.bool_)
    fits, ends = np.empty((longest, len(table.fits)), np.bool_), np.empty(longest, np.int64)  # by token
    for number, edit in enumerate(drafts.edits):
        draft = drafts.tokens[edit["start"] : edit["stop"]]
        for index in range(len(draft) - 1, -1, -1):
            token = edit["donor"] if draft[index] == DONOR else draft[index]
            ends[index] = index + 1
            for kind in range(len(table.fits)):
                fits[index, kind] = token >= 0 and pool_fits[token, kind]
            if token < 0:
                for _ in range(arities[~token]):
                    ends[index] = ends[ends[index]]
                mark_fitting(~token, index, ends, fits, table)
        keeps[number] = fits[0, 0]
    return keeps
