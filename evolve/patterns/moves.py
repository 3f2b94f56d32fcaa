"""Random edits. One puts a piece in place of a site of a kept program, or of every copy of that site.

The piece is a filler, a wrap (`op(site, filler)`, with the site in any slot), or the site with another operator.
A filler is a donor. Where the language has constants it may also be a constant, or `op(constant, donor)`.
A donor is any subtree of the pool, or the site's kin: itself, its sibling, or either with two variables swapped.

The prior has edits of its own, in prior/editing.py, since neither set can stand in for the other. Those cannot
change every copy of a site at once, and do not solve the strong DMAX. These cannot grow a subtree to suit its
context, and need about four times the evaluations on the 11-multiplexer when both have a profile.
"""

from typing import Any, NamedTuple

import numpy as np

from evolve.kernel import inline, kernel
from evolve.patterns.drafts import DONOR, EDIT, SPAN, UNKNOWN, Drafts, measure, rewrite
from evolve.patterns.pool import Pool
from evolve.programs.chance import below, one_of, uniform
from evolve.programs.index import AT_DEPTH, NONE, TO_LEFT, TO_RIGHT
from evolve.programs.language import Language
from evolve.programs.population import NO_PARENT, Population

REPLACE, WRAP, RELABEL = range(3)  # the moves
MOVE_NAMES = np.array(["replace", "wrap", "relabel"])
PLAIN, CONSTANT, SCALED = range(3)  # the fillers: a donor, a constant, and scaler(constant, donor)
KIN = ("donor", "site", "mirrored-site", "sibling", "mirrored-sibling")
_ANY, _SITE, _SIBLING = 0, 1, 3  # in KIN, each before its mirror image

RETUNE = 0.5  # the chance that a constant site gets only a new value
CONSTANT_SHARE, SCALED_SHARE = 0.12, 0.18  # of fillers
ATTEMPTS = 10  # for each edit asked for


class Moves(NamedTuple):
    """The chances of the moves, and the limits on their children."""

    wrap: float
    every_copy: float
    kin: float
    relabel: float  # at a site that is a function
    greed: float  # the parent's rank is a uniform number to this power
    variants: int  # donors tried in each draft
    max_size: int
    max_height: int
    functions: np.ndarray
    constant_range: tuple[float, float]


def origins(edits: np.ndarray, parents: Population) -> dict[str, Any]:
    """The columns of these edits' children. A donor counts if it is a subtree of one of the `parents`."""
    actions, nodes = edits["action"], edits["donor"]
    has_donor = (
        (actions["move"] != RELABEL) & (actions["filler"] != CONSTANT) & (nodes < len(parents.symbols))
    )
    donors = np.where(has_donor, np.searchsorted(parents.offsets, nodes, "right") - 1, NO_PARENT)
    return {"parents": edits["parent"], "donors": donors, "operators": MOVE_NAMES[actions["move"]]}


def describe(action: np.void, language: Language, site: str, donor: str | None = None) -> str:
    """An ACTION in Lisp syntax, as in `every x -> (* x y)`. Dots stand for other arguments."""
    donor = donor or KIN[action["kin"]]
    text = "constant" if action["filler"] == CONSTANT else donor
    if action["filler"] == SCALED:
        name, arity = language.symbols[action["scaler"]]
        text = f"({name} constant{f' {donor}' * (arity - 1)})"
    name, arity = language.symbols[action["operator"]]
    if action["move"] == RELABEL:
        text = f"({name} ...)"
    elif action["move"] == WRAP:
        arguments = [text, *["..." if action["is_mixed"] else text] * arity][: arity - 1]
        arguments.insert(action["slot"], site)
        text = f"({name} {' '.join(arguments)})"
    return f"{'every ' if action['every_copy'] else ''}{site} -> {text}"


@kernel
def draw(pool: Pool, n_parents: int, mirror: int, moves: Moves, stream: np.ndarray, count: int) -> Drafts:
    """About `count` edits of the pool's first programs, all within the limits.

    `mirror` nodes further on, the pool has each of their nodes with two variables swapped. It may be 0.
    """
    widest = max(moves.max_size, (pool.arities.max() + 1) ** 2)  # a piece may wrap scaled fillers
    scratch_piece = np.empty(widest, np.int32)
    scratch_sites = np.empty(moves.max_size, np.int32)
    spans = np.empty(widest, SPAN)
    tokens = np.empty((count + 1) * moves.max_size, np.int32)
    edits = np.empty(count + moves.variants, EDIT)
    n_edits = n_tokens = 0
    for _ in range(ATTEMPTS * count):
        parent = int(n_parents * uniform(stream) ** moves.greed)
        root = pool.offsets[parent]
        parent_size = pool.subtrees[root]["size"]
        site = root + below(stream, parent_size)

        edit = edits[n_edits]
        _draw_action(pool, moves, stream, site, edit["action"])
        length = _piece(pool, stream, site, edit["action"], moves.max_size - parent_size, scratch_piece)
        piece = scratch_piece[:length]
        measure(pool, piece, pool.donors[0], spans)  # with a leaf as the donor, which is the least it can be
        deepest_site = moves.max_height - spans[0]["height"]
        if pool.links[site, AT_DEPTH] > deepest_site:
            continue

        n_sites = _sites(pool, moves, stream, site, root, deepest_site, scratch_sites)
        sites = scratch_sites[:n_sites]
        least_size = parent_size + len(sites) * (spans[0]["size"] - pool.subtrees[site]["size"])
        if least_size > moves.max_size:
            continue

        edit["parent"] = parent
        edit["site"] = site
        edit["action"]["every_copy"] = len(sites) > 1
        edit["size"] = least_size
        edit["start"] = n_tokens
        edit["stop"] = rewrite(pool, root, sites, piece, tokens, n_tokens)
        edit["output_hash"] = UNKNOWN
        n_variants = _complete(pool, mirror, moves, stream, piece, sites, edits[n_edits:])
        if n_variants:
            n_edits += n_variants
            n_tokens = edit["stop"]
        if n_edits >= count:
            break
    return Drafts(tokens, edits[:n_edits])


@inline
def _complete(
    pool: Pool,
    mirror: int,
    moves: Moves,
    stream: np.ndarray,
    piece: np.ndarray,
    sites: np.ndarray,
    edits: np.ndarray,
) -> int:
    """Make variants of the first edit, in its place, each with its own donor and constant. Count them."""
    site = edits[0]["site"]
    action = edits[0]["action"]
    least_size = edits[0]["size"]
    donor_copies = len(sites) * _count(piece, DONOR)
    has_constant = pool.constant >= 0 and _count(piece, ~pool.constant) > 0
    donor_depth = _deepest(pool, sites) + (action["move"] == WRAP) + (action["filler"] == SCALED)
    n_fitting = pool.n_fitting[1 + (moves.max_size - least_size) // max(donor_copies, 1)]

    count = 0
    for _ in range(moves.variants if donor_copies else 1):
        edits[count] = edits[0]
        edit = edits[count]
        edit["constant"] = _constant(pool, moves, stream, site, len(piece)) if has_constant else np.nan
        edit["donor"] = NONE
        if donor_copies:
            kin, edit["donor"] = _any_or_kin(pool, mirror, moves, stream, site, n_fitting)
            edit["action"]["kin"] = kin
            donor = pool.subtrees[edit["donor"]]
            edit["size"] = least_size + donor_copies * (donor["size"] - 1)
            changes_nothing = len(piece) == 1 and donor["hash"] == pool.subtrees[site]["hash"]
            is_too_deep = donor_depth + donor["height"] > moves.max_height
            if changes_nothing or is_too_deep or edit["size"] > moves.max_size:
                continue
        count += 1
    return count


@inline
def _draw_action(pool: Pool, moves: Moves, stream: np.ndarray, site: int, action: np.void) -> None:
    """Fill an ACTION. Its `every_copy` and `kin` are settled later, with the sites and the donor."""
    action["move"], action["filler"], action["kin"] = REPLACE, PLAIN, _ANY
    action["operator"] = action["slot"] = action["scaler"] = 0
    action["is_mixed"] = False
    symbol = pool.symbols[site]
    if symbol == pool.constant and uniform(stream) < RETUNE:
        action["filler"] = CONSTANT
        return
    if pool.arities[symbol] and uniform(stream) < moves.relabel:
        operator = one_of(stream, moves.functions)
        if operator != symbol and pool.arities[operator] == pool.arities[symbol]:
            action["move"], action["operator"] = RELABEL, operator
            return
    share = uniform(stream) if pool.constant >= 0 else 1.0
    if share < CONSTANT_SHARE + SCALED_SHARE:
        scaler = one_of(stream, moves.functions)
        action["filler"] = CONSTANT
        if share >= CONSTANT_SHARE and pool.arities[scaler] > 1:
            action["filler"], action["scaler"] = SCALED, scaler
    if uniform(stream) < moves.wrap:
        operator = one_of(stream, moves.functions)
        action["move"], action["operator"] = WRAP, operator
        action["slot"] = below(stream, pool.arities[operator])
        action["is_mixed"] = pool.arities[operator] > 2 and uniform(stream) < 0.5
        if pool.arities[operator] == 1:  # the site is its only argument
            action["filler"], action["scaler"] = PLAIN, 0


@inline
def _piece(pool: Pool, stream: np.ndarray, site: int, action: np.void, spare: int, piece: np.ndarray) -> int:
    """Write an action's piece, for a program that may grow by `spare` nodes. Returns its length."""
    if action["move"] == REPLACE:
        return _fill(pool, action, piece, 0)
    piece[0] = ~action["operator"]
    arity = pool.arities[action["operator"]]
    if action["move"] == RELABEL:
        argument = site + 1
        for index in range(1, 1 + arity):
            piece[index] = argument
            argument += pool.subtrees[argument]["size"]
        return 1 + arity
    end, has_filler = 1, False
    for slot in range(arity):
        if slot == action["slot"]:
            piece[end] = site
            end += 1
        elif action["is_mixed"] and has_filler:  # only the first other argument is the filler
            piece[end] = _donor(pool, stream, pool.n_fitting[1 + spare // arity])
            end += 1
        else:
            end = _fill(pool, action, piece, end)
            has_filler = True
    return end


@inline
def _fill(pool: Pool, action: np.void, piece: np.ndarray, end: int) -> int:
    if action["filler"] != SCALED:
        piece[end] = DONOR if action["filler"] == PLAIN else ~pool.constant
        return end + 1
    piece[end], piece[end + 1] = ~action["scaler"], ~pool.constant
    stop = end + 1 + pool.arities[action["scaler"]]
    for index in range(end + 2, stop):
        piece[index] = DONOR
    return stop


@inline
def _count(piece: np.ndarray, wanted: int) -> int:
    count = 0
    for token in piece:
        count += token == wanted
    return count


@inline
def _deepest(pool: Pool, sites: np.ndarray) -> int:
    depth = 0
    for site in sites:
        depth = max(depth, pool.links[site, AT_DEPTH])
    return depth


@inline
def _donor(pool: Pool, stream: np.ndarray, fitting: int) -> int:
    """One of the smallest `fitting` donors. Squaring favours the small among them."""
    return pool.donors[int(fitting * uniform(stream) ** 2)]


@inline
def _any_or_kin(
    pool: Pool, mirror: int, moves: Moves, stream: np.ndarray, site: int, fitting: int
) -> tuple[int, int]:
    """A donor's place in KIN, and its node. Kin square or double a site, or treat one variable like another."""
    if uniform(stream) >= moves.kin:
        return _ANY, _donor(pool, stream, fitting)
    is_mirrored = mirror > 0 and uniform(stream) < 0.5
    sibling = pool.links[site, TO_RIGHT if pool.links[site, TO_LEFT] == NONE else TO_LEFT]
    if sibling != NONE and uniform(stream) < 0.5:
        return _SIBLING + is_mirrored, sibling + mirror * is_mirrored
    return _SITE + is_mirrored, site + mirror * is_mirrored


@inline
def _constant(pool: Pool, moves: Moves, stream: np.ndarray, site: int, length: int) -> float:
    """A step of any order of magnitude from the constant that it replaces, or else a fresh one."""
    if length == 1 and pool.symbols[site] == pool.constant:
        return pool.constants[site] * (1 + (6 * uniform(stream) - 3) * np.exp(-5 * uniform(stream)))
    low, high = moves.constant_range
    return low + (high - low) * uniform(stream)


@inline
def _sites(
    pool: Pool, moves: Moves, stream: np.ndarray, site: int, root: int, deepest: int, found: np.ndarray
) -> int:
    """List the site alone, or all its copies under `root` down to the depth `deepest`. Count them."""
    if uniform(stream) >= moves.every_copy:
        found[0] = site
        return 1
    count = 0
    for node in range(root, root + pool.subtrees[root]["size"]):
        is_copy = pool.subtrees[node]["hash"] == pool.subtrees[site]["hash"]
        if is_copy and pool.links[node, AT_DEPTH] <= deepest:
            found[count] = node
            count += 1
    return count
