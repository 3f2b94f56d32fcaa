"""Tables and figures on the page of an article. The tests of each verb also check the folder that it writes."""

import random
import re
import zlib
from pathlib import Path

import pandas as pd
import pytest
from latex import assert_fit_for_a_paper, faults

from popstat.report.figures import panel_heights, saved_figure, saved_panels
from popstat.results.latex_tables import latex_table
from popstat.store import Folder

WORDS = [
    *("-0.082 [-0.267, 0.104]", "12%", "", "not detected", "gp:population=500:max_height=6", "[d]", "*"),
    *("(* (% w y) (+ w _))", "数据 größe", "a_b & #1 \\input{$", "“in 3” ≥ 2…", "MMM WWW", "W" * 90),
]


def saved_table(path, table, **options):
    path.write_text(latex_table(table, **options), "ascii")
    return path


def page_sizes(path):
    """In inches."""
    boxes = re.findall(rb"/MediaBox \[ 0 0 (\S+) (\S+) \]", path.read_bytes())
    return [(round(float(width) / 72, 2), round(float(height) / 72, 2)) for width, height in boxes]


@pytest.mark.parametrize("result", ["planted", "rewarded"])
def test_the_exports_of_an_analysis_fit(result, request):
    assert_fit_for_a_paper(request.getfixturevalue(result).folder.path)


def test_the_published_figures_have_no_type_3_font():
    files = list((Path(__file__).parents[2] / "figures").rglob("*.pdf"))
    assert files and [file.name for file in files if b"/Type3" in file.read_bytes()] == []


def test_latex_reports_what_is_too_wide_too_high_or_broken(tmp_path):
    texts = [r"\noindent\rule{346pt}{1pt}", r"\noindent\rule{1pt}{600pt}", r"\unknown", "This fits."]
    files = [tmp_path / f"{number}.tex" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    assert list(faults(files)) == list(map(str, files[:-1]))


@pytest.mark.parametrize("points", [10, 11, 12])
def test_a_table_of_any_shape_fits(tmp_path, points):
    rng, files = random.Random(points), []
    for number in range(25):
        columns = []
        for _ in range(rng.choice([1, 3, 6, 15])):
            words, most = rng.sample(WORDS, 2), rng.choice([1, 1, 3, 30])
            columns.append([" ".join(rng.choices(words, k=rng.randint(1, most))) for _ in range(40)])
        head, *rows = zip(*columns, strict=True)
        table = pd.DataFrame(rows[: rng.choice([0, 3, 39])], columns=head)
        files.append(saved_table(tmp_path / f"{number}.tex", table, key="A key. " * 30, bold={(0, 1)}))
    assert faults(files, points) == {}


def test_a_table_that_is_parted_loses_no_cell_and_names_the_rows_in_each_part():
    table = pd.DataFrame(
        {f"head{column}": [f"cell{row}x{column}" for row in range(60)] for column in range(12)}
    )
    text = latex_table(table.rename(columns={"head0": "name"}))
    tabulars = text.split(r"\begin{tabular}")[1:]
    assert len(tabulars) > 2 and all("name &" in tabular for tabular in tabulars)
    assert set(re.findall(r"cell\w+", text)) == set(table.to_numpy().flat)
    assert all(len(set(re.findall(r"cell(\d+)x", line))) <= 1 for line in text.splitlines())


def test_a_cell_that_would_fill_pages_is_cut_and_the_key_says_so():
    assert "cut short" in latex_table(pd.DataFrame({"program": ["(+ x " * 2000]}))
    assert "cut short" not in latex_table(pd.DataFrame({"program": ["(+ x " * 20]}))


@pytest.mark.parametrize(
    ("heights", "pages"),
    [([2, 2], [4]), ([2, 2, 2, 2, 0.5], [7.05]), ([3.5, 3.5, 3.5, 3.5, 0.5], [7, 3.5, 4])],
)
def test_panels_are_lowered_a_little_or_else_go_on_further_pages(tmp_path, heights, pages):
    with saved_panels(Folder(tmp_path), "tall", pd.DataFrame(), heights) as panels:
        for panel in panels:
            panel.add_axes((0, 0, 1, 1)).set_axis_off()
            panel.axes[0].plot([0, 1], [0, 1])
    assert page_sizes(tmp_path / "tall.pdf") == [(3.4, height) for height in pages]
    assert sum(panel_heights((tmp_path / "tall.svg").read_text())) / 72 == pytest.approx(sum(pages), abs=0.01)
    streams = re.findall(rb"stream\n(.*?)\nendstream", (tmp_path / "tall.pdf").read_bytes(), re.DOTALL)
    lines = re.findall(rb" m\n\S+ \S+ l\n\nS", b"".join(map(zlib.decompress, streams)))
    assert len(lines) == len(heights)


@pytest.mark.parametrize(("size", "page"), [((9.5, 4), (4.75, 2)), ((3, 14.1), (1.5, 7.05))])
def test_a_figure_that_cannot_be_parted_is_scaled_to_the_page(tmp_path, size, page):
    with saved_figure(Folder(tmp_path), "large", pd.DataFrame(), size) as figure:
        figure.subplots()
    assert page_sizes(tmp_path / "large.pdf") == [page]
    assert_fit_for_a_paper(tmp_path)
