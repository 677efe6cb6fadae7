import json

import click


@click.command("schema")
def command() -> int:
    """Print the JSON Schema of gate files, for an editor.

    \b
    Example:
      suregate schema > gate.schema.json
    """
    from gate.spec.gate_file import schema

    click.echo(json.dumps(schema(), indent=2))
    return 0
