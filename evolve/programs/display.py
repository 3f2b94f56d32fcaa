"""One program of a population, and how both look in a notebook's cell."""

from html import escape
from textwrap import shorten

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


class Program(str):
    """What indexing a population gives: a program's text in Lisp, with what is known of it.

    Attributes:
        nodes: Its labels and arities in prefix order.
        height: The edges on its longest path.
        error: Less is better. It is NaN if unknown, and infinity if the program failed.
        maximized: Whether the error is minus a fitness of which more is better.
    """

    nodes: list[tuple[str, int]]
    height: int
    error: float
    maximized: bool

    @classmethod
    def of(cls, nodes: list[tuple[str, int]], height: int, error: float, maximized: bool) -> "Program":
        program = cls(lisp(nodes))
        program.nodes, program.height, program.error, program.maximized = nodes, height, error, maximized
        return program

    @property
    def size(self) -> int:
        return len(self.nodes)

    @property
    def fitness(self) -> float:
        """Its number as its source gave it."""
        return 0 - self.error if self.maximized else self.error

    def _repr_html_(self) -> str:
        return population_html([self], programs=1, distinct=1)


def population_html(best: list[Program], programs: int, distinct: int) -> str:
    """The best distinct programs of a population in a table. A lone program is drawn as a tree too."""
    rows = "".join(map(_row, best))
    score = "fitness" if best and best[0].maximized else "error"
    table = f"<table><tr><th>{score}</th><th>size</th><th>height</th><th></th></tr>{rows}</table>"
    if programs != 1:
        return CELL.format(f"<p>{programs:,} programs, of which {distinct:,} are distinct</p>{table}")
    nodes = best[0].nodes
    tree = fold(nodes, _subtree) if len(nodes) <= MAX_DRAWN_NODES else None
    return CELL.format(f"<div style='width:max-content'>{tree or ''}</div>{table}")


def _row(program: Program) -> str:
    fitness = "" if np.isnan(program.error) else f"{program.fitness:.4g}"
    return _ROW.format(fitness, program.size, program.height, escape(shorten(program, 300)))


def _subtree(label: str, children: list[str]) -> str:
    return _NODE.format(escape(label), _BRANCH.format("".join(children)) if children else "")
