"""Tables as Weka, NIST, instruments and other libraries give them."""

import tracemalloc

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from listed import listed

from evolve import InputError
from popstat.sources.problems import coded_table
from popstat.sources.reading import Hints, Reading
from popstat.sources.runs import read_runs
from popstat.sources.tables import load_table

X, Y = [1.9, 2.5, 3.0, 4.25, 5.0, 7.5], [3.0, 1.0, 4.0, 1.5, 9.0, 2.0]
KINDS = ["5% salt", "dry"] * 3
ARFF = "@relation r\n@attribute 'x' real\n@attribute 'the kind' {'5% salt',dry}\n@attribute y real\n@data\n"
ARFF += "".join(f"{x},'{kind}',{y}\n" for x, kind, y in zip(X, KINDS, Y, strict=True))
SAME_ARFF = {
    "plain": ARFF,
    "comments": ARFF.replace("\n", " % it's {so}\n"),
    "a comment after a brace": ARFF.replace("}", "}% wet"),
    "ranges": ARFF.replace("real", "REAL [0, 10)"),
    "integer": ARFF.replace("real", "integer"),
    "tabs in the header": ARFF.replace("@attribute ", "\t@attribute\t").replace(" real", "\treal\t"),
    "tabs for commas": ARFF.replace(",", "\t"),
    "spaces for commas": ARFF.replace(",", " "),
    "tabs around commas": ARFF.replace(",", "\t,\t"),
    "quoted values": ARFF.replace("{'5% salt',dry}", "{ '5% salt' , 'dry' }"),
    "no space before a brace": ARFF.replace(" {", "{"),
    "a long name": ARFF.replace("@relation r", "@RELATION salt, and its yield"),
    "unquoted values with spaces": ARFF.replace("'5% salt'", "5% salt"),
    "values between spaces": ARFF.replace("',dry}", "' dry}"),
    "sparse": ARFF.replace("1.9,'5% salt',3.0", "{0 1.9, 2 3.0} % first"),
}


@pytest.mark.parametrize("text", SAME_ARFF.values(), ids=SAME_ARFF)
def test_spellings_of_one_arff_file(saved, text):
    table = load_table(saved(text))
    assert list(table.cells) == ["x", "the kind", "y"]
    assert [table.numbers("x").tolist(), table.texts("the kind"), table.numbers("y").tolist()] == [
        X,
        KINDS,
        Y,
    ]


def test_faults_in_arff_are_named(saved):
    with pytest.raises(InputError, match="row 2, column 'x': 'high' is not a number"):
        coded_table(saved(ARFF.replace("2.5", "high")), "y")
    with pytest.raises(InputError, match="not valid ARFF at line 8: the row does not have"):
        load_table(saved(ARFF.replace("3.0,'5% salt'", "3.0,,'5% salt'")))


NIST = """Reference data, 5" springs
Dataset:  Coil

Data:     1 Response  (y)
          1 Predictor (x)
Model:    y = b1*x + e
""" + "".join(f"  b{k} =  1   5   2.5E+00  1.0E-02\n" for k in range(50))
PREAMBLES = {
    "labelled": (NIST + "Data:  y   x", "   "),
    "underlined": (NIST + "Data:\n  y   x\n--------", "   "),
    "settings": ("".join(f"Setting {k},{k}\n" for k in range(80)) + "y,x", ","),
    "tabs": ("Operator: Kim\n" * 30 + "\ny\tx", "\t"),
}


@pytest.mark.parametrize(("top", "separator"), PREAMBLES.values(), ids=PREAMBLES)
def test_a_preamble_is_left_out_by_the_option_that_the_message_names(saved, top, separator):
    path = saved(top + "".join(f"\n  {y}{separator}{x}" for x, y in zip(X, Y, strict=True)))
    line = top.removesuffix("\n--------").count("\n") + 1
    with pytest.raises(InputError, match=f"give --header {line}$"):
        coded_table(path, "y")
    inputs, targets, *_ = coded_table(path, "y", reading=Reading(Hints(header=line)))
    assert [inputs["x"].tolist(), targets.tolist()] == [X, Y]


def test_a_header_that_is_not_found_is_suggested(saved):
    rows = "".join(f"\n{y},{x},k{x}" for x, y in zip(X, Y, strict=True))
    path = saved("Setting one,1\n" * 80 + "y,x,id" + rows)
    with pytest.raises(InputError, match="give --header 81"):
        coded_table(path, "y")
    assert coded_table(path, "y", "id", Reading(Hints(header=81)))[1].tolist() == Y


def test_joined_files_have_no_preamble(saved):
    assert len(load_table(saved("x,y\n" + "NA,1\n" * 5 + "x,y\n" + "2,3\n" * 5), known=["y"]).cells) == 10


def test_frames_of_other_libraries_are_read_as_pandas_frames_are():
    columns = {"x": [None, *X[1:]], "g": list("123123"), "on": [True, False, None] * 2, "y": Y}
    frame = pd.DataFrame(columns).astype({"g": "category"})
    polars = pl.DataFrame(columns, schema_overrides={"g": pl.Categorical})
    expected = pd.DataFrame(coded_table(frame, "y")[0])
    assert list(expected) == ["x", "g_1", "g_2", "g_3", "on"]
    for source in polars, polars.lazy(), pa.table(frame):
        assert pd.DataFrame(coded_table(source, "y")[0]).equals(expected)
    assert pd.DataFrame(coded_table((polars.drop("y"), polars["y"]), None)[0]).equals(expected)


@pytest.mark.filterwarnings("ignore:.*left out")
def test_files_named_one_by_one_are_read_as_their_folder(saved):
    front = "Complexity,Loss,Equation\n1,2.5,x0\n3,0.5,x0 * x1\n"
    others = {
        "front.csv.bak": front,
        "checkpoint.pkl": b"\x80\4",
        "run.py": "import os",
        "data.csv": "a,b\n1,2",
    }
    paths = [saved(content, f"out/{name}") for name, content in {"front.csv": front, **others}.items()]
    assert listed(paths) == listed(paths[0].parent) == [{0: [("x0", 2.5), ("(* x0 x1)", 0.5)]}]
    with pytest.raises(InputError, match="is a pickle"):
        read_runs(paths[2])


def test_a_date_that_leaves_no_input_is_named(saved):
    rows = "".join(f"{y},2024-03-0{day}\n" for day, y in enumerate(Y, 1))
    with pytest.raises(InputError, match="left out: the column 'day' holds dates"):
        coded_table(saved("@relation r\n@attribute y real\n@attribute day date\n@data\n" + rows), "y")


def test_one_long_note_costs_no_memory_in_other_rows(saved):
    path = saved("x,note,y\n" + f"1,{'z' * 30_000},2\n" + "".join(f"{k},n{k},{k % 7}\n" for k in range(1000)))
    tracemalloc.start()
    with pytest.warns(UserWarning, match="'note' holds"):
        coded_table(path, "y")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000_000
