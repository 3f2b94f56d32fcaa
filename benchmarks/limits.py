"""Commands under a cap of 2 GB: their CPU time, memory and last word.

python benchmarks/limits.py [refused | admitted]
"""

import gzip
import os
import resource
import subprocess
import sys
import tempfile
import zipfile
from itertools import chain
from pathlib import Path

CAP, MEBIBYTE = 2 << 30, 1 << 20
REFUSED = [
    "analyze programs.gz",
    "analyze newlines.gz",
    "analyze line.gz",
    "analyze bzip2.zip",
    "analyze few-programs.gz",
    "analyze few-newlines.gz",
    *(f"study --algorithm {name} --population 100000000" for name in ("gp", "ofgp", "boap")),
    "study --runs 1000000000",
    "study --generations 1000000000",
    "compare pagie --runs 1000000000",
    "study --population 1000000",
    "study --generations 100000 --population 100",
    "compare pagie --population 1000000",
]
_ONE_RUN = "study --runs 1 --controls shuffle"
ADMITTED = [  # the last four are among the largest of their kinds that the cap admits
    f"{_ONE_RUN} --population 500 --max-height 17 --max-positions 512 --views raw",
    f"{_ONE_RUN} --population 20000 --max-height 17 --max-positions 512 --max-parents 8 --generations 1",
    f"{_ONE_RUN} --population 180000 --generations 1",
    f"{_ONE_RUN} --population 20000 --generations 30 --max-height 17 --views local",
    "study --runs 1 --controls none --population 50 --generations 12000",
    "compare ripple --runs 1 --algorithms gp,ofgp,boap,page,ngram-gp --population 340000 --evaluations 680000",
]


def write_inputs(folder):
    """Those with `few` in their names unpack to just under the limit."""
    contents = {
        "programs.gz": (b"add(x, y)\n", 960),
        "newlines.gz": (b"\n", 1000),
        "line.gz": (b"x", 120),
        "few-programs.gz": (b"x\n", 120),
        "few-newlines.gz": (b"\n", 120),
    }
    for name, (unit, mebibytes) in contents.items():
        (folder / name).write_bytes(gzip.compress(unit * (MEBIBYTE // len(unit))) * mebibytes)
    with (
        zipfile.ZipFile(folder / "bzip2.zip", "w", zipfile.ZIP_BZIP2) as zipped,
        zipped.open("a.txt", "w") as member,
    ):
        for _ in range(1536):
            member.write(b"x" * MEBIBYTE)


def run(words, folder):
    process = subprocess.Popen(
        [
            sys.executable,
            "-m",
            "popstat",
            *words.split(),
            "--jobs=1",
            f"--out={tempfile.mkdtemp(dir=folder)}",
        ],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
    )
    said = process.stderr.read().strip().splitlines()[-1]
    _, status, usage = os.wait4(process.pid, 0)
    said = said if status else "finished"
    print(
        f"| `{words}` | {usage.ru_utime + usage.ru_stime:.1f} | {usage.ru_maxrss >> 10} | {said} |",
        flush=True,
    )


if __name__ == "__main__":
    print("| command | CPU, s | peak memory, MB | message |")
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(Path(scratch))
        kinds = {"refused": REFUSED, "admitted": ADMITTED}
        for words in chain.from_iterable(kinds[kind] for kind in sys.argv[1:] or kinds):
            run(words, scratch)
