"""A grammar with latent annotations, fitted by EM (Hasegawa and Iba 2009, sections III and IV)."""

from typing import NamedTuple

import numpy as np

from evolve.kernel import kernel
from evolve.programs.population import Population, mix

LEAST_ROUNDS, MOST_ROUNDS = 10, 100
SETTLED = 0.005  # a round that changes the log-likelihood by less than this share is the last
_FLOOR = 1e-12  # of a count, so that no tree becomes impossible


class Subtrees(NamedTuple):
    """The distinct subtrees of some programs, arguments first. Equal subtrees have equal probabilities."""

    symbols: np.ndarray  # by subtree
    arguments: np.ndarray  # [subtree, slot]: a subtree, or -1
    copies: np.ndarray  # by subtree: how often it occurs
    roots: np.ndarray  # by subtree: how many programs it is
    of_node: np.ndarray  # the subtree at each node of the programs

    @classmethod
    def of(cls, programs: Population) -> "Subtrees":
        symbols, arguments, of_node = _distinct_subtrees(programs.symbols, programs.language.arities)
        roots = np.bincount(of_node[programs.offsets[:-1]], minlength=len(symbols))
        return cls(symbols, arguments, np.bincount(of_node), roots, of_node)


class AnnotatedGrammar(NamedTuple):
    """A stochastic grammar whose nonterminals S[x] differ only in a hidden annotation x.

    `chances[g, x, y]` is that of the rule S[x] -> g S[y] ... S[y]. A terminal's is spread over all y.
    """

    chances: np.ndarray
    roots: np.ndarray  # by annotation

    @classmethod
    def random(
        cls, frequencies: np.ndarray, annotations: int, rng: np.random.Generator
    ) -> "AnnotatedGrammar":
        """The symbols' own frequencies, each perturbed by a factor of up to three. No S[x] leads to itself."""
        noise = 3 ** rng.uniform(-1, 1, (len(frequencies), annotations, annotations))
        if annotations > 1:
            noise *= 1 - np.eye(annotations)
        return cls.normalised(frequencies[:, None, None] * noise, rng.random(annotations))

    @classmethod
    def normalised(cls, counts: np.ndarray, root_counts: np.ndarray) -> "AnnotatedGrammar":
        counts = counts + _FLOOR
        return cls(counts / counts.sum(axis=(0, 2), keepdims=True), root_counts / root_counts.sum())


def fit(subtrees: Subtrees, model: AnnotatedGrammar) -> tuple[AnnotatedGrammar, np.ndarray]:
    """The model after EM, and how often each subtree is expected to have each annotation."""
    previous = -np.inf
    for done in range(1, MOST_ROUNDS + 1):
        log_likelihood, counts, root_counts, posteriors = expect(subtrees, model.chances, model.roots)
        model = AnnotatedGrammar.normalised(counts, root_counts)
        if done >= LEAST_ROUNDS and log_likelihood - previous <= SETTLED * abs(log_likelihood):
            break
        previous = log_likelihood
    return model, posteriors


@kernel
def expect(
    subtrees: Subtrees, chances: np.ndarray, roots: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray, np.ndarray]:
    """The log-likelihood, and the expected counts of each rule, each root and each subtree's annotations."""
    n_subtrees, n_annotations = len(subtrees.symbols), len(roots)
    below = np.ones((n_subtrees, n_annotations))  # [subtree, y]: the chance of its arguments from S[y]
    inside = np.zeros((n_subtrees, n_annotations))  # [subtree, x]: its own from S[x], over its scale
    scales, log_likelihood = np.zeros(n_subtrees), 0.0
    for subtree, symbol in enumerate(subtrees.symbols):
        for argument in subtrees.arguments[subtree]:
            if argument >= 0:
                for y in range(n_annotations):
                    below[subtree, y] = max(below[subtree, y] * inside[argument, y], 1e-200)
        for y in range(n_annotations):
            for x in range(n_annotations):
                inside[subtree, x] += chances[symbol, x, y] * below[subtree, y]
        for x in range(n_annotations):
            scales[subtree] += inside[subtree, x]
        for x in range(n_annotations):
            inside[subtree, x] /= scales[subtree]
        log_likelihood += subtrees.copies[subtree] * np.log(scales[subtree])

    counts, root_counts = np.zeros(chances.shape), np.zeros(n_annotations)
    posteriors, passed = np.zeros((n_subtrees, n_annotations)), np.empty(n_annotations)
    for subtree in range(n_subtrees - 1, -1, -1):
        symbol = subtrees.symbols[subtree]
        if subtrees.roots[subtree]:
            whole = 0.0
            for x in range(n_annotations):
                whole += roots[x] * inside[subtree, x]
            log_likelihood += subtrees.roots[subtree] * np.log(whole)
            for x in range(n_annotations):
                count = subtrees.roots[subtree] * roots[x] * inside[subtree, x] / whole
                root_counts[x] += count
                posteriors[subtree, x] += count
        passed[:] = 0  # by y: how often the arguments have that annotation
        for x in range(n_annotations):
            weight = posteriors[subtree, x] / (inside[subtree, x] * scales[subtree])
            for y in range(n_annotations):
                count = weight * chances[symbol, x, y] * below[subtree, y]
                counts[symbol, x, y] += count
                passed[y] += count
        for argument in subtrees.arguments[subtree]:
            if argument >= 0:
                for y in range(n_annotations):
                    posteriors[argument, y] += passed[y]
    return log_likelihood, counts, root_counts, posteriors


@kernel
def _distinct_subtrees(symbols: np.ndarray, arities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    heads = np.empty(len(symbols), np.int16)
    arguments = np.full((len(symbols), arities.max()), -1, np.int32)
    of_node, finished, top = np.empty(len(symbols), np.int64), np.empty(len(symbols), np.int32), 0
    known = {np.uint64(0): 0}  # by hash. This entry only gives numba the types.
    n_subtrees = 0
    for node in range(len(symbols) - 1, -1, -1):
        arity, key = arities[symbols[node]], mix(np.uint64(symbols[node] + 1))
        for slot in range(arity):
            key = mix(key + np.uint64(finished[top - 1 - slot] + 1))
        if key not in known:
            known[key], heads[n_subtrees] = n_subtrees, symbols[node]
            for slot in range(arity):
                arguments[n_subtrees, slot] = finished[top - 1 - slot]
            n_subtrees += 1
        top += 1 - arity
        of_node[node] = finished[top - 1] = known[key]
    return heads[:n_subtrees], arguments[:n_subtrees], of_node
