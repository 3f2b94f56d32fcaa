"""The types of strongly typed GP (Montana 1995), with subtypes as in DEAP."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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


class Types(NamedTuple):
    """Which symbols may stand where. Types are known by name, and by default there is only one.

    A symbol may have several signatures, as DEAP allows. One that has none takes and returns any type.
    """

    signatures: tuple[Signature, ...] = ()
    root: str = ANY  # what a whole program returns
    subtypes: tuple[tuple[str, str], ...] = ()  # every pair of a type and another that it may stand for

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

    def of_symbols(self, symbols: Sequence[tuple[str, int]]) -> list[list[Signature]]:
        """The signatures of each symbol: at least one."""
        stated: dict[tuple[str, int], list[Signature]] = {}
        for signature in self.signatures:
            stated.setdefault(signature.symbol, []).append(signature)
        return [stated.get((name, arity), [Signature(name, ANY, (ANY,) * arity)]) for name, arity in symbols]

    def wanted(self, symbols: Sequence[tuple[str, int]]) -> list[str]:
        """The types that a place in a program can want, in the order in which `table` numbers them."""
        taken = (kind for own in self.of_symbols(symbols) for signature in own for kind in signature.takes)
        return list(dict.fromkeys([self.root, *taken]))

    def table(self, symbols: Sequence[tuple[str, int]]) -> TypeTable:
        by_symbol, wanted = self.of_symbols(symbols), self.wanted(symbols)
        rows = [(code, own[0]) for code, own in enumerate(by_symbol)]
        rows += [(code, further) for code, own in enumerate(by_symbol) for further in own[1:]]
        fits = [[self.fits(signature.returns, kind) for _, signature in rows] for kind in wanted]
        arguments = np.zeros((len(rows), max((arity for _, arity in symbols), default=0)), np.int64)
        for row, (_, signature) in enumerate(rows):
            arguments[row, : len(signature.takes)] = [wanted.index(kind) for kind in signature.takes]
        return TypeTable(np.array(fits, bool), arguments, np.array([code for code, _ in rows], np.int64))
