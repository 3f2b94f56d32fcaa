"""The CPU time of the default study's verdicts and blocks, beside that of its networks.

python benchmarks/verdict_time.py [PROBLEM]
"""

import sys
from collections import Counter
from time import process_time

import popstat
from popstat.studies.steps import StudySteps
from popstat.studies.verdicts import VerdictProcedure

SECONDS = Counter()


def time_calls(owner, name, label):
    untimed = getattr(owner, name)

    def timed(*arguments):
        start = process_time()
        result = untimed(*arguments)
        SECONDS[label] += process_time() - start
        return result

    setattr(owner, name, timed)


if __name__ == "__main__":
    popstat.study(
        *sys.argv[1:], runs=3, population=100, generations=1, experiments=20_000, jobs=1
    )  # warms up
    time_calls(VerdictProcedure, "store", "verdicts and blocks")
    time_calls(StudySteps, "_analyse", "networks")
    time_calls(StudySteps, "run", "whole study")
    study = popstat.study(*sys.argv[1:], jobs=1)
    print(study.summary(), *(f"{label}: {seconds:.1f} s" for label, seconds in SECONDS.items()), sep="\n")
