"""What the steps of one run share."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct

from gate.errors import NotComparable
from gate.git.change import Change, Push
from gate.git.workspace import Workspace
from gate.judge.judged import Judged
from gate.verdict import Outcome, Proof, Verdict


class Context(Struct, frozen=True, kw_only=True):
    """Where a run happens: its working folder, where it stores the verdict, and the change or push under test."""

    root: Path
    out: Path | None = None
    change: Change | None = None
    push: Push | None = None


class Session(Struct, frozen=True):
    workspace: Workspace
    cleanup: ExitStack

    def scratch(self) -> Path:
        """An empty folder that lasts until the run ends."""
        from tempfile import TemporaryDirectory

        return Path(self.cleanup.enter_context(TemporaryDirectory(prefix="suregate-"))).resolve()


class Found(Struct, frozen=True):
    """A verdict, what was read for it by name, and the files to store beside it."""

    verdict: Verdict
    inputs: Mapping[str, Path | bytes] = {}
    reports: Mapping[str, bytes] = {}


class Refused(NotComparable):
    """A refusal that belongs to a named proof."""

    def __init__(self, proof: str, message: object) -> None:
        super().__init__(str(message))
        self.proof = proof


@contextmanager
def opened(context: Context) -> Iterator[Session]:
    workspace = Workspace(context.root, out=context.out, change=context.change, push=context.push)
    if context.out:
        workspace.start()
    with ExitStack() as cleanup:
        yield Session(workspace, cleanup)


def refused(gate: str, refusal: NotComparable) -> Judged:
    name = refusal.proof if isinstance(refusal, Refused) else "comparable"
    return Judged(name=gate).proved([Proof(name=name, result=Outcome.NOT_COMPARABLE, detail=str(refusal))])
