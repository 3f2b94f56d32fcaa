import random
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pedigrees import PSET, first_generation, new_toolbox, plus, simple
from told import told

import popstat
from evolve import InputError, parse
from evolve.programs.printing import fold
from popstat.evidence import ancestry
from popstat.evidence.origins import origins, subtree_origins
from popstat.sources.runs import read_runs

QUICK = {"views": "local", "controls": "none", "jobs": 1, "max_parents": 0}
COLUMNS = ["generation", "index", "program", "error", "parent", "donor", "operator"]
ROWS = [
    (0, 0, "(+ x y)", 10, None, None, "initial"),
    (0, 1, "(* (sin x) y)", 12, None, None, "initial"),
    (0, 2, "(cos (- y y))", 8, None, None, "initial"),  # it has (- y y), but is no ancestor
    (1, 0, "(+ (sin x) y)", 7, 0, 1, "mate"),
    (1, 1, "(* (sin x) (- y y))", np.inf, 1, None, "mutate"),
    (1, 2, "(cos y)", 8, 2, None, "mutate"),
    (2, 0, "(+ (sin x) y)", 7, 0, None, "copy"),
    (2, 1, "(+ (sin x) (- y y))", 9, 0, 1, "mate"),
    (2, 2, "(+ x y)", 10, 0, None, "mutate"),
    (3, 0, "(+ x x)", 11, 2, None, "mutate"),
    (3, 1, "(+ (sin x) (cos (- y y)))", 6, 1, None, "mutate"),
]


@pytest.fixture(scope="module")
def study():
    return popstat.analyze(pd.DataFrame(ROWS, columns=COLUMNS), **QUICK)


def test_the_programs_are_those_of_the_log(study):
    table = study.programs
    assert list(table) == ["run", *COLUMNS[:3], "size", "height", *COLUMNS[3:]]
    assert table[COLUMNS].to_numpy(object, na_value=None).tolist() == list(map(list, ROWS))
    assert popstat.analyze(table, **QUICK).programs.equals(table)


def test_operators_and_lineages_as_worked_by_hand(study):
    assert study.operators.to_numpy().tolist() == [
        ["mutate", 5, 0.2, 0.2, 0.6, 0.25, False],
        ["mate", 2, 0.5, 0, 0.5, 0.75, False],
        ["copy", 1, 0, 1, 0, 0, False],
    ]
    assert study.lineages.to_numpy().tolist() == [[0, 1, 2]]
    assert "Crossover made 25% of the children, and 75% of the progress" in told(study)
    assert "one ancestor, by generation 2." in told(study)


def test_the_ancestry_and_its_parts_as_worked_by_hand(study):
    graph = study.ancestry(0)
    assert set(graph) == {(3, 1), (2, 1), (1, 0), (1, 1), (0, 0), (0, 1)} and nx.is_directed_acyclic_graph(
        graph
    )
    assert dict(graph.pred[2, 1]) == {(1, 0): {"role": "parent"}, (1, 1): {"role": "donor"}}
    assert graph.nodes[1, 0] == {"program": "(+ (sin x) y)", "size": 4, "error": 7, "operator": "mate"}
    assert study.origins(0)[["part", "text", "generation", "index", "operator"]].to_numpy().tolist() == [
        ["A", "(sin x)", 0, 1, "initial"],
        ["B", "(- y y)", 1, 1, "mutate"],
        ["C", "(+ A (cos B))", 3, 1, "mutate"],
    ]


def test_the_report_has_the_figure_and_the_tables(tmp_path):
    from popstat.report.gallery import _StudyFigures

    study = popstat.analyze(pd.DataFrame(ROWS, columns=COLUMNS), out=tmp_path, figures=False, **QUICK)
    assert (tmp_path / "operators.csv").exists() and not (tmp_path / "programs.csv").exists()
    table, chart = _StudyFigures(study).available()["ancestry"]()
    svg = chart.drawing(table).images()["svg"].decode()
    assert "(+ A (cos B))" in svg and "3 nodes, made by mutation in generation 1" in svg


def test_without_parents_a_study_says_how_to_record_them():
    study = popstat.analyze(pd.DataFrame(ROWS, columns=COLUMNS)[COLUMNS[:4]], **QUICK)
    assert study.programs[["parent", "donor", "operator"]].isna().all(axis=None)
    with pytest.raises(InputError, match="toolbox=toolbox"):
        study.ancestry(0)
    for name in ("operators", "lineages"):
        with pytest.warns(UserWarning, match="toolbox=toolbox"):
            assert getattr(study, name).empty


def test_no_takeover_is_claimed_only_if_every_run_s_lines_are_known():
    log = pd.DataFrame(ROWS[:6], columns=COLUMNS)
    assert "No single ancestor" in told(popstat.analyze(log, **QUICK))
    assert "No single ancestor" not in told(popstat.analyze([log, log[COLUMNS[:4]]], **QUICK))


def test_a_parent_outside_the_generation_before_is_refused():
    recorder = popstat.Recorder()
    recorder.record(parse(["x", "y"]))
    recorder.record(replace(parse(["x", "y"]), parents=np.array([1, 2])))
    with pytest.raises(InputError, match="program 1 of generation 1 has the parent 2"):
        popstat.analyze(recorder, **QUICK)


def recorded(loop, toolbox, size=60, generations=8):
    recorder = popstat.Recorder(toolbox=toolbox)
    loop(first_generation(3, size), toolbox, generations, recorder)
    return read_runs(recorder)[0]


def test_operators_whose_effects_are_planted():
    """The error is minus the size. Mutation adds a node three times in ten, and crossover changes nothing."""

    def grow(tree):
        if random.random() < 0.3:
            tree.insert(0, PSET.mapping["neg"])
        return (tree,)

    toolbox = new_toolbox()
    toolbox.register("evaluate", lambda tree: (-len(tree),))
    toolbox.register("mate", lambda *pair: pair)
    toolbox.register("mutate", grow)
    runs = (recorded(loop, toolbox, 300) for loop in (simple, plus))
    seen, survived = (
        ancestry.operator_table([ancestry.children(run)], [ancestry.gains(run)]).set_index("operator")
        for run in runs
    )
    assert seen.better["mutate"] == pytest.approx(0.3, abs=0.06) and not seen.worse.any()
    assert seen.same["mate"] == 1 and seen.gains[["mutate", "mate+mutate"]].sum() == pytest.approx(1)
    assert survived.better["mutate"] > 0.4 and survived.survivors_only.all() and not seen.survivors_only.any()


def subtrees(programs, index):
    """As texts, in prefix order."""

    def combine(label, below):
        return [f"({label} {' '.join(own[0] for own in below)})", *(text for own in below for text in own)]

    return fold(programs.nodes(index), combine)


def test_each_subtree_arose_where_a_plain_walk_finds():
    run = dict(recorded(simple, new_toolbox(6), generations=12))

    def earliest(text, generation, index):
        programs = run[generation]
        sources = {programs.parents[index], programs.donors[index]} - {-1}
        holders = [source for source in sources if text in subtrees(run[generation - 1], source)]
        return min(
            (earliest(text, generation - 1, source) for source in holders), default=(generation, index)
        )

    best = ancestry.best_index(run[12])
    expected = [earliest(text, 12, best) for text in subtrees(run[12], best)]
    found = subtree_origins(run)
    assert list(zip(found.generation, found["index"], strict=True)) == expected and len(set(expected)) > 3
    whole = ""
    for part in origins(run)[::-1].itertuples():
        whole = whole.replace(part.part, part.text.replace("ARG0", "x")) or part.text.replace("ARG0", "x")
    assert whole == run[12].text(best).replace("ARG0", "x")


def test_a_line_that_is_not_known_gives_no_ancestor():
    run = {0: parse(["x", "y"]), 1: replace(parse(["x", "y"]), parents=np.array([0, -1]))}
    assert np.isnan(ancestry.one_ancestor(ancestry.founders(run)))
