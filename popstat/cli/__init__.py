"""The `popstat` command: parse, call one public function, print."""

import io
import os
import re
import shlex
import sys
import warnings
from pathlib import Path
from typing import Any

import popstat
from popstat.cli.arguments import parse, say
from popstat.cli.reading import dry_run, gather_hints
from popstat.collector import collect_seldom

PAPERS_SIZE = "popstat reproduce hemberg"
_NOTHING_KEPT = {
    "learn": "No profile was written. With a slow fitness, the same command carries on from there",
    "fit": "No model was written",
    "predict": "Nothing was written",
}
_TERMS = {
    "hemberg": "An edge is a dependency between two positions of the tree, in a Bayesian network of one generation.\n"
    "OFGP is the paper's operator-free GP, which samples programs from n-grams of the best ones.",
    "looks": "boap is the thesis's BOA programming. Each claim begins with its section in the thesis.",
}
_NEXT_STEPS = {
    "fit": "To predict new rows: popstat predict {} TABLE",
    "learn": "To test whether it helps: popstat compare PROBLEM --algorithms gp,gp+profile --profile {}",
}


def main(words: list[str] | None = None) -> int:
    command, arguments, options = parse(words)
    collect_seldom()
    # pandas uses pyarrow if it is installed, whose own allocator takes a gigabyte of any `ulimit -v`.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may be beyond the terminal's encoding
    kept = _NOTHING_KEPT.get(command, "Finished runs are kept; the same command carries on from there")
    try:
        from evolve import InputError  # only now, so that help is instant

        sys.path.append("")  # for `mymodule.MySampler`
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
            _show(_run(command, arguments, options), is_table=command == "predict")
    except KeyboardInterrupt:
        say(f"stopped. {kept}")
        return 130
    except InputError as error:
        say(str(error))
        return 2
    except MemoryError:
        say(f"out of memory; try a smaller population or table, or fewer jobs. {kept}")
        return 1
    except OSError as error:
        say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    return 0


def _run(command: str, arguments: list[str], options: dict[str, Any]) -> str:
    from popstat.store.places import DefaultOut

    if command == "report":
        return popstat.redraw(*arguments, progress=True, **options).summary()
    if options.pop("dry_run", False):
        return dry_run(command, arguments, options)
    if command == "predict":
        from popstat.store.folder import as_csv

        gather_hints(options)
        predictions = popstat.predict(*arguments, **options).reset_index(allow_duplicates=True)
        return as_csv(predictions, header=True).decode().rstrip("\n")
    named = [*arguments, *filter(None, [options.get("formulas")])] or ["pagie"]
    subject = "-".join(re.sub("[:=]", "-", Path(argument).name.partition(".")[0]) for argument in named[:3])
    default = DefaultOut(f"results/{command}-{subject}", suffix=".json" * (command == "learn"))
    out = options.setdefault("out", default)
    formulas = _formulas(options)
    gather_hints(options)
    result = getattr(popstat, command)(*arguments, *formulas, progress=True, **options)
    text = _claims(result, *arguments) if command == "reproduce" else result.summary()
    has_moved = isinstance(out, DefaultOut) and out.path != out.first
    reason = f", which leaves {out.first} as it was" if has_moved else ""
    lines = [text, "", f"Results are in {os.fspath(out)}{reason}."]
    if command == "study" and not {"runs", "population"} & options.keys():
        lines.append(f"For the study of Hemberg et al. at its full size: {PAPERS_SIZE}")
    if command in _NEXT_STEPS:
        lines.append(_NEXT_STEPS[command].format(shlex.quote(os.fspath(out))))
    return "\n".join(lines)


def _claims(table: Any, paper: str) -> str:
    """A reproduction's table as a list, since its rows are too wide for a terminal."""
    lines = ["Here are the paper's claims, each with our verdict and what these runs found.", _TERMS[paper]]
    for row in table.itertuples():
        lines += ["", f"{row.claim}.", f"  Verdict: {row.verdict}. Found: {row.found}."]
    return "\n".join(lines)


def _formulas(options: dict[str, Any]) -> list[Any]:
    """The problems of --formulas as one more argument, if it is given. Their options are taken out."""
    from evolve import InputError

    own: dict[str, Any] = {
        name: options.pop(name) for name in ("cases", "noise", "irrelevant") if name in options
    }
    if "formulas" not in options:
        if own:
            raise InputError(f"--{next(iter(own))} applies only to --formulas, which is not given")
        return []
    take = options.get if "target" in options else options.pop  # a table beside them needs these too
    own |= {name: take(name) for name in ("functions", "scaling") if name in options}
    return [popstat.formulas(options.pop("formulas"), **own)]


def _show(text: str, is_table: bool) -> None:
    """A table that goes to a file or a pipe keeps the marks that belong in its cells."""
    from evolve.errors import TEXT_DIRECTIONS, printable

    is_data = is_table and not sys.stdout.isatty()
    try:
        print(printable(text, keep=f"\n\r\t{TEXT_DIRECTIONS}" if is_data else "\n"), flush=True)
    except BrokenPipeError:  # `head` has seen enough; Python would flush again on exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
