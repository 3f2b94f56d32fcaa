"""What a profile's prior rests on."""

from dataclasses import dataclass, field

from evolve.errors import InputError, check_choice, check_count, check_number
from evolve.prior.conditional import FACTS
from evolve.programs.relatives import NODE_RELATIVES


@dataclass(frozen=True)
class Provenance:
    """What a prior was learned from, how well it predicts, and what it cost.

    A fact is something about a node that its symbol may depend on, such as its parent or its depth.

    Attributes:
        unit: What the prior was cross-validated over: each `run`, `problem` or `program` was held out in turn.
        lessons: The number of those runs, problems or programs.
        runs: The number of runs that were looked at.
        solved: How many of them solved their problem.
        failed: How many of them never beat a constant or a lone terminal.
        evaluations: Spent on runs, experiments and pruning. Of the `given` runs, only the pruning counts.
        bits: What each fact tells alone about a held-out node's symbol, in bits per node. It may be negative.
        added_bits: What each fact of the chosen context adds to those before it.
        relations: The strengths of the relations that experiments or prediction found `real`. They check the
            network, and have no part in choosing it.
        structure: What the network's edges were learned from: `independent` programs, the good programs
            themselves, each `held out` in turn, or nothing, since they were `stated`.
        independent: The number of such independent programs. It is 0 if they were too few.
        edge_bits: What each edge tells in those programs, given the others, in bits per node.
        max_parents: The most facts that a context was allowed, if that is known.
        left_out: By the name of a problem or study that nothing was learned from, the reason.
        given: How many of the runs had been made before, for a study or a log.
    """

    unit: str
    lessons: int
    runs: int = 0
    solved: int = 0
    failed: int = 0
    evaluations: int = 0
    bits: dict[str, float] = field(default_factory=dict)
    added_bits: dict[str, float] = field(default_factory=dict)
    relations: dict[str, float] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    structure: str = "held out"
    independent: int = 0
    edge_bits: dict[str, float] = field(default_factory=dict)
    max_parents: int | None = None
    given: int = 0

    def __post_init__(self) -> None:
        check_choice("unit", self.unit, ("run", "problem", "program"))
        check_choice("structure", self.structure, ("independent", "held out", "stated"))
        for name in "lessons", "runs", "solved", "failed", "evaluations", "independent", "given":
            check_count(name, getattr(self, name), 0)
        if self.max_parents is not None:
            check_count("max_parents", self.max_parents, 0)
        for name, bits in (*self.bits.items(), *self.added_bits.items(), *self.edge_bits.items()):
            check_choice("fact", name, FACTS)
            check_number(f"the bits of {name}", bits, -1e3)
        if not isinstance(self.left_out, dict):
            raise InputError("left_out must give a reason for each name")
        for name, strength in self.relations.items():
            check_choice("relation", name, NODE_RELATIVES)
            check_number(f"the strength of {name}", strength, 0)
