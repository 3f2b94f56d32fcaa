"""Every file is written whole or not at all."""

import ast
import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import popstat
from popstat.store import Folder, write_file


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_write_that_fails_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    def parts():
        yield b"half"
        raise failure

    path = tmp_path / "new" / "a.txt"
    write_file(path, "é")
    with pytest.raises(type(failure)):
        write_file(path, parts())
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == "é".encode()


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    path, link = tmp_path / ("a" * 250), tmp_path / "link"
    write_file(path, "old")
    path.chmod(0o600)
    link.symlink_to(path)
    write_file(link, b"new")
    assert link.is_symlink() and path.read_text() == "new" and stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_link_in_a_results_folder_is_not_followed(tmp_path):
    own = tmp_path / "own.txt"
    own.write_text("mine")
    folder = Folder(None)
    for name in "report.html", ".partial":
        (folder.path / name).symlink_to(own)
    folder.write("report.html", "page")
    assert own.read_text() == "mine" and (folder.path / "report.html").read_text() == "page"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        read = pool.submit(pipe.read_text)
        write_file(pipe, "text")
    assert read.result() == "text" and pipe.is_fifo()


def test_writers_of_one_file_do_not_mix(tmp_path):
    contents = [letter * 100_000 for letter in "abcdefgh"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write_file, [tmp_path / "a"] * 8, contents))
    assert [file.read_text() in contents for file in tmp_path.iterdir()] == [True]


def test_a_killed_writer_leaves_the_old_file(tmp_path):
    path = tmp_path / "a"
    path.write_text("old")
    script = "import os, sys, popstat.store as s; s.write_file(sys.argv[1], map(os._exit, [9]))"
    assert subprocess.run([sys.executable, "-c", script, path], check=False).returncode == 9
    assert path.read_text() == "old"
    write_file(path, "new")
    assert path.read_text() == "new"


WRITERS = {
    "write_text",
    "write_bytes",
    "touch",
    "tofile",
    "save",
    "savez",
    "savez_compressed",
    "savetxt",
    "dump",
}
WRITERS |= {"savefig", "write_dot", "write_graphml", "write_gml", "write_bif", "write_csv", "write_parquet"}
WRITERS |= {"copyfile", "copy2", "copytree", "fdopen", "extractall", "FileIO", "FileHandler"}
EXPORTERS = {"to_csv", "to_json", "to_parquet", "to_excel", "to_pickle", "to_latex", "to_html", "to_feather"}
OPENERS = {"open", "ZipFile", "GzipFile", "TarFile"}
IN_MEMORY = {"buffer", "member", "content", "archive.open", "pickler.dump"}  # they reach no file


def direct_writes(source):
    for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
        name = ast.unparse(call.func).rpartition(".")[2]
        given = [*call.args, *(keyword.value for keyword in call.keywords)]
        texts = [
            node.value for node in given if isinstance(node, ast.Constant) and isinstance(node.value, str)
        ]
        has_path = call.args or any("path" in str(keyword.arg) for keyword in call.keywords)
        opens = name in OPENERS and any(
            set(text) <= set("rwxabt+") and set(text) & set("wxa+") for text in texts
        )
        is_write = opens or name in WRITERS or (name in EXPORTERS and has_path)
        if is_write and IN_MEMORY.isdisjoint([*map(ast.unparse, given), ast.unparse(call.func)]):
            yield ast.unparse(call)


def test_the_source_writes_no_file_by_itself():
    samples = ["open(p, 'w')", "p.open(mode='ab')", "p.write_text(t)", "t.to_csv(p)", "f.savefig(p)"]
    assert list(direct_writes("\n".join([*samples, "open(p)", "t.to_csv(index=False)"]))) == samples
    home = Path(popstat.__file__).parent.parent
    files = [file for package in ("popstat", "evolve") for file in (home / package).rglob("*.py")]
    writers = {file.relative_to(home).as_posix() for file in files if any(direct_writes(file.read_text()))}
    assert writers == {"popstat/store/writing.py", "evolve/compiling_notice.py"}  # whose file is empty
