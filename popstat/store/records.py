"""The rows that tasks store. JSON keeps a named tuple as a list, so the fields' order is format."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NotRequired, TypedDict

from evolve import Formula


class NetworkRow(NamedTuple):
    """The network of one generation."""

    generation: int
    edges: int
    score: float
    rows: int  # of the view's table
    coverage: float  # the share of the nodes that the columns hold
    note: str  # why it is empty, if it had to be


class EdgeRow(NamedTuple):
    """One edge of a generation's network."""

    generation: int
    source: int  # a column of the view
    target: int
    bits: float
    bootstrap: float  # the share of resampled populations that have it, or NaN


class ViewRecord(TypedDict):
    """One run's networks in one view."""

    networks: list[NetworkRow]
    edges: list[EdgeRow]


class GenerationStatistics(TypedDict):
    """The errors and sizes of one generation."""

    generation: int
    best_error: float
    mean_size: float
    distinct: int
    programs: int


class RunStatistics(TypedDict):
    """The statistics of one run's populations."""

    generations: list[GenerationStatistics]
    occupancy: dict[str, int]  # nodes at each of the fullest positions
    repaired: NotRequired[float]  # the share of the sampler's programs that broke the types, if it ran here


class ExperimentSummary(TypedDict):
    """What a study's experiments cost, and what they could not test."""

    evaluations: int
    budget: int
    failed: int  # changed programs that raised, or gave no finite error
    noisy: bool
    blocks_reason: str  # why blocks cannot be tested, or nothing
    groups_reason: str
    signal: NotRequired[bool | None]  # whether the targets differ from noise, if that could be tested


class RunEvidence(TypedDict):
    """The part of a study's evidence that its diagnosis and its solution need."""

    finds: list[dict[str, Any]]  # each run's best program, for the profile
    measures: NotRequired[dict[str, list[Any]]]


class Evidence(RunEvidence):
    """A study's verdicts. Each table is a list for each column."""

    verdicts: dict[str, list[Any]]
    couplings: dict[str, list[Any]]
    blocks: dict[str, list[Any]]
    block_shares: dict[str, list[Any]]
    groups: dict[str, list[Any]]
    testing: ExperimentSummary
    searched: NotRequired[str | None]  # the programs of the short searches, by `population_record`
    helpful_blocks: NotRequired[list[str]]  # whatever their cause, for the profile


class PartsRecord(TypedDict):
    """What became of a solution's parts."""

    parts: dict[str, list[Any]]  # a list for each column. The last row is the whole solution
    tree: list[tuple[str, int, int]]  # the solution as it is drawn: each node's label, arity, and row or -1
    cases: int  # on which subtrees were compared, or 0 if their spelling was
    goes_by_error: NotRequired[bool]  # whether a program that is as good counts as the whole solution
    has_scale: bool  # whether they may differ by a factor and an offset
    rescaled: int  # the runs that made the whole solution, but only with another factor or offset
    has_gaps: bool  # whether some generations were not seen
    evaluations: int


class ReferenceRecord(TypedDict):
    """A study's reference solution. Its errors are on the held-out cases, if there are any."""

    nodes: list[tuple[str, int]]
    formula: Formula
    source: str  # `runs`, `estimator` or `given`
    is_exact: bool
    error: float
    constant_error: float  # NaN if it is not known
    missing: list[str]  # the functions that it needs, and that the language cannot build
    own_error: float  # the least that was found without them


class SolutionRecord(TypedDict):
    """What a study found out about the solution of its problem."""

    reference: ReferenceRecord | None
    reason: str  # why there is none, or nothing
    has_cases: bool  # whether the inputs and targets were within reach, so that programs could be tested
    has_test_set: bool
    variables: dict[str, list[Any]]
    parts: NotRequired[PartsRecord]  # of the reference
    best: NotRequired[str]  # the runs' best program in infix, if programs are formulas
    evaluations: int


class TrialOutcome(TypedDict):
    """What the trial runs of a study's advice showed, and what they cost. Errors are medians, and held out."""

    error_before: float
    errors_after: dict[str, float]  # of each change that helped
    solved: NotRequired[dict[str, int]]  # runs, of those changes and of the set-up as it is
    tried: list[str]
    runs_each: int  # behind one of those errors
    runs: int
    budget: int
    evaluations: int  # of a run
    has_test_set: bool


class AdviceRecord(TypedDict):
    """The changes that suit a study's set-up, and whether they helped."""

    options: Mapping[str, tuple[str, str]]  # each change as it is typed in the command, and in Python
    untried: str  # why there is no outcome, or nothing
    outcome: NotRequired[TrialOutcome]


class RunOutcome(TypedDict):
    """What one run of a comparison found. The errors, the size and the program are those of its best."""

    evaluations: int
    repeats: float  # the share of its evaluated programs that it had evaluated before
    train_error: float
    test_error: float
    has_test_set: bool
    rounding: float  # errors nearer to zero than this tie
    train_success: bool
    success: bool  # on the test set too
    evaluations_to_success: int | None
    seconds_to_success: float | None
    size: int
    program: str
    nodes: list[tuple[str, int]]
    formula: Formula
    curve: list[tuple[int, float]]  # each evaluation that improved on all before it, and its training error
    curve_seconds: list[float]  # when the generation of each of those ended


class RunRecord(RunOutcome):
    """One run of a comparison as a folder keeps it: what it found, and the rest of what it cost."""

    seconds: float
    probe_evaluations: int
    pilot_evaluations: int
    repaired: float  # the share of the sampler's programs that broke the types
    failed: float  # the share of its evaluated programs that got no finite error
    changes: list[dict[str, Any]]  # what a profile set
