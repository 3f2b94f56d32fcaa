"""The evaluations that `+profile` needs with the guide, over several profiles of each problem.

python benchmarks/guide.py OUT.csv [OTHER.csv]

It uses only names that every release has, so that it can also be run on an earlier one. Given that one's file as
OTHER.csv, it compares the two. An OUT.csv that exists is not made again.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import popstat

SEEDS = range(10, 18)  # tuning used 0 to 7
FLOOR = 100
TRANSFERS = [  # the verb that makes the profile, its problem, the new problem, the budget and the runs
    ("learn", "dmax-weak:height=3", "dmax-weak:height=4", 25_000, 4),
    ("learn", "royal-tree:level=3", "royal-tree:level=4", 25_000, 4),
    ("learn", "parity:bits=4", "parity:bits=10", 25_000, 4),
    ("learn", "linear", "linear", 25_000, 6),
    ("learn", "ant", "ant", 25_000, 4),
    ("learn", "multiplexer", "multiplexer:bits=11", 60_000, 3),
    ("study", "multiplexer", "multiplexer:bits=11", 60_000, 2),
]


def profile_of(verb, problem, seed):
    if verb == "learn":
        return popstat.learn(problem, seed=seed, jobs=1)
    return popstat.study(problem, seed=seed, views="local", controls="none", jobs=1).profile


def rows():
    for verb, source, target, budget, runs in TRANSFERS:
        for seed in SEEDS:
            profile = profile_of(verb, source, seed)
            options = {"runs": runs, "evaluations": budget, "seed": seed, "stop_at_success": True, "jobs": 1}
            algorithms = "boap+profile,ofgp-elite+profile"
            results = popstat.compare(target, algorithms=algorithms, profile=profile, **options).results
            needed = results.evaluations_to_success.astype(float).where(results.success, budget)
            yield f"{verb} {source}", seed, stats.gmean(needed.clip(lower=FLOOR))


if __name__ == "__main__":
    out, *others = map(Path, sys.argv[1:])
    if not out.exists():
        pd.DataFrame(rows(), columns=["profile", "seed", "needed"]).to_csv(out, index=False)
    own, *earlier = (pd.read_csv(file).groupby("profile", sort=False).needed for file in (out, *others))
    for name, needed in own:
        cells = [f"`{name}`", f"{stats.gmean(needed):,.0f}"]
        for other in earlier:
            gains = np.log(other.get_group(name) / needed)
            ratios = np.exp([gains.mean(), *stats.ttest_1samp(gains, 0).confidence_interval()])
            cells += [f"{stats.gmean(other.get_group(name)):,.0f}", "{:.2f} [{:.2f}, {:.2f}]".format(*ratios)]
        print(f"| {' | '.join(cells)} |")
