"""Results of other data are never replaced, and no drawn file outlives its data."""

import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import popstat
from evolve import InputError, Language, Numeric, Scaled
from evolve.gp import GP
from popstat.cli import main
from popstat.store import Folder, OtherResults

pytestmark = pytest.mark.usefixtures("blank_images")

FIXTURES = Path(__file__).parent.parent / "fixtures"
SMALL = "--views labels --controls none --experiments 0 --jobs 1 --no-figures"
STUDY = f"study --runs 1 --population 20 --generations 1 --max-height 2 {SMALL}"
COMPARE = "compare --algorithms gp --runs 1 --population 20 --evaluations 60 --jobs 1 --no-figures"
LAWS = {"one": "(* m g)\n(+ a (* b c))\n(* p (* v v))\n", "two": "(* n g)\n(+ a (* b d))\n(* q (* v v))\n"}


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("other.txt").write_text("(+ x y)\n(* x x)\n")
    for slope, name in enumerate(LAWS, 2):
        Path(name).mkdir()
        x = np.arange(1.0, 21)
        pd.DataFrame({"x": x, "y": slope * x, "Y": x * x}).to_csv(f"{name}/data.csv", index=False)
        Path(name, "laws.txt").write_text(LAWS[name])
        Path(name, "laws.csv").write_text(f"name,formula,variables\n{name},{slope}*x*x,x:1:2\n")


def run(command):
    return main(command.split())


def contents(path):
    files = [path] if path.is_file() else path.rglob("[!.]*")
    return {file: file.read_bytes() for file in files if file.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        "fit {}/data.csv --target y --evaluations 1000",
        "learn {}/laws.txt",
        "learn {}/data.csv --target y --runs 1 --evaluations 200 --experiments 0 --algorithm gp --jobs 1",
        f"{STUDY} {{}}/data.csv --target y",
        f"analyze {{}}/laws.txt {SMALL}",
        f"{COMPARE} {{}}/data.csv --target y",
        f"{COMPARE} --formulas {{}}/laws.csv",
        "contrast {}/laws.txt other.txt --no-figures",
    ],
)
def test_other_data_gets_a_new_default_place_and_is_refused_a_named_one(command, capsys):
    assert run(command.format("one")) == 0
    (first,) = Path("results").iterdir()
    before = contents(first)
    for _ in range(2):
        assert run(command.format("two")) == 0
        (second,) = set(Path("results").iterdir()) - {first}
        assert f"Results are in {second}," in capsys.readouterr().out and ".2" in second.suffixes
    assert run(f"{command.format('two')} --out {first}") == 2
    assert f"{first} holds" in capsys.readouterr().err and contents(first) == before

    first.unlink() if first.is_file() else shutil.rmtree(first)
    assert run(command.format("two")) == 0 and list(Path("results").iterdir()) == [second]


def line(slope, functions=None):
    x = np.arange(1.0, 21)
    return Numeric("data", Language.of(functions or {"+": 2, "*": 2}, ["x"]), ({"x": x}, slope * x + 0.5))


def compared(*problems, **options):
    sizes = {"runs": 1, "population": 20, "evaluations": 60, "jobs": 1, "figures": False}
    return popstat.compare(*problems, algorithms="gp", out="out", **sizes | options)


def as_released(folder):
    path = Path(folder, "manifest.json")
    manifest = json.loads(path.read_text())
    del manifest["data"]
    path.write_text(json.dumps(manifest))


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "options"),
    [
        ([line(2)], [line(37)], {}),
        ([line(2), "pagie"], [line(37), "pagie"], {}),
        (["one/data.csv"], ["two/data.csv"], {"target": "y"}),
        (["one/data.csv"], ["two/data.csv"], {"target": "y", "hints": popstat.Hints(scaling="linear")}),
        ([Scaled(line(2), "power")], [Scaled(line(37), "power")], {}),
        ([Scaled(line(2, {"-": 2}))], [Scaled(line(37, {"-": 2}))], {}),
        ([line(2)], ["pagie"], {}),
        (["parity"], ["pagie"], {}),
    ],
)
def test_a_comparison_takes_more_of_its_own_data_and_no_other(first, second, options, is_released):
    compared(*first, **options)
    if is_released:
        as_released("out")
    before = contents(Path("out"))
    with pytest.raises(OtherResults, match=r"other data|other errors|lacks its problem"):
        compared(*second, **options)
    assert contents(Path("out")) == before
    assert len(compared(*first, "quartic", runs=2, **options).results) == 2 * len(first) + 2


@pytest.mark.filterwarnings("ignore:the tables in")
@pytest.mark.parametrize("scalings", [("power", "linear"), ("linear", "power")])
def test_a_released_comparison_knows_its_data_under_another_scaling(scalings):
    first, second = (Scaled(line(2), scaling) for scaling in scalings)
    compared(first, runs=2)
    as_released("out")
    assert len(compared(second).results) == 1


@pytest.mark.filterwarnings("ignore:the tables in")
def test_a_released_comparison_grows():
    shutil.copytree(FIXTURES / "format2/comparison", "out")
    grown = compared("pagie", "quartic", "parity", population=100, evaluations=2000)
    assert grown.problems == ["pagie", "quartic", "parity"]


def test_a_default_folder_that_is_in_use_for_other_results_is_passed_by():
    with Folder("results/study-pagie").claim("fit", {}):
        assert run(STUDY) == 0
    assert popstat.load("results/study-pagie.2").runs == 1


@pytest.mark.parametrize("text", ['{"name": "my site"}', '{"format": 99}', "{"])
def test_a_default_folder_with_someone_elses_manifest_is_passed_by(text):
    theirs = Path("results/fit-data")
    theirs.mkdir(parents=True)
    (theirs / "manifest.json").write_text(text)
    assert run("fit one/data.csv --target y --evaluations 1000") == 0
    assert Path("results/fit-data.2/model.json").exists()
    assert contents(theirs) == {theirs / "manifest.json": text.encode()}


def test_a_contrast_takes_more_runs_of_the_same_set_ups():
    options = {"population": 20, "generations": 1, "views": "labels", "controls": "none", "experiments": 0}
    for runs in 1, 2:
        setups = {name: popstat.study(runs=runs, seed=k, jobs=1, **options) for k, name in enumerate("ab")}
        assert popstat.contrast(setups, out="out", figures=False).measures.run.nunique() == runs


@pytest.mark.parametrize(("runs", "tournament"), [(1, 2), (2, 7)])
def test_a_contrast_keeps_its_folder_from_fewer_runs_and_from_a_sampler_of_the_same_name(runs, tournament):
    def study(runs, tournament):
        class Mine(GP):
            def __init__(self, language, rng, population=20):
                super().__init__(language, rng, population, tournament=tournament)

        options = {
            "population": 20,
            "generations": 1,
            "views": "labels",
            "controls": "none",
            "experiments": 0,
        }
        return popstat.study(algorithm=Mine, runs=runs, jobs=1, **options)

    first = study(2, 2)
    popstat.contrast({"a": first, "b": first}, out="out", figures=False)
    before = contents(Path("out"))
    with pytest.raises(OtherResults, match="its set-up b has other runs"):
        popstat.contrast({"a": first, "b": study(runs, tournament)}, out="out", figures=False)
    assert contents(Path("out")) == before


def with_role(path):
    fields = json.loads(path.read_text())
    fields["prior"]["roles"] = {"times": fields["prior"]["functions"][0]}
    path.write_text(json.dumps(fields))
    return fields["prior"]["roles"]


def test_learn_keeps_an_edited_profile_though_the_command_is_the_same():
    path = Path("results/learn-laws.json")
    assert run("learn one/laws.txt") == 0
    assert popstat.learn("one/laws.txt", out=path, context="parent") == popstat.Profile.load(path)
    roles = with_role(path)
    assert run("learn one/laws.txt") == 0 and Path("results/learn-laws.2.json").exists()
    for out in path, "one/data.csv", "one":
        with pytest.raises(OtherResults):
            popstat.learn("one/laws.txt", out=out)
    assert popstat.Profile.load(path).prior.stated == roles


def test_a_failing_write_leaves_the_old_profile(monkeypatch):
    def fsync(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    assert run("learn one/laws.txt --out p.json") == 0
    before = contents(Path())
    monkeypatch.setattr(os, "fsync", fsync)
    assert run("learn one/laws.txt --out p.json --roles m=mass") == 1 and contents(Path()) == before


def test_a_redrawn_study_keeps_typed_roles_and_drops_figures_that_it_has_no_data_for():
    shutil.copytree(FIXTURES / "format2/study", "out")
    roles = with_role(Path("out/profile.json"))
    Path("out/figures").mkdir()
    stale, own = (
        [Path("out", name) for name in names.split()]
        for names in ("figures/networks_shape.pdf groups.tex", "figures/blocks.eps paper.tex")
    )
    for path in stale + own:
        path.write_text("old")
    assert run("report out") == 0
    assert popstat.Profile.load("out/profile.json").prior.stated == roles
    assert [path for path in stale + own if path.exists()] == own

    Path("out/profile.json").write_text("{ half an edit")
    with pytest.warns(UserWarning, match="left as it is"):
        popstat.redraw("out", figures=False)
    assert Path("out/profile.json").read_text() == "{ half an edit"

    # Figures that are not drawn again last as long as the tables that they show.
    assert Path("out/report.html").exists() and Path("out/figures/edges.pdf").exists()
    with pytest.warns(UserWarning, match="left as it is"):
        popstat.redraw("out", experiments=2000, figures=False)
    assert {*Path("out/figures").iterdir(), *Path("out").glob("*.tex"), *Path("out").glob("*.html")} == set(
        own
    )


@pytest.mark.filterwarnings("ignore:the tables in")
def test_a_smaller_comparison_leaves_the_files_of_a_fresh_one_and_the_users_own():
    def files(*problems, algorithms="gp", figures=True):
        options = {"runs": 2, "population": 20, "evaluations": 60, "jobs": 1, "out": "out"}
        popstat.compare(*problems, algorithms=algorithms, figures=figures, **options)
        return {
            path.relative_to("out").as_posix() for path in contents(Path("out")) if "runs" not in path.parts
        }

    fresh = files("quartic")
    assert files("quartic", figures=False) == fresh
    assert {"ranks.tex", "figures/2-quartic.pdf"} < files("pagie", "quartic", algorithms="gp,gp-elite")
    own = {"figures/1-mine.png", "figures/ranks.eps", "ioh/IOHprofiler_f1_a1.bak", "paper.tex"}
    for name in own | {"tests.tex"}:
        Path("out", name).write_text("old")
    assert files("quartic") == fresh | own
    drawn = {name for name in fresh if name.startswith(("figures", "report"))}
    assert files("pagie", figures=False) == fresh - drawn | own


@pytest.mark.parametrize(
    "command",
    [
        "fit one/data.csv --target y --seconds 0",
        f"{STUDY} --commutative nothing",
        f"analyze one/laws.txt {SMALL} --commutative nothing",
        "contrast a=one/laws.txt b=two/laws.txt --commutative nothing",
        f"{COMPARE} pagie --algorithms gp:nothing=1",
        "learn one/laws.txt --runs 0",
        "reproduce looks --runs 0",
        "reproduce hemberg --seed -1",
    ],
)
def test_a_wrong_option_leaves_nothing_behind(command):
    assert run(f"{command} --out out") == 2 and not Path("out").exists()


def test_a_place_that_cannot_be_written_is_refused_before_the_runs():
    with pytest.raises(NotADirectoryError):
        popstat.learn("pagie", out="one/data.csv/p.json", algorithm=lambda *_: pytest.fail("it ran"))
    with pytest.raises(InputError, match="is a file"):
        popstat.study(out="one/data.csv")


def test_a_reproduction_with_another_seed_gets_another_folder(monkeypatch):
    def stop(_, folder):
        folder.write("looks-table4.1.csv", "")
        raise KeyboardInterrupt

    monkeypatch.setattr("popstat.papers.looks._linear", stop)
    assert [run(f"reproduce looks --seed {seed}") for seed in (0, 1, 1, 0)] == [130] * 4
    assert {path.name for path in Path("results").iterdir()} == {"reproduce-looks", "reproduce-looks.2"}
    assert run("reproduce looks --seed 1 --out results/reproduce-looks") == 2
