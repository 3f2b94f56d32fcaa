"""The names of the figures and pages in a folder, so that stale ones can be told from a user's own files."""

import re
from pathlib import Path

REPORT = "report.html"
IMAGE_FORMATS = ("pdf", "svg", "png")


def figure_files(*names: str) -> list[str]:
    """A figure is saved in each format, with its table."""
    return [f"{name}.{suffix}" for name in names for suffix in (*IMAGE_FORMATS, "csv")]


_FIGURES = {
    "study": [
        *("verdicts", "blocks", "couplings", "findings", "profile", "best_error"),
        *("edges", "relations", "connections", "consensus", "dependencies", "ancestry"),
        *("networks_raw", "networks_shape", "networks_labels"),
        *("measures", "solution"),
    ],
    "comparison": ["ranks", "targets", "places"],
    "contrast": ["contrast", *(f"contrast-{part}" for part in (2, 3, 4, "block", "coupling", "edges"))],
}
_TABLES_OF_PAGE = {
    "study": ["verdicts.tex", "groups.tex", "blocks.tex", "operators.tex", "parts.tex", "variables.tex"],
    "comparison": ["ranks.tex", "tests.tex"],
    "contrast": ["differences.tex", "verdicts.tex"],
}


def drawn_files(folder: Path, kind: str) -> list[str]:
    """What any release may have drawn in the folder of a `study`, a `comparison` or a `contrast`."""
    figures, curves = list(_FIGURES[kind]), []
    if kind == "comparison":
        # A user's figure may well be called 1-mine, so a problem's are known by that of its trees.
        for trees in _matching(folder / "figures", r"\d+-[A-Za-z0-9-]+-trees\.\w+"):
            figures += [trees.stem.removesuffix("-trees") + part for part in ("", "-runs", "-trees")]
        curves = _matching(folder / "ioh", r"IOHprofiler_f\d+_a\d+\.(json|dat)")
    return [
        REPORT,
        *_TABLES_OF_PAGE[kind],
        *figure_files(*(f"figures/{name}" for name in figures)),
        *(f"ioh/{path.name}" for path in curves),
    ]


def _matching(directory: Path, name: str) -> list[Path]:
    return [path for path in directory.glob("*") if re.fullmatch(name, path.name)]
