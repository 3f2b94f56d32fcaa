"""Typed problems: a rule over mixed types, and four small tasks of program synthesis on lists and texts."""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from string import ascii_lowercase
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from evolve.errors import check_count
from evolve.problems.base import CaseTable, Problem, case_orders
from evolve.problems.typed_interpreter import distances, encoded
from evolve.programs.language import CONSTANT, Language
from evolve.programs.population import Population
from evolve.programs.typechecking import is_well_typed
from evolve.programs.types import Signature, Types

TEST_CASES = 500
MAX_CASES = 10_000
SEQUENCES = ("list", "text")  # the types whose values have items
NORTH, SOUTH, N_REGIONS = 0, 1, 4
_DISTANCES_AT_ONCE = 1 << 21


class TypedTask(NamedTuple):
    """What defines a typed problem."""

    root: str
    functions: Sequence[Signature]
    terminals: Mapping[str, str]  # the type of each
    draw: Callable[[np.random.Generator], tuple[dict[str, Any], Any]]  # each terminal's value, and the target
    constant: str | None = None  # the type of an ephemeral constant, which is from 0 to 1
    subtypes: tuple[tuple[str, str], ...] = ()
    cases: int = 50  # for training

    @property
    def language(self) -> Language:
        leaves = {**self.terminals, **({CONSTANT.name: self.constant} if self.constant else {})}
        types = Types([*self.functions, *leaves.items()], self.root, self.subtypes)
        arities = dict(signature.symbol for signature in self.functions)
        return Language.of(arities, self.terminals, (0.0, 1.0) if self.constant else None, types)


class TypedProblem(Problem):
    """A task on fixed random cases. The error is the mean distance of the outputs from their targets.

    A program that breaks the types has failed.
    """

    limits = MappingProxyType({"max_size": 63})

    def __init__(self, name: str, cases: int | None = None) -> None:
        task = TASKS[name]
        cases = task.cases if cases is None else cases
        check_count("cases", cases, 1, MAX_CASES)
        self.name, self.language = name, task.language
        self.cases, self._terminals = cases, tuple(task.terminals)
        self._training = _drawn_cases(task, cases, np.random.default_rng(0))
        self._test = _drawn_cases(task, TEST_CASES, np.random.default_rng(1))

    def errors(self, programs: Population) -> np.ndarray:
        return self.errors_by_case(programs)[0]

    def errors_by_case(self, programs: Population) -> tuple[np.ndarray, np.ndarray]:
        by_case = self._distances(programs, *self._training)
        return by_case.mean(axis=1), by_case

    def test_errors(self, programs: Population) -> np.ndarray:
        return self._distances(programs, *self._test).mean(axis=1)

    def held_out_cases(self) -> CaseTable:
        return CaseTable(
            dict(zip(self._terminals, self._test[0], strict=True)),
            self._test[1],
            lambda programs, inputs, targets: self._distances(
                programs, np.array([*inputs.values()]), targets
            ),
        )

    def shuffled(self, rng: np.random.Generator) -> "TypedProblem | None":
        control = copy(self)
        control._training, control._test = (
            (terminals, rng.permutation(targets)) for terminals, targets in (self._training, self._test)
        )
        return control if self.has_targets else None

    def errors_with_shuffles(self, programs: Population, shuffles: int, held_out: bool = False) -> np.ndarray:
        terminals, targets = self._test if held_out else self._training
        orders = case_orders(len(targets), shuffles)
        all_targets, errors = targets[orders.ravel()], np.empty((len(programs), len(orders)))
        step = max(1, _DISTANCES_AT_ONCE // orders.size)
        for start in range(0, len(programs), step):
            found = self._distances(programs.take(slice(start, start + step)), terminals, all_targets)
            errors[start : start + step] = found.reshape(-1, *orders.shape).mean(axis=2)
        return errors

    def outputs(self, programs: Population, cases: np.ndarray) -> np.ndarray:
        """[program, case], for subtrees of any type on the training cases with these indices."""
        programs, types = programs.translated(self.language), self.language.types
        gives_sequence = np.array(
            [own[0].returns in SEQUENCES for own in types.of_symbols(self.language.symbols)]
        )
        is_sequence = gives_sequence[programs.symbols[programs.offsets[:-1]]]
        found = np.empty((len(programs), len(cases)))
        for kind in False, True:
            of_kind = programs.take(is_sequence == kind)
            found[is_sequence == kind] = distances(of_kind, self._training[0].take(cases, axis=1), None, kind)
        return found

    def _distances(self, programs: Population, terminals: np.ndarray, targets: np.ndarray) -> np.ndarray:
        programs = programs.translated(self.language)
        runs = is_well_typed(programs) & (programs.sizes > 0)
        found = np.full((len(programs), len(targets)), np.inf)
        found[runs] = distances(
            programs.take(runs), terminals, targets, self.language.types.root in SEQUENCES
        )
        return found


def _drawn_cases(task: TypedTask, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The terminals' values and the targets, as the interpreter takes them."""
    inputs, targets = zip(*(task.draw(rng) for _ in range(count)), strict=True)
    return np.array([encoded(case[name] for case in inputs) for name in task.terminals]), encoded(targets)


def _loan(rng: np.random.Generator) -> tuple[dict[str, Any], bool]:
    income, debt = rng.uniform(1, 10), rng.uniform(0, 6)
    children, rooms = rng.integers(0, 5), rng.integers(1, 6)
    employed, region = rng.random() < 0.75, rng.integers(N_REGIONS)
    is_granted = (employed and debt < income / 2) or (region == NORTH and children < rooms)
    amounts = {"income": income, "debt": debt, "children": children, "rooms": rooms}
    record = {**amounts, "employed": employed, "region": region, "north": NORTH, "south": SOUTH}
    return record, bool(is_granted)


def _top_half(rng: np.random.Generator) -> tuple[dict[str, Any], int]:
    items = rng.integers(-20, 21, rng.integers(1, 17)).tolist()
    return {"xs": items, **_NUMBERS}, sum(sorted(items)[len(items) // 2 :])


def _zero_span(rng: np.random.Generator) -> tuple[dict[str, Any], int]:
    items = rng.integers(-9, 10, rng.integers(2, 17))
    items[rng.integers(len(items), size=3)] = 0
    return {"xs": items.tolist(), **_NUMBERS}, int(np.ptp(np.flatnonzero(items == 0)))


def _rotate(rng: np.random.Generator) -> tuple[dict[str, Any], list[int]]:
    items = rng.integers(-20, 21, rng.integers(2, 9)).tolist()
    steps = rng.integers(len(items))
    cut = len(items) - steps
    return {"xs": items, "n": steps, **_NUMBERS}, items[cut:] + items[:cut]


def _domain(rng: np.random.Generator) -> tuple[dict[str, Any], str]:
    lengths = rng.integers([1, 2, 2], [6, 7, 4])
    user, domain, ending = ("".join(rng.choice(list(ascii_lowercase), length)) for length in lengths)
    return {"address": f"{user}@{domain}.{ending}", "at_sign": ord("@"), "dot": ord("."), **_NUMBERS}, domain


def _on_sequences(sequence: str, item: str) -> list[Signature]:
    """Whole numbers with their arithmetic and conditions, and the functions of one type of sequence."""
    return [
        *(Signature(name, "int", ("int", "int")) for name in ("+", "-", "div")),
        Signature("<", "bool", ("int", "int")),
        Signature("if", "int", ("bool", "int", "int")),
        Signature("length", "int", (sequence,)),
        Signature("at", item, (sequence, "int")),
        Signature("find", "int", (sequence, item)),
        *(Signature(name, sequence, (sequence, "int")) for name in ("take", "drop")),
        *(Signature(name, sequence, (sequence,)) for name in ("reverse", "sort")),
        Signature("join", sequence, (sequence, sequence)),
    ]


_NUMBERS = {"0": 0, "1": 1, "2": 2, "true": True}
_NUMBER_TYPES = {"0": "int", "1": "int", "2": "int", "true": "bool"}
_ON_LISTS = [*_on_sequences("list", "int"), Signature("sum", "int", ("list",))]
_ON_RECORDS = [
    *(Signature(name, "bool", ("bool", "bool")) for name in ("and", "or")),
    Signature("not", "bool", ("bool",)),
    Signature("<", "bool", ("real", "real")),
    Signature("=", "bool", ("region", "region")),
    *(Signature(name, "real", ("real", "real")) for name in ("+", "-", "*")),
    Signature("if", "real", ("bool", "real", "real")),
]
_RECORD = {
    **dict.fromkeys(["income", "debt"], "real"),
    **dict.fromkeys(["children", "rooms"], "int"),
    **dict.fromkeys(["region", "north", "south"], "region"),
    "employed": "bool",
}
_TEXTS = {"address": "text", "at_sign": "char", "dot": "char"}
TASKS = {
    "loan": TypedTask(
        "bool", _ON_RECORDS, _RECORD, _loan, constant="real", subtypes=(("int", "real"),), cases=200
    ),
    "top-half": TypedTask("int", _ON_LISTS, {"xs": "list", **_NUMBER_TYPES}, _top_half),
    "zero-span": TypedTask("int", _ON_LISTS, {"xs": "list", **_NUMBER_TYPES}, _zero_span),
    "rotate": TypedTask("list", _ON_LISTS, {"xs": "list", "n": "int", **_NUMBER_TYPES}, _rotate),
    "email-domain": TypedTask("text", _on_sequences("text", "char"), _TEXTS | _NUMBER_TYPES, _domain),
}
