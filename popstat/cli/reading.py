"""The options on how inputs are read: the fields of `popstat.Hints`, and `--dry-run`."""

from pathlib import Path
from typing import Any

import popstat

OPTIONS: dict[str, tuple[Any, str, str]] = {  # type, placeholder, help
    "dry-run": (bool, "", "only show how the input files would be read"),
    "encoding": (
        str,
        "NAME",
        "the text's encoding (default: whichever of UTF-8, UTF-16 and Windows-1252 fits)",
    ),
    "sheet": (str, "NAME", "the sheet to read in an Excel workbook"),
    "separator": (
        str,
        "MARK",
        "what separates the cells: a character, tab or space. With none, each line is one program",
    ),
    "decimal": (str, "MARK", "the decimal mark, . or , (the other is then taken to group thousands)"),
    "header": (int, "LINE", "the number of the line that names the columns, or 0 if none does"),
    "keep-all": (
        bool,
        "",
        "keep files that look like backups or copies, and rows that look like units or totals",
    ),
    "exclude": (list, "PATTERN", "files or folders to leave out, such as '*.log'; may be repeated"),
    "numbers": (str, "WHAT", "what the numbers in names such as pop7.txt count: generations or runs"),
    "run-column": (str, "A,B", "the columns that say which run a row belongs to, or none"),
    "generation-column": (str, "NAME", "the column that holds the generation, or none"),
    "fitness-column": (str, "NAME", "the column that holds the fitness, or none"),
    "id-column": (str, "NAME", "the column that holds each program's id, by which its children refer to it"),
    "parent-column": (str, "A,B", "the columns that hold the ids of a program's parents, or none"),
    "operator-column": (str, "NAME", "the column that says which operator made each program, or none"),
    "by-case": (
        bool,
        "",
        "a fitness of several values holds an error for each case, and their mean is used "
        "(default: assumed if there are more than three values)",
    ),
    "objective": (int, "K", "a fitness of several values holds objectives; use this one, counted from 0"),
    "minimize": (bool, "", "a lower fitness is better"),
    "categories": (
        list,
        "COLUMN",
        "treat this input as categories, even if it holds numbers; may be repeated",
    ),
    "task": (str, "NAME", "regression or classification (default: decided from the target's values)"),
    "scaling": (
        str,
        "NAME",
        "fit constants to each program f before it is scored: linear for a + b*f, power for a power law, or none",
    ),
}
FILE = "encoding sheet separator decimal header keep-all"
COLUMNS = "run-column generation-column fitness-column id-column parent-column operator-column"
PROGRAMS = f"{COLUMNS} by-case objective exclude numbers"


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
        raise InputError("--dry-run shows how a file would be read, but no file is given")
    if tables and "target" not in options:
        raise InputError(f"choose the target column of {tables[0]} with --target")
    columns = {
        name: options[name] for name in ("target", "ignore", "weights", "error_bars") if name in options
    }
    readings += [popstat.preview(table, hints=hints, **columns) for table in tables]
    return "\n\n".join(map(str, readings))
