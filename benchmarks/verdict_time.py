"""The CPU time of the default study's verdicts and blocks, beside that of its networks.

python benchmarks/verdict_time.py [PROBLEM]
"""

import sys
from collections import Counter
from time import process_time

import popstat
from popstat.studies.analysis import Analysis
from popstat.studies.steps import StudySteps
from popstat.studies.verdicts import VerdictProcedure

SECONDS = Counter()


def time_calls(owner, name, label):
    untimed = getattr(owner, name)

    def timed(*arguments, **options):
        start = process_time()
        result = untimed(*arguments, **options)
        SECONDS[label] += process_time() - start
        return result

    setattr(owner, name, timed)


if __name__ == "__main__":
    popstat.study(
        *sys.argv[1:], runs=3, population=100, generations=1, experiments=20_000, jobs=1
    )  # warms up
    for name in "_experiment", "_concluded":
        time_calls(VerdictProcedure, name, "verdicts and blocks")
    time_calls(Analysis, "files", "networks")
    time_calls(StudySteps, "run", "whole study")
    study = popstat.study(*sys.argv[1:], jobs=1)
    print(study.summary(), *(f"{label}: {seconds:.1f} s" for label, seconds in SECONDS.items()), sep="\n")
