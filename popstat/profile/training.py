"""A profile from the best programs of runs, and from what studies concluded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from evolve import InputError
from evolve.prior import Fold
from evolve.prior.learning import learn_prior
from evolve.programs.fragments import Fragment
from evolve.programs.relatives import CONTEXT, N_ANCESTORS
from popstat.evidence.verdicts import REAL
from popstat.profile.best_programs import BestProgram, folds_in, standard
from popstat.profile.model import Profile
from popstat.profile.provenance import Provenance


@dataclass
class TrainingData:
    """The programs, relations and blocks that one profile is learned from."""

    bests: list[list[BestProgram]] = field(
        default_factory=list
    )  # for each problem or study, one for each run
    programs: list[Fold] = field(default_factory=list)  # given as good, and never run
    relations: dict[str, float] = field(default_factory=dict)  # the real ones, with their strengths
    blocks: list[Fragment] = field(default_factory=list)  # the real ones
    experiments: int = 0  # evaluations spent on finding those relations

    def add_study(
        self, bests: Sequence[BestProgram], verdicts: pd.DataFrame, blocks: pd.DataFrame | None = None
    ) -> None:
        self.bests.append(list(bests))
        real = verdicts[verdicts.verdict == REAL]
        for relation, strength in zip(real.relation, real.strength, strict=True):
            self.relations[relation] = max(round(float(strength), 6), self.relations.get(relation, 0.0))
        if blocks is not None:
            self.blocks += filter(None, map(Fragment.parse, blocks.block[blocks.verdict == REAL]))

    @property
    def is_empty(self) -> bool:
        return not self.programs and not folds_in(self.bests)[0]

    def check_worthwhile(self) -> None:
        found = [best for bests in self.bests for best in bests]
        if not self.programs and not any(best.beats_constant for best in found):
            raise InputError(
                f"none of the {len(found)} runs beat a constant or a lone terminal, so there is nothing to learn; "
                "allow more evaluations, or learn from an easier problem"
            )

    def profile(self, measured: Profile | None = None, names: Sequence[str] = (), **options: Any) -> Profile:
        """With a prior. A study's `measured` profile lends its description of the populations.

        `names` are those of the problems and studies, in the order of `bests`. `options` go to `learn_prior`.
        """
        found = [best for bests in self.bests for best in bests]
        folds, unit = folds_in(self.bests)
        folds += self.programs
        prior, bits, added = learn_prior(folds, relations=self.relations, blocks=self.blocks, **options)
        is_good, reason = standard(self.bests)
        named = zip(names, self.bests, strict=False)
        grounds = Provenance(
            unit="program" if self.programs else unit,
            lessons=len(folds),
            runs=len(found),
            solved=sum(best.solved for best in found),
            failed=sum(not best.beats_constant for best in found),
            evaluations=self.experiments + sum(best.evaluations for best in found),
            bits=_rounded(bits),
            added_bits=_rounded(added),
            relations=self.relations,
            left_out={name: reason for name, bests in named if bests and not any(map(is_good, bests))},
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


def _rounded(bits: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in bits.items()}
