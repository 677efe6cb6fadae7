"""The verdict as one HTML file that runs no script and makes no request."""

from collections.abc import Sequence
from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gate.reports.charts import chart
from gate.reports.escape import visible
from gate.reports.outline import outline
from gate.reports.page import COMMAND, Block
from gate.verdict import Verdict

ROWS = 5000
NOTEBOOK_ROWS = 200


def render(verdict: Verdict, extra: Sequence[Block] = ()) -> str:
    """A whole document. `extra` sections follow the verdict's own."""
    return _fill("report.html.j2", verdict, extra, ROWS)


def fragment(verdict: Verdict) -> str:
    """An element for a notebook's `_repr_html_`, whose styles reach nothing outside it."""
    return _fill("report-body.html.j2", verdict, (), NOTEBOOK_ROWS)


def _fill(template: str, verdict: Verdict, extra: Sequence[Block], most: int) -> str:
    page = outline(verdict, most=most, full=True)
    power = [chart(verdict.power, required_n=verdict.required_n)] if verdict.power else []
    charts = [drawn for drawn in (*power, *map(chart, verdict.curves)) if drawn]
    return environment().get_template(template).render(page=page, sections=[*page.sections, *extra], charts=charts)


@cache
def environment() -> Environment:
    templates = Environment(
        loader=PackageLoader("gate.templates", "."),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters["percent"] = lambda place: f"{100 * place:.4g}%"
    templates.filters["by_commands"] = COMMAND.split
    return templates
