"""Which gate file decides: that of the flags, a preset, the one on disk, or that of a pull request's base."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from gate import kinds
from gate.errors import GateError, NotComparable
from gate.judge.conclusion import Frame, conclude, error_verdict
from gate.judge.judged import Judged, refused
from gate.paths import confine
from gate.proofs.subject import Subject
from gate.session import Session
from gate.spec.ask import Ask
from gate.spec.gate import DEFAULT_GATE_FILE, GateFile, in_order
from gate.spec.policy import merged
from gate.verdict import GateEdit, Verdict

if TYPE_CHECKING:
    from gate.sources.gate_edit import Rules, Versions


class Ran(Struct, frozen=True):
    """One gate, with what was read for it and the files to store. It has a `subject` if it was proved and judged."""

    judged: Judged
    subject: Subject | None = None
    inputs: Mapping[str, Path | bytes] = {}
    reports: Mapping[str, bytes] = {}


class Ruling(Struct, frozen=True, kw_only=True):
    """What the gates of one file found."""

    gates: tuple[Ran, ...]
    file: GateFile | None = None
    rules: Mapping[str, bytes] = {}
    """The file's text, by its name."""
    notes: tuple[str, ...] = ()
    edit: GateEdit | None = None

    def verdict(self, ask: Ask) -> Verdict:
        # An edit that its base's rules cannot judge is no refusal that a step may waive.
        waivable = self.file or not self.edit
        frame = Frame(
            blocking=ask.options if waivable else replace(ask.options, fail_on_not_comparable=True),
            alpha=self.file.alpha if self.file else None,
            non_pass_exit=self.file.non_pass_exit if self.file else None,
            notes=self.notes,
            evidence={ran.judged.name: ran.subject.digest for ran in self.gates if ran.subject and self.rules},
            gate_edit=self.edit,
            command=ask.command,
            diagnostic=ask.options.diagnostic,
        )
        return conclude([ran.judged for ran in self.gates], frame)


RunFile = Callable[[GateFile, str | None], Ruling]
"""Takes a gate file, and the change label if that is not the file's to choose."""


def decide(session: Session, run: RunFile) -> Ruling:
    if session.ask.file:
        return run(session.ask.file, None)
    from gate.sources.gate_edit import Rules, versions

    workspace, options = session.workspace, session.ask.options
    if options.preset:
        if options.config:
            raise GateError("--config and --preset exclude each other. Keep one.")
        return _by(Rules(f"preset {options.preset}", kinds.preset(options.preset)), run)
    name = options.config or DEFAULT_GATE_FILE
    path = workspace.root / name
    if not Path(name).is_absolute() and ".." not in Path(name).parts and not options.diagnostic:
        confine([path], workspace.root)
    if not workspace.change or options.diagnostic:
        return _by(Rules(name, path.read_bytes() if path.is_file() else None), run)
    try:
        both = versions(workspace, path)
    except NotComparable as refusal:
        return _refusal(f"the base's gate file decides a pull request, but {refusal}", options.gate)
    if not both.base:
        ruling = _by(both.new, run)
        note = f"{both.new.name} is a first gate file: the base has none, so it is used as it is."
        return replace(ruling, notes=(note, *ruling.notes))
    return _edited(session, both, both.base, run) if both.diff else _by(both.base, run)


def current(session: Session) -> GateFile:
    """The gate file as the checkout has it. The session must be outside a pull request."""
    assert not session.workspace.change
    file = decide(session, lambda file, _: Ruling(gates=(), file=file)).file
    assert file
    return file


def _edited(session: Session, both: "Versions", base: "Rules", run: RunFile) -> Ruling:
    ask = session.ask
    label = _label(base, ask.options.gate)
    accepted = session.workspace.labelled(label)

    def attempt(rules: "Rules") -> Ruling | GateError:
        try:
            return _by(rules, run, label)
        except GateError as error:
            return error

    old, new = attempt(base), attempt(both.new)
    deciding = new if accepted else old
    if isinstance(deciding, GateError):
        if isinstance(new, GateError):
            raise deciding
        why = f"the base's gate file cannot judge this change. A maintainer accepts its edit with the label `{label}`."
        deciding = _refusal(f"{why} The cause: {deciding}", ask.options.gate)
    if not accepted and deciding.file:
        from gate.proofs import loosening

        *others, last = deciding.gates
        error = new if isinstance(new, GateError) else None
        held = replace(last, judged=loosening.hold(last.judged, base, both.new, label, error))
        deciding = replace(deciding, gates=(*others, held))
    then, now = (error_verdict(str(one)) if isinstance(one, GateError) else one.verdict(ask) for one in (old, new))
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
    return replace(deciding, edit=edit)


def _by(rules: "Rules", run: RunFile, label: str | None = None) -> Ruling:
    from gate.spec.gate_file import parse

    if rules.text is None:
        raise GateError(
            f"there is no gate file at {rules.name}. Write one with `suregate init`, or name it with --config."
        )
    return replace(run(parse(rules.text, rules.name), label), rules={rules.name: rules.text})


def _label(base: "Rules", gate: str | None) -> str:
    """A broken gate file names no label, so the default accepts its repair."""
    from gate.spec.gate_file import parse

    policies = []
    with suppress(GateError):
        file = parse(base.text or b"", base.name)
        policies.append(file.provenance)
        policies += [file.gates[name].provenance for name in in_order(file, gate)]
    return merged(*policies).label


def _refusal(message: str, gate: str | None) -> Ruling:
    return Ruling(gates=(Ran(refused(gate or "run", NotComparable(message, proof="base-rules"))),))
