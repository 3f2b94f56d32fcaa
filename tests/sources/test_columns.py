"""Tables as people have them: other formats, extra rows, categories, classes and scales."""

import numpy as np
import pandas as pd
import pytest

from evolve import InputError, parse
from popstat.sources.problems import coded_table, table_problem
from popstat.sources.reading import Hints, Reading

FRAME = pd.DataFrame(
    {"Höhe °": [3, 1, 4, 1, 5, 9, 2], "µ": [2, 7, 1, 8, 2, 8, 1], "y": np.arange(7) * 1.5 + 0.25}
)
CSV = FRAME.to_csv(index=False)
HEADER, _, BODY = CSV.partition("\n")
ARFF = "% notes\n@RELATION r\n@attribute 'Höhe °' numeric\n@attribute\tµ\tREAL\n@attribute y real\n@data\n"


def read(source, target="y", **hints):
    inputs, targets, *_ = coded_table(source, target, reading=Reading(Hints(**hints)))
    return {name: values.tolist() for name, values in inputs.items()} | {target: targets.tolist()}


READ = read(FRAME)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings(saved, encoding):
    assert read(saved(CSV.replace("\n", "\r\n").encode(encoding))) == READ


def test_other_encodings_are_named_and_short_utf8_is_not_taken_for_one(saved):
    assert "вес" in read(saved(("вес,b,y\n" + BODY).encode("cp1251")), encoding="cp1251")
    assert read(saved("a,y\n" + "\u22121,2\n" * 6))["a"] == [-1] * 6


def test_lookalikes_are_one_category(saved):
    spellings = ["caf\u00e9", "cafe\u0301", "CAF\u00c9.", "\uff43af\u00e9\u00a0", "tea", "t\u200bea"]
    path = saved("```csv\ndrink,y\n" + "".join(f"{text},\uff11\n" for text in spellings) + "```\n")
    assert list(read(path).values()) == [[1, 1, 1, 1, 0, 0], [0, 0, 0, 0, 1, 1], [1] * 6]


def test_a_workbook_with_a_cover_a_title_and_a_margin(tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame([["About these data"]]).to_excel(book, sheet_name="Cover", header=False, index=False)
        pd.DataFrame([["Second series"]]).to_excel(book, sheet_name="Data", header=False, index=False)
        FRAME.to_excel(book, sheet_name="Data", startrow=2, startcol=2, index=False)
        (2 * FRAME).to_excel(book, sheet_name="Twice")
    with pytest.warns(UserWarning, match="also has the sheet"):
        assert read(path) == READ
        assert read(path, sheet="Twice") == read(2 * FRAME)


def test_arff(saved):
    assert read(saved(ARFF + BODY)) == READ
    header = '@relation r\n@attribute t date "yyyy"\n@attribute k {1,2,3}\n@attribute a real\n@attribute y {1,2,3}\n'
    rows = "".join(f"'{2000 + k}-01-01',{k % 3 + 1},{k or '?'},{k // 3 + 1}\n" for k in range(9))
    with pytest.warns(UserWarning, match="'t' holds dates"):
        problem = table_problem(saved(f"{header}@data\n{rows}"), "y")
    assert list(problem.inputs) == ["k_1", "k_2", "k_3", "a"]
    assert problem.classes.tolist() == ["1", "2", "3"]
    with pytest.raises(InputError, match="not valid ARFF"):
        read(saved(ARFF + "1,2\n"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (f"{HEADER}\nm,[kg],-\n{BODY}", "line 2: .* units"),
        (CSV + "25,29,33.25\n", "line 9 .* totals"),
        (CSV + "Mean,4.1,4.75\nTOTAL:,,33.25\n", "totals"),
        (CSV + "\nSource: our own survey, 2024\n", "line 10: .* a note"),
    ],
)
def test_rows_that_are_no_data(saved, text, said):
    with pytest.warns(UserWarning, match=said):
        assert read(saved(text)) == READ


def test_such_a_row_can_be_kept(saved):
    assert len(read(saved(CSV + "25,29,33.25\n"), keep_all=True)["y"]) == 8


def test_row_names_and_labels_behind_a_tab(saved):
    assert read(saved(FRAME.to_csv(sep=" ", index_label=False, quoting=2))) == READ
    rows = [f'{row.replace(",", "  ")}\t"car no {k}"\n' for k, row in enumerate(BODY.split())]
    with pytest.warns(UserWarning, match="'name' holds 7 different texts"):
        assert read(saved("".join(["a b y name\n", *rows])))["y"] == READ["y"]
        assert read(saved("".join(rows)), "x3")["x3"] == READ["y"]


def test_a_header_of_numbers(saved):
    assert read(saved("0,1,2\n" + BODY), "2")["2"] == READ["y"]
    path = saved("2021,2022,2023\n" + BODY)
    with pytest.raises(InputError, match="give --header 1 or --header 0"):
        read(path, "x3")
    assert read(path, "2023")["2023"] == read(path, "2023", header=1)["2023"] == READ["y"]
    assert read(path, "x3", header=0)["x3"] == [2023, *READ["y"]]


def test_the_separator_and_decimal_mark_can_be_told(saved):
    assert read(saved(CSV.replace(",", ":")), separator=":") == READ
    path = saved("a\ty\n" + "1,234\t2\n" * 6)
    assert [read(path, decimal=mark)["a"][0] for mark in ".,"] == [1234, 1.234]


def test_switches_categories_and_dates(saved):
    rows = ["1/5/24,Y,no,red", "2/5/24,N,YES,Red", "3/5/24,Y,,none", "4/5/24,N,no,blue"] * 2
    path = saved("day,wet,lit,tint,y\n" + "".join(f"{row},{k}\n" for k, row in enumerate(rows)))
    with pytest.warns(UserWarning, match="'day' holds dates"):
        found = {name: values[:4] for name, values in read(path).items()}
    assert found.pop("lit") == pytest.approx([0, 1, np.nan, 0], nan_ok=True)
    tints = {"tint_blue": [0, 0, 0, 1], "tint_none": [0, 0, 1, 0], "tint_red": [1, 1, 0, 0]}
    assert found == {"wet": [1, 0, 1, 0], **tints, "y": [0, 1, 2, 3]}
    assert list(read(FRAME, categories="µ"))[1:5] == ["µ_1", "µ_2", "µ_7", "µ_8"]


def test_all_unusable_columns_are_named_at_once():
    frame = FRAME.assign(typo=[1, 2, "3x4y", 4, 5, 6, 7], share=["5%"] * 7, far=np.inf)
    with pytest.raises(InputError, match=r"row 2, column 'typo'.*'share': '5%'.*'far'.*--ignore"):
        read(frame)


def test_three_classes_need_no_order():
    frame = pd.DataFrame({"a": np.repeat([0.0, 10, 20], 6) + np.tile([0, 1], 9), "b": 1.0})
    problem = table_problem(frame.assign(kind=np.repeat(["oak", "ash", "elm"], 6)), "kind")
    programs = parse(["a", "0.01 - a * 3", "b", "a * inf"])
    for run in range(3):
        fold = problem.for_run(run, None)
        assert fold.errors(programs).tolist() == fold.test_errors(programs).tolist() == [0, 0, 2 / 3, np.inf]
    numbered = frame.assign(kind=np.repeat([3, 1, 2], 6))
    told = Reading(Hints(task="classification"))
    assert table_problem(numbered, "kind", reading=told).errors(programs)[0] == 0
    assert table_problem(numbered, "kind").errors(programs)[0] > 1


@pytest.mark.parametrize("scale", [1e-100, 3e-9, 7e3, 4e23, 1e100])
def test_a_target_of_any_scale(scale):
    inputs = FRAME.iloc[:, :2].to_numpy()
    problem = table_problem((inputs, scale * inputs.prod(axis=1)))
    programs = parse(["x1 * x2", "x1 + x2", "0"], problem.language)
    programs = programs.scored(problem.errors(programs))
    assert problem.solved(programs).tolist() == problem.passed(programs).tolist() == [True, False, False]
    assert problem.model(programs).constants[:5].max() == pytest.approx(scale)
