"""On first use, kernels compile on a spare core, before the tasks that need them start."""

import os
import subprocess
import sys
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from evolve.compiling_notice import give_notice
from evolve.kernel import awaits_compiling
from popstat.workers import Workers


class EarlyCompiler:
    """A process that runs `module` with the `names`, if the kernel `sign` is not compiled yet.

    It only fills the cache on disk, so nothing is lost if it fails. It ends with this object.
    """

    def __init__(self, workers: Workers, sign: Callable[..., Any], module: str, names: Sequence[str]) -> None:
        has_spare_core = workers.scheduler is None and workers.local_jobs > 1
        if has_spare_core and names and awaits_compiling(sign):
            give_notice()
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *names],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            weakref.finalize(self, _stop, process)


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.kill()
    process.wait()
