import copy
import pickle
import random

import pandas as pd
import pytest
from deap import algorithms, gp, tools
from pedigrees import (
    PSET,
    Fitness,
    Individual,
    Twin,
    by_hand,
    first_generation,
    limited,
    new_toolbox,
    origins,
    plus,
    simple,
)

from evolve import InputError, parse
from popstat import Hints, Recorder
from popstat.sources import files
from popstat.sources.reading import Reading
from popstat.sources.runs import read_runs

HEIGHT = 3  # so low that staticLimit often steps in


@pytest.mark.parametrize("is_limited_later", [False, True])
@pytest.mark.parametrize("loop", [simple, plus, by_hand])
def test_the_recorded_parents_are_the_twins_and_the_run_is_the_same(loop, is_limited_later):
    books, state = Twin(HEIGHT).run(loop, first_generation(1, 40), 6), random.getstate()
    toolbox = new_toolbox(None if is_limited_later else HEIGHT)
    recorder = Recorder(toolbox=toolbox)
    if is_limited_later:
        limited(toolbox, HEIGHT)
    loop(first_generation(1, 40), toolbox, 6, recorder)
    assert random.getstate() == state
    [run] = read_runs(pickle.loads(pickle.dumps(recorder)))
    for programs, entries in zip(run.values(), books, strict=True):
        assert origins(programs) == [entry[1:] for entry in entries]
        texts = parse([entry[0] for entry in entries])
        assert list(map(programs.text, range(40))) == list(map(texts.text, range(40)))
    if not is_limited_later:
        assert [programs.survivors.all() for programs in run.values()] == [False] + [loop is plus] * 6


def test_runs_may_share_a_toolbox_and_go_to_a_folder(tmp_path):
    toolbox = new_toolbox(HEIGHT)
    recorders = Recorder(toolbox=toolbox), Recorder(toolbox=toolbox, out=tmp_path / "run")
    watched = toolbox.mate
    for recorder in recorders:
        simple(first_generation(2, 20), toolbox, 3, recorder)
    first, second = read_runs(*recorders)
    assert origins(first[3]) == origins(second[3]) and toolbox.mate is watched


def negated(tree):
    tree.insert(0, PSET.mapping["neg"])
    return tree


def started(toolbox, size=4):
    recorder, population = Recorder(toolbox=toolbox), first_generation(0, size)
    recorder.record(population)
    return recorder, population


def test_operators_may_return_new_objects_in_any_order_and_have_longer_names():
    toolbox = new_toolbox()
    toolbox.register("clone", Individual)
    toolbox.register("mate", lambda *pair: [negated(copy.deepcopy(tree)) for tree in pair[::-1]])
    toolbox.register("mutate_root", lambda tree: negated(Individual(tree)))
    recorder, (a, b, c, d) = started(toolbox)
    recorder.record([*toolbox.mate(a, b), toolbox.mutate_root(tree=c), toolbox.clone(d)])
    assert origins(recorder.generations[1]) == [
        (1, 0, "mate"),
        (0, 1, "mate"),
        (2, -1, "mutate_root"),
        (3, -1, "copy"),
    ]


def test_what_the_toolbox_did_not_make_is_not_guessed():
    recorder, population = started(new_toolbox())
    _, (migrant, *_) = started(new_toolbox(), 1)
    changed = map(negated, [Individual(population[0]), migrant, population[2]])
    recorder.record([*changed, pickle.loads(pickle.dumps(population[3]))])
    assert origins(recorder.generations[1]) == [(-1, -1, ""), (-1, -1, ""), (2, -1, ""), (3, -1, "copy")]
    assert b"evolve" not in pickle.dumps(population)


def test_a_new_random_mate_is_nobodys_child():
    toolbox = new_toolbox()
    recorder, population = started(toolbox)
    recorder.record(toolbox.mate(first_generation(5, 1)[0], population[2]))
    assert origins(recorder.generations[1]) == [(-1, -1, ""), (2, -1, "mate")]


def test_an_operator_that_calls_another_counts_once():
    toolbox = new_toolbox()
    toolbox.register("mutate_subtree", toolbox.mutate)
    toolbox.register("mutate", lambda tree: toolbox.mutate_subtree(tree))
    recorder = Recorder(toolbox=toolbox)
    simple(first_generation(0, 60), toolbox, 1, recorder)
    assert not recorder.generations[1].survivors.any()


def test_a_watched_operator_keeps_its_function_and_keywords_and_can_be_pickled():
    toolbox = new_toolbox()
    recorder, population = started(toolbox)
    assert toolbox.mutate.func is gp.mutUniform and toolbox.mutate.keywords["pset"] is PSET
    toolbox.mutate.keywords["expr"] = lambda **_: [PSET.mapping["ARG0"]]
    assert str(toolbox.mutate(Individual([PSET.mapping["pedigree_constant"]()]))[0]) == "ARG0"
    recorder.record(pickle.loads(pickle.dumps(toolbox.mate))(*population[:2]))
    assert origins(recorder.generations[1]) == [(0, 1, "mate"), (1, 0, "mate")]


def test_populations_given_by_hand_are_read_without_parents():
    """They may be every third generation, or the best of each."""
    toolbox = new_toolbox()
    recorder = Recorder(toolbox=toolbox)
    simple(first_generation(0, 20), toolbox, 3, recorder)
    first, *_, last = recorder.generations.values()
    runs = read_runs([[first, last], [first.best(5), last.best(5)]])
    assert [run[1].parents for run in runs] == [None, None]


def test_an_elite_from_a_hall_of_fame_is_a_copy():
    toolbox, fame = new_toolbox(), tools.HallOfFame(1)
    recorder, population = Recorder(toolbox=toolbox), first_generation(0, 20)
    for _ in range(5):
        for one in population:
            one.fitness.values = toolbox.evaluate(one)
        fame.update(population)
        recorder.record(population)
        population = [
            toolbox.clone(fame[0]),
            *algorithms.varAnd(toolbox.select(population, 19), toolbox, 1, 1),
        ]
    [run] = read_runs(recorder)
    for generation in range(1, 5):
        elite = run[generation].take([0])
        assert elite.operators == ["copy"] and elite.text(0) == run[generation - 1].text(elite.parents[0])


class Team(list):
    def __init__(self, trees):
        super().__init__(trees)
        self.fitness = Fitness()


def test_operators_may_be_given_one_of_several_trees():
    toolbox, trees = new_toolbox(), [gp.PrimitiveTree(one) for one in first_generation(0, 8)]
    recorder, teams = Recorder(toolbox=toolbox), [Team(trees[k : k + 2]) for k in range(0, 8, 2)]
    recorder.record(teams)
    d, c, b, a = children = list(map(toolbox.clone, teams[::-1]))
    a[1], b[1] = toolbox.mate(a[1], b[1])
    (b[1],), (c[0],) = toolbox.mutate(individual=b[1]), toolbox.mutate(individual=c[0])
    recorder.record(children)
    assert origins(recorder.generations[1]) == [
        (3, -1, "copy"),
        (2, -1, "mutate"),
        (1, 0, "mate+mutate"),
        (0, 1, "mate"),
    ]
    assert d == teams[3]


def test_a_toolbox_that_cannot_be_used_is_refused():
    for wrong, cause in [
        ({"toolbox": 3}, "DEAP toolbox"),
        ({"toolbox": new_toolbox(), "every": 5}, "every=1"),
    ]:
        with pytest.raises(InputError, match=cause):
            Recorder(**wrong)
    with pytest.raises(InputError, match="by name"):
        Recorder(new_toolbox())
    with pytest.raises(InputError, match="DEAP individuals"):
        Recorder(toolbox=new_toolbox()).record(["x"])


LOG = """generation,id,parent,donor,operator,program,error
0,10,,,,(+ x y),3
0,11,,,,(* x x),2
1,12,11,10,crossover,(* x y),1
1,13,10,,mutation,(+ x 1),4
2,14,13,,mutation,(+ 1 1),5
2,12,11,10,crossover,(* x y),1
"""
READ = [
    [(-1, -1, "initial")] * 2,
    [(1, 0, "crossover"), (0, -1, "mutation")],
    [(1, -1, "mutation"), (0, -1, "copy")],
]


def read(source, **hints):
    return [list(map(origins, run.values())) for run in read_runs(source, reading=Reading(Hints(**hints)))]


@pytest.mark.parametrize(
    "log",
    [
        LOG,
        LOG.replace("id,parent,donor,operator", "Individual ID,parent1_id,Parent 2,op"),
        LOG.replace("parent,donor", "parents").replace("11,10", '"[11, 10]"').replace("10,,m", "[10],m")
        .replace("13,,", "13,").replace(",,,,", ",[],,"),
        LOG.replace(",,,,", ",-1,None,,").replace("11,10", "11.0,010"),
        LOG.replace("2,12,11,10,crossover", "2,12,12,,elite"),
        LOG.replace(",10,", ',"1,010",').replace(",11,", ",1 011,"),
        LOG.replace(",10,", ",ind a,").replace(",11,", ",ind b,"),
    ],
)  # fmt: skip
def test_a_log_gives_parents_and_a_survivor_is_a_copy(saved, log):
    assert read(saved(log, "log.csv")) == [READ]


def test_parents_are_found_across_chunks_files_and_runs(saved, monkeypatch):
    table = pd.read_csv(saved(LOG, "log.csv"))
    assert (
        read(pd.concat([table.assign(run=run) for run in "ab"]).sort_values("generation", kind="stable"))
        == [READ] * 2
    )
    for generation, rows in table.groupby("generation"):
        folder = saved(rows.drop(columns="generation").to_csv(index=False), f"run/gen{generation}.csv").parent
    assert read(folder) == [READ]
    monkeypatch.setattr(files, "CHUNK", 120)
    assert read(saved(LOG, "log.csv")) == [READ]


def test_ids_may_start_again_in_each_generation_and_columns_may_be_named(saved):
    log = saved("gen,me,from,program\n0,0,,x\n0,1,,y\n1,0,1,(+ y y)\n1,1,1,y\n", "log.csv")
    assert read(log, id_column="me", parent_column="from")[0][1] == [(1, -1, "")] * 2
    alike = saved("gen,id,parent,program\n4,0,1,x\n4,1,0,x\n5,0,1,x\n5,1,1,x\n", "alike.csv")
    assert read(alike) == [[[(-1, -1, "")] * 2, [(1, -1, "")] * 2]]
    with pytest.raises(InputError, match="no column of ids"):
        read(log, parent_column="from")


@pytest.mark.parametrize(
    ("row", "wrong", "cause"),
    [
        ("1,13,10,", "1,13,99,", "line 5: its parent names no program of its run"),
        ("1,13,10,", "1,13,10,99", "line 5: its parent names no program"),
        ("0,11,,", "0,11,99,", "line 3: its parent names no program of its run; a blank or -1"),
        ("1,13,10,", "1,13,13,", "line 5: its parents form a cycle"),
        ("0,10,,", "0,10,14,", "line 2: its parents form a cycle"),
        ("0,11,,", "0,11,14,", "line 3: its parent is of a later generation"),
        ("1,13,10,", "1,12,10,", "line 5: another program of its generation has its id"),
    ],
)
def test_wrong_parents_are_refused_with_their_row(saved, row, wrong, cause):
    log = saved(LOG.replace(row, wrong), "log.csv")
    with pytest.raises(InputError, match=f"log.csv, {cause}"):
        read_runs(log)
    assert read_runs(log, reading=Reading(parent_column="none"))[0][1].parents is None


PROGRAMS = {"generation": [0, 0, 1, 1], "program": ["x", "y", "x", "(+ x y)"]}


@pytest.mark.parametrize(
    "columns",
    [
        {"id": 77, "parent": 70},  # of a job
        {"id": range(4), "parent": [None, None, "x", "y"]},  # as a text
        {"id": [5, 8, 140, 152], "parent": [None, None, 17, 33]},  # of programs that the log leaves out
    ],
)
def test_columns_that_only_have_the_headers_of_parents_are_left_out(columns):
    log = pd.DataFrame(PROGRAMS | columns)
    with pytest.warns(UserWarning, match="does not name programs"):
        assert read_runs(log)[0][1].parents is None
    with pytest.raises(InputError, match="row"):
        read(log, parent_column="parent")


def test_a_lone_generation_or_a_column_called_mate_gives_no_parents():
    last = pd.DataFrame({"index": [0, 1], "parent": [1, 0], "program": ["x", "y"]})
    flagged = pd.DataFrame(PROGRAMS | {"index": [0, 1, 0, 1], "mate": [0, 0, 0, 1]})
    assert read_runs(last)[0][0].parents is None and read_runs(flagged)[0][1].parents is None


def test_a_parent_that_is_named_in_several_ways_is_not_its_own_donor():
    named = {"parent": ["", "", "x", "y"], "parent_index": [-1, -1, 0, 1], "parent_id": [-1, -1, 5, 6]}
    assert read(pd.DataFrame(PROGRAMS | {"id": range(5, 9)} | named))[0][1] == [(0, -1, ""), (1, -1, "")]


def test_parents_of_an_earlier_generation_are_left_blank(saved):
    with pytest.warns(UserWarning, match="parents of 1 program are left blank"):
        assert read(saved(LOG.replace("2,14,13", "2,14,10"), "log.csv"))[0][2][0] == (-1, -1, "mutation")
