"""The report.html of a study or an analysis: its story, with the evidence folded away under each question."""

from popstat.profile.informed import changes
from popstat.profile.words import told_alone
from popstat.report.claims import Claims
from popstat.report.explorer import explorer_values
from popstat.report.frame import write_page
from popstat.report.repeat import command
from popstat.report.terms import CONTROL_MEANINGS, VIEW_MEANINGS
from popstat.results import typeset, typeset_study
from popstat.results.ancestry import ANCESTRY_TABLES, brief_operators
from popstat.results.descriptions import SAMPLERS as ABOUT_SAMPLERS
from popstat.results.findings import other_edges
from popstat.results.solution import SolutionText
from popstat.results.story import Story
from popstat.results.study import TABLES, StudyTables

SAMPLERS = ("ofgp", "ofgp-elite", "boap")  # whose settings from the profile are listed


def write_study_report(study: StudyTables) -> None:
    """The figures come from the folder, so they must be drawn first."""
    claims = Claims.read(study.folder, "claims")  # which `reproduce hemberg` adds to its study
    title = f"A study of {study.problem_name}" if study.problem_name else "An analysis of your runs"
    write_page(
        study.folder,
        "study",
        title="Hemberg et al. (2012), repeated" if claims else title,
        command=_reproduction(study) if claims else command(study.folder.manifest),
        study=study,
        story=Story.of(study),
        claims=claims,
        solution=SolutionText(study),
        tables=TABLES + ANCESTRY_TABLES if study.has_parents else TABLES,
        operators=brief_operators(study),
        explained=typeset_study.explained(study),
        network_limits=typeset_study.network_limits(study),
        other_edges=other_edges(study),
        starred=typeset_study.starred(study, [study.views[0], study.lead_view.name]),
        verdicts=typeset_study.brief_verdicts(study),
        blocks=typeset_study.brief_blocks(study),
        groups=typeset_study.brief_groups(study),
        profile=told_alone(study.profile.bits_table().set_index("relative").bits.to_dict()),
        profile_source=typeset_study.profile_source(study),
        changes={name: changes(name, study.profile) for name in SAMPLERS},
        about_samplers=ABOUT_SAMPLERS,
        changed=typeset.changed,
        view_meanings=VIEW_MEANINGS,
        control_meanings=CONTROL_MEANINGS,
        **explorer_values(study),
    )


def _reproduction(study: StudyTables) -> str:
    population, seed = study.settings["population"], study.settings["seed"]
    return f"popstat reproduce hemberg --runs={study.runs} --population={population} --seed={seed}"
