"""Which gate file decides: a preset, the one on disk, or that of a pull request's base."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from gate.errors import GateError, NotComparable, unknown
from gate.git.workspace import Workspace
from gate.judge.conclusion import conclude, error_verdict
from gate.paths import confine
from gate.pipeline.session import Found, Refused, refused
from gate.sources.gate_edit import Rules, Versions, versions
from gate.spec.gate import GateFile
from gate.spec.gate_file import in_order, parse
from gate.spec.options import RunOptions
from gate.spec.policy import CHANGE_LABEL, merged
from gate.verdict import GateEdit, Verdict

PRESETS = {"tma": Path(__file__).parents[1] / "tma" / "preset.yml"}

Judge = Callable[[GateFile, str | None], Found]
"""Takes a gate file, and the change label if that is not the file's to choose."""


def decide(workspace: Workspace, options: RunOptions, name: str, judge: Judge) -> Found:
    """`name` is the gate file's path, unless there is a preset."""
    if options.preset:
        return _by(_preset(options), judge)
    path = workspace.root / name
    if not Path(name).is_absolute() and ".." not in Path(name).parts and not options.diagnostic:
        confine([path], workspace.root)
    if not workspace.change or options.diagnostic:
        return _by(Rules(name, path.read_bytes() if path.is_file() else None), judge)
    try:
        both = versions(workspace, path)
    except NotComparable as refusal:
        return Found(_refusal(f"the base's gate file decides a pull request, but {refusal}", options))
    if not both.base:
        found = _by(both.new, judge)
        note = f"{both.new.name} is a first gate file: the base has none, so it is used as it is."
        return replace(found, verdict=replace(found.verdict, notes=(note, *found.verdict.notes)))
    return _edited(workspace, options, both, both.base, judge) if both.diff else _by(both.base, judge)


def _edited(workspace: Workspace, options: RunOptions, both: Versions, base: Rules, judge: Judge) -> Found:
    label = _label(base, options)
    accepted = workspace.labelled(label)

    def attempt(rules: Rules) -> Found | GateError:
        try:
            return _by(rules, judge, label)
        except GateError as error:
            return error

    old, new = attempt(base), attempt(both.new)
    deciding = new if accepted else old
    if isinstance(deciding, GateError):
        if isinstance(new, GateError):
            raise deciding
        why = f"the base's gate file cannot judge this change. A maintainer accepts its edit with the label `{label}`."
        deciding = Found(replace(_refusal(f"{why} The cause: {deciding}", options), blocks=True))
    then, now = (error_verdict(str(one)) if isinstance(one, GateError) else one.verdict for one in (old, new))
    edit = GateEdit(
        path=base.name,
        diff=both.diff,
        label=label,
        accepted=accepted,
        base_verdict=then.verdict,
        base_reason=then.reason,
        new_verdict=now.verdict,
        new_reason=now.reason,
    )
    return replace(deciding, verdict=replace(deciding.verdict, gate_edit=edit))


def _by(rules: Rules, judge: Judge, label: str | None = None) -> Found:
    if rules.text is None:
        raise GateError(
            f"there is no gate file at {rules.name}. Write one with `suregate init`, or name it with --config."
        )
    found = judge(parse(rules.text, rules.name), label)
    return replace(found, inputs={rules.name: rules.text, **found.inputs})


def _label(base: Rules, options: RunOptions) -> str:
    """A broken gate file names no label, so the default accepts its repair."""
    policies = []
    with suppress(GateError):
        file = parse(base.text or b"", base.name)
        policies.append(file.provenance)
        policies += [file.gates[name].provenance for name in in_order(file, options.gate)]
    return merged(*policies).change_label or CHANGE_LABEL


def _preset(options: RunOptions) -> Rules:
    if options.config:
        raise GateError("--config and --preset exclude each other. Keep one.")
    if options.preset not in PRESETS:
        raise GateError(unknown("preset", str(options.preset), PRESETS))
    return Rules(f"preset {options.preset}", PRESETS[options.preset].read_bytes())


def _refusal(message: str, options: RunOptions) -> Verdict:
    return conclude([refused(options.gate or "run", Refused("base-rules", message))], options)
