"""The parents of the individuals in any DEAP loop, from watching its toolbox's operators.

Each individual carries a note of its descent as an attribute, as with DEAP's own `History`. So the note follows
it through every kind of copy, such as the one that `staticLimit` returns in place of a child that is too large.

A note is a text, since that is what `deepcopy` and `pickle` carry at least cost. Its words are:

1. a stamp, which stands for the last generation that a `Pedigree` read, and for no other in any run;
2. the index of the parent in that generation;
3. for each operator since then: its name, the index of the donor, and the number of the call.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from secrets import token_hex
from typing import Any

from deap import base

from evolve.programs.population import COPY, INITIAL, NO_PARENT

LEAST_SEEN = 0.8  # of the operators' calls. A generation with children of fewer has been through selection.
_WATCHED = re.compile(r"clone$|(mate|mutate)(?![a-z])\w*$")  # also mutate_constant and mateOnePoint
_NOTE = "popstat_descent"
_calls: Counter[str] = Counter()  # those that made a child, by stamp, until the next generation is read


def watch(toolbox: base.Toolbox) -> None:
    """Make its operators note their children's descent. They draw no random numbers for it."""
    for name, operator in list(vars(toolbox).items()):
        needs_none = hasattr(operator, "watched") or getattr(operator, "func", None) is deepcopy
        if _WATCHED.match(name) and callable(operator) and not needs_none:
            toolbox.register(name, _WatchedOperator(name, operator))


class _WatchedOperator:
    """One of a toolbox's operators. It holds no state, so any number of runs may share it."""

    def __init__(self, name: str, operator: Callable[..., Any]) -> None:
        self.alias, self.watched = name, operator

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        given, notes, before = [], [], []
        for one in (*arguments, *keywords.values()):
            if note := getattr(one, _NOTE, ""):
                given.append(one)
                notes.append(note)
                before.append(_nodes(one))
        returned = self.watched(*arguments, **keywords)
        if given and self.alias == "clone":  # a user's own may copy nothing but the nodes and the fitness
            setattr(returned, _NOTE, notes[0])
        elif given:
            children = (
                given if returned is None else [returned] if type(returned) is type(given[0]) else returned
            )
            self._note(children if isinstance(children, (list, tuple)) else (), given, notes, before)
        return returned

    def _note(
        self, children: Sequence[Any], given: list[Any], notes: list[str], before: list[list[Any]]
    ) -> None:
        stamp = notes[0].partition(" ")[0]
        call = _calls.get(stamp, 0)
        for place, child in enumerate(children[: len(given)]):
            if child is given[place]:
                own, is_copy = place, False
            elif isinstance(child, list) and hasattr(child, "__dict__"):
                own, is_copy = _source(child, place, given, notes, before)
            else:
                continue
            note = notes[own]
            if not is_copy:
                mate = notes[0 if own else -1].split(" ", 2)
                donor = mate[1] if len(given) > 1 and note.startswith(mate[0]) else NO_PARENT
                note = f"{note} {self.alias} {donor} {call}"
                _calls[stamp] = call + 1
            setattr(child, _NOTE, note)


def _source(
    child: Any, place: int, given: list[Any], notes: list[str], before: list[list[Any]]
) -> tuple[int, bool]:
    """Which of the `given` a child came from, and whether as a mere copy. An operator may return any of them."""
    for own, one in enumerate(given):
        if one is child:
            return own, False
    sources = [own for own, note in enumerate(notes) if note == getattr(child, _NOTE, "")]
    for own in sources or range(len(given)):
        if _nodes(child) == before[own]:
            return own, True
    return sources[0] if sources else place, False


class Pedigree:
    """Reads the notes of one run's generations, in turn."""

    def __init__(self) -> None:
        self._stamp = ""
        self._last: list[list[Any]] = []  # each individual's nodes, as they were
        self._by_nodes: dict[tuple[int, ...], int] = {}
        self._seen: set[str] = set()  # the calls that made the individuals being read

    def columns(self, individuals: Sequence[Any]) -> dict[str, Any]:
        """Their parents, donors and operators, as a `Population` holds them. They become the next parents."""
        has_trees = isinstance(individuals[0][0], list)
        nodes = list(map(_nodes if has_trees else list.copy, individuals))
        origins = (
            map(self._origin, individuals, nodes)
            if self._last
            else [(NO_PARENT, NO_PARENT, INITIAL)] * len(nodes)
        )
        parents, donors, operators = zip(*origins, strict=True)
        survivors = [len(self._seen) < LEAST_SEEN * _calls.pop(self._stamp, 0)] * len(nodes)

        self._stamp, self._last, self._by_nodes, self._seen = token_hex(8), nodes, {}, set()
        for index, individual in enumerate(individuals):
            note = f"{self._stamp} {index}"
            setattr(individual, _NOTE, note)
            if has_trees:
                for tree in individual:
                    setattr(tree, _NOTE, note)
        return {"parents": parents, "donors": donors, "operators": operators, "survivors": survivors}

    def _origin(self, individual: Any, nodes: list[Any]) -> tuple[int, int, str]:
        words = getattr(individual, _NOTE, "").split(" ")
        if words[0] != self._stamp:
            return self._returning(nodes)
        parent = int(words[1])
        if len(words) == 2 and isinstance(individual[0], list):  # the operators may be given a tree at a time
            for tree in individual:
                stamp, *own = getattr(tree, _NOTE, "").split(" ")
                words += own[1:] if stamp == self._stamp else []
        if len(words) == 2:
            return parent, NO_PARENT, COPY if nodes == self._last[parent] else ""
        self._seen.update(words[4::3])
        if len(words) == 5:
            return parent, int(words[3]), words[2]
        donors = [donor for donor in map(int, words[3::3]) if donor != NO_PARENT]
        return parent, donors[-1] if donors else NO_PARENT, "+".join(dict.fromkeys(words[2::3]))

    def _returning(self, nodes: list[Any]) -> tuple[int, int, str]:
        """An elite from a hall of fame has an older note or none, but its nodes are those of the last generation."""
        if not self._by_nodes:
            self._by_nodes = {tuple(map(id, own)): index for index, own in enumerate(self._last)}
        parent = self._by_nodes.get(tuple(map(id, nodes)), NO_PARENT)
        return parent, NO_PARENT, "" if parent == NO_PARENT else COPY


def _nodes(individual: list[Any]) -> list[Any]:
    """A copy, with several trees end to end."""
    nodes = list.copy(individual)
    return [node for tree in nodes for node in tree] if nodes and isinstance(nodes[0], list) else nodes
