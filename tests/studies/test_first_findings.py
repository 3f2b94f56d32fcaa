"""A study tells its diagnosis and its parts before it learns any generation's networks."""

import sys

import popstat
from popstat.studies.analysis import Analysis

SMALL = {"runs": 5, "population": 40, "generations": 3, "experiments": 3000, "views": "local", "jobs": 1}


def words(text):
    return " ".join(text.split())


def test_what_is_told_first_is_what_the_finished_study_says(tmp_path, monkeypatch, capsys):
    options = SMALL | {"out": tmp_path, "figures": False, "progress": True}
    learn = Analysis.files
    monkeypatch.setattr(Analysis, "files", lambda *given: print("NETWORKS", file=sys.stderr) or learn(*given))
    study = popstat.study("multiplexer:bits=3", **options)
    output, errors = map(words, capsys.readouterr())
    told, networks, _ = errors.partition("NETWORKS")
    assert networks and not output

    assert study.diagnosed.flaws[0] in told
    assert f"The reference solution is {study.parts.part.iloc[-1]}." in told
    assert f"{study.parts.made.iloc[-1]} of 5 runs made the whole solution" in told
    assert next(passage.text for passage in study.diagnosed.passages if passage.is_advice) in told

    untold = popstat.study("multiplexer:bits=3", **SMALL)
    assert untold.diagnosis.equals(study.diagnosis) and untold.blocks.equals(study.blocks)
    capsys.readouterr()
    popstat.study("multiplexer:bits=3", **options)
    assert not capsys.readouterr().err  # with nothing left to wait for


def test_without_progress_nothing_is_told(capsys):
    popstat.study("multiplexer:bits=3", **SMALL | {"runs": 1, "controls": "none"})
    assert not capsys.readouterr().err


def test_a_flaw_that_only_the_solution_shows_is_told_too(capsys):
    small = {"runs": 2, "population": 30, "generations": 2, "experiments": 2000, "controls": "none"}
    study = popstat.study("pagie", progress=True, **SMALL | small)
    told = words(capsys.readouterr().err)
    assert "missing-function" in set(study.diagnosis.finding)
    assert [told.count(flaw) for flaw in study.diagnosed.flaws] == [1] * len(study.diagnosis)
