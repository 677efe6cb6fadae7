"""What the steps of one run share."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from gate.errors import Form, GateError
from gate.git.change import Change, Push
from gate.git.workspace import Workspace
from gate.paths import confine, top
from gate.spec.ask import Ask
from gate.spec.gate import GateFile
from gate.spec.policy import Policy, merged


class Context(Struct, frozen=True, kw_only=True):
    """Where a run happens: its working folder, where it stores the verdict, and the change or push under test."""

    root: Path
    out: Path | None = None
    change: Change | None = None
    push: Push | None = None
    default_branch: str | None = None
    form: Form = "flags"
    """How the caller gives options, for a message that says what to add."""


class Session(Struct, frozen=True):
    ask: Ask
    workspace: Workspace
    cleanup: ExitStack

    @property
    def filed(self) -> bool:
        """Whether the rules come from a file, which others may have written and reviewed, and not from flags."""
        return self.ask.file is None

    def policy(self, file: GateFile, name: str, label: str | None) -> Policy:
        """The proofs that a gate is held to. `label` is the change label, if that is not the file's to choose."""
        imposed = Policy(require_review=self.ask.options.require_review or None, change_label=label)
        return merged(file.provenance, file.gates[name].provenance, imposed)

    def shows_text(self, file: GateFile) -> bool:
        """Never where any gate of the file guards a test split, since the other gates read the same results."""
        policies = (self.policy(file, name, None) for name in file.gates)
        return bool(self.ask.options.show_text) and not any(one.single_use or one.decision for one in policies)

    def scratch(self) -> Path:
        """An empty folder that lasts until the run ends."""
        from tempfile import TemporaryDirectory

        return Path(self.cleanup.enter_context(TemporaryDirectory(prefix="suregate-"))).resolve()

    def keep_inside(self, paths: Iterable[Path]) -> None:
        """A path may name a place outside the repository, but one that seems to be inside must be.

        Users may follow their own links: with flags outside a pull request, and in a diagnostic.
        """
        if self.ask.options.diagnostic or not (self.filed or self.workspace.change):
            return
        root = self.workspace.root
        inside = (Path(os.path.normpath(root.absolute())), top(root))
        confine((path for path in paths if any(map(Path(os.path.normpath(path)).is_relative_to, inside))), root)


@contextmanager
def opened(ask: Ask, context: Context) -> Iterator[Session]:
    workspace = Workspace(
        context.root, out=context.out, change=context.change, push=context.push, default_branch=context.default_branch
    )
    if context.out:
        workspace.start()
    with ExitStack() as cleanup:
        session = Session(ask, workspace, cleanup)
        try:
            yield session
        except GateError as error:
            error.address("gate file" if session.filed else context.form)
            raise
