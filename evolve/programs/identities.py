"""Writing one function with others. Numbers are taken to be at hand, and the values at a pole may differ."""

from collections.abc import Collection
from functools import cache
from typing import Any

from evolve.programs.assembly import call, number
from evolve.programs.parsing import parse
from evolve.programs.powers import Factor, Tree, product
from evolve.programs.printing import Nodes, fold
from evolve.programs.syntax import NUMBER

IDENTITIES = {  # of the arguments u, v and w. The plainest come first
    "+": ("(- u (- 0 v))",),
    "-": ("(+ u (neg v))", "(+ u (* -1 v))"),
    "*": ("(% u (% 1 v))", "(% u (inv v))"),
    "%": ("(* u (inv v))", "(* (* u v) (pow v -2))", "(* (* u v) (exp (* -2 (log v))))"),
    "neg": ("(- 0 u)", "(* -1 u)"),
    "inv": ("(% 1 u)",),
    "square": ("(* u u)",),
    "cube": ("(* u (* u u))",),
    "sqrt": ("(pow u 0.5)",),
    "abs": ("(max u (neg u))", "(neg (min u (neg u)))", "(if u u (neg u))", "(sqrt (square u))"),
    "pow": ("(exp (* v (log u)))",),
    "exp": ("(negexp (neg u))", "(pow 2.718281828459045 u)", "(- (% 2 (- 1 (tanh (* 0.5 u)))) 1)"),
    "negexp": ("(exp (neg u))",),
    "log10": ("(* 0.4342944819032518 (log u))",),
    "log2": ("(* 1.4426950408889634 (log u))",),
    "tanh": ("(- 1 (% 2 (+ (exp (* 2 u)) 1)))",),
    "sinh": ("(* 0.5 (- (exp u) (exp (neg u))))",),
    "cosh": ("(* 0.5 (+ (exp u) (exp (neg u))))",),
    "sin": ("(cos (- u 1.5707963267948966))", "(% (* 2 (tan (* 0.5 u))) (+ 1 (square (tan (* 0.5 u)))))"),
    "cos": ("(sin (+ u 1.5707963267948966))",),
    "tan": ("(% (sin u) (cos u))",),
    "asin": ("(- 1.5707963267948966 (acos u))", "(atan (% u (sqrt (- 1 (square u)))))"),
    "acos": ("(- 1.5707963267948966 (asin u))",),
    "atan": ("(asin (aq u u))",),
    "aq": ("(% u (sqrt (+ 1 (square v))))",),
    "max": ("(if (- u v) u v)", "(+ u (* (< u v) (- v u)))", "(* 0.5 (+ (+ u v) (abs (- u v))))"),
    "min": ("(- (+ u v) (max u v))",),
    "<": ("(if (- v u) 1 0)", "(- 1 (% (max (- u v) 0) (- u v)))"),
    "if": ("(+ w (* (< 0 u) (- v w)))",),
}
MOST_ROOTS = 3  # square roots of square roots, in place of one power


@cache
def spellings(functions: frozenset[str]) -> dict[str, Tree]:
    """Each other function that these can build, written with these alone."""
    built: dict[str, Tree] = {}
    waiting = _identities()
    while usable := {name: tree for name, tree in waiting[::-1] if not lacking(tree, {*functions, *built})}:
        built |= {name: _expanded(tree, built) for name, tree in usable.items() if name not in functions}
        waiting = [(name, tree) for name, tree in waiting if name not in usable]
    return built


def respelt(nodes: Nodes, functions: Collection[str]) -> Tree:
    """The program with each function that these can build written out with them. Any other stays."""
    return _expanded(nodes, spellings(frozenset(functions)))


def lacking(nodes: Nodes, functions: Collection[str]) -> list[str]:
    """The program's functions that are not among these."""
    return sorted({label for label, arity in nodes if arity and label not in functions})


def power(base: Tree, exponent: Tree) -> Tree:
    """With products and square roots where the exponent allows. Unlike `pow`, an odd power keeps its sign."""
    value = _value(exponent)
    if value is None or value * 2**MOST_ROOTS % 1:
        return call("pow", base, exponent)
    if value % 1:
        return power(call("sqrt", base), number(2 * value))
    return product(1, [Factor(base, value, signed=value % 2 == 1)])


def without_detours(nodes: Nodes) -> Tree:
    """Without the functions that only make a power, as in exp(2 log u) and tanh(log u), or an absolute value.

    The values are the same wherever those arguments are positive. Whether that is enough is for cases to show.
    """

    def combine(label: str, arguments: list[Tree]) -> Tree:
        expression: Any = label, *arguments
        match expression:
            case "abs", argument:
                return argument
            case "pow", base, exponent:
                return power(base, exponent)
            case "exp" | "tanh", [("log", 1), *base]:
                return combine(label, [call("*", number(1), arguments[0])])
            case "exp", [("*", 2), factor, ("log", 1), *base] if _value([factor]):
                return power(base, [factor])
            case "tanh", [("*", 2), factor, ("log", 1), *base] if value := _value([factor]):
                return _filled(_parsed("(- 1 (% 2 (+ u 1)))"), [power(base, number(2 * value))])
        return call(label, *arguments)

    return fold(nodes, combine) or []


def _expanded(nodes: Nodes, built: dict[str, Tree]) -> Tree:
    def combine(label: str, arguments: list[Tree]) -> Tree:
        return _filled(built[label], arguments) if arguments and label in built else call(label, *arguments)

    return fold(nodes, combine) or []


def _filled(identity: Tree, arguments: list[Tree]) -> Tree:
    leaves = {(name, 0): argument for name, argument in zip("uvw", arguments, strict=False)}
    return [new for node in identity for new in leaves.get(node, [node])]


def _identities() -> list[tuple[str, Tree]]:
    return [(name, _parsed(text)) for name, texts in IDENTITIES.items() for text in texts]


@cache
def _parsed(text: str) -> Tree:
    return list(parse([text]).nodes(0))


def _value(tree: Tree) -> float | None:
    return float(tree[0][0]) if NUMBER.fullmatch(tree[0][0]) else None
