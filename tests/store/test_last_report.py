"""A report is made again only where something has changed, and is then what a fresh one would be."""

import shutil

import matplotlib
import pytest

import popstat
from popstat.report.drawings import Drawing
from popstat.results import last_report

OPTIONS = {"algorithms": "gp,ofgp", "runs": 2, "evaluations": 100, "population": 20, "jobs": 1}


@pytest.fixture
def drawn(monkeypatch, capsys):
    """How many figures each call drew. The images are stand-ins that differ as the tables do."""

    def images(drawing, settings):
        print("drawn")  # a list that grew would change the fingerprints of later figures
        svg = f'<svg viewBox="0 0 9 9">{drawing.table.drop(columns="seconds", errors="ignore").size}</svg>'
        return dict.fromkeys(("pdf", "svg", "png"), svg.encode())

    monkeypatch.setattr(Drawing, "images", images)

    def count(call, *arguments, **options):
        capsys.readouterr()
        call(*arguments, **options)
        return capsys.readouterr().out.count("drawn")

    return count


@pytest.fixture
def out(tmp_path, drawn):
    assert drawn(popstat.compare, "quartic", out=tmp_path / "out", **OPTIONS) == 3
    return tmp_path / "out"


def times(folder):
    return {file: file.stat().st_mtime_ns for file in folder.rglob("[!.]*") if file.is_file()}


def test_nothing_is_written_while_nothing_has_changed(out, drawn):
    before, summary = times(out), popstat.load(out)._summary()
    assert popstat.compare("quartic", out=out, **OPTIONS).summary() == summary
    assert popstat.redraw(out, figures=False).summary() == popstat.redraw(out).summary() == summary
    assert times(out) == before


@pytest.mark.parametrize(
    ("name", "figures"),
    [("results.csv", 0), ("report.html", 0), ("figures/1-quartic.svg", 1), ("figures/1-quartic-runs.csv", 1)],
)
@pytest.mark.parametrize("harm", [lambda file: file.unlink(), lambda file: file.write_text("<script>")])
def test_a_file_that_was_lost_or_edited_comes_back_alone(out, drawn, name, figures, harm):
    content = (out / name).read_bytes()
    harm(out / name)
    assert drawn(popstat.redraw, out, jobs=1) == figures
    assert (out / name).read_bytes() == content


def test_only_figures_whose_data_changed_are_drawn(out, drawn):
    assert drawn(popstat.compare, "quartic", "pagie", out=out, **OPTIONS) == 3 + 3  # Pagie's and the league's
    earlier = popstat.load(out)
    assert drawn(popstat.compare, "quartic", "pagie", out=out, **OPTIONS | {"runs": 3}) >= 5
    assert "had 2 runs" in earlier.summary() and "had 3 runs" in popstat.load(out).summary()


def test_tables_alone_do_not_pass_for_a_report_or_outdate_its_figures(out, drawn):
    (out / "results.csv").touch()
    popstat.redraw(out, figures=False)
    assert drawn(popstat.redraw, out, jobs=1) == 0
    popstat.compare("quartic", out=out, figures=False, **OPTIONS | {"runs": 3})
    assert not (out / "report.html").exists()
    assert drawn(popstat.redraw, out, jobs=1) == 3


def test_other_code_or_another_style_draws_everything(out, drawn, monkeypatch):
    with matplotlib.rc_context({"lines.linewidth": 7}):
        assert drawn(popstat.redraw, out, jobs=1) == 3
    assert drawn(popstat.redraw, out, jobs=1) == 3
    monkeypatch.setattr(last_report, "_CODE", "a later release")
    assert drawn(popstat.redraw, out, jobs=1) == 3


def test_no_drawing_of_a_copied_folder_is_trusted(out, drawn):
    assert drawn(popstat.redraw, shutil.copytree(out, out.with_name("copy")), jobs=1) == 3


@pytest.mark.parametrize("content", [b"", b"[]", b"\xff", b'{"code": 1}'])
def test_a_damaged_record_costs_only_time(out, drawn, content):
    (out / ".last-report.json").write_bytes(content)
    assert drawn(popstat.redraw, out, jobs=1) == 3


def test_a_study_keeps_its_figures_when_its_runs_are_unchanged(tmp_path, drawn):
    options = {"runs": 2, "population": 30, "generations": 2, "experiments": 2000, "jobs": 1, "out": tmp_path}
    assert drawn(popstat.study, "quartic", **options) > 10
    before = times(tmp_path)
    assert drawn(popstat.study, "quartic", **options) == 0 and times(tmp_path) == before
    (tmp_path / "report.html").unlink()
    assert drawn(popstat.redraw, tmp_path, jobs=1) == 0


def test_workers_draw_with_the_users_settings_but_not_their_colours(tmp_path):
    colours = {"figure.facecolor": "#abcdef", "text.color": "#abcdef", "image.cmap": "unknown to workers"}
    with matplotlib.rc_context({"font.family": "DejaVu Serif", **colours}):
        popstat.compare("quartic", out=tmp_path, **OPTIONS | {"jobs": 2})
    drawings = [file.read_text() for file in tmp_path.glob("figures/*.svg")]
    assert ["DejaVu Serif" in svg and "#abcdef" not in svg for svg in drawings] == [True] * 3


def test_a_comparison_that_lacked_a_run_does_not_pass_for_the_whole(out, drawn):
    file = next(out.glob("runs/*/*"))
    aside = file.rename(out.with_name("aside"))
    with pytest.warns(UserWarning, match="1 of 4 runs are missing"):
        partial = popstat.load(out)
    aside.rename(file)
    partial.report()
    popstat.redraw(out, jobs=1)
    assert len((out / "results.csv").read_text().splitlines()) == 1 + 4
