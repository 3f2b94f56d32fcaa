"""The editing search for a caller that may see the targets: each edit's error is computed, and not forecast."""

import numpy as np

from evolve.kernel import in_any_order, kernel
from evolve.patterns.drafts import Drafts, run
from evolve.patterns.pool import Pool
from evolve.patterns.samplers import EliteGP
from evolve.problems.projection import COLLINEAR, Projection, logarithms
from evolve.programs.elementary import protected_log
from evolve.settings import population_setting, setting

ALIKE = 1e-6  # errors that differ by this share are the same


class LeastSquaresGP(EliteGP):
    """Searches for one more column of a regression, and ranks its edits by their least-squares errors on the probe.

    Args:
        probe: It must always give the cases of `projection`, in their order.
        projection: The regression that a program's outputs are to join.
        in_logarithms: Whether their logarithms join it instead.
        candidates: The edits that are tried for each child.
    """

    population_size: int = population_setting(60)
    max_size: int = setting(20)
    keep: int = setting(30)
    greed: float = setting(1.5)
    restart: bool = setting(False)
    candidates: int = setting(50)
    projection: Projection = setting(None)
    in_logarithms: bool = setting(False)

    variants = 5
    _tolerance = ALIKE  # a regression makes many programs equal, and they would crowd out the others

    def __post_init__(self) -> None:
        self.cases = len(self.projection.left)
        super().__post_init__()

    def _rank(self, pool: Pool, drafts: Drafts) -> np.ndarray:
        if not self._probe:
            return super()._rank(pool, drafts)
        self._probe.charge(len(drafts.edits))
        kept, projection = self.kept, self.projection
        parents, sizes = drafts.edits["parent"], drafts.edits["size"]
        outputs = pool.outputs(len(kept))
        before = projection.errors(logarithms(outputs) if self.in_logarithms else outputs)
        after = _errors(
            pool, drafts, projection.directions, projection.weights, projection.left, self.in_logarithms
        )
        changes = after / before[parents]
        is_no_gain = (abs(changes - 1) < ALIKE) & (sizes >= kept.sizes[parents])
        changes[is_no_gain] = 2  # as if the error had doubled
        ratios = changes * kept.errors[parents] / self._least_errors(sizes)
        return np.argsort(ratios.astype(np.float32), kind="stable")  # or ties would depend on the processor


@kernel
def _errors(
    pool: Pool,
    drafts: Drafts,
    directions: np.ndarray,
    weights: np.ndarray,
    left: np.ndarray,
    in_logarithms: bool,
) -> np.ndarray:
    """`Projection.errors` of each edit's outputs.

    Holding them all for that method would slow the search by a fifth at 64 cases, and fourfold at 256.
    """
    errors, values = np.empty(len(drafts.edits)), np.empty(len(left))
    stack = np.empty(len(pool.n_fitting), np.int64)
    total = (left * left).sum()
    for index in range(len(errors)):
        edit = drafts.edits[index]
        row = run(pool, drafts.tokens[edit["start"] : edit["stop"]], edit["donor"], edit["constant"], stack)
        if in_logarithms:
            protected_log(values, pool.values[row], len(values))
        else:
            for case in range(len(values)):
                values[case] = pool.values[np.uint32(row), case]
        errors[index] = np.sqrt(abs(total - _explained(values, directions, weights)) / len(left))
    return errors


@in_any_order
def _explained(values: np.ndarray, directions: np.ndarray, weights: np.ndarray) -> float:
    length = along = shared = 0.0
    for case in range(len(values)):
        length += (values[case] * weights[case]) ** 2
        along += values[case] * directions[0, case]
    for direction in range(1, len(directions)):
        shadow = 0.0
        for case in range(len(values)):
            shadow += values[case] * directions[direction, case]
        shared += shadow * shadow
    return 0 * length if length - shared <= COLLINEAR**2 * length else along * along / (length - shared)
