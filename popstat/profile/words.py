"""A prior in plain words, and as small tables."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from evolve import Language
from evolve.prior import Prior
from evolve.prior.conditional import WORTHWHILE, Conditional, Value
from evolve.prior.model import BRANCHES, MOST_UNUSED
from evolve.programs.relatives import NODE_RELATIVES
from popstat.profile.provenance import Provenance
from popstat.words import listed

SHOWN = 6  # items of a list
RULES = 3
ROWS, COLUMNS = 12, 20  # of a table of chances
LEAST_LIFT = 1.25  # by which a context must raise a chance to be worth a sentence


def description(prior: Prior, grounds: Provenance) -> list[str]:
    """One sentence or two for each part of the prior."""
    shares = prior.symbols.given(()).counts[()]
    commonest = sorted(shares, key=lambda role: -shares[role])
    total = sum(shares.values())
    real = [str(block.fragment) for block in prior.blocks if block.real]
    recurring = [str(block.fragment) for block in prior.blocks if not block.real and block.weight > 1]
    return [
        _sources(grounds),
        *(f"Left out {name}: {reason}." for name, reason in grounds.left_out.items()),
        f"Good programs have {prior.mean_size:.1f} nodes on average: "
        f"{_some([f'{role} {shares[role] / total:.0%}' for role in commonest])}.",
        f"A node's symbol {_dependence(prior, 'symbols', grounds)}.",
        *filter(None, [checked(prior.symbols.context, grounds.relations)]),
        f"Whether a node branches {_dependence(prior, 'branching', grounds)}.",
        *(_class(role, found.members, found.novelty) for role, found in prior.classes.items()),
        *([f"Blocks that help: {_some(real)}."] if real else []),
        *([f"Subtrees that recur: {_some(recurring, 3)}."] if recurring else []),
    ]


def checked(context: Sequence[str], real: Collection[str]) -> str:
    """How a network's relatives compare with the relations that got the verdict `real`, if any did."""
    own = [name for name in context if name in NODE_RELATIVES]
    clauses = {
        "confirm {}": [name for name in own if name in real],
        "do not confirm {}": [name for name in own if name not in real],
        "find {}, which the network lacks": [name for name in real if name not in own],
    }
    said = [words.format(listed(names)) for words, names in clauses.items() if names]
    return f"The verdicts on relations {', and '.join(said)}." if real else ""


def told_alone(bits: Mapping[str, float]) -> str:
    best = sorted((name for name in bits if bits[name] >= WORTHWHILE), key=lambda name: -bits[name])[:3]
    if not best:
        return "No relative tells much about a node's symbol."
    parts = listed(f"{name} ({bits[name]:.2f} bits)" for name in best)
    return f"Alone, these tell most about a node's symbol: {parts}."


def mapping(prior: Prior, language: Language) -> dict[str, list[str]]:
    """A language's symbols by the roles that they play."""
    names = defaultdict(list)
    for symbol, roles in prior.roles(language).items():
        names[" or ".join(roles) or "unseen"].append(symbol.name)
    return dict(names)


def mapping_text(prior: Prior, language: Language) -> str:
    """Symbols that play the role of their own name are left out."""
    clauses = []
    for role, names in mapping(prior, language).items():
        if names != [role]:
            part = "with no role" if role == "unseen" else f"in the role {role!r}"
            clauses.append(f"{_some(list(map(repr, names)))} {part}")
    return "; ".join(clauses) or "all by their own names"


def chance_table(prior: Prior, part: str) -> pd.DataFrame:
    conditional, kinds = _part(prior, part)
    chances = conditional.chances(kinds, prior.role_names)
    totals = {values: sum(counts.values()) for values, counts in conditional.counts.items() if counts}
    commonest = sorted(totals, key=lambda values: -totals[values])[:ROWS]
    rows = {_where(conditional, values): chances[values] for values in [(), *sorted(commonest, key=str)]}
    table = pd.DataFrame(rows, index=[outcome for kind in kinds for outcome in kind]).T
    title = "% of functions, and % of terminals" if part == "symbols" else "% of nodes"
    return table.loc[:, table.columns.isin(table.max().nlargest(COLUMNS).index)].rename_axis(columns=title)


def _part(prior: Prior, part: str) -> tuple[Conditional, list[Sequence[str]]]:
    """The counts of `symbols` or of `branching`, and their kinds of outcome."""
    if part == "symbols":
        return prior.symbols, [prior.functions, prior.terminals]
    return prior.branching, [BRANCHES]


def _where(conditional: Conditional, values: Sequence[Value]) -> str:
    return ", ".join(map(_condition, conditional.context, values)) or "anywhere"


def _condition(fact: str, value: Value) -> str:
    if fact == "unused":
        return f"{value}{'+' * (value == MOST_UNUSED)} unused"
    return f"no {fact}" if value is None else f"{fact} {value}"


def _sources(grounds: Provenance) -> str:
    learned = f"Learned from {grounds.lessons:,} {grounds.unit}{'s' * (grounds.lessons != 1)}"
    if grounds.failed == grounds.runs > 0:
        return f"{learned}, but no run beat a constant or a lone terminal, so expect little of it."
    counts = {
        "solved their problem": grounds.solved,
        "never beat a constant or a lone terminal": grounds.failed,
    }
    outcomes = " and ".join(f"{count} {outcome}" for outcome, count in counts.items() if count)
    spent = f"for {grounds.evaluations:,}" if grounds.evaluations else "with no"
    cost = f"{learned}, {spent} evaluations."
    return f"{cost} Runs: {grounds.runs} in all, of which {outcomes}." if outcomes else cost


def _dependence(prior: Prior, part: str, grounds: Provenance) -> str:
    context = _part(prior, part)[0].context
    facts, rules = ", ".join(context), "; ".join(_rules(prior, part)[:RULES])
    if part == "symbols" and (grounds.structure == "stated" or context != tuple(grounds.added_bits)):
        claim = f"depends, as stated, on {facts or 'nothing'}"
    elif grounds.max_parents == 0:
        claim = "has no context: none was looked for, since `max_parents` is 0"
    elif part == "symbols" and grounds.structure == "independent":
        claim = f"depends on {facts}" if facts else "has no context"
        if grounds.independent:
            claim += f", in the network of {grounds.independent:,} selected programs that share no ancestor"
        else:
            claim += " (too few selected programs share no ancestor to look for relatives)"
    elif facts:
        claim = f"is predicted in held-out {grounds.unit}s by {facts}"
    elif grounds.lessons > 1:
        claim = f"is not predicted by its context in held-out {grounds.unit}s"
    else:
        claim = f"has no context, since one {grounds.unit} leaves nothing to hold out"
    return f"{claim}: {rules}" if rules else claim


def _rules(prior: Prior, part: str) -> list[str]:
    """The outcomes that the first two facts of the context raise most, by the bits that each gains."""
    conditional, kinds = _part(prior, part)
    conditional = conditional.given(conditional.context[:2])
    outcomes = [outcome for kind in kinds for outcome in kind]
    chances = conditional.chances(kinds, prior.role_names)
    gains: dict[str, float] = {}
    for values, counts in conditional.counts.items():
        where = _where(conditional, values)
        for outcome, count in counts.items():
            here, anywhere = chances[values][outcomes.index(outcome)], chances[()][outcomes.index(outcome)]
            if here > LEAST_LIFT * anywhere:
                rule = f"with {where}, {outcome} {here:.0%} (anywhere {anywhere:.0%})"
                gains[rule] = count * np.log(here / anywhere)
    return sorted(gains, key=lambda rule: -gains[rule])


def _class(role: str, members: Sequence[str], novelty: float) -> str:
    sentence = f"{role} stands for {_some(members)}."
    if len(members) > 1:
        sentence += f" One that a program does not have yet is {novelty:.3g} times as likely."
    return sentence


def _some(items: Sequence[str], count: int = SHOWN) -> str:
    return ", ".join(items[:count]) + (f" and {len(items) - count} more" if len(items) > count else "")
