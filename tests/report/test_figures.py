from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from evolve import Formula, parse
from popstat.plots import style, trees, trends
from popstat.plots.blocks import plot_block
from popstat.plots.programs import plot_tree
from popstat.plots.relations import plot_verdicts
from popstat.report.figures import saved_figure
from popstat.report.mathml import mathml
from popstat.store import Folder


def test_pdfs_embed_truetype_and_are_a_column_wide(planted):
    for path in (planted.folder.path / "figures").glob("*.pdf"):
        content = path.read_bytes()
        assert b"/FontFile2" in content
        assert b"/Type3" not in content
        assert b"/MediaBox [ 0 0 244.8 " in content


def test_a_plot_on_new_axes_has_a_key_that_covers_nothing(planted):
    excess = planted.excess.query("view == 'raw'").assign(exceeds=True)
    for ax in trees.plot_consensus(planted), trends.plot_excess(excess):
        ax.figure.draw_without_rendering()
        pyplot.close(ax.figure)
        key = ax.get_legend()
        assert 0 <= key.get_window_extent().y0 < key.get_window_extent().y1 <= ax.bbox.y0 + 0.01
    assert "shuffle (tree shape)" in [text.get_text() for text in key.texts]
    assert key.get_title().get_text().startswith("* marks")


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_control_character_does_not_break_an_svg(tmp_path):
    with saved_figure(Folder(tmp_path), "bell", pd.DataFrame()) as figure:
        figure.text(0, 0, "a\x07b")
    assert "a?b" in "".join(ElementTree.parse(tmp_path / "bell.svg").getroot().itertext())


def test_a_label_spells_out_control_characters_and_keeps_both_ends_of_a_long_name():
    assert style.label("größe\x07") == r"größe\x07"
    assert style.label("start" + "x" * 400 + "end", 11) == "start…xxend"


@pytest.mark.parametrize(
    "text", ["(+ x (neg 0.12345))", "(+ {0} {0})".format("w" * 400), "(f " * 500 + "x" + ")" * 500]
)
def test_a_drawn_tree_keeps_its_labels_apart_and_inside(text):
    ax = plot_tree(parse([text]).nodes(0), Figure((style.COLUMN, 2)).subplots())
    boxes = [label.get_window_extent() for label in ax.texts]
    assert len(boxes) > 1
    assert not any(box.overlaps(other) for k, box in enumerate(boxes) for other in boxes[:k])
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize(
    ("program", "read"),
    [
        ("(- a (+ b -2e-07))", "a_(b+(_2x10_7))"),
        ("(* (+ a b) (sin turn-left))", "(a+b)·sin(turn-left)"),
        ("(f <b>&amp; 0.123456)", "f(<b>&amp;,0.1235)"),
    ],
)
def test_a_typeset_formula_brackets_what_it_must_and_keeps_names_as_text(program, read):
    markup = ElementTree.fromstring(mathml(parse([program]).nodes(0)))
    signs = str.maketrans({"\N{MINUS SIGN}": "_", "\N{MULTIPLICATION SIGN}": "x"})
    assert "".join(markup.itertext()).translate(signs) == read


@pytest.mark.parametrize(
    ("program", "read"),
    [
        ("(or a (and b (not c)))", "a\N{LOGICAL OR}(b\N{LOGICAL AND}¬c)"),
        ("(if a b c)", "ifathenbelsec"),
        ("(+ a (< b c))", "a+[b<c]"),
    ],
)
def test_logic_is_typeset_as_logic(program, read):
    formula = Formula.of(parse([program]).nodes(0), dict.fromkeys("abc", (0, 1)))
    assert "".join(ElementTree.fromstring(f"<p>{mathml(*formula)}</p>")[0].itertext()) == read


def test_protected_division_is_explained():
    assert "or 1 where b = 0" in mathml(*Formula.of(parse(["(% x y)"]).nodes(0)))


def test_the_strongest_verdict_has_a_valid_shade_whatever_its_rounding():
    ax = Figure().subplots()
    strength = next(value for value in np.linspace(0.1, 0.9, 999) if 0.1 + 0.9 * value / value > 1)
    plot_verdicts(pd.DataFrame({"relation": ["parent"], "verdict": "real", "strength": strength}), ax)
    assert to_hex(ax.texts[-1].get_bbox_patch().get_facecolor()) == style.BLUE.lower()


def test_a_blocks_pooled_constant_is_not_drawn_as_a_number():
    ax = plot_block("(+ <constant> (* 0.5 _))", Figure().subplots())
    assert sorted(text.get_text() for text in ax.texts) == ["*", "+", "0.5", "_", "const"]
