"""The two samplers. Each generation edits the kept programs, and keeps the best for their size."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from evolve.errors import check_count, check_flag, check_number
from evolve.memory import check_population
from evolve.patterns.attempts import Attempt, after_stall
from evolve.patterns.drafts import Drafts, build
from evolve.patterns.edit_model import EditModel
from evolve.patterns.forecast import Forecast
from evolve.patterns.listing import listing
from evolve.patterns.moves import Moves, draw
from evolve.patterns.pool import MAX_CASES, Pool
from evolve.problems.probe import Probe
from evolve.programs.chance import new_stream
from evolve.programs.context import CONTEXT
from evolve.programs.growing import ramped
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population
from evolve.programs.relatives import relatives
from evolve.retention import retained

if TYPE_CHECKING:
    from pandas import DataFrame

Prober = Callable[[np.random.Generator, int], Probe | None]

MAX_SIZE = 10_000
FIRST_TREES, FIRST_HEIGHT = 100, 4
FRESH_TREES, FRESH_HEIGHT = 60, 2  # that join each generation's donors
FEWEST_CHILDREN, MOST_CHILDREN = 50, 800
GROWTH = 0.02  # between those, a generation costs this share of what its attempt has spent
FEWEST_CASES, FEWEST_SIGNS, MOST_CASES = 4, 32, 64  # of a probe, by default
PROBE_LIFE = 16  # generations
KIN, RELABEL = 0.2, 0.5  # chances, as in Moves
MARGIN = 0.01  # of its error, by which a child must beat a rival
TABLE_SHARE = 0.4  # the weight of the table's opinion beside the forecast's
_KEEP_TIES = -1.0  # as a tolerance. Newer programs win ties, so the search drifts across plateaus.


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


class EliteGP:
    """GP that edits a few kept programs at random, simplifies the children and skips those seen before.

    Args:
        language: The symbols of its programs.
        rng: The source of every random choice.
        population: Children in a generation. By default it grows with the run, from 50 to 800.
        max_height: Edges on a program's longest path.
        max_size: Nodes in a program.
        keep: How many programs are kept as parents.
        greed: A parent's rank is a uniform number to this power.
        wrap: The chance that an edit wraps its site, rather than replacing it.
        every_copy: The chance that an edit applies to every copy of its site.
        swap: Whether donors also come with two variables swapped. By default, unless only signs count.
        simplify: Whether a new subtree gives way to a smaller one that acts alike on the probe.
        cases: Of the probe, or 0 for none. By default, as many as pay for themselves.
        probe: The problem's `probe`.
        restart: Whether a search that has stalled takes turns with fresh starts.
    """

    _candidates = 3  # edits drawn for each child, since some give nothing new
    _variants = 1
    _alike = _KEEP_TIES  # of programs whose errors agree to this share, only the smallest is kept

    def __init__(
        self,
        language: Language,
        rng: np.random.Generator,
        population: int | None = None,
        max_height: int = 16,
        max_size: int = 63,
        keep: int = 20,
        greed: float = 2.0,
        wrap: float = 0.5,
        every_copy: float = 0.5,
        swap: bool | None = None,
        simplify: bool = True,
        cases: int | None = None,
        probe: Prober | None = None,
        restart: bool = True,
    ) -> None:
        check_count("max_size", max_size, 1, MAX_SIZE)
        limits = Limits.checked(language, max_height, max_size)
        check_population(
            MOST_CHILDREN if population is None else population, nodes=max_size * self._candidates
        )
        check_count("keep", keep, 1, 5000)
        if cases is not None:
            check_count("cases", cases, 0, MAX_CASES)
        check_number("greed", greed, 1)
        check_number("wrap", wrap, 0, 1)
        check_number("every_copy", every_copy, 0, 1)
        if swap is not None:
            check_flag("swap", swap)
        check_flag("simplify", simplify)
        check_flag("restart", restart)
        self.language = language
        self.population_size = population
        self.keep = keep
        self.simplify = bool(simplify)
        self.restart = restart
        self._rng = rng
        self._stream = new_stream(rng)
        glimpse = probe(rng, 1) if probe else None  # it runs nothing, so it costs nothing
        is_logical = glimpse is not None and glimpse.signs_only  # where kin and swaps only waste evaluations
        self.swap = not is_logical if swap is None else bool(swap)
        n_cases = paying_cases(glimpse) if glimpse and cases is None else cases
        self._new_probe = lambda: probe(rng, n_cases) if probe and n_cases else None
        self._probe = self._new_probe()
        low, high = language.constant_range
        self._moves = Moves(
            wrap=float(wrap),
            every_copy=float(every_copy),
            kin=0.0 if is_logical else KIN,
            relabel=RELABEL,
            greed=float(greed),
            variants=self._variants,
            max_size=limits.size,
            max_height=min(limits.height, limits.size),
            functions=np.flatnonzero(language.arities),
            constant_range=(float(low), float(high)),
        )
        self._variables = [
            code
            for code, (name, arity) in enumerate(language.symbols)
            if not arity and code != language.constant and (not glimpse or name in glimpse.inputs)
        ]
        self.population = Population.of(language, [], [])
        self._attempt = self._best_attempt = Attempt(self.population)
        self._pool: Pool | None = None
        self._generation = 0

    @property
    def kept(self) -> Population:
        """The parents of the next generation, best first. After a restart they lack the run's best."""
        return self._attempt.kept

    def ask(self) -> Population:
        if self.restart and self._attempt.has_stalled:
            self._attempt, self._best_attempt = after_stall(self._attempt, self._best_attempt)
        if not len(self.kept):
            self._asked = self._random_trees(self.population_size or FIRST_TREES, FIRST_HEIGHT).distinct()
            return self._asked
        self._generation += 1
        if self._generation % PROBE_LIFE == 0 and self._probe and self._probe.share < 1:
            self._probe = self._new_probe()  # programs that differ only on other cases get their turn
            self._pool = None
        count = self.population_size or self._affordable_children()
        self._attempt.spent += count * self._cost_of_child()
        pool = self._pool = Pool.of(self._sources(), self._probe, self._moves.max_size, self._pool)
        mirror = len(self.kept.symbols) if self._can_swap else 0
        drafts = draw(pool, len(self.kept), mirror, self._moves, self._stream, count * self._candidates)
        children = build(
            pool, drafts, self._rank(pool, drafts), count, self._attempt.seen.entries, self.simplify
        )
        if self._probe:
            self._probe.charge(children.probe_runs)
        self._children = children
        errors = np.full(len(children.edits), np.nan)
        self._asked = Population(
            self.language, children.symbols, children.offsets, children.constants, errors
        )
        return self._asked

    def tell(self, errors: np.ndarray) -> None:
        self._retain(self._asked.scored(errors), self.kept)

    def adopt(self, programs: Population) -> None:
        """Let scored programs that were found elsewhere compete for a place among the kept."""
        self._retain(programs, self.population)

    def _retain(self, newer: Population, older: Population) -> None:
        self.population = Population.join([newer, older])
        self._attempt.keep(
            self.population.take(retained(self.population, self.keep, self._alike, by_size=True))
        )

    def _affordable_children(self) -> int:
        return min(
            max(int(GROWTH * self._attempt.spent / self._cost_of_child()), FEWEST_CHILDREN), MOST_CHILDREN
        )

    def _cost_of_child(self) -> float:
        """About how many evaluations it takes, with its runs on the probe."""
        return 1 + float(self._probe.share) if self._probe else 1.0

    def _rank(self, pool: Pool, drafts: Drafts) -> np.ndarray:
        """The order in which to try the edits."""
        return np.arange(len(drafts.edits))

    def _sources(self) -> Population:
        """The kept programs, the same with two variables swapped, and a few small random trees."""
        parts = [self.kept]
        if self._can_swap:
            pair = self._rng.permutation(self._variables)[:2]
            renamed = np.arange(len(self.language), dtype=np.int16)
            renamed[pair] = pair[::-1]
            parts.append(replace(self.kept, symbols=renamed[self.kept.symbols]))
        return Population.join([*parts, self._random_trees(FRESH_TREES, FRESH_HEIGHT)])

    @property
    def _can_swap(self) -> bool:
        return self.swap and len(self._variables) > 1

    def _random_trees(self, count: int, height: int) -> Population:
        return ramped(
            self.language, self._stream, count, min(height, self._moves.max_height), self._moves.max_size
        )


class Patterns(EliteGP):
    """Draws `candidates` edits for each child, and evaluates those that two learned models like best.

    The table knows which edits paid in which context. The forecast follows an edit through all its
    ancestors to the outputs on the probe, and foretells the error. The other settings are those of `EliteGP`.

    Args:
        candidates: Edits drawn for each child.
        variants: Donors tried at each site and operator.
        context: The relatives of a site that the table reads.
        table: Whether to use the table.
        forecast: Whether to use the forecast, where there is a probe.
        fit: Whether the forecast fits each new constant, at the price of two more runs on the probe.
    """

    def __init__(
        self,
        language: Language,
        rng: np.random.Generator,
        population: int | None = None,
        max_height: int = 16,
        max_size: int = 63,
        keep: int = 20,
        greed: float = 1.5,
        wrap: float = 0.5,
        every_copy: float = 0.5,
        swap: bool | None = None,
        simplify: bool = True,
        cases: int | None = None,
        candidates: int = 10,
        variants: int = 3,
        context: str | Sequence[str] = "parent/sibling/depth",
        table: bool = True,
        forecast: bool = True,
        fit: bool = True,
        probe: Prober | None = None,
        restart: bool = True,
    ) -> None:
        check_count("candidates", candidates, 1, 1000)
        check_count("variants", variants, 1, 1000)
        check_flag("table", table)
        check_flag("forecast", forecast)
        check_flag("fit", fit)
        self._candidates = int(candidates)
        self._variants = int(variants)
        super().__init__(
            language,
            rng,
            population=population,
            max_height=max_height,
            max_size=max_size,
            keep=keep,
            greed=greed,
            wrap=wrap,
            every_copy=every_copy,
            swap=swap,
            simplify=simplify,
            cases=cases,
            probe=probe,
            restart=restart,
        )
        self.context = relatives(context, known=CONTEXT)
        self.fit = bool(fit)
        self._model = EditModel(self.context) if table else None
        self._forecast = Forecast(self._probe) if forecast and self._probe else None

    def tell(self, errors: np.ndarray) -> None:
        if len(self.kept) and self._forecast:
            self._forecast.learn(self._parents[self._children.edits], self._children.outputs, errors)
        if len(self.kept) and self._model:
            mixed = self._rng.permutation(len(errors))  # they come best first, which would bias the steps
            edits = self._children.edits[mixed]
            self._model.learn(self._facts[edits], self._promise[edits], errors[mixed] < self._bars[edits])
        super().tell(errors)

    def learned(self, tried: int = 5) -> "DataFrame":
        """The patterns that were tried at least `tried` times, those that most beat chance first."""
        table = listing(self._model or EditModel(()), self.kept)
        return table[table.tried >= tried].reset_index(drop=True)

    def _cost_of_child(self) -> float:
        forecasts = self._candidates * float(self._forecast.probe.share) if self._forecast else 0.0
        return super()._cost_of_child() + forecasts

    def _rank(self, pool: Pool, drafts: Drafts) -> np.ndarray:
        errors = self.kept.errors
        self._parents = drafts.edits["parent"]
        self._bars = self._front()[drafts.edits["size"]]
        self._promise = np.zeros(len(drafts.edits))
        if self._forecast:
            if self._forecast.probe is not self._probe and self._probe:
                self._forecast = Forecast(self._probe)
            with np.errstate(invalid="ignore"):
                between = np.sqrt(self._bars * errors[self._parents])
            self._promise = self._forecast.promise(pool, drafts, errors, between, self.fit)
        scores = self._promise
        if self._model:
            self._facts = self._model.facts(pool, drafts.edits)
            scores = scores + TABLE_SHARE * self._model.log_odds(self._facts)
        return np.argsort(-scores.astype(np.float32))

    def _front(self) -> np.ndarray:
        """By size: the error to beat, which is a little under that of the best kept program no larger."""
        front = np.full(self._moves.max_size + 1, self.kept.errors[-1])
        np.minimum.at(front, self.kept.sizes, self.kept.errors)
        front = np.minimum.accumulate(front)
        return front * (1 - MARGIN * np.sign(front))
