"""What a user says about an input, and what popstat says about how it read it."""

import codecs
from collections import defaultdict
from dataclasses import dataclass, fields, replace
from typing import Any

from evolve.errors import InputError, check_choice, check_count, printable, warn
from popstat.options import Names
from popstat.sources.fitness import ErrorRule, check_rule

SEPARATORS = {"tab": "\t", "semicolon": ";", "comma": ",", "bar": "|", "space": " "}
NONE = "none"  # as a column's name: no column plays that part

_TOPICS = (
    "files",
    "left out",
    "format",
    "runs",
    "numbers",
    "rows",
    "columns",
    "target",
    "weights",
    "inputs",
    "unused",
    "fitness",
)
_SHOWN = 12  # facts on one topic


class OtherKindError(InputError):
    """A file that is sound, and holds something else. In a folder it is left out."""


@dataclass(frozen=True, kw_only=True)
class Hints:
    """Tells popstat how to read a file, where its own guess is wrong.

    For example, `analyze("log.csv", hints=Hints(fitness_column="mse"))`. `preview` shows what popstat guesses.
    Each hint is also an option of the commands, such as `--fitness-column`.

    Args:
        encoding: The text's encoding, such as `cp1251`.
        sheet: The name of a workbook's sheet.
        separator: One character, or `tab`, `semicolon`, `comma`, `bar` or `space`. With `none`, each line
            is one program.
        decimal: The decimal mark, `.` or `,`. The other one then groups thousands.
        header: The line that names the columns, from 1, or 0 if none does.
        keep_all: Keep files that look like backups or copies, and rows that look like units or totals.
        exclude: Patterns, such as `*.log`, of files and folders to leave out.
        numbers: What the numbers in names such as `pop7.txt` count: `generations` or `runs`.
        column: The column of programs.
        run_column: The column that says which run a row belongs to, or several joined by commas, or `none`.
        generation_column: The column of generations, or `none`.
        fitness_column: The column of fitness, or `none`.
        id_column: The column of ids, by which a log names its programs' parents.
        parent_column: The column with the id of each program's parent, or two columns joined by a comma, or `none`.
        operator_column: The column that says how each program was made, or `none`.
        by_case: If true, a fitness's several numbers are taken as an error for each fitness case, and their
            mean is the program's error. That is the default for more than three numbers, unless `objective` is
            given.
        objective: If a fitness has several objectives, which of them to use, counted from 0. By default the first.
        maximize: A higher fitness is better.
        minimize: A lower fitness is better.
        categories: A table's input columns that hold categories, whatever they look like.
        task: Whether a table is a `regression` or a `classification`.
        scaling: `linear` or `power`, as in `evolve.Scaled`, or `none`.
    """

    encoding: str | None = None
    sheet: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    keep_all: bool = False
    exclude: Names = ()
    numbers: str | None = None
    column: str | None = None
    run_column: str | None = None
    generation_column: str | None = None
    fitness_column: str | None = None
    id_column: str | None = None
    parent_column: str | None = None
    operator_column: str | None = None
    by_case: bool = False
    objective: int | None = None
    maximize: bool = False
    minimize: bool = False
    categories: Names = ()
    task: str | None = None
    scaling: str | None = None

    def __post_init__(self) -> None:
        if self.maximize and self.minimize:
            raise InputError("give --maximize or --minimize, not both")
        check_count("header", self.header or 0, 0)
        check_rule(self.by_case, self.objective)
        if self.separator is not None and len(self.separator) != 1:
            check_choice("separator", self.separator, [*SEPARATORS, NONE])
        if self.decimal is not None:
            check_choice("decimal mark", self.decimal, (".", ","))
        if self.numbers is not None:
            check_choice("meaning of numbers", self.numbers, ("generations", "runs"))
        if self.task is not None:
            check_choice("task", self.task, ("regression", "classification"))
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"unknown encoding {self.encoding!r}") from None

    @property
    def about_columns(self) -> "Hints":
        """Only the hints for a table of data, for when such a table is read together with logs of programs."""
        return Hints(categories=self.categories, task=self.task, scaling=self.scaling)

    @property
    def given(self) -> dict[str, Any]:
        """The hints that are not at their defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}


class Reading:
    """How an input was read. It prints as a few lines, and `facts` has each topic in full."""

    def __init__(self, hints: Hints | None = None, **more: Any) -> None:
        if hints is not None and not isinstance(hints, Hints):
            raise InputError(f"hints must be a popstat.Hints, not a {type(hints).__name__}")
        self.hints = replace(hints or Hints(), **{name: value for name, value in more.items() if value})
        self.facts: dict[str, dict[str, None]] = defaultdict(dict)  # in order, and once however many files
        self.doubts: list[str] = []  # warnings not yet given
        self.error_rules: dict[ErrorRule, None] = {}  # of each fitness with several values, in order
        self.run_names: list[str] = []  # the user's, unless the runs' numbers say as much

    def show(self) -> None:
        print(self, end="\n\n", flush=True)

    def say(self, topic: str, *facts: str) -> None:
        self.facts[topic].update(dict.fromkeys(facts))

    def error_rule(self, name: str, values: int) -> ErrorRule:
        """By the hints, for a file whose fitness has that many values."""
        try:
            rule = ErrorRule.of(values, self.hints.by_case or None, self.hints.objective)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        self.note_rule(rule)
        return rule

    def note_rule(self, rule: ErrorRule | None) -> None:
        if rule and rule.values > 1:
            self.error_rules[rule] = None

    def leave_out(self, cause: str, topic: str = "left out") -> None:
        """For what the user may have meant to be read."""
        self.say(topic, cause)
        self.doubts.append(f"{cause}; it is left out")

    def add(self, other: "Reading") -> None:
        for topic, facts in other.facts.items():
            self.say(topic, *facts)
        self.doubts += other.doubts
        self.error_rules |= other.error_rules

    def warn(self) -> None:
        """Once an input is read, so that a refusal stays one line."""
        doubts, self.doubts = list(dict.fromkeys(self.doubts)), []
        for doubt in doubts[:_SHOWN]:
            warn(doubt, stacklevel=3)
        if len(doubts) > _SHOWN:
            warn(f"and {len(doubts) - _SHOWN:,} more such warnings", stacklevel=3)

    def __repr__(self) -> str:
        lines = []
        for topic in filter(self.facts.get, _TOPICS):
            facts = [printable(fact, keep="") for fact in self.facts[topic]]
            more = [f"and {len(facts) - _SHOWN:,} more"] if len(facts) > _SHOWN else []
            lines.append(f"{topic + ':':10}{'; '.join(facts[:_SHOWN] + more)}")
        return "\n".join(lines)


def split_names(names: Names, whole: Names = ()) -> list[str]:
    """Split at commas, except in a name that is `whole`."""
    given, known = [names] if isinstance(names, str) else list(map(str, names)), set(whole)
    parts = (part.strip() for name in given for part in ([name] if name in known else name.split(",")))
    return list(filter(None, parts))
