"""Write what comes from the table of options: the action's inputs, docs/options.md and the gate file's schema.

Run it as `python -m scripts.generate` after changing an option. A test fails while a file is out of date.
"""

import json
import re
from pathlib import Path

from gate.github.inputs import ALIASES, INPUTS, OWN
from gate.spec import gate_file
from gate.spec.options import COMPARE, RUN, Option

ROOT = Path(__file__).parent.parent
PLACES = {"Comparison": "compare.", "Policy": "provenance.", "HistoryOptions": "history.", "GateFile": ""}
INTRODUCTION = """# Options

Each option is a flag, an input of [the action](action.md) and a keyword of [the Python API](python.md). The keyword
is the flag with underscores. Options of `compare` are also keys of [a gate file](gate-files.md), and
`suregate compare --print-gate` prints the file that your flags stand for.

A list is given by repeating its flag, or with one value a line in the action. A switch is `true` or `false` there.
"""


def described(option: Option) -> str:
    choices = f" One of {', '.join(f'`{choice}`' for choice in option.choices)}." if option.choices else ""
    default = f" Default `{str(option.default).lower()}`." if option.default else ""
    return option.help + choices + default


def inputs() -> str:
    lines = ["inputs:"]
    rows = {name: (one.help, one.default) for name, one in OWN.items()}
    for name, option in INPUTS.items():
        form = " `true` or `false`." if option.takes(bool) else " One a line." if option.repeats else ""
        rows[name] = described(option) + form, ""
    rows |= {alias: (f"Another name for `{name}`.", "") for alias, name in ALIASES.items()}
    for name, (description, default) in rows.items():
        lines += [f"  {name}:", f"    description: {json.dumps(description)}"]
        lines += [f"    default: {json.dumps(default)}"] if default else []
    return "\n".join(lines) + "\n\n"


def row(option: Option) -> str:
    flag = f"`{f'--{option.dashed} {option.value}'.strip()}`" if option.flag else ""
    flag += f", `--{option.off}`" if option.off else ""
    place = PLACES.get(option.section.__name__)
    key = "" if place is None else f"`{place}{option.key}`"
    return f"| {flag} | {f'`{option.input}`' if option.input else ''} | {key} | {described(option)} |"


def page() -> str:
    header = "| flag | input | key in a gate file | meaning |\n|---|---|---|---|"
    parts = [INTRODUCTION]
    for command, table in (("compare", COMPARE), ("run", RUN)):
        parts.append("\n".join([f"## {command}\n", header, *map(row, table.values())]) + "\n")
    own = (f"| `{name}` | {one.help} |" for name, one in OWN.items())
    return "\n".join([*parts, "## The action alone\n", "| input | meaning |\n|---|---|", *own]) + "\n"


def files() -> dict[Path, str]:
    texts = {
        ROOT / "docs/options.md": page(),
        ROOT / "docs/gate.schema.json": json.dumps(gate_file.schema(), indent=2) + "\n",
    }
    for path in (ROOT / "action.yml", ROOT / "composite/action.yml"):
        texts[path] = re.sub(r"(?ms)^inputs:\n.*?(?=^outputs:)", lambda _: inputs(), path.read_text())
    return texts


if __name__ == "__main__":
    for path, text in files().items():
        path.write_text(text)
