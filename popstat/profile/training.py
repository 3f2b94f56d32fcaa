"""A profile from the best programs of runs, and from what studies concluded."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from operator import attrgetter
from typing import Any

import pandas as pd

from evolve import Population
from evolve.prior import Fold
from evolve.programs.fragments import Fragment
from evolve.programs.relatives import CONTEXT, N_ANCESTORS
from popstat.evidence.independent import IndependentPrograms
from popstat.evidence.verdicts import REAL
from popstat.profile.best_programs import BestProgram
from popstat.profile.counting import learn_prior
from popstat.profile.model import Profile
from popstat.profile.provenance import Provenance

MANY_PROBLEMS = 4  # from this many on, each problem is held out whole; before that, each run is
ENOUGH_SOLVED = 4  # with this many solutions, mere approximations are left out
BLOAT = 1.4  # times the size of the smallest solution


@dataclass
class TrainingData:
    """The programs, networks and blocks that one profile is learned from."""

    bests: list[list[BestProgram]] = field(default_factory=list)  # by problem or study, and then by run
    programs: list[Fold] = field(default_factory=list)  # given as good, and never run
    network: dict[str, float] = field(default_factory=dict)  # bits, by a node's parent without descent
    independent: int = 0  # the programs that showed those
    relations: dict[str, float] = field(default_factory=dict)  # the real ones, with their strengths
    blocks: list[Fragment] = field(default_factory=list)  # those that help, whatever the cause
    experiments: int = 0  # evaluations spent on those programs and relations
    given: int = 0  # the runs that had been made before, at a cost that is not counted

    def add_study(
        self, bests: Sequence[BestProgram], verdicts: pd.DataFrame, blocks: Sequence[str] = ()
    ) -> None:
        self.bests.append(list(bests))
        real = verdicts[verdicts.verdict == REAL]
        for relation, strength in zip(real.relation, real.strength, strict=True):
            self.relations[relation] = max(round(float(strength), 6), self.relations.get(relation, 0.0))
        self.blocks += filter(None, map(Fragment.parse, blocks))

    def add_network(self, sample: IndependentPrograms, edges: pd.DataFrame) -> None:
        """With the edges of a sample's network in the view `local`."""
        self.independent += len(sample.programs) * sample.are_enough
        for parent, bits in zip(edges.source, edges.bits, strict=True):
            self.network[parent] = max(float(bits), self.network.get(parent, 0.0))

    @property
    def runs(self) -> list[BestProgram]:
        return list(chain(*self.bests))

    @property
    def is_empty(self) -> bool:
        return not self.folds()[0]

    @property
    def is_worthwhile(self) -> bool:
        return bool(self.programs) or any(run.beats_constant for run in self.runs)

    def folds(self) -> tuple[list[Fold], str]:
        """The programs that are good enough, and what one fold of them is: a `problem`, `run` or `program`."""
        good = list(filter(None, self._good_enough()[0]))
        if len(good) < MANY_PROBLEMS:
            folds, unit = [_fold([best]) for bests in good for best in _lean(bests, ENOUGH_SOLVED)], "run"
        else:
            folds, unit = [_fold(_lean(bests, 1)) for bests in good], "problem"
        return folds + self.programs, "program" if self.programs else unit

    def _good_enough(self) -> tuple[list[list[BestProgram]], str]:
        """Those of `bests` that are of the best kind found, and why a problem that has none is left out."""
        if sum(run.solved for run in self.runs) >= ENOUGH_SOLVED:
            test, reason = "solved", "no run solved it, and the others gave enough solutions"
        elif any(run.beats_constant for run in self.runs):
            test, reason = "beats_constant", "no run beat a constant or a lone terminal"
        else:
            test, reason = "program", "every program failed"
        return [list(filter(attrgetter(test), bests)) for bests in self.bests], reason

    def profile(self, measured: Profile | None = None, names: Sequence[str] = (), **options: Any) -> Profile:
        """With a prior. A study's `measured` profile lends its description of the populations.

        `names` are those of the problems and studies, in the order of `bests`. `options` go to `learn_prior`.
        """
        folds, unit = self.folds()
        # A run's operators leave dependencies of their own in its best program, unless that is a lean solution.
        is_approximate = unit == "run" and sum(run.solved for run in self.runs) < ENOUGH_SOLVED
        network = sorted(self.network, key=lambda name: -self.network[name]) if is_approximate else None
        prior, bits, added = learn_prior(folds, network=network, blocks=self.blocks, **options)
        is_stated = options.get("context") is not None
        good, reason = self._good_enough()
        named = zip(names, self.bests, good, strict=False)
        grounds = Provenance(
            unit=unit,
            lessons=len(folds),
            runs=len(self.runs),
            solved=sum(run.solved for run in self.runs),
            failed=sum(not run.beats_constant for run in self.runs),
            evaluations=self.experiments + sum(run.evaluations for run in self.runs),
            bits=bits,
            added_bits=added,
            relations=self.relations,
            structure="stated" if is_stated else "independent" if is_approximate else "held out",
            independent=self.independent if is_approximate else 0,
            edge_bits={name: self.network[name] for name in network or ()},
            max_parents=options.get("max_parents"),
            given=self.given,
            left_out={name: reason for name, bests, kept in named if bests and not kept},
        )
        context = tuple(fact for fact in prior.symbols.context if fact in CONTEXT)
        if measured:
            return replace(measured, context=context, prior=prior, grounds=grounds)
        return Profile(
            bits={name: max(bits[name], 0.0) for name in CONTEXT},
            context=context,
            ancestors=[*(name in context for name in CONTEXT[:N_ANCESTORS]), False].index(False),
            sizes=dict(prior.sizes),
            mean_size=prior.mean_size,
            added_bits={name: max(added.get(name, 0.0), 0.0) for name in CONTEXT},
            runs=max(len(self.runs), 1),
            prior=prior,
            grounds=grounds,
        )


def _fold(bests: Sequence[BestProgram]) -> Fold:
    return Fold(Population.join([best.program for best in bests]), bests[0].max_height)


def _lean(bests: Sequence[BestProgram], least: int) -> list[BestProgram]:
    """Without the solutions that are much larger than a problem's smallest, as long as `least` are left."""
    sizes = sorted(len(best.program.symbols) for best in bests)
    largest = max(BLOAT * sizes[0], sizes[:least][-1])
    return [best for best in bests if len(best.program.symbols) <= largest or not best.solved]
