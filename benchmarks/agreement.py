"""Our GP's populations and networks against those of 30 runs of the real ECJ.

python benchmarks/agreement.py RESULTS SUMMARY    (RESULTS from `popstat reproduce hemberg`)
"""

import sys

import numpy as np
import pandas as pd
from scipy.stats import ttest_ind_from_stats

import popstat
from popstat.evidence.corrections import holm

ECJ_RUNS = 30


def main(results: str, summary: str) -> None:
    study, keys = popstat.load(results), ["run", "generation"]
    relations = study.relations.pivot(index=keys, columns="relation", values="count").reset_index()
    wide = study.generations.merge(study.networks, on=keys).merge(relations, on=keys)
    ecj = pd.read_csv(summary, index_col=["measure", "generation"])
    long = wide.melt(keys, list(ecj.index.levels[0]), "measure")
    table = ecj.join(long.groupby(["measure", "generation"]).value.agg(ours="mean", our_sd="std"))
    with np.errstate(all="ignore"):
        test = ttest_ind_from_stats(
            table.ours, table.our_sd, study.runs, table["mean"], table.sd, ECJ_RUNS, False
        )
    table["p"] = np.nan_to_num(test.pvalue, nan=1)  # both are the same constant
    table["p_adjusted"] = holm(table.p)
    print(table.round(3).to_string())
    alone, corrected = (table[["p", "p_adjusted"]] < 0.05).sum()
    print(f"Welch's test, of {len(table)}: {alone} under 0.05, and {corrected} after Holm's correction")


if __name__ == "__main__":
    main(*sys.argv[1:])
