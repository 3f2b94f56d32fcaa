"""Trying the advice: what it reports, what it costs, and when it is left out."""

from contextvars import ContextVar

import numpy as np
import pandas as pd
import pytest
from told import on_screen, told

import popstat
from evolve import InputError
from popstat.advice import trials
from popstat.advice.trials import has_helped
from popstat.report.repeat import command

SMALL = {"runs": 2, "population": 100, "generations": 5, "experiments": 0, "trial_runs": 36}
SMALL |= {"target": "y", "views": "local", "controls": "none", "figures": False, "jobs": 1}


def table(formula):
    inputs = np.random.default_rng(0).uniform(1, 5, (120, 3))
    return pd.DataFrame(inputs, columns=list("abc")).eval(f"y = {formula}")


UNSCALED = table("57.3 * a * b - 400")


@pytest.fixture
def made(monkeypatch):
    """The step, budget and outcome of each trial run."""
    runs, trial_run = (
        ContextVar("runs"),
        trials.trial_run,
    )  # a bare list would be part of the code's fingerprint
    runs.set([])

    def noted(setup, evaluations, seed, step, run):
        outcome = trial_run(setup, evaluations, seed, step, run)
        runs.get().append({"step": step, "budget": evaluations, **outcome})
        return outcome

    monkeypatch.setattr(trials, "trial_run", noted)
    return runs.get()


def test_advice_is_tried_once_within_its_budget_and_judged_on_runs_that_did_not_choose_it(made, tmp_path):
    study = popstat.study(UNSCALED, out=tmp_path, **SMALL)
    first, runs = study.diagnosis.iloc[0], pd.DataFrame(made)
    assert first.option == "--scaling linear" and first.error_after < first.error_before / 100
    assert len(runs) <= 36 and f"{len(runs)} of the 36 fresh runs" in told(study)
    testing = runs[runs.step == "testing"]
    assert [first.error_before, first.error_after] == [
        testing.error[:6].median(),
        testing.error[6:12].median(),
    ]
    before, after = testing.solved[:6].sum(), testing.solved[6:12].sum()
    assert f"{after} of 6 solved the problem with this change, and {before} of 6 without it" in told(study)
    assert testing.solved.tolist() == (testing.error < 1e-6).tolist()
    assert set(runs.budget.dropna()) == {int(testing.evaluations[:6].median())}
    assert (runs.evaluations[6:] == runs.budget[6:]).all()
    assert "--trial-runs=36" in command(study.folder.manifest)

    for again in popstat.study(UNSCALED, out=tmp_path, **SMALL), popstat.load(tmp_path):
        pd.testing.assert_frame_equal(again.diagnosis, study.diagnosis)
    assert len(made) == len(runs)
    assert pd.read_csv(tmp_path / "diagnosis.csv").finding.tolist() == study.diagnosis.finding.tolist()


def test_shuffled_targets_stall_at_a_constant_and_no_change_is_said_to_cure_that():
    shuffled = UNSCALED.assign(y=np.random.default_rng(0).permutation(UNSCALED.y))
    study = popstat.study(shuffled, hints=popstat.Hints(scaling="linear"), **SMALL)
    constant = study.diagnosis.set_index("finding").loc["constant"]
    assert not constant.advice and np.isnan(constant.error_after)
    assert "No change was shown to improve the test error" in on_screen(study)
    assert "more mutation, a higher limit on height and the algorithm gp-elite." in on_screen(study)
    assert "little progress" in on_screen(study)


def test_runs_that_solve_their_problem_get_no_finding_and_no_trials(made):
    study = popstat.study(table("a * b"), **SMALL)
    assert study.diagnosis.empty and not made
    assert "found none that most runs share" in on_screen(study) and "little progress" not in on_screen(study)


@pytest.mark.parametrize(("trial_runs", "reason"), [(0, "`trial_runs` is 0"), (None, "fewer than 5 runs")])
def test_untried_advice_says_why(trial_runs, reason, made):
    study = popstat.study(UNSCALED, **SMALL | {"population": 20, "trial_runs": trial_runs})
    assert not made and study.diagnosis.error_after.isna().all() and study.diagnosis.advice.all()
    assert "untried" in on_screen(study) and reason in on_screen(study)


def test_trials_of_other_code_are_not_reused(made, tmp_path, monkeypatch):
    options = SMALL | {"population": 20, "generations": 2, "trial_runs": 30, "out": tmp_path}
    popstat.study(UNSCALED, **options)
    before = len(made)
    monkeypatch.setattr(trials, "LEAST_GAIN", 0.03)
    popstat.study(UNSCALED, **options)
    assert len(made) > before > 0


def test_the_outcome_does_not_depend_on_jobs():
    options = SMALL | {"population": 30, "generations": 3, "trial_runs": 30}
    one, two = (popstat.study(UNSCALED, **options | {"jobs": jobs}) for jobs in (1, 2))
    assert one.diagnosis.error_after.notna().any() and one.summary() == two.summary()


def test_a_budget_too_small_to_show_a_gain_is_refused():
    with pytest.raises(InputError, match="0 or at least 30"):
        popstat.study(trial_runs=10)


def test_a_change_that_does_nothing_seldom_seems_to_help():
    errors = np.random.default_rng(0).lognormal(size=(200, 2, 10))
    assert np.mean([has_helped(*pair) for pair in errors]) <= 0.08
    assert has_helped(np.full(5, np.inf), np.ones(5)) and has_helped(-np.ones(5), np.full(5, -2.0))
    assert not has_helped(np.ones(5), np.full(5, 0.999)) and not has_helped(np.ones(5), np.full(5, np.nan))
