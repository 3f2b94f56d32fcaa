"""The parents of the individuals in any DEAP loop, from watching its toolbox's operators.

Each individual carries a note of its descent as an attribute, as with DEAP's own `History`. So the note follows
it through every kind of copy, such as the one that `staticLimit` returns in place of a child that is too large.

A note is a text, since that is what `deepcopy` and `pickle` carry at least cost. Its words are:

1. a stamp, which stands for the last generation that a `Pedigree` read, and for no other in any run;
2. the index of the parent in that generation;
3. for each operator since then: its name, the index of the donor, and the number of the call.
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
_NOTE = "popstat_descent"
_UNWATCHED = f"  {NO_PARENT} "  # the words for a change that no operator noted: no name, no donor and no call
_STAMP = 16  # letters
# The calls that made a child, by stamp, until the next generation is read. Fingerprints leave out a ContextVar.
_CALLS: ContextVar[dict[str, int]] = ContextVar("calls", default={})  # noqa: B039 (all runs share the one dict)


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
        for one in (*arguments, *keywords.values()) if keywords else arguments:
            if note := getattr(one, _NOTE, ""):
                given.append(one)
                notes.append(note)
                before.append(_nodes(one))
        children = returned = self.watched(*arguments, **keywords)
        if not given:
            return returned
        if self.alias == "clone":  # a user's own may copy nothing but the nodes and the fitness
            setattr(returned, _NOTE, notes[0])
            return returned
        if type(returned) not in (list, tuple):  # a lone child, or nothing if they were changed in place
            children = given if returned is None else [returned]
        stamp, calls = notes[0][:_STAMP], _CALLS.get()
        call = calls.get(stamp, 0)
        for place, (child, one) in enumerate(zip(children, given, strict=False)):
            if child is one:
                own, is_copy = place, False
            elif isinstance(child, list) and hasattr(child, "__dict__"):
                own, is_copy = _source(child, place, given, notes, before)
            else:
                continue
            note = notes[own]
            if not is_copy:
                mate = notes[0 if own else -1].split(" ", 2)
                donor = mate[1] if len(given) > 1 and mate[0] == note[:_STAMP] else NO_PARENT
                note = f"{note} {self.alias} {donor} {call}"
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
        for index, note in enumerate(notes if self._stamp else ()):
            if note in self._last:
                if nodes[index] != self._last[note]:
                    notes[index] += _UNWATCHED
            elif not note.startswith(self._stamp):
                notes[index] = self._returning(nodes[index])
        columns = partial(_columns, notes, _CALLS.get().pop(self._stamp, 0), is_first=not self._stamp)

        stamp = self._stamp = token_hex(_STAMP // 2)
        self._last = {f"{stamp} {index}": own for index, own in enumerate(nodes)}
        self._by_nodes = {}
        for individual, note in zip(individuals, self._last, strict=True):
            setattr(individual, _NOTE, note)
            if has_trees:
                for tree in individual:
                    setattr(tree, _NOTE, note)
        return columns

    def _with_trees(self, note: str, individual: Any) -> str:
        """The operators may have been given one tree at a time."""
        if note not in self._last:
            return note
        own = (getattr(tree, _NOTE, "").split(" ", 2) for tree in individual)
        return " ".join([note, *(words[2] for words in own if words[0] == self._stamp and words[2:])])

    def _returning(self, nodes: list[Any]) -> str:
        """An elite from a hall of fame has an older note or none, but its nodes are those of the last generation."""
        if not self._by_nodes:
            self._by_nodes = {tuple(map(id, own)): note for note, own in self._last.items()}
        return self._by_nodes.get(tuple(map(id, nodes)), f"{self._stamp} {NO_PARENT}{_UNWATCHED}")


def _columns(notes: list[str], calls: int, is_first: bool) -> dict[str, Any]:
    origins = []
    seen: set[str] = set()  # the calls whose children are here
    for note in notes:
        words = note.split(" ")
        donor = next((donor for donor in map(int, words[3::3][::-1]) if donor != NO_PARENT), NO_PARENT)
        operator = "+".join(dict.fromkeys(words[2::3])) if words[2:] else COPY
        origins.append((NO_PARENT, NO_PARENT, INITIAL) if is_first else (int(words[1]), donor, operator))
        seen.update(filter(None, words[4::3]))
    parents, donors, operators = zip(*origins, strict=True)
    survivors = [len(seen) < LEAST_SEEN * calls] * len(notes)
    return {"parents": parents, "donors": donors, "operators": operators, "survivors": survivors}


def _nodes(individual: list[Any]) -> list[Any]:
    """A copy, with several trees end to end."""
    nodes = list.copy(individual)
    return [node for tree in nodes for node in tree] if nodes and isinstance(nodes[0], list) else nodes
