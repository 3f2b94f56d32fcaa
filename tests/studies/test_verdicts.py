import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from told import on_screen, told

import popstat
from evolve import InputError, random_trees
from evolve.problems import find_problem
from evolve.problems.known import LANGUAGE, planted
from popstat.cli import main
from popstat.studies.verdicts import VerdictProcedure

SMALL = {
    "runs": 3,
    "population": 60,
    "generations": 2,
    "views": "labels",
    "controls": "shuffle",
    "jobs": 1,
    "figures": False,
}
FORMAT_1 = Path(__file__).parents[1] / "fixtures/format1"


def real(result):
    return result.verdicts.query("verdict == 'real'").relation.tolist()


def test_a_study_gives_its_verdicts_after_the_diagnosis_and_stores_them(tmp_path, monkeypatch):
    result = popstat.study("planted-uncle:seed=2", experiments=60_000, out=tmp_path, **SMALL)
    assert result.headline.startswith("A node interacts with its uncle. That stands out")
    assert "A node interacts with its uncle." in on_screen(result)
    assert f"took {result.testing['evaluations']:,} of 60,000 evaluations" in told(result)
    assert 0 < result.testing["evaluations"] <= 60_000
    stored = pd.read_csv(tmp_path / "verdicts.csv")
    assert stored.relation.is_unique and stored.query("low > 0").relation.tolist() == ["uncle"]
    assert result.couplings.groupby("relation").trials.sum()["uncle"] == stored.trials[5]
    assert pd.read_csv(tmp_path / "groups.csv").columns[:2].tolist() == ["group", "symbol"]

    monkeypatch.setattr(VerdictProcedure, "_conclusions", None)  # a stored study is only read
    assert real(popstat.load(tmp_path)) == ["uncle"]


def test_another_budget_or_more_runs_give_new_verdicts_on_the_kept_runs(tmp_path):
    first = popstat.study("null-sum", experiments=20_000, out=tmp_path, **SMALL)
    evaluations = first.testing["evaluations"]
    written = (tmp_path / "populations/data/run0.npz").stat().st_mtime_ns
    second = popstat.study("null-sum", experiments=60_000, out=tmp_path, **SMALL | {"runs": 4})
    assert second.testing["evaluations"] > evaluations
    assert (tmp_path / "populations/data/run0.npz").stat().st_mtime_ns == written


@pytest.mark.parametrize("problem", ["null-size", "null-count"])
def test_counts_make_no_claim_about_the_problem(problem):
    result = popstat.study(problem, experiments=40_000, **SMALL)
    assert result.headline.startswith("No relation between nodes was detected")
    assert "problem" not in result.headline and "descent" not in result.headline
    assert "a node's symbol was not found to depend on any relative" in told(result)


@pytest.mark.parametrize(
    ("runs", "errors", "reason"),
    [
        (1, planted().errors, "only one"),
        (4, lambda _: np.ones(99), "vary"),
        (4, lambda p: p.errors, "no errors"),
    ],
)
def test_a_log_that_can_show_nothing_is_not_said_to_have_nothing(runs, errors, reason):
    populations = [random_trees(LANGUAGE, np.random.default_rng(run), 99) for run in range(runs)]
    log = pd.DataFrame(
        {"run": run, "program": programs.text(program), "error": error}
        for run, programs in enumerate(populations)
        for program, error in enumerate(errors(programs))
    )
    result = popstat.analyze(log.dropna(axis=1), views="local", controls="none", jobs=1)
    assert set(result.verdicts.verdict) == {"cannot be tested"}
    assert reason in result.headline and "detected" not in result.headline


def test_format_1_gets_verdicts_from_its_populations(tmp_path, capsys):
    folder = shutil.copytree(FORMAT_1 / "study", tmp_path / "study")
    before = sorted(folder.rglob("*"))
    opened = popstat.load(folder)
    assert len(opened.verdicts) == 7 and opened.testing["evaluations"] > 0
    assert sorted(folder.rglob("*")) == before
    assert main(["report", str(folder), "--no-figures"]) == 0
    assert pd.read_csv(folder / "verdicts.csv").verdict.tolist() == opened.verdicts.verdict.tolist()


def test_a_namesake_of_a_built_in_problem_is_not_mistaken_for_it(tmp_path):
    problem = planted("sibling", seed=7)  # its name leaves out the seed
    popstat.study(problem, experiments=40_000, out=tmp_path, **SMALL)
    with pytest.raises(InputError, match="give the problem again"):
        popstat.redraw(tmp_path, experiments=50_000)

    manifest = json.loads((tmp_path / "manifest.json").read_text())
    del manifest["evidence"]
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    assert popstat.load(tmp_path).testing["evaluations"] == 0
    assert real(popstat.redraw(tmp_path, problem=problem, experiments=40_000, figures=False)) == ["sibling"]


def test_a_small_budget_is_used():
    result = popstat.study("planted-uncle:seed=2", experiments=20_000, **SMALL)
    assert real(result) == ["uncle"] and set(result.verdicts.evidence) == {"experiment"}
    assert 16_000 < result.testing["evaluations"] <= 20_000
    assert "raise `experiments` to at least 100,000" in told(result)


@pytest.mark.parametrize("noise", [0, 0.5])
def test_too_small_a_budget_names_one_that_is_enough(noise):
    problem = planted("uncle", noise=noise)
    result = popstat.study(problem, experiments=3000, **SMALL)
    (reason,) = set(result.verdicts.reason)
    assert "the budget allows too few trials" in reason and reason in on_screen(result)
    enough = popstat.study(problem, experiments=int(reason.split()[-1].replace(",", "")), **SMALL)
    assert set(enough.verdicts.evidence) == {"experiment"} and set(enough.verdicts.reason) == {""}


def test_a_study_of_noise_credits_nothing_to_it_but_its_profile_keeps_what_helps(tmp_path):
    noise = find_problem("pagie").shuffled(np.random.default_rng(0))
    options = SMALL | {"runs": 6, "population": 150, "generations": 4, "controls": "none"}
    result = popstat.study(noise, experiments=40_000, out=tmp_path, **options)
    assert result.testing["signal"] is False and result.testing["evaluations"] <= 40_000
    assert "parent" in real(result) and set(result.verdicts.query("verdict == 'real'").cause) == {"language"}
    assert result.headline.startswith("No building block was detected") and "language" in result.headline
    assert "strength" not in result.summary() and "real" not in set(result.blocks.verdict)
    assert result.helpful_blocks and any(block.real for block in result.profile.prior.blocks)

    logged = popstat.study(noise, experiments=0, out=tmp_path, **options)
    is_constant = logged.blocks.reason.str.contains("only builds a constant")
    assert set(logged.verdicts.cause) == set(logged.blocks.cause[~is_constant]) == {"unknown"}
    assert logged.blocks.verdict[is_constant].tolist() == ["not detected"]
    assert "rewards" not in told(logged) and "stands out" not in told(logged)
