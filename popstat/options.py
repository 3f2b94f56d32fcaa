"""The options of an analysis, checked before any work starts."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from evolve.errors import InputError, check_choice, check_count, check_number

CONTROLS = ("shuffle", "random", "hash")
LEARNERS = ("order", "hill-climb", "ges")
SCORES = ("bdeu", "bic", "k2")
MAX_POSITIONS, MAX_PARENTS = 512, 8
MAX_BOOTSTRAP = 10_000
MAX_RUNS = MAX_GENERATIONS = 100_000
MAX_RUN_PROGRAMS = 20_000_000  # in all of one run's generations, which travel as one archive

Names = str | Iterable[str]  # several names, or one text with commas between them


@dataclass(frozen=True)
class Method:
    """How a population becomes a network. `learner` and `score` apply to the views `raw` and `shape`."""

    top: float = 1.0  # the fittest share of each population to analyse
    learner: str = "order"
    score: str | None = None  # by default bdeu in `raw` and bic in `shape`
    ess: float = 10.0  # the equivalent sample size
    max_parents: int = 3
    max_positions: int = 63
    bootstrap: int = 0  # resamples of each run's last population

    def __post_init__(self) -> None:
        check_number("top", self.top, 1e-6, 1)
        check_choice("learner", self.learner, LEARNERS)
        check_choice("score", self.score or "bdeu", SCORES)
        check_number("ess", self.ess, 1e-6, 1e6)
        check_count("max_parents", self.max_parents, 0, MAX_PARENTS)
        check_count("max_positions", self.max_positions, 1, MAX_POSITIONS)
        check_count("bootstrap", self.bootstrap, 0, MAX_BOOTSTRAP)
        if (self.learner, self.score) == ("ges", "k2"):
            raise InputError("ges needs a score that treats equivalent networks alike: bdeu or bic, not k2")


def chosen(kind: str, names: Names, choices: Collection[str]) -> list[str]:
    """The names in a list or in comma-separated text, in the order of `choices`. `none` names nothing."""
    wanted = {name.strip().lower() for name in (names.split(",") if isinstance(names, str) else names)}
    if wanted <= {"none"}:
        return []
    for name in sorted(wanted):
        check_choice(kind, name, choices)
    return [name for name in choices if name in wanted]


def check_run(programs: int) -> None:
    if programs > MAX_RUN_PROGRAMS:
        raise InputError(
            f"a run of {programs:,} programs in all is past the limit of {MAX_RUN_PROGRAMS:,}; "
            "use a smaller population or fewer generations"
        )
