"""ECJ's population files and statistics files."""

import re
from dataclasses import dataclass, field

import numpy as np

from evolve import InputError
from popstat.sources.decisions.direction import settled
from popstat.sources.fitness import mean_errors
from popstat.sources.listing import Direction, Listing, grafted, parse_lines
from popstat.sources.reading import Reading

_TREE = re.compile(r"^[^\w\n]*Tree \d+:", re.MULTILINE | re.IGNORECASE)
_FIELD = re.compile(r"([A-Za-z][A-Za-z' ]*+)\d*:(.*)")
_CLOSING = re.compile(r"best individuals? of run|pareto front of", re.IGNORECASE)
_STYLES = {"digraph": "dot", "\\begin": "latex", "\\gpbox": "latex"}

# Ephemeral random constants. A lone number stays a constant, and any other kind is one symbol.
_VLADISLAVLEVA = {
    "VladERCA": "n^c",
    "VladERCB": "n+c",
    "VladERCC": "n*c",
}  # named as ECJ prints them for people
_CODED = re.compile(
    r"(\(?)([^\s()\[]*+)\[((?:[^\s|\]]*+\|)++)\]"
)  # ERC[d4602678819172646912|0.5|], ERC[i7|i5|]
_VECTOR = re.compile(r"(?<![^\s(])\[-?\d+(?:,-?\d+)+\]")  # the lawnmower's [7,5]
_WEIGHTED = re.compile(r"\(([^\s()]*?[-+*/^]|)-?\d+\.\d+(?:E-?\d+)?(?=\s)")  # (n*0.23 x)


@dataclass
class _Individual:
    """One of ECJ's individuals, as its file has it."""

    run: int
    generation: int
    fitness: str = ""
    trees: list[tuple[int, list[str]]] = field(default_factory=list)  # the first line's number, and the lines


def is_ecj(text: str) -> bool:
    return bool(_TREE.search(text, 0, 100_000))


def read_ecj(name: str, text: str, reading: Reading) -> Listing:
    """All subpopulations count as one population."""
    individuals = _individuals(name, text)
    trees = [tree for individual in individuals for tree in individual.trees]
    lines, texts = [line for line, _ in trees], [" ".join(lines).strip() for _, lines in trees]
    for start, style in _STYLES.items():
        if texts[0].startswith(start):
            raise InputError(
                f"{name} has trees in ECJ's {style} style; run ECJ with gp.tree.print-style=lisp"
            )
    texts = [_VECTOR.sub("ERC", _CODED.sub(_decoded, text)) if "[" in text else text for text in texts]
    is_c_style = any(text[:1] != "(" and re.search(r"[\s(]", text) for text in texts)
    if is_c_style:
        texts = [_c_as_lisp(text, f"{name}, line {line}") for text, line in zip(texts, lines, strict=True)]
    reading.say("format", "ECJ's, with trees in C style" if is_c_style else "ECJ's")
    programs = parse_lines(name, [_WEIGHTED.sub(_kind, text) for text in texts], lines, lisp=True)
    programs = grafted(programs, np.array([len(individual.trees) for individual in individuals]))
    runs, generations = np.array([(individual.run, individual.generation) for individual in individuals]).T
    listing = Listing(
        programs, generations if generations.min() >= 0 else None, runs.astype(str) if runs.any() else None
    )
    return _scored(listing, name, [individual.fitness for individual in individuals], reading)


def _individuals(name: str, text: str) -> list[_Individual]:
    """Without those that a statistics file repeats at its end."""
    individuals: list[_Individual] = []
    individual = None  # the one being read, unless it is a repeat
    run, generation, promised = 0, -1, 0
    is_repeat = wants_fitness = False
    tree: list[str] | None = None  # the lines so far of a tree that is not yet whole
    depth = 0
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip().rstrip(";,").strip('"')
        found = _FIELD.match(line)
        if not found and tree is not None and line and not line.startswith("#"):
            tree.append(line)
            depth += line.count("(") - line.count(")")
            tree = tree if depth > 0 else None
            continue
        key, value = (found[1].strip().lower(), found[2].strip()) if found else ("", "")
        try:
            if key == "evaluated":
                individual, wants_fitness = _Individual(run, generation), value[:1] in "Tt"
                individuals += [] if is_repeat else [individual]
            elif key == "fitness" and wants_fitness and individual:
                individual.fitness, wants_fitness = value, False  # SPEA2's second one is no objective
                _objectives(value)
            elif key == "tree":
                if individual is None:
                    raise ValueError
                tree, depth = [value], value.count("(") - value.count(")")
                individual.trees.append((number + (not value), tree))
            elif key == "generation":
                run += int(value) < generation  # several runs' files, joined
                generation, is_repeat = int(value), False
            elif key == "number of individuals":
                promised += int(value.strip("i|"))
            elif _CLOSING.match(line):
                is_repeat = bool(individuals)
        except ValueError:
            raise InputError(f"{name}, line {number}: {line[:60]!r} is not in ECJ's format") from None
        if key and (key != "tree" or (value and depth <= 0)):
            tree = None
    whole = sum(len(individual.trees) == len(individuals[0].trees) > 0 for individual in individuals)
    if whole != (expected := promised or len(individuals)):
        raise InputError(
            f"{name} is cut short or damaged: {whole:,} of its {expected:,} individuals are whole"
        )
    return individuals


def _decoded(erc: re.Match[str]) -> str:
    bracket, name, fields = erc[1], erc[2], erc[3].split("|")[:-1]
    is_one_number = (len(fields), fields[0][:1]) in ((2, "d"), (2, "f"), (1, "i"), (1, "l"))
    if is_one_number and not bracket:
        return fields[-1].lstrip("il")
    return bracket + _VLADISLAVLEVA.get(name, name or "ERC")


def _kind(function: re.Match[str]) -> str:
    return f"({function[1]}c" if function[1].strip("-") else "(ERC"


def _c_as_lisp(text: str, place: str) -> str:
    """ECJ writes `f(a, b)` or `(a f b)`. A name may hold any mark, as `1/` and `if-food-ahead` do."""
    calls: list[tuple[str, list[list[str]]]] = [
        ("", [[]])
    ]  # each open bracket's name, and its arguments' words

    def joined(words: list[str]) -> str:
        if len(words) not in (1, 3):
            raise InputError(
                f"{place}: the tree is incomplete, if read in ECJ's C style; try gp.tree.print-style=lisp"
            )
        return words[0] if len(words) == 1 else f"({words[1]} {words[0]} {words[2]})"

    for token in re.findall(r"[^\s(),]*\(|[),]|[^\s(),]+", text.replace("()", "")):
        if token.endswith("("):
            calls.append((token[:-1], [[]]))
        elif token == ",":
            calls[-1][1].append([])
        elif token == ")" and len(calls) > 1:
            name, arguments = calls.pop()
            inside = " ".join(map(joined, arguments))
            calls[-1][1][-1].append(f"({name} {inside})" if name else inside)
        else:
            calls[-1][1][-1].append(token)
    return joined(calls[0][1][0] if len(calls) == len(calls[0][1]) == 1 else [])


def _scored(listing: Listing, name: str, fitnesses: list[str], reading: Reading) -> Listing:
    example = next(filter(None, fitnesses), None)
    if example is None or reading.hints.fitness_column == "none":
        return listing
    rule = reading.error_rule(name, len(_objectives(example)))
    rows = [_objectives(text) if text else [np.nan] * rule.values for text in fitnesses]
    if any(len(row) != rule.values for row in rows):
        raise InputError(f"{name} has fitnesses with different numbers of values")
    values = mean_errors(np.array(rows)[:, rule.counted])
    if example.startswith(("i", "[")):
        return listing.scored(values, settled(None, "", reading), Direction.USUALLY_LESS)
    is_koza = "=" in example or example.count("|") > 2
    if is_koza and reading.hints.maximize:
        raise InputError(
            f"{name} has Koza's standardised fitness, which is always minimised; drop --maximize"
        )
    why = "as it is Koza's standardised fitness" if is_koza else "as it is ECJ's simple fitness"
    return listing.scored(values, settled(not is_koza, why, reading))


def _objectives(fitness: str) -> list[float]:
    """Koza's fitness gives its first number, the standardised one."""
    if "|" in fitness:
        found = re.findall(r"[df]-?\d+\|([^|]*)\|", fitness)
    else:
        found = [word.rpartition("=")[2] for word in fitness.strip("[").partition("]")[0].split()]
    if not found:
        raise ValueError(fitness)
    return [
        float(text.replace(",", ".")) for text in (found if fitness.startswith(("i", "[")) else found[:1])
    ]
