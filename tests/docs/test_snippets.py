"""Every snippet of the docs runs and prints what its page quotes, and every command in their prose exists."""

import os
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import pytest

from popstat.cli import main
from popstat.cli.arguments import parse
from tests.docs.quotes import is_quoted_from, refreshed

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# The tutorial repeats the README's study, which is not run again if they share a folder.
FIRST_PAGES = [ROOT / "README.md", ROOT / "docs/tutorial.md"]
READINGS = [FIRST_PAGES, *([page] for page in PAGES if page not in FIRST_PAGES)]
REFRESH = os.environ.get("REFRESH_DOCS") == "1"

SNIPPET = re.compile(
    r"^(?P<not_run><!-- not run: [^\n]+ -->\s+)?^```(?P<language>python|sh)\n(?P<code>.*?)^```"
    r"(?:\s+^```text\n(?P<quote>.*?)^```)?",
    re.DOTALL | re.MULTILINE,
)
NOT_OUTPUT = re.compile(r"^<!-- not output: [^\n]+ -->\s+^```text\n.*?^```", re.DOTALL | re.MULTILINE)


def name_of(page):
    return str(page.relative_to(ROOT))


every_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def popstat_commands(script):
    """The arguments of each call of popstat in a shell script."""
    for line in script.replace("\\\n", " ").splitlines():
        for command in line.split(" && "):
            words = [word for word in shlex.split(command, comments=True) if not re.match("[A-Z]+=", word)]
            if words[:1] == ["popstat"]:
                yield words[1:]


def run_python(snippet, module):
    source = Path(module.__file__)
    earlier = source.read_text()
    code = compile("\n" * earlier.count("\n") + snippet["code"], source, "exec")
    source.write_text(earlier + snippet["code"])
    if not snippet["not_run"]:
        exec(code, vars(module))


def run_commands(snippet, page):
    for words in popstat_commands(snippet["code"]):
        too_long = page.parent.name == "results" or words[0] == "reproduce"
        if snippet["not_run"] or too_long or "--scheduler" in words:
            parse(words)
        else:
            assert main(words) == 0, shlex.join(words)


def outputs(page, module, effort, capsys):
    """Run a page's snippets in order. Give each that quotes its output, with what it printed."""
    snippets = list(SNIPPET.finditer(page.read_text()))
    for place, snippet in enumerate(snippets):
        # An output may depend on any snippet above it.
        effort.full_size = any(later["quote"] for later in snippets[place:])
        effort.figures = effort.full_size and REFRESH  # so a page quotes just what its reader will see
        if snippet["language"] == "python":
            run_python(snippet, module)
        else:
            run_commands(snippet, page)
        printed = capsys.readouterr().out
        if snippet["quote"]:
            yield snippet, printed


def with_fresh_quotes(text, found):
    for snippet, printed in reversed(found):
        if not is_quoted_from(snippet["quote"], printed):
            start, stop = snippet.span("quote")
            text = text[:start] + refreshed(snippet["quote"], printed) + text[stop:]
    return text


@pytest.mark.parametrize("pages", READINGS, ids=lambda pages: "+".join(map(name_of, pages)))
def test_snippets_run_and_print_what_is_quoted(
    pages, readers_folder, deap_script, effort, monkeypatch, capsys
):
    for page in pages:
        module = ModuleType("mine")  # the name by which a page's commands reach its Python
        monkeypatch.setitem(sys.modules, "mine", module)
        vars(module).update(deap_script, __file__=str(readers_folder / "mine.py"))
        Path(module.__file__).write_text("")
        text = page.read_text()
        fresh = with_fresh_quotes(text, list(outputs(page, module, effort, capsys)))
        if REFRESH and fresh != text:
            page.write_text(fresh)
        assert page.read_text() == fresh, f"{name_of(page)} is out of date: REFRESH_DOCS=1 pytest tests/docs"


@every_page
def test_no_block_escapes_the_check(page):
    unchecked = NOT_OUTPUT.sub("", SNIPPET.sub("", page.read_text()))
    assert "```" not in unchecked


@every_page
def test_the_scripts_commands_and_options_that_a_page_names_exist(page, capsys):
    text = page.read_text()
    for script in re.findall(r"benchmarks/[\w/]+\.py", text):
        assert (ROOT / script).exists()
    for command, rest in re.findall(r"`popstat ([a-z]+)([^`]*)`", text):
        with suppress(SystemExit):
            main([command, "--help"])
        usage = capsys.readouterr().out
        assert f"popstat {command}" in usage
        assert set(re.findall(r"--[\w-]+", rest)) <= {"--help", *re.findall(r"--[\w-]+", usage)}
