"""The benchmarks are too slow to run here, but a name that one of them imports must not vanish unnoticed."""

import ast
from pathlib import Path

import pytest

SCRIPTS = {path.stem: path for path in sorted((Path(__file__).parents[1] / "benchmarks").glob("*.py"))}


def names_defined(script):
    """The script is not imported, since it may need a peer that the tests lack."""
    nodes = list(ast.walk(ast.parse(script.read_bytes())))
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return assigned | {
        node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.alias)
    }


def is_in_package(name, module):
    return hasattr(__import__(module, fromlist=[name]), name)


@pytest.mark.parametrize("script", SCRIPTS)
def test_what_a_benchmark_imports_from_this_project_exists(script):
    lines = [
        node for node in ast.walk(ast.parse(SCRIPTS[script].read_bytes())) if isinstance(node, ast.ImportFrom)
    ]
    for line in lines:
        wanted = {alias.name for alias in line.names}
        if line.module in SCRIPTS:
            assert wanted <= names_defined(SCRIPTS[line.module])
        elif line.module.startswith(("evolve", "popstat")):
            assert [name for name in wanted if not is_in_package(name, line.module)] == []
