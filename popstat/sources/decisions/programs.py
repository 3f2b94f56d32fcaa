"""Where a text's programs stand, and which columns or comments give their run, generation and fitness."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from evolve import InputError, parse
from popstat.sources.cells import Table, is_number, unclosed
from popstat.sources.decisions import layout
from popstat.sources.decisions.parents import ParentColumns, find_parent_columns
from popstat.sources.reading import NONE, OtherKindError, Reading, split_names

# The last word of a header. Where a table has several of a kind, the earliest here counts.
PROGRAM = (
    *("program", "equation", "expression", "expr", "formula", "tree"),
    *("individual", "solution", "model", "genotype", "phenotype"),
)
RUN = ("run", "seed", "trial", "replicate", "repetition", "repeat", "rep", "job")
GENERATION = ("generation", "gen", "iteration", "iter", "epoch")
ERROR = ("error", "loss", "rmse", "mse", "mae", "nrmse", "nmse", "sse", "mape", "err", "errors")
BARE = ("fitness", "fit", "objective")  # which do not say whether more is better
MERIT = ("score", "accuracy", "acc", "r2", "reward", "auc", "f1", "hits")
FITNESS = (*ERROR, *BARE, "cost", *MERIT)

NEEDS = "popstat needs one program a line, a table with a column of programs, or ECJ's output"

_TITLES = 4  # more lines of words than this, above fewer programs, are some other tool's log
_FILLERS = {"best", "train", "training", "raw", "value", "number", "num", "no", "nr", "id", "index", "idx"}
_HELD_OUT = {"test", "testing", "val", "valid", "validation", "holdout"}
_SETTINGS = {"max", "n", "total", "per"}  # max_generation is a setting, and time_per_run no run
_CODE = re.compile(r"^\s*\(|\w\(|\w\s*[+*^]+\s*[\w(]")
_STRUCTURE = re.compile(r"[^\W\d].*\)|\s[-+*/^]\s|\w[+*^]+\w")
_KAROO_OPERANDS = re.compile(r"\(\(\w+\) ?[-+*/<>=]")
_PUSH = re.compile(
    r"\s(?:exec|code|integer|float|boolean|string|char|vector_\w+)[_.]"
    r"(?:add|sub|mult|div|mod|dup|swap|pop|rot|if|eq|lt|gt|and|or|not|yank|shove|do|when|while|[-+*/%<>=])(?![a-z])",
    re.IGNORECASE,
)


class LogColumns(NamedTuple):
    """The columns of a log that hold its programs, runs, generations, fitness and parents."""

    program: str
    run: list[str]
    generation: str | None
    fitness: str | None
    parents: ParentColumns | None


def words(header: str) -> list[str]:
    """`Best R² (train)` is r2, and `randomSeed` is random and seed. Brackets count only for held-out data."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", header[:200])).lower()
    spaced = re.sub(r"\br[\W_]?(2|squared)", "r2", spaced)
    outside = re.findall(r"[^\W_]+", re.sub(r"\(.*\)|\[.*\]", " ", spaced))
    held_out = sorted(_HELD_OUT.intersection(re.findall(r"[^\W_]+", spaced)))
    return held_out + [word for word in outside if word not in _FILLERS and word not in _HELD_OUT]


def is_header(cell: str) -> bool:
    return _last_word(cell) in (*PROGRAM, *RUN, *GENERATION, *FITNESS) and not is_datum(cell)


def is_datum(cell: str) -> bool:
    """A number, or a program, whole or with a bracket missing. `Loss (train)` and `first-last` are words."""
    looks_like_code = _CODE.search(cell[:500]) or re.search(r"\w [-/] \w", cell[:500])
    return is_number(cell) or bool(unclosed(cell)) or (bool(looks_like_code) and _size(cell) > 1)


def separators(lines: Sequence[str]) -> str:
    """Programs hold bars and spaces of their own, so those separate only under a header that says so."""
    top = [line for line in lines[: 2 * layout.TOP] if line.strip()]
    for line, below in pairwise(top):
        names = set(map(_last_word, re.split(r"[\s|]+", line[:1000])))
        is_wide = names & set(PROGRAM) and names & {*RUN, *GENERATION, *FITNESS}
        if is_wide and not is_datum(line) and ("|" in line or not _size(below)):
            return layout.ANY_SEPARATOR
    return "\t;,"


def find_columns(table: Table, reading: Reading) -> LogColumns:
    hints = reading.hints
    runs = [_part(table, told, RUN) for told in split_names(hints.run_column or (), table.cells)]
    runs = runs or [_part(table, None, RUN)]
    generation, fitness = (
        _part(table, hints.generation_column, GENERATION),
        _part(table, hints.fitness_column, FITNESS),
    )
    taken = [*runs, generation, fitness]
    program = table.column(hints.column) if hints.column else _program_column(table, taken)
    names = ["programs", *["run"] * len(runs), "generation", "fitness"]
    parents = find_parent_columns(table, reading)
    played = [*zip(names, [program, *taken], strict=True), *(parents.parts if parents else ())]
    used = [column for _, column in played]
    reading.say("columns", *(f"{part} in {column!r}" for part, column in played if column is not None))
    reading.say("unused", *(repr(column) for column in table.cells if column not in used))
    return LogColumns(program, [run for run in runs if run is not None], generation, fitness, parents)


def check_one_run_column(table: Table, chosen: str, seen: dict[tuple[str, str], str]) -> None:
    """Trials may be numbered within each seed, and one of those columns alone would then merge runs.

    `seen` has each other column's value in each run of the log's earlier rows.
    """
    for other in table.cells.columns.drop(chosen):
        if " ".join(words(other)) not in (*RUN, "random seed"):  # `best_of_run` names no run
            continue
        for run, value in set(zip(table.texts(chosen), table.texts(other), strict=True)):
            if value.strip() and seen.setdefault((other, run), value) != value:
                raise InputError(
                    f"in {table.name}, the column {other!r} varies within a value of {chosen!r}, and either may "
                    "name a run; give --run-column one of them, or both with a comma between"
                )


def first_program(name: str, texts: list[str], lines: list[int], reading: Reading) -> int:
    """Of lines that should hold one program each: the index of the first, under any header and titles."""
    if reading.hints.header is not None:
        return sum(line <= reading.hints.header for line in lines[: reading.hints.header])
    sample = texts[: 3 * layout.TOP]
    start = 0
    while start < len(sample) - 1 and _is_heading(sample[start], sample[start + 1 :], reading):
        start += 1
    prose = [k for k, text in enumerate(sample) if layout.is_prose(text) and not _size(text)]
    below = sum(k >= start for k in prose)
    if 2 * below >= len(sample) - start or (start > _TITLES and 2 * start > len(sample)):
        found = (
            f", line {lines[prose[0]]}: {texts[prose[0]][:40]!r} is no program"
            if prose
            else " holds no programs"
        )
        raise OtherKindError(f"{name}{found}; {NEEDS}")
    for text, line in zip(texts[:start], lines, strict=False):
        if not (is_header(text) and len(words(text)) == 1):
            layout.leave_out_title(name, line, text, reading)
    return start


def in_known_syntax(name: str, texts: list[str], reading: Reading) -> list[str]:
    """Two notations would pass for ordinary trees."""
    for text in texts[:200]:
        if text.startswith("(") and (instruction := _PUSH.search(text)):
            raise InputError(
                f"{name} holds Push programs ({instruction[0].strip()}), which are not trees; {NEEDS}"
            )
    is_karoo = all(text[:2] in ("f(", "g(") and not re.search(r"\b[fg]\(", text[1:]) for text in texts)
    if is_karoo and any(map(_KAROO_OPERANDS.search, texts)):
        reading.say("format", "Karoo GP's, where a leading f or g is skipped")
        return [text[1:] for text in texts]
    return texts


def _last_word(header: str) -> str:
    return "".join(words(header)[-1:])


def _part(table: Table, told: str | None, names: tuple[str, ...]) -> str | None:
    """`error` counts before `total_error`, and one about held-out data last."""
    if told is not None:
        return None if told.lower() == NONE and told not in table.cells else table.column(told)
    ranks = {}
    for column in table.cells:
        found = words(column)
        if names is FITNESS and len(found) > 1 and found[-1] in ("min", "max", "mean", "0", "1"):
            found.insert(0, found.pop())  # as in fitness_min
        if found and found[-1] in names and (names is FITNESS or _SETTINGS.isdisjoint(found)):
            is_other = not {"std", "standard", "sd", "parent"}.isdisjoint(found)
            ranks[column] = (
                is_other,
                found[0] in _HELD_OUT,
                len(found) > 1,
                names.index(found[-1]),
                len(column),
            )
    return min(ranks, key=ranks.__getitem__, default=None)


def _program_column(table: Table, taken: list[str | None]) -> str:
    """The column that looks most like programs, where a telling header counts first."""

    def likeness(column: str) -> tuple[int, float]:
        cells = table.cells[column].iloc[:: max(len(table.cells) // 12, 1)].dropna().astype(str).tolist() or [
            ""
        ]
        has_names = any(re.search(r"\b[^\W\d]", cell) for cell in cells)
        share = sum(map(_is_program, cells)) / len(cells)
        word = _last_word(column)
        is_telling = word in PROGRAM and has_names and (share > 0 or word == "program")
        return len(PROGRAM) - PROGRAM.index(word) if is_telling else 0, share

    scores = {column: likeness(column) for column in table.cells if column not in taken}
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or not any(scores[best]):
        raise OtherKindError(
            f"{table.name} has no column of programs among {table.listing} (--column names one)"
        )
    return best


def _is_program(cell: str) -> bool:
    """Dates and paths parse too, so more is asked. A broken program counts, to be refused by its line."""
    return cell.count("(") > 1 or (bool(_STRUCTURE.search(cell[:500])) and _size(cell) > 1)


def _is_heading(line: str, below: list[str], reading: Reading) -> bool:
    """Words, or a header or longish name that no program below it uses."""
    if line == reading.hints.column:
        return True
    if re.fullmatch(r"[^\W\d]\w{3,}", line):
        is_used = any(line in re.split(r"\W+", text) for text in below)
        return not is_used and (is_header(line) or any("(" in text or " " in text for text in below))
    return is_header(line) or (layout.is_prose(line) and not _size(line) and not unclosed(line))


def _size(text: str) -> int:
    try:
        return parse([text]).sizes[0]
    except InputError:
        return 0
