"""What each column of a problem's table holds: numbers, yes and no, categories, or nothing of use."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from evolve import InputError
from popstat.sources.cells import TRUTHS, Table, is_number
from popstat.sources.codings import BLANK, SWITCHES, Coding, category_key
from popstat.sources.reading import Reading

MAX_CATEGORIES = 50

_SHORT_WORDS = {"no", "on"}
_DATE = re.compile(
    r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|\d\d?:\d\d|\d{4}[-/](\d\d?|q\d)$"  # 2024-03-01, 9:30, 2024-03
    r"|\d\d?[- ][a-z]{3,9}[- ]\d|[a-z]{3,9}\.? \d\d?,? \d{4}"  # 1 mar 24, march 1, 2024
)
_DRESSED_NUMBER = re.compile(
    r"[-+(]?[$€£¥]?\s?-?\d[\d.,'\s]*\)?\s?([%$€£°]|°?[a-zµ/]{1,4})?"
)  # 12%, $1,200, 5 kg
_WITH_ERROR_BAR = re.compile(
    r"[-+\N{MINUS SIGN}]?[\d.,]+(e[-+]?\d+)?\s*((±|\+/?-)\s*[\d.,]+|\([\d.,]+\))", re.IGNORECASE
)  # 1.09 ± 0.03, 1.09(3)


def input_coding(table: Table, column: str, is_category: bool, reading: Reading) -> Coding | None:
    """How the column is read: as numbers, or as categories. Dates and labels are left out."""
    is_category |= table.cells[column].dtype == "category"
    try:
        values = table.numbers(column)
    except InputError:
        if not is_category and _meant_as_numbers(labels(table, column)):
            raise
    else:
        table.refuse_any(np.isinf(values), column, "the value is infinite")
        if not is_category or set(values[~np.isnan(values)]) <= {0, 1}:
            cells = table.cells[column]
            is_spelt = cells.dtype.kind not in "fiu" and any(
                str(cell).strip().lower() in TRUTHS for cell in set(cells.tolist())
            )
            reading.say("inputs", f"{column!r}{' (yes is 1, no is 0)' if is_spelt else ''}")
            if is_spelt and (is_category or not any(map(is_number, set(table.texts(column))))):
                return Coding(words={"no": 0.0, "yes": 1.0} | TRUTHS)
            if is_category:  # of 0 and 1, for which one input is enough
                return Coding(words={"0": 0.0, "1": 1.0} | TRUTHS, allows_blanks=bool(np.isnan(values).any()))
            return Coding(words=TRUTHS, is_open=True) if is_spelt else Coding.of_numbers(values)
    found = labels(table, column)
    categories = sorted(set(found.tolist()))
    kinds = [category for category in categories if category != BLANK]
    if (spelt := tuple(sorted(map(category_key, kinds)))) in SWITCHES:
        reading.say("inputs", f"{column!r} ({spelt[1]} is 1, {spelt[0]} is 0)")
        return Coding(words={spelt[0]: 0.0, spelt[1]: 1.0} | TRUTHS)
    if not is_category and any(_DATE.match(kind.lower()) for kind in kinds):
        reading.leave_out(f"the column {column!r} holds dates or times", "unused")
    elif not is_category and not 2 <= len(kinds) <= min(MAX_CATEGORIES, len(found) / 2):
        cause = "one value" if len(kinds) < 2 else f"{len(kinds):,} different texts, too many for categories"
        reading.leave_out(f"the column {column!r} holds {cause} (--categories overrides)", "unused")
    else:
        reading.say("inputs", f"{column!r} (1 or 0 for each of {len(kinds)} categories)")
        _tell_spellings(table, column, found, "inputs", reading)
        return Coding(tuple(categories))
    return None


def target_column(table: Table, column: str, classify: bool | None, reading: Reading) -> np.ndarray:
    """Floats, or texts if they can only be classes."""
    found = labels(table, column)
    table.refuse_any(found == "", column, "the target is blank; fill it in or delete the row")
    is_declared = classify is None and table.cells[column].dtype == "category"
    has_words = classify is not False and not all(map(is_number, set(found.tolist())))
    if is_declared or (has_words and (classify or not _meant_as_numbers(found))):
        _tell_spellings(table, column, found, "target", reading)
        return found
    advice = "; mend it, or give --task classification if the values are classes"
    if has_words and any(map(_WITH_ERROR_BAR.match, found.tolist())):
        advice = "; put the error bars in a column of their own, which `fit` takes as --error-bars"
    values = table.numbers(column, advice)
    table.refuse_any(~np.isfinite(values), column, "the target is infinite or blank")
    may_be_classes = len(np.unique(values)) <= 2 if classify is None else classify
    return _classes(found, values, column, reading) if may_be_classes else values


def _classes(found: np.ndarray, values: np.ndarray, column: str, reading: Reading) -> np.ndarray:
    """The values of labels that are numbers, or the labels themselves if floats cannot tell them apart."""
    spellings = defaultdict(list)
    for label, value in dict(zip(found.tolist(), values.tolist(), strict=True)).items():
        spellings[value].append(label)
    shared = {value: alike for value, alike in spellings.items() if len(alike) > 1}
    if any(abs(value) >= 2**53 for value in shared):
        return found
    for alike in shared.values():
        listed = ", ".join(map(repr, sorted(alike)))
        advice = "if they differ, put a letter before each"
        reading.doubts.append(f"in {column!r}, {listed} are the same number, and so one class; {advice}")
    return values


def class_values(classes: Sequence[str], table: Table, column: str) -> list[Any]:
    """The classes as numbers or truth values, if the table has them so. The label `01` stays a text."""
    is_text_in_frame = table.unit == "row" and isinstance(table.cells[column].iloc[0], str)
    try:
        values = [json.loads(label.lower().removeprefix("+")) for label in classes]
    except (ValueError, RecursionError):
        return list(map(str, classes))
    kinds = set(map(type, values))
    is_plain = (kinds == {bool} or kinds <= {int, float}) and len(set(values)) == len(values)
    return values if is_plain and not is_text_in_frame else list(map(str, classes))


def labels(table: Table, column: str) -> np.ndarray:
    """Each text as it is most often spelt, and `BLANK` for blanks."""
    texts = [text.strip() for text in table.texts(column)]
    counts = Counter(texts)
    is_switch = tuple(sorted(set(map(category_key, counts)) - {BLANK})) in SWITCHES  # as with Y, y, N and n
    codes = set() if is_switch else set(map(category_key, filter(_is_code, counts))) - _SHORT_WORDS
    keys = {text: category_key(text, category_key(text) in codes) for text, _ in counts.most_common()}
    spellings = {key: text for text, key in reversed(keys.items())} | {BLANK: BLANK}
    # An array of str would give every row the room of the longest text.
    return np.array([spellings[keys[text]] for text in texts], object)


def _is_code(text: str) -> bool:
    """Whether its case counts, as in the genotype Aa or the unit mWh. `red`, `Red` and `RED` are a word."""
    return len(text) <= 2 or (len(text) == 3 and text not in (text.lower(), text.title(), text.upper()))


def _tell_spellings(table: Table, column: str, found: np.ndarray, topic: str, reading: Reading) -> None:
    """Say which spellings were merged into the labels `found`, and warn of labels that differ only in case."""
    alike = defaultdict(set)
    for text, label in dict(zip(map(str.strip, table.texts(column)), found, strict=True)).items():
        alike[category_key(label)].add(label)
        if label not in (text, BLANK):
            reading.say(topic, f"{text!r} in {column!r} is read as {label!r}")
    for codes in filter(lambda codes: len(codes) > 1, alike.values()):
        listed = ", ".join(map(repr, sorted(codes)))
        advice = "if they are one, spell them alike"
        reading.doubts.append(f"in {column!r}, {listed} differ only in case and are kept apart; {advice}")


def _meant_as_numbers(found: np.ndarray) -> bool:
    texts = [text.lower() for text in found.tolist() if text]
    numbers = sum(
        is_number(text)
        or bool(_WITH_ERROR_BAR.match(text))
        or bool(_DRESSED_NUMBER.fullmatch(text) and not _DATE.match(text))
        for text in texts
    )
    return 2 * numbers >= len(texts)
