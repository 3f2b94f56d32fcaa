"""Reading programs, against DEAP's `from_string`, which gets its texts already in memory.

python benchmarks/reading.py
"""

import random
import re
import tempfile
import time
from itertools import islice
from pathlib import Path

import numpy as np
from deap import gp

import popstat
from evolve import parse, search
from evolve.gp import GP
from evolve.problems import find_problem
from popstat.sources.runs import read_runs

SIZES = (10_000, 1_000_000)
TOKEN = re.compile(r"\(\s*[^\s()]+|\)|[^\s()]+")


def constant():
    return random.uniform(-1, 1)


def primitives(ephemerals):
    pset = gp.PrimitiveSet("main", 4)
    for name in ("add", "sub", "mul", "div"):
        pset.addPrimitive(None, 2, name)
    if ephemerals:
        pset.addEphemeralConstant("constant", constant)
    return pset


def seconds(work, *arguments, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work(*arguments)
        times.append(time.process_time() - start)
    return min(times)


def from_strings(texts, pset):
    return [gp.PrimitiveTree.from_string(text, pset) for text in texts]


def measure(ephemerals, folder):
    pset = primitives(ephemerals)
    texts = [str(gp.PrimitiveTree(gp.genHalfAndHalf(pset, 2, 5))) for _ in range(SIZES[0])]
    peer = seconds(from_strings, texts, pset)
    print(
        f"{parse(texts).sizes.mean():.0f} nodes a program, ephemerals={ephemerals}: DEAP takes {peer:.3f} s"
    )
    for size in SIZES:
        many = texts * (size // len(texts))
        (folder / "lines.txt").write_text("\n".join(many))
        rows = (f'{row // 1000},"{text}",{row / 7}' for row, text in enumerate(many))
        (folder / "table.csv").write_text("\n".join(["generation,program,error", *rows]))
        for name, read, source in [
            ("parse", parse, many),
            ("file of lines", read_runs, folder / "lines.txt"),
            ("table", read_runs, folder / "table.csv"),
        ]:
            each = seconds(read, source, repeats=3 if size < SIZES[-1] else 1) / size
            print(f"  {size:>9,} {name:14} {each * 1e6:5.1f} µs a program, {peer / len(texts) / each:4.1f}x")


def parse_plainly(texts):
    """The least that a parser in Python must do: it reads only Lisp, checks nothing and knows no numbers."""
    codes, symbols = {}, []
    for text in texts:
        names, arities, unclosed = [], [], []
        for token in TOKEN.findall(text):
            if token == ")":
                unclosed.pop()
                continue
            if unclosed:
                arities[unclosed[-1]] += 1
            if token[0] == "(":
                unclosed.append(len(names))
            names.append(token)
            arities.append(0)
        symbols += [codes.setdefault(node, len(codes)) for node in zip(names, arities, strict=True)]
    return np.array(symbols)


def measure_analysis(folder):
    """What a plain parser would add to the analysis of 3 runs of 1,000 programs for 20 generations."""
    problem, texts, rows = find_problem("pagie"), [], ["run,generation,program,error"]
    for run in range(3):
        sampler = GP(problem.language, np.random.default_rng(run), population=1000)
        for generation, _ in enumerate(islice(search(sampler, problem), 21)):
            programs = sampler.population
            for k, error in enumerate(programs.errors):
                texts.append(programs.text(k))
                rows.append(f"{run},{generation},{texts[-1]},{error}")
    (folder / "runs.csv").write_text("\n".join(rows))
    whole = seconds(lambda: popstat.analyze(folder / "runs.csv", jobs=1), repeats=2)
    ours, plain = seconds(parse, texts), seconds(parse_plainly, texts)
    print(
        f"analyze {whole:.2f} s, parse {ours:.2f} s, plainly {plain:.2f} s: {(plain - ours) / whole:.0%} more"
    )


if __name__ == "__main__":
    random.seed(0)
    with tempfile.TemporaryDirectory() as scratch:
        measure_analysis(Path(scratch))
        for ephemerals in (False, True):
            measure(ephemerals, Path(scratch))
