"""Multiplying out, so that terms cancel and a sum loses the factors that all its terms share."""

from collections import defaultdict
from functools import partial, reduce

from evolve.programs.assembly import call, number
from evolve.programs.powers import Factor, Tree, product
from evolve.programs.printing import fold
from popstat.estimators.simplifying import tidied
from popstat.estimators.trees import value_of

MOST_TERMS = 12
CANCELLED = 1e-12  # of the largest coefficient that went into a term

Atom = tuple[tuple[str, int], ...]  # a variable, or a part that cannot be multiplied out
Term = tuple[tuple[Atom, int], ...]  # sorted atoms, with their exponents
Polynomial = dict[Term, float]


def multiplied_out(tree: Tree) -> Tree:
    """As a sum of products. It takes no divisor to be zero, and sqrt(a^2) to be a, so it needs testing."""
    return _written(fold(tree, _combined) or {})


def cleared(tree: Tree) -> Tree:
    """A sum multiplied out, and then by whatever makes each variable's lowest power zero: a b + c for a + c / b."""
    terms = fold(tree, _combined) or {}
    if len(terms) < 2:
        return _written(terms)
    atoms = {atom for term in terms for atom, _ in term if len(atom) == 1}
    lowest = tuple(sorted((atom, -min(dict(term).get(atom, 0) for term in terms)) for atom in atoms))
    return _written(_times(terms, {lowest: 1 / next(iter(terms.values()))}))


def _combined(label: str, parts: list[Polynomial]) -> Polynomial:
    match label, parts:
        case _, [] if (value := value_of([(label, 0)])) is not None:
            return {(): value}
        case "+" | "-", [a, b]:
            return _collected(
                [*a.items(), *((term, value if label == "+" else -value) for term, value in b.items())]
            )
        case "*", [a, b]:
            return _times(a, b) if len(a) * len(b) <= MOST_TERMS else _times(_whole(a), _whole(b))
        case "square", [a]:
            return _combined("*", [a, a])
        case "sqrt", [a] if len(a) == 1 and not any(power % 2 for term in a for _, power in term):
            return {tuple((atom, power // 2) for atom, power in term): abs(a[term]) ** 0.5 for term in a}
        case "%", [a, b] if b and all(b.values()):
            ((term, value),) = _whole(b).items()
            return _times(a, {tuple((atom, -power) for atom, power in term): 1 / value})
    return _atom(call(label, *map(_written, parts)))


def _times(a: Polynomial, b: Polynomial) -> Polynomial:
    def joined(first: Term, second: Term) -> Term:
        powers = dict(first)
        for atom, power in second:
            powers[atom] = powers.get(atom, 0) + power
        return tuple(sorted((atom, power) for atom, power in powers.items() if power))

    return _collected([(joined(first, second), a[first] * b[second]) for first in a for second in b])


def _collected(terms: list[tuple[Term, float]]) -> Polynomial:
    alike = defaultdict(list)
    for term, value in terms:
        alike[term].append(value)
    return {
        term: sum(values)
        for term, values in alike.items()
        if abs(sum(values)) > CANCELLED * max(map(abs, values))
    }


def _whole(terms: Polynomial) -> Polynomial:
    """As one term."""
    return terms if len(terms) == 1 else _atom(_written(terms))


def _atom(tree: Tree) -> Polynomial:
    return {((tuple(tree), 1),): 1.0}


def _written(terms: Polynomial) -> Tree:
    def written(term: Term) -> Tree:
        factors = (Factor(list(atom), power, power % 2 == 1) for atom, power in term)
        return call("*", number(terms[term]), product(1, factors))

    return (
        tidied(reduce(partial(call, "+"), map(written, sorted(terms, key=lambda term: terms[term] < 0))))
        if terms
        else number(0)
    )
