"""A solution that the user gives as text. Our own parser reads it, so it is never run as Python."""

import re
from math import e, pi
from typing import TypeGuard

from evolve import CONSTANT, InputError, Language, Numeric, Population, Problem, parse
from evolve.errors import check_choice
from evolve.programs.assembly import assembled, call, number
from evolve.programs.formulas.infix import with_bare_names
from evolve.programs.functions import function_set
from evolve.programs.identities import IDENTITIES, lacking, power, respelt
from evolve.programs.interpreter import FUNCTIONS
from evolve.programs.parsing import ParseError
from evolve.programs.powers import Tree
from evolve.programs.printing import fold
from evolve.programs.synonyms import protected_name
from evolve.programs.syntax import NUMBER

FROM_NUMPY = "asin,acos,atan"  # which the interpreter lacks
_NUMBERS = {"pi": pi, "π": pi, "e": e}


def read_solution(text: str, problem: Problem) -> Tree:
    """A program in Lisp, call or infix syntax, with its functions as the problem names them.

    For a numeric problem it may also have any built-in function and any number.
    """
    if not isinstance(text, str) or not text.strip():
        raise InputError("give it as text, such as 'x*y + 1' or '(+ (* x y) 1)'")
    if re.match(r"\s*\w+\s*=[^=]", text):
        raise InputError("give only what follows the '='")
    try:
        nodes = parse([with_bare_names(text)]).nodes(0)
    except ParseError as error:
        raise InputError(error.cause) from None
    symbols = problem.language.symbols
    own = {protected_name(name): name for name, arity in symbols if arity}
    others = {**FUNCTIONS, **dict.fromkeys(FROM_NUMPY.split(","), 1)} if takes_any_function(problem) else {}
    functions = dict.fromkeys([*own.values(), *others, *(IDENTITIES if others else ())])
    terminals = [symbol.name for symbol in symbols if not symbol.arity and symbol != CONSTANT]

    def combine(label: str, arguments: list[Tree]) -> Tree:
        if (label, len(arguments)) in symbols or NUMBER.fullmatch(label):
            return call(label, *arguments)
        if not arguments:
            if label not in _NUMBERS:
                check_choice("terminal", label, terminals)
            return number(_NUMBERS[label])
        name = "neg" if (label, len(arguments)) == ("-", 1) else protected_name(label)
        name = name.replace("arc", "a") if name.replace("arc", "a") in IDENTITIES else name
        if name not in own and name not in IDENTITIES:
            check_choice("function", name, functions)
        arities = [arity for known, arity in symbols if known == own.get(name)] or [FUNCTIONS.get(name, 1)]
        if len(arguments) not in arities:
            raise InputError(f"the function {label!r} takes {arities[0]} arguments, not {len(arguments)}")
        return power(*arguments) if (name, len(arguments)) == ("pow", 2) else call(name, *arguments)

    tree = respelt(fold(nodes, combine) or [], [*own, *own.values(), *others])
    for name in lacking(tree, own):  # what the language could not build
        check_choice("function", name, functions)
    return [
        (own.get(label, label) if arity and (label, arity) not in symbols else label, arity)
        for label, arity in tree
    ]


def takes_any_function(problem: Problem) -> TypeGuard[Numeric]:
    """Whether it can score a program that has built-in functions or numbers which its language lacks."""
    return (
        isinstance(problem, Numeric)
        and type(problem).errors is Numeric.errors
        and not problem.language.is_typed
    )


def in_wider_language(trees: list[Tree], language: Language) -> Population:
    """These programs in the language, which gains the symbols that they need."""
    called = {
        label for tree in trees for label, arity in tree if arity and (label, arity) not in language.symbols
    }
    return assembled(
        trees, language.merged(Language.of(function_set(sorted(called & {*FROM_NUMPY.split(",")})), []))
    )
