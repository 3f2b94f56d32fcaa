"""A real run of LaTeX on whatever a folder exports."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

# Only the packages that the docs ask for. A figure must leave room for a caption.
PREAMBLE = r"""\documentclass[%dpt]{article}
\usepackage{amsmath,booktabs,graphicx}
\newcommand{\pictures}[1]{\pdfximage{#1}\edef\pages{\the\pdflastximagepages}\setcounter{enumi}{0}%%
  \loop\stepcounter{enumi}%%
  {\begin{figure}\centering\edef\next{\noexpand\includegraphics[page=\arabic{enumi}]{#1}}\next
  \caption{A caption.}\end{figure}\clearpage}%%
  \ifnum\value{enumi}<\pages\repeat}
\begin{document}
"""
FAULT = re.compile(r"Overfull.*|Float too large.*|Missing character.*|^!.*", re.MULTILINE)


def faults(files, points=10, keep=None):
    """What LaTeX complains of, by file, when one article holds them all. `keep` is a folder for its PDF."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs LaTeX")
    with tempfile.TemporaryDirectory() as scratch:
        work, lines = Path(keep or scratch), [PREAMBLE % points]
        for number, file in enumerate(files):
            name = Path(shutil.copy(file, work / f"{number}{file.suffix}")).name
            command = "input" if file.suffix == ".tex" else "pictures"
            lines.append(rf"\typeout{{EXPORT}}\{command}{{{name}}}\clearpage")
        (work / "article.tex").write_text("\n".join([*lines, r"\end{document}"]))
        options = ["-interaction=batchmode", "-no-shell-escape", *([] if keep else ["-draftmode"])]
        subprocess.run(["pdflatex", *options, "article.tex"], cwd=work, capture_output=True)
        before, *logs = (work / "article.log").read_text("latin-1").split("\nEXPORT\n")
    assert len(logs) == len(files), FAULT.findall(logs[-1] if logs else before)
    return {str(file): found for file, log in zip(files, logs, strict=True) if (found := FAULT.findall(log))}


def assert_fit_for_a_paper(folder):
    """Every table and figure in the folder, at any depth, fits an article's page and has no Type 3 font."""
    files = sorted(file for suffix in ("tex", "pdf") for file in Path(folder).rglob(f"*.{suffix}"))
    assert files
    assert [file for file in files if b"/Type3" in file.read_bytes()] == []
    assert faults(files) == {}
