"""A comparison's results, as tables read from its stored runs."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evolve import Formula, InputError
from evolve.errors import check_choice, warn
from popstat.evidence.league import FriedmanTest, friedman_test, mean_ranks, targets_reached
from popstat.evidence.standings import (
    KEYS,
    is_below_zero,
    rank_tests,
    run_ranks,
    summarise,
    with_ties,
    without_rounding,
)
from popstat.profile.informed import Change
from popstat.results import typeset
from popstat.store import Folder
from popstat.store.records import RunRecord

KIND = "comparison"
CHECKPOINTS = 100
_RUN = [*KEYS, "run"]
_RESULTS = [
    *("evaluations", "train_error", "test_error", "success", "evaluations_to_success"),
    *("size", "seconds", "program", "pilot_evaluations", "probe_evaluations", "repeats"),
    *("train_success", "seconds_to_success", "has_test_set", "rounding", "repaired", "failed"),
]


def run_file(directory: str, run: int) -> str:
    return f"{directory}/{run}.json.gz"


def listed_runs(manifest: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The runs that the latest command asked for, by their files."""
    return {
        run_file(setup["directory"], run): {**setup, "run": run}
        for setup in manifest.get("trials", ())
        for run in range(manifest["runs"])
    }


class ComparisonTables:
    """A comparison's results. Each table is a pandas DataFrame."""

    def __init__(self, folder: Folder, partial: bool = False) -> None:
        """Missing runs are left out, with a warning unless the caller knows that it is `partial`."""
        if folder.manifest["kind"] != KIND or "trials" not in folder.manifest:
            raise InputError(f"{folder.path} holds no comparison")
        self.folder = folder
        files = listed_runs(folder.manifest)
        missing = [name for name in files if not folder.has(name)]
        found = {name: place for name, place in files.items() if folder.has(name)}
        self._runs = pd.DataFrame(list(found.values()), columns=[*_RUN, "budget"])
        self.records = [_current(folder.read_record(name)) for name in found]  # beside the rows of `results`
        self._missing_runs: Sequence[str] = missing
        if missing and not partial:
            message = (
                f"{len(missing)} of {len(files)} runs are missing, such as {folder.path / missing[0]}; "
                "repeat the command that made the folder"
            )
            if not self.records:
                raise InputError(message)
            warn(message, stacklevel=2)

    @property
    def unit(self) -> str:
        """Of the budget: `evaluations` or `seconds`."""
        return "seconds" if self.folder.manifest["settings"].get("seconds") else "evaluations"

    @property
    def maximized(self) -> bool:
        """Whether every problem's error is minus a fitness. Words and figures then show that fitness."""
        return all(map(self.is_maximized, self.problems))

    def is_maximized(self, problem: str) -> bool:
        """The same for one problem."""
        return problem in self.stated("problem", "maximized")

    def stated(self, kind: str, fact: str) -> dict[str, Any]:
        """A fact about each `problem` or `algorithm` that has it. Earlier releases stored fewer facts."""
        return {setup[kind]: setup[fact] for setup in self.folder.manifest["trials"] if setup.get(fact)}

    @property
    def is_league(self) -> bool:
        """Whether the algorithms can be ranked over several problems."""
        return self.friedman.problems > 1 and len(self.algorithms) > 1

    @property
    def budgets(self) -> pd.Series:
        """Of each run, beside the rows of `results`."""
        return self._runs.budget

    @property
    def problems(self) -> list[str]:
        """The problems' names."""
        return list(self._runs.problem.unique())

    @property
    def algorithms(self) -> list[str]:
        """The algorithms' names."""
        return list(self._runs.algorithm.unique())

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each run, about its best program. `rank` is its place among the runs on its problem."""
        table = self._runs[_RUN].join(pd.DataFrame(self.records, columns=_RESULTS))
        table = table.astype({"evaluations_to_success": float, "seconds_to_success": float, "success": bool})
        table["has_test_set"] = table.groupby("problem").has_test_set.transform("any")
        # One such run shows that no run on its problem was a success.
        is_void = is_below_zero(table.train_error, table.rounding).groupby(table.problem).transform("any")
        table.loc[is_void, ["success", "train_success"]] = False
        table.loc[is_void, ["evaluations_to_success", "seconds_to_success"]] = np.nan
        return table.assign(rank=run_ranks(table, self.unit))

    @cached_property
    def curves(self) -> pd.DataFrame:
        """Each run's best training error so far, at evenly spaced checkpoints up to the budget."""
        table = self._runs.loc[self._runs.index.repeat(CHECKPOINTS), _RUN]
        table[self.unit] = self._checkpoints.ravel()
        table["best_error"] = self._errors_so_far.ravel()
        # In format 1 a pilot's programs were no results, so such a run has no error until its pilot ends.
        in_pilot = table[self.unit].to_numpy() <= self.results.pilot_evaluations[table.index].to_numpy()
        is_blank = in_pilot & ~np.isfinite(table.best_error) & (self.unit == "evaluations")
        return table[(table[self.unit] > 0) & ~is_blank].drop_duplicates().reset_index(drop=True)

    @cached_property
    def _checkpoints(self) -> np.ndarray:
        multiples = np.outer(self.budgets, np.arange(1, CHECKPOINTS + 1))
        return multiples / CHECKPOINTS if self.unit == "seconds" else multiples // CHECKPOINTS

    @cached_property
    def _errors_so_far(self) -> np.ndarray:
        """Runs by checkpoints. A first generation that outlasts a budget in seconds counts at its end."""
        table = np.empty(self._checkpoints.shape)
        for row, record, checkpoints in zip(table, self.records, self._checkpoints, strict=True):
            spent, errors = np.reshape(record["curve"], (-1, 2)).T
            if self.unit == "seconds":
                spent = np.minimum(record["curve_seconds"], checkpoints[-1])
            row[:] = np.append(np.inf, errors)[np.searchsorted(spent, checkpoints, "right")]
        return table

    @cached_property
    def standings(self) -> pd.DataFrame:
        """A row for each problem and algorithm: its place, and medians and success rates with their intervals."""
        return summarise(self.results, self.unit)

    def placed(self, problems: list[str]) -> pd.DataFrame:
        """The standings on these problems, with the best first on each."""
        by_place = self.standings.sort_values("rank", kind="stable")
        return pd.concat([by_place[by_place.problem == problem] for problem in problems])

    @cached_property
    def tests(self) -> pd.DataFrame:
        """A test of the runs' ranks for each pair of algorithms on each problem.

        The columns named `train_...` and `test_...` repeat it on that error alone.
        """
        results = with_ties(self.results)
        table = rank_tests(results)
        table["differs"] = table.p_adjusted < self.friedman.level_for_pairs
        for cases in ("train", "test"):
            alone = rank_tests(results, f"{cases}_error")
            table = table.join(alone[["effect", "p", "p_adjusted"]].add_prefix(f"{cases}_"))
        return table

    @cached_property
    def friedman(self) -> FriedmanTest:
        """Friedman's test over the problems, with the critical difference of two mean ranks."""
        return friedman_test(self.standings)

    @cached_property
    def ranks(self) -> pd.DataFrame:
        """A row for each algorithm, best first: its mean rank over the problems, and its wins and losses."""
        return mean_ranks(self.standings, self.tests)

    @cached_property
    def targets(self) -> pd.DataFrame:
        """The share of targets that each algorithm has reached, against the share of the budget."""
        errors = without_rounding(self._errors_so_far, self.results[["rounding"]])
        shares = np.arange(1, CHECKPOINTS + 1) / CHECKPOINTS
        return targets_reached(pd.DataFrame(errors, pd.MultiIndex.from_frame(self._runs[KEYS]), shares))

    @cached_property
    def best(self) -> pd.DataFrame:
        """Each algorithm's best program on each problem, in Lisp, infix and LaTeX. No test error chooses it."""
        ordered = with_ties(self.results).sort_values(
            ["train_success", "train_error", "size"], ascending=[False, True, True]
        )
        chosen = ordered.drop_duplicates(KEYS).index.sort_values()
        table = self.results.loc[
            chosen, [*_RUN, "train_error", "test_error", "size", "program", "has_test_set"]
        ]
        formulas = [self.formula(row) for row in table.index]
        return table.assign(
            infix=[formula.infix() for formula in formulas], latex=[formula.latex() for formula in formulas]
        )

    def best_run(self, problem: str) -> Any:
        """The row of `results` with the best program of any algorithm, which is a solution if any is."""
        runs = with_ties(self.results[self.results.problem == problem])
        order = {"success": False, "train_success": False, "train_error": True, "size": True}
        return next(runs.sort_values(list(order), ascending=list(order.values())).itertuples())

    def best_of_all(self, problem: str) -> Formula:
        """The best program that any algorithm found on a problem."""
        return self.formula(self.best_run(problem).Index)

    def formula(self, row: int) -> Formula:
        """The best program of the run in that row of `results`."""
        return _formula(self.records[row])

    @cached_property
    def changes(self) -> pd.DataFrame:
        """What a profile changed in each run, and why."""
        runs = zip(self._runs.to_dict("records"), self.records, strict=True)
        rows = [run | change for run, record in runs for change in record["changes"]]
        table = pd.DataFrame(rows, columns=[*_RUN, "setting", "default", "value", "why"], dtype=object)
        return table.assign(
            default=table.default.map(typeset.setting), value=table.value.map(typeset.setting)
        )

    @property
    def first_changes(self) -> dict[str, list[Change]]:
        """Those of each algorithm's first run on its first problem, under that run's name."""
        firsts = self._runs[[bool(record["changes"]) for record in self.records]].drop_duplicates("algorithm")
        return {
            f"{row.algorithm} in run {row.run} on {row.problem}": [
                Change(**change) for change in self.records[row.Index]["changes"]
            ]
            for row in firsts.itertuples()
        }

    def best_nodes(self, problem: str, algorithm: str) -> list[Any]:
        """The labels and arities of an algorithm's best program on a problem, in prefix order."""
        return self._best_record(problem, algorithm)["nodes"]

    def best_formula(self, problem: str, algorithm: str) -> Formula:
        """An algorithm's best program on a problem, with `infix()`, `latex()` and `sympy()`."""
        return _formula(self._best_record(problem, algorithm))

    def _best_record(self, problem: str, algorithm: str) -> RunRecord:
        check_choice("problem", problem, self.problems)
        rows = self.best[self.best.problem == problem]
        check_choice("algorithm", algorithm, list(rows.algorithm))
        return self.records[rows.index[rows.algorithm == algorithm][0]]


def _current(stored: Any) -> RunRecord:
    """Format 1 had fewer fields, and judged a success on the training cases alone."""
    format_1: Any = {
        "probe_evaluations": np.nan,
        "repeats": np.nan,
        "repaired": 0.0,  # which the first runs of format 2 lack too
        "failed": np.nan,
        "has_test_set": stored["test_error"] != stored["train_error"],
        "rounding": 1e-10,
        "train_success": stored["success"],
        "seconds_to_success": None,
    }
    return format_1 | stored


def _formula(record: RunRecord) -> Formula:
    if "formula" in record:
        return Formula.from_stored(record["formula"])
    return Formula.of(record["nodes"])
