"""A stochastic grammar of programs, and the one way of sampling it."""

from dataclasses import dataclass, replace

import numpy as np

from evolve.kernel import kernel
from evolve.programs.chance import new_stream, uniform, weighted
from evolve.programs.growing import BLIND_CHILDREN
from evolve.programs.language import Language
from evolve.programs.limits import Limits
from evolve.programs.population import Population

FRESH_CONSTANTS = 0.2  # the share of constants that copy none of the learned ones
TINY = np.finfo(float).eps


@dataclass(frozen=True, eq=False, repr=False)
class Grammar:
    """A stochastic grammar, whose rules each give one symbol and a nonterminal for each of its arguments.

    All nonterminals have the same number of rules, and rule r has the same symbol in each.
    """

    language: Language
    symbols: np.ndarray  # [rule]
    chances: np.ndarray  # [nonterminal, rule]
    arguments: np.ndarray  # [nonterminal, rule, slot]: a nonterminal
    roots: np.ndarray  # [nonterminal]: the chance that a program starts from it
    constants: np.ndarray  # the values of the ephemeral constants in the programs that it was learned from
    owners: np.ndarray  # beside `constants`: the nonterminal that each came from

    @classmethod
    def by_symbol(
        cls, chances: np.ndarray, arguments: np.ndarray, selected: Population, of_node: np.ndarray
    ) -> "Grammar":
        """With one rule for each symbol, and 0 as the root. `of_node` has the selected nodes' nonterminals."""
        is_constant = selected.symbols == selected.language.constant
        return cls(
            selected.language,
            symbols=np.arange(len(selected.language)),
            chances=chances,
            arguments=arguments,
            roots=np.eye(1, len(chances))[0],
            constants=selected.constants[is_constant],
            owners=of_node[is_constant],
        )

    def __len__(self) -> int:
        return len(self.chances)

    def __repr__(self) -> str:
        return f"<Grammar of {len(self):,} nonterminals>"

    def rules(self, least: float = 0.05) -> list[str]:
        """The rules as text, such as `S0 -> + S1 S1 (0.90)`, leaving out those with a chance under `least`."""
        lines = [f"start -> S{root} ({self.roots[root]:.2f})" for root in np.flatnonzero(self.roots >= least)]
        for nonterminal, rule in np.argwhere(self.chances >= least):
            name, arity = self.language.symbols[self.symbols[rule]]
            arguments = "".join(f" S{argument}" for argument in self.arguments[nonterminal, rule, :arity])
            lines.append(f"S{nonterminal} -> {name}{arguments} ({self.chances[nonterminal, rule]:.2f})")
        return lines

    def sample(self, rng: np.random.Generator, count: int, limits: Limits) -> Population:
        """New programs. Where a rule would pass a limit, the nonterminal's terminals alone are drawn from."""
        typed, floor = (self._by_type(), TINY**2) if self.language.is_typed else (self, TINY)
        arities = self.language.arities[typed.symbols]
        leaves = (typed.chances + floor) * (arities == 0)  # so that there always is one
        rules, nonterminals, sizes = _derive(
            roots=rng.choice(len(self), count, p=self.roots),
            cumulative=typed.chances.cumsum(axis=1),
            leaves=leaves.cumsum(axis=1),
            arguments=np.ascontiguousarray(typed.arguments, np.int32),
            arities=arities,
            max_height=limits.height,
            max_size=limits.size,
            stream=new_stream(rng),
        )
        symbols = typed.symbols[rules]
        values = np.zeros(len(symbols))
        if self.language.constant >= 0:
            is_constant = symbols == self.language.constant
            values[is_constant] = self._constants(nonterminals[is_constant] % len(self), rng)
        return Population.of(self.language, symbols, sizes, values)

    def _by_type(self) -> "Grammar":
        """With a copy of the nonterminals for each type, the root's first, and of a rule for each signature.

        A copy has only the rules that fit its type, and each of those has at least the chance `TINY`. So a limit
        ends a branch with a terminal of another type, which is then repaired, only if its own has none.
        """
        table = self.language.type_table
        rules, signatures = np.nonzero(self.symbols[:, None] == table.symbols)
        chances = (self.chances[:, rules] + TINY) * table.fits[:, None, signatures]
        arguments = self.arguments[:, rules] + len(self) * table.arguments[signatures]
        return replace(
            self,
            symbols=self.symbols[rules],
            chances=chances.reshape(-1, len(rules)),
            arguments=np.tile(arguments, (len(table.fits), 1, 1)),
        )

    def _constants(self, nonterminals: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Most copy one that came from the same nonterminal."""
        values = rng.uniform(*self.language.constant_range, len(nonterminals))
        counts = np.bincount(self.owners, minlength=len(self))
        copies = (counts[nonterminals] > 0) & (rng.random(len(values)) >= FRESH_CONSTANTS)
        ends = counts.cumsum()[nonterminals[copies]]
        picks = ends - 1 - rng.integers(counts[nonterminals[copies]])
        values[copies] = self.constants[np.argsort(self.owners, kind="stable")[picks]]
        return values


def blind_chances(language: Language) -> np.ndarray:
    """By symbol, when nothing is known. A node has under one child on average, so that trees end."""
    is_function = language.arities > 0
    function = BLIND_CHILDREN / language.arities.sum()
    return np.where(is_function, function, (1 - function * is_function.sum()) / (~is_function).sum())


def mutated(chances: np.ndarray, selected: Population, mutation: float) -> np.ndarray:
    """Chances by symbol, changed so that about `mutation` nodes of a typical program are drawn blindly."""
    share = min(mutation / selected.sizes.mean(), 0.5)
    return (1 - share) * chances + share * blind_chances(selected.language)


@kernel
def _derive(
    roots: np.ndarray,
    cumulative: np.ndarray,
    leaves: np.ndarray,
    arguments: np.ndarray,
    arities: np.ndarray,
    max_height: int,
    max_size: int,
    stream: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rule and the nonterminal of every node, in prefix order, and the programs' sizes."""
    rules, nonterminals = np.empty(len(roots) * max_size, np.int32), np.empty(len(roots) * max_size, np.int32)
    pending, depths = np.empty(max_size, np.int32), np.empty(max_size, np.int32)
    sizes, end = np.ones(len(roots), np.int64), 0
    for program in range(len(roots)):
        pending[0], depths[0], top = roots[program], 0, 1
        while top:
            top -= 1
            nonterminal, depth = pending[top], depths[top]
            rule = weighted(cumulative, nonterminal, uniform(stream))
            if arities[rule] and (depth == max_height or sizes[program] + arities[rule] > max_size):
                rule = weighted(leaves, nonterminal, uniform(stream))
            rules[end], nonterminals[end] = rule, nonterminal
            end += 1
            sizes[program] += arities[rule]
            for slot in range(arities[rule] - 1, -1, -1):
                pending[top], depths[top] = arguments[nonterminal, rule, slot], depth + 1
                top += 1
    return rules[:end], nonterminals[:end], sizes
