"""Fitting the constants of many formulas, by Golub and Pereyra's variable projection.

A formula such as a + b exp(c x) is linear in its outer weights, a and b. So those are solved exactly after each
Levenberg-Marquardt step in the others. That converges from much further away than stepping all of them.
"""

from collections.abc import Sequence

import numpy as np

from evolve import Population
from evolve.kernel import in_any_order, kernel
from evolve.programs.assembly import assembled
from evolve.programs.interpreter import ADD, DIV, IF, MUL, SUB
from evolve.programs.powers import Tree
from popstat.estimators.rows import InputRows
from popstat.estimators.slopes import Tape, new_tape, run_down, run_up
from popstat.estimators.trees import are_simple

STEPS = 25
SETTLED = 0.01  # a fit ends when a step saves a smaller share of the squared error
FIRST_DAMPING, MOST_DAMPING = 1e-4, 1e3
RIDGE = 1e-13  # keeps constants that do the same job from making a system singular


class VariableProjection:
    """Weighted least squares on one set of rows. Simple constants, such as 1 and 2, stay as they are.

    It knows only the built-in functions."""

    def __init__(self, rows: InputRows, targets: np.ndarray, weights: np.ndarray) -> None:
        self.rows, self.targets, self.weights = rows, targets, weights

    def on(self, picked: np.ndarray) -> "VariableProjection":
        """The same for some of the rows."""
        rows = self.rows.with_columns(self.rows.columns[:, picked])
        return VariableProjection(rows, self.targets[picked], self.weights[picked])

    def fitted(self, trees: Sequence[Tree]) -> Population:
        """The formulas with their constants fitted, each with the sum of its squared weighted residuals."""
        interpreter = self.rows.interpreter
        programs = assembled(trees, interpreter.language)
        constants = programs.constants.copy()
        errors, runs = _fit_each(
            interpreter.meanings[programs.symbols],
            programs.language.arities[programs.symbols],
            constants,
            ~are_simple(constants),
            programs.offsets,
            interpreter.terminals,
            self.targets,
            self.weights,
            STEPS,
        )
        self.rows.meter.programs += runs
        return Population(programs.language, programs.symbols, programs.offsets, constants, errors)

    def values_and_slopes(self, tree: Tree) -> tuple[np.ndarray, np.ndarray]:
        """For each node and row, its value, and the slope of the weighted output by that value."""
        interpreter = self.rows.interpreter
        program = assembled([tree], interpreter.language)
        meanings, arities = interpreter.meanings[program.symbols], program.language.arities[program.symbols]
        tape, every = (
            new_tape(meanings, arities, interpreter.terminals, self.weights),
            np.ones(len(tree), bool),
        )
        run_up(tape, program.constants.copy(), every)
        run_down(tape, every)
        self.rows.meter.programs += 1
        return tape.values[: len(tree)], tape.slopes


@kernel
def _fit_each(
    meanings: np.ndarray,
    arities: np.ndarray,
    constants: np.ndarray,
    is_free: np.ndarray,
    offsets: np.ndarray,
    terminals: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    steps: int,
) -> tuple[np.ndarray, int]:
    errors, runs = np.empty(len(offsets) - 1), 0
    for program in range(len(errors)):
        start, stop = offsets[program], offsets[program + 1]
        tape = new_tape(meanings[start:stop], arities[start:stop], terminals, weights)
        errors[program], own_runs = _fit(tape, constants[start:stop], is_free[start:stop], targets, steps)
        runs += own_runs
    return errors, runs


@kernel
def _fit(
    tape: Tape, constants: np.ndarray, is_free: np.ndarray, targets: np.ndarray, steps: int
) -> tuple[float, int]:
    """Changes the constants. Returns their error, and the runs of the program that it took."""
    varies, is_linear = _dependence(tape, is_free)
    free, linear = np.flatnonzero(is_free), np.flatnonzero(is_free & is_linear)
    products, residuals = np.empty((len(free), len(free) + 1)), np.empty(len(targets))
    trial, least, damping, runs = constants.copy(), np.inf, FIRST_DAMPING, 0
    for step in range(steps):
        run_up(tape, trial, varies if step else np.ones_like(varies))
        run_down(tape, is_linear)
        _squared_error(tape, targets, residuals)
        _step(_cross_products(tape, linear, residuals), linear, is_linear, 0.0, trial)
        run_up(tape, trial, is_linear)
        error = _squared_error(tape, targets, residuals)
        runs += 2
        if error < least:
            has_settled = error > (1 - SETTLED) * least and damping <= FIRST_DAMPING
            least, damping = error, damping / 10 if step else damping
            for node in free:
                constants[node] = trial[node]
            if has_settled or (step and len(linear) == len(free)):
                break
            run_down(tape, varies)
            products = _cross_products(tape, free, residuals)
        else:
            damping = max(10 * damping, FIRST_DAMPING)
            if not step or damping > MOST_DAMPING or error < (1 + SETTLED / 10) * least:
                break
        for node in free:
            trial[node] = constants[node]
        _step(products.copy(), free, is_linear, damping, trial)
    return least, runs


@kernel
def _dependence(tape: Tape, is_free: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which nodes have a free constant below them, and which lead to one of the outer weights."""
    varies, has_weight = is_free.copy(), is_free.copy()
    is_outer = np.zeros(tape.children.shape, np.bool_)  # [node, slot]: the node is linear in that argument
    for node in range(len(is_free) - 1, -1, -1):
        operation = tape.meanings[node]
        for slot in range(tape.arities[node] - 1, -1, -1):
            child = tape.children[node, slot]
            varies[node] |= varies[child]
            is_outer[node, slot] = has_weight[child] and (
                operation in (ADD, SUB)
                or (operation == MUL and not has_weight[node])
                or (operation == DIV and slot == 1)
                or (operation == IF and slot < 2)
            )
            has_weight[node] |= is_outer[node, slot]
    is_linear = np.zeros_like(is_free)
    is_linear[0] = has_weight[0]
    for node in range(len(is_free)):
        for slot in range(tape.arities[node]):
            is_linear[tape.children[node, slot]] = is_linear[node] and is_outer[node, slot]
    return varies, is_linear


@kernel
def _squared_error(tape: Tape, targets: np.ndarray, residuals: np.ndarray) -> float:
    for row in range(len(targets)):
        residuals[row] = (targets[row] - tape.values[0, row]) * tape.slopes[0, row]
    return _dot(residuals, residuals)


@kernel
def _cross_products(tape: Tape, nodes: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The normal equations of these constants' slopes, with the right-hand side as the last column."""
    products = np.empty((len(nodes), len(nodes) + 1))
    for i, node in enumerate(nodes):
        products[i, -1] = _dot(tape.slopes[node], residuals)
        for j in range(i + 1):
            products[i, j] = products[j, i] = _dot(tape.slopes[node], tape.slopes[nodes[j]])
    return products


@kernel
def _step(
    products: np.ndarray, nodes: np.ndarray, is_linear: np.ndarray, damping: float, constants: np.ndarray
) -> None:
    """Solve the normal equations, which are used up, and move the constants. LAPACK's overhead would dominate."""
    count = len(nodes)
    for i in range(count):
        products[i, i] *= 1 + RIDGE + (0.0 if is_linear[nodes[i]] else damping)
        products[i, i] += 1e-300  # a constant without a slope stays
    for i in range(count):
        for j in range(count):
            share = products[j, i] / products[i, i] if j != i else 0.0
            for column in range(i, count + 1):
                products[j, column] -= share * products[i, column]
    for i in range(count):
        constants[nodes[i]] += products[i, count] / products[i, i]


@in_any_order
def _dot(ones: np.ndarray, others: np.ndarray) -> float:
    total = 0.0
    for row in range(len(ones)):
        total += ones[row] * others[row]
    return total
