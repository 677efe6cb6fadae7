"""The text of the two files that `init` writes."""

from collections.abc import Callable, Sequence
from pathlib import Path

import jinja2
import yaml

from gate.errors import listing
from gate.init import discovery, starter
from gate.readers.assemble import read
from gate.readers.part import Request, parse_map
from gate.sources.located import Source, locate

MIXED = "score"
"""What the readers call the metric of tasks that each have their own."""


def workflow(action: str) -> str:
    return _render("workflow.yml.j2", action=action)


def gate_file(
    root: Path,
    say: Callable[[str], None],
    *,
    results: Sequence[str],
    baseline: str | None,
    metric: str | None,
    columns: tuple[str, ...],
    datasets: Sequence[Path],
) -> str:
    """Each choice that the user did not make is said."""
    request = Request(map=parse_map(columns), metrics=(metric or "",))
    items = read(locate(results, root) if results else _found(root, say), request)
    plan = starter.draft(items, root, globs=results, baseline=baseline, datasets=datasets)
    say(f"Metric: {plan.metric}, where {'lower' if plan.lower_is_better else 'higher'} is better.")
    say(f"Candidates: {listing(plan.candidates)}. Baseline: {plan.baseline} ({plan.why}).")
    if any(isinstance(source, dict) for source in plan.arms.values()):
        say("Set `covers` in the gate file to the code that the results depend on. Until then, a pull request that")
        say("brings no new results is blocked, the one that adds the gate too.")
    if not plan.same_tasks:
        say("The arms ran different tasks, so G1 cannot compare them. If some are shards of one run, delete the gate")
        say("file and name each run: suregate init 'production=eval/main/*.json' 'candidate=eval/new/*.json'")
    named = metric or (None if plan.metric == MIXED else plan.metric)
    return _render("gate.yml.j2", plan=plan, metric=named, columns=dict(request.map))


def _found(root: Path, say: Callable[[str], None]) -> list[Source]:
    (kind, paths), *others = discovery.find(root)
    sources = [Source(path, None, path.relative_to(root).as_posix()) for path in paths]
    say(f"Found {kind} results: {listing((source.shown for source in sources), most=5)}.")
    for kind, paths in others:
        say(f"Left out {kind} files, such as {paths[0].relative_to(root)}. Name them to gate them.")
    return sources


def _render(template: str, **values: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gate.templates", ""),
        undefined=jinja2.StrictUndefined,
        finalize=_as_yaml,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(template).render(values)


def _as_yaml(value: object) -> str:
    """One line that stays one value, whatever a name holds."""
    style = '"' if isinstance(value, str) and not value.isprintable() else None
    text = yaml.safe_dump([value], default_flow_style=True, default_style=style, allow_unicode=True, width=2**31)
    return text[1:-2]
