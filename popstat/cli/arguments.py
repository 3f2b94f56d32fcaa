"""The command line's grammar. An option that is not typed is not passed on, so defaults live in the library."""

import argparse
import sys
from typing import Any, NoReturn

from popstat.cli import reading
from popstat.version import __version__


def pairs(text: str) -> dict[str, str]:
    """`a=b,c=d`. argparse names this function if it raises."""
    return dict(pair.strip().split("=", 1) for pair in text.split(","))


_OPTIONS: dict[str, tuple[Any, str, str]] = {  # type, placeholder, help
    "out": (str, "DIR", "the results folder; the same command carries on in it (default: under results/)"),
    "no-figures": (
        bool,
        "",
        "write the tables only; `popstat report` draws the figures and report.html later",
    ),
    "runs": (int, "N", "independent runs"),
    "seed": (int, "N", "the seed of all runs (default: 0)"),
    "jobs": (int, "N", "worker processes (default: one a core)"),
    "scheduler": (str, "ADDRESS", "run on this Dask scheduler"),
    "population": (int, "N", "programs in a generation"),
    "generations": (int, "N", "generations after the initial one (default: 13)"),
    "evaluations": (int, "N", "each run's budget"),
    "seconds": (float, "S", "a budget in CPU seconds, in place of evaluations"),
    "stop-at-success": (bool, "", "end a run with the generation that solves the problem"),
    "max-height": (int, "N", "edges on a program's longest path"),
    "max-size": (int, "N", "nodes in a program"),
    "operators": (str, "NAME", "standard, crossover, mutation or point"),
    "algorithm": (
        str,
        "NAME",
        "a name with settings, such as ofgp:n=4, or a class's import path (default: gp)",
    ),
    "algorithms": (str, "A,B", "names with settings, such as gp,ofgp:n=4,ofgp-elite+profile"),
    "profile": (str, "FILE", "from learn or a study, for +profile and +frequencies, in place of a pilot"),
    "roles": (pairs, "A=B,C=D", "the roles of symbols in a profile, such as s0=address,times=*"),
    "no-guide": (bool, "", "+profile and +frequencies act only through the sampler's own model"),
    "learn out": (str, "FILE", "the profile to write (default: under results/)"),
    "learn algorithm": (str, "NAME", "what runs the problems, with its settings (default: patterns)"),
    "learn experiments": (
        int,
        "N",
        "the most evaluations for making and checking the network (default: 100000)",
    ),
    "learn max-parents": (int, "N", "the most that a node's symbol may depend on (default: 3)"),
    "learn runs": (int, "N", "of each problem (default: 10, or 3 for four problems or more)"),
    "fit no-figures": (bool, "", "write the model and the tables, and no report.html"),
    "fit out": (
        str,
        "DIR",
        "the results folder; an earlier fit there moves to earlier/ (default: under results/)",
    ),
    "fit seed": (int, "N", "draws the held-out rows, and seeds the search (default: 0)"),
    "fit seconds": (float, "S", "the search's budget in CPU seconds (default: 2)"),
    "fit evaluations": (
        int,
        "N",
        "a budget in place of seconds, with which a seed always gives the same formula",
    ),
    "fit functions": (str, "A,B", "those that the formula may use beside + and *, such as /,sqrt,exp"),
    "fit max-size": (int, "N", "the most nodes in the formula (default: 50)"),
    "fit profile": (str, "FILE", "from learn or a study, to guide the search"),
    "predict": (str, "TABLE", "another table, whose predictions are written beside the model"),
    "target": (str, "COLUMN", "a table's column to predict"),
    "ignore": (list, "COLUMN", "a table's column to leave out; may be repeated"),
    "weights": (str, "COLUMN", "a table's column of how much each row counts; 0 leaves a row out"),
    "error-bars": (str, "COLUMN", "a table's column of the target's standard errors, in place of weights"),
    "functions": (str, "A,B", "the functions for a table or formulas, such as +,-,*,%%,sin,mymodule.gauss"),
    "formulas": (str, "FILE", "a table of name, formula and variables: a problem for each row"),
    "cases": (int, "N", "training cases for each of the formulas (default: 48)"),
    "noise": (float, "SHARE", "noise on the formulas' training targets, as a share of their spread"),
    "irrelevant": (int, "N", "further inputs that each of the formulas does not use"),
    "problem": (str, "NAME", "the problem that the runs faced, for experiments: as for study"),
    "solution": (str, "PROGRAM", "your own reference solution, in Lisp or infix (default: one is sought)"),
    "experiments": (int, "N", "the most evaluations that experiments may take; 0 for none (default: 500000)"),
    "trial-runs": (int, "N", "the most fresh runs for trying the advice; 0 for none (default: up to 60)"),
    "commutative": (str, "A,B", "functions whose arguments may be swapped, or none (default: + and *)"),
    "primary": (str, "MEASURE", "the one that is not corrected with the rest, or none (default: best error)"),
    "views": (str, "A,B", "of raw, shape, labels and local (default: all)"),
    "controls": (str, "A,B", "of shuffle, random and hash, or none (default: all that apply)"),
    "top": (float, "FRACTION", "analyse only the fittest"),
    "learner": (str, "NAME", "order, hill-climb or ges, for raw and shape (default: order)"),
    "score": (str, "NAME", "bdeu, bic or k2, for raw and shape (default: bdeu for raw, bic for shape)"),
    "ess": (float, "X", "the equivalent sample size (default: 10)"),
    "max-parents": (int, "N", "parents of a position (default: 3)"),
    "max-positions": (int, "N", "the most occupied positions to keep (default: 63, at most 512)"),
    "bootstrap": (int, "N", "resample each run's last population N times, for edge confidence"),
    "constants": (str, "HOW", "numbers are pooled or distinct (default: auto, pooled if there are over 10)"),
    "tree": (int, "K", "one tree of individuals that have several"),
    "column": (str, "NAME", "a table's column of programs"),
    "maximize": (bool, "", "more fitness is better"),
    "genes": (str, "DIR", "for looks: a folder of two-class tables"),
    **reading.OPTIONS,
}
_RUNNING = "out seed jobs scheduler"
_PROGRAMS = f"population max-height max-size target ignore functions {reading.TABLES}"
_FORMULAS = "formulas cases noise irrelevant"
_METHOD = "experiments commutative views controls top learner score ess max-parents max-positions bootstrap"
_COMMANDS = {  # help, the arguments' name and number, options
    "study": (
        "evolve populations and analyse them (default problem: pagie)",
        ("PROBLEM", "?"),
        f"{_RUNNING} runs generations algorithm operators solution trial-runs {_PROGRAMS} {_METHOD} no-figures",
    ),
    "analyze": (
        "analyse populations made elsewhere",
        ("PATH", "+"),
        f"{_RUNNING} problem target ignore functions solution {_METHOD} constants tree column maximize "
        f"{reading.PROGRAMS} {reading.TABLES} no-figures",
    ),
    "contrast": (
        "set-ups side by side: studies' folders or files of programs, each as PATH or NAME=PATH",
        ("PATH", "+"),
        "out primary commutative no-figures",
    ),
    "compare": (
        "algorithms side by side at equal budgets",
        ("PROBLEM", "*"),
        f"{_RUNNING} runs algorithms evaluations seconds stop-at-success profile roles no-guide "
        f"{_PROGRAMS} {_FORMULAS} no-figures",
    ),
    "learn": (
        "make a profile from problems, studies or files of programs",
        ("SOURCE", "*"),
        f"{_RUNNING} runs algorithm evaluations experiments max-parents roles {_PROGRAMS} {_FORMULAS} "
        f"column maximize {reading.PROGRAMS}",
    ),
    "fit": (
        "find a formula for a table's column (default: 2 CPU seconds), and save it as a model",
        ("TABLE", 1),
        f"out no-figures seed target ignore weights error-bars seconds evaluations functions max-size profile predict "
        f"{reading.FILE} categories task dry-run",
    ),
    "predict": (
        "print a saved model's predictions for a table: give the model's file or folder, then the table",
        ("PATH", 2),
        reading.FILE,
    ),
    "reproduce": (
        "a paper's figures and claims: hemberg or looks",
        ("PAPER", 1),
        f"{_RUNNING} runs population genes",
    ),
    "report": (
        "redraw a results folder from its stored runs",
        ("DIR", 1),
        "problem experiments commutative no-figures",
    ),
}


def say(message: str) -> None:
    """One line on stderr."""
    from evolve.errors import printable  # only now, so that help is instant

    print(f"popstat: {printable(message, keep='')}", file=sys.stderr)


class _Parser(argparse.ArgumentParser):
    """A parser that reports a mistake in one line, as popstat reports any other."""

    def error(self, message: str) -> NoReturn:
        say(message)
        self.exit(2)


def parse(words: list[str] | None) -> tuple[str, list[str], dict[str, Any]]:
    """The command, its arguments and its options."""
    parser = _Parser(
        prog="popstat", description="Find which parts of evolving programs depend on each other."
    )
    parser.add_argument("--version", action="version", version=__version__, default=argparse.SUPPRESS)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (purpose, (placeholder, count), options) in _COMMANDS.items():
        command = commands.add_parser(
            name, help=purpose, description=purpose, argument_default=argparse.SUPPRESS, allow_abbrev=False
        )
        command.add_argument("arguments", metavar=placeholder, nargs=count)  # type: ignore[arg-type]
        for option in options.split():
            kind, placeholder, text = _OPTIONS.get(f"{name} {option}", _OPTIONS[option])
            how: Any = {"action": "append"} if kind is list else {"type": kind}
            how = {"action": "store_true"} if kind is bool else how | {"metavar": placeholder}
            command.add_argument(f"--{option}", help=text, **how)
    given = vars(parser.parse_args(words))
    for name in "figures", "guide":
        if given.pop(f"no_{name}", False):
            given[name] = False
    arguments = given.pop("arguments", [])
    return given.pop("command"), [arguments] if isinstance(arguments, str) else arguments, given
