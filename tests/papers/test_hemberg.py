import pandas as pd
import pytest
from latex import assert_fit_for_a_paper

from popstat.cli import main
from popstat.papers.hemberg import _near


def test_the_reproduction_judges_every_claim(tmp_path, capsys):
    assert (
        main(["reproduce", "hemberg", "--runs=1", "--population=150", "--jobs=1", f"--out={tmp_path}"]) == 0
    )
    claims = pd.read_csv(tmp_path / "claims.csv", index_col="claim")
    first = pd.read_csv(tmp_path / "networks.csv").edges[0]
    assert float(claims.found["About 70 edges at first"]) == first
    assert len(claims) == 16 and claims.index[-1] in capsys.readouterr().out
    assert set(claims.verdict) <= {"reproduced", "partly", "not reproduced", "inconclusive"}
    assert claims.verdict["About 70 edges at first"] == _near(first, 70)
    edges = pd.read_csv(tmp_path / "edges.csv").query("generation > 20")
    joined = (edges.relation == "parent").sum() / (20 * 62)  # 20 generations, and 62 nodes with a parent
    found = claims.found["After generation 20 almost every node is joined to its parent"]
    assert float(found) == pytest.approx(joined, abs=0.005)
    limited = pd.read_csv(tmp_path / "figures/sensitivity.csv").query(
        "setting == 'max_parents' and value == '1'"
    )
    assert limited["mean"].between(1, 62).all() and len(limited) == 6
    assert_fit_for_a_paper(tmp_path)


@pytest.mark.parametrize(
    ("found", "verdict"), [(70, "reproduced"), (64, "reproduced"), (80, "partly"), (50, "not reproduced")]
)
def test_a_number_is_judged_by_its_distance_from_the_papers(found, verdict):
    assert _near(found, 70) == verdict
