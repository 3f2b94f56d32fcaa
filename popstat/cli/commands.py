"""The commands: what each is for, examples of it, and its options in groups."""

from typing import NamedTuple

from popstat.cli import reading

MAIN = "main options"
INTRODUCTION = (
    "popstat shows what happens inside genetic-programming runs: which nodes depend on each other, which "
    "building blocks help, and what to change. Start with `popstat study`, or with `popstat analyze` if you "
    "have runs of your own. `popstat COMMAND --help` gives a command's options and examples."
)


class CommandHelp(NamedTuple):
    """One command's arguments and options, as its `--help` presents them."""

    purpose: str  # for the list of commands
    description: str
    examples: tuple[str, ...]  # each follows `popstat COMMAND`
    placeholder: str  # of the arguments
    how_many: str | int  # of them, as argparse's nargs
    arguments: str  # what they are
    groups: dict[str, str]  # the options' names under each heading, with those that a newcomer needs first


_TABLE_PROBLEM = "if the problem is a table of data"
_LOGS = "if files of programs are misread (try --dry-run first)"
_FILES = "if a file's format is misread"
_PARALLEL = "running in parallel"
_FINDINGS = "testing the findings"
_NETWORKS = "learning the Bayesian networks (the defaults suit most studies)"

_TABLE = "target ignore functions categories task scaling"
_LIMITS = "max-height max-size"
_METHOD = "views controls top learner score ess max-parents max-positions bootstrap"
_FORMULAS = {"problems made from your own formulas": "formulas cases noise irrelevant"}
_LAST = {_FILES: reading.FILE, _PARALLEL: "jobs scheduler"}

COMMANDS = {
    "study": CommandHelp(
        "run GP on a problem, and analyse the runs",
        "Run GP on a problem several times, and analyse the runs. The study says which nodes depend on each "
        "other, which building blocks lower the error, and what to change. It prints a summary, and writes "
        "report.html with the figures.",
        ("", "multiplexer --runs 20 --population 500", "data.csv --target y"),
        "PROBLEM",
        "?",
        "a built-in problem such as pagie, quartic, parity, multiplexer or ant (default: pagie), a table of "
        "data with --target, or the import path of your own problem",
        {
            MAIN: "runs population generations algorithm seed out",
            _TABLE_PROBLEM: f"{_TABLE} dry-run",
            "more about the runs and the output": f"operators {_LIMITS} no-figures",
            _FINDINGS: "experiments trial-runs solution commutative",
            _NETWORKS: _METHOD,
            **_LAST,
        },
    ),
    "analyze": CommandHelp(
        "analyse runs from your own GP system",
        "Analyse populations that another GP system has logged, as `popstat study` does its own. popstat works "
        "out the files' format, and says how it read them.",
        ("logs/ --dry-run", "logs/", "run1.csv run2.csv --problem data.csv --target y"),
        "PATH",
        "+",
        "a file, folder or archive of programs, written as (+ x y), add(x, y) or x + y",
        {
            MAIN: "dry-run problem maximize minimize seed out no-figures",
            _TABLE_PROBLEM: _TABLE,
            _LOGS: f"column {reading.PROGRAMS} constants tree",
            _FINDINGS: "experiments solution commutative",
            _NETWORKS: _METHOD,
            **_LAST,
        },
    ),
    "contrast": CommandHelp(
        "test what differs between the runs of two or more set-ups",
        "Test what differs between the runs of two or more set-ups, such as two tournament sizes: their errors, "
        "sizes, diversity and building blocks. Make a study of each set-up first, or give your own logs.",
        ("results/small results/large", "before=old-logs/ after=new-logs/ --primary 'mean size'"),
        "PATH",
        "+",
        "a study's results folder, or a file or folder of programs. Write NAME=PATH to name the set-up",
        {MAIN: "primary out commutative no-figures"},
    ),
    "compare": CommandHelp(
        "test which algorithm does best at an equal budget",
        "Run several algorithms on the same problems with the same budget, and test which does best.",
        (
            "pagie --algorithms gp,gp:tournament=3 --runs 10",
            "parity --algorithms gp,gp+profile --profile profile.json",
        ),
        "PROBLEM",
        "*",
        "a built-in problem such as pagie or parity, a suite such as nguyen, a table of data with --target, "
        "or the import path of your own problem",
        {
            MAIN: "algorithms runs evaluations seed out",
            "more about the runs and the output": f"seconds stop-at-success population {_LIMITS} no-figures",
            "for algorithms with +profile (or +frequencies, its control without dependencies)": (
                "profile roles no-guide"
            ),
            _TABLE_PROBLEM: f"{_TABLE} dry-run",
            **_FORMULAS,
            **_LAST,
        },
    ),
    "learn": CommandHelp(
        "learn what good programs look like, to speed up later searches",
        "Learn a profile: a model of what good programs look like, with their sizes, their symbols and their "
        "building blocks. Learn it on small or solved problems, and give it to `popstat compare` or "
        "`popstat fit` with --profile when you search on a related one.",
        ("parity:bits=3 --out profile.json", "results/study-pagie", "solutions.txt"),
        "SOURCE",
        "*",
        "a problem to run, a study's results folder, or a file of good programs",
        {
            MAIN: "out runs evaluations seed dry-run",
            "more about the runs": f"algorithm population {_LIMITS}",
            "what the profile may learn": "max-parents experiments roles",
            _TABLE_PROBLEM: _TABLE,
            **_FORMULAS,
            _LOGS: f"column maximize minimize {reading.PROGRAMS}",
            **_LAST,
        },
    ),
    "fit": CommandHelp(
        "find a formula that predicts a column of a table",
        "Find a formula that predicts one column of a table from the others (symbolic regression or "
        "classification). The search sees three quarters of the rows, and the formula is tested on the rest. "
        "It is saved as a model for `popstat predict`.",
        ("data.csv --target y", "data.csv --target y --seconds 30 --functions /,sqrt,exp"),
        "TABLE",
        1,
        "a file of data, such as a CSV file or an Excel workbook",
        {
            MAIN: "target seconds functions ignore out",
            "the search": "evaluations max-size seed profile",
            "the table's columns": "error-bars weights categories task dry-run",
            "the output": "predict no-figures",
            _FILES: reading.FILE,
        },
    ),
    "predict": CommandHelp(
        "apply a fitted formula to a new table",
        "Apply a model from `popstat fit` to a table. It prints CSV, with a line for each row: where the row "
        "stands in the table, and its prediction. The table needs only the columns that the formula uses.",
        ("results/fit-data new.csv",),
        "PATH",
        2,
        "first the folder that `popstat fit` wrote, or its model.json; then the table",
        {_FILES: reading.FILE},
    ),
    "reproduce": CommandHelp(
        "repeat a paper's experiments, and check its claims",
        "Repeat a paper's experiments, draw its figures, and say which of its claims hold. At full size this "
        "is slow; fewer runs give a first impression.",
        ("hemberg --runs 3 --population 1000", "looks"),
        "PAPER",
        1,
        "hemberg, for the study of dependencies and operator-free GP by Hemberg et al. (2012); or looks, for "
        "Looks's BOA programming",
        {MAIN: "runs population genes seed out", _PARALLEL: "jobs scheduler"},
    ),
    "report": CommandHelp(
        "write a results folder's report again",
        "Write the tables, figures and report.html of a study, an analysis, a contrast or a comparison again, "
        "from the runs that its folder holds. No run is repeated.",
        ("results/study-pagie",),
        "DIR",
        1,
        "the results folder",
        {MAIN: "no-figures jobs", "testing a study's findings again": "problem experiments commutative"},
    ),
}
