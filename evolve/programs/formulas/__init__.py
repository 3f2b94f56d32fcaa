"""A program as ordinary mathematics that has the interpreter's values: in infix, LaTeX and SymPy."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evolve.programs.assembly import assembled
from evolve.programs.definitions import Definition
from evolve.programs.formulas.algebra import collected
from evolve.programs.formulas.infix import as_infix, as_text
from evolve.programs.formulas.latex import as_latex, as_latex_display
from evolve.programs.formulas.notation import ALL_DIGITS, shortened
from evolve.programs.formulas.numeric import as_values
from evolve.programs.formulas.rewriting import rewritten, with_comparisons
from evolve.programs.formulas.truth_tables import without_redundant_logic
from evolve.programs.interpreter import Interpreter
from evolve.programs.language import Language
from evolve.programs.printing import Nodes

if TYPE_CHECKING:
    from sympy import Expr

FEWEST_DIGITS = 4
ROUNDING = 1e-5  # of the outputs' spread: how far shorter constants may move any of them
REGROUPING = 1e-9  # and how far a simplification may
LARGEST_SIMPLIFIED = 2000  # nodes


class Formula(NamedTuple):
    """A program as ordinary mathematics, which can be written as text, LaTeX or SymPy, and stored as JSON.

    Protected functions are spelt out, so that the formula computes what the program does. For example, a
    protected square root of x is written as sqrt(abs(x)).

    A division is `u / v` if v is never zero, and otherwise a `Piecewise`. Where one such guard stands inside
    another, it is `(u / v)**sign(abs(v))`, since SymPy cannot nest a `Piecewise` there. `sqrt`, `log` and
    `pow` get an `abs` unless their argument cannot be negative.

    Constant parts are worked out, and a constant within rounding of a simple number is written as one, such
    as `1 / (4 * pi)`. In LaTeX, a character that pdflatex lacks is written as its code point.

    Attributes:
        nodes: Labels and arities in prefix order, in which `log` and `sqrt` have their usual meaning.
        digits: The significant digits that the constants need.
    """

    nodes: Sequence[tuple[str, int]]
    digits: int = ALL_DIGITS

    @classmethod
    def of(
        cls,
        nodes: Nodes,
        inputs: Mapping[str, ArrayLike] | None = None,
        definitions: Mapping[str, Definition] | None = None,
    ) -> "Formula":
        """Make the formula of a program that uses the built-in numeric functions, or its own `definitions`.

        Args:
            nodes: The program, as `Population.nodes` gives it.
            inputs: The values of its variables, which allow a simpler formula. A division is then guarded only
                if its divisor is zero somewhere in them, and a variable that is never negative needs no `abs`.
                Without them, the formula holds for all inputs.
            definitions: The language's own numpy functions, which stay as calls.
        """
        nodes = [(label, arity) for label, arity in nodes]
        called = (
            {label: definitions[label] for label, _ in nodes if label in definitions} if definitions else {}
        )
        language = assembled([nodes], Language((), definitions=called)).language
        if inputs is None or not nodes:
            return cls(rewritten(nodes, language))
        interpreter = Interpreter(language, inputs)
        written = rewritten(nodes, language, interpreter)
        return cls(written, _digits_needed(written, interpreter.inputs, called))

    @classmethod
    def from_stored(cls, stored: Sequence[Any]) -> "Formula":
        """The formula that this release or an earlier one has stored.

        Args:
            stored: Its nodes and its digits, as JSON gives them back.
        """
        nodes, digits = stored
        return cls(with_comparisons([(str(label), int(arity)) for label, arity in nodes]), int(digits))

    def infix(self, rounded: bool = False) -> str:
        """Text that `sympy.sympify` reads. A variable that it would misread is written as `Symbol('E')`.

        Args:
            rounded: Whether to give constants only the digits that they need, as the LaTeX does.
        """
        return as_infix(self.nodes, self.digits if rounded else ALL_DIGITS)

    def latex(self) -> str:
        """The formula for LaTeX's math mode, with amsmath. Its rounded constants move no output by over 1e-5 of
        their spread.
        """
        return as_latex(self.nodes, self.digits)

    def latex_display(self) -> str:
        """The same as a displayed formula, on as many lines as the page of an article needs."""
        return as_latex_display(self.nodes, self.digits)

    def sympy(self, definitions: Mapping[str, Definition] | None = None) -> "Expr":
        """An expression built node by node, and not simplified.

        Args:
            definitions: The language's own numpy functions, for `lambdify` to call.
        """
        from evolve.programs.formulas.symbolic import as_sympy  # SymPy is slow to import

        return as_sympy(self.nodes, definitions or {})

    def values(
        self, inputs: Mapping[str, np.ndarray], rows: int, definitions: Mapping[str, Definition] | None = None
    ) -> np.ndarray:
        """The formula's value for each row, or NaN where it has no finite one, as `a / b` has none at b = 0.

        Args:
            inputs: A column for each variable.
            rows: The length of the columns.
            definitions: The language's own numpy functions.
        """
        return as_values(self.nodes, inputs, rows, definitions or {})

    def simplified(
        self, inputs: Mapping[str, ArrayLike], definitions: Mapping[str, Definition] | None = None
    ) -> "Formula":
        """The formula with like terms collected, and without terms that cancel or logic that decides nothing.

        If that would change its value on any of the `inputs` by more than rounding, it stays as it is.

        Args:
            inputs: The values of its variables.
            definitions: The language's own numpy functions.
        """
        if len(self.nodes) > LARGEST_SIMPLIFIED:
            return self
        nodes = without_redundant_logic(collected(without_redundant_logic(self.nodes), definitions or {}))
        if nodes == list(self.nodes):
            return self
        exact, found = (_values(own, inputs, definitions) for own in (self.nodes, nodes))
        # A few huge outputs widen the spread, and would hide a change in all the others.
        usual = np.quantile(np.nan_to_num(abs(exact)), 0.75)
        is_close = np.allclose(found, exact, rtol=REGROUPING, atol=REGROUPING * usual, equal_nan=True)
        if not is_close or not _agree(found, exact, REGROUPING):
            return self
        return Formula(nodes, _digits_needed(nodes, inputs, definitions))

    def __str__(self) -> str:
        return as_text(self.nodes, self.digits)

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex()}$"


def _values(
    nodes: Nodes, inputs: Mapping[str, ArrayLike], definitions: Mapping[str, Definition] | None
) -> np.ndarray:
    columns = {name: np.asarray(values) for name, values in inputs.items()}
    return as_values(nodes, columns, max(map(len, columns.values()), default=1), definitions or {})


def _agree(found: np.ndarray, exact: np.ndarray, tolerance: float) -> bool:
    """To a share of the outputs' spread, or of their size if they differ only by rounding."""
    finite = exact[np.isfinite(exact)]
    size = abs(finite).max(initial=0)
    spread = (finite / size).std() if size else 0  # as a share of the size, since squares could overflow
    allowed = tolerance * size * (spread if spread > 1e-13 else 1)
    with np.errstate(all="ignore"):
        return np.allclose(found, exact, rtol=0, atol=allowed, equal_nan=True)


def _digits_needed(
    nodes: Sequence[tuple[str, int]],
    inputs: Mapping[str, ArrayLike],
    definitions: Mapping[str, Definition] | None,
) -> int:
    """For a formula's own constants, which may have been worked out from shorter ones in the program."""
    exact = _values(nodes, inputs, definitions)
    for digits in range(FEWEST_DIGITS, ALL_DIGITS):
        short = [(shortened(label, digits), arity) for label, arity in nodes]
        if short == list(nodes) or _agree(_values(short, inputs, definitions), exact, ROUNDING):
            return digits
    return ALL_DIGITS
