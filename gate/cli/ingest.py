"""`suregate ingest`."""

from pathlib import Path

import click

from gate.cli.options import flags
from gate.spec.options import COMPARE


@click.command("ingest")
@click.argument("results", nargs=-1, required=True)
@click.option("--out", type=Path, default="items.parquet", show_default=True, help="A .parquet or .csv file.")
@click.option("--policy-id", metavar="NAME", help="The arm of every file, as with NAME=GLOB.")
@click.option("--metric", multiple=True, help="A metric to keep. The default is all that every file has.")
@click.option("--column", multiple=True, help="A further column to keep, for --cluster, where or by.")
@flags(COMPARE, "adapter", "map", "range", "lower_is_better", "cluster", "baseline")
def command(
    results: tuple[str, ...],
    out: Path,
    policy_id: str | None,
    metric: tuple[str, ...],
    column: tuple[str, ...],
    **given: object,
) -> int:
    """Write result files as one table, which `compare` and `run` read as they would the files.

    \b
    RESULTS are files, GLOB or NAME=GLOB. The range and direction are those of the first metric. Example:
      suregate ingest "eval/*.json" --out items.csv
    """
    import numpy as np
    from msgspec.structs import replace

    from gate.readers.assemble import read
    from gate.readers.table import ingested
    from gate.reports.escape import plain
    from gate.results import request_for
    from gate.sources.located import locate
    from gate.spec.ask import GATE, gate_of

    sources = [replace(source, arm=source.arm or policy_id) for source in locate(results, Path.cwd())]
    ingested.check_target(out, [source.path for source in sources])
    file = gate_of(results, given | {"metric": next(iter(metric), None)})
    request = request_for(file, file.gates[GATE])
    columns = tuple(dict.fromkeys([*column, *request.columns]))
    items = read(sources, replace(request, metrics=metric, columns=columns, every_metric=not metric, undirected=()))
    ingested.write(items, out)
    arms, unscored = items.labels["arm"], np.isnan(next(iter(items.metrics.values())))
    counts = zip(np.bincount(arms.codes), np.bincount(arms.codes, unscored), strict=True)
    lines = [f"Wrote {len(unscored):,} rows to {out}. Metrics: {', '.join(items.metrics)}."]
    for name, (rows, missing) in zip(arms.names, counts, strict=True):
        lines.append(f"  {name}: {rows:,} rows" + (f", {missing:,.0f} unscored" if missing else ""))
    click.echo("\n".join(map(plain, [*lines, *items.notes])))
    return 0
