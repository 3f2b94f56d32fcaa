"""The two samplers. They share their edits, and differ in how they rank them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from evolve.editing import BatchSizes, EditingSearch
from evolve.errors import InputError
from evolve.memory import check_population
from evolve.patterns.drafts import Drafts, build
from evolve.patterns.edit_table import EditTable
from evolve.patterns.forecast import Forecast
from evolve.patterns.listing import listing
from evolve.patterns.moves import Moves, draw, origins
from evolve.patterns.pool import MAX_CASES, Pool
from evolve.patterns.typed_edits import keeps_types
from evolve.problems.probe import Probe
from evolve.programs.chance import new_stream
from evolve.programs.growing import ramped
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.programs.relatives import CONTEXT, relatives
from evolve.settings import flag, integer, number, population_setting, setting

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_SIZE = 10_000
FIRST_TREES, FIRST_HEIGHT = 100, 4
FRESH_TREES, FRESH_HEIGHT = 60, 2  # that join each generation's donors
BATCH_SIZES = BatchSizes(fewest=50, most=800, growth=0.02)
SEEN_SLOTS = 1 << 16
FEWEST_CASES, FEWEST_SIGNS, MOST_CASES = 4, 32, 64  # of a probe, by default
PROBE_LIFE = 16  # generations
KIN, RELABEL = 0.2, 0.5  # chances, as in Moves
LEAST_WELL_TYPED = 0.05  # the share of edits that is counted on to keep the types, at the worst
MARGIN = 0.01  # of its error, by which a child must beat a rival
TABLE_SHARE = 0.4  # the weight of the table's opinion beside the forecast's


def paying_cases(probe: Probe) -> int:
    """How many cases a probe of this problem should have, or 0 where none is worth its charge.

    A few real numbers tell programs apart. Signs take many cases, which only a large problem makes cheap.
    """
    training_cases = int(probe.cases / probe.share)
    if probe.signs_only:
        cases = min(training_cases // 8, MOST_CASES)
        return cases if cases >= FEWEST_SIGNS else 0
    cases = min(max(round(0.7 * training_cases**0.5), FEWEST_CASES), MOST_CASES)
    return cases if 2 * cases <= training_cases else 0


def _check_probe(name: str, value: object) -> None:
    if not callable(value):
        raise InputError(f"{name} must be a problem's method `probe`, not {value!r}; `cases` sets its size")


class EliteGP(EditingSearch):
    """GP that edits a few kept programs at random, simplifies the children and skips those seen before.

    Args:
        population: Children in a generation. By default it grows with the run, from 50 to 800.
        max_height: Edges on a program's longest path.
        max_size: Nodes in a program.
        keep: How many programs are kept as parents.
        greed: How strongly the best programs are preferred. A parent's rank is a uniform number to this power.
        wrap: The chance that an edit puts a new function above a subtree, rather than replacing the subtree.
        every_copy: The chance that an edit applies to every copy of that subtree in the program.
        swap: Whether donors also come with two variables swapped. By default, unless only signs count.
        simplify: Whether a new subtree gives way to a smaller one that acts alike on the probe. It never does
            in a typed language, where the two may differ in type.
        cases: The size of the probe, which is a few training inputs on which subtrees are tried, or 0 for none.
            By default, as many as save more evaluations than they cost.
        probe: The problem's `probe`.
        restart: Whether a search that has stalled takes turns with fresh starts, which then get about half of a
            long budget. Turn it off to refine one approximation.
    """

    population_size: int | None = population_setting(None)
    max_height: int = integer(16, 1)
    max_size: int = integer(63, 1, MAX_SIZE)
    keep: int = integer(20, 1, 5000)
    greed: float = number(2.0, 1)
    wrap: float = number(0.5, 0, 1)
    every_copy: float = number(0.5, 0, 1)
    swap: bool | None = flag(None)
    simplify: bool = flag(True)
    cases: int | None = integer(None, 0, MAX_CASES)
    probe: Callable[[np.random.Generator, int], Probe | None] | None = setting(None, _check_probe)
    restart: bool = flag(True)

    variants = 1

    def __post_init__(self) -> None:
        language, fixed = self.language, self.population_size
        batch_sizes = BatchSizes(int(fixed), int(fixed), 0.0) if fixed else BATCH_SIZES
        check_population(batch_sizes.most, nodes=self.max_size * self.candidates)
        self._start(Limits.checked(language, self.max_height, self.max_size), batch_sizes, SEEN_SLOTS)
        self._stream = new_stream(self.rng)
        one_case = self.probe(self.rng, 1) if self.probe else None  # it runs nothing, so it costs nothing
        is_logical = one_case is not None and one_case.signs_only  # then kin and swaps only waste evaluations
        if self.swap is None:
            self.swap = not is_logical
        if self.cases is None and one_case:
            self.cases = paying_cases(one_case)
        self._probe = self._new_probe()
        low, high = language.constant_range
        self._moves = Moves(
            wrap=float(self.wrap),
            every_copy=float(self.every_copy),
            kin=0.0 if is_logical else KIN,
            relabel=RELABEL,
            greed=float(self.greed),
            variants=int(self.variants),
            max_size=self.limits.size,
            max_height=min(self.limits.height, self.limits.size),
            functions=np.flatnonzero(language.arities),
            constant_range=(float(low), float(high)),
        )
        self._variables = [
            code
            for code, (name, arity) in enumerate(language.symbols)
            if not arity and code != language.constant and (not one_case or name in one_case.inputs)
        ]
        self._can_swap = self.swap and len(self._variables) > 1
        self._pool: Pool | None = None
        self._generation = 0
        self._well_typed_share = LEAST_WELL_TYPED  # of the last generation's edits

    def _propose(self, count: int) -> Population:
        if not len(self.kept):
            return self._random_trees(self.population_size or FIRST_TREES, FIRST_HEIGHT).distinct()
        self._generation += 1
        if self._generation % PROBE_LIFE == 0 and self._probe and self._probe.share < 1:
            self._probe = self._new_probe()  # programs that differ only on other cases get their turn
            self._pool = None
        self._attempt.spent += count * self._cost_of_child()
        sources = self._sources()
        pool = self._pool = Pool.of(sources, self._probe, self.limits.size, self._pool)
        drafts = self._draw(pool, sources, count * int(self.candidates))
        order = self._rank(pool, drafts)
        simplify = bool(self.simplify) and not self.language.is_typed
        built = self._built = build(pool, drafts, order, count, self._attempt.seen.entries, simplify)
        if self._probe:
            self._probe.charge(built.probe_runs)
        children = Population.of(self.language, built.symbols, built.sizes, built.constants)
        return replace(children, **origins(drafts.edits.take(built.edits), self.kept))

    def _draw(self, pool: Pool, sources: Population, count: int) -> Drafts:
        """About `count` edits. In a typed language more are drawn, and those that break the types are dropped."""
        mirror = len(self.kept.symbols) if self._can_swap else 0
        if not self.language.is_typed:
            return draw(pool, len(self.kept), mirror, self._moves, self._stream, count)
        drafts = draw(
            pool, len(self.kept), mirror, self._moves, self._stream, int(count / self._well_typed_share)
        )
        sound = drafts.edits[keeps_types(drafts, sources)]
        self._well_typed_share = max(len(sound) / max(len(drafts.edits), 1), LEAST_WELL_TYPED)
        return Drafts(drafts.tokens, sound[:count])

    def _rank(self, pool: Pool, drafts: Drafts) -> np.ndarray:
        """The order in which to try the edits."""
        return np.arange(len(drafts.edits))

    def _cost_of_child(self) -> float:
        return 1 + float(self._probe.share) if self._probe else 1.0

    def _least_errors(self, sizes: np.ndarray) -> np.ndarray:
        """For each size, the error of the best kept program that is no larger, or else of the worst."""
        by_size = np.full(self.limits.size + 1, self.kept.errors[-1])
        np.minimum.at(by_size, self.kept.sizes, self.kept.errors)
        return np.minimum.accumulate(by_size)[sizes]

    def _new_probe(self) -> Probe | None:
        return self.probe(self.rng, self.cases) if self.probe and self.cases else None

    def _sources(self) -> Population:
        """The kept programs, the same with two variables swapped, and a few small random trees."""
        parts = [self.kept]
        if self._can_swap:
            pair = self.rng.permutation(self._variables)[:2]
            renamed = np.arange(len(self.language), dtype=np.int16)
            renamed[pair] = pair[::-1]
            parts.append(replace(self.kept, symbols=renamed[self.kept.symbols]))
        return Population.join([*parts, self._random_trees(FRESH_TREES, FRESH_HEIGHT)])

    def _random_trees(self, count: int, height: int) -> Population:
        return ramped(
            self.language, self._stream, count, min(height, self._moves.max_height), self.limits.size
        )


class Patterns(EliteGP):
    """GP that draws `candidates` edits for each child, and evaluates those that two learned models like best.

    An edit changes a program at one node, its site. The first model, the table, records which edits lowered the
    error in which surroundings. The second, the forecast, works out how an edit changes the program's outputs on a
    few training inputs (the probe), and predicts the error. The other settings are those of `gp-elite`.

    Args:
        candidates: Edits drawn for each child. Raise it when evaluations are slow and there are many cases.
        variants: How many subtrees of good programs are tried for each site and operator.
        context: The relatives of a site that the table reads.
        table: Whether to use the table.
        forecast: Whether to use the forecast, where there is a probe.
        fit: Whether the forecast fits each new constant, at the price of two more runs on the probe.
    """

    greed: float = number(1.5, 1)
    candidates: int = integer(10, 1, 1000)
    variants: int = integer(3, 1, 1000)
    context: str | Sequence[str] = setting("parent/sibling/depth")
    table: bool = flag(True)
    forecast: bool = flag(True)
    fit: bool = flag(True)

    def __post_init__(self) -> None:
        super().__post_init__()
        self.context = relatives(self.context, known=CONTEXT)
        self._table = EditTable(self.context)
        self._forecast = Forecast(self._probe) if self.forecast and self._probe else None

    def learned(self, tried: int = 5) -> "DataFrame":
        """Each edit in each context that was tried at least `tried` times, those that most beat chance first.

        `tried` and `paid` count recent children, and `expected` is how many would have paid at the average rate.
        `weight` is what the row adds to the log-odds. Weights are hashed, so a rare row may share one.
        """
        rows = listing(self._table, self.kept)
        return rows[rows.tried >= tried].reset_index(drop=True)

    def _rank(self, pool: Pool, drafts: Drafts) -> np.ndarray:
        errors, least = self.kept.errors, self._least_errors(drafts.edits["size"])
        self._edits = drafts.edits
        self._errors_to_beat = least * (1 - MARGIN * np.sign(least))
        scores = self._forecast_scores = np.zeros(len(drafts.edits))
        if self._forecast:
            if self._forecast.probe is not self._probe and self._probe:
                self._forecast = Forecast(self._probe)
            with np.errstate(invalid="ignore"):
                between = np.sqrt(self._errors_to_beat * errors[drafts.edits["parent"]])
            scores = self._forecast_scores = self._forecast.scores(
                pool, drafts, errors, between, bool(self.fit)
            )
        if self.table:
            self._facts = self._table.facts(pool, drafts.edits)
            scores = scores + TABLE_SHARE * self._table.log_odds(self._facts)
        # Many scores tie, and numpy's default sort breaks ties differently on each kind of processor.
        return np.argsort(-scores.astype(np.float32), kind="stable")

    def _learn(self, errors: np.ndarray) -> None:
        if len(self.kept) and self._forecast:
            self._forecast.learn(self._edits["parent"][self._built.edits], self._built.outputs, errors)
        if len(self.kept) and self.table:
            mixed = self.rng.permutation(len(errors))  # they come best first, which would bias the steps
            edits = self._built.edits[mixed]
            paid = errors[mixed] < self._errors_to_beat[edits]
            actions = self._edits.take(edits)["action"]
            self._table.learn(actions, self._facts[edits], self._forecast_scores[edits], paid)

    def _cost_of_child(self) -> float:
        forecasts = self.candidates * float(self._forecast.probe.share) if self._forecast else 0.0
        return super()._cost_of_child() + forecasts
