"""Set-ups side by side."""

import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from evolve import InputError
from evolve.algorithms import without_settings
from evolve.errors import check_choice
from evolve.fingerprint import data_fingerprint
from evolve.problems import find_problem, is_built_in
from popstat.contrasts.contrast import Contrast
from popstat.contrasts.measures import measure, shared_view
from popstat.evidence.differences import CURVES, ERROR, KEYS
from popstat.evidence.verdicts import REAL
from popstat.options import Names
from popstat.report.repeat import inputs
from popstat.results.contrast import KIND, RECORD, phrase
from popstat.results.descriptions import SAMPLERS, about_problem
from popstat.results.typeset import setting
from popstat.store import Folder, PathLike
from popstat.store.manifest import MANIFEST
from popstat.store.runs import extends, run_fingerprint
from popstat.studies.study import Study
from popstat.studies.verbs import analyze

MAX_SETUPS = 8


def contrast(
    *setups: Any,
    primary: str | None = None,
    commutative: Names | None = None,
    out: PathLike | None = None,
    figures: bool = True,
    progress: bool = False,
) -> Contrast:
    """Put two or more set-ups side by side, and test across their runs what differs.

    Args:
        *setups: A mapping from names to set-ups, or paths, which are named after their last part or given
            as `NAME=PATH`. A set-up is a study, its results folder, or anything that `analyze` reads.
        primary: The measure that the contrast is about, such as `mean size`, or `none`. Its p is not
            corrected for the other measures, so choose it before you see them. By default it is the best error.
        commutative: The functions whose arguments match a block in any order, or `none`. By default `+`
            and `*`, under any of their usual names.
        out: The results folder. Without one, no report is written.
        figures: Whether to draw the figure and report.html, besides the tables.
        progress: Whether to show progress bars while populations are analysed.
    """
    named = _named(setups)
    studies = {name: _study(name, source, commutative, progress) for name, source in named.items()}
    measures, curves, notes = measure(studies, commutative)

    def gathered(tables: dict[str, pd.DataFrame]) -> dict[str, Any]:
        return pd.concat(tables, names=["setup"]).reset_index("setup").to_dict("list")

    record = {
        "measures": measures.to_dict("list"),
        "generations": gathered({name: study.generations for name, study in studies.items()}),
        "verdicts": gathered({name: study.verdicts for name, study in studies.items()}),
        "blocks": gathered(
            {name: study.blocks[study.blocks.verdict == REAL] for name, study in studies.items()}
        ),
        "notes": notes,
        "settings": {name: _settings(study) for name, study in studies.items()},
        "about": _about(list(studies.values())),
        "view": shared_view(studies),
        "curves": curves.to_dict("list"),
        "primary": _primary(primary, measures),
        "maximized": all(study.maximized for study in studies.values()),
    }
    arguments = [
        f"{name}={os.fspath(source)}" if _is_path(source) else source for name, source in named.items()
    ]
    folder = Folder(out)
    sources = list(map(_source, studies.values()))
    with folder.claim(KIND, {"setups": list(named)}, partial(_other_sources, sources)):
        folder.note(sources=sources)
        folder.write_record(RECORD, record)
        pooled = commutative if isinstance(commutative, str | None) else ",".join(commutative) or "none"
        folder.note(inputs=inputs(arguments, commutative=pooled, primary=primary))
        result = Contrast(folder)
        if out is not None:
            result.report(figures)
    return result


def _primary(given: str | None, measures: pd.DataFrame) -> tuple[str, str] | None:
    """A kind and a measure that every run has. It is named as in the summary, or as in a study's `measures`."""
    runs = len(measures[["setup", "run"]].drop_duplicates())
    counts = measures.groupby(KEYS, sort=False).size()
    known = {phrase(*key): key for key in counts.index[counts == runs]}
    if given is None:
        return known.get(ERROR)
    aliases = {column: name for name, column in CURVES.items()} | {"error": ERROR}
    name = str(given) if str(given) in known else str(given).replace("fitness", "error")
    name = aliases.get(name, name)
    check_choice("primary measure", name, [*known, "none"])
    return known.get(name)


def _about(studies: list[Study]) -> str:
    """A study keeps only the names of its problem and algorithm, so only our own can be described."""
    sentences, name = [], studies[0].problem_name
    commands = [study.folder.manifest.get("inputs", {}) for study in studies]
    is_as_named = all(
        command.get("arguments") == [name] and "scaling" not in command["options"] for command in commands
    )
    if is_as_named and is_built_in(name):
        sentences.append(about_problem(find_problem(name), is_built_in=True))
    algorithms = [command.get("options", {}).get("algorithm", [""])[0] for command in commands]
    kinds = dict.fromkeys(without_settings(str(algorithm)) for algorithm in algorithms)
    sentences += [f"The algorithm {kind} is {SAMPLERS[kind]}." for kind in kinds if kind in SAMPLERS]
    return " ".join(sentences)


def _settings(study: Study) -> dict[str, str]:
    """Those that a user chooses, as text."""
    settings = study.settings | {"problem": study.problem_name}
    return {
        name: value if isinstance(value, str) else setting(value)
        for name, value in settings.items()
        if name != "code" and str(value)
    }


def _source(study: Study) -> list[str]:
    """Fingerprints of a set-up's settings, and then of each run. Two samplers can have the same name."""
    settings = {name: value for name, value in study.settings.items() if name != "code"}
    runs = study.archives()
    return [data_fingerprint([json.dumps(settings, sort_keys=True)]), *map(run_fingerprint, runs)]


def _other_sources(sources: list[list[str]], folder: Folder) -> str | None:
    manifest = folder.manifest
    if "sources" not in manifest:
        return "it does not say which runs its set-ups had"
    for name, held, asked in zip(manifest["settings"]["setups"], manifest["sources"], sources, strict=False):
        if not extends(asked, held):
            return f"its set-up {name} has other runs"
    return None


def _is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def _named(setups: tuple[Any, ...]) -> dict[str, Any]:
    pairs = []
    for setup in setups:
        if isinstance(setup, Mapping):
            pairs += [(str(name), source) for name, source in setup.items()]
        elif not _is_path(setup):
            raise InputError('give each set-up a name: contrast({"one": study, "other": other_study})')
        elif "=" in str(setup) and not Path(setup).exists():
            pairs.append(str(setup).partition("=")[::2])
        else:
            pairs.append((Path(setup).resolve().name, setup))
    if not 2 <= len(pairs) <= MAX_SETUPS:
        raise InputError(f"a contrast takes 2 to {MAX_SETUPS} set-ups, not {len(pairs)}")
    names = [name for name, _ in pairs]
    if len(set(names)) < len(names) or not all(names):
        repeated = max(names, key=names.count)
        raise InputError(f"each set-up needs a name of its own, and {repeated!r} is not one; give NAME=PATH")
    return dict(pairs)


def _study(name: str, source: Any, commutative: Names | None, progress: bool) -> Study:
    if _is_path(source) and (Path(source).expanduser() / MANIFEST).exists():
        folder = Folder.open(source)
        if (kind := folder.manifest["kind"]) not in ("study", "analysis"):
            raise InputError(f"the set-up {name} is a {kind}; a contrast takes studies, or files of programs")
        return Study(folder)
    if isinstance(source, Study):
        return source
    return analyze(source, views="labels", controls="none", commutative=commutative, progress=progress)
