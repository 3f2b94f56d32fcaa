import pandas as pd
from latex import assert_fit_for_a_paper

from popstat.papers.hemberg_samplers import NGRAMS, reproduce_samplers, verdicts


def results(errors, size):
    rows = [
        ("pagie", name, error + run / 1000, size)
        for name, error in zip(["gp", *NGRAMS], errors, strict=True)
        for run in range(10)
    ]
    return pd.DataFrame(rows, columns=["problem", "algorithm", "train_error", "size"])


def test_verdicts_follow_the_results():
    assert set(verdicts(results([0.2, 0.47, 0.44, 0.44], 25)).verdict) == {"reproduced"}
    assert set(verdicts(results([0.5, 0.3, 0.2, 0.3], 45)).verdict) == {"not reproduced"}
    assert verdicts(results([0.2, 0.47, 0.469, 0.44], 25)).verdict[3] == "inconclusive"


def test_the_figure_is_written(tmp_path):
    assert len(reproduce_samplers(tmp_path, runs=2, jobs=1, population=20)) == 4
    assert len(pd.read_csv(tmp_path / "hemberg-fig7b.csv")) == 8
    assert_fit_for_a_paper(tmp_path)
