"""The types of strongly typed GP (Montana 1995), with subtypes as in DEAP."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from evolve.errors import InputError

ANY = ""  # the one type of an untyped language: it stands for every type, and every type for it


class Signature(NamedTuple):
    """The type that a symbol returns, and those of its arguments."""

    name: str
    returns: str
    takes: tuple[str, ...] = ()

    @property
    def symbol(self) -> tuple[str, int]:
        return self.name, len(self.takes)


class TypeTable(NamedTuple):
    """A language's types as arrays, for kernels. Types are numbered, and the root's is 0.

    Signature k is the first of symbol k, so a kernel may index by symbol. Any further ones come after those.
    """

    fits: np.ndarray  # [type, signature]: whether it may stand where that type is wanted
    arguments: np.ndarray  # [signature, slot]: the type that it wants there
    symbols: np.ndarray  # [signature]: whose it is
    following: np.ndarray  # [signature]: the next one of the same symbol, or -1


class _TypeFields(NamedTuple):
    """What `Types` holds. A named tuple cannot have a constructor of its own."""

    signatures: tuple[Signature, ...]
    root: str
    subtypes: tuple[tuple[str, str], ...]  # every pair of a type and another that it may stand for


class Types(_TypeFields):
    """Which symbols may stand where. Types are known by name, and by default there is only one.

    Args:
        signatures: Each is a name, the type returned and the types taken, as in `("<", "bool", ["int", "int"])`.
            A symbol may have several, as DEAP allows. One that has none takes and returns any type.
        root: What a whole program returns.
        subtypes: Pairs of a type and another that it may stand for, or a mapping from the one to the other.
            A subtype of a subtype is a subtype too.
    """

    __slots__ = ()

    def __new__(cls, signatures: Iterable[Any] = (), root: str = ANY, subtypes: Iterable[Any] = ()) -> Self:
        if not isinstance(root, str):
            raise InputError(f"the root's type must be a name, such as 'float', not {root!r}")
        pairs = subtypes.items() if isinstance(subtypes, Mapping) else subtypes
        return super().__new__(cls, tuple(map(_signature, signatures)), root, _transitive(map(_pair, pairs)))

    def fits(self, returned: str, wanted: str) -> bool:
        return returned == wanted or ANY in (returned, wanted) or (returned, wanted) in self.subtypes

    def merged(self, other: "Types") -> "Types":
        """The signatures and subtypes of both, with a root's type that admits the programs of both."""
        if not (self.signatures and other.signatures):
            return self if self.signatures else other
        signatures = tuple(dict.fromkeys(self.signatures + other.signatures))
        both = Types(signatures, ANY, tuple(dict.fromkeys(self.subtypes + other.subtypes)))
        for root, narrower in (self.root, other.root), (other.root, self.root):
            if narrower != ANY and both.fits(narrower, root):
                return both._replace(root=root)
        return both

    def among(self, symbols: Container[tuple[str, int]]) -> "Types":
        """What concerns these symbols alone."""
        signatures = [signature for signature in self.signatures if signature.symbol in symbols]
        named = {self.root, *(kind for one in signatures for kind in (one.returns, *one.takes))}
        return Types(signatures, self.root, [pair for pair in self.subtypes if named.issuperset(pair)])

    def of_symbols(self, symbols: Sequence[tuple[str, int]]) -> list[list[Signature]]:
        """The signatures of each symbol: at least one."""
        stated: dict[tuple[str, int], list[Signature]] = {}
        for signature in self.signatures:
            stated.setdefault(signature.symbol, []).append(signature)
        return [stated.get((name, arity), [Signature(name, ANY, (ANY,) * arity)]) for name, arity in symbols]

    def in_order(self, symbols: Sequence[tuple[str, int]]) -> list[tuple[int, Signature]]:
        """Each signature after its symbol's index, in the order in which `table` numbers them."""
        by_symbol = list(enumerate(self.of_symbols(symbols)))
        firsts = [(code, own[0]) for code, own in by_symbol]
        return firsts + [(code, further) for code, own in by_symbol for further in own[1:]]

    def wanted(self, symbols: Sequence[tuple[str, int]]) -> list[str]:
        """The types that a place in a program can want, in the order in which `table` numbers them."""
        taken = (kind for own in self.of_symbols(symbols) for signature in own for kind in signature.takes)
        return list(dict.fromkeys([self.root, *taken]))

    def check_names(self, symbols: Sequence[tuple[str, int]]) -> None:
        """Refuse a signature of no symbol, and a subtype of which nothing else speaks."""
        known, named = set(symbols), {self.root}
        for signature in self.signatures:
            if signature.symbol not in known:
                name, arity = signature.symbol
                raise InputError(f"{name!r} has a signature of arity {arity}, but there is no such symbol")
            named |= {signature.returns, *signature.takes}
        narrower, wider = {one for one, _ in self.subtypes}, {other for _, other in self.subtypes}
        if unknown := (narrower ^ wider) - named:  # a type on both sides links two others
            raise InputError(f"the type {min(unknown)!r} is among the subtypes, but in no signature")

    def check_usable(self, symbols: Sequence[tuple[str, int]]) -> None:
        """Refuse a type that no program can have, which in types written by hand is most likely misspelt."""
        self.check_names(symbols)
        returned = [signature.returns for own in self.of_symbols(symbols) for signature in own]
        wanted = self.wanted(symbols)
        for kind in wanted:
            if not any(self.fits(one, kind) for one in returned):
                raise InputError(f"no symbol returns the type {kind!r}; is it misspelt?")
        for kind in returned:
            if not any(self.fits(kind, one) for one in wanted):
                raise InputError(
                    f"neither the root nor any argument takes the type {kind!r}; is it misspelt?"
                )

    def table(self, symbols: Sequence[tuple[str, int]]) -> TypeTable:
        self.check_names(symbols)
        rows, wanted = self.in_order(symbols), self.wanted(symbols)
        fits = [[self.fits(signature.returns, kind) for _, signature in rows] for kind in wanted]
        arguments = np.zeros((len(rows), max((arity for _, arity in symbols), default=0)), np.int64)
        for row, (_, signature) in enumerate(rows):
            arguments[row, : len(signature.takes)] = [wanted.index(kind) for kind in signature.takes]
        owners, following = np.array([code for code, _ in rows], np.int64), np.full(len(rows), -1)
        for row in range(len(rows) - 1, len(symbols) - 1, -1):
            following[row], following[owners[row]] = following[owners[row]], row
        return TypeTable(np.array(fits, bool), arguments, owners, following)


def _signature(given: Any) -> Signature:
    match given:
        case [str(name), str(returns)]:
            return Signature(name, returns)
        case [str(name), str(returns), [*takes]] if all(isinstance(kind, str) for kind in takes):
            return Signature(name, returns, tuple(takes))
    raise InputError(f"a signature is made of names, as in ('<', 'bool', ['int', 'int']), not {given!r}")


def _pair(given: Any) -> tuple[str, str]:
    match given:
        case [str(narrower), str(wider)]:
            return narrower, wider
    raise InputError(f"a subtype is given as two names, as in ('int', 'float'), not {given!r}")


def _transitive(pairs: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
    """The pairs, and then those that follow from them (Warshall's algorithm)."""
    found = dict.fromkeys(pairs)
    for middle in dict.fromkeys(wider for _, wider in found):
        below = [one for one, other in found if other == middle]
        above = [other for one, other in found if one == middle]
        found |= dict.fromkeys((one, other) for one in below for other in above if one != other)
    return tuple(found)
