"""Telling the user that kernels are being compiled, once for a process and all the workers that it starts."""

import atexit
import os
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir

MARK = "POPSTAT_COMPILING_MARK"  # the variable of the environment that names a file, which exists once it is told
NOTICE = "popstat is compiling some inner loops for this machine. They are kept, so the next use is quicker."
_UNKEPT = "popstat is compiling some inner loops. To keep them, set NUMBA_CACHE_DIR to a folder that you can write to."


def share_notice() -> None:
    """Call it before starting a worker, which inherits the environment."""
    if MARK not in os.environ:
        mark = Path(gettempdir(), f"popstat-compiling-{uuid.uuid4().hex}")
        os.environ[MARK] = str(mark)
        atexit.register(mark.unlink, missing_ok=True)


def give_notice(is_kept: bool = True) -> None:
    with suppress(OSError):  # the file exists, or cannot be made
        share_notice()
        Path(os.environ[MARK]).touch(exist_ok=False)
        print(NOTICE if is_kept else _UNKEPT, file=sys.stderr, flush=True)
