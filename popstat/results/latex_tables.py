"""Any table as LaTeX that fits the page of an article, and needs no package but booktabs.

Cells wrap. Columns that still do not fit go into a further tabular, which repeats those that name the rows.
Rows that do not fit do likewise, under the same head, so that a page can end between two tabulars.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from evolve.programs.formulas.widths import pieces, text_width
from evolve.programs.printing import escape_latex

# Widths are in ems of the \small type, and hold for an article of 10, 11 or 12 points.
PAGE_WIDTH, GAP = 35.4, 0.9
WIDEST_WORD = 10.0  # a wider one may be broken
PROSE_WIDTH = 13.0  # no column needs more than this to be read
LONGEST_CELL = 220.0
PAGE_LINES = 34  # which leaves room for a caption and a key
MOST_NAMING_COLUMNS = 3

_BOLD = 1.16  # times as wide as the ordinary type
_SPACE = text_width(" ")
_WORD = re.compile(r"\[[^][]{1,24}\]\S*|\S+")  # an interval stays on one line
_MINUS = re.compile(r"(?<![^\s\[(])-(?=\d)")
_NUMERIC = re.compile(r"(in )?[-+<>\N{MINUS SIGN}]? ?\d")
_PROSE_WORD = re.compile(r"[A-Za-z]{2,}")
_CUT_SHORT = "A cell that ends in … is cut short. The CSV file has the whole of it."


class Cell(NamedTuple):
    """A cell's text, as words that each consist of the pieces between which a line may end."""

    words: list[list[str]]
    is_bold: bool

    @classmethod
    def of(cls, text: str, is_bold: bool = False) -> "Cell":
        words = _WORD.findall(_MINUS.sub("\N{MINUS SIGN}", text))
        return cls([pieces(word, WIDEST_WORD) for word in words], is_bold)

    @property
    def width(self) -> float:
        """On one line."""
        return self._width(" ".join(map("".join, self.words)))

    @property
    def least_width(self) -> float:
        """That of its widest piece, or more if it would otherwise take many lines."""
        widest = max((self._width(piece) for word in self.words for piece in word), default=0.0)
        return max(widest, min(self.width / 2.5, PROSE_WIDTH))

    def lines(self, width: float) -> int:
        count, used = 1, -_SPACE
        for word in self.words:
            used += _SPACE
            for piece in map(self._width, word):
                count, used = (count, used + piece) if used + piece <= width + 1e-6 else (count + 1, piece)
        return count

    def latex(self) -> str:
        words = (r"\allowbreak{}".join(map(escape_latex, word)) for word in self.words)
        text = " ".join(word.replace(" ", "~") for word in words)
        if self.is_bold:
            return rf"\textbf{{{text}}}"
        # After a row's end, LaTeX would take a bracket or a star for an option.
        return f"{{{text}}}" if text.startswith(("[", "*")) else text

    def _width(self, text: str) -> float:
        return text_width(text) * (_BOLD if self.is_bold else 1)


class TableColumn(NamedTuple):
    """A column's cells, the first of which is its head."""

    cells: list[Cell]
    is_numeric: bool
    least_width: float
    body_width: float  # at which only the head wraps
    full_width: float  # at which nothing does

    @classmethod
    def of(cls, texts: list[str], bold_rows: Collection[int]) -> "TableColumn":
        cells = [Cell.of(text, row in bold_rows) for row, text in enumerate(texts, -1)]
        filled = [text for text in texts[1:] if any(map(str.isalnum, text))]
        is_prose = any(len(_PROSE_WORD.findall(text)) > 3 for text in filled)
        is_numeric = not is_prose and 2 * sum(bool(_NUMERIC.match(text)) for text in filled) >= len(filled)
        least, widths = max(cell.least_width for cell in cells), [cell.width for cell in cells]
        return cls(cells, is_numeric, least, max([least, *widths[1:]]), max(widths))


def latex_table(
    table: pd.DataFrame, key: str = "", bold: Collection[tuple[int, int]] = (), has_foot: bool = False
) -> str:
    """One tabular, or several if one would not fit a page.

    Args:
        table: Its cells are plain text.
        key: Plain text, which is set under the table.
        bold: The row and column numbers of the cells that are set in bold.
        has_foot: Whether a rule parts the last row from the others.
    """
    whole = [[str(head), *map(str, cells)] for head, cells in table.items()]
    texts = [list(map(_cut, column)) for column in whole]
    columns = [
        TableColumn.of(column, {row for row, other in bold if other == place})
        for place, column in enumerate(texts)
    ]
    parts = _side_by_side(columns, _naming_columns(texts, columns))
    blocks = [tabular for part in parts for tabular in _tabulars(part, has_foot)]
    if key := f"{key} {_CUT_SHORT if texts != whole else ''}".strip():
        blocks.append(rf"\parbox{{\linewidth}}{latex_paragraph(key)}")
    body = "\\medskip\n".join(f"\\noindent{block}\\par\n" for block in blocks)
    settings = rf"\small\frenchspacing\setlength{{\tabcolsep}}{{{GAP / 2:g}em}}"
    return f"% Needs \\usepackage{{booktabs}}.\n\\begingroup{settings}\n{body}\\endgroup\n"


def latex_paragraph(text: str) -> str:
    """Plain text, which fits the page however long its words are."""
    return f"{{\\raggedright {Cell.of(text).latex()}\\par}}"


def _cut(text: str) -> str:
    kept = text[: round(4 * LONGEST_CELL)]
    while text_width(kept) > LONGEST_CELL:
        kept = kept[: len(kept) * 19 // 20]
    return text if kept == text else f"{kept}…"


def _least_width(columns: Sequence[TableColumn]) -> float:
    return sum(column.least_width for column in columns) + GAP * (len(columns) - 1)


def _naming_columns(texts: list[list[str]], columns: list[TableColumn]) -> int:
    """How many of the first columns tell the rows apart, and still leave room for any other."""
    count = 1
    while count < min(MOST_NAMING_COLUMNS, len(columns)):
        rows = list(zip(*texts[:count], strict=True))
        if len(set(rows)) == len(rows) or _least_width(columns[: count + 1]) > PAGE_WIDTH - PROSE_WIDTH - GAP:
            break
        count += 1
    return count


def _side_by_side(columns: list[TableColumn], naming: int) -> list[list[TableColumn]]:
    """The fewest groups of columns that each fit the page, as nearly equal in width as may be."""

    def grouped(width: float) -> list[list[TableColumn]]:
        parts = [columns[: naming + 1]]
        for column in columns[naming + 1 :]:
            if _least_width([*parts[-1], column]) > width:
                parts.append(columns[:naming])
            parts[-1].append(column)
        return parts

    width, fewest = PAGE_WIDTH, len(grouped(PAGE_WIDTH))
    while width > 1 and len(grouped(width - 1)) == fewest:
        width -= 1
    return grouped(width) if columns else []


def _widths(columns: list[TableColumn]) -> list[float]:
    """Spare room goes first to the columns that need little of it to stop wrapping, and last to the heads."""
    widths = [column.least_width for column in columns]
    spare = PAGE_WIDTH - _least_width(columns)
    for wanted in [column.body_width for column in columns], [column.full_width for column in columns]:
        lacking = {place: wanted[place] - width for place, width in enumerate(widths)}
        for place in sorted(lacking, key=lacking.__getitem__):
            if lacking[place] <= spare / 2:
                widths[place] = wanted[place]
                spare -= lacking.pop(place)
        share = min(1.0, spare / (sum(lacking.values()) or 1))
        for place, lack in lacking.items():
            widths[place] += share * lack
            spare -= share * lack
    return widths


def _tabulars(columns: list[TableColumn], has_foot: bool) -> Iterator[str]:
    """One for each page of rows."""
    widths = _widths(columns)
    kinds, starts = zip(*map(_setting, columns, widths), strict=True)
    row_end = r"\tabularnewline" if starts[-1] else r"\\"  # since \raggedright gives \\ another meaning
    rows = list(zip(*(column.cells for column in columns), strict=True))
    heights = [max(map(Cell.lines, row, widths)) for row in rows]
    lines = [
        " & ".join(start + cell.latex() for start, cell in zip(starts, row, strict=True)) + f" {row_end}\n"
        for row in rows
    ]
    if has_foot:
        lines[-1] = f"\\midrule\n{lines[-1]}"
    # Where rows take several lines, a little space shows where each begins.
    between = "\\addlinespace[2pt]\n" if max(heights[1:], default=1) > 1 else ""
    pages: list[list[str]] = [[]]
    used: float = heights[0]
    for line, height in zip(lines[1:], heights[1:], strict=True):
        if pages[-1] and used + height > PAGE_LINES:
            pages.append([])
            used = heights[0]
        pages[-1].append(line)
        used += height + (0.2 if between else 0)
    for page in pages:
        body = between.join(page).removeprefix("\\midrule\n")
        yield (
            f"\\begin{{tabular}}{{@{{}}{''.join(kinds)}@{{}}}}\n"
            f"\\toprule\n{lines[0]}\\midrule\n{body}\\bottomrule\n\\end{{tabular}}"
        )


def _setting(column: TableColumn, width: float) -> tuple[str, str]:
    """A column's type, and what each of its cells starts with."""
    if width >= column.full_width - 1e-6:
        return "r" if column.is_numeric else "l", ""
    return f"p{{{width + 0.005:.2f}em}}", r"\raggedleft " if column.is_numeric else r"\raggedright "
