"""A manifest or a profile that was edited by hand opens, or is refused in one line."""

import json
import shutil
import warnings
from pathlib import Path

import pytest

import popstat
from evolve import InputError
from popstat.cli import main
from popstat.report.repeat import command

FIXTURES = Path(__file__).parent.parent / "fixtures/format2"
WRONG = [None, [], {}, "x", -1, [None], 10**400]


def edits(value):
    """Each entry left out, and each made wrong. Of a list, the first item stands for all."""
    keys = list(value) if isinstance(value, dict) else [0] if isinstance(value, list) and value else []
    for key in keys:
        for other in [*WRONG, *edits(value[key])]:
            edited = value.copy()
            edited[key] = other
            yield edited
        edited = value.copy()
        del edited[key]
        yield edited


def refusals(path, use):
    for edited in edits(json.loads(path.read_text())):
        path.write_text(json.dumps(edited))
        try:
            with warnings.catch_warnings(action="ignore"):
                use()
        except InputError as error:
            yield str(error)


@pytest.mark.parametrize("kind", ["study", "comparison", "contrast"])
def test_an_edited_manifest(kind, tmp_path):
    shutil.copytree(FIXTURES / kind, tmp_path, dirs_exist_ok=True)
    messages = list(
        refusals(tmp_path / "manifest.json", lambda: command(popstat.load(tmp_path).folder.manifest))
    )
    assert messages and all(str(tmp_path) in message for message in messages)


def test_an_edited_profile(tmp_path):
    path = Path(shutil.copy(FIXTURES / "learned.json", tmp_path))
    messages = list(refusals(path, lambda: str(popstat.Profile.load(path))))
    assert messages and all(str(path) in message for message in messages)


@pytest.mark.parametrize(
    "text", ['{"format": 2, "kind": "study", "settings": null}', "[" * 100_000, "", "[]"], ids=len
)
@pytest.mark.parametrize("verb", ["report", "learn", "study --out"])
def test_a_command_says_so_in_one_line(verb, text, tmp_path, capsys):
    (tmp_path / "manifest.json").write_text(text)
    assert main([*verb.split(), str(tmp_path)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "manifest.json is damaged" in line
