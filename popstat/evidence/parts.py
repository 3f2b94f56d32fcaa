"""A solution's parts, and which programs hold each: by what their subtrees compute, or else by their spelling."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy import sparse

from evolve import CONSTANT, Language, Population, Problem, Scaled
from evolve.programs.assembly import assembled
from evolve.programs.fragments import Fragment, Matcher
from evolve.programs.index import TreeIndex
from evolve.programs.printing import Nodes, fold
from popstat.evidence.behaviour import Behaviour, distinct_subtrees, fingerprints, is_constant, standardised
from popstat.evidence.evaluator import exceeds, translated
from popstat.evidence.groupings import ASSOCIATIVE, POWERS, Groupings, applied

NUMERIC_CASES, OTHER_CASES = 256, 2048  # that confirm a match. Truth values often agree by chance
MOST_SPELLINGS = 400  # of parts. Past this, only shorter chains are regrouped
# The next three are distances: about the share of the variance, or of the cases, in which two subtrees differ.
SAME, SAME_BUT_FOR_FITTING, SIMILAR = 1e-10, 1e-4, 0.15
BLOCK_SIZE = 9  # nodes of an imitation, at most
_BATCH = 1 << 20  # outputs at a time


class Holders(NamedTuple):
    """Which of some programs hold each part."""

    part: np.ndarray  # [program, part]
    imitation: np.ndarray  # [program, part]: it has a block that is like the part, and lacks the part
    unscaled: np.ndarray  # [program]: it holds the whole solution with the solution's own factor and offset


class SpeltParts:
    """The subtrees of a solution. A program holds one if it has the same symbols, with any constants.

    Pruning has respelt the whole solution, so any program that is as good counts as holding that.

    Attributes:
        parts: The whole solution is the first.
        number: For each way of writing a part, its index in `parts`.
        goes_by_error: Whether a program that is as good as the whole solution counts as holding it.
    """

    cases, evaluations, goes_by_error = 0, 0.0, True

    def __init__(self, solution: Population, commutative: Collection[str], rounding: float) -> None:
        self.solution = _tree([solution.language.symbols[code] for code in solution.symbols])
        self.groupings, self._commutative = Groupings((), 0), commutative
        self._error, self._rounding = solution.errors[0], rounding
        self.parts = [
            part for part in self.groupings.parts(self.solution) if part.size > 1 or part == self.solution
        ]
        self.number = {part: index for index, part in enumerate(self.parts)}

    def holders(self, programs: Population) -> Holders:
        matcher = Matcher(TreeIndex(programs), self._commutative)
        holds = np.column_stack([matcher.carriers(part) for part in self.parts])
        holds[:, 0] |= _are_as_good(programs, self._error, self._rounding)
        return Holders(holds, np.zeros_like(holds), holds[:, 0])


class BehavingParts:
    """The subtrees of a solution's groupings, but for constants and variables in disguise.

    A program holds a part if one of its subtrees computes the same. Numbers may differ by a factor and an offset.
    Power scaling supplies whole factors, so with it any program that is as good counts as holding the whole.
    The attributes are those of `SpeltParts`.
    """

    def __init__(self, solution: Population, problem: Problem, few: Behaviour, is_exact: bool) -> None:
        self._few, self._has_scale = few, few.has_scale
        self._many = Behaviour.of(problem, NUMERIC_CASES if few.has_scale else OTHER_CASES) or few
        self.goes_by_error = isinstance(problem, Scaled) and problem.scaling == "power"
        self._error, self._rounding = solution.errors[0], problem.rounding
        language = problem.language
        solution = solution if few.has_scale else translated(solution, language)
        self.cases, self.solution = self._many.cases, _tree(solution.nodes(0))
        self.groupings, products = _regrouped(self.solution, language, few.has_scale)
        leaves = [Fragment(symbol) for symbol in language.symbols if not symbol.arity and symbol != CONSTANT]
        trees = list(dict.fromkeys([self.solution, *leaves, *sorted(products, key=lambda tree: tree.size)]))
        programs = assembled((tree.nodes() for tree in trees), language.merged(solution.language))
        outputs, screened = self._many.outputs(programs), few.outputs(programs)
        varies = dict(zip(trees, ~is_constant(outputs), strict=True))

        # A run that has made c / b is as near to a b / c as one that has made b / c.
        factors = {tree: sum(varies.get(one, True) for one in self.groupings.factors(tree)) for tree in trees}
        may_invert = [
            few.has_scale and any(1 < factors[tree] < factors[product] for product in products.get(tree, ()))
            for tree in trees
        ]
        both_ways = _both_ways(outputs, may_invert)
        names = dict(
            zip(trees, map(frozenset, zip(*map(self._fingerprints, both_ways), strict=True)), strict=True)
        )
        # A part that is a variable within the tolerance of a match would be held by every program with that variable.
        on_leaves = outputs[[trees.index(leaf) for leaf in leaves]]
        from_leaves = self._distances(outputs, on_leaves[None]).min(axis=1, initial=1)
        is_near = (from_leaves <= SAME_BUT_FOR_FITTING) & (few.has_scale and not is_exact)
        disguised = {
            names[tree]
            for tree, near in zip(trees, is_near, strict=True)
            if near or tree in leaves or not varies[tree]
        } - {names[self.solution]}
        distinct = [name for name in dict.fromkeys(names.values()) if name not in disguised]
        rows = list(map(list(names.values()).index, distinct))
        self.parts = [trees[row] for row in rows]
        self.number = {tree: distinct.index(name) for tree, name in names.items() if name in distinct}

        self._on_many, self._on_few = both_ways[:, rows], _both_ways(screened, may_invert)[:, rows]
        self._leaves = screened[[trees.index(leaf) for leaf in leaves]]
        has_constants = np.logical_or.reduceat(programs.constants != 0, programs.offsets[:-1])[rows]
        self._tolerance = np.where(has_constants & (not is_exact), SAME_BUT_FOR_FITTING, SAME)
        # An imitation must be much nearer to a part than a lone variable or a constant is.
        simplest = np.vstack([self._leaves, np.zeros(few.cases), np.ones(few.cases)])
        self._similar = np.minimum(self._distances(simplest, self._on_few).min(axis=0) / 2, SIMILAR)

    @property
    def evaluations(self) -> float:
        return self._few.evaluations + self._many.evaluations

    def holders(self, programs: Population) -> Holders:
        subtrees, of_node = distinct_subtrees(programs)
        has = sparse.csr_array(
            (np.ones(len(of_node), bool), of_node, programs.offsets), (len(programs), len(subtrees))
        )
        found = sparse.vstack(
            [sparse.csr_array(self._matches(batch)) for batch in _batches(subtrees, self._few)]
        )
        part, imitation, unscaled = np.split((has @ found).toarray(), [len(self.parts), -1], axis=1)
        if self.goes_by_error:
            part[:, 0] |= _are_as_good(programs, self._error, self._rounding)
        return Holders(part, imitation & ~part, unscaled[:, 0])

    def commonest_imitation(self, programs: Population, part: int) -> tuple[Population, float]:
        """In programs that have one. With it comes its correlation, or its share of equal outputs, on more cases."""
        subtrees, of_node = distinct_subtrees(programs)
        is_block = subtrees.sizes <= BLOCK_SIZE
        blocks = subtrees.take(is_block)
        copies = np.bincount(of_node)[is_block] * self._matches(blocks)[:, len(self.parts) + part]
        block = blocks.take(np.lexsort((blocks.sizes, -copies))[:1])
        distance = self._distances(self._many.outputs(block), self._on_many)[0, part]
        return block, 1 - distance / (2 if self._has_scale else 1)

    def _matches(self, subtrees: Population) -> np.ndarray:
        """A row for each subtree, with the columns of `Holders` side by side."""
        outputs, is_block = self._few.outputs(subtrees), subtrees.sizes <= BLOCK_SIZE
        if self._has_scale:
            is_part = self._distances(outputs, self._on_few) <= 10 * self._tolerance
        else:
            is_part = fingerprints(outputs)[:, None] == fingerprints(self._on_few[0])
        screened = np.flatnonzero(is_part.any(axis=1))
        confirmed = list(map(self._confirmed, _batches(subtrees.take(screened), self._many)))
        unscaled, imitation = np.zeros(len(subtrees), bool), np.zeros_like(is_part)
        is_part[screened], unscaled[screened] = map(np.concatenate, zip(*confirmed, strict=True))

        is_block &= ~is_part.any(axis=1)
        distances = self._distances(outputs[is_block], self._on_few)
        nearest = distances.min(axis=1, keepdims=True)
        from_leaves = self._distances(outputs[is_block], self._leaves[None]).min(
            axis=1, keepdims=True, initial=1
        )
        imitation[is_block] = (distances == nearest) & (distances < self._similar) & (distances < from_leaves)
        return np.column_stack([is_part, imitation, unscaled])

    def _confirmed(self, subtrees: Population) -> tuple[np.ndarray, np.ndarray]:
        """[subtree, part], and which subtrees are the whole solution as it is scaled."""
        outputs, parts = self._many.outputs(subtrees), self._on_many
        is_part = fingerprints(outputs)[:, None] == fingerprints(parts[0])
        unscaled = is_part[:, 0].copy()
        if not self._has_scale:
            return is_part, unscaled
        is_near = (self._distances(outputs, parts) <= self._tolerance) & standardised(parts[0]).any(axis=1)
        for part in np.flatnonzero(is_near.any(axis=0)):
            # A few huge outputs can make any two subtrees correlate, so they must agree without those too.
            deviations = np.abs(parts[0, part] / 2 - np.median(parts[0, part] / 2))
            usual = np.argsort(deviations, kind="stable")[: self.cases * 9 // 10 + 1]
            distances = self._distances(outputs[is_near[:, part]][:, usual], parts[:, [part]][:, :, usual])
            is_part[is_near[:, part], part] |= distances[:, 0] <= 100 * self._tolerance[part]
        with np.errstate(all="ignore"):
            misses = np.abs(outputs - parts[0, 0]).max(axis=1) / np.ptp(parts[0, 0])
        return is_part, unscaled | (is_part[:, 0] & (misses <= np.sqrt(self._tolerance[0])))

    def _distances(self, outputs: np.ndarray, parts: np.ndarray) -> np.ndarray:
        """[subtree, part], to the nearer of a part's two ways. Between numbers it is 2 - 2 |correlation|."""
        if not self._has_scale:
            return np.column_stack([(outputs != part).mean(axis=1) for part in parts[0]])
        ones = standardised(outputs)
        lengths = ones.any(axis=1, keepdims=True).astype(float)  # 0 for a constant
        # Not `@`, whose threads cost more than they save here.
        by_way = [
            lengths + way.any(axis=1) - 2 * np.abs(np.einsum("sc,pc->sp", ones, way))
            for way in map(standardised, parts)
        ]
        return np.min(by_way, axis=0)

    def _fingerprints(self, outputs: np.ndarray) -> np.ndarray:
        is_scaled = self._has_scale & np.isfinite(outputs).all(axis=1)
        return np.where(is_scaled, fingerprints(outputs, up_to_scale=True), fingerprints(outputs))


def _are_as_good(programs: Population, error: float, rounding: float) -> np.ndarray:
    if abs(error) < rounding:  # all errors so near to zero tie
        error += rounding
    return np.isfinite(programs.errors) & np.isfinite(error) & ~exceeds(programs.errors, error)


def _regrouped(
    solution: Fragment, language: Language, has_scale: bool
) -> tuple[Groupings, dict[Fragment, set[Fragment]]]:
    """With its `parts`. A power that the language lacks has to be built as a product."""
    lacked = [name for name in (*POWERS, "pow") if name not in dict(language.symbols)]
    functions = {*ASSOCIATIVE, *(("-", "%", *lacked) if has_scale else ())} - language.definitions.keys()
    for most_operands in 7, 4, 0:
        groupings = Groupings(functions, most_operands)
        if len(parts := groupings.parts(solution)) <= MOST_SPELLINGS:
            break
    return groupings, parts


def _both_ways(outputs: np.ndarray, may_invert: list[bool]) -> np.ndarray:
    """[way, part, case]: the outputs, and then their reciprocals where those will do."""
    with np.errstate(all="ignore"):
        inverted = 1 / outputs
    return np.stack(
        [outputs, np.where((np.isfinite(inverted).all(axis=1) & may_invert)[:, None], inverted, outputs)]
    )


def _tree(nodes: Nodes) -> Fragment:
    tree = fold(nodes, applied)
    assert tree is not None
    return tree


def _batches(programs: Population, behaviour: Behaviour) -> list[Population]:
    """At least one, which may be empty."""
    step = _BATCH // behaviour.cases
    return [programs.take(slice(start, start + step)) for start in range(0, len(programs) or 1, step)]
