"""The prior: a model of good programs that belongs to no one language."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from evolve.errors import InputError, check_choice
from evolve.prior.conditional import Conditional
from evolve.prior.roles import Roles, own_role, roles_in
from evolve.programs.fragments import Fragment
from evolve.programs.language import Language

MOST_UNUSED = 4  # more unused variables count as this many
TIGHT_HEIGHT = 8  # a higher limit is a safeguard, and does not shape programs
SAME_NAMES = 0.9  # of a language's variables. Runs over very many need not show them all

BRANCHES = ("function", "terminal")


class VariableClass(NamedTuple):
    """Variables that good programs use alike, and that therefore share a role."""

    members: tuple[str, ...]  # the variables that it was learned from
    novelty: float = 1.0  # how many times likelier a member is when the program does not have it yet
    uses: tuple[float, ...] = ()  # how often the good programs had each member, if that is known


class Block(NamedTuple):
    """A fragment that a prior draws whole."""

    fragment: Fragment  # in roles. A variable is its class, with a number that tells it from others: `<d>1`
    weight: float  # about the number of runs or problems whose good programs had it
    real: bool = False  # a study found that it lowers the error


@dataclass(frozen=True)
class Prior:
    """A model of good programs. Level by level, it draws whether a node branches, then its symbol or a block.

    `Prior()` knows nothing, and gives all symbols the same chance.

    Attributes:
        functions: The roles of the functions that it knows, whether or not good programs used them.
        numbers: The same for numbers.
        classes: The classes of variables, by role.
        branching: The chance that a node is a function.
        symbols: The chance of each role, among functions or among terminals.
        sizes: The share of programs of each size.
        blocks: Fragments that are drawn whole.
        stated: Roles that the user gave to symbols, by name.
        weights: How much likelier a variable is than the average of its class, by name. Only `by_name` sets them.
    """

    functions: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    classes: Mapping[str, VariableClass] = field(default_factory=dict)
    branching: Conditional = field(default_factory=lambda: Conditional((), {}))
    symbols: Conditional = field(default_factory=lambda: Conditional((), {}))
    sizes: Mapping[int, float] = field(default_factory=dict)
    blocks: tuple[Block, ...] = ()
    stated: Mapping[str, str] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)

    @property
    def terminals(self) -> tuple[str, ...]:
        return (*self.numbers, *self.classes)

    @property
    def role_names(self) -> tuple[str, ...]:
        return (*self.functions, *self.terminals)

    @property
    def mean_size(self) -> float:
        return sum(size * share for size, share in self.sizes.items()) / sum(self.sizes.values())

    def frequencies(self) -> "Prior":
        """The control: only how often each role occurs, and the sizes."""
        return replace(
            self,
            classes={role: found._replace(novelty=1.0) for role, found in self.classes.items()},
            branching=self.branching.given(()),
            symbols=self.symbols.given(()),
            blocks=(),
        )

    def for_own_model(self, has_dependencies: bool) -> "Prior":
        """What a sampler's own model is given: no blocks and, as the control, no dependencies either.

        The control still knows where to branch under a tight limit, and it keeps the classes' novelty. Neither is an
        edge between nodes, so a gain from them must not be credited to the dependencies.
        """
        if has_dependencies:
            return replace(self, blocks=())
        return replace(self.frequencies(), classes=self.classes, branching=self.branching.given(["headroom"]))

    def by_name(self, variables: Collection[str]) -> "Prior":
        """If these are the variables that it was learned with, each is as likely as it was in the good programs.

        A class shares out one more use for each member that was used (Witten and Bell), so none is ruled out.
        """
        members = {name for found in self.classes.values() for name in found.members}
        names = {name for name in members if name.isidentifier()}  # the others are literals
        if not names <= set(variables) or len(members.intersection(variables)) < SAME_NAMES * len(variables):
            return self
        weights: dict[str, float] = {}
        for found in self.classes.values():
            if used := sum(map(bool, found.uses)):
                for name, uses in zip(found.members, found.uses, strict=True):
                    weights[name] = (len(found.members) * uses + used) / (sum(found.uses) + used)
        return replace(self, weights=weights)

    def with_roles(self, roles: Mapping[str, str]) -> "Prior":
        """With these symbols given these roles. A class may be named without its brackets."""
        stated = {name: f"<{role}>" if f"<{role}>" in self.classes else role for name, role in roles.items()}
        for role in stated.values():
            check_choice("role", role, self.role_names)
        return replace(self, stated={**self.stated, **stated})

    def shares_function(self, language: Language) -> bool:
        return any(
            self.stated.get(symbol.name, own_role(symbol)) in self.functions
            for symbol in language.symbols
            if symbol.arity
        )

    def roles(self, language: Language) -> Roles:
        """The roles that each symbol of a language plays. A language that shares no function is refused."""
        if self.functions and not self.shares_function(language):
            missing = " ".join(symbol.name for symbol in language.symbols if symbol.arity)
            raise InputError(
                f"the profile shares no function with the language: it lacks {missing}, and the language lacks "
                f"{' '.join(self.functions)}. If they differ only in name, state their roles, "
                "as in --roles times=* or profile.with_roles({'times': '*'})"
            )
        members = {role: found.members for role, found in self.classes.items()}
        return roles_in(language, self.functions, self.numbers, members, self.stated)
