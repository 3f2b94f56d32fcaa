"""A profile from the finds of runs, and from what studies concluded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from evolve import InputError, Symbol
from evolve.prior import Lesson
from evolve.prior.learning import learn_prior
from evolve.programs.relatives import CONTEXT, N_ANCESTORS
from popstat.evidence.fragments import block_symbols
from popstat.evidence.verdicts import REAL
from popstat.profile.finds import Find, lessons_in, standard
from popstat.profile.grounds import Grounds
from popstat.profile.model import Profile


@dataclass
class Material:
    """All that has been gathered for one profile."""

    finds: list[list[Find]] = field(default_factory=list)  # for each problem or study, one for each run
    programs: list[Lesson] = field(default_factory=list)  # given as good, and never run
    relations: dict[str, float] = field(default_factory=dict)  # the real ones, with their strengths
    blocks: list[str] = field(default_factory=list)  # the real ones, in Lisp
    experiments: int = 0  # evaluations spent on finding those relations

    def add_study(
        self, finds: Sequence[Find], verdicts: pd.DataFrame, blocks: pd.DataFrame | None = None
    ) -> None:
        self.finds.append(list(finds))
        real = verdicts[verdicts.verdict == REAL]
        for relation, strength in zip(real.relation, real.strength, strict=True):
            self.relations[relation] = max(round(float(strength), 6), self.relations.get(relation, 0.0))
        if blocks is not None:
            self.blocks += blocks.block[blocks.verdict == REAL].tolist()

    @property
    def is_empty(self) -> bool:
        return not self.programs and not lessons_in(self.finds)[0]

    def check_worthwhile(self) -> None:
        found = [find for finds in self.finds for find in finds]
        if not self.programs and not any(find.beats_constant for find in found):
            raise InputError(
                f"none of the {len(found)} runs beat a constant or a lone terminal, so there is nothing to learn; "
                "allow more evaluations, or learn from an easier problem"
            )

    def profile(self, measured: Profile | None = None, names: Sequence[str] = (), **options: Any) -> Profile:
        """With a prior. A study's `measured` profile lends its description of the populations.

        `names` are those of the problems and studies, in the order of `finds`. `options` go to `learn_prior`.
        """
        found = [find for finds in self.finds for find in finds]
        lessons, unit = lessons_in(self.finds)
        lessons += self.programs
        prior, bits, added = learn_prior(
            lessons, relations=self.relations, blocks=list(_trees(self.blocks)), **options
        )
        is_good, reason = standard(self.finds)
        named = zip(names, self.finds, strict=False)
        grounds = Grounds(
            unit="program" if self.programs else unit,
            lessons=len(lessons),
            runs=len(found),
            solved=sum(find.solved for find in found),
            failed=sum(not find.beats_constant for find in found),
            evaluations=self.experiments + sum(find.evaluations for find in found),
            bits=_rounded(bits),
            added_bits=_rounded(added),
            relations=self.relations,
            left_out={name: reason for name, finds in named if finds and not any(map(is_good, finds))},
        )
        context = tuple(fact for fact in prior.symbols.context if fact in CONTEXT)
        if not context and options.get("context") is None:  # at an optimum of one symbol, nothing predicts
            context = tuple(name for name in CONTEXT if name in self.relations)
        if measured:
            return replace(measured, context=context, prior=prior, grounds=grounds)
        return Profile(
            bits={name: max(grounds.bits[name], 0.0) for name in CONTEXT},
            context=context,
            ancestors=[*(name in context for name in CONTEXT[:N_ANCESTORS]), False].index(False),
            sizes=dict(prior.sizes),
            mean_size=prior.mean_size,
            added_bits={name: grounds.added_bits.get(name, 0.0) for name in CONTEXT},
            runs=max(len(found), 1),
            prior=prior,
            grounds=grounds,
        )


def _trees(blocks: Sequence[str]) -> Iterator[list[Symbol]]:
    return filter(None, map(block_symbols, blocks))


def _rounded(bits: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in bits.items()}
