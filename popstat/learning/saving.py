"""The file that `learn` writes. It replaces only an unedited profile that it made from the same sources."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evolve import InputError
from evolve.fingerprint import data_fingerprint
from popstat.profile import Profile
from popstat.profile.model import FINGERPRINT
from popstat.profile.storing import readable_json
from popstat.store import Folder, OtherResults, PathLike, write_file
from popstat.store.places import choose_place
from popstat.store.writing import check_writable


@dataclass(frozen=True)
class ProfileFile:
    """Where `learn` is to save its profile."""

    out: PathLike
    sources: str  # a fingerprint of what the profile is learned from

    def check(self) -> None:
        """Refuse now what would be refused after the runs."""
        check_writable(choose_place(self.out, self._check_replaceable))

    def write(self, profile: Profile) -> None:
        fields = json.loads(profile.to_json())
        path = choose_place(self.out, self._check_replaceable)  # it may have been edited during the runs
        write_file(path, readable_json(fields | {FINGERPRINT: self._fingerprint(fields)}))

    @contextmanager
    def unfinished(self, work: str) -> Iterator[Folder]:
        """A folder beside the file, for the work with this fingerprint. It stays if that is left half done."""
        path = choose_place(self.out, self._check_replaceable)
        folder = Folder(path.with_name(f"{path.name}.unfinished-{work[:12]}"))
        folder.path.mkdir(parents=True, exist_ok=True)
        with folder.locked():
            try:
                yield folder
            except BaseException:
                if not any(folder.path.glob("[!.]*")):
                    shutil.rmtree(folder.path, ignore_errors=True)
                raise
        shutil.rmtree(folder.path, ignore_errors=True)

    def _fingerprint(self, fields: dict[str, Any]) -> str:
        return data_fingerprint([json.dumps([self.sources, fields])])

    def _check_replaceable(self, path: Path) -> None:
        if not path.exists():
            return
        remedy = "name another file with --out (`out` in Python)"
        if not path.is_file() or not _is_profile(path):
            raise OtherResults(f"{path} exists and is not a profile; {remedy}")
        fields = json.loads(path.read_bytes())
        if fields.pop(FINGERPRINT, None) != self._fingerprint(fields):
            raise OtherResults(
                f"{path} holds a profile of other sources, or one that was edited or is from an earlier "
                f"release; {remedy}"
            )


def _is_profile(path: Path) -> bool:
    try:
        Profile.load(path)
    except InputError:
        return False
    return True
