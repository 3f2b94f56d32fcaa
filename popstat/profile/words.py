"""A prior in plain words, and as small tables."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from evolve import Language, Symbol
from evolve.prior import Prior
from evolve.prior.blocks import placeholder
from evolve.prior.conditional import WORTHWHILE, Conditional, Value
from evolve.prior.model import BRANCHES, MOST_UNUSED
from evolve.programs.fragments import HOLE, Fragment
from evolve.programs.printing import lisp
from evolve.programs.relatives import NODE_RELATIVES
from popstat.profile.provenance import Provenance
from popstat.words import counted, first_few, listed

SHOWN = 6  # items of a list
EXAMPLES = 3  # of a dependency, or of the subtrees that recur
ROWS, COLUMNS = 12, 20  # of a table of chances
LEAST_LIFT = 1.25  # by which a context must raise a chance to be worth a sentence

_FACTS = {
    "sibling": "its left sibling",
    "uncle": "its uncle (its parent's sibling)",
    "cousin": "its cousin (its uncle's first child)",
    "slot": "which argument of its parent it is",
    "unused": "the number of variables that are still to be used (less one for each other unfinished branch)",
    "headroom": "the number of levels that are left under the height limit",
}


def description(prior: Prior, grounds: Provenance) -> list[str]:
    """A few lines for each part of the prior. Those that begin with a dash are the items of a list."""
    shares = prior.symbols.given(()).counts[()]
    commonest = sorted(shares, key=lambda role: -shares[role])
    total = sum(shares.values())
    parts = [f"{shares[role] / total:.0%} are {role!r}" for role in commonest]
    real = [block.fragment for block in prior.blocks if block.real]
    recurring = [block.fragment for block in prior.blocks if not block.real and block.weight > 1]
    return [
        _sources(grounds),
        *(f"Left out {name}: {reason}." for name, reason in grounds.left_out.items()),
        f"Good programs have {prior.mean_size:.1f} nodes on average.",
        f"Of their nodes, {first_few(parts, SHOWN)}.",
        *(_class(role, found.members, found.novelty) for role, found in prior.classes.items()),
        *_dependence(prior, "symbols", grounds),
        *filter(None, [checked(prior.symbols.context, grounds.relations)]),
        *_dependence(prior, "branching", grounds),
        *_blocks("Building blocks that were found to lower the error", real, SHOWN, prior),
        *_blocks("Subtrees that recur in good programs", recurring, EXAMPLES, prior),
    ]


def brief(prior: Prior, grounds: Provenance) -> str:
    """One line, which names all that the network conditions on."""
    context = prior.symbols.context
    given = f"given {listed(context)}" if context else "by its frequency alone"
    return f"<Profile from {counted(grounds.lessons, grounds.unit)}: a node's symbol {given}>"


def checked(context: Sequence[str], real: Collection[str]) -> str:
    """How a network's relatives compare with the relations that got the verdict `real`, if any did."""
    own = [name for name in context if name in NODE_RELATIVES]
    sentences = {
        "Separate tests confirm that a node interacts with {}.": [name for name in own if name in real],
        "Separate tests do not confirm that a node interacts with {}.": [
            name for name in own if name not in real
        ],
        "Separate tests find that a node interacts with {}, although this model leaves that out.": [
            name for name in real if name not in own
        ],
    }
    said = [words.format(listed(map(_fact, names))) for words, names in sentences.items() if names]
    return " ".join(said) if real else ""


def told_alone(bits: Mapping[str, float]) -> str:
    best = sorted((name for name in bits if bits[name] >= WORTHWHILE), key=lambda name: -bits[name])[:3]
    if not best:
        return "No relative tells much about a node's symbol."
    parts = listed(f"{name} ({bits[name]:.2f} bits)" for name in best)
    return f"Taken one at a time, these tell most about a node's symbol: {parts}."


def caption(prior: Prior, part: str) -> str:
    """For the figure of `chance_table`, with a key to its rows."""
    subject = {
        "symbols": "The chance of each function among the functions, and of each terminal among the "
        "terminals, in percent.",
        "branching": "The chance that a node is a function or a terminal, in percent.",
    }[part]
    context = _part(prior, part)[0].context
    if not context:
        return f"{subject} It is the same anywhere in a program."
    key = [f"“{fact}” is {_fact(fact)}" for fact in context if _fact(fact) != f"its {fact}"]
    rows = "The first row is for any node, and each other row is for the nodes in one situation."
    return f"{subject} {rows}" + (f" For a node, {listed(key)}." if key else "")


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
            clauses.append(f"{first_few(list(map(repr, names)), SHOWN)} {part}")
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
    learned = f"Learned from {counted(grounds.lessons, grounds.unit)}"
    if grounds.failed == grounds.runs > 0:
        return (
            f"{learned}, but no run beat a constant or a lone terminal, so this profile is unlikely to help."
        )
    counts = {
        "found a solution": grounds.solved,
        "never beat a constant or a lone terminal": grounds.failed,
    }
    outcomes = " and ".join(f"{count} {outcome}" for outcome, count in counts.items() if count)
    cost = f"{learned}{_cost(grounds)}."
    if outcomes:
        cost += f" Of {counted(grounds.runs, 'run')} in all, {outcomes}."
    if grounds.unit == "run" and grounds.lessons < grounds.runs:
        cost += " Runs whose best program was poor, or much larger than the others', were not used."
    return cost


def _cost(grounds: Provenance) -> str:
    if grounds.given == grounds.runs > 0:  # the study or the log bore nearly all of it
        return ""
    if not grounds.evaluations:
        return ", with no evaluations"
    apart = f", not counting the {counted(grounds.given, 'run')} that you gave" if grounds.given else ""
    return f", at a cost of {grounds.evaluations:,} evaluations{apart}"


def _dependence(prior: Prior, part: str, grounds: Provenance) -> list[str]:
    """What a part of the prior depends on, how that is known, and the clearest examples."""
    context = _part(prior, part)[0].context
    subject = "A node's symbol" if part == "symbols" else "Whether a node is a function or a terminal"
    facts = listed(map(_fact, context))
    depends = f"{subject} depends on {facts}."
    is_free = f"{subject} is modelled without regard to the nodes around it"
    not_found = f"{subject} was not found to depend on the nodes around it"
    if part == "symbols" and (grounds.structure == "stated" or context != tuple(grounds.added_bits)):
        claim = f"{depends} That was stated, and not learned." if context else f"{is_free}, as was stated."
    elif grounds.max_parents == 0:
        claim = f"{is_free}, since `max_parents` is 0."
    elif part == "symbols" and grounds.structure == "independent" and grounds.independent:
        sample = f"{grounds.independent:,} selected programs that share no ancestor"
        claim = f"{depends} That was found in {sample}." if context else f"{not_found}, in {sample}."
    elif part == "symbols" and grounds.structure == "independent":
        too_few = "Too few selected programs share no ancestor to test whether it depends on other nodes."
        claim = f"{depends if context else is_free + '.'} {too_few}"
    elif context:
        claim = f"{depends} That also holds in {grounds.unit}s that were held out."
    elif grounds.lessons > 1:
        claim = f"{not_found}."
    else:
        claim = f"{is_free}, since a dependency cannot be checked with only one {grounds.unit}."
    rules = _rules(prior, part)[:EXAMPLES]
    return [f"{claim} For example:", *(f"- {rule}" for rule in rules)] if rules else [claim]


def _fact(fact: str) -> str:
    """One thing that a node may depend on, as in "it depends on its parent"."""
    if fact.startswith("ancestor"):
        return f"its ancestor {fact.removeprefix('ancestor')} levels up"
    return _FACTS.get(fact, f"its {fact}")


def _clause(fact: str, value: Value) -> str:
    """A fact's value, as in "if its parent is '+'"."""
    if fact == "unused":
        variables = "variable is" if value == 1 else "variables are"
        return f"{value}{' or more' * (value == MOST_UNUSED)} {variables} still to be used"
    if fact == "headroom":
        if value is None:
            return "there is no tight height limit"
        return f"the height limit leaves {value} more level{'s' * (value != 1)}"
    if fact == "slot":  # counted from 0, which is also the root's
        return f"it is argument {int(value or 0) + 1} of its parent{'' if value else ' (or the root)'}"
    relative = _fact(fact).partition(" (")[0]
    return f"it has no {relative.removeprefix('its ')}" if value is None else f"{relative} is {value!r}"


def _rules(prior: Prior, part: str) -> list[str]:
    """The outcomes that the first two facts of the context raise most, by the bits that each gains."""
    conditional, kinds = _part(prior, part)
    conditional = conditional.given(conditional.context[:2])
    outcomes = [outcome for kind in kinds for outcome in kind]
    chances = conditional.chances(kinds, prior.role_names)
    gains: dict[str, float] = {}
    for values, counts in conditional.counts.items():
        where = " and ".join(map(_clause, conditional.context, values))
        for outcome, count in counts.items():
            here, anywhere = chances[values][outcomes.index(outcome)], chances[()][outcomes.index(outcome)]
            if here > LEAST_LIFT * anywhere:
                kind = "function" if outcome in prior.functions else "terminal"
                event = f"A {kind} is {outcome!r}" if part == "symbols" else f"A node is a {outcome}"
                rule = f"{event} {here:.0%} of the time if {where}, against {anywhere:.0%} overall."
                gains[rule] = count * np.log(here / anywhere)
    return sorted(gains, key=lambda rule: -gains[rule])


def _class(role: str, members: Sequence[str], novelty: float) -> str:
    if len(members) == 1:
        return f"{role} stands for {members[0]}."
    sentence = f"{role} stands for any of {first_few(members, SHOWN)}."
    if novelty >= LEAST_LIFT:
        return (
            f"{sentence} One that is not yet in the program is {novelty:.1f} times as likely as one that is."
        )
    if 0 < novelty <= 1 / LEAST_LIFT:
        return f"{sentence} One that is already in the program is {1 / novelty:.1f} times as likely as a new one."
    return sentence


def _blocks(heading: str, fragments: Sequence[Fragment], count: int, prior: Prior) -> list[str]:
    if not fragments:
        return []
    shown = f" ({count} of {len(fragments)})" if len(fragments) > count else ""
    return [f"{heading}{shown}:", *(f"- {_block(fragment, prior)}" for fragment in fragments[:count])]


def _block(fragment: Fragment, prior: Prior) -> str:
    """Such as `(* v1 v2), where v1 and v2 are different variables among x, y`, for `(* <x|y>1 <x|y>2)`."""
    by_class: dict[str, dict[str, None]] = defaultdict(dict)  # the names, in order and each once

    def renamed(symbol: Symbol) -> Symbol:
        role, number = placeholder(symbol.name) or ("", 0)
        if symbol.arity or role not in prior.classes:
            return symbol
        if len(prior.classes[role].members) == 1:
            return Symbol(prior.classes[role].members[0], 0)
        by_class[role][f"v{number + 1}"] = None
        return Symbol(f"v{number + 1}", 0)

    nodes = [renamed(symbol) for symbol in fragment.nodes()]
    key = [
        f"{listed(names)} {'are different variables among' if len(names) > 1 else 'is any of'} "
        f"{first_few(prior.classes[role].members, SHOWN)}"
        for role, names in by_class.items()
    ]
    if Symbol(HOLE, 0) in nodes:
        key.append(f"{HOLE} is any subtree")
    return f"{lisp(nodes)}, where {'; '.join(key)}" if key else lisp(nodes)
