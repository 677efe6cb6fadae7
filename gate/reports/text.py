"""The verdict for a terminal or a log."""

import textwrap
import unicodedata

from msgspec.structs import replace

from gate.reports.axis import Plot
from gate.reports.escape import plain
from gate.reports.page import Block, Page, Row, Tone
from gate.verdict import Verdict

WIDTH = 110
ROWS = 200
PLOT, NARROWEST_PLOT = 25, 13
BOLD, DIM = "1", "2"
COLOURS: dict[Tone, str] = {
    "pass": "32",
    "fail": "31",
    "inconclusive": "33",
    "not-comparable": "35",
    "error": "31",
    "neutral": "39",
}


def render(verdict: Verdict, *, colour: bool = False, width: int = WIDTH) -> str:
    """A terminal folds nothing away, and with one metric the tables of arms and checks already say it all."""
    if len({one.metric for one in verdict.metrics}) == 1:
        verdict = replace(verdict, metrics=())
    from gate.reports.outline import outline

    return layout(outline(verdict, most=ROWS, folds=False), colour=colour, width=width)


def layout(page: Page, *, colour: bool = False, width: int = WIDTH) -> str:
    screen = _Screen(colour, max(width, 40))
    label = page.title.upper()
    first, *rest = screen.wrap(f"{label}: {page.reason}")
    lines = [screen.paint(label, f"{BOLD};{COLOURS[page.tone]}") + first[len(label) :], *rest]
    if page.advice:
        lines += screen.wrap(f"Next: {page.advice}")
    for fact in page.facts:
        lines += screen.wrap(f"{fact}.")
    for section in page.sections:
        lines += ["", screen.paint(plain(section.title), BOLD), *screen.section(section)]
    if page.effect and page.tone in ("inconclusive", "not-comparable"):
        lines += ["", screen.paint(f"As a required check: {page.effect}.", BOLD)]
    return "\n".join(lines) + "\n"


class _Screen:
    def __init__(self, colour: bool, width: int) -> None:
        self.colour, self.width = colour, width

    def paint(self, text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour else text

    def wrap(self, text: str, first: str = "", rest: str = "  ") -> list[str]:
        return _wrap(plain(text), self.width, first, rest)

    def section(self, section: Block) -> list[str]:
        if section.columns:
            lines = self.table(section)
        else:
            lines = [line for row in section.rows for line in self.wrap(row.cells[0], "  - ", "    ")]
        footer = self.wrap(f"{section.caption} {section.more}".strip(), "  ")
        return lines + [self.paint(line, DIM) for line in footer]

    def table(self, section: Block) -> list[str]:
        """The last column wraps, and the plot moves under its row where it does not fit beside it."""
        status = max(len(row.status) for row in section.rows)
        indent = " " * (status + 4 if status else 2)
        grid = [list(map(plain, section.columns)), *map(_marked, section.rows)]
        seconds = [list(map(plain, row.small)) for row in section.rows]
        widths = [max(map(_columns, column)) for column in zip(*grid, *filter(None, seconds), strict=True)]
        room = self.width - len(indent) - sum(widths) - 2 * len(widths)
        beside = room >= NARROWEST_PLOT
        lines = [self.paint(indent + _aligned(grid[0], widths).rstrip(), DIM)]
        for row, cells, small in zip(section.rows, grid[1:], seconds, strict=True):
            lead = f"  {self.paint(row.status.ljust(status), COLOURS[row.tone])}  " if status else indent
            first, *rest = self.cells(cells, widths, len(indent))
            if small:
                rest.append(self.paint(indent + _aligned(small, widths).rstrip(), DIM))
            if row.plot and (beside or not small):
                picture = self.paint(_picture(row.plot, min(room, PLOT) if beside else PLOT), COLOURS[row.tone])
                first, rest = (f"{first}  {picture}", rest) if beside else (first, [*rest, indent + picture])
            lines += [(lead + first).rstrip(), *rest, *self.under(row, indent), *self.quoted(row, section, indent)]
        return lines

    def cells(self, cells: list[str], widths: list[int], indent: int) -> list[str]:
        start = indent + sum(widths[:-1]) + 2 * len(widths[:-1])
        room = max(self.width - start, 40)
        first, *rest = _wrap(cells[-1], room) or [""]
        return [_aligned([*cells[:-1], first], widths), *(" " * start + line for line in rest)]

    def under(self, row: Row, indent: str) -> list[str]:
        remarks = [line for remark in row.remarks for line in self.wrap(remark, indent, f"{indent}  ")]
        return [*(self.paint(line, DIM) for line in remarks), *(f"{indent}{plain(line)}" for line in row.listing)]

    def quoted(self, row: Row, section: Block, indent: str) -> list[str]:
        """A bar starts each line, so that no text can pass for a line of the report."""
        lines = []
        for quote in row.quotes:
            label = quote.label
            if label == "output":
                label += f" {section.columns[quote.column].lower()}"
            lines += self.wrap(f"{label}: {quote.line}", f"{indent}  | ", f"{indent}  |   ")
        return lines


def _marked(row: Row) -> list[str]:
    return [plain(cell) + " !" * (column in row.failing) for column, cell in enumerate(row.cells)]


def _wrap(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    return textwrap.wrap(
        text, width, initial_indent=first, subsequent_indent=rest, break_long_words=False, break_on_hyphens=False
    )


def _aligned(cells: list[str], widths: list[int]) -> str:
    return "  ".join(cell + " " * (width - _columns(cell)) for cell, width in zip(cells, widths, strict=True))


def _columns(text: str) -> int:
    """How many cells of a terminal the text fills."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)


def _picture(plot: Plot, width: int) -> str:
    """`━` is the interval, `●` the estimate, `│` the threshold (`┿` inside the interval) and `┊` the tolerance."""

    def cell(place: float) -> int:
        return round(place * (width - 1))

    marks = ["·"] * width
    if plot.extent:
        low, high = map(cell, plot.extent)
        marks[low : high + 1] = "━" * (high - low + 1)
    for bound, end, arrow in zip(plot.interval or (), (0, -1), "<>", strict=False):
        if bound is None:
            marks[end] = arrow
    if plot.tolerance is not None:
        marks[cell(plot.axis.place(plot.tolerance))] = "┊"
    if (mark := plot.even if plot.threshold is None else plot.threshold) is not None:
        line = plot.axis.place(mark)
        marks[cell(line)] = "┿" if plot.extent and plot.extent[0] <= line <= plot.extent[1] else "│"
    if plot.value is not None and marks[place := cell(plot.axis.place(plot.value))] in "·━":
        marks[place] = "●"
    return "".join(marks)
