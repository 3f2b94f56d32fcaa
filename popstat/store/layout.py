"""Where a study keeps each task's result, inside its folder."""

import zlib

from evolve.programs.positions import Positions

DATA = "data"  # in place of a control's name: the populations under study
PROFILE = "profile.json"
EVOLVED = ("random", "hash")  # the controls that need the algorithm, and so have populations of their own


def archive_file(source: str, run: int) -> str:
    return f"{_populations(source)}/run{run}.npz"


def statistics_file(source: str, run: int) -> str:
    return f"{_populations(source)}/run{run}.json.gz"


def profile_file(source: str, run: int) -> str:
    return analysis_file("profile", source, run)


def analysis_file(subject: str, source: str, run: int, positions: Positions | None = None) -> str:
    """More runs can change which positions are the most occupied, so those are part of the name."""
    if positions is not None:
        subject += f"-{zlib.crc32(' '.join(positions.names).encode()):08x}"
    return f"analyses/{subject}/{source}/run{run}.json.gz"


def evidence_file(name: str) -> str:
    """`name` stands for the problem, the options and the runs that the verdicts rest on."""
    return f"evidence/{name}/tables.json.gz"


def experiments_file(name: str, run: int) -> str:
    return f"evidence/{name}/run{run}.json.gz"


def solution_file(name: str) -> str:
    """`name` stands for the evidence, and for any solution that was given."""
    return f"solutions/{name}.json.gz"


def advice_file(name: str) -> str:
    """`name` stands for the findings whose advice was tried, and for the budget."""
    return f"advice/{name}/outcome.json.gz"


def trial_run_file(name: str, step: str, change: str, run: int) -> str:
    return f"advice/{name}/{step}/{change}/run{run}.json.gz"


def errors_file(name: str) -> str:
    """The errors that experiments have found. `name` stands for the problem."""
    return f"evidence/errors-{name}.npz"


def _populations(source: str) -> str:
    """A control that is not evolved starts from the data's populations."""
    return f"populations/{source if source in EVOLVED else DATA}"
