"""The report.html of a study or an analysis: the verdicts, the blocks, the networks, and what samplers get."""

from collections import defaultdict
from functools import partial

from popstat.evidence.causes import are_usual
from popstat.profile.informed import changes
from popstat.profile.words import told_alone
from popstat.report.claims import Claims
from popstat.report.explorer import explorer_values
from popstat.report.frame import write_page
from popstat.report.markup import with_code
from popstat.report.repeat import command
from popstat.report.terms import CONTROL_MEANINGS, VIEW_MEANINGS
from popstat.results import sentences, typeset, typeset_study
from popstat.results.ancestry import ANCESTRY_TABLES, NO_PARENTS, ancestry_sentences, brief_operators
from popstat.results.findings import findings
from popstat.results.solution import SolutionText
from popstat.results.study import TABLES, StudyTables

SAMPLERS = ("ofgp", "ofgp-elite", "boap")  # whose settings from the profile are listed


def write_study_report(study: StudyTables) -> None:
    """The figures come from the folder, so they must be drawn first."""
    claims = Claims.read(study.folder, "claims")  # which `reproduce hemberg` adds to its study
    problem, solution = study.problem_name, SolutionText(study)
    write_page(
        study.folder,
        "study",
        title="Hemberg et al. (2012), repeated" if claims else problem or "Given populations",
        command=_reproduction(study) if claims else command(study.folder.manifest),
        study=study,
        claims=claims,
        solution=solution,
        with_parts=partial(with_code, pieces=solution.pieces),
        headline=sentences.headline(study),
        details=sentences.details(study),
        scope=typeset_study.scope(study),
        tables=TABLES + ANCESTRY_TABLES if study.has_parents else TABLES,
        ancestry=ancestry_sentences(study) if study.has_parents else NO_PARENTS,
        operators=brief_operators(study),
        findings=defaultdict(str, findings(study)),
        with_blocks=partial(with_code, pieces=study.blocks.block),
        explained=typeset_study.explained(study),
        verdicts=typeset_study.brief_verdicts(study),
        are_usual=are_usual(study.verdicts),
        blocks=typeset_study.brief_blocks(study, with_reasons=True),
        groups=typeset_study.brief_groups(study),
        profile=told_alone(study.profile.bits),
        profile_source=typeset_study.profile_source(study),
        changes={name: changes(name, study.profile) for name in SAMPLERS},
        changed=typeset.changed,
        view_meanings=VIEW_MEANINGS,
        control_meanings=CONTROL_MEANINGS,
        **explorer_values(study),
    )


def _reproduction(study: StudyTables) -> str:
    population, seed = study.settings["population"], study.settings["seed"]
    return f"popstat reproduce hemberg --runs={study.runs} --population={population} --seed={seed}"
