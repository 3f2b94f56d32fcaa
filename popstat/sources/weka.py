"""Weka's ARFF files. Each line is first put in the narrower form that the library reads."""

import re

import arff
import pandas as pd

from evolve.errors import InputError
from popstat.sources.cells import Table, distinct

_QUOTED = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_VALUE = re.compile(rf"{_QUOTED}|[^\s,]+")
_SPACED_VALUE = re.compile(rf"{_QUOTED}|[^\s,](?:[^,\t]*[^\s,])?")
_COMMENT = re.compile(rf"""({_QUOTED})|(?<![^\s}}'"])%.*""")  # the % of an unquoted 5% starts none
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_PLAIN_TYPE = re.compile(r"(numeric|real|integer|date|string)\b", re.IGNORECASE)
_CAUSES = {  # the library's own messages fail on a line that holds a %
    arff.BadDataFormat: "the row does not have one value for each attribute",
    arff.BadNominalValue: "a value is not among those that its attribute declares",
    arff.BadAttributeType: "the type is none of numeric, real, integer, string, date and {a, b}",
}


def is_arff(text: str) -> bool:
    return bool(re.search(r"^[ \t]*@attribute\s", text[:100_000], re.IGNORECASE | re.MULTILINE))


def read_arff(name: str, text: str) -> Table:
    """Nominal attributes become categories. All others stay text, since the library would cut 1.9 to an integer."""
    names, lines = [], []
    for line in text.split("\n"):
        line = (_COMMENT.sub(r"\1", line) if "%" in line else line).strip()
        if attribute := _ATTRIBUTE.match(line):
            names.append(attribute[1].strip("'\"").strip())
            lines.append(f"@attribute a{len(names)} {_type(attribute[2])}")
        elif line.lower().startswith("@relation"):
            lines.append("@relation unnamed")
        else:
            lines.append(line if line.startswith("{") else _with_commas(line, len(names)))
    try:
        content = arff.load(lines)
    except arff.ArffException as error:
        cause = _CAUSES.get(type(error), "it is out of place or broken")
        raise InputError(f"{name} is not valid ARFF at line {error.line}: {cause}") from None
    except ValueError as error:
        raise InputError(f"{name} is not valid ARFF: {error}") from None
    rows = content["data"]
    frame = pd.DataFrame(rows, range(1, len(rows) + 1), distinct(names, name), dtype=object)
    kinds = zip(frame, content["attributes"], strict=True)
    nominal = {column: "category" for column, (_, kind) in kinds if isinstance(kind, list)}
    return Table(name, frame.astype(nominal), "row")


def _type(declared: str) -> str:
    """Without any range or format."""
    if declared.startswith("{") and declared.endswith("}"):
        values = _between_commas(declared[1:-1])
        return "{" + ",".join(values if len(values) > 1 else _VALUE.findall(declared[1:-1])) + "}"
    return "string" if _PLAIN_TYPE.match(declared) else declared


def _with_commas(line: str, width: int) -> str:
    """Tabs and spaces separate values too. An empty value between commas is missing, and keeps its place."""
    if line.startswith(",") or line.endswith(",") or re.search(r",\s*,", line):
        return line
    values = _between_commas(line)
    return ",".join(values if len(values) == width > 1 else _VALUE.findall(line))


def _between_commas(text: str) -> list[str]:
    """With quotation marks around a value such as `dark red`."""
    values = _SPACED_VALUE.findall(text)
    return [repr(value) if " " in value and value[0] not in "'\"" else value for value in values]
