"""The optional columns of a population: parents, operators and errors by case."""

import pickle
from dataclasses import replace

import numpy as np
import pytest

from evolve import InputError, Language, Population, parse

CASES = [[0.0, 1.0], [1.0, 0.0], [-0.0, 1.0]]


@pytest.fixture
def bred():
    programs = parse(["(f x x)", "x", "y"]).with_cases(CASES)
    return replace(programs, parents=[4, 0, 2], donors=[1, -1, -1], operators=["mate", "mutate", "copy"])


def columns(programs):
    return {name: column.tolist() for name, column in programs.optional_columns.items()}


def test_columns_survive_every_method(bred):
    wider = Language.of({"g": 1, "f": 2}, ["y", "x"])
    halves = Population.join([bred.take([0]), bred.take([1, 2]).translated(wider)])
    for other in bred.scored([1, 2, 3]), bred.translated(wider), pickle.loads(pickle.dumps(bred)), halves:
        assert columns(other) == columns(bred)
        assert not any(column.flags.writeable for column in other.optional_columns.values())
    assert columns(bred.take([2, 0])) == {name: [rows[2], rows[0]] for name, rows in columns(bred).items()}
    assert len(columns(bred)) == 5


def test_what_a_part_lacks_is_unknown_in_a_join(bred):
    joined = Population.join([parse(["x"]), bred.take([0]), parse(["y"]).with_cases([[7.0]])])
    assert joined.parents.tolist() == [-1, 4, -1]
    assert joined.operators.tolist() == ["", "mate", ""]
    np.testing.assert_array_equal(joined.case_errors, [[np.nan, np.nan], [0, 1], [7, np.nan]])
    assert joined.case_fingerprints[0] == 0
    assert (
        columns(joined.with_cases(joined.case_errors))["case_fingerprints"]
        == joined.case_fingerprints.tolist()
    )
    assert not Population.join([parse(["x"]), parse(["y"])]).optional_columns


def test_equal_cases_have_equal_fingerprints(bred):
    first, swapped, same = bred.case_fingerprints
    assert first == same != swapped


def test_a_column_needs_a_row_for_each_program(bred):
    with pytest.raises(InputError, match="2 parents were given for 3 programs"):
        replace(bred, parents=[0, 1])
    with pytest.raises(InputError, match="a column for each case"):
        bred.with_cases([1, 2, 3])
