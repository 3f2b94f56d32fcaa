"""`popstat study` beside another checkout: from a fresh install, compiled, and at 0.1.0's size.

python benchmarks/default_study.py CHECKOUT [JOBS]    (by default on one core)
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import popstat

HERE = Path(__file__).resolve().parent.parent
JOBS = sys.argv[2] if sys.argv[2:] else 1
OLD_SIZE = "--runs 6 --population 2000 --generations 40"


def seconds(checkout: Path, cases: dict[str, str]) -> dict[str, float]:
    """The first case starts with nothing compiled."""
    with TemporaryDirectory() as scratch:
        environment = {"PYTHONPATH": str(checkout), "NUMBA_CACHE_DIR": f"{scratch}/kernels"}
        return {
            case: popstat(f"study {options} --jobs {JOBS} --out {scratch}/{number}", **environment).seconds
            for number, (case, options) in enumerate(cases.items())
        }


if __name__ == "__main__":
    ours = seconds(HERE, {"fresh install": "", "compiled": "", "the old size": OLD_SIZE})
    print(ours, flush=True)
    theirs = seconds(Path(sys.argv[1]).resolve(), {"fresh install": "", "compiled": ""})
    theirs["the old size"] = theirs["compiled"]
    for case in ours:
        print(f"{case}: {ours[case]:.1f} s against {theirs[case]:.1f} s, {theirs[case] / ours[case]:.1f}x")
