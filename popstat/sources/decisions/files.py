"""Which files count, and which of them make one run."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from popstat.sources.reading import Reading, split_names
from popstat.store.layout import DATA, EVOLVED, archive_file

_PICKLES = {".pkl", ".pickle", ".joblib", ".dill"}
_COVER = 14  # cells
_OTHER_KIND = re.compile(
    r"(\.(bif|dot|graphml|html|ipynb|java|jpg|json|md|params|pdf|png|py|sh|svg|tex|toml|ya?ml)"
    r"|(readme|license|requirements)(\.txt)?)$",
    re.IGNORECASE,
)
_BACKUP = re.compile(
    r"(\.(bak|bkup|bkp|backup|old|orig|save|te?mp)\d*|[-_ ](bak|backup)|~)(?=(\.\w+)?$)", re.IGNORECASE
)
_SUFFIXES = re.compile(r"(\.[A-Za-z]+2?)+$")
_GENERATION = re.compile(r"(?:gen(?:eration)?|(?<![a-z])g)[-_. =]?(\d+)", re.IGNORECASE)
_RUN = re.compile(
    r"(?:run|seed|job|trial|rep|fold|exp|experiment|output|target|task|island|deme|problem)[-_. =]?\d+"
    r"|\d{4}-?\d\d-?\d\d[-_.\d]*| \(\d+\)",  # a date, or a second download
    re.IGNORECASE,
)


RunName = tuple[str, str]  # a run's series of files, and its label in them


class NumberedFile(NamedTuple):
    """What a file's name says about its run and its generation."""

    name: str  # a file's path, with * for its generation
    generation: int
    is_certain: bool  # otherwise the number counts only beside others, in files that state no generation


def is_results_folder(manifest: bytes) -> bool:
    return all(key in manifest for key in (b'"format":', b'"kind":', b'"settings":'))


def wanted(names: list[Path], folder: Path, reading: Reading) -> Iterator[Path]:
    """Of what a folder or archive holds. Hidden files are not even mentioned."""
    patterns = split_names(reading.hints.exclude)
    for name in without_backups(names, reading):
        inside = name.relative_to(folder)
        if any(part.startswith((".", "__", "~$")) and part != ".." for part in inside.parts):
            continue
        if any(path.match(pattern) for path in (name, *inside.parents[:-1]) for pattern in patterns):
            reading.say("left out", f"{name} (--exclude)")
        elif is_pickle(name):
            reading.say("left out", f"{name} (a pickle)")
        elif _OTHER_KIND.search(name.name) and not name.is_dir():
            reading.say("left out", str(name))
        elif _is_control(name):
            reading.say("left out", f"{name} (a study's control, whose fitness is meaningless)")
        elif not _is_statistics(name):
            yield name


def _is_control(name: Path) -> bool:
    """Whether this is the folder of a control's runs, beside that of a study's own."""
    folder = name.parent.resolve()
    own = folder.parent / archive_file(DATA, 0)
    return name.name in EVOLVED and folder == own.parent.parent and own.is_file()


def _is_statistics(name: Path) -> bool:
    """A study keeps each run's statistics beside its programs."""
    run = re.fullmatch(r"(run\d+)\.json\.gz", name.name)
    return bool(run and name.with_name(f"{run[1]}.npz").is_file())


def without_companions(paths: list[Path], reading: Reading) -> Iterator[Path]:
    """Of files named one by one, as a shell's `*` names them: not the pickles, scripts and the like among others."""
    others = {path for path in paths if path.is_file() and (is_pickle(path) or _OTHER_KIND.search(path.name))}
    folders = {path.parent for path in paths if path not in others}
    for path in without_backups(paths, reading):
        if _is_statistics(path) and len(paths) > 1:
            continue
        if path not in others or path.parent not in folders:
            yield path
        elif is_pickle(path):
            reading.say("left out", f"{path} (a pickle)")
        else:
            reading.leave_out(f"{path} is taken, by its name, for a file without programs")


def is_pickle(name: Path) -> bool:
    return bool(_PICKLES.intersection(map(str.lower, name.suffixes))) and not name.is_dir()


def without_backups(names: list[Path], reading: Reading) -> Iterator[Path]:
    """A backup counts only where its original is gone."""
    originals = set(map(str, names)) | {
        str(name.parent / name.stem) for name in names if not _BACKUP.search(name.name)
    }
    for name in names:
        original = _BACKUP.sub("", name.name)
        if original != name.name and str(name.parent / original) in originals and not reading.hints.keep_all:
            reading.say("left out", f"{name} (a backup)")
        else:
            yield name


def main_sheet(cells: dict[str, int]) -> str:
    """Of a workbook's sheets, by their numbers of cells: the first that is more than a cover."""
    return next(sheet for sheet, count in cells.items() if count >= min(_COVER, max(cells.values())))


def series(name: Path, reading: Reading) -> NumberedFile:
    """The generation is a number marked as one, or else the name's last number that is not marked as a run."""
    if reading.hints.numbers == "runs":
        return NumberedFile(str(name), 0, False)
    is_told = reading.hints.numbers == "generations"
    stem = _SUFFIXES.sub("", name.name)
    marked = _GENERATION.search(stem)
    if not marked and (folder := _GENERATION.fullmatch(name.parent.name)):
        return NumberedFile(str(name.parent.with_name("*") / stem), int(folder[1]), True)
    numbers = list(re.finditer(r"(\d+)", _RUN.sub(lambda run: " " * len(run[0]), stem)))
    if is_told and not numbers:
        numbers = list(re.finditer(r"(\d+)", stem))
    if number := marked or (numbers[-1] if numbers else None):
        pattern = name.parent / f"{stem[: number.start(1)]}*{stem[number.end(1) :]}"
        return NumberedFile(str(pattern), int(number[1]), is_told or bool(marked))
    return NumberedFile(str(name), 0, False)


def find_copies(runs: Mapping[RunName, Mapping[int, tuple[int, int]]], reading: Reading) -> set[RunName]:
    """The runs whose every generation, by its size and hash, is also another's. The shorter name is the original.

    Runs whose names differ only in their numbers were meant as two, and so were two of a single program.
    """
    copies = set()
    originals: dict[object, list[RunName]] = defaultdict(list)  # by a generation that they have
    for key in (
        [] if reading.hints.keep_all else sorted(runs, key=lambda key: (-len(runs[key]), len(key[0]), key))
    ):
        generations = runs[key].items()
        for other in originals[min(generations)] if sum(size for size, _ in runs[key].values()) > 1 else []:
            if (
                re.sub(r"\d+", "", key[0]) != re.sub(r"\d+", "", other[0])
                and generations <= runs[other].items()
            ):
                reading.leave_out(f"{key[0]} only repeats {other[0]} (--keep-all keeps it)")
                copies.add(key)
                break
        else:
            for generation in generations:
                originals[generation].append(key)
    return copies
