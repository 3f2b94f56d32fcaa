"""Growing, crossing and mutating DEAP's trees by ECJ's rules, within a language's types."""

from random import Random
from typing import Any

from deap import gp

from evolve.gp.trees import LanguageSet, Options, Tree

MUTATION_HEIGHT = 4
FUNCTION_BIAS = 0.9
TRIES = 100  # at a node that has a partner for a typed crossover


def swap_subtrees(first: Tree, second: Tree, rng: Random) -> tuple[Tree, Tree]:
    return _swapped(first, _random_place(first, rng), second, _random_place(second, rng))


def swap_typed_subtrees(first: Tree, second: Tree, pset: LanguageSet, rng: Random) -> tuple[Tree, Tree]:
    """The second node is chosen among those that can change places with the first."""
    wanted_here, wanted_there = pset.wanted_types(first), pset.wanted_types(second)
    for _ in range(TRIES):
        here = _random_place(first, rng)
        partners = [
            there
            for there, (node, wanted) in enumerate(zip(second, wanted_there, strict=True))
            if (node.ret, wanted_here[here]) in pset.fitting and (first[here].ret, wanted) in pset.fitting
        ]
        if partners:
            terminal = rng.random() >= FUNCTION_BIAS
            favoured = [there for there in partners if (not second[there].arity) is terminal]
            return _swapped(first, here, second, rng.choice(favoured or partners))
    return first, second


def mutate_subtree(tree: Tree, pset: LanguageSet, rng: Random) -> tuple[Tree]:
    subtree = generate_grown(pset, MUTATION_HEIGHT, rng)
    tree[tree.searchSubtree(_random_place(tree, rng))] = subtree
    return (tree,)


def mutate_typed_subtree(tree: Tree, pset: LanguageSet, rng: Random) -> tuple[Tree]:
    """The place is chosen first, since it decides the type of the new subtree."""
    place = _random_place(tree, rng)
    wanted = pset.wanted_types(tree)[place]
    tree[tree.searchSubtree(place)] = generate(pset.grown, wanted, MUTATION_HEIGHT, rng)
    return (tree,)


def mutate_point(tree: Tree, pset: LanguageSet, rng: Random) -> tuple[Tree]:
    """A node other than the root is drawn again, from the symbols that fit its place and take the same arguments."""
    if len(tree) > 1:
        place = rng.randrange(1, len(tree))
        wanted = pset.wanted_types(tree)[place]
        if tree[place].arity:
            takes = tree[place].args
            tree[place] = rng.choice([node for node in pset.primitives[wanted] if node.args == takes])
        else:
            tree[place] = _random_node(pset.terminals[wanted], rng)
    return (tree,)


def generate_full(pset: LanguageSet, min_: int, max_: int, rng: Random) -> list[Any]:
    """Every terminal is at one depth, which is drawn from `min_` to `max_`, as far as the types allow."""
    return generate(pset.full, pset.ret, rng.randint(min_, max_), rng)


def generate_grown(pset: LanguageSet, height: int, rng: Random) -> list[Any]:
    """Unlike DEAP's grow, any symbol may stand at any level above the last."""
    return generate(pset.grown, pset.ret, height, rng)


def generate(options: Options, returns: Any, height: int, rng: Random) -> list[Any]:
    """A tree's nodes in prefix order. The height is raised if no tree of that type is so low."""
    last = len(options) - 1
    while height < last and not options[height][returns]:
        height += 1
    nodes, places = [], [(height, returns)]
    while places:
        levels, wanted = places.pop()
        node = _random_node(options[levels if levels < last else last][wanted], rng)
        nodes.append(node)
        if node.arity:
            for kind in reversed(node.args):
                places.append((levels - 1, kind))
    return nodes


def _swapped(first: Tree, here: int, second: Tree, there: int) -> tuple[Tree, Tree]:
    one, other = first.searchSubtree(here), second.searchSubtree(there)
    first[one], second[other] = second[other], first[one]
    return first, second


def _random_node(options: list[Any], rng: Random) -> Any:
    node = rng.choice(options)
    return node() if type(node) is gp.MetaEphemeral else node


def _random_place(tree: Tree, rng: Random) -> int:
    """Koza's choice of a node, which unlike DEAP's may be the root."""
    size = len(tree)
    terminal = rng.random() >= FUNCTION_BIAS or size == 1
    while True:
        place = int(rng.random() * size)
        if (not tree[place].arity) is terminal:
            return place
