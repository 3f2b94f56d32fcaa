"""The one way in which any sampler searches a typed language.

`Algorithm.start` puts it around any sampler. For one that is built by hand, `search` still repairs what it asks
for, but does not count that, and the sampler's `population` is then what it drew.
"""

from typing import Any

import numpy as np

from evolve.problems.meter import count_repairs
from evolve.programs.checking import checked
from evolve.programs.growing import least_height
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.programs.typechecking import is_well_typed
from evolve.search import Sampler, within_types


class Repairing:
    """A sampler whose ill-typed programs are repaired, both when it is asked and in its `population`.

    The sampler knows nothing of this. For each program that it drew, it is told the error of the repaired one.
    The running meter counts the repairs. Every other attribute is the sampler's own.

    Each constant is also brought into its type's range, unless the sampler says that it `knows_constants`.

    Args:
        sampler: Any sampler.
        language: The problem's.
        limits: What a repaired program keeps to.
        rng: Decides between repairs that are equally small, once for the whole run.
    """

    def __init__(
        self, sampler: Sampler, language: Language, limits: Limits, rng: np.random.Generator
    ) -> None:
        least_height(language, limits.height, limits.size)  # refuses limits that no program keeps
        self.sampler = sampler
        self.language = language
        self._limits = limits
        self._salt = int(rng.integers(2**63))

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "sampler"), name)  # a copy has no sampler at first

    @property
    def population(self) -> Population:
        programs = self.sampler.population
        if not isinstance(programs, Population):  # whoever reads it names that mistake
            return programs
        return within_types(checked(programs), self.sampler, self.language, self._limits, self._salt)

    def ask(self) -> Population:
        asked = checked(self.sampler.ask()).translated(self.language)
        count_repairs(~is_well_typed(asked))
        return within_types(asked, self.sampler, self.language, self._limits, self._salt)

    def tell(self, errors: np.ndarray, *cases: np.ndarray) -> None:
        self.sampler.tell(errors, *cases)
