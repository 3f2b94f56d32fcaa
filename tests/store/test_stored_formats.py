"""Folders that released versions wrote. They are never regenerated: every later release must open them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import popstat
from popstat.cli import main
from popstat.plots.trees import plot_couplings

FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.mark.parametrize(
    "path",
    [file.parent for file in sorted(FIXTURES.glob("format*/*/manifest.json"))],
    ids=lambda path: f"{path.parent.name}/{path.name}",
)
def test_a_released_folder_gives_the_tables_that_it_gave_then(path):
    result, tables = popstat.load(path), list(path.glob("*.csv"))
    assert tables
    for file in tables:
        then = pd.read_csv(file)
        now = getattr(result, file.stem)[then.columns].replace("", np.nan)
        for column in then:
            if then[column].dtype.kind == "f":
                np.testing.assert_allclose(now[column].astype(float), then[column])
            else:
                assert now[column].tolist() == then[column].tolist()


def test_released_programs_and_profiles_open():
    analysis = popstat.load(FIXTURES / "format1/analysis")
    assert analysis.population().text(1) == "(+ (* x x) (- x 0.125))"
    assert popstat.Profile.load(FIXTURES / "format1/analysis/profile.json") == analysis.profile


def test_released_profiles_of_format_2_open_whole():
    for name in "learned.json", "study/profile.json":
        path = FIXTURES / "format2" / name
        then, now = json.loads(path.read_text()), json.loads(popstat.Profile.load(path).to_json())
        assert then["grounds"].items() <= now["grounds"].items()
        assert then | {"grounds": None} == now | {"grounds": None}


def test_a_released_folder_can_be_redrawn(tmp_path):
    shutil.copytree(FIXTURES / "format1/comparison", tmp_path, dirs_exist_ok=True)
    assert main(["report", str(tmp_path)]) == 0
    assert len(pd.read_csv(tmp_path / "best.csv")) == 2
    assert "ofgp-elite+profile" in (tmp_path / "report.html").read_text()


def test_a_study_with_no_real_relation_can_be_drawn():
    study = popstat.load(FIXTURES / "format2/study")
    ax = plot_couplings(study.positions, study.verdicts.assign(verdict="not detected"), Figure().subplots())
    assert ax.get_title() == "no relation was found to be real"
