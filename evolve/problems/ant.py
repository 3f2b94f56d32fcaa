"""Koza's artificial ant, on the Santa Fe trail."""

import numpy as np

from evolve.errors import check_count
from evolve.kernel import kernel
from evolve.problems.base import Problem
from evolve.programs.language import Language
from evolve.programs.population import Population

SIDE = 32
# The columns that hold food, row by row. The ant starts at row 0 and column 0, facing east. As in
# DEAP's example, rows count northwards, which mirrors the usual picture of the trail.
_ROWS = (
    "1 2 3/3/3 25 26 27/3 24 29/3 24 29/3 4 5 6 8 9 10 11 12 21 22/12 29/12 20/12 20 29/12 20/20/"
    "12 29/12/12 20 26 27 28/12 20 23/17//12 24/12 16 27/12 16/12 16/12 16 26/12 23/12/3 4 7 8 9 10 11 16/"
    "1 16/1 16/1 8 9 10 11 12 13 14/1 7/7/2 3 4 5/"
)
TRAIL = [list(map(int, row.split())) for row in _ROWS.split("/")]
IF_FOOD_AHEAD, PROG2, PROG3, MOVE_FORWARD, TURN_LEFT, TURN_RIGHT = range(6)


class Ant(Problem):
    """The artificial ant. Its error is the food, of 89 pieces, left after it repeats its program for `steps` steps.

    A move or a turn is a step. The grid wraps round at its edges.

    The 600 steps, and the sense of left and right, follow DEAP's example.
    """

    name = "ant"
    language = Language.of(
        {"if_food_ahead": 2, "prog2": 2, "prog3": 3}, ["move_forward", "turn_left", "turn_right"]
    )

    def __init__(self, steps: int = 600) -> None:
        check_count("steps", steps, 1, 100_000)
        self.steps = steps
        self._food = np.array([np.isin(range(SIDE), columns) for columns in TRAIL])

    def errors(self, programs: Population) -> np.ndarray:
        programs = programs.translated(self.language)
        eaten = _eaten(programs.symbols, programs.offsets, self.language.arities, self._food, self.steps)
        return np.where(programs.sizes > 0, self._food.sum() - eaten, np.inf)


@kernel
def _eaten(
    symbols: np.ndarray, offsets: np.ndarray, arities: np.ndarray, trail: np.ndarray, steps: int
) -> np.ndarray:
    ends = np.empty(len(symbols), np.int64)  # of each node's subtree
    for node in range(len(symbols) - 1, -1, -1):
        ends[node] = node + 1
        for _ in range(arities[symbols[node]]):
            ends[node] = ends[ends[node]]
    eaten = np.zeros(len(offsets) - 1, np.int64)
    pending = np.empty(len(symbols) + 1, np.int64)  # subtrees still to run, the next one last
    for program in range(len(eaten)):
        food = trail.copy()
        row = column = north = top = 0
        east = 1
        left_to_take = steps if offsets[program + 1] > offsets[program] else 0
        while left_to_take:
            node = pending[top - 1] if top else offsets[program]
            top = max(top - 1, 0)
            ahead = (row + north) % SIDE, (column + east) % SIDE
            if symbols[node] == IF_FOOD_AHEAD:
                pending[top] = node + 1 if food[ahead] else ends[node + 1]
                top += 1
            elif arities[symbols[node]]:
                child = node + 1
                for place in range(top + arities[symbols[node]] - 1, top - 1, -1):
                    pending[place] = child
                    child = ends[child]
                top += arities[symbols[node]]
            else:
                left_to_take -= 1
                if symbols[node] == MOVE_FORWARD:
                    row, column = ahead
                    eaten[program] += food[ahead]
                    food[ahead] = False
                else:
                    north, east = (east, -north) if symbols[node] == TURN_LEFT else (-east, north)
    return eaten
