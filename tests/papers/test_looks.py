from itertools import islice

import numpy as np
import pandas as pd
import pytest
from latex import assert_fit_for_a_paper
from matplotlib.figure import Figure

from evolve import InputError, search
from evolve.boap import BOAP
from evolve.problems.looks import Linear
from popstat.papers import looks
from popstat.plots.boap import plot_decision_tree, plot_model


def test_a_small_reproduction_writes_every_table_and_figure(tmp_path):
    values = np.random.default_rng(0).normal(size=30)
    table = pd.DataFrame({"row": [f"g{k}" for k in range(30)], "a": values, "label": values > 0})
    table.astype({"label": int}).to_csv(tmp_path / "toy.csv", index=False)
    verdicts = looks.reproduce(tmp_path / "out", runs=2, jobs=1, genes=tmp_path, evaluations=300)
    assert {claim[:3] for claim in verdicts.claim} == {"2.2", "4.1", "4.2", "4.3", "4.4"}
    assert len(list((tmp_path / "out").glob("looks-fig4.?.png"))) == 3
    sunspots = pd.read_csv(tmp_path / "out/looks-table4.2.csv").set_index(["method", "measure"])
    runs = pd.read_csv(tmp_path / "out/looks-sunspots/results.csv").query("algorithm == 'boap'")
    best = runs.loc[runs.train_error.idxmin()]
    assert best.train_error < runs.train_error.mean()
    assert sunspots["mean"]["boap", "training"] == pytest.approx(runs.train_error.mean(), rel=1e-4)
    assert sunspots["mean"]["boap best", "training"] == pytest.approx(best.train_error, rel=1e-4)
    assert sunspots["mean"]["boap best", "1921-55"] == pytest.approx(best.test_error, rel=1e-4)
    assert (sunspots.thesis["PEEL", "training"], sunspots.runs["PEEL", "training"]) == (0.137, 2)
    genes = pd.read_csv(tmp_path / "out/looks-table4.3.csv").query("data == 'toy'")
    assert set(genes.method) == {"boap", looks.GP, looks.LOGISTIC}
    assert (genes["mean"][genes.measure == looks.OUT_OF_SAMPLE] > 0.8).all()
    assert_fit_for_a_paper(tmp_path / "out")


@pytest.mark.parametrize(
    ("measure", "mean", "verdict"),
    [
        (looks.SUCCESS, 0.7, "agrees"),
        (looks.SUCCESS, 0.9, "ours is better"),
        (looks.ERROR, 0.9, "ours is worse"),
        (looks.ERROR, 0.1, "ours is better"),
    ],
)
def test_verdicts_compare_intervals(measure, mean, verdict):
    ours = dict(method="boap", measure=measure, mean=mean, low=mean - 0.05, high=mean + 0.05, runs=50)
    assert looks._beside(pd.DataFrame([ours]), looks.TABLE_4_1).verdict[0] == verdict


@pytest.mark.parametrize(
    ("shifts", "verdicts"),
    [((0, 0, 0), ["no difference shown"] * 3), ((2, 0, 4), ["differs", "agrees", "agrees"])],
)
def test_encodings_are_ranked_only_where_their_errors_differ(shifts, verdicts):
    algorithms = np.repeat(["boap", looks.CURRIED, looks.GEP], 15)
    errors = np.repeat(shifts, 15) + np.random.default_rng(0).normal(size=45)
    results = pd.DataFrame({"problem": "toy", "algorithm": algorithms, "train_error": errors})
    assert [verdict for *_, verdict in looks._encodings(results)] == verdicts


def test_a_folder_without_tables_is_refused_before_any_run(tmp_path):
    with pytest.raises(InputError, match="holds no"):
        looks.reproduce(tmp_path / "out", genes=tmp_path)
    assert not (tmp_path / "out").exists()


def test_a_model_and_its_trees_are_drawn():
    problem = Linear()
    sampler = BOAP(problem.language, np.random.default_rng(0))
    list(islice(search(sampler, problem), 3))
    left, right = Figure().subplots(2)
    assert len(plot_model(sampler.model, 4, left).collections[-1].get_offsets()) == 4 * 5
    assert len(plot_decision_tree(sampler.model, "symbol 1", 100, right).texts) == len(
        sampler.model.tree("symbol 1")
    )
