import numpy as np
import pytest

from evolve import InputError, Problem, random_trees
from evolve.problems.known import LANGUAGE, null
from popstat.studies.verdicts import VerdictProcedure

PROGRAMS = random_trees(LANGUAGE, np.random.default_rng(0), 200)


class Changed(Problem):
    name, language = "changed", LANGUAGE

    def __init__(self, change):
        self.change = change

    def errors(self, programs):
        return self.change(null("sum").errors(programs))


def noisy(errors):
    return errors + NOISE.normal(size=len(errors))


NOISE = np.random.default_rng(0)


def check(own, logged=lambda errors: errors):
    VerdictProcedure(Changed(own)).checked(PROGRAMS.scored(Changed(logged).errors(PROGRAMS)))


@pytest.mark.parametrize(
    "change",
    [
        lambda errors: errors * 1000,
        lambda errors: errors / 1000,
        lambda errors: errors + 200,
        lambda errors: errors + 3 * np.sin(errors * 99),  # as the mean of the cases is to one of them
        lambda errors: np.where(errors < np.quantile(errors, 0.3), np.inf, errors),
        np.zeros_like,
    ],
)
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (1, 1e6)])
def test_other_errors_than_the_logged_ones_are_warned_of(change, scale, offset):
    with pytest.warns(UserWarning, match="differ from the logged ones for .* such as"):
        check(lambda errors: change(errors) * scale + offset, lambda errors: errors * scale + offset)


@pytest.mark.parametrize("change", [lambda errors: errors * 1.04, lambda errors: errors + 0.01])
@pytest.mark.parametrize("logged", [np.float64, np.float32, lambda errors: errors.round(3)])
def test_a_small_factor_or_offset_is_warned_of_if_the_log_has_the_digits(change, logged):
    with pytest.warns(UserWarning, match="differ from the logged ones for .* such as"):
        check(change, logged)


def test_a_rounded_log_and_a_noisy_problem_are_not(recwarn):
    check(lambda errors: errors, lambda errors: errors.round(1))
    check(lambda errors: errors, np.round)
    check(np.exp, lambda errors: np.array([float(f"{error:.3g}") for error in np.exp(errors)]))
    check(lambda errors: errors, np.float32)
    check(lambda errors: errors + 1e6, lambda errors: np.float32(errors + 1e6))
    check(noisy, noisy)
    assert not recwarn


def test_noise_does_not_excuse_another_scale():
    with pytest.warns(UserWarning, match="differ from the logged ones"):
        check(lambda errors: 1000 * errors + NOISE.normal(size=len(errors)), noisy)


def test_a_problem_that_fails_where_the_runs_did_not_is_refused():
    with pytest.raises(InputError, match=r"changed fails on 1\d\d of 200 programs"):
        check(lambda errors: np.where(errors > np.quantile(errors, 0.1), np.nan, errors))
