"""A program, drawn as a tree."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, NamedTuple

from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from evolve.programs.printing import Nodes, fold
from evolve.programs.syntax import NUMBER
from popstat.plots import style

MAX_NODES = 160
_LETTER, _GAP, _LEVEL = 0.7, 0.6, 1.7  # a letter's width, the gap between nodes and a level's height, in ems
_NAME_WIDTH = 10


class NodeLook(NamedTuple):
    """How one node is drawn."""

    box: Mapping[str, Any]
    note: str = ""  # a second line, under its label


PLAIN_LEAF, PLAIN_FUNCTION = (
    NodeLook({"boxstyle": "round,pad=0.15", "color": colour, "linewidth": 0})
    for colour in ("white", "#DCEBF5")
)


@dataclass
class _Node:
    """A node of a drawn tree, with its place in the layout."""

    label: str
    look: NodeLook
    children: list["_Node"]
    offset: float = 0.0  # from its parent, in ems
    outline: list[tuple[float, float]] = field(default_factory=list)  # its subtree's ends at each level


def plot_tree(nodes: Nodes, ax: Axes | None = None, looks: Sequence[NodeLook] = ()) -> Axes:
    """Draw `population.nodes(k)`. Text keeps its size: a tree is cut at the last level that fits, at a `…`."""
    ax = style.axes(ax)
    ax.set_axis_off()
    whole = _whole(nodes, looks)
    if whole is None:
        return ax
    em = rcParams["font.size"] * ax.figure.dpi / 72
    root = _fitted(whole, ax.bbox.width / em, int(ax.bbox.height / em / _level(looks)))
    branches, pending = [], [(root, 0.0, 0)]
    while pending:
        node, x, depth = pending.pop()
        look: dict[str, Any] = {"bbox": dict(node.look.box), "parse_math": False, "in_layout": False}
        text = "\n".join(filter(None, [node.label, node.look.note]))
        ax.text(x, -depth, text, ha="center", va="center", **look)
        branches += [[(x, -depth), (x + child.offset, -depth - 1)] for child in node.children]
        pending += [(child, x + child.offset, depth + 1) for child in reversed(node.children)]
    ax.add_collection(LineCollection(branches, colors=style.GREY, linewidths=0.7))
    left, right = _ends(root)
    ax.set(xlim=(left - _GAP, right + _GAP), ylim=(0.5 - len(root.outline), 0.5))
    return ax


def tree_size(nodes: Nodes, looks: Sequence[NodeLook], widest: float, levels: int) -> tuple[float, float]:
    """The width and height of as much of a tree as fits these limits. Lengths are in ems."""
    root = _fitted(_whole(nodes, looks) or _Node("", PLAIN_LEAF, []), widest, levels)
    left, right = _ends(root)
    return right - left + 2 * _GAP, (len(root.outline) + 0.1) * _level(looks)


def _whole(nodes: Nodes, looks: Sequence[NodeLook]) -> _Node | None:
    unused = list(looks)  # `fold` meets the last node first

    def joined(label: str, children: list[_Node]) -> _Node:
        plain = PLAIN_FUNCTION if children else PLAIN_LEAF
        return _Node(
            _short(label, _NAME_WIDTH + 5 * bool(looks)), unused.pop() if unused else plain, children
        )

    return fold(nodes, joined)


def _level(looks: Sequence[NodeLook]) -> float:
    return _LEVEL * (2.1 if any(look.note for look in looks) else 1)


def _fitted(whole: _Node, width: float, levels: int) -> _Node:
    """As many levels of the tree as fit, and at least its root."""
    fitted, level, count = _placed(whole, 0), [whole], 1
    for depth in range(1, levels):
        level = [child for node in level for child in node.children]
        count += len(level)
        if not level or count > MAX_NODES:
            break
        deeper = _placed(whole, depth)
        left, right = _ends(deeper)
        if right - left > width:
            break
        fitted = deeper
    return fitted


def _placed(node: _Node, depth: int) -> _Node:
    """A copy down to `depth`, with subtrees as close as their outlines allow and a parent over their middle."""
    label = "…" if node.children and not depth else node.label
    children = [_placed(child, depth - 1) for child in node.children if depth]
    below: list[tuple[float, float]] = []
    for child in children:
        overlaps = [right - left for (_, right), (left, _) in zip(below, child.outline, strict=False)]
        child.offset = max(overlaps, default=0)
        moved = [(left + child.offset, right + child.offset) for left, right in child.outline]
        below = [((old or new)[0], (new or old)[1]) for old, new in zip_longest(below, moved)]
    middle = children[-1].offset / 2 if children else 0
    for child in children:
        child.offset -= middle
    half = (_LETTER * max(len(label), len(node.look.note)) + _GAP) / 2
    outline = [(-half, half), *((left - middle, right - middle) for left, right in below)]
    return _Node(label, node.look, children, outline=outline)


def _ends(node: _Node) -> tuple[float, float]:
    return min(left for left, _ in node.outline), max(right for _, right in node.outline)


def _short(label: str, width: int) -> str:
    is_long_number = len(label) > 4 and NUMBER.fullmatch(label)
    return f"{float(label):.3g}" if is_long_number else style.label(label, width)
