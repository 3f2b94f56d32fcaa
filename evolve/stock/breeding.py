"""The parents of the individuals that DEAP's `varAnd` and `varOr` make."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from deap import base

from evolve.programs.population import COPY, NO_PARENT


class _Descent(NamedTuple):
    """How an individual came from the last generation."""

    parent: int = NO_PARENT
    donor: int = NO_PARENT
    operators: tuple[str, ...] = ()


class Breeding:
    """Stands in for a toolbox for one generation, and notes what its operators are given and return."""

    def __init__(self, toolbox: base.Toolbox, last: Sequence[Any]) -> None:
        self._toolbox, self._last = toolbox, last
        # Each individual is held, so that its id is not used again.
        self._noted = {id(one): (one, _Descent(index)) for index, one in enumerate(last)}

    def clone(self, individual: Any) -> Any:
        return self._note(self._toolbox.clone(individual), self._descent(individual))

    def mate(self, first: Any, second: Any) -> list[Any]:
        one, other = self._descent(first).parent, self._descent(second).parent
        children = list(self._toolbox.mate(first, second))
        if children[0] is second or children[-1] is first:  # they may come back in either order
            one, other = other, one
        for child, (parent, donor) in zip(children, [(one, other), (other, one)], strict=True):
            # In place of a child that is too large, `staticLimit` returns either parent.
            copied = [index for index in (parent, donor) if self._is_copy(child, index)]
            self._note(child, _Descent(copied[0]) if copied else _Descent(parent, donor, ("mate",)))
        return children

    def mutate(self, individual: Any) -> list[Any]:
        before = self._descent(individual)
        (child,) = self._toolbox.mutate(individual)
        mutated = before._replace(operators=(*before.operators, "mutate"))
        return [
            self._note(child, _Descent(before.parent) if self._is_copy(child, before.parent) else mutated)
        ]

    def columns(self, individuals: Sequence[Any]) -> dict[str, Any]:
        """Their parents, donors and operators, as a `Population` holds them."""
        parents, donors, operators = zip(*map(self._descent, individuals), strict=True)
        names = ["+".join(dict.fromkeys(applied)) or COPY for applied in operators]
        return {"parents": parents, "donors": donors, "operators": names}

    def _descent(self, individual: Any) -> _Descent:
        """It is unknown if `select` made a copy of its own."""
        return self._noted.get(id(individual), (None, _Descent()))[1]

    def _note(self, individual: Any, descent: _Descent) -> Any:
        self._noted[id(individual)] = individual, descent
        return individual

    def _is_copy(self, child: Any, parent: int) -> bool:
        return parent != NO_PARENT and child == self._last[parent]
