"""The layers are import-linter's to check. These are the rules that it cannot state."""

import ast
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import grimp
import networkx as nx

import popstat

HOME = Path(popstat.__file__).parent


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for typing count."""
    graph = grimp.build_graph("popstat", "evolve", cache_dir=None)
    imports = nx.DiGraph(
        {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    )
    assert [circle for circle in nx.strongly_connected_components(imports) if len(circle) > 1] == []


def classes():
    files = [*HOME.rglob("*.py"), *(HOME.parent / "evolve").rglob("*.py")]
    trees = [ast.parse(file.read_bytes()) for file in files]
    return [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]


def test_no_two_classes_share_a_name():
    counts = Counter(node.name.lstrip("_") for node in classes())
    assert {"Population", "Study"} <= counts.keys()
    assert [name for name, count in counts.items() if count > 1] == []


def test_every_class_says_what_it_is():
    assert [node.name for node in classes() if not ast.get_docstring(node)] == []


def test_few_modules_are_loose():
    assert len(list(HOME.glob("*.py"))) <= 10


def test_type_checkers_see_the_public_names_that_programs_get():
    typing_only = next(
        node for node in ast.parse((HOME / "__init__.py").read_text()).body if isinstance(node, ast.If)
    )
    typed = {alias.name: line.module for line in typing_only.body for alias in line.names}
    assert typed == {name: f"popstat.{home}" for name, home in popstat._HOMES.items()}
    assert all(callable(getattr(popstat, name)) for name in popstat.__all__)


def test_every_name_in_the_docs_is_reached_after_a_bare_import():
    pages = [page.read_text() for page in (Path(__file__).parents[1] / "docs").rglob("*.md")]
    names = {name for page in pages for name in re.findall(r"`((?:popstat|evolve)(?:\.[a-z]\w*)+)", page)}
    assert "popstat.plots.relations" in names
    lines = ["import evolve, popstat", "popstat.plots.blocks", *sorted(names)]
    assert subprocess.run([sys.executable, "-c", "\n".join(lines)]).returncode == 0
    assert not hasattr(popstat.plots, "missing")
