"""The text of the two files that `init` writes."""

import posixpath
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import jinja2
import msgspec
import numpy as np
import yaml

from gate.errors import listing
from gate.init import discovery, reach, starter
from gate.init.layout import Layout
from gate.init.starter import Starter
from gate.items import Items
from gate.items.lookup import Selection, Table
from gate.readers.assemble import read
from gate.readers.question import OpenPoints, Proposal
from gate.results import request_for
from gate.sources.covers import worded
from gate.sources.globs import WILDCARD, alternatives
from gate.sources.located import Source, locate, split
from gate.spec import yaml_text
from gate.spec.ask import GATE, gate_of
from gate.spec.gate import GateFile

Say = Callable[[str], None]
Answer = Callable[[OpenPoints], Sequence[Proposal]]
"""Gives a choice for each point, or raises."""


def first_gate(
    layout: Layout,
    say: Say,
    answer: Answer,
    *,
    results: Sequence[str],
    options: Mapping[str, Any],
    datasets: Sequence[Path],
) -> Starter:
    """Each choice that the user did not make is said."""
    sources = locate(results, layout.root) if results else _found(layout.root, say)
    items, options = _understood(sources, options, answer)
    plan = starter.draft(items, layout, globs=results, options=options, datasets=datasets)
    for line in _described(plan, items, chose_covers=not options.get("covers")):
        say(line)
    return plan


def gate_file(file: GateFile) -> str:
    document = msgspec.json.decode(msgspec.json.encode(file))
    sections = {key: yaml_text.dump({key: value}).rstrip() for key, value in document.items()}
    return _environment().get_template("gate.yml.j2").render(sections=sections, file=file)


def workflow(action: str, *, made: Sequence[str] = (), records_on: str | None = None) -> str:
    """made: the globs of the results that the workflow must make. records_on: the default branch, with a history."""
    globs = list(dict.fromkeys(map(posixpath.normpath, made)))
    # An artifact starts at the folder that its paths have in common.
    fixed = ["/".join(takewhile(lambda part: not WILDCARD.search(part), glob.split("/")[:-1])) for glob in globs]
    return (
        _environment()
        .get_template("workflow.yml.j2")
        .render(
            action=action,
            paths="\n".join(globs),
            folder=(globs and posixpath.commonpath(fixed)) or ".",
            hidden=any(part.startswith(".") for glob in globs for part in glob.split("/")),
            records_on=records_on,
        )
    )


def workflow_for(file: GateFile, layout: Layout, action: str, *, committed: bool) -> str:
    globs = [split(pattern, layout.root)[1] for pattern in file.patterns]
    globs += [one if isinstance(one, str) else one.glob for one in file.arms.values()]
    plain = [] if committed else [one for glob in globs for one in alternatives(glob)]
    made = [one for glob in plain for one in discovery.with_companions(glob, layout.root)]
    records = file.history and file.history.branch
    return workflow(action, made=made, records_on=layout.default_branch if records else None)


def _found(root: Path, say: Say) -> list[Source]:
    (kind, paths), *others = discovery.find(root)
    sources = [Source(path, None, path.relative_to(root).as_posix()) for path in paths]
    say(f"Found {kind} results: {listing((source.shown for source in sources), most=5)}.")
    for kind, paths in others:
        say(f"Left out {kind} files, such as {paths[0].relative_to(root)}. Name them to gate them.")
    return sources


def _understood(
    sources: Sequence[Source], options: Mapping[str, Any], answer: Answer
) -> tuple[Items, Mapping[str, Any]]:
    """The items, and the options with every open point settled. One answer may open another point."""
    while True:
        file = gate_of(["*"], options)
        try:
            return read(sources, request_for(file, file.gates[GATE])), options
        except OpenPoints as question:
            answered = {**options, **question.says(answer(question))}
            if answered == options:
                raise
            options = answered


def _described(plan: Starter, items: Items, *, chose_covers: bool) -> Iterator[str]:
    comparison, covers = plan.comparison, plan.file.provenance and plan.file.provenance.covers
    yield f"Metric: {plan.metric.name}, where {plan.metric.better} is better."
    yield f"Baseline: {plan.baseline}."
    arm = comparison.baseline if comparison.baseline in items.files else next(iter(items.files))
    yield from reach.described(items, str(arm), plan.metric, comparison, plan.file.alpha)
    if covers and chose_covers:
        yield f"The results are taken to depend on all of {worded(covers)}. Check that under `covers`."
    elif plan.committed and not covers:
        yield "Set `covers` to the code that the results depend on. Until then, each pull request needs new results."
    table = Table(items)
    tasks = (table.units(name, Selection(metric=plan.metric.name)).tasks for name in table.rows)
    if len({np.unique(own).tobytes() for own in tasks if own is not None}) > 1:
        yield "The arms ran different tasks. If some are shards of one run, delete the gate file and name each run:"
        yield "  suregate init 'production=eval/main/*.json' 'candidate=eval/new/*.json'"


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gate.templates", ""),
        undefined=jinja2.StrictUndefined,
        variable_start_string="<<",
        variable_end_string=">>",
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["yaml"] = _as_yaml
    return environment


def _as_yaml(value: str) -> str:
    """One line that stays one value, whatever a name holds. A workflow would evaluate `${{`."""
    text = value.replace("${{", "${{ '${{' }}")
    style = None if text.isprintable() else '"'
    return yaml.safe_dump([text], default_flow_style=True, default_style=style, allow_unicode=True, width=2**31)[1:-2]
