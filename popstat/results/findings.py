"""A study's interactions and blocks in words. Only verdicts speak of the problem, as far as their cause allows."""

from collections.abc import Iterable

import pandas as pd

from evolve.programs.relatives import CONTEXT
from popstat.evidence.causes import NEIGHBOURS, are_usual, leading
from popstat.evidence.experiments import NOISY_REPEATS, SHARE_FOR_BLOCKS, USUAL_FOR_RELATIONS
from popstat.evidence.independent import EVALUATIONS, FIRST_GENERATIONS, LEAST, SEARCHES, SHARE_FOR_SEARCHES
from popstat.evidence.verdicts import LANGUAGE, NOT_DETECTED, REAL, TARGET, UNKNOWN, UNTESTABLE
from popstat.results.passages import DETAIL, IMPORTANT, SPARE, USEFUL, Passage, cut, next_step
from popstat.results.study import StudyTables
from popstat.store.layout import DATA
from popstat.words import counted, listed

RUGGED = 0.05  # a baseline worth a mention
NAMED_BLOCKS, BLOCK_WIDTH = 3, 60
NAMED_GROUPS = 8
NAMED_SYMBOLS = 12  # of a group
INTERACT = "Two nodes interact if the better symbol at one depends on the symbol at the other."
LOOKED_FOR = (
    "The test looks for relatives that interact, such as a node and its parent. They do so if the better symbol "
    "at one depends on the symbol at the other."
)
_INHERITED = "So they may only reflect inheritance. But some could be real, because"
_REMEDIES = {  # by the reason for which a relation cannot be tested, unless that names its own
    "programs allow too few|no such pairs": "More runs or taller programs may allow a test.",
    "takes [0-9]+ (?:independent )?runs": "Make more runs.",
    "every program failed|error is constant": "Check the fitness function.",
    "no symbol can take|changing a node's arity": "A test needs several symbols of the same arity and types.",
}
_IN_WORDS = {
    "ancestor3": "ancestor3 (three levels up)",
    "ancestor4": "ancestor4 (four levels up)",
    "slot": "argument position",
    "other": "more distant nodes",
}


def headline(study: StudyTables) -> str:
    """The verdicts. Relations that almost any target would give say less than the blocks."""
    verdicts = [relations(study.verdicts), blocks(study)]
    sentences = verdicts[::-1] if are_usual(study.verdicts) else verdicts
    return " ".join(filter(None, [*sentences, _groups(study.groups), _recurrence(study)]))


def block_passages(study: StudyTables) -> list[Passage]:
    return [Passage(blocks(study), USEFUL if (study.blocks.verdict == REAL).any() else DETAIL)]


def dependency_passages(study: StudyTables) -> list[Passage]:
    has_network = study.independent.are_enough and study.settings["max_parents"]
    return [
        Passage(f"{relations(study.verdicts)} {_little_progress(study.diagnosis)}".strip()),
        Passage(INTERACT if _real(study) else LOOKED_FOR, IMPORTANT),
        Passage(_groups(study.groups), IMPORTANT),
        Passage(_predicted(study.verdicts), USEFUL),
        Passage(_untested(study.verdicts), USEFUL),
        Passage(_recurrence(study), USEFUL),
        Passage(artefacts(study), USEFUL if has_network else SPARE),
        Passage(without_descent(study), SPARE),
        Passage(_small_budget(study) if leading(study.verdicts).any() else "", USEFUL),
        next_step(_advice(study)),
        Passage(_cost(study), DETAIL),
    ]


def _little_progress(diagnosis: pd.DataFrame) -> str:
    if not diagnosis.finding.isin(["constant", "no-progress"]).any():
        return ""
    return "The search made little progress, so this may say little about good solutions."


def _named(names: Iterable[str]) -> str:
    return listed(_IN_WORDS.get(name, name) for name in names)


def relations(verdicts: pd.DataFrame) -> str:
    if (verdicts.verdict == UNTESTABLE).all():
        return f"Which nodes interact cannot be tested: {'; '.join(verdicts.reason.unique())}."
    real = verdicts[verdicts.verdict == REAL]
    if real.empty:
        evidence = verdicts.evidence[verdicts.verdict == NOT_DETECTED].unique()
        how = " or ".join(
            "by experiment" if kind == "experiment" else "in the logged errors" for kind in evidence
        )
        sentence = f"No relation between nodes was detected {how}"
        if untested := (verdicts.verdict == UNTESTABLE).sum():
            sentence += f", but {untested} of the {len(verdicts)} relations cannot be tested"
        if (baseline := verdicts.baseline.mean()) >= RUGGED:
            sentence += (
                f". The test compares with distant nodes, and even those interact in {baseline:.0%} of trials"
            )
        return f"{sentence}."
    leads = leading(verdicts)[real.index]
    causes = {
        ", more than when the targets are shuffled. So the target is a cause.": real.cause == TARGET,
        ". That stands out from the usual pattern, in which nearer nodes interact more. No targets were shuffled, "
        "so the cause may be the target or the language.": leads & (real.cause == UNKNOWN),
        ", but not clearly more than when the targets are shuffled. So that is put down to the language "
        "(the functions and terminals).": real.cause == LANGUAGE,
        ", as it does in almost any language, so the cause is unknown.": ~leads & (real.cause == UNKNOWN),
    }
    sentences: list[str] = []
    for cause, is_its in causes.items():
        if len(rows := real[is_its]):
            whom = f"its {_named(rows.relation)}" if len(rows) < len(verdicts) else "all its near relatives"
            how = " (judged from the logged errors)" if (rows.evidence == "prediction").any() else ""
            sentences.append(f"A node {'also ' * bool(sentences)}interacts with {whom}{how}{cause}")
    return " ".join(sentences)


def _advice(study: StudyTables) -> str:
    verdicts, testing = study.verdicts, study.testing
    if leading(verdicts).any() and study.has_problem:
        return (
            "See whether a search gains from this. Give `popstat compare` the problem, this study's profile.json "
            "as `--profile`, and `--algorithms ofgp,ofgp+profile` (operator-free GP, without and with it)."
        )
    if not study.has_problem:
        return "Give `problem`, so that popstat can change nodes and measure what happens to the error."
    if not testing["budget"]:
        return "Set `experiments` above 0, so that popstat can change nodes and measure what happens to the error."
    if (verdicts.verdict == UNTESTABLE).all():
        return _remedy(verdicts) or "Change that if you can, and repeat the study."
    return (
        _small_budget(study)
        or "No change follows, since no interaction was shown to be special to this problem."
    )


def _small_budget(study: StudyTables) -> str:
    usual = USUAL_FOR_RELATIONS * (NOISY_REPEATS if study.testing["noisy"] else 1) / (1 - SHARE_FOR_BLOCKS)
    if not 0 < study.testing["budget"] < usual or not (study.verdicts.verdict == NOT_DETECTED).any():
        return ""
    return f"A weak interaction may have been missed, so raise `experiments` to at least {usual:,.0f}."


def blocks(study: StudyTables) -> str:
    if reason := study.testing["blocks_reason"]:
        return f"Building blocks cannot be tested: {reason}."
    # With a few held-out cases the test fails even for an exact solution, which the sentence would contradict.
    if study.testing.get("signal") is False and study.solution is None:
        return "No building block was detected: programs do not clearly fit the targets better than shuffled ones."
    real = study.blocks[study.blocks.verdict == REAL]
    if real.empty:
        return "No building block was detected."
    subject = "this building block" if len(real) == 1 else "these building blocks"
    names = _some_blocks(real.block)
    if (real.cause == TARGET).all():
        return f"The target rewards {subject}: {names}."
    return (
        f"Programs do better with {subject}: {names}. Some blocks help on any target, and this study could "
        "not check for that."
    )


def _some_blocks(texts: pd.Series) -> str:
    named = [cut(text, BLOCK_WIDTH) for text in texts]
    has_hole = any("_" in text.replace(")", " ").split() for text in named[:NAMED_BLOCKS])
    return listed(_shortened(named, NAMED_BLOCKS)) + ", where _ is any subtree" * has_hole


def _shortened(words: list[str], most: int) -> list[str]:
    return [*words[:most], f"{len(words) - most} more"] if len(words) > most else words


def _groups(groups: pd.DataFrame) -> str:
    members = [_shortened(rows.symbol.tolist(), NAMED_SYMBOLS) for _, rows in groups.groupby("group")]
    if not members:
        return ""
    named = _shortened([f"{{{', '.join(symbols)}}}" for symbols in members], NAMED_GROUPS)
    return f"Symbols interact wherever they stand, in {counted(len(members), 'group')}: {listed(named)}."


def without_descent(study: StudyTables) -> str:
    """What the network of the programs that share no ancestor holds."""
    sample, edges = study.independent, study.local_edges
    if not sample.are_enough:
        return f"No network could be learned from programs that share no ancestor, since {_too_few(study)}."
    among = f"Among {len(sample.programs):,} selected programs that share no ancestor"
    if not study.settings["max_parents"]:
        return f"{among}, no dependency was looked for, since `max_parents` is 0."
    if edges.empty:
        return f"{among}, a node's symbol was not found to depend on any relative."
    sentence = f"{among}, a node's symbol depends on its {_named(edges.relation)}."
    if are_usual(study.verdicts):
        return f"{sentence} The language alone can cause that."
    undetected = study.verdicts.relation[study.verdicts.verdict == NOT_DETECTED]
    if len(unconfirmed := undetected[undetected.isin(edges.relation)]):
        return f"{sentence} No interaction was detected with its {_named(unconfirmed)}."
    return sentence


def artefacts(study: StudyTables) -> str:
    """Which of the generations' edges the networks without descent lack, in the paper's view if the study has it."""
    if (edges := _mean_edges(study)).empty:
        return ""
    if not study.independent.are_enough:
        return (
            "Common descent alone puts edges in a generation's Bayesian network, and this study cannot say which "
            "edges those are."
        )
    if not (lost := [name for name in _absent(study) if name not in _real(study)]):
        return ""
    near = [_IN_WORDS[name] if name == "slot" else name for name in lost if name != "other"]
    ends = [f"its {listed(near)}"] * bool(near) + [_IN_WORDS["other"]] * ("other" in lost)
    return (
        f"In the generations' Bayesian networks, {edges[lost].sum() / edges['all']:.0%} of the edges link a node to "
        f"{', or to '.join(ends)}. These edges vanish among programs that share no ancestor. {_causes(study)}"
    )


def other_edges(study: StudyTables) -> str:
    """The relations of the generations' edges that `artefacts` does not name."""
    if not study.independent.are_enough:
        return ""
    kept = [name for name in _judged(study) if name not in _absent(study)]
    anywhere = [name for name in kept if name in set(study.local_edges.relation)]
    missed = [name for name in _absent(study) if name in _real(study)]
    is_notable = study.verdicts.relation[leading(study.verdicts)].isin(missed).any()
    claims = {
        "also occur without descent.": anywhere,
        "occur without descent too, but only between fixed positions of the tree, where one relation can stand in "
        "for another.": [name for name in kept if name not in anywhere],
        "were not found without descent. But those nodes do interact, so the edges may come from the "
        f"{'problem' if is_notable else 'language'}.": missed,
    }
    return " ".join(f"Edges to the {_named(names)} {claim}" for claim, names in claims.items() if names)


def _mean_edges(study: StudyTables) -> pd.Series:
    rows = study.excess[study.excess["view"] == study.views[0]].query("measure == 'edges' and mean > 0")
    return rows.drop_duplicates("relation").set_index("relation")["mean"]


def _judged(study: StudyTables) -> list[str]:
    """Farther ancestors get no verdict, and the independent programs are seldom tall enough to have them."""
    return [name for name in _mean_edges(study).index if name in (*CONTEXT, "other")]


def _absent(study: StudyTables) -> list[str]:
    return [name for name in _judged(study) if name not in set(study.dependency_edges.relation)]


def _real(study: StudyTables) -> set[str]:
    return set(study.verdicts.relation[study.verdicts.verdict == REAL])


def _causes(study: StudyTables) -> str:
    """Of edges that the independent programs lack, in relations that no verdict found real."""
    sample = study.independent
    missed = "a weak dependency" if sample.source == SEARCHES else "even a strong dependency"
    if len(study.groups) or study.verdicts.baseline.mean() >= RUGGED:
        return f"{_INHERITED} distant nodes do interact here, and this check can miss {missed}."
    if _real(study).intersection(_absent(study)):
        return f"{_INHERITED} this check missed relations that do interact, so it may miss these too."
    shape = "tree shape and types" if sample.programs.language.is_typed else "tree shape"
    verb = "seem to" if sample.source == SEARCHES else "may"
    return f"So they {verb} be artefacts of common descent, the operators or {shape}, though {missed} can be missed."


def _too_few(study: StudyTables) -> str:
    """Why, and what would give more."""
    count, needed = len(study.independent.programs), LEAST[FIRST_GENERATIONS]
    least = round(LEAST[SEARCHES] * EVALUATIONS / SHARE_FOR_SEARCHES)
    if study.testing["budget"] >= least:  # the searches failed, or an earlier release made none
        searching = ""
    elif study.has_problem:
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
        f"there are only {count:,} of them, and it takes {needed:,}. They are the best tenth of each run's random "
        f"first generation. To get more, use more runs or a larger population{searching}"
    )


def _by_reason(verdicts: pd.DataFrame) -> str:
    return "; ".join(
        f"{'any relative' if len(rows) == len(NEIGHBOURS) else 'the ' + listed(rows.relation)} ({reason})"
        for reason, rows in verdicts.groupby("reason", sort=False)
    )


def _predicted(verdicts: pd.DataFrame) -> str:
    """Where the problem was at hand, and yet the log had to decide."""
    clauses = _by_reason(verdicts[(verdicts.verdict != UNTESTABLE) & (verdicts.reason != "")])
    return clauses and f"Experiments could not decide for {clauses}. The logged errors decided instead."


def _untested(verdicts: pd.DataFrame) -> str:
    untested = verdicts[verdicts.verdict == UNTESTABLE]
    if len(untested) in (0, len(verdicts)):  # if all are, the first sentence has said so
        return ""
    return f"No test was possible for {_by_reason(untested)}. {_remedy(untested)}".strip()


def _remedy(untested: pd.DataFrame) -> str:
    return " ".join(
        remedy for reason, remedy in _REMEDIES.items() if untested.reason.str.contains(reason).any()
    )


def _recurrence(study: StudyTables) -> str:
    """What recurs is worth a sentence only where nothing better can be had."""
    if (study.verdicts.verdict != UNTESTABLE).any():
        return ""
    table = study.recurrence
    found = table[(table.source == DATA) & table.recurs.astype(bool)]
    clauses = []
    if len(found):
        clauses.append(
            f"pair the same symbols at a node and its {listed(found.relative)}, such as {found.pairs.iloc[0]}"
        )
    if len(recurring := study.blocks.block[study.blocks.evidence == "recurrence"]) and study.runs > 1:
        clauses.append(f"share blocks such as {_some_blocks(recurring[:NAMED_BLOCKS])}")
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
