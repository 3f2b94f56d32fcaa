"""A study's tables for reading: numbers as text, intervals in brackets, and a few of them as sentences."""

from typing import Any

import numpy as np
import pandas as pd

from evolve.prior.conditional import PORTABLE
from popstat.evidence.blocks import real_first
from popstat.evidence.verdicts import NOT_DETECTED, REAL, UNTESTABLE
from popstat.profile.training import ENOUGH_SOLVED
from popstat.results.study import StudyTables
from popstat.results.typeset import interval
from popstat.words import counted, listed


def explained(study: StudyTables) -> str:
    """How many of the edges the controls have too, in the paper's view if the study has it."""
    view = study.views[0]
    totals = study.excess.query("view == @view and measure == 'edges' and relation == 'all'")
    averaged = ", leaving out each run's first generation" * (len(study.generations) > study.runs)
    if totals.empty or not (edges := totals["mean"].iloc[0]):
        return f"The networks of the view {view} have no edges{averaged}."
    causes = {
        "shuffle": "Tree shape alone gives",
        "random": "The operators, without selection, give",
        "hash": "Common descent, under selection on a meaningless error, gives",
    }
    shares = [
        f"{causes[row.control]} {1 - row.excess / edges:.0%} as many."
        for row in totals.dropna(subset="control").itertuples()
    ]
    return " ".join([f"A network of the view {view} has {edges:.1f} edges on average{averaged}.", *shares])


def network_limits(study: StudyTables) -> str:
    """What the networks leave out."""
    networks, sentences = study.networks, []
    if (coverage := networks.coverage[networks["view"].isin(study.positional_views)].mean()) < 0.9995:
        sentences.append(
            f"The {len(study.positions)} most occupied positions cover {coverage:.1%} of the nodes."
        )
    for note, count in networks.note[networks.note != ""].value_counts().items():
        sentences.append(
            f"No edges could be learned for {count:,} of the {len(networks):,} networks: {note}."
        )
    return " ".join(sentences)


def starred(study: StudyTables, views: list[str]) -> str:
    """What the stars of the figure `findings` do not show, from its table."""
    rows = study.excess.query("view in @views and measure == 'edges' and relation != 'all'").dropna(
        subset="control"
    )
    has_star = rows.exceeds.astype(bool).groupby([rows["view"], rows.relation], sort=False).all()
    stars = list(has_star.index[has_star].get_level_values("relation").unique())
    real = study.verdicts.relation[study.verdicts.verdict == REAL].tolist()
    undetected = set(study.verdicts.relation[study.verdicts.verdict == NOT_DETECTED])
    claims = {
        "No interaction was detected for {}, despite the star.": [
            name for name in stars if name in undetected
        ],
        "There is no star for {}, although those nodes interact.": [
            name for name in real if name not in stars
        ],
    }
    return " ".join(claim.format(listed(names)) for claim, names in claims.items() if names)


def profile_source(study: StudyTables) -> str:
    """Which network the profile has, since it need not be the one without descent."""
    grounds, prior = study.profile.grounds, study.profile.prior
    if grounds is None or prior is None:
        return (
            "This one has no network, since there were no good programs to learn from, or an early release made it. "
            "Its settings come from counts in the populations, descent included."
        )
    if grounds.structure == "independent":
        same = "Its network has the edges of the one without descent, in the view local."
        portable = [fact for fact in prior.symbols.context if fact in PORTABLE]
        if not portable:
            return same
        instead = ", which takes the place of any edge from depth" if "headroom" in portable else ""
        return f"{same} It also has {listed(sorted(portable, reverse=True))}{instead}."
    context = prior.symbols.context  # an earlier release's `profile.context` may be its real relations
    source = "the runs' best programs"
    if grounds.solved >= ENOUGH_SOLVED:
        source = f"solutions, since {grounds.solved} runs solved the problem"
    return (
        f"Its network was learned from {source}. So it may differ from the one without descent. "
        f"In it, a node's symbol depends on {listed(context) if context else 'nothing'}."
    )


def brief_verdicts(study: StudyTables) -> pd.DataFrame:
    shuffled = study.verdicts.reindex(columns=["shuffled"]).shuffled
    table = pd.DataFrame(
        {
            "relation": row.relation,
            "verdict": row.verdict,
            "cause": row.cause if row.verdict == REAL else "",
            "strength": _estimate(row.strength, row.low, row.high),
            "shuffled": "" if pd.isna(shuffled[row.Index]) else f"{shuffled[row.Index]:z.3f}",
            "evidence": row.evidence,
        }
        for row in study.verdicts.itertuples()
    )
    return table.drop(columns=[name for name in ("cause", "shuffled") if (table[name] == "").all()])


def brief_blocks(study: StudyTables) -> pd.DataFrame:
    """The real ones first, and without the columns that are blank for all."""
    table = pd.DataFrame(
        {
            "block": row.block,
            "verdict": row.verdict,
            "effect": _estimate(row.effect, row.low, row.high),
            "knock-out": "" if np.isnan(row.knockout) else f"{row.knockout:z.0%}",
            "q": "" if np.isnan(row.q) else f"{row.q:.2g}",
            "runs": row.runs,
            "first share": f"{row.first_share:.0%}",
            "last share": f"{row.last_share:.0%}",
            "evidence": row.evidence,
            "why": row.reason,
        }
        for row in real_first(study.blocks).itertuples()
    )
    if len(table) and (table.why != "").all():  # the reasons name the evidence, and need the room
        table = table.drop(columns=["first share", "last share", "evidence"])
    return table.loc[:, (table != "").any()]


def brief_groups(study: StudyTables) -> pd.DataFrame:
    return study.groups.groupby("group").symbol.agg(" ".join).reset_index(name="symbols")


def block_facts(study: StudyTables) -> list[dict[str, Any]]:
    """Each block's `text`, its row in `sentences`, and an `example` of a program that has it."""
    facts = []
    for row in real_first(study.blocks).itertuples():
        sentences = [
            _block_verdict(row),
            f"It is in {row.first_share:.0%} of the programs at first, and {row.last_share:.0%} at last. "
            f"It lasts to the end of {counted(row.runs, 'run')}.",
        ]
        if effect := _estimate(row.effect, row.low, row.high):
            sentences.insert(1, f"Effect: {effect}. A positive effect means that the block helps.")
        if not np.isnan(row.knockout):
            sentences.insert(1, f"Breaking it hurt in a net {row.knockout:z.0%} of the trials.")
        if spellings := getattr(row, "spellings", ""):  # earlier releases merged none
            sentences.append(f"The shares also count {spellings}.")
        facts.append({"text": row.block, "sentences": sentences, "example": row.example})
    return facts


def _block_verdict(row: Any) -> str:
    if row.verdict == UNTESTABLE:
        return f"Not tested: {row.reason}."
    return f"Verdict: {row.verdict}, by {row.evidence}{f', since {row.reason}' if row.reason else ''}."


def _estimate(value: float, low: float, high: float) -> str:
    return "" if np.isnan(value) else interval(value, low, high, "z.3f")
