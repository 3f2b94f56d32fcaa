"""Every option of the command line, with what `--help` says of it."""

from typing import Any

from popstat.cli import reading


def pairs(text: str) -> dict[str, str]:
    """`a=b,c=d`. argparse names this function if it raises."""
    return dict(pair.strip().split("=", 1) for pair in text.split(","))


# Type, placeholder and help. A key such as "fit seed" is for one command, and comes before the plain "seed".
OPTIONS: dict[str, tuple[Any, str, str]] = {
    "out": (
        str,
        "DIR",
        "the folder for the results (default: one under results/). If the command is stopped, "
        "repeat it to carry on",
    ),
    "no-figures": (
        bool,
        "",
        "write only the tables; `popstat report` can draw the figures and report.html later",
    ),
    "runs": (int, "N", "the number of independent runs (default: 10)"),
    "seed": (int, "N", "the random seed (default: 0)"),
    "jobs": (int, "N", "the number of worker processes (default: one for each core)"),
    "scheduler": (str, "ADDRESS", "run on a Dask cluster, whose scheduler has this address"),
    "population": (int, "N", "the number of programs in a generation"),
    "generations": (int, "N", "the number of generations after the initial one (default: 13)"),
    "evaluations": (
        int,
        "N",
        "the fitness evaluations that each run may use (default: the problem's own budget)",
    ),
    "seconds": (float, "S", "give each run this many CPU seconds, in place of a number of evaluations"),
    "stop-at-success": (bool, "", "end each run as soon as a generation solves the problem"),
    "max-height": (int, "N", "the limit on a tree's height, where a lone terminal has height 0"),
    "max-size": (int, "N", "the limit on the number of nodes in a program"),
    "operators": (
        str,
        "NAME",
        "how gp makes children: standard (mostly crossover, some subtree mutation), "
        "or only crossover, mutation or point",
    ),
    "algorithm": (
        str,
        "NAME",
        "the algorithm to run, with any settings, such as gp:tournament=3 or mymodule.MySampler (default: gp)",
    ),
    "algorithms": (
        str,
        "A,B",
        "the algorithms to compare, each with any settings, such as gp,gp:tournament=3. Add +profile to a "
        "name to let it use a profile (default: gp,ofgp,ofgp-elite,ofgp-elite+profile)",
    ),
    "profile": (
        str,
        "FILE",
        "a profile made by `popstat learn` or by a study (default: each run spends its first tenth on "
        "learning one)",
    ),
    "roles": (
        pairs,
        "A=B,C=D",
        "tell the profile what symbols mean. For example, times=* treats the function times as *, and "
        "s0=address,s1=address puts two variables in one class (default: inferred)",
    ),
    "no-guide": (
        bool,
        "",
        "let a profile change only the algorithm's own model and settings. By default a search that edits "
        "programs with the profile also takes turns with the algorithm",
    ),
    "target": (str, "COLUMN", "the column to predict"),
    "ignore": (list, "COLUMN", "a column to leave out; may be repeated"),
    "weights": (str, "COLUMN", "the column that says how much each row counts; 0 leaves a row out"),
    "error-bars": (
        str,
        "COLUMN",
        "the column that holds the target's standard errors; rows with smaller ones count more",
    ),
    "functions": (
        str,
        "A,B",
        "the function set, such as '+,-,*,%%,sin,mymodule.gauss'; %% is protected division",
    ),
    "formulas": (
        str,
        "FILE",
        "a table with the columns name, formula and variables; each row becomes a regression problem",
    ),
    "cases": (int, "N", "the number of training cases for each formula (default: 48)"),
    "noise": (
        float,
        "SHARE",
        "add Gaussian noise to the training targets; 0.1 is a tenth of their standard deviation",
    ),
    "irrelevant": (int, "N", "add this many inputs that the formula does not use"),
    "problem": (
        str,
        "NAME",
        "the problem that the runs were solving: a built-in name, an import path, or a table with --target. "
        "With it, popstat can test its findings by changing programs and evaluating them",
    ),
    "solution": (
        str,
        "PROGRAM",
        "a known solution to compare the runs with, such as 'x*y + 1' or '(+ (* x y) 1)' "
        "(default: popstat looks for one)",
    ),
    "experiments": (
        int,
        "N",
        "the evaluations that may be spent on testing findings by changing programs; 0 for none "
        "(default: 500000)",
    ),
    "trial-runs": (
        int,
        "N",
        "the extra runs that may be spent on checking whether the study's advice helps; 0 for none "
        "(default: up to 60)",
    ),
    "commutative": (
        str,
        "A,B",
        "the functions whose arguments may be swapped when subtrees are matched, or none (default: + and *)",
    ),
    "primary": (
        str,
        "MEASURE",
        "the measure that you care about most, such as 'mean size', or none. Its p-value is not corrected for "
        "the other measures, so choose it before you look (default: best error)",
    ),
    "views": (
        str,
        "A,B",
        "the networks to learn (default: all). raw has the symbol at each position of the tree, shape has only "
        "the tree's shape, labels has the symbols once shape is allowed for, and local has any node with its "
        "parent, sibling and other relatives",
    ),
    "controls": (
        str,
        "A,B",
        "the baselines that show what appears without a real dependency, or none (default: all that apply). "
        "shuffle mixes up each population's symbols, random repeats the runs with random fitness, and hash "
        "repeats them with an arbitrary but fixed fitness for each program",
    ),
    "top": (float, "FRACTION", "analyse only the fittest programs; 0.2 is the best fifth of each population"),
    "learner": (
        str,
        "NAME",
        "the structure search for the views raw and shape: order, hill-climb or ges (default: order)",
    ),
    "score": (
        str,
        "NAME",
        "the network score for those views: bdeu, bic or k2 (default: bdeu for raw, bic for shape)",
    ),
    "ess": (float, "X", "the equivalent sample size of the BDeu score (default: 10)"),
    "max-parents": (int, "N", "the most positions that one position may depend on in a network (default: 3)"),
    "max-positions": (
        int,
        "N",
        "the number of tree positions in a network; those that most programs reach are kept "
        "(default: 63, at most 512)",
    ),
    "bootstrap": (
        int,
        "N",
        "resample each run's last population N times, to see how reliably each edge is found",
    ),
    "constants": (
        str,
        "HOW",
        "pooled counts all numbers as one symbol, and distinct counts each as its own "
        "(default: auto, which pools them if there are more than 10)",
    ),
    "tree": (int, "K", "which tree to read, from 0, if each individual has several"),
    "column": (str, "NAME", "the column that holds the programs"),
    "maximize": (bool, "", "a higher fitness is better"),
    "genes": (
        str,
        "DIR",
        "for looks: a table with two classes, or a folder of them, in place of his unpublished gene data",
    ),
    "predict": (
        str,
        "TABLE",
        "also predict the rows of this table, and save the predictions beside the model",
    ),
    "study population": (int, "N", "the number of programs in a generation (default: 1000)"),
    "reproduce population": (
        int,
        "N",
        "for hemberg: the number of programs in a generation (default: 10000)",
    ),
    "compare runs": (int, "N", "the number of runs of each algorithm on each problem (default: 30)"),
    "contrast out": (str, "DIR", "the folder for the results (default: one under results/)"),
    "reproduce runs": (
        int,
        "N",
        "the number of runs of each experiment; fewer make a quicker, rougher check",
    ),
    "learn out": (str, "FILE", "the file to save the profile in (default: one under results/)"),
    "learn runs": (
        int,
        "N",
        "the number of runs on each problem (default: 10, or 3 if there are four problems or more)",
    ),
    "learn evaluations": (
        int,
        "N",
        "the fitness evaluations that each run may use (default: the problem's own budget, up to 30000)",
    ),
    "learn algorithm": (
        str,
        "NAME",
        "the algorithm that finds the good programs, with any settings (default: patterns, a GP that learns "
        "which edits pay)",
    ),
    "learn experiments": (
        int,
        "N",
        "the further evaluations that may be spent on finding and checking what a node's symbol depends on "
        "(default: 100000)",
    ),
    "learn max-parents": (
        int,
        "N",
        "the most things, such as its parent or its depth, that a node's symbol may depend on (default: 3)",
    ),
    "fit out": (
        str,
        "DIR",
        "the folder for the results (default: one under results/). An earlier fit there is moved to earlier/",
    ),
    "fit no-figures": (bool, "", "write the model and the tables, but no report.html"),
    "fit seed": (int, "N", "the random seed, for the search and for choosing the held-out rows (default: 0)"),
    "fit seconds": (float, "S", "how long to search, in CPU seconds (default: 2)"),
    "fit evaluations": (
        int,
        "N",
        "search for this many evaluations, in place of --seconds; a seed then always gives the same formula",
    ),
    "fit functions": (
        str,
        "A,B",
        "the functions that the formula may use besides + and *, such as /,sqrt,exp",
    ),
    "fit max-size": (int, "N", "the limit on the number of nodes in the formula (default: 50)"),
    "fit profile": (str, "FILE", "a profile made by `popstat learn` or by a study, to guide the search"),
    **reading.OPTIONS,
}
