"""Checks of the gate's own set-up, for `doctor`: what would stop it before it judged anything."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from gate.errors import GateError
from gate.git.repository import FULL_HISTORY, CannotTell, Repository
from gate.lerobot.findings import Finding, LintRule, counted
from gate.sources import folder, located
from gate.spec import gate_file
from gate.spec.gate import DEFAULT_GATE_FILE, GateFile

GATE_FILE = LintRule("DR006", "gate file")
GLOBS = LintRule("DR007", "result globs")
HISTORY = LintRule("DR008", "git history")


def setup(root: Path, results: Sequence[str], config: str | None, given_source: str | None) -> Iterator[Finding]:
    file, name = None, config or DEFAULT_GATE_FILE
    if config is None and not (root / name).exists():
        yield GATE_FILE.skipped(f"there is no {DEFAULT_GATE_FILE}, and no --config")
    else:
        try:
            file = gate_file.parse((root / name).read_bytes(), name)
            yield GATE_FILE.passed(f"{name} is valid, with {counted(len(file.gates), 'gate')}")
        except OSError as error:
            yield GATE_FILE.error(f"{name}: {error.strerror}", "Check the path.")
        except GateError as error:
            yield GATE_FILE.error(str(error), "")
    globs = [_glob(pattern, root) for pattern in results]
    if file:
        globs += _file_globs(file, root, given_source)
    yield from dict.fromkeys(globs) or [GLOBS.skipped("no RESULTS were given, and no gate file names any")]
    yield _history(root)


def _file_globs(file: GateFile, root: Path, given_source: str | None) -> Iterator[Finding]:
    patterns = list(file.patterns)
    for name, arm in file.arms.items():
        if isinstance(arm, str) or not arm.ref:
            patterns.append(arm if isinstance(arm, str) else arm.glob)
        else:
            yield GLOBS.skipped(f"the arm '{name}' is read at the commit '{arm.ref}'")
    for marker in dict.fromkeys(gate.source for gate in file.gates.values()):
        try:
            source = folder.resolve(root, given_source, marker)
        except GateError as error:
            yield GLOBS.error(str(error), "")
        else:
            yield from (_glob(pattern, source) for pattern in patterns)


def _glob(pattern: str, source: Path) -> Finding:
    try:
        return GLOBS.passed(f"'{pattern}' matches {counted(len(located.locate([pattern], source)), 'file')}")
    except GateError as error:
        return GLOBS.error(str(error), "")


def _history(root: Path) -> Finding:
    try:
        shallow = Repository.holding(root).shallow
    except CannotTell as error:
        return HISTORY.skipped(str(error))
    if shallow:
        return HISTORY.warning("the checkout is shallow, so proofs that need history are not comparable", FULL_HISTORY)
    return HISTORY.passed("the checkout has its whole history")
