"""Each finding on made-up measures that have its flaw, and on twins that do not."""

import numpy as np
import pandas as pd
import pytest
from told import in_words, on_screen

import popstat
from evolve import parse
from popstat.advice.findings import measured_runs
from popstat.evidence.measures import COLUMNS
from popstat.profile.best_programs import BestProgram
from popstat.results.diagnosis import NOT_OURS, Diagnosis

CONVERGED = np.array([6, 4, 3, 2.5, 2.2, 2.1, 2, 2, 2, 2, 2, 2])
SOLVED = CONVERGED - 2
ERRORS = ["best_error", "median_error", "constant_error", "test_error"]
SOUND = {
    "best_error": CONVERGED,
    "median_error": 12.0,
    "constant_error": 8.0,
    "test_error": CONVERGED + 0.1,
    "distinct_programs": 0.7,
    "mean_size": np.linspace(10, 30, 12),
    "failed": np.eye(12)[0] / 2,  # half of the random programs
}
FLAWS = {
    "constant": {"best_error": CONVERGED / 10 + 7.5, "test_error": np.nan},
    "no-progress": {"best_error": 4.0, "test_error": np.nan},
    "overfitting": {"test_error": np.array([6, 4, 3, 3, 4, 5, 6, 7, 7, 7, 7, 7])},
    "failures": {"failed": 0.3},
    "takeover": {"distinct_programs": np.linspace(1, 0, 12)},
    "lost-best": {"best_error": np.append(CONVERGED[:-1], 4)},
    "bloat": {"mean_size": np.geomspace(10, 400, 12)},
    "still-improving": {"best_error": np.linspace(6, 2, 12)},
}


def diagnosed(*runs, factor=1, offset=0, program="(* x x)", solved=False, record=NOT_OURS):
    frames = [pd.DataFrame({"run": k, "generation": range(12), **SOUND, **run}) for k, run in enumerate(runs)]
    measures = pd.concat(frames).reindex(columns=COLUMNS)
    measures[ERRORS] = measures[ERRORS] * factor + offset
    return Diagnosis(
        measured_runs(measures, [BestProgram(parse([program]), solved=solved)] * len(runs)), record
    )


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (1e-9, 0), (1, 200), (1, -200)])
def test_each_flaw_is_named_alone_in_any_unit_and_a_sound_run_has_none(factor, offset):
    assert diagnosed({}, factor=factor, offset=offset).table.empty
    for finding, flaw in FLAWS.items():
        [row] = diagnosed(flaw, factor=factor, offset=offset).table.itertuples()
        assert row.finding == finding
        assert row.advice and row.option and row.deap and np.isnan(row.error_after)
        assert "nan" not in row.evidence


def test_the_evidence_is_in_numbers_and_the_advice_is_called_untried():
    text = in_words(diagnosed(FLAWS["lost-best"], FLAWS["lost-best"], {}).passages)
    assert "(2 of 3 runs)" in text and "2 in generation 6, but 4 in the last" in text
    assert "untried" in text and "popstat did not run the algorithm" in text


def test_a_plateau_without_a_flaw_does_not_pass_for_success():
    note = in_words(diagnosed({}, {}, FLAWS["still-improving"]).passages)
    assert "levelled off in 2 of 3 runs" in note and "stayed at 2 from generation 7 to 11" in note
    assert "levelled" not in in_words(diagnosed({}, solved=True).passages)


def test_runs_without_a_flaw_are_told_what_was_checked_and_what_to_try():
    untested = {"test_error": np.nan}
    note = in_words(diagnosed(untested, untested, untested | {"best_error": SOLVED}).passages)
    assert "checked for flaws such as bloat" in note and "2 of 3 runs, short of a solution" in note
    assert "try a larger population, or lexicase selection, or more mutation. This advice is untried" in note
    assert "overfitting" not in note and "overfitting" in in_words(diagnosed({}).passages)


@pytest.mark.parametrize(
    ("solved", "has_counts", "has_medians"),
    [
        ({"unchanged": 2, "lexicase": 7}, True, False),
        ({"unchanged": 0, "lexicase": 2}, True, True),
        ({"unchanged": 0, "lexicase": 0}, False, True),
        (None, False, True),
    ],
)
def test_a_gain_is_given_in_solved_runs_where_they_differ(solved, has_counts, has_medians):
    outcome = {"error_before": 2.0, "errors_after": {"lexicase": 1.0}, "tried": ["lexicase"], "runs_each": 10}
    outcome |= {"runs": 30, "budget": 60, "evaluations": 100, "has_test_set": True}
    record = NOT_OURS | {"outcome": outcome | ({"solved": solved} if solved else {})}
    note = in_words(diagnosed({}, record=record).passages)
    assert ("median test error was 2 without" in note) == has_medians
    assert ("solved the problem with" in note) == has_counts
    if has_counts:
        assert (
            f"{solved['lexicase']} of 10 solved the problem with this change, and {solved['unchanged']} of"
            in note
        )


def test_small_programs_that_fail_are_not_advised_a_size_limit():
    [row] = diagnosed(FLAWS["failures"] | {"mean_size": 9.0}).table.itertuples()
    assert row.advice.startswith("Protect") and not row.option and not row.deap


def test_a_flaw_of_a_few_runs_is_no_finding():
    assert diagnosed(FLAWS["bloat"], {}, {}).table.empty


def test_a_run_that_solved_its_problem_has_not_stalled():
    assert diagnosed(FLAWS["takeover"] | {"best_error": SOLVED, "test_error": SOLVED}).table.empty
    assert diagnosed(FLAWS["takeover"], solved=True).table.empty
    assert diagnosed({"best_error": 0.0, "test_error": 0.0}).table.empty


def test_a_maximised_fitness_is_given_as_the_users_own_number():
    log = pd.DataFrame({"generation": [0, 0, 1, 1], "program": ["x", "y"] * 2, "fitness": [61, 20, 40, 20]})
    study = popstat.analyze(log, maximize=True, views="raw", controls="none", jobs=1)
    assert "The best fitness was 61 in generation 0, but 40 in the last" in on_screen(study)


def test_bad_random_programs_hide_neither_progress_nor_its_lack():
    """A penalty may be huge, and so may minus a random program's R squared."""
    penalised = {"median_error": 1e9, "constant_error": np.nan, "test_error": np.nan}
    assert diagnosed(penalised | FLAWS["takeover"]).table.finding.tolist() == ["takeover"]
    rising = {"best_error": -np.linspace(0.3, 0.9, 12)}
    assert diagnosed(penalised | rising).table.finding.tolist() == ["still-improving"]


def test_a_test_error_that_stays_while_the_training_error_is_halved_is_overfitting():
    falling = np.geomspace(6, 0.5, 12)
    table = diagnosed({"best_error": falling, "test_error": 5.0}).table.set_index("finding")
    assert "test error began and ended at 5" in table.evidence["overfitting"]
    assert "--generations" not in table.option["still-improving"]
    for errors in falling, np.append(CONVERGED[:-1], 0.5):
        sound = diagnosed({"best_error": errors, "test_error": 1.3 * errors})
        assert sound.table.finding.tolist() == ["still-improving"]


def test_copies_are_no_takeover_while_the_error_falls():
    table = diagnosed(FLAWS["takeover"] | FLAWS["still-improving"]).table
    assert table.finding.tolist() == ["still-improving"]


def test_scaling_is_not_advised_for_programs_that_do_no_arithmetic():
    assert "scaling" in diagnosed(FLAWS["constant"]).table.option[0]
    assert "lexicase" in diagnosed(FLAWS["constant"], program="(and a b)").table.option[0]


@pytest.mark.usefixtures("blank_images")
def test_programs_without_errors_are_not_called_sound(planted):
    assert planted.diagnosis.empty and "There is no diagnosis" in planted.summary()


def test_a_log_gets_its_findings():
    log = pd.DataFrame(
        {"generation": generation, "program": "(+ x y)" if generation else f"(+ x v{k})", "error": error}
        for generation, best in enumerate([5, 3, 3, 3, 3, 3])
        for k, error in enumerate(best + np.arange(20) * (not generation))
    )
    study = popstat.analyze(log, views="raw", controls="none", jobs=1)
    assert study.diagnosis.finding.tolist() == ["takeover"]
    assert "Copies took over" in study.summary() and "Copies took over" in study._repr_html_()


def test_scale_is_named_only_if_a_scaled_program_beats_the_best_and_a_constant_by_far():
    [row] = diagnosed({"scaled_error": CONVERGED / 10}).table.itertuples()
    assert row.finding == "scale" and row.option == "--scaling linear" and "has 0.2 once" in row.evidence
    assert diagnosed({"scaled_error": CONVERGED * 0.8}).table.empty
    far_off = {"best_error": CONVERGED + 100, "scaled_error": 7.9}  # scaling gives what a constant does
    assert "scale" not in diagnosed(far_off).found
