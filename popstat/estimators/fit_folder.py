"""The folder of a fit. It is for one target of one table, and loses nothing when that is fitted again."""

from collections.abc import Mapping
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from evolve.fingerprint import data_fingerprint
from popstat.estimators.model import FILE, KIND_OF_FOLDER
from popstat.sources.cells import Table
from popstat.store import Folder, PathLike, write_file
from popstat.store.drawn import REPORT, figure_files
from popstat.store.writing import check_writable

FRONT, LATEX, OUTLIERS, PREDICTIONS = "front.csv", "formula.tex", "outliers.csv", "predictions.csv"
CONSTANTS, EARLIER = "constants.csv", "earlier"
_RESULTS = (FILE, FRONT, LATEX, CONSTANTS, OUTLIERS, PREDICTIONS)
_DRAWN = (REPORT, *figure_files("figures/fit"))  # these move with the results, and a fit may lack them


class FitFolder:
    """A fit's folder. It is refused at once if it holds other results, and made only when there is a fit."""

    def __init__(self, path: PathLike, table: Table, target: str) -> None:
        self._folder = Folder(path)
        self._settings = {"target": target, "data": _table_fingerprint(table)}
        self._folder.choose(KIND_OF_FOLDER, self._settings)
        check_writable(self.path)

    @property
    def path(self) -> Path:
        return self._folder.path

    def write(self, files: Mapping[str, bytes]) -> Path | None:
        """Write all the files or none. If they differ from an earlier fit's, this says where those now are."""
        with self._folder.claim(KIND_OF_FOLDER, self._settings):
            held = [name for name in (*_RESULTS, *_DRAWN) if self._folder.has(name)]
            differing = {
                name for name in set(held) - set(_DRAWN) if (self.path / name).read_bytes() != files.get(name)
            }
            if REPORT in held and REPORT in files and (self.path / REPORT).read_bytes() != files[REPORT]:
                differing.add(REPORT)  # equal error bars change no table, but the report then shows them
            if PREDICTIONS not in files and FILE in files:  # the same model's predictions still hold
                differing.discard(PREDICTIONS)
            places = (self.path / EARLIER / str(number) for number in count(1))
            earlier = next(place for place in places if not place.exists())
            moves = {self.path / name: earlier / name for name in held if differing}
            self._replace({name: files[name] for name in files if differing or name not in held}, moves)
        return earlier if differing else None

    def _replace(self, files: Mapping[str, bytes], moves: dict[Path, Path]) -> None:
        """Nothing moves until every new file is whole, and a move that fails takes the others back."""
        with TemporaryDirectory(prefix=".new-", dir=self.path) as new, ExitStack() as undo:
            for name, content in files.items():
                write_file(Path(new, name), content)
            for source, target in (moves | {Path(new, name): self.path / name for name in files}).items():
                target.parent.mkdir(parents=True, exist_ok=True)
                source.rename(target)
                undo.callback(target.rename, source)
            undo.pop_all()


def _table_fingerprint(table: Table) -> str:
    rows = pd.util.hash_pandas_object(table.cells, index=False, categorize=False)
    return data_fingerprint([table.listing, rows.to_numpy().tobytes()])
