"""A study in plain text: the verdicts, then what was studied and the networks' sizes."""

import pandas as pd

from popstat.evidence.causes import are_usual
from popstat.evidence.verdicts import LANGUAGE, REAL, UNTESTABLE
from popstat.results.ancestry import ancestry_sentences
from popstat.results.findings import description, findings
from popstat.results.study import StudyTables
from popstat.words import counted, scored

LEADING = ("relations", "blocks", "groups", "recurrence")  # the topics of the headline
LISTED_BLOCKS = 5


def headline(study: StudyTables) -> str:
    return " ".join(sentence for topic, sentence in findings(study) if topic in LEADING)


def details(study: StudyTables) -> str:
    """What follows the headline in a summary."""
    caveats = "\n".join(sentence for topic, sentence in findings(study) if topic not in LEADING)
    parts = [_verdict_table(study.verdicts), _block_table(study.blocks), caveats, _populations(study)]
    parts.append(ancestry_sentences(study))
    return "\n\n".join(filter(None, parts))


def _verdict_table(verdicts: pd.DataFrame) -> str:
    if are_usual(verdicts):
        return ""
    tested = verdicts[(verdicts.verdict != UNTESTABLE) & (verdicts.cause != LANGUAGE)]
    shown = tested.reindex(columns=["relation", "verdict", "evidence", "strength", "low", "high", "shuffled"])
    return _as_text(shown.dropna(axis="columns", how="all"))


def _block_table(blocks: pd.DataFrame) -> str:
    real = blocks[blocks.verdict == REAL].head(LISTED_BLOCKS)
    shown = real[["block", "evidence", "knockout", "effect", "low", "high", "runs"]]
    if (real.evidence == "experiment").all():  # the log's estimate did not decide, and may disagree
        shown = shown.drop(columns=["effect", "low", "high"])
    return _as_text(shown.dropna(axis="columns", how="all"))


def _as_text(table: pd.DataFrame) -> str:
    return "" if table.empty else table.to_string(index=False, float_format="{:z.3f}".format, na_rep="-")


def _populations(study: StudyTables) -> str:
    statistics, networks = study.generations, study.networks
    last = statistics.groupby("run").tail(1)
    subject = study.problem_name or "given populations"
    lines = [
        f"{subject}: {counted(study.runs, 'run')}, {counted(len(statistics), 'population')} of up to "
        f"{counted(statistics.programs.max(), 'program')}.",
    ]
    if last.best_error.notna().any():
        best = scored(last.best_error.median(), study.maximized)
        lines.append(f"Last generation: median best {best}, mean size {last.mean_size.mean():.1f}.")
    if study.repaired:
        lines.append(
            f"The sampler broke the types in {study.repaired:.1%} of its programs, which were repaired."
        )
    if (coverage := networks.coverage[networks["view"].isin(study.positional_views)].mean()) < 0.9995:
        lines.append(f"The {len(study.positions)} most occupied positions cover {coverage:.1%} of the nodes.")
    for note, count in networks.note[networks.note != ""].value_counts().items():
        lines.append(f"Empty networks: {count} ({note}).")
    return "\n".join([*lines, description(study), "", _edge_table(study.excess).to_string(index=False)])


def _edge_table(excess: pd.DataFrame) -> pd.DataFrame:
    totals = excess.query("measure == 'edges' and relation == 'all'")
    rows: dict[str, dict[str, str]] = {}
    for row in totals.itertuples():
        interval = f" ({max(row.low, 0):.1f} to {row.high:.1f})" if row.runs > 1 else ""
        cells = rows.setdefault(
            row.view, {"view": row.view, "edges per network": f"{row.mean:.1f}{interval}"}
        )
        if pd.notna(row.control):
            cells[row.control] = f"{row.mean - row.excess:.1f}"
    return pd.DataFrame(rows.values()).fillna("-")
