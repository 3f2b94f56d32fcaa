from collections import Counter
from math import lgamma, log

import numpy as np
import pytest

from evolve import InputError
from evolve.counts import NO_COLUMN, Counts, check_cells


def terms(counts, columns, priors, is_nested=False):
    rows = counts.term_table.rows(np.array([priors]))
    return counts.nested_terms(np.array([(NO_COLUMN, *columns)]), np.array([is_nested]), rows)[0]


@pytest.mark.parametrize(("rows", "values"), [(1, 3), (40, 2), (3000, 4), (500, 150)])
@pytest.mark.parametrize("columns", [(), (2,), (0, 3, 4), (0, 1, 2, 3, 4, 5)])
def test_terms_agree_with_plain_counting(rows, values, columns):
    rng = np.random.default_rng(rows)
    table = np.minimum(*rng.integers(-1, values, (2, 7, rows)))
    table[6] = 1
    priors = rng.uniform(0.001, 5, 7)
    counts = Counts(table)
    cells = [Counter(zip(*table[[*columns, x]], strict=True)).values() for x in range(7)]
    dirichlet = [sum(lgamma(a + n) - lgamma(a) for n in ns) for a, ns in zip(priors, cells, strict=True)]
    np.testing.assert_allclose(terms(counts, columns, [priors, priors])[0], dirichlet, rtol=1e-11)
    np.testing.assert_allclose(
        counts.log_likelihood_terms(columns), [sum(n * log(n) for n in ns) for ns in cells]
    )


@pytest.mark.parametrize(("rows", "values"), [(1, 3), (3000, 4), (500, 150)])
def test_nested_terms_are_those_of_two_passes(rows, values):
    rng = np.random.default_rng(rows)
    counts = Counts(np.minimum(*rng.integers(-1, values, (2, 9, rows))))
    inner, outer = rng.random((2, 9))
    separate = terms(counts, (1, 2, 5), [inner, inner])[0], terms(counts, (1, 2), [outer, outer])[0]
    np.testing.assert_allclose(terms(counts, (1, 2, 5), [inner, outer], is_nested=True), separate)


@pytest.mark.parametrize("columns", [(), (1,), (0, 3)])
def test_packed_and_weighted_rows_count_as_plain_ones(columns):
    """Wide rows that differ are packed, and one cell has more of them than a byte can count."""
    rng = np.random.default_rng(0)
    table = np.minimum(*rng.integers(-1, 4, (2, 40, 2000)))
    weights = np.where(rng.random(2000) < 0.8, 1, rng.integers(2, 300, 2000))
    copies = table.repeat(weights, axis=1)
    cells = [
        np.unique(5 ** np.arange(len(columns) + 1) @ copies[[*columns, x]], return_counts=True)[1]
        for x in range(40)
    ]
    counts = Counts(table, weights)
    assert len(counts._rows.packed) > 1000
    np.testing.assert_allclose(counts.log_likelihood_terms(columns), [ns @ np.log(ns) for ns in cells])


def test_a_table_past_the_limit_is_refused():
    with pytest.raises(InputError, match="limit of 500,000,000 table cells"):
        check_cells(1000, 10**6)
