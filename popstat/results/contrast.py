"""A finished contrast, as tidy tables and in words."""

from functools import cached_property

import pandas as pd

from popstat.evidence.differences import KEYS, differences
from popstat.evidence.verdicts import REAL, UNTESTABLE
from popstat.store import Folder
from popstat.words import counted, listed

KIND = "contrast"
RECORD = "contrast.json.gz"
TABLES = ("differences", "measures", "verdicts", "blocks", "generations")
PROGRESS, COUPLING, EDGES, BLOCK = "progress", "coupling", "edges", "block"  # the kinds of measure
NAMED = 4  # differences in a sentence, and blocks of a set-up
_PHRASES = {PROGRESS: "{}", COUPLING: "{} coupling", EDGES: "{} edges", BLOCK: "share with {}"}


class ContrastTables:
    """A contrast's results. Each of TABLES is a data frame here and a CSV file in the folder."""

    """Each of TABLES is a data frame here and a CSV file in the folder.

    Attributes:
        setups: Their names.
        measures: A row for each set-up, run and measure.
        verdicts: Each set-up's own verdicts on the relations.
        blocks: Each set-up's own real blocks.
        generations: Each set-up's own table of that name.
        notes: Sentences on what could not be compared.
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

    @cached_property
    def differences(self) -> pd.DataFrame:
        """For each measure and pair of set-ups: whether a difference is `real`."""
        return differences(self.measures)


def headline(contrast: ContrastTables) -> str:
    pairs = contrast.differences.groupby(["setup", "other"], sort=False)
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
    # The clearest of each kind comes before the second of any.
    turn = real.sort_values("p", kind="stable").groupby("kind").cumcount()
    named = [
        f"{_phrase(row.kind, row.measure)} ({row.value:.3g} against {row.other_value:.3g})"
        for row in real.loc[turn.sort_index().sort_values(kind="stable").index[:NAMED]].itertuples()
    ]
    more = [counted(len(real) - NAMED, "other measure")] if len(real) > NAMED else []
    return f"{one} and {other} differ in {listed([*named, *more])}."


def _phrase(kind: str, measure: str) -> str:
    return _PHRASES[kind].format(measure)


def side_by_side(contrast: ContrastTables) -> pd.DataFrame:
    """Each measure's mean in each set-up (the error's median), and the pairs that differ in it, as text."""
    rows = []
    for (kind, measure), tests in contrast.differences.groupby(KEYS, sort=False):
        centres = dict(zip([*tests.setup, *tests.other], [*tests.value, *tests.other_value], strict=True))
        cells = [f"{centres[name]:.3g}" if name in centres else "" for name in contrast.setups]
        found = [
            f"{row.setup} {'>' if row.value > row.other_value else '<' if row.value < row.other_value else 'and'} "
            f"{row.other} (p = {row.p:.2g})"
            for row in tests[tests.verdict == REAL].itertuples()
        ]
        rows.append([_phrase(kind, measure), *cells, "; ".join(found)])
    return pd.DataFrame(rows, columns=["measure", *contrast.setups, "real differences"])


def own_findings(contrast: ContrastTables) -> pd.DataFrame:
    """What each set-up's study found, as text."""
    rows = []
    for name, verdicts in contrast.verdicts.groupby("setup", sort=False):
        runs = contrast.generations.run[contrast.generations.setup == name].nunique()
        is_untested = (verdicts.verdict == UNTESTABLE).all()
        nothing = UNTESTABLE if is_untested else "none detected"
        relations = ", ".join(verdicts.relation[verdicts.verdict == REAL])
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
