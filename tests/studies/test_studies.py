import json
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from latex import assert_fit_for_a_paper
from trees import MIXED

import popstat
from evolve import InputError, Numeric, parse
from popstat.cli import main
from popstat.evidence.excess import excess
from popstat.results.study import TABLES
from popstat.results.typeset_study import network_limits
from popstat.store.drawn import drawn_files

SMALL = {"runs": 2, "population": 200, "generations": 2, "max_height": 3, "jobs": 1}
QUICK = SMALL | {"views": "raw", "controls": "none", "experiments": 0, "figures": False}
PROGRAMS = [f"(+ (* x {a}) (- {b} {c}))" for a in "xyz" for b in "xyz" for c in ("1.0", "0.1")]


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return popstat.study(out=tmp_path_factory.mktemp("full"), experiments=20_000, **SMALL)


def test_the_folder_holds_tables_figures_and_a_profile(full):
    path = full.folder.path
    for name in TABLES:
        assert len(pd.read_csv(path / f"{name}.csv")) == len(getattr(full, name))
        assert len(getattr(full, name)) or name in ("blocks", "block_shares", "groups", "dependency_edges")
    for name in ("findings", "edges", "relations", "best_error", "connections", "consensus", "networks_raw"):
        assert {file.suffix for file in path.glob(f"figures/{name}.*")} == {".png", ".pdf", ".svg", ".csv"}
    assert {f"figures/{file.name}" for file in path.glob("figures/*")} <= set(drawn_files(path, "study"))
    assert type(full.profile) is popstat.Profile
    assert popstat.Profile.load(path / "profile.json") == full.profile
    pd.testing.assert_frame_equal(popstat.load(path).edges, full.edges)
    assert_fit_for_a_paper(path)


def test_the_tables_agree_with_each_other_and_with_the_populations(full):
    keys = ["run", "generation", "view"]
    totals = full.networks.set_index(keys).edges.sort_index()
    assert full.relations.groupby(keys)["count"].sum().equals(totals)
    assert full.edges.groupby(keys).size().equals(totals[totals > 0])
    possible = full.relations.query("view == 'raw'").groupby("relation").possible.first()
    assert (possible["parent"], possible["sibling"], possible.sum()) == (14, 7, 15 * 14 // 2)
    programs, row = full.population(1, 2), full.generations.iloc[-1]
    assert (row.best_error, row.mean_size, row.distinct) == (
        programs.errors.min(),
        programs.sizes.mean(),
        len(programs.distinct()),
    )
    graph = full.network(1, 2, "raw")
    assert (
        nx.is_directed_acyclic_graph(graph) and len(graph.edges) == totals[1, 2, "raw"] and len(graph) == 15
    )
    assert set(full.edges.confidence) == {0.5, 1.0}


def test_excess_is_the_paired_difference_with_its_t_interval(full):
    chosen = "view == 'raw' and relation == 'parent' and generation > 0"
    data = full.relations.query(chosen).groupby("run")["count"].mean()
    gaps = data - full.controls.query(f"{chosen} and control == 'shuffle'").groupby("run")["count"].mean()
    row = full.excess.set_index(["view", "relation", "measure", "control"]).loc[
        "raw", "parent", "edges", "shuffle"
    ]
    assert (row["mean"], row.excess) == pytest.approx((data.mean(), gaps.mean()))
    assert row.excess_high == pytest.approx(gaps.mean() + 12.7062 * gaps.sem(), abs=1e-3)


def test_controls_start_alike_and_shuffling_leaves_shapes_alone(full):
    def counts(table, query):
        return table.query(query)["count"].tolist()

    assert counts(full.controls, "view == 'shape' and control == 'shuffle'") == counts(
        full.relations, "view == 'shape'"
    )
    assert counts(full.controls, "generation == 0 and control == 'hash'") == counts(
        full.relations, "generation == 0"
    )
    distinct = {
        source: full.census(source).query("generation == 2").distinct.mean() for source in ("random", "hash")
    }
    assert distinct["hash"] < distinct["random"]


def test_jobs_hash_seed_and_other_views_change_nothing(full, tmp_path):
    options = "--runs 2 --population 200 --generations 2 --max-height 3 --views raw --controls none --jobs 2"
    options += " --experiments 20000 --no-figures"
    command = [sys.executable, "-m", "popstat", "study", *options.split(), "--out", tmp_path]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONHASHSEED": "7"}, capture_output=True, text=True, check=True
    )
    assert not {"figures", "report.html"} & {path.name for path in tmp_path.iterdir()}
    assert done.stdout.startswith(popstat.load(tmp_path).summary())
    pd.testing.assert_frame_equal(
        popstat.load(tmp_path).edges, full.edges.query("view == 'raw'").reset_index(drop=True)
    )
    assert (
        tmp_path / "controls.csv"
    ).read_text() == "run,generation,view,control,relation,count,possible,bits\n"


@pytest.mark.parametrize(
    "options", [{"learner": "hill-climb"}, {"learner": "ges", "score": "bic"}, {"score": "k2"}]
)
def test_other_learners_and_scores_keep_the_parent_limit(options):
    result = popstat.study(**QUICK | {"runs": 1, "generations": 0, "max_parents": 1} | options)
    network = result.network()
    assert len(network.edges) == len(result.edges) > 5
    assert max(parents for _, parents in network.in_degree) == 1


@pytest.mark.parametrize("view", ["raw", "labels"])
def test_a_network_points_the_way_that_it_was_learned(view):
    result = popstat.study(**QUICK | {"runs": 1, "views": view, "score": "k2", "max_parents": 2})
    (file,) = result.folder.path.glob(f"analyses/{view}-*/data/*")
    stored, names = result.folder.read_record(str(file))["edges"], result.positions.names
    learned = {(names[source], names[target]) for generation, source, target, *_ in stored if generation == 2}
    assert set(result.network(generation=2).edges) == learned
    assert view == "labels" or any(names.index(source) > names.index(target) for source, target in learned)


def test_real_trees_are_capped_and_their_coverage_is_reported():
    x, y = np.random.default_rng(0).normal(size=(2, 10))
    problem = Numeric("wide", MIXED, ({"x": x, "y": y}, x * y))
    result = popstat.study(
        problem, **QUICK | {"max_height": 17, "generations": 1, "max_positions": 20, "top": 0.5}
    )
    fittest = result.population(1, 1).best(100)
    covered = (result.positions.flatten(fittest) >= 0).sum() / fittest.sizes.sum()
    assert len(result.positions) == 20 and result.networks.coverage.iloc[-1] == pytest.approx(covered)
    assert set(result.networks.rows) == {100} and "most occupied positions cover" in network_limits(result)


@pytest.mark.parametrize(("programs", "figures"), [(["x"], True), (["(+ x y)"] * 50, False)])
def test_too_little_variety_gives_an_empty_network_and_the_reason(programs, figures, tmp_path):
    result = popstat.analyze(programs, out=tmp_path, figures=figures, jobs=1)
    assert result.edges.empty and "fewer than 10 distinct programs" in network_limits(result)
    assert (tmp_path / "edges.csv").read_text().startswith("run,generation,view,source,target,relation")


def test_a_file_of_programs_with_a_bootstrap(tmp_path):
    path = tmp_path / "programs.txt"
    path.write_text(
        "\n".join(f"(+ (* {a} {a}) (- {b} {c}))" for a in "xyz" for b in "uvwxyz" for c in "uvwxyz")
    )
    result = popstat.analyze(path, views="raw,labels", bootstrap=5, jobs=1)
    for _, edges in result.edges.groupby("view"):
        (edge,) = edges.itertuples()
        assert (edge.relation, edge.bootstrap, edge.bits) == ("sibling", 1, pytest.approx(np.log2(3)))


def test_a_few_numbers_are_terminals_and_many_are_pooled():
    def names(programs, **options):
        return {
            name
            for name, _ in popstat.analyze(programs, views="raw", jobs=1, **options)
            .population()
            .language.symbols
        }

    many = [f"(+ x {n / 7})" for n in range(30)]
    assert {"0.1", "1.0"} < names(PROGRAMS) and "<constant>" in names(PROGRAMS, constants="pooled")
    assert names(many) == {"+", "x", "<constant>"} and len(names(many, constants="distinct")) == 32


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("study pagi", "did you mean pagie"),
        ("study --runs 0", "runs must be"),
        ("study --views raw,lables", "did you mean labels"),
        ("study --controls none,hash", "unknown control 'none'"),
        ("study --top 1.5", "top must be"),
        ("study --ess nan", "ess must be"),
        ("study --max-positions 100000", "limit of 512"),
        ("study --population 100000000", "table cells"),
        ("study --learner ges --score k2", "not k2"),
        ("study --operators swap", "unknown operators"),
        ("study --algorithm gp:tornament=3", "did you mean tournament"),
        ("study --algorithm gp:population=20 --population 50", "given twice"),
        ("study --algorithm evolve.gp", "not a sampler"),
        ("analyze nowhere.txt", "nowhere.txt"),
        ("analyze nowhere.txt --controls hash", "only `shuffle`"),
        ("reproduce koza", "unknown paper"),
    ],
)
def test_a_wrong_option_gets_one_line_before_any_work(words, cause, tmp_path, capsys):
    assert main([*words.split(), "--out", str(tmp_path / "out")]) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line and not (tmp_path / "out").exists()


@pytest.mark.usefixtures("blank_images")
def test_another_study_or_other_files_are_left_alone(full, tmp_path):
    with pytest.raises(InputError, match=r"another study \(seed is 0 there, not 1\)"):
        popstat.study(out=full.folder.path, seed=1, **SMALL)
    with pytest.raises(InputError, match="another study"):
        popstat.analyze(PROGRAMS, out=full.folder.path)
    (tmp_path / "edges.csv").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        popstat.study(out=tmp_path, **QUICK)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 99}, "newer popstat"),
        ({"context": ["aunt"]}, "damaged: unknown relative 'aunt'"),
        ({"bits": {}}, "has no 'parent'"),
        ({"mean_size": "big"}, "damaged: mean_size"),
        ({"control_bits": {"hash": {}}}, "has no 'parent'"),
        ({"sizes": {}}, "no sizes"),
        ({"sizes": [3]}, "damaged"),
    ],
)
def test_a_damaged_profile_is_refused(full, tmp_path, change, cause):
    path = tmp_path / "profile.json"
    path.write_text(json.dumps(json.loads(full.profile.to_json()) | change))
    with pytest.raises(InputError, match=cause):
        popstat.Profile.load(path)


def test_an_option_left_out_makes_another_study_but_a_default_spelt_out_does_not(tmp_path):
    popstat.study(out=tmp_path, operators="point", **QUICK)
    with pytest.raises(InputError, match="operators is point there, not standard"):
        popstat.study(out=tmp_path, **QUICK)
    assert popstat.study(out=tmp_path, operators="point", max_size=10_000, **QUICK).runs == 2


def test_an_analysis_takes_more_runs_but_not_others(tmp_path):
    popstat.analyze(PROGRAMS, out=tmp_path, jobs=1, figures=False)
    assert popstat.analyze({0: PROGRAMS}, {0: PROGRAMS[1:]}, out=tmp_path, jobs=1, figures=False).runs == 2
    with pytest.raises(InputError, match="other populations"):
        popstat.analyze(PROGRAMS[1:], out=tmp_path, jobs=1)


def test_gaps_that_tie_by_luck_are_no_finding():
    rows = {"run": [0, 1], "generation": 0, "view": "raw", "relation": "other", "bits": [0.1, 0.2]}
    data, control = pd.DataFrame(rows | {"count": 5}), pd.DataFrame(rows | {"count": 4, "control": "shuffle"})
    assert not excess([data], [control]).exceeds.any()


def test_a_generation_of_failures_gives_empty_networks():
    programs = parse(PROGRAMS)
    result = popstat.analyze({0: programs, 1: programs.of(programs.language, [], [0] * 20)}, jobs=1)
    assert result.networks.query("generation == 1").edges.tolist() == [0] * 4


def test_random_selection_keeps_an_elitist_sampler_varied():
    result = popstat.study(algorithm="ofgp-elite", **QUICK | {"controls": "random", "generations": 3})
    assert result.census("random").distinct.min() > 50
