"""Which lines of a table are its rows."""

import pandas as pd
import pytest
from listed import listed

from evolve import InputError
from popstat.sources.formulas import formulas
from popstat.sources.reading import Hints, Reading
from popstat.sources.tables import load_table

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def cells(source, known=("a",), every_row=False, **hints):
    table = load_table(source, Reading(Hints(**hints)), known, every_row=every_row)
    return table.cells.to_numpy().tolist()


@pytest.mark.parametrize(
    "rows",
    [
        [["#7", "1"], ["# 8", "2"], ["#9", ""], ["k", "3"]],
        [["#7", "1"], ["#8", "2"]],
        [["1", "2"], ["#3", "4"], ["5", "6"]],
        [["", ""], ["1", "2"], ["", ""], ["NA", "NA"], ["3", "4"], ["", ""], ["5", "6"]],
        [["1", "2"], ["2", "3"], ["4", "5"], ["7", "10"]],
        [["p", "2"], ["q", "3"], ["r", "5"], ["Total", "1"]],
        [["m", "kg"], ["1", "2"], ["3", "4"], ["5", "6"]],
        [["1", "2"], ["3", "4"], ["Not measured", ""]],
        [["1.234", "2"], ["0.5", "4"], ["heavy", "#VALUE"]],
        [["1"], [""], ["#2"], ["a"], ["3"]],
    ],
)
@pytest.mark.parametrize("form", [",", ";", "\t", "workbook"])
def test_every_row_is_kept_on_request(tmp_path, rows, form):
    frame = pd.DataFrame(rows, columns=["a", "b"][: len(rows[0])])
    path = tmp_path / ("new.xlsx" if form == "workbook" else "new.csv")
    if form == "workbook":
        frame.to_excel(path, index=False)
    else:
        frame.to_csv(path, sep=form, index=False)
    assert cells(path, every_row=True) == cells(frame, every_row=True) == rows


def test_empty_lines_are_rows_only_inside_one_column(saved):
    assert cells(saved("a\n\n1\n# calm\n\n2\n\n\n"), every_row=True) == [[""], ["1"], [""], ["2"]]
    text = "a,b\n\n1,2\n# calm, dry\n\n,\n\n"
    assert cells(saved(text), every_row=True) == [["1", "2"], ["", ""]]


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize("ids", [["#1", "k2", "#c0ffee", "k4"], ["#1", "#2", "#3", "#4"]])
def test_an_id_may_start_as_a_comment_does(saved, separator, ids):
    rows = [[name, str(k), str(k * k + 1)] for k, name in enumerate(ids)]
    lines = [separator.join(row) for row in [["id", "a", "y"], *rows]]
    notes = ["# calm", "#calm", "  # calm", '# 5" pipe', "# calm, dry, warm", "#unit,m,kg", "#calm,,", "#"]
    lines[3:3] = [note.replace(",", separator) for note in notes]
    assert cells(saved("\n".join(["# made by hand", *lines]))) == rows


def test_a_first_row_without_a_header_may_start_so_too(saved):
    assert cells(saved("#1,2,3\nk,4,5\n")) == [["#1", "2", "3"], ["k", "4", "5"]]


@pytest.mark.parametrize("text", ["a,y\n1,2\n#3,4\n5,6\n", "a,y\np,2\n# q,4\nr,6\n"])
def test_a_row_that_is_commented_out_is_named(saved, text):
    with pytest.warns(UserWarning, match="line 3 is taken for a comment"):
        assert [y for _, y in cells(saved(text))] == ["2", "6"]
    assert [y for _, y in cells(saved(text), keep_all=True)] == ["2", "4", "6"]


def test_a_comment_with_as_many_words_as_the_table_has_columns_is_no_row(saved):
    with pytest.warns(UserWarning, match="line 4 is taken for a comment"):
        found = cells(saved("name a y\nu 2 3\nv 5 6\n#batch 2 starts\nw 8 9\n"))
    assert [name for name, *_ in found] == ["u", "v", "w"]


def test_a_rare_id_that_starts_as_a_comment_does_is_named(saved):
    with pytest.warns(UserWarning, match="line 3 starts with # and is read as data"):
        assert len(cells(saved("id,a,y\nA1,2,3\n#A2,5,6\nA3,8,9\n"))) == 3


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_spaces_may_follow_a_quoted_cell_of_several_lines(saved, separator):
    text = 'a,note,y\n1,"x\ny" ,2\n3,z,"4\n"  \n'.replace(",", separator)
    assert cells(saved(text)) == [["1", "x\ny", "2"], ["3", "z", "4"]]


def test_laws_and_programs_may_have_such_ids(saved):
    laws = "name,formula,variables\n#1 of Hooke,2*x,x:1:2\n# easy, so, far\n#2,x*x,x:1:2\n"
    assert [problem.name for problem in formulas(saved(laws), scaling=None)] == ["#1 of Hooke", "#2"]
    assert listed(saved("id,program,error\n#1,f(x),2\n#2,g(x),1\n")) == [{0: [("(f x)", 2), ("(g x)", 1)]}]


def test_quoted_cells_may_hold_line_breaks(saved):
    text = 'id,note,a\nk,"one\n# two\n\nthree",1\n#2,"four\nfive",2\nm,six,"3\n"'
    with pytest.warns(UserWarning, match="line 6 starts with #"):
        found = cells(saved(text))
    assert found == [["k", "one\n# two\n\nthree", "1"], ["#2", "four\nfive", "2"], ["m", "six", "3"]]
    programs = saved('loss,program\n2,"f(x)\n"\n1,"g(x,\n y)\n"\n')
    assert listed(programs) == [{0: [("(f x)", 2), ("(g x y)", 1)]}]


@pytest.mark.parametrize(
    "text",
    ['a,b\n1,2\n3,"4', 'a,b\n1,2\n3,"4\n5,6\n', 'a b\n1 2\n3 "4\n5 6\n', 'a,b\n1,2\n3,"p\n5,q\n7,"r s"\n'],
)
def test_a_quotation_mark_that_is_never_closed_is_refused(saved, text):
    with pytest.raises(InputError, match="line 3: a quotation mark is never closed"):
        cells(saved(text))


def test_a_lone_column_is_not_split(saved):
    assert cells(saved("a\ndark red\nsky blue\n")) == [["dark red"], ["sky blue"]]
    assert cells(saved("a\n1,5\n2,25\n")) == [["1.5"], ["2.25"]]
    assert cells(saved("air speed\n1\n"), ["air speed"]) == [["1"]]
    assert cells(saved("a\nb,a\n1,5\n2,25\n")) == [["1", "5"], ["2", "25"]]


def test_a_label_with_an_underscore_is_no_number(saved):
    with pytest.raises(InputError, match="'1_2' is not a number"):
        load_table(saved("a,b\n3,1\n1_2,1\n")).numbers("a")
