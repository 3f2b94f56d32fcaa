"""Where runs and generations start, in a log that has no column for them."""

import re
from collections.abc import Sequence

import numpy as np

from evolve import InputError
from popstat.sources.decisions.programs import GENERATION, RUN

_NUMBERED = rf"\b({'|'.join((*RUN, *GENERATION))})[ \t:=#_]*(\d+)"
_HEADING = re.compile(
    rf"\n(?:[#;][^\n]*?{_NUMBERED}[^\n]*|(?:[-=*\[/, \t]*{_NUMBERED})++[-=*\]:;, \t]*(?![^\n]))", re.I
)


class Headings:
    """The lines of a log that start a run or a generation, such as `# Generation 3`."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.starts: dict[str, dict[int, int]] = {"run": {}, "generation": {}}  # from line to number
        self.is_cut = False  # the file comes in several chunks, so a second heading may be yet to come
        self._first_program = 0  # its line

    def find(self, text: str, above: int) -> list[int]:
        """Note the headings in a text that has `above` lines before it, and give their lines."""
        lines, line, at, text = [], above, 0, "\n" + text
        for found in _HEADING.finditer(text):
            line, at = line + text.count("\n", at, found.start() + 1), found.start() + 1
            if not re.fullmatch(r"\n\w+", found[0]):  # gen1 is a terminal
                lines.append(line)
                for word, number in re.findall(_NUMBERED, found[0].lower()):
                    self.starts["run" if word in RUN else "generation"][line] = int(number)
        return lines

    def of(self, part: str, lines: Sequence[int]) -> np.ndarray | None:
        """The run or generation of the programs on these lines. One heading alone only describes the file."""
        starts = self.starts[part]
        first = self._first_program = self._first_program or lines[0]
        if len(starts) > 1 and first < min(starts):
            advice = f"add one, or give --{part}-column none"
            raise InputError(
                f"{self.name}, line {first}: no line above gives its {part}, as line {min(starts)} does; {advice}"
            )
        if len(starts) < (1 if self.is_cut else 2) or first < min(starts):
            return None
        return np.array(list(starts.values()))[np.searchsorted(list(starts), lines) - 1]


class Restarts:
    """Tells runs apart in a log that names none, where whole populations of one size start again."""

    def __init__(self) -> None:
        self.are_runs: bool | None = None  # decided at the first step back
        self._before = np.empty(0, np.int64)  # all generations until then, and later only the last
        self._run = 0

    def runs(self, generations: np.ndarray) -> np.ndarray:
        """For the log's next rows."""
        seen = np.append(self._before, generations)
        steps = np.diff(seen, prepend=seen[0])
        if self.are_runs is None and (steps < 0).any():
            sizes = np.diff(np.flatnonzero(steps), prepend=0)
            self.are_runs = bool(sizes.min() == sizes.max() > 1 and (seen[steps < 0] == seen[0]).all())
        runs = self._run + ((steps < 0) & bool(self.are_runs)).cumsum()[len(self._before) :]
        self._before, self._run = seen if self.are_runs is None else seen[-1:], runs[-1]
        return runs
