"""The `popstat` command: parse, call one public function, print."""

import io
import re
import sys
import warnings
from pathlib import Path
from typing import Any

import popstat
from popstat.cli.arguments import parse
from popstat.cli.reading import dry_run, gather_hints
from popstat.collector import collect_seldom

PAPERS_SIZE = "popstat reproduce hemberg"
_NOTHING_KEPT = {
    "learn": "No profile was written",
    "fit": "No model was written",
    "predict": "Nothing was written",
}


def main(words: list[str] | None = None) -> int:
    command, arguments, options = parse(words)
    collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may be beyond the terminal's encoding
    kept = _NOTHING_KEPT.get(command, "Finished runs are kept; the same command carries on from there")
    try:
        from evolve import InputError  # only now, so that help is instant

        sys.path.append("")  # for `mymodule.MySampler`
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            print(_run(command, arguments, options))
    except KeyboardInterrupt:
        _say(f"stopped. {kept}")
        return 130
    except InputError as error:
        _say(str(error))
        return 2
    except MemoryError:
        _say(f"out of memory; try smaller sizes or fewer jobs. {kept}")
        return 1
    except OSError as error:
        _say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    return 0


def _run(command: str, arguments: list[str], options: dict[str, Any]) -> str:
    if command == "report":
        return popstat.redraw(*arguments, **options).summary()
    if options.pop("dry_run", False):
        return dry_run(command, arguments, options)
    if command == "predict":
        from popstat.store.folder import as_csv

        gather_hints(options)
        predictions = popstat.predict(*arguments, **options).reset_index(allow_duplicates=True)
        return as_csv(predictions, header=True).decode().rstrip("\n")
    named = [*arguments, *filter(None, [options.get("formulas")])] or ["pagie"]
    subject = "-".join(re.sub("[:=]", "-", Path(argument).name.partition(".")[0]) for argument in named[:3])
    out = options.setdefault("out", f"results/{command}-{subject}{'.json' * (command == 'learn')}")
    family = _formulas(options)
    gather_hints(options)
    result = getattr(popstat, command)(*arguments, *family, progress=True, **options)
    text = result.to_string(index=False) if command == "reproduce" else result.summary()
    lines = [text, "", f"Results are in {out}."]
    if command == "study" and not {"runs", "population"} & options.keys():
        lines.append(f"For the study of Hemberg et al. at its full size: {PAPERS_SIZE}")
    return "\n".join(lines)


def _formulas(options: dict[str, Any]) -> list[Any]:
    """The problems of --formulas as one more argument, if it is given. Their options are taken out."""
    from evolve import InputError

    own: dict[str, Any] = {
        name: options.pop(name) for name in ("cases", "noise", "irrelevant") if name in options
    }
    if "formulas" not in options:
        if own:
            raise InputError(f"--{next(iter(own))} applies to --formulas, which is not given")
        return []
    take = options.get if "target" in options else options.pop  # a table beside them needs these too
    own |= {name: take(name) for name in ("functions", "scaling") if name in options}
    return [popstat.formulas(options.pop("formulas"), **own)]


def _say(message: str) -> None:
    print(f"popstat: {message}", file=sys.stderr)
