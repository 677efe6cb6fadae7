"""One step of a workflow, from its inputs to its exit code."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gate import engine, recorder
from gate.errors import GateError, describe
from gate.git.change import Change
from gate.github import event, history_branch, runner
from gate.github.event import Event
from gate.github.inputs import Inputs
from gate.github.step import Step
from gate.judge.conclusion import error_verdict
from gate.paths import top
from gate.reports import escape, markdown, renderers
from gate.session import Context
from gate.spec.ask import Ask
from gate.verdict import Verdict

FOOTER = 4096
"""The bytes of the job summary that are kept for the line on earlier verdicts."""


class Errand(Struct, frozen=True):
    """What a step did in place of judging."""

    sentence: str
    outputs: Mapping[str, str] = {}


def run(environment: Mapping[str, str], log: Callable[[str], None]) -> int:
    """Whatever goes wrong becomes an error verdict, which is reported like any other."""
    step, trigger = Step(Inputs(environment), environment, log), Event()
    out = Path(step.inputs["working-directory"], step.inputs["out"]).absolute() if step.inputs["out"] else None
    with runner.handed_over(out, Path.cwd()):
        try:
            _withdraw(out)
            trigger = event.load(environment)
            done = _do(step, trigger, out)
            if isinstance(done, Errand):
                return _tell(step, done)
            verdict, summary, text = done, *_render(done)
        except Exception as error:
            if environment.get("SUREGATE_DEBUG"):
                raise
            verdict = error_verdict(describe(error))
            summary, text = _render(verdict)
            _store_error(verdict, out)
    runner.append(environment, "GITHUB_STEP_SUMMARY", summary)
    runner.append(environment, "GITHUB_OUTPUT", runner.outputs(verdict))
    log("\n".join([text, *runner.annotations(verdict)]))
    if earlier := _comment(step, trigger, verdict) or runner.earlier_attempts(environment, step.attempt):
        runner.append(environment, "GITHUB_STEP_SUMMARY", f"\n{earlier}\n")
    return verdict.exit_code if verdict.blocks else 0


def _do(step: Step, trigger: Event, out: Path | None) -> Verdict | Errand:
    inputs = step.inputs
    ask = _with_text_if_private(inputs.ask(), trigger)
    root = _working_directory(inputs["working-directory"], in_change=trigger.is_change)
    if inputs["comment-from"]:
        from gate.github.relay import relay

        return Errand(relay(step, trigger.workflow_run, root / inputs["comment-from"]))
    default_branch = trigger.default_branch(step.environment)
    context = Context(
        form="inputs",
        root=root,
        out=out,
        change=_change(step, trigger),
        push=trigger.push,
        default_branch=default_branch,
    )
    history_branch.require_suite(step, ask, context)
    if inputs.switch("scope-only"):
        return _scope(step, ask, context)
    if branch := history_branch.due(step, ask, context):
        return Errand(history_branch.record(step, ask, context, branch), {"recorded": "true"})
    return engine.run(ask, context)


def _scope(step: Step, ask: Ask, context: Context) -> Errand:
    """Evaluating is always safe. The step that judges will meet the same error, and report it in full."""
    try:
        why = recorder.unaffected(ask, context)
    except GateError as error:
        step.warn(f"suregate cannot tell whether the evaluation is needed: {error}")
        why = None
    return Errand(why or "The evaluation is needed.", {"evaluate": "false" if why else "true"})


def _change(step: Step, trigger: Event) -> Change | None:
    if not trigger.is_change:
        return None
    from gate.github import pull_request

    if trigger.pull_request:
        return pull_request.proposed(step, trigger.pull_request)
    return pull_request.queued(step, trigger.merge_group) if trigger.merge_group else None


def _comment(step: Step, trigger: Event, verdict: Verdict) -> str:
    if not (step.inputs.comment and trigger.pull_request):
        return ""
    from gate.github import pull_request

    return pull_request.comment(step, verdict, trigger.pull_request)


def _with_text_if_private(ask: Ask, trigger: Event) -> Ask:
    if ask.options.show_text is None and trigger.repository.private:
        return replace(ask, options=replace(ask.options, show_text=True))
    return ask


def _working_directory(name: str, *, in_change: bool) -> Path:
    """A change could replace the folder by a link, and so choose the rules and the baseline that its base has."""
    folder = Path(name)
    if not folder.is_dir():
        raise GateError(f"the working-directory '{name}' is not a folder. Check it out first.")
    for part in (folder, *folder.parents) if in_change else ():
        if part.is_symlink() and (top(part.parent) / ".git").exists():
            raise GateError(f"the working-directory '{name}' leads through the link {part}. Name the folder itself.")
    return folder.resolve()


def _withdraw(out: Path | None) -> None:
    if out:
        from gate import output

        output.withdraw(out)


def _store_error(verdict: Verdict, out: Path | None) -> None:
    if out:
        from gate import output

        # The folder may be what the error is about.
        with suppress(OSError, GateError):
            output.store_error(verdict, out)


def _render(verdict: Verdict) -> tuple[str, str]:
    return markdown.render(verdict, markdown.SUMMARY - FOOTER), renderers.render(verdict, "text").rstrip()


def _tell(step: Step, errand: Errand) -> int:
    outputs = "".join(f"{name}={value}\n" for name, value in {"exit-code": "0", **errand.outputs}.items())
    runner.append(step.environment, "GITHUB_STEP_SUMMARY", f"**suregate:** {escape.markdown(errand.sentence)}\n")
    runner.append(step.environment, "GITHUB_OUTPUT", outputs)
    step.log(escape.plain(errand.sentence))
    return 0
