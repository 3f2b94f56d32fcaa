"""A study's findings in words. Only verdicts speak of the problem, and only as far as their cause allows."""

import pandas as pd

from evolve.programs.relatives import CONTEXT
from popstat.evidence.causes import are_usual, leading
from popstat.evidence.experiments import NOISY_REPEATS, SHARE_FOR_BLOCKS, USUAL_FOR_RELATIONS
from popstat.evidence.independent import EVALUATIONS, FIRST_GENERATIONS, LEAST, SEARCHES, SHARE_FOR_SEARCHES
from popstat.evidence.verdicts import LANGUAGE, NOT_DETECTED, REAL, TARGET, UNKNOWN, UNTESTABLE
from popstat.profile.words import checked
from popstat.results.study import StudyTables
from popstat.store.layout import DATA
from popstat.words import counted, listed

RUGGED = 0.05  # a baseline worth a mention
NAMED_BLOCKS = 3
NAMED_GROUPS = 8
NAMED_SYMBOLS = 12  # of a group


def findings(study: StudyTables) -> list[tuple[str, str]]:
    """Topics and their sentences, the most important first. A topic with nothing to say is left out."""
    sentences = {
        "relations": _relations(study.verdicts),
        "blocks": _blocks(study),
        "groups": _groups(study.groups),
        "dependencies": _dependencies(study),
        "descent": _descent(study),
        "progress": _little_progress(study.diagnosis),
        "error": study.error_note,
        "untested": f"{_predicted(study.verdicts)} {_untested(study)}".strip(),
        "recurrence": _recurrence(study),
        "cost": f"{_cost(study)} {_small_budget(study)}".strip(),
    }
    if are_usual(study.verdicts):  # then they say less than the blocks
        sentences = {"blocks": sentences["blocks"]} | sentences
    return [(topic, sentence) for topic, sentence in sentences.items() if sentence]


def _little_progress(diagnosis: pd.DataFrame) -> str:
    if not diagnosis.finding.isin(["constant", "no-progress"]).any():
        return ""
    return "The search made little progress, so these populations may say little about good solutions."


def _relations(verdicts: pd.DataFrame) -> str:
    if (verdicts.verdict == UNTESTABLE).all():
        return f"Which parts the problem couples cannot be tested: {'; '.join(verdicts.reason.unique())}."
    real = verdicts[verdicts.verdict == REAL].sort_values("strength", ascending=False)
    if real.empty:
        evidence = verdicts.evidence[verdicts.verdict == NOT_DETECTED].unique()
        sentence = f"No relation between nodes was detected by {' or '.join(evidence)}"
        if untested := (verdicts.verdict == UNTESTABLE).sum():
            sentence += f", but {untested} of the {len(verdicts)} cannot be tested"
        if (baseline := verdicts.baseline.mean()) >= RUGGED:
            sentence += f". Even distant nodes reverse {baseline:.0%} of each other's choices"
        return f"{sentence}."
    leads = leading(verdicts)[real.index]
    sentences = []
    if len(rows := real[real.cause == TARGET]):
        sentences.append(f"The target couples {_these_relations(rows)}, more than shuffled targets do.")
    if len(rows := real[leads & (real.cause == UNKNOWN)]):
        sentences.append(
            f"The problem couples {_these_relations(rows)}. Nearby nodes interact in almost any language, "
            "but this stands out from that pattern. The cause is unknown, since no targets were shuffled."
        )
    nearby = "Other nearby" if sentences else "Nearby"
    if len(rows := real[real.cause == LANGUAGE]):
        sentences.append(
            f"{nearby} nodes interact ({listed(rows.relation)}), but not clearly more than with shuffled targets, "
            "so that is put down to the language."
        )
    if len(rows := real[~leads & (real.cause == UNKNOWN)]):
        sentences.append(
            f"{nearby} nodes interact ({listed(rows.relation)}, by {listed(rows.evidence.unique())}), "
            "as they do in almost any language, so the cause is unknown."
        )
    return " ".join(sentences)


def _these_relations(real: pd.DataFrame) -> str:
    clauses = [
        f"{listed(rows.relation)} (by {evidence}{', strongest first' if len(rows) > 1 else ''})"
        for evidence, rows in real.groupby("evidence")
    ]
    return f"{'this relation' if len(real) == 1 else 'these relations'}: {'; '.join(clauses)}"


def _blocks(study: StudyTables) -> str:
    if reason := study.testing["blocks_reason"]:
        return f"Building blocks cannot be tested: {reason}."
    # With a few held-out cases the test fails even for an exact solution, which the sentence would contradict.
    if study.testing.get("signal") is False and study.solution is None:
        return "No building block was detected: programs do not clearly fit the targets better than shuffled ones."
    real = study.blocks[study.blocks.verdict == REAL]
    if real.empty:
        return "No building block was detected."
    subject = "this block" if len(real) == 1 else "these blocks"
    names = listed(_shortened(real.block.tolist(), NAMED_BLOCKS))
    if (real.cause == TARGET).all():
        return f"The target rewards {subject}: {names}."
    return (
        f"Programs do better with {subject}: {names}. Some blocks help on any target, and it takes experiments "
        "on a problem with targets, such as a table, to tell which."
    )


def _shortened(words: list[str], most: int) -> list[str]:
    return [*words[:most], f"{len(words) - most} more"] if len(words) > most else words


def _groups(groups: pd.DataFrame) -> str:
    members = [_shortened(rows.symbol.tolist(), NAMED_SYMBOLS) for _, rows in groups.groupby("group")]
    if not members:
        return ""
    named = _shortened([f"{{{', '.join(symbols)}}}" for symbols in members], NAMED_GROUPS)
    return f"Symbols interact wherever they stand, in {counted(len(members), 'group')}: {listed(named)}."


def _dependencies(study: StudyTables) -> str:
    sample, edges = study.independent, study.local_edges
    if not sample.are_enough:
        return f"The network without descent is empty, since {_too_few(study)}."
    among = f"Among {len(sample.programs):,} selected programs that share no ancestor (from {sample.source})"
    if not study.settings["max_parents"]:
        return f"{among}, no dependency was looked for, since `max_parents` is 0."
    parents = [f"{edge.relation} ({edge.bits:.2g} bits)" for edge in edges.itertuples()]
    found = f"depends on {listed(parents)}" if parents else "was not found to depend on any relative"
    real = study.verdicts.relation[study.verdicts.verdict == REAL].tolist()
    remark = checked(edges.relation.tolist(), real)
    if are_usual(study.verdicts):
        remark = "The language alone can cause that." if parents else ""
    return f"{among}, a node's symbol {found}. {remark}".strip()


def _descent(study: StudyTables) -> str:
    """Which of the generations' edges the networks without descent lack, in the paper's view if the study has it."""
    view, sample = study.views[0], study.independent
    rows = study.excess.query("view == @view and measure == 'edges' and mean > 0")
    edges = rows.drop_duplicates("relation").set_index("relation")["mean"]
    if edges.empty:
        return ""
    if not sample.are_enough:
        return "Without it, this study cannot say which edges of the generations' networks are descent."
    # Farther ancestors get no verdict, and the independent programs are seldom tall enough to have them.
    judged = [name for name in edges.index if name in (*CONTEXT, "other")]
    kept = [name for name in judged if name in set(study.dependency_edges.relation)]
    real = set(study.verdicts.relation[study.verdicts.verdict == REAL])
    missed = [name for name in judged if name not in kept and name in real]
    lost = [name for name in judged if name not in kept and name not in real]
    anywhere = [name for name in kept if name in set(study.local_edges.relation)]
    sentences = [f"Edges of {listed(anywhere)} also occur without descent."] if anywhere else []
    if positional := [name for name in kept if name not in anywhere]:
        sentences.append(
            f"Edges of {listed(positional)} occur without descent too, but only in the view labels, "
            "where one relation can stand in for another."
        )
    if missed:
        is_notable = study.verdicts.relation[leading(study.verdicts)].isin(missed).any()
        sentences.append(
            f"Edges of {listed(missed)} occur only in the generations' networks, but the verdict there is real, "
            f"so they may come from the {'problem' if is_notable else 'language'}."
        )
    if lost:
        sentences.append(
            f"Edges of {listed(lost)} occur only in the generations' networks, where they are "
            f"{edges[lost].sum() / edges['all']:.0%} of the edges in the view {view}. "
            f"{_causes(study, has_missed=bool(missed))}"
        )
    return " ".join(sentences)


def _causes(study: StudyTables, has_missed: bool) -> str:
    """Of edges that the independent programs lack, in relations that no verdict found real."""
    sample = study.independent
    shape = "tree shape and types" if sample.programs.language.is_typed else "tree shape"
    causes = f"As far as this study can tell, they come from descent, the operators or {shape}."
    if len(study.groups) or study.verdicts.baseline.mean() >= RUGGED:
        causes = "They may be descent, but even distant nodes interact here, so they may also come from that."
    elif has_missed:
        causes = "They may be descent, but this sample misses real relations, so it may miss these too."
    missed = "a weak dependency" if sample.source == SEARCHES else "even a strong dependency"
    return f"{causes} Programs from {sample.source} can fail to show {missed}."


def _too_few(study: StudyTables) -> str:
    """Why, and what would give more."""
    count, needed = len(study.independent.programs), LEAST[FIRST_GENERATIONS]
    least = round(LEAST[SEARCHES] * EVALUATIONS / SHARE_FOR_SEARCHES)
    if study.testing["budget"] >= least:  # the searches failed, or an earlier release made none
        searching = ""
    elif study.problem_name or study.testing["budget"]:
        searching = f", or allow `experiments` of at least {least:,}"
    else:
        searching = f", or give the problem, with `experiments` of at least {least:,}"
    if study.generations.best_error.isna().all():
        return f"the programs have no errors to be selected by. To get some, log the errors{searching}"
    if not count:
        return (
            "no run's first generation can be used: its programs already share subtrees, as in a log that begins "
            f"mid-run, or none has a finite error. For a network, log each run from its random start{searching}"
        )
    return (
        f"too few selected programs share no ancestor ({count:,}, where it takes {needed:,}). They are the best "
        "tenth of each run's random first generation. To get more, use more runs or a larger population"
        f"{searching}"
    )


def _predicted(verdicts: pd.DataFrame) -> str:
    """Where the problem was at hand, and yet the log had to decide."""
    predicted = verdicts[(verdicts.verdict != UNTESTABLE) & (verdicts.reason != "")]
    clauses = [
        f"{listed(rows.relation)} ({reason})" for reason, rows in predicted.groupby("reason", sort=False)
    ]
    return f"Prediction decided where experiments could not: {'; '.join(clauses)}." if clauses else ""


def _untested(study: StudyTables) -> str:
    untested = study.verdicts[study.verdicts.verdict == UNTESTABLE]
    subjects: dict[str, list[str]] = {}
    if len(untested) < len(study.verdicts):  # otherwise the first sentence has said so
        subjects = {reason: rows.relation.tolist() for reason, rows in untested.groupby("reason", sort=False)}
    if reason := study.testing["groups_reason"]:
        subjects.setdefault(reason, []).append("groups of symbols")
    clauses = [f"{listed(names)} ({reason})" for reason, names in subjects.items()]
    return f"Cannot be tested: {'; '.join(clauses)}." if clauses else ""


def _recurrence(study: StudyTables) -> str:
    """What recurs is worth a sentence only where nothing better can be had."""
    if (study.verdicts.verdict != UNTESTABLE).any():
        return ""
    table = study.recurrence
    found = table[(table.source == DATA) & table.recurs.astype(bool)]
    clauses = []
    if len(found):
        clauses.append(f"pair the same symbols ({listed(found.relative)}), such as {found.pairs.iloc[0]}")
    if len(recurring := study.blocks.block[study.blocks.evidence == "recurrence"]) and study.runs > 1:
        clauses.append(f"share blocks such as {listed(recurring[:NAMED_BLOCKS])}")
    if not clauses:
        return ""
    return f"The runs {', and '.join(clauses)}. The cause is unknown: types and operators can do the same."


def _cost(study: StudyTables) -> str:
    testing = study.testing
    if not testing["evaluations"]:
        return ""
    budget = counted(testing["budget"], "evaluation")
    sentence = f"Experiments took {testing['evaluations']:,} of {budget} allowed"
    sentence += f", and {counted(testing['failed'], 'changed program')} failed." if testing["failed"] else "."
    return f"{sentence} The errors are noisy, so trials were repeated." if testing["noisy"] else sentence


def _small_budget(study: StudyTables) -> str:
    repeats = NOISY_REPEATS if study.testing["noisy"] else 1
    usual = USUAL_FOR_RELATIONS * repeats / (1 - SHARE_FOR_BLOCKS)
    if not 0 < study.testing["budget"] < usual or not (study.verdicts.verdict == NOT_DETECTED).any():
        return ""
    return (
        "A budget this small may miss weak couplings. "
        f"For the usual number of trials, raise `experiments` to at least {usual:,.0f}."
    )


def description(study: StudyTables) -> str:
    """What the networks hold, beside the controls. It names no cause, since counts cannot."""
    view = study.lead_view.name
    networks = study.networks[study.networks["view"] == view]
    rows = study.excess.query("view == @view and measure == 'edges' and relation != 'all' and mean > 0")
    if rows.empty:
        notes = sorted(set(networks.note) - {""})
        later = " after the first generation" if networks.edges.any() else ""
        return f"The view {view} has no edges{later}{': ' + ', '.join(notes) if notes else ''}."
    commonest = rows.drop_duplicates("relation").nlargest(3, "mean").relation
    sentence = f"In the populations, the commonest edges in the view {view} are {listed(commonest)}."
    controls = rows.control.dropna().unique()
    if study.runs == 1 or not len(controls):
        return sentence
    above_all = rows.exceeds.astype(bool).groupby(rows.relation, sort=False).all()
    compared = (
        f"the control {controls[0]}" if len(controls) == 1 else f"each of the controls {listed(controls)}"
    )
    if above_all.any():
        return f"{sentence} There are more than in {compared} for {listed(above_all.index[above_all])}."
    return f"{sentence} No relation has clearly more than in {compared}."
