"""What the site adds to the Markdown: the README as its home page, the figures, and the generated reference."""

import inspect
import io
import re
from contextlib import redirect_stdout, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from evolve.algorithms import ALGORITHMS, Algorithm
from popstat.cli import main

ROOT = Path(__file__).parents[1]
BESIDE_THE_DOCS = ("figures/**/*.*", "notebooks/*.ipynb", "CHANGELOG.md", "CITATION.cff", "LICENSE")


def on_files(files: Files, config: MkDocsConfig) -> None:
    files.append(File.generated(config, "index.md", abs_src_path=str(ROOT / "README.md")))
    for pattern in BESIDE_THE_DOCS:
        for path in ROOT.glob(pattern):
            files.append(File.generated(config, path.relative_to(ROOT).as_posix(), abs_src_path=str(path)))


def on_page_markdown(markdown: str, **_: Any) -> str:
    # Links are written for the repository, whose root and docs/ are one folder in the site.
    markdown = markdown.replace("](docs/", "](")
    markdown = re.sub(r"\]\(((?:\.\./)*)\.\./(?=figures/|notebooks/|[A-Z]+\b)", r"](\1", markdown)
    markdown = re.sub(r"<!-- every name in (\w+) -->", lambda match: _public_names(match[1]), markdown)
    markdown = re.sub("<!-- every sampler -->", lambda _: "\n\n".join(map(_sampler, ALGORITHMS)), markdown)
    return re.sub("<!-- every command -->", lambda _: _commands(), markdown)


def _public_names(package: str) -> str:
    module = import_module(package)
    members = {name: getattr(module, name) for name in sorted(module.__all__, key=str.swapcase)}
    # The heading is the name that a user types, so that the search finds it.
    return "\n\n".join(
        f"::: {member.__module__}.{member.__name__}\n    options: {{heading: {package}.{name}}}"
        for name, member in members.items()
        if callable(member)
    )


def _sampler(name: str) -> str:
    """Its defaults and its docstring, with those of the base classes that describe more of its settings."""
    algorithm = Algorithm.find(name)
    sampler = algorithm.sampler
    own, *inherited = (inspect.getdoc(kind) or "" for kind in getattr(sampler, "__mro__", [sampler]))
    more = [text[text.index("Args:") :] for text in inherited if "Args:" in text]
    defaults = ", ".join(f"`{setting}={_as_typed(value)}`" for setting, value in algorithm.defaults.items())
    description = "\n\n".join([own, *more]).replace("Args:\n", "")
    description = re.sub(r"^ {4}(\w+):", r"- `\1`:", description, flags=re.MULTILINE)
    return f"## {name}\n\n{description}\n\nThe class is `{ALGORITHMS[name]}`. Its defaults are {defaults}."


def _as_typed(value: Any) -> str:
    if isinstance(value, tuple):
        return "/".join(value) or "none"
    return str(value) or '""'


def _commands() -> str:
    names = re.findall(r"^ {4}(\w+)", _help(), re.MULTILINE)
    return "\n\n".join(f"## popstat {name}\n\n```text\n{_help(name)}```" for name in names)


def _help(*words: str) -> str:
    with redirect_stdout(io.StringIO()) as text, suppress(SystemExit):
        main([*words, "--help"])
    return text.getvalue()
