"""A finished contrast, as tidy tables and in words."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import pandas as pd

from popstat.evidence.differences import CURVE, CURVE_OF, ERRORS, KEYS, PROGRESS, differences
from popstat.evidence.standings import LEVEL
from popstat.evidence.verdicts import LANGUAGE, REAL, UNTESTABLE
from popstat.results.descriptions import problem_in_words
from popstat.results.plain_text import as_text, on_one_screen, wrapped
from popstat.results.winners import runs_needed
from popstat.store import Folder
from popstat.words import counted, listed, score_name

KIND = "contrast"
RECORD = "contrast.json.gz"
TABLES = ("differences", "measures", "verdicts", "blocks", "generations", "curves")
COUPLING, EDGES, BLOCK = "coupling", "edges", "block"  # the kinds of measure, besides PROGRESS and CURVE
NAMED = 4  # differences in a sentence, and blocks of a set-up
_PHRASES = {PROGRESS: "{}", CURVE: "{}", COUPLING: "{} coupling", EDGES: "{} edges", BLOCK: "share with {}"}
_EXPLANATIONS = {
    CURVE: "A curve is a measure through all the generations.",
    COUPLING: "A coupling measures how often a change to a node's relative, such as its parent, reverses which "
    "symbol is better at the node. Distant nodes count as 0.",
    EDGES: "An edge is a dependency between two nodes in the Bayesian network of a generation{view}. "
    "Common descent makes edges too.",
    BLOCK: "A block is a recurring piece of code, in which _ is any subtree. "
    "Its share is that of the programs that have it.",
}
_MEASURES = {
    "share of distinct behaviours": "Programs have the same behaviour if they give the same outputs.",
    "share of inactive code": "Inactive code can be cut from the best program at no cost in error.",
}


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
        settings: Each set-up's settings, as text. An earlier release stored none.
        about: Sentences on their problem and algorithm, if they share one of ours.
        view: The view whose edges are counted, if that is known.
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
        self.settings: dict[str, dict[str, str]] = record.get("settings", {})
        self.about: str = record.get("about", "")
        self.view: str | None = record.get("view")
        self.maximized: bool = record.get("maximized", False)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """For each measure and pair of set-ups: whether a difference is `real`."""
        return differences(self.measures, self.curves, self.primary)


def in_users_terms(contrast: ContrastTables, measure: str) -> str:
    """An error is called a fitness where more is better."""
    is_fitness = contrast.maximized and measure.removeprefix(CURVE_OF) in ERRORS
    return measure.replace("error", "fitness") if is_fitness else measure


def _shown(contrast: ContrastTables) -> pd.DataFrame:
    """The differences with each measure's `name` in words, and a maximised fitness as the user's own number."""
    table = contrast.differences
    names = [phrase(kind, in_users_terms(contrast, measure)) for kind, measure in table[KEYS].to_numpy()]
    is_fitness = table.measure.str.removeprefix(CURVE_OF).isin(ERRORS) & contrast.maximized
    values = {name: table[name].mask(is_fitness, 0 - table[name]) for name in ("value", "other_value")}
    return table.assign(name=names, **values)


def _settings(contrast: ContrastTables) -> pd.DataFrame:
    """A row for each set-up. Where the algorithms differ, the settings that only some have are left out."""
    table = pd.DataFrame.from_dict(contrast.settings, orient="index").reindex(contrast.setups)
    if "algorithm" in table and table.algorithm.nunique(dropna=False) > 1:
        table = table.loc[:, table.notna().all() | table.columns.isin(["problem", "algorithm"])]
    return table.fillna("not given")


def setups_table(contrast: ContrastTables) -> pd.DataFrame:
    """Each set-up's number of runs, and the settings in which it differs from another."""
    settings = _settings(contrast)
    runs = contrast.generations.groupby("setup").run.nunique()
    return settings.loc[:, settings.nunique() > 1].assign(runs=runs).rename_axis("set-up").reset_index()


def opening(contrast: ContrastTables) -> str:
    """What the set-ups share, and which settings differ."""
    settings = _settings(contrast)
    differing = list(settings.columns[settings.nunique() > 1])
    shared = settings.drop(columns=differing).iloc[0]
    text = f"These are {len(contrast.setups)} set-ups"
    if "algorithm" in shared:
        text += f" of {shared.algorithm}"
    if "problem" in shared:
        text += f" on {problem_in_words(shared.problem)}"
    if "population" in shared and "generations" in shared:
        text += f", with a population of {shared.population} for {shared.generations} generations"
    if differing:
        return f"{text}. They differ in their {listed(differing)}."
    return f"{text}. Their results record no setting that differs." if contrast.settings else f"{text}."


def headline(contrast: ContrastTables) -> str:
    pairs = _shown(contrast).groupby(["setup", "other"], sort=False)
    verdicts = set(contrast.differences.verdict)
    advice = (
        f"It takes {runs_needed(len(pairs), LEVEL)} runs of each set-up." if UNTESTABLE in verdicts else ""
    )
    if verdicts.isdisjoint([REAL, UNTESTABLE]):
        advice = "A small difference may need more runs to show."
    if len(pairs) > 1 and verdicts == {UNTESTABLE}:
        return f"Whether the set-ups differ cannot be tested, since they have too few runs. {advice}"
    if len(pairs) > 1 and verdicts.isdisjoint([REAL, UNTESTABLE]):
        least = contrast.differences.p.min()
        setups = listed(contrast.setups)
        return f"No difference was detected between {setups} (the least p is {least:.2g}). {advice}"
    sentences = [_pair_sentence(one, other, rows) for (one, other), rows in pairs]
    if len(sentences) > NAMED:
        differs = [(rows.verdict == REAL).any() for _, rows in pairs]
        count = f"{sum(differs)} of the {len(pairs)} pairs of set-ups show a real difference."
        sentences = [count, sentences[differs.index(any(differs))]]
    return " ".join([*sentences, advice]).strip()


def _pair_sentence(one: str, other: str, rows: pd.DataFrame) -> str:
    if (rows.verdict == UNTESTABLE).all():
        return f"Whether {one} and {other} differ cannot be tested: {rows.reason.iloc[0]}."
    real = rows[rows.verdict == REAL]
    if real.empty:
        lead = next(rows.sort_values(["primary", "p"], ascending=[False, True]).itertuples())
        which = "The primary measure is" if lead.primary else "The clearest gap is in"
        return f"No difference was detected between {one} and {other}. {which} {_with_values(lead)}."
    # A curve is named only if it shows what the runs' ends do not.
    real = real[~real.measure.isin(CURVE_OF + real.measure)]
    # After the primary measure, the clearest of each kind comes before the second of any.
    turn = real.sort_values("p", kind="stable").groupby("kind").cumcount().mask(real.primary, -1)
    first = real.loc[turn.sort_index().sort_values(kind="stable").index[:NAMED]]
    more = [counted(len(real) - NAMED, "other measure")] if len(real) > NAMED else []
    return f"{one} and {other} differ in {listed([*map(_with_values, first.itertuples()), *more])}."


def _with_values(row: Any) -> str:
    return f"{row.name} ({row.value:.3g} against {row.other_value:.3g}{_during(row)}, p = {row.p:.2g})"


def _during(row: Any) -> str:
    if row.kind != CURVE:
        return ""
    first, last = row.first_generation, row.last_generation
    return f" in generation {first}" if first == last else f" in generations {first} to {last}"


def phrase(kind: str, measure: str) -> str:
    return _PHRASES[kind].format(measure)


def side_by_side(contrast: ContrastTables, every: bool = True) -> pd.DataFrame:
    """Each measure's mean in each set-up (an error's median), and the pairs that differ in it, as text.

    A curve has no one value for a set-up, so it is listed only if it differs. Unless `every` measure is
    wanted, that also holds for all but the errors, the size and the shares of the last generation.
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
        if found or kind == PROGRESS or tests.primary.any() or (every and kind != CURVE):
            rows.append(
                [tests.name.iloc[0] + " (primary)" * bool(tests.primary.any()), *cells, "; ".join(found)]
            )
    table = pd.DataFrame(rows, columns=["measure", *contrast.setups, "real differences"])
    return table.loc[:, (table != "").any()]


def main_measures(contrast: ContrastTables) -> tuple[pd.DataFrame, str]:
    """The short form of `side_by_side`, with a caption that explains the rows that it has."""
    table, tested = side_by_side(contrast, every=False), contrast.differences
    medians = (
        f", but medians for the {score_name(contrast.maximized)}" if tested.measure.isin(ERRORS).any() else ""
    )
    caption = [
        f"Numbers are means over the runs{medians}. Errors, sizes and shares are those of the last generation."
    ]
    caption += [words for measure, words in _MEASURES.items() if measure in set(table.measure)]
    caption.append(explained(contrast, tested.kind[(tested.verdict == REAL) | tested.primary].unique()))
    others = len(side_by_side(contrast)) - len(table)
    if others and UNTESTABLE not in set(tested.verdict):
        caption.append(f"No difference was detected in {counted(others, 'further measure')}.")
    return table, " ".join(filter(None, caption))


def explained(contrast: ContrastTables, kinds: Iterable[str]) -> str:
    """What measures of these kinds are."""
    view = f", in the view {contrast.view}" if contrast.view else ""
    return " ".join(_EXPLANATIONS[kind].format(view=view) for kind in kinds if kind != PROGRESS)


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
    table, caption = main_measures(contrast)
    if "real differences" in table:  # which come first, since a long table is cut short
        table = table.sort_values("real differences", key=lambda found: found == "", kind="stable")
    return on_one_screen(
        [
            (0, f"{wrapped(opening(contrast))}\n{as_text(setups_table(contrast))}"),
            (3, wrapped(contrast.about)),
            (0, wrapped(headline(contrast), *contrast.notes)),
            (1, as_text(table)),
            (2, wrapped(caption)),
        ]
    )
