"""A finished contrast, as tidy tables and in words."""

from functools import cached_property
from typing import Any

import pandas as pd

from popstat.evidence.differences import CURVE, CURVE_OF, ERRORS, KEYS, PROGRESS, differences
from popstat.evidence.verdicts import LANGUAGE, REAL, UNTESTABLE
from popstat.store import Folder
from popstat.words import counted, listed

KIND = "contrast"
RECORD = "contrast.json.gz"
TABLES = ("differences", "measures", "verdicts", "blocks", "generations", "curves")
COUPLING, EDGES, BLOCK = "coupling", "edges", "block"  # the kinds of measure, besides PROGRESS and CURVE
NAMED = 4  # differences in a sentence, and blocks of a set-up
_PHRASES = {PROGRESS: "{}", CURVE: "{}", COUPLING: "{} coupling", EDGES: "{} edges", BLOCK: "share with {}"}


class ContrastTables:
    """A contrast's results. Each of TABLES is a data frame here and a CSV file in the folder.

    Attributes:
        setups: Their names.
        measures: A row for each set-up, run and measure.
        verdicts: Each set-up's own verdicts on the relations.
        blocks: Each set-up's own real blocks.
        generations: Each set-up's own table of that name.
        curves: Each set-up's own table `measures`, by run and generation. An earlier release stored none.
        notes: Sentences on what could not be compared.
        primary: The kind and the name of the measure that is not corrected with the rest, or None.
        maximized: Whether the errors are minus a fitness. Words and figures then show that fitness.
    """

    def __init__(self, folder: Folder) -> None:
        record = folder.read_record(RECORD)
        self.folder = folder
        self.setups: list[str] = folder.manifest["settings"]["setups"]
        self.measures = pd.DataFrame(record["measures"])
        self.verdicts = pd.DataFrame(record["verdicts"])
        self.blocks = pd.DataFrame(record["blocks"])
        self.generations = pd.DataFrame(record["generations"])
        self.notes: list[str] = record["notes"]
        self.curves = pd.DataFrame(record.get("curves", {"setup": [], "run": [], "generation": []}))
        self.primary: list[str] | None = record.get("primary")
        self.maximized: bool = record.get("maximized", False)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """For each measure and pair of set-ups: whether a difference is `real`."""
        return differences(self.measures, self.curves, self.primary)


def _shown(contrast: ContrastTables) -> pd.DataFrame:
    """The differences with each measure's `name` in words, and a maximised fitness as the user's own number."""
    table = contrast.differences
    table = table.assign(name=[phrase(*key) for key in table[KEYS].to_numpy()])
    is_fitness = table.measure.str.removeprefix(CURVE_OF).isin(ERRORS) & contrast.maximized
    values = {name: table[name].mask(is_fitness, 0 - table[name]) for name in ("value", "other_value")}
    return table.assign(
        name=table.name.mask(is_fitness, table.name.str.replace("error", "fitness")), **values
    )


def headline(contrast: ContrastTables) -> str:
    pairs = _shown(contrast).groupby(["setup", "other"], sort=False)
    if len(pairs) > 1 and set(contrast.differences.verdict).isdisjoint([REAL, UNTESTABLE]):
        return f"No difference was detected between {listed(contrast.setups)}."
    sentences = [_pair_sentence(one, other, rows) for (one, other), rows in pairs]
    if len(sentences) <= NAMED:
        return " ".join(sentences)
    differing = pairs.verdict.agg(lambda verdicts: (verdicts == REAL).any()).sum()
    return f"{differing} of the {len(pairs)} pairs of set-ups show a real difference. {sentences[0]}"


def _pair_sentence(one: str, other: str, rows: pd.DataFrame) -> str:
    if (rows.verdict == UNTESTABLE).all():
        return f"Whether {one} and {other} differ cannot be tested: {rows.reason.iloc[0]}."
    real = rows[rows.verdict == REAL]
    if real.empty:
        return f"No difference was detected between {one} and {other}."
    # A curve is named only if it shows what the runs' ends do not.
    real = real[~real.measure.isin(CURVE_OF + real.measure)]
    # After the primary measure, the clearest of each kind comes before the second of any.
    turn = real.sort_values("p", kind="stable").groupby("kind").cumcount().mask(real.primary, -1)
    named = [
        f"{row.name} ({row.value:.3g} against {row.other_value:.3g}{_during(row)})"
        for row in real.loc[turn.sort_index().sort_values(kind="stable").index[:NAMED]].itertuples()
    ]
    more = [counted(len(real) - NAMED, "other measure")] if len(real) > NAMED else []
    return f"{one} and {other} differ in {listed([*named, *more])}."


def _during(row: Any) -> str:
    if row.kind != CURVE:
        return ""
    first, last = row.first_generation, row.last_generation
    return f" in generation {first}" if first == last else f" in generations {first} to {last}"


def phrase(kind: str, measure: str) -> str:
    return _PHRASES[kind].format(measure)


def side_by_side(contrast: ContrastTables) -> pd.DataFrame:
    """Each measure's mean in each set-up (an error's median), and the pairs that differ in it, as text.

    A curve has no one value for a set-up, so it is listed only if it differs.
    """
    rows = []
    for (kind, _), tests in _shown(contrast).groupby(KEYS, sort=False):
        centres = dict(zip([*tests.setup, *tests.other], [*tests.value, *tests.other_value], strict=True))
        cells = [
            f"{centres[name]:.3g}" if name in centres and kind != CURVE else "" for name in contrast.setups
        ]
        found = [
            f"{row.setup} {'>' if row.value > row.other_value else '<' if row.value < row.other_value else 'and'} "
            f"{row.other}{_during(row)} (p = {row.p:.2g})"
            for row in tests[tests.verdict == REAL].itertuples()
        ]
        if found or kind != CURVE:
            rows.append(
                [tests.name.iloc[0] + " (primary)" * bool(tests.primary.any()), *cells, "; ".join(found)]
            )
    return pd.DataFrame(rows, columns=["measure", *contrast.setups, "real differences"])


def own_findings(contrast: ContrastTables) -> pd.DataFrame:
    """What each set-up's study found, as text."""
    rows = []
    for name, verdicts in contrast.verdicts.groupby("setup", sort=False):
        runs = contrast.generations.run[contrast.generations.setup == name].nunique()
        is_untested = (verdicts.verdict == UNTESTABLE).all()
        nothing = UNTESTABLE if is_untested else "none detected"
        real = verdicts[verdicts.verdict == REAL].reindex(columns=["relation", "cause"])
        relations = ", ".join(real.relation.where(real.cause != LANGUAGE, real.relation + " (language)"))
        blocks = ", ".join(contrast.blocks.block[contrast.blocks.setup == name].head(NAMED))
        rows.append([name, runs, relations or nothing, blocks or ("-" if is_untested else nothing)])
    return pd.DataFrame(rows, columns=["set-up", "runs", "real relations", "first real blocks"])


def summary(contrast: ContrastTables) -> str:
    tables = map(_as_text, (side_by_side(contrast), own_findings(contrast)))
    return "\n\n".join(["\n".join([headline(contrast), *contrast.notes]), *tables])


def _as_text(table: pd.DataFrame) -> str:
    """Set to the left, as the last column's cells differ too much in length for pandas's way."""
    rows = [list(table.columns), *table.astype(str).to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
