"""A prior as readable JSON, and back. What is read is checked, since kernels trust it."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from evolve.errors import InputError, check_choice, check_count, check_flag, check_number
from evolve.prior import Prior
from evolve.prior.blocks import placeholder
from evolve.prior.conditional import FACTS, Conditional
from evolve.prior.model import BRANCHES, Block, VariableClass
from evolve.programs.assembly import call
from evolve.programs.context import MAX_LEVEL
from evolve.programs.fragments import HOLE, Fragment
from evolve.programs.printing import fold
from evolve.programs.relatives import NODE_RELATIVES

_ONE_LINE = 100  # characters of an entry that is not spread over lines


def readable_json(value: Any, indent: str = "") -> str:
    """Indented, with each short entry, and each row of a list, on one line."""
    line = json.dumps(value, ensure_ascii=False)
    inner = indent + "  "
    if len(line) > _ONE_LINE and isinstance(value, dict):
        entries = (
            f"{json.dumps(str(key), ensure_ascii=False)}: {readable_json(item, inner)}"
            for key, item in value.items()
        )
        return "{\n" + ",\n".join(inner + entry for entry in entries) + f"\n{indent}}}"
    if len(line) > _ONE_LINE and isinstance(value, list | tuple) and isinstance(value[0], dict):
        return (
            "[\n" + ",\n".join(inner + json.dumps(row, ensure_ascii=False) for row in value) + f"\n{indent}]"
        )
    return line


def prior_fields(prior: Prior) -> dict[str, Any]:
    return {
        "functions": prior.functions,
        "numbers": prior.numbers,
        "classes": {role: _class_fields(found) for role, found in prior.classes.items()},
        "roles": dict(prior.stated),
        "sizes": dict(prior.sizes),
        "branching": _conditional_fields(prior.branching),
        "symbols": _conditional_fields(prior.symbols),
        "blocks": list(map(_block_fields, prior.blocks)),
    }


def read_prior(fields: Mapping[str, Any]) -> Prior:
    classes = {
        role: VariableClass(_names(own["members"]), own["novelty"], tuple(own.get("uses", ())))
        for role, own in fields["classes"].items()
    }
    for role, found in classes.items():
        check_number(f"the novelty of {role}", found.novelty, 1e-6, 1e6)
        if len(found.uses) not in (0, len(found.members)):
            raise InputError(f"the uses of {role} do not match its members")
        for uses in found.uses:
            check_number(f"a use of {role}", uses, 0, 1e12)
    functions, numbers = _names(fields["functions"]), _names(fields["numbers"])
    roles = (*functions, *numbers, *classes)
    if len(set(roles)) < len(roles):
        raise InputError("it lists a role twice")
    prior = Prior(
        functions=functions,
        numbers=numbers,
        classes=classes,
        branching=_conditional(fields["branching"], BRANCHES, roles),
        symbols=_conditional(fields["symbols"], roles, roles),
        sizes=read_sizes(fields["sizes"]),
        blocks=tuple(_block(block, functions, roles) for block in fields["blocks"]),
    )
    if not any(prior.sizes.values()):
        raise InputError("its prior has no sizes")
    if not any(any(counts.values()) for counts in prior.symbols.counts.values()):
        raise InputError("its prior has no counts of symbols")
    return prior.with_roles(fields["roles"])


def read_sizes(shares: Mapping[Any, float]) -> dict[int, float]:
    sizes = {int(size): share for size, share in shares.items()}
    for size, share in sizes.items():
        check_count("a size", size, 1, 10**9)
        check_number(f"the share of size {size}", share, 0, 1)
    return sizes


def _class_fields(found: VariableClass) -> dict[str, Any]:
    """A class from a file that had no `uses` is written as it was."""
    return {name: value for name, value in found._asdict().items() if name != "uses" or value}


def _conditional_fields(conditional: Conditional) -> dict[str, Any]:
    rows = [{"given": values, "counts": counts} for values, counts in conditional.counts.items()]
    return {"context": conditional.context, "smoothing": conditional.smoothing, "rows": rows}


def _conditional(fields: Mapping[str, Any], outcomes: Collection[str], roles: Collection[str]) -> Conditional:
    context = _names(fields["context"])
    for fact in context:
        check_choice("fact", fact, FACTS)
    if len(set(context)) < len(context):
        raise InputError("a context names a fact twice")
    check_number("smoothing", fields["smoothing"], 1e-6)
    for row in fields["rows"]:
        if len(row["given"]) != len(context):
            raise InputError(f"the row {row['given']} does not match its context {list(context)}")
        for fact, value in zip(context, row["given"], strict=True):
            if fact not in NODE_RELATIVES:
                check_count(fact, value, 0, MAX_LEVEL)
            elif value is not None:
                check_choice("role", value, roles)
        for outcome, count in row["counts"].items():
            check_choice("outcome", outcome, outcomes)
            check_number(f"a count of {outcome}", count, 0, 1e12)
    return Conditional(
        context, {tuple(row["given"]): row["counts"] for row in fields["rows"]}, fields["smoothing"]
    )


def _block_fields(block: Block) -> dict[str, Any]:
    nested = fold(block.fragment.nodes(), lambda name, arguments: (name, *arguments) if arguments else name)
    return {"pattern": nested, "weight": block.weight, "real": block.real}


def _block(fields: Mapping[str, Any], functions: Collection[str], roles: Collection[str]) -> Block:
    def nodes(part: Any) -> list[tuple[str, int]]:
        if not isinstance(part, str):
            function, first, *others = part
            check_choice("function", function, functions)
            return call(function, *map(nodes, [first, *others]))
        variable = placeholder(part)
        check_choice("role", variable[0] if variable else part, (*roles, HOLE))
        return [(part, 0)]

    fragment = Fragment.of(nodes(fields["pattern"]))
    if fragment is None or not fragment.arguments:
        raise InputError(f"the block {fields['pattern']!r} has no function")
    check_number("a block's weight", fields["weight"], 0, 1e12)
    check_flag("a block's `real`", fields["real"])
    return Block(fragment, fields["weight"], fields["real"])


def _names(names: Any) -> tuple[str, ...]:
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(f"{names!r:.60} is not a list of names")
    return tuple(names)
