"""The verdict as GitHub's Markdown: the job summary and the body of the comment."""

import re
from collections.abc import Iterable

from gate.reports.escape import in_tag, markdown, plain
from gate.reports.outline import outline
from gate.reports.page import COMMAND, Block, Page, Row, Tone, clip
from gate.verdict import Verdict

SUMMARY = 1024 * 1024
"""GitHub drops a larger job summary whole."""
ROWS = 100
FEWEST_FOLDED = 3
ICONS: dict[Tone, str] = {
    "pass": "✅",
    "fail": "❌",
    "inconclusive": "⚠️",
    "not-comparable": "🚫",
    "error": "🛑",
    "neutral": "⚪\ufe0f",
}


def render(verdict: Verdict, limit: int = SUMMARY) -> str:
    """At most `limit` bytes of UTF-8: tables lose their last rows first, and the verdict goes last."""
    page = outline(verdict, most=ROWS)
    heading = f"## {ICONS[page.tone]} suregate: {' · '.join(filter(None, (page.title.lower(), page.effect)))}"
    for most in (ROWS, 50, 25, 12, 6, 3, 1):
        page = page if most == ROWS else outline(verdict, most=most)
        if fitting := _fitting([heading, *opening(page), *tables(page), *_reproduce(page)], limit):
            return fitting
    for blocks in ([heading, *opening(page)], [heading, markdown(clip(page.reason))], [heading]):
        if fitting := _fitting(blocks, limit):
            return fitting
    return ""


def opening(page: Page) -> list[str]:
    advice = f"**Next:** {_advice(page.advice)}" if page.advice else ""
    return list(filter(None, (markdown(page.reason), advice, " · ".join(map(markdown, page.facts)))))


def tables(page: Page) -> list[str]:
    return [block for section in page.sections for block in _section(section)]


def fenced(lines: Iterable[str], language: str) -> str:
    """A code block that no line of it can close."""
    body = "\n".join(map(plain, lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"


def _advice(text: str) -> str:
    parts = COMMAND.split(text)
    return " ".join(f"`{part}`" if place % 2 else markdown(part) for place, part in enumerate(parts)).strip()


def _fitting(blocks: list[str], limit: int) -> str:
    text = "\n\n".join(blocks) + "\n"
    return text if len(text.encode()) <= limit else ""


def _section(section: Block) -> list[str]:
    whole = section.minor or len(section.rows) < section.open + FEWEST_FOLDED
    first = section.rows if whole else section.rows[: section.open]
    rest = section.rows[len(first) :]
    blocks = [_rows(section, first), *(_folded(f"{len(rest):,} more", [_rows(section, rest)]) if rest else ())]
    blocks += [fenced(row.listing, "diff") for row in section.rows if row.listing]
    if footer := f"{section.caption} {section.more}".strip():
        blocks.append(f"<sub>{markdown(footer)}</sub>")
    return _folded(section.title, blocks) if section.minor else [f"### {markdown(section.title)}", *blocks]


def _rows(section: Block, rows: tuple[Row, ...]) -> str:
    if not section.columns:
        return "\n".join(f"- {markdown(row.cells[0])}" for row in rows)
    judged = any(row.status for row in rows)
    header = [*(["Result"] if judged else []), *map(markdown, section.columns)]
    lines = [header, [":--"] * len(header), *(_cells(row, judged=judged) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _cells(row: Row, *, judged: bool) -> list[str]:
    cells = [f"{ICONS['fail']}&nbsp;" * (at in row.failing) + markdown(cell) for at, cell in enumerate(row.cells)]
    for quote in row.quotes:
        if quote.is_main:
            cells[quote.column] = f"<b>{cells[quote.column]}</b><br>{markdown(quote.line)}"
    below = [(column, markdown(line)) for column, line in enumerate(row.small) if line]
    below += [(0, markdown(remark)) for remark in row.remarks]
    below += [(one.column, f"<b>{one.label}:</b> {markdown(one.line)}") for one in row.quotes if not one.is_main]
    for column, line in below:
        cells[column] += f"<br><sub>{line}</sub>"
    return [*([f"{ICONS[row.tone]} {row.status}".replace(" ", "&nbsp;")] if judged else []), *cells]


def _folded(summary: str, blocks: list[str]) -> list[str]:
    return [f"<details><summary>{in_tag(summary)}</summary>", *blocks, "</details>"]


def _reproduce(page: Page) -> list[str]:
    return _folded("Reproduce", [fenced([page.command], "sh")]) if page.command else []
