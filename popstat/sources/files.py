"""Files as text: plain or compressed, workbooks too, alone or gathered in folders and archives."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import chardet
import pandas as pd
from python_calamine import CalamineError

from evolve.errors import InputError, check_choice
from evolve.memory import check_memory
from evolve.programs.syntax import MAX_PROGRAM_BYTES
from popstat.sources.decisions.files import is_pickle, is_results_folder, main_sheet, wanted
from popstat.sources.reading import OtherKindError, Reading
from popstat.store.folder import MANIFEST

MAX_BYTES = 1 << 28  # of a file that is read whole
MAX_GROWTH = 100  # unpacked bytes for each packed one, past the first SMALL
SMALL = 1 << 27
MAX_LINES = 10_000_000  # of a file that is read whole
CHUNK = 1 << 21  # characters at a time
MAX_MEMBERS = 100_000

_SAMPLE = 1 << 18  # bytes that show the encoding
_READING_GROWTH = 9  # bytes of memory for each of a file that is read whole
_CELL_LINES = 1000
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TAR = re.compile(r"\.(tar(\.\w+)?|tgz)$")
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_ZIP, _OLD_EXCEL = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
# Invisible marks, no-break spaces, and full-width digits and letters.
_LOOKALIKE = re.compile("[\ufeff\u200b\u00a0\u202f\uff0b\uff0d\uff0e\uff10-\uff19\uff21-\uff3a\uff41-\uff5a]")
_DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)


def documents(path: Path, reading: Reading) -> Iterator[tuple[Path, IO[bytes]]]:
    """A file, or each wanted file in a folder or archive: its name, and a stream that lasts until the next."""
    if is_pickle(path):
        raise _pickle(path)
    with refusing_damage(path):
        if not path.is_dir():
            yield from _unpacked(path, reading)
        elif (path / MANIFEST).is_file() and _is_manifest((path / MANIFEST).open("rb")):
            reading.say("left out", f"{path} (popstat's own results)")
        else:
            for entry in wanted(sorted(path.iterdir()), path, reading):
                if not (entry.is_symlink() and path.resolve().is_relative_to(entry.resolve())):
                    yield from documents(entry, reading)


def read_text(path: Path, reading: Reading) -> str:
    """The text of the one file at `path`."""
    texts = {
        name: whole(str(name), chunks(name, stream, reading))
        for name, stream in islice(documents(path, reading), 2)
    }
    if len(texts) != 1:
        raise InputError(f"{path} must be one file, and holds {'several' if texts else 'none'}")
    reading.say("files", *map(str, texts))
    return "".join(texts.values())


def stem(path: Path) -> str:
    """`wine.v2` for `wine.v2.csv.gz`."""
    return Path(path.stem).stem if path.suffix.lower() in _OPENERS else path.stem


def chunks(name: Path, stream: IO[bytes], reading: Reading) -> Iterator[str]:
    """The text, some whole lines at a time. A workbook's sheet comes as cells between tabs."""
    start = stream.read(4)
    if re.match(b"\x80[\x02-\x05]", start):
        raise _pickle(name)
    text: IO[str]
    if _WORKBOOKS.intersection(map(str.lower, name.suffixes)) and start in (_ZIP, _OLD_EXCEL):
        text = io.StringIO(_sheet(name, stream, reading))
    else:
        encoding = reading.hints.encoding or _encoding(stream)
        reading.say("format", encoding.upper())
        stream.seek(0)
        text = io.TextIOWrapper(stream, encoding)
    refusal: type[InputError] = OtherKindError
    try:
        while chunk := text.read(CHUNK):
            chunk += text.readline(MAX_PROGRAM_BYTES)
            if chunk.count('"') % 2:  # a quoted cell may go on over several lines
                chunk += _rest_of_cell(text)
            if len(chunk) >= CHUNK + MAX_PROGRAM_BYTES:
                raise InputError(f"{name} has a line past the limit of {MAX_PROGRAM_BYTES:,} characters")
            if "\0" in chunk:
                raise OtherKindError(
                    f"{name} holds NUL bytes, so it is not text; save it as plain text or CSV"
                )
            refusal = InputError  # a file that began as text is damaged, and not of another kind
            if "```" in chunk:
                chunk = re.sub(r"(?m)^```\w*$", "", chunk)
            yield chunk if chunk.isascii() else _LOOKALIKE.sub(_plain, unicodedata.normalize("NFC", chunk))
    except UnicodeError as error:
        raise refusal(f"{name} is not text in one encoding ({error}); give --encoding") from None
    finally:
        text.close()


def whole(name: str, texts: Iterable[str]) -> str:
    parts, size, lines = [], 0, 0
    for text in texts:
        parts.append(text)
        size, lines = size + len(text), lines + text.count("\n")
        if size > MAX_BYTES or lines > MAX_LINES:
            raise InputError(
                f"{name} is past the limit of {MAX_BYTES:,} bytes or {MAX_LINES:,} lines; split it"
            )
        check_memory(name, _READING_GROWTH * size)
    return "".join(parts)


def zip_content(name: Path, stream: IO[bytes]) -> bytes:
    """The bytes of a zip that a library will unpack whole."""
    room = min(_room(stream.seek(0, io.SEEK_END)), MAX_BYTES)
    if sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > room:
        raise InputError(f"{name} is past the limit of {room:,} bytes, unpacked; split it")
    stream.seek(0)
    return stream.read()


@contextmanager
def refusing_damage(name: Path) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, CalamineError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"cannot read {name}: {cause}") from None


def _encoding(stream: IO[bytes]) -> str:
    """That of the first stretch that is not plain ASCII, since a log may be too long to hold."""
    stream.seek(0)
    stretches = iter(lambda: stream.read(_SAMPLE) + stream.readline(_SAMPLE), b"")
    sample = next((stretch for stretch in stretches if not stretch.isascii() or b"\0" in stretch), b"")
    return chardet.detect(sample, max_bytes=2 * _SAMPLE, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def _rest_of_cell(text: IO[str]) -> str:
    lines: list[str] = []
    while len(lines) < _CELL_LINES and (line := text.readline(_SAMPLE)):
        lines.append(line)
        if line.count('"') % 2:
            break
    return "".join(lines)


def _plain(lookalike: re.Match[str]) -> str:
    return "" if lookalike[0] in "\ufeff\u200b" else unicodedata.normalize("NFKC", lookalike[0])


def _sheet(name: Path, stream: IO[bytes], reading: Reading) -> str:
    with refusing_damage(name):
        if zipfile.is_zipfile(stream):
            zip_content(name, stream)
        stream.seek(0)
        sheets = pd.read_excel(stream, None, header=None, dtype=str, na_filter=False, engine="calamine")
    chosen = reading.hints.sheet or main_sheet({sheet: cells.size for sheet, cells in sheets.items()})
    check_choice("sheet", chosen, sheets)
    reading.say("format", f"the sheet {chosen!r}")
    for other in sheets:
        if other != chosen and sheets[other].size:
            reading.leave_out(f"{name} also has the sheet {other!r} (--sheet chooses it)")
    cells = sheets[chosen].replace(r"[\r\n]+", " ", regex=True)
    return cells.to_csv(sep="\t", header=False, index=False, lineterminator="\n")


class _PackedFile(NamedTuple):
    """A file in an archive."""

    size: int  # as it claims
    open: Callable[[], Any]
    step: int = 1 << 20  # bytes that are safe to ask for at once


def _unpacked(path: Path, reading: Reading) -> Iterator[tuple[Path, IO[bytes]]]:
    """Bytes are counted as they are unpacked to a temporary file, against one allowance for all the members."""
    allowance = room = _room(path.stat().st_size)
    with ExitStack() as stack:
        members = _members(path, stack, allowance)
        for name in members if path in members else _outside_results(members, path, reading):
            opener, member = _OPENERS.get(name.suffix.lower()), members[name]
            with member.open() as stream, tempfile.SpooledTemporaryFile(CHUNK) as copy:
                if name == path and not opener and stream.seekable():
                    yield name, stream
                    continue
                with refusing_damage(name):
                    source = opener(stream) if opener else stream
                    while chunk := source.read(member.step):
                        room -= copy.write(chunk)
                        if room < 0:
                            raise _too_large(path, allowance)
                copy.seek(0)
                yield name, copy


def _members(path: Path, stack: ExitStack, room: int) -> dict[Path, _PackedFile]:
    """In the archive's order. Any other file is its own one member."""
    found: Iterable[tuple[str, _PackedFile]]
    if path.suffix.lower() == ".zip":
        zipped = stack.enter_context(zipfile.ZipFile(path))
        found = (
            (entry.filename, _zipped(zipped, entry)) for entry in zipped.infolist() if not entry.is_dir()
        )
    elif _TAR.search(path.name.lower()):
        tarred = stack.enter_context(tarfile.open(path))  # noqa: SIM115 (the stack closes it)
        found = (
            (one.name, _PackedFile(one.size, partial(tarred.extractfile, one)))
            for one in tarred
            if one.isfile()
        )
    else:
        return {path: _PackedFile(0, partial(path.open, "rb"))}
    members, claimed = {}, 0
    for name, member in found:
        members[path / name.lstrip("/")] = member
        claimed += member.size
        if claimed > room:
            raise _too_large(path, room)
        if len(members) > MAX_MEMBERS:
            raise InputError(f"{path} is past the limit of {MAX_MEMBERS:,} files in an archive")
    return members


def _zipped(zipped: zipfile.ZipFile, entry: zipfile.ZipInfo) -> _PackedFile:
    """zipfile unpacks all the bzip2 or LZMA that it has read, and its usual 4 kB of that can hold gigabytes."""
    step = 1 << 20 if entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) else 128

    def opened() -> IO[bytes]:
        stream: Any = zipped.open(entry)
        stream.MIN_READ_SIZE = step
        return stream

    return _PackedFile(entry.file_size, opened, step)


def _outside_results(members: dict[Path, _PackedFile], archive: Path, reading: Reading) -> Iterator[Path]:
    results = {
        name.parent for name in members if name.name == MANIFEST and _is_manifest(members[name].open())
    }
    reading.say("left out", *(f"{folder} (popstat's own results)" for folder in sorted(results)))
    return wanted([name for name in members if results.isdisjoint(name.parents)], archive, reading)


def _is_manifest(stream: IO[bytes]) -> bool:
    with stream:
        return is_results_folder(stream.read(_SAMPLE))


def _room(packed: int) -> int:
    return max(SMALL, MAX_GROWTH * packed)


def _too_large(name: Path, room: int) -> InputError:
    return InputError(f"{name} is past the limit of {room:,} bytes, unpacked; unpack it first")


def _pickle(name: Path) -> OtherKindError:
    return OtherKindError(f"{name} is a pickle, which can run code when read; save its content as text")
