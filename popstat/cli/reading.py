"""The options on how inputs are read: the fields of `popstat.Hints`, and `--dry-run`."""

from pathlib import Path
from typing import Any

import popstat

OPTIONS: dict[str, tuple[Any, str, str]] = {  # type, placeholder, help
    "dry-run": (bool, "", "say how the input is read, and stop"),
    "encoding": (str, "NAME", "of the text (default: UTF-8, UTF-16 or Windows-1252, as fits)"),
    "sheet": (str, "NAME", "a workbook's sheet"),
    "separator": (str, "MARK", "between cells: a character, tab, space, or none for one program a line"),
    "decimal": (str, "MARK", "the decimal mark, . or , (the other then groups thousands)"),
    "header": (int, "LINE", "the line that names the columns, or 0 if none does"),
    "keep-all": (bool, "", "keep what looks like backups, copies, or rows of units and totals"),
    "exclude": (list, "PATTERN", "files or folders to leave out, such as '*.log'; may be repeated"),
    "numbers": (str, "WHAT", "the numbers in files' names are generations or runs"),
    "run-column": (str, "A,B", "a table's columns that tell runs apart, or none"),
    "generation-column": (str, "NAME", "a table's column of generations, or none"),
    "fitness-column": (str, "NAME", "a table's column of fitness, or none"),
    "id-column": (str, "NAME", "a table's column of ids, by which it names parents"),
    "parent-column": (str, "A,B", "a table's columns of parents and donors, or none"),
    "operator-column": (str, "NAME", "a table's column that says how each program was made, or none"),
    "by-case": (bool, "", "a fitness's values are errors by case, to be averaged (default: if over three)"),
    "objective": (
        int,
        "K",
        "which of a fitness's values is the error (default: 0, the first of up to three)",
    ),
    "minimize": (bool, "", "less fitness is better"),
    "categories": (list, "COLUMN", "a table's input that holds categories; may be repeated"),
    "task": (str, "NAME", "a table is a regression or a classification (default: by its target)"),
    "scaling": (
        str,
        "NAME",
        "in place of each program f, fit a + b f (linear) or a power law (power); or none",
    ),
}
FILE = "encoding sheet separator decimal header keep-all"
TABLES = f"dry-run {FILE} categories task scaling"
COLUMNS = "run-column generation-column fitness-column id-column parent-column operator-column"
PROGRAMS = f"exclude numbers {COLUMNS} by-case objective minimize"


def gather_hints(options: dict[str, Any]) -> None:
    """Replace the options that are hints with one `hints`."""
    names = {name.replace("-", "_") for name in OPTIONS} - {"dry_run"} | {"column", "maximize"}
    if given := {name: options.pop(name) for name in names & options.keys()}:
        options["hints"] = popstat.Hints(**given)


def dry_run(command: str, arguments: list[str], options: dict[str, Any]) -> str:
    from evolve import InputError

    gather_hints(options)
    hints, readings = options.get("hints", popstat.Hints()), []
    if command == "analyze" or (command == "learn" and "target" not in options):
        readings.append(popstat.preview(*arguments, hints=hints))
        arguments, hints = [options["problem"]] if "problem" in options else [], hints.about_columns
    tables = [argument for argument in arguments if Path(argument).expanduser().exists()]
    if not readings + tables:
        raise InputError("--dry-run says how a file is read, and no file is given")
    if tables and "target" not in options:
        raise InputError(f"choose the target column of {tables[0]} with --target")
    columns = {
        name: options[name] for name in ("target", "ignore", "weights", "error_bars") if name in options
    }
    readings += [popstat.preview(table, hints=hints, **columns) for table in tables]
    return "\n\n".join(map(str, readings))
