import gzip

import numpy as np
import pandas as pd
import pytest

from evolve import InputError, parse
from popstat.sources.problems import coded_table, find_problem, table_problem

ROWS = [[0.5 * k, 3.25 - k, 0.5 * k * (3.25 - k)] for k in range(12)]
CSV = "Mass,air speed,y\n" + "".join(f"{a},{b},{y}\n" for a, b, y in ROWS)
BODY = CSV.partition("\n")[2]
SAME = {
    "plain": CSV,
    "byte-order mark": "\ufeff" + CSV,
    "windows": CSV.replace("\n", "\r\n"),
    "decimal commas": CSV.replace(",", ";").replace(".", ","),
    "quoted decimal commas": "\n".join(
        ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(",")) for line in CSV.splitlines()
    ),
    "title": "Wind tunnel, second series\n\n" + CSV,
    "padded title": "Wind tunnel,,\n,,\n" + CSV,
    "blank rows": CSV.replace("\n", "\n\n,,\n"),
    "trailing separator": CSV.replace("\n", ",\n"),
    "trailing separator under the header": "Mass,air speed,y\n" + BODY.replace("\n", ",\n"),
    "header case": CSV.replace(",y", ",Y"),
    "spaces after commas": CSV.replace(",", ", "),
    "aligned": 'Mass  "air speed"  y\n' + BODY.replace(",", "   "),
    "header split by spaces": "Mass air_speed y\n" + BODY.replace(",", "\t"),
    "notes under such a header": "Mass air_speed y\n# calm day\n" + BODY.replace(",", "\t"),
    "header in a comment": "# " + CSV,
    "row numbers": pd.DataFrame(ROWS, columns=["Mass", "air speed", "y"]).to_csv(),
    "row numbers saved twice": pd.DataFrame(ROWS, columns=["Mass", "air speed", "y"]).to_csv(
        index_label="Unnamed: 0"
    ),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_spellings_of_one_table(saved, text):
    inputs, targets, *_ = coded_table(saved(text), "y")
    assert list(inputs) == ["Mass", "air_speed"]
    assert np.column_stack([*inputs.values(), targets]).tolist() == ROWS


def test_files_frames_and_arrays_give_one_problem(tmp_path):
    (tmp_path / "wind.csv.gz").write_bytes(gzip.compress(BODY.encode()))
    values = np.array(ROWS)
    problems = [
        find_problem(str(tmp_path / "wind.csv.gz"), "x3"),
        find_problem(pd.DataFrame(ROWS, columns=["x1", "x2", "y"]), "y"),
        find_problem((values[:, :2], values[:, 2])),
    ]
    assert problems[0].name == "wind"
    assert len({problem.errors(parse(["x1 - x2"]))[0] for problem in problems}) == 1
    for problem in problems:
        exact = parse(["x1 * x2"])
        assert problem.errors(exact) == problem.test_errors(exact) == 0


def test_every_row_is_either_trained_on_or_held_out(saved):
    problem, zero = table_problem(saved(CSV), "y"), parse(["0"])
    squares = 9 * problem.errors(zero) ** 2 + 3 * problem.test_errors(zero) ** 2
    assert squares == pytest.approx(sum(y**2 for *_, y in ROWS))


def test_a_target_far_from_zero_lends_its_training_mean():
    problem = table_problem((np.arange(8), 1000 + np.arange(8)))
    _, offset, _ = [name for name, arity in problem.language.symbols if not arity]
    errors = problem.errors(parse([offset, f"{offset} + 0.01", f"{offset} - 0.01"]))
    assert errors.argmin() == 0


def test_two_classes_blanks_and_functions(saved):
    rows = [f"id{k},{k - 5.5},{'' if k == 3 else 'NA'},{'some' if k > 5 else 'none'}\n" for k in range(12)]
    problem = find_problem(saved("id,a,b,class\n" + "".join(rows)), "class", ignore="ID", functions="+,/,sin")
    assert [name for name, _ in problem.language.symbols] == ["+", "%", "sin", "a", "b", "<constant>"]
    assert problem.errors(parse(["a + b", "b"])).tolist() == [0, 0.5]


def test_truth_values_are_numbers_and_dots_stay_in_the_name(tmp_path):
    path = tmp_path / "wind.v2.csv"
    pd.DataFrame({"calm": [True, False] * 4, "y": range(8)}).to_csv(path)
    assert coded_table(path, "y")[0]["calm"].tolist() == [1, 0] * 4
    assert table_problem(path, "y").name == "wind.v2"


def test_a_line_passed_over_in_a_table_without_a_header_is_quoted(saved):
    with pytest.warns(UserWarning, match="line 1: 'lost,2' is taken for a title"):
        coded_table(saved("lost,2\n" + BODY), "x3")


BAD = {
    "line 4, column 'Mass': '#DIV/0!' is not a number": CSV.replace("\n1.0,", "\n#DIV/0!,"),
    "line 3, column 'y': the target is blank": "a,y\n" + "1,yes\n2,NA\n" * 4,
    "no column 'y'; its columns are 'Mass', 'air speed', 'z'": CSV.replace(",y", ",z"),
    "line 5, column 'Mass': 'heavy' is not a number.*--ignore": CSV.replace("\n1.0,", "\n\nheavy,"),
    "line 4, column 'Mass': '1,000' is not a number": CSV.replace("\n1.0,", '\n"1,000",'),
    "line 4, column 'Mass': a point may group": SAME["decimal commas"].replace("\n1,0;", "\n1.000;"),
    "line 4, column 'Mass': the value is infinite": CSV.replace("\n1.0,", "\ninf,"),
    "line 14, column 'y': the target is blank": CSV + "1,2,\n",
    "line 14, column 'y': 'high' is not a number.*--task classification": CSV + "1,2,high\n",
    "line 14: the row has 2 cells, and the table 3": CSV + "1,2\n",
    "line 14: the row has 4 cells": CSV + "1,2,3,4\n",
    "line 4: a quotation mark is never closed": CSV.replace("\n1.0,", '\n"1.0,'),
    "2 columns called 'Mass'": CSV.replace("air speed", "Mass"),
    "no rows": "a,b,y\n",
    "1 row, and a problem needs": "a,y\n1,2\n",
    "is empty": "\n",
}


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_table_is_refused_by_row_and_column(saved, cause):
    with pytest.raises(InputError, match=cause):
        table_problem(saved(BAD[cause]), "y")


def test_names_paths_and_options_are_told_apart(saved):
    assert find_problem("pagie").name == "pagie"
    assert find_problem("evolve.problems.boolean.parity").name == "parity"
    for arguments, cause in {
        ("missing.csv",): "is not a file, and cannot be imported",
        ("math.pi",): "gives a float, not an evolve.Problem",
        ("pagi",): "did you mean pagie",
        ("pagie", "y"): "apply only to a table",
        ("missing.csv", "y"): "cannot read missing.csv: No such file",
        (str(saved(CSV)),): "--target.*'Mass', 'air speed', 'y'",
        (saved(CSV), "y", (), "sine"): "did you mean sin",
    }.items():
        with pytest.raises(InputError, match=cause):
            find_problem(*arguments)
