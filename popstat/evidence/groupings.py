"""The ways to build a solution from smaller parts: a b c may be (a b) c, (a c) b or a (b c)."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import combinations

from evolve import Symbol
from evolve.programs.fragments import Fragment

INVERSES = {"+": "-", "*": "%"}
ASSOCIATIVE = ("+", "*", "and", "or", "xor", "min", "max")
POWERS = {"square": 2, "cube": 3}

Operand = tuple[Fragment, bool]  # and whether it is subtracted or divided by


def applied(function: str, arguments: Collection[Fragment]) -> Fragment:
    return Fragment(Symbol(function, len(arguments)), tuple(arguments))


def arguments_of(tree: Fragment) -> list[Fragment]:
    return list(filter(None, tree.arguments))


class Groupings:
    """Regroups sums, products and chains of other associative functions.

    Args:
        functions: The names that may be regrouped. With `%` among them, so are the factors of a quotient, and
            with `square`, a square is taken as two factors.
        most_operands: A longer chain is first split where it is written, since its subsets are too many.
    """

    def __init__(self, functions: Collection[str], most_operands: int) -> None:
        self._functions, self._most_operands = functions, most_operands

    def parts(self, solution: Fragment) -> dict[Fragment, set[Fragment]]:
        """Every subtree of every grouping, with the products of which it is a factor."""
        found: dict[Fragment, set[Fragment]] = {solution: set()}
        pending = [solution]
        while pending:
            for way in self._ways(whole := pending.pop()):
                for part in arguments_of(way):
                    pending += [] if part in found else [part]
                    found.setdefault(part, set()).update([whole] if self._chain(way) == "*" else [])
        return found

    def cheapest(
        self, solution: Fragment, numbers: Mapping[Fragment, int], costs: Sequence[float]
    ) -> list[tuple[Symbol, int]]:
        """The grouping whose parts cost least in all: in prefix order, each node with its part's number or -1."""

        def total(part: Fragment, way: Fragment) -> float:
            """A node that only rescales one of its arguments is the same part, and is not paid for again."""
            is_new = part in numbers and numbers[part] not in map(numbers.get, arguments_of(way))
            return sum(best(one)[0] for one in arguments_of(way)) + (costs[numbers[part]] if is_new else 0)

        @cache
        def best(part: Fragment) -> tuple[float, Fragment]:
            return min(((total(part, way), way) for way in self._ways(part)), key=lambda pair: pair[0])

        def nodes(part: Fragment) -> Iterator[tuple[Symbol, int]]:
            way = best(part)[1]
            yield way.symbol, numbers.get(part, -1) if part.arguments or part == solution else -1
            for argument in arguments_of(way):
                yield from nodes(argument)

        return list(nodes(solution))

    def factors(self, tree: Fragment) -> list[Fragment]:
        return [factor for factor, _ in self._operands(tree, "*")]

    def _ways(self, tree: Fragment) -> Iterator[Fragment]:
        """Trees of the same value, one for each split of its operands in two. The written one is the first."""
        function = self._chain(tree)
        operands = self._operands(tree, function) if function else []
        is_regrouped = 2 <= len(operands) <= self._most_operands
        if not is_regrouped or tree.symbol.name in (*ASSOCIATIVE, *INVERSES.values()):
            yield tree
        if not is_regrouped:
            return
        operands.sort(key=lambda operand: (operand[1], operand[0].size, str(operand[0])))
        for count in range(1, len(operands)):
            for chosen in combinations(range(1, len(operands)), count):
                left = [operand for k, operand in enumerate(operands) if k not in chosen]
                right = [operands[k] for k in chosen]
                joining = INVERSES[function] if all(is_inverted for _, is_inverted in right) else function
                yield applied(joining, [_written(function, left), _written(function, right)])

    def _chain(self, tree: Fragment) -> str:
        """The associative function of which the root is a case, if there is one."""
        name, arity = tree.symbol
        if name not in self._functions or not arity:
            return ""
        if name in (*POWERS, "pow"):
            return "*" if _power(tree) else ""
        chains = {inverse: function for function, inverse in INVERSES.items()}
        return chains.get(name, name) if arity > 1 else ""

    def _operands(self, tree: Fragment, function: str, is_inverted: bool = False) -> list[Operand]:
        if self._chain(tree) != function:
            return [(tree, is_inverted)]
        first, *others = arguments_of(tree)
        others = [first] * (_power(tree) - 1) or others
        inverts = tree.symbol.name in INVERSES.values()
        later = (self._operands(other, function, is_inverted != inverts) for other in others)
        return sum(later, self._operands(first, function, is_inverted))


def _power(tree: Fragment) -> int:
    """Its exponent, or 0 if it is no small whole power. `pow` drops the sign, so only even ones are products."""
    if tree.symbol == ("pow", 2):
        return {"2": 2, "2.0": 2, "4": 4, "4.0": 4}.get(str(tree.arguments[1]), 0)
    return POWERS.get(tree.symbol.name, 0)


def _written(function: str, operands: list[Operand]) -> Fragment:
    """Such as (a + b) - (c + d). If all are inverted, that is left to the caller."""
    sides = ([tree for tree, is_inverted in operands if is_inverted == side] for side in (False, True))
    joined = [reduce(lambda one, other: applied(function, [one, other]), side) for side in sides if side]
    return applied(INVERSES[function], joined) if len(joined) == 2 else joined[0]
