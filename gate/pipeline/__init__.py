"""The one path: locate -> read -> verify -> estimate -> judge. The CLI, the action and the API all call it."""

from collections.abc import Sequence

from msgspec.structs import replace

from gate.errors import GateError, NotComparable
from gate.judge.comparison import NAME
from gate.judge.conclusion import conclude
from gate.pipeline import comparison
from gate.pipeline.session import Context, Found, Session, opened, refused
from gate.spec.options import CompareOptions, RunOptions, arguments
from gate.verdict import Verdict

__all__ = ["DEFAULT_GATE_FILE", "Context", "compare", "run"]

DEFAULT_GATE_FILE = ".github/gate.yml"


def compare(results: Sequence[str], options: CompareOptions, context: Context, *, frames: object = None) -> Verdict:
    """`frames` are data frames to read in place of the `results` globs."""
    with opened(context) as session:
        try:
            found = comparison.run(session, results, frames, options)
        except NotComparable as refusal:
            found = Found(conclude([refused(NAME, refusal)], options))
        command = (NAME, *arguments(options, results)) if frames is None else ()
        return _stored(found, replace(found.verdict, command=command), session, context)


def run(options: RunOptions, context: Context) -> Verdict:
    from gate.pipeline import gates, rules

    if options.diagnostic and options.require_review:
        raise GateError("--diagnostic skips the review that --require-review asks for. Keep one.")
    with opened(context) as session:
        found = rules.decide(
            session.workspace,
            options,
            options.config or DEFAULT_GATE_FILE,
            lambda file, label: gates.run_all(session, file, options, label)[0],
        )
        verdict = replace(found.verdict, command=("run", *arguments(options)), diagnostic=options.diagnostic)
        return _stored(found, verdict, session, context)


def _stored(found: Found, verdict: Verdict, session: Session, context: Context) -> Verdict:
    if context.out:
        from gate.pipeline.output import store

        store(replace(found, verdict=verdict), context.out, session.workspace)
    return verdict
