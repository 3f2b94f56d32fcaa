"""A population in a notebook's cell."""

from html import escape
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from evolve.programs.printing import fold, lisp

SHOWN = 10
MAX_DRAWN_NODES = 200

CELL = "<div class='tex2jax_ignore mathjax_ignore'>{}</div>"  # or Jupyter would typeset a name with a $
_ROW = "<tr><td>{}</td><td>{}</td><td>{}</td><td style='text-align:left'><code>{}</code></td></tr>"
_BRANCH = (
    "<div style='display:flex;gap:.5em;border-top:1px solid #999;border-radius:.5em;padding:0 .2em'>{}</div>"
)
_NODE = "<div style='text-align:center;white-space:nowrap;flex:auto'><code>{}</code>{}</div>"


class Listed(NamedTuple):
    """One program of the table that a notebook shows for a population."""

    error: float
    height: int
    nodes: list[tuple[str, int]]


def population_html(best: list[Listed], programs: int, distinct: int) -> str:
    """The best distinct programs of a population in a table. A lone program is drawn as a tree too."""
    rows = "".join(map(_row, best))
    table = f"<table><tr><th>error</th><th>size</th><th>height</th><th></th></tr>{rows}</table>"
    if programs != 1:
        return CELL.format(f"<p>{programs:,} programs, of which {distinct:,} are distinct</p>{table}")
    nodes = best[0].nodes
    tree = fold(nodes, _subtree) if len(nodes) <= MAX_DRAWN_NODES else None
    return CELL.format(f"<div style='width:max-content'>{tree or ''}</div>{table}")


def _row(program: Listed) -> str:
    error = "" if np.isnan(program.error) else f"{program.error:.4g}"
    return _ROW.format(error, len(program.nodes), program.height, escape(shorten(lisp(program.nodes), 300)))


def _subtree(label: str, children: list[str]) -> str:
    return _NODE.format(escape(label), _BRANCH.format("".join(children)) if children else "")
