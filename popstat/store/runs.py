"""Telling whether a folder's results are of the same runs as those at hand."""

from collections.abc import Mapping

from evolve import Population
from evolve.fingerprint import data_fingerprint


def run_fingerprint(run: Mapping[int, Population]) -> str:
    """Of a run's programs, errors and any parents, by generation."""
    return data_fingerprint(
        f"{generation} {programs.language}".encode()
        + programs.hashes.tobytes()
        + programs.errors.tobytes()
        + b"".join(
            one.tobytes()
            for one in (programs.parents, programs.donors, programs.operators)
            if one is not None
        )
        for generation, programs in run.items()
    )


def extends(given: list[str], stored: list[str]) -> bool:
    """Whether results of the `given` runs may replace those of the `stored` ones. More runs may follow them."""
    return given[: len(stored)] == stored
