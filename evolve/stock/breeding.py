"""The parents of the individuals in any DEAP loop, from watching its toolbox's operators.

Each individual carries a note of its descent as an attribute, as with DEAP's own `History`. So the note follows
it through every kind of copy, such as the one that `staticLimit` returns in place of a child that is too large.

A note is a text, since that is what `deepcopy` and `pickle` carry at least cost. Its words are:

1. the parent's label. This is a stamp, which stands for the last generation that a `Pedigree` read and for no other
   in any run, and then the parent's index in that generation;
2. for each operator since then: its name, the donor's label, and the number of the call.
"""

import re
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from copy import deepcopy
from functools import partial
from secrets import token_hex
from typing import Any

from deap import base

from evolve.programs.population import COPY, INITIAL, NO_PARENT

LEAST_SEEN = 0.8  # of the operators' calls. A generation with children of fewer has been through selection.
_WATCHED = re.compile(r"clone$|(mate|mutate)(?![a-z])\w*$")  # also mutate_constant and mateOnePoint
_NOTE = "popstat_descent"  # `Pedigree` assigns it by name, which is faster than setattr
_UNWATCHED = "   "  # the words for a change that no operator noted: no name, no donor and no call
_FOUNDER = NO_PARENT, NO_PARENT, INITIAL
_SEVERAL = (list, tuple)
_STAMP = 16  # letters
# The calls that made a child, by stamp, until the next generation is read. Fingerprints leave out a ContextVar.
_CALLS: ContextVar[dict[str, int]] = ContextVar("calls", default={})  # noqa: B039 (all runs share the one dict)


def watch(toolbox: base.Toolbox) -> None:
    """Make its operators note their children's descent. They draw no random numbers for it."""
    for name, operator in list(vars(toolbox).items()):
        if _WATCHED.match(name) and callable(operator) and not isinstance(operator, _WatchedOperator):
            plain = operator if type(operator) is partial else partial(operator)
            if plain.func is not deepcopy:
                watched = _WatchedOperator(plain.func, *plain.args, **plain.keywords)
                vars(watched).update(vars(plain), __name__=name)
                setattr(toolbox, name, watched)


class _WatchedOperator(partial):
    """One of a toolbox's operators, with the `func` and `keywords` that it had. Any number of runs may share it."""

    __name__: str

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Each line here shows in the time of a run whose evaluations are cheap."""
        given, notes, before = [], [], []
        for one in (*arguments, *keywords.values()) if keywords else arguments:
            if isinstance(one, list) and type(one) is not list:
                given.append(one)
                notes.append(getattr(one, _NOTE, ""))  # a new random mate has none
                before.append(list.copy(one))
        stamp = (notes[0] or notes[-1])[:_STAMP] if notes else ""
        if not stamp:
            return partial.__call__(self, *arguments, **keywords)
        if before[0] and isinstance(before[0][0], list):
            before = list(map(_nodes, given))
        name, calls = self.__name__, _CALLS.get()
        call = calls.get(stamp, 0)  # read first, so that operators which this one calls do not count
        children = returned = partial.__call__(self, *arguments, **keywords)
        if name == "clone":  # a user's own may copy nothing but the nodes and the fitness
            setattr(returned, _NOTE, notes[0])
            return returned
        if type(returned) not in _SEVERAL:  # a lone child, or nothing if they were changed in place
            children = given if returned is None else [returned]
        place, count = -1, len(given)
        for child in children:
            place += 1  # faster than enumerate
            if place == count:
                break
            if child is given[place]:
                own, is_copy = place, False
            elif isinstance(child, list) and type(child) is not list:
                own, is_copy = _source(child, place, given, notes, before)
            else:
                continue
            note = notes[own]
            if note and not is_copy:
                donor = notes[0 if own else -1].partition(" ")[0] if count > 1 else ""
                note = f"{note} {name} {donor} {call}"
                calls[stamp] = call + 1
            setattr(child, _NOTE, note)
        return returned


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
        self._last: dict[str, list[Any]] = {}  # each individual's nodes as they were, by the note that it got
        self._by_nodes: dict[tuple[int, ...], str] = {}

    def read(self, individuals: Sequence[Any]) -> Callable[[], dict[str, Any]]:
        """They become the next parents. The result gives their columns of a `Population`, whenever it is called."""
        has_trees = isinstance(individuals[0][0], list)
        nodes = list(map(_nodes if has_trees else list.copy, individuals))
        notes = [getattr(individual, _NOTE, "") for individual in individuals]
        if has_trees:
            notes = list(map(self._with_trees, notes, individuals))
        last, stamp = self._last, self._stamp
        for index, note in enumerate(notes if stamp else ()):
            if note in last:
                if nodes[index] != last[note]:
                    notes[index] += _UNWATCHED
            elif note[:_STAMP] != stamp:
                notes[index] = self._returning(nodes[index])
        columns = partial(_columns, notes, stamp, _CALLS.get().pop(stamp, 0))

        stamp = self._stamp = token_hex(_STAMP // 2)
        last = self._last = {}
        self._by_nodes = {}
        for index, individual in enumerate(individuals):
            individual.popstat_descent = label = f"{stamp}{index}"
            last[label] = nodes[index]
            if has_trees:
                for tree in individual:
                    tree.popstat_descent = label
        return columns

    def _with_trees(self, note: str, individual: Any) -> str:
        """The operators may have been given one tree at a time."""
        if note not in self._last:
            return note
        own = (getattr(tree, _NOTE, "").partition(" ") for tree in individual)
        return " ".join([note, *(rest for label, _, rest in own if rest and label in self._last)])

    def _returning(self, nodes: list[Any]) -> str:
        """An elite from a hall of fame has an older note or none, but its nodes are those of the last generation."""
        if not self._by_nodes:
            self._by_nodes = {tuple(map(id, own)): note for note, own in self._last.items()}
        return self._by_nodes.get(tuple(map(id, nodes)), _UNWATCHED)


def _columns(notes: list[str], stamp: str, calls: int) -> dict[str, Any]:
    """`stamp` is that of the generation before, and is empty if there was none."""

    def index(labels: list[str]) -> int:
        return next((int(label[_STAMP:]) for label in labels if label[:_STAMP] == stamp), NO_PARENT)

    origins = []
    seen: set[str] = set()  # the calls whose children are here
    for note in notes:
        label, *words = note.split(" ")
        operator = "+".join(dict.fromkeys(words[::3])) if words else COPY
        origins.append((index([label]), index(words[-2::-3]), operator) if stamp else _FOUNDER)
        seen.update(filter(None, words[2::3]))
    parents, donors, operators = zip(*origins, strict=True)
    survivors = [len(seen) < LEAST_SEEN * calls] * len(notes)
    return {"parents": parents, "donors": donors, "operators": operators, "survivors": survivors}


def _nodes(individual: list[Any]) -> list[Any]:
    """A copy, with several trees end to end."""
    nodes = list.copy(individual)
    return [node for tree in nodes for node in tree] if nodes and isinstance(nodes[0], list) else nodes
