import base64
import gzip
import json
import re
import shlex
from html import unescape

import numpy as np
import pandas as pd
import pytest
from told import on_screen

import popstat
from evolve import parse
from popstat import curves
from popstat.cli import main
from popstat.report import packing
from popstat.report.repeat import command


def page_of(result):
    return (result.folder.path / "report.html").read_text(encoding="utf-8")


def test_the_report_gives_the_answer_first_and_says_what_it_cannot_test(planted):
    page = unescape(re.sub("</?code>", "", page_of(planted)))
    order = [
        "Problem: not given",
        "There is no diagnosis",
        'id="blocks"',
        "Which nodes interact cannot be tested",
        'id="figures-verdicts"',
        "Tree shape alone",
    ]
    order += ['id="figures-networks_raw"', 'type="range"', "pgmpy 1."]
    assert sorted(order, key=page.index) == order
    assert "cannot be tested" in planted.headline


def test_names_stay_text_everywhere(planted, rewarded):
    explanation = planted.explain()
    for html in [
        page_of(rewarded),
        rewarded._repr_html_(),
        explanation._repr_html_(),
        planted.population().best(1)._repr_html_() + planted.population()._repr_html_(),
    ]:
        assert "&lt;img/src=x&gt;$" in html
        assert "<img/src" not in html
    [svg] = re.findall('base64,([^"]*)', explanation._repr_html_())
    assert "img/src=x&gt;$</text>" in base64.b64decode(svg).decode()


@pytest.mark.parametrize(("is_shuffled", "experiments"), [(False, 0), (True, 0), (True, 15_000)])
def test_a_search_on_shuffled_targets_is_said_to_make_little_progress(is_shuffled, experiments):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 5, (300, 3)), columns=list("abc")).eval("y = a * b + c + sin(a)")
    if is_shuffled:
        table["y"] = rng.permutation(table.y)
    sizes = {"runs": 3, "population": 200, "generations": 6, "experiments": experiments}
    study = popstat.study(table, target="y", views="local", controls="none", jobs=1, **sizes)
    assert ("little progress" in on_screen(study)) == is_shuffled


def test_a_band_stops_at_zero(planted):
    assert curves.connections(planted, "raw").low.min() == 0


def test_an_explorer_with_too_little_room_keeps_every_run_and_fewer_generations(monkeypatch):
    study = popstat.analyze(
        *[dict.fromkeys(range(6), parse(["x"]))] * 2, views="raw", controls="none", jobs=1
    )

    def generations():
        texts = [base64.b64decode(run["networks"]) for run in packing.pack_runs(study, range(2))]
        return [json.loads(gzip.decompress(text))["generations"] for text in texts]

    assert generations() == [list(range(6))] * 3
    monkeypatch.setattr(packing, "NETWORK_BYTES", 100)
    assert generations() == [[0, 5]] * 3


def test_objects_show_themselves(planted):
    assert "Which nodes interact cannot be tested" in unescape(planted._repr_html_())
    assert "sibling (" in planted.profile._repr_html_()
    assert "1 edge on 7 nodes" in planted.network(view="labels")._repr_html_()
    assert "<td>sibling</td>" in planted.network(view="local")._repr_html_()
    assert "3 programs, of which 2 are distinct" in parse(["x", "f(x)", "x"])._repr_html_()
    assert "0 programs" in parse([])._repr_html_()


@pytest.mark.parametrize(
    "typed",
    [
        "study {table} --target y --ignore id --functions=-,* --generations 1 --views local --controls none "
        "--experiments 2000",
        "compare {table} --target y --ignore id --algorithms gp:tournament=2,ofgp --evaluations 60",
        "compare {table} --target y --ignore id --algorithms gp --evaluations 600 --stop-at-success",
    ],
)
@pytest.mark.usefixtures("blank_images")
def test_the_stated_command_repeats_the_results(typed, tmp_path):
    table, first = tmp_path / "my $table.csv", tmp_path / "first"
    table.write_text("id,<b>x,y\n" + "".join(f"no{k},{k},{k * k}\n" for k in range(9)))
    words = [word.format(table=table) for word in typed.split()]
    assert main([*words, "--population=30", "--runs=1", "--seed=3", "--jobs=1", f"--out={first}"]) == 0
    result = popstat.load(first)
    assert "my $table" in page_of(result)
    assert "my $table" in result._repr_html_()
    _, *stated = shlex.split(command(result.folder.manifest))
    assert main([*stated, "--jobs=1", "--no-figures", f"--out={tmp_path / 'again'}"]) == 0
    again = popstat.load(tmp_path / "again")
    assert again.folder.manifest == result.folder.manifest
    table = "generations" if typed.startswith("study") else "curves"
    assert len(getattr(result, table)) and getattr(again, table).equals(getattr(result, table))
