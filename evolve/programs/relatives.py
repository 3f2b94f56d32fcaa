"""The one vocabulary for how nodes are related.

A relative is a node, or a fact about a place, that a model may condition on. A relation names a pair of
positions. The two share their names: a node and its `uncle` stand in the relation `uncle`.
"""

from collections.abc import Collection, Sequence

from evolve.errors import InputError, check_choice

Route = tuple[int, ...]  # the argument slots that lead from the root to a position

N_ANCESTORS = 4  # in CONTEXT
MAX_ANCESTORS = 64  # in RELATIVES


def ancestor(level: int) -> str:
    """The name of the ancestor that is `level` steps up."""
    return {1: "parent", 2: "grandparent"}.get(level, f"ancestor{level}")


def ancestors(count: int) -> tuple[str, ...]:
    """The names of the nearest `count` ancestors, from the parent up."""
    return tuple(ancestor(level + 1) for level in range(count))


NODE_RELATIVES = (*ancestors(N_ANCESTORS), "sibling", "uncle", "cousin")
CONTEXT = (*NODE_RELATIVES, "slot", "depth")
SIBLING, UNCLE, COUSIN, SLOT, DEPTH = range(N_ANCESTORS, len(CONTEXT))
RELATIVES = (*CONTEXT, *ancestors(MAX_ANCESTORS)[N_ANCESTORS:])  # with the far ancestors of long n-grams

_SIDEWAYS = {(1, 1): "sibling", (1, 2): "uncle", (2, 2): "cousin"}  # by the steps up to a common ancestor
_DISTANT = "other"
_USUAL = {"relative": CONTEXT, "relation": (*NODE_RELATIVES, _DISTANT)}  # as a refusal lists them
# The relations that get a verdict, by the steps from each of the two nodes up to their common ancestor.
STEPS = {ancestor(far): (0, far) for far in range(1, N_ANCESTORS + 1)}
STEPS |= {name: steps for steps, name in _SIDEWAYS.items()}


def relatives(
    context: str | Sequence[str], known: Collection[str] = RELATIVES, kind: str = "relative"
) -> tuple[str, ...]:
    """The names in a context.

    Args:
        context: A list of relatives, or the same written as `parent/slot`, or `none`.
        known: The relatives that the caller can read. Any other is refused.
        kind: What a refusal calls them: `relative` or `relation`.
    """
    names = tuple(context if isinstance(context, list | tuple) else str(context).split("/"))
    if names == ("none",):
        return ()
    for name in names:
        if name not in known:
            check_choice(kind, name, [usual for usual in _USUAL[kind] if usual in known])
    if len(set(names)) < len(names):
        raise InputError(f"the context {'/'.join(names)} names a {kind} twice")
    return names


def relation(one: Route, other: Route) -> str:
    """How two different positions are related, in whichever order they are given."""
    shared = 0
    while shared < min(len(one), len(other)) and one[shared] == other[shared]:
        shared += 1
    near, far = sorted((len(one) - shared, len(other) - shared))
    return ancestor(far) if near == 0 else _SIDEWAYS.get((near, far), _DISTANT)


def closeness(name: str) -> tuple[int, int]:
    """A key that sorts relations: ancestors from the nearest, then sibling, uncle, cousin and the rest."""
    if name in ancestors(2):
        return 0, 1 + ancestors(2).index(name)
    if name.startswith("ancestor"):
        return 0, int(name.removeprefix("ancestor"))
    sideways = list(_SIDEWAYS.values())
    return 1, sideways.index(name) if name in sideways else len(sideways)
