"""One step of a workflow, from its inputs to its exit code."""

from collections.abc import Callable, Mapping
from pathlib import Path

from gate import engine
from gate.errors import GateError, describe
from gate.github import event, runner
from gate.github.event import Event
from gate.github.inputs import Inputs
from gate.judge.conclusion import error_verdict
from gate.paths import top
from gate.reports import markdown, renderers
from gate.session import Context
from gate.verdict import Verdict


def run(environment: Mapping[str, str], log: Callable[[str], None]) -> int:
    """Whatever goes wrong becomes an error verdict, which is reported like any other."""
    inputs = Inputs(environment)
    trigger = Event()
    try:
        trigger = event.load(environment)
        verdict = _judge(inputs, trigger, environment, log)
        summary, text = _render(verdict)
    except Exception as error:
        if environment.get("SUREGATE_DEBUG"):
            raise
        verdict = error_verdict(describe(error))
        summary, text = _render(verdict)
    runner.append(environment, "GITHUB_STEP_SUMMARY", summary)
    runner.append(environment, "GITHUB_OUTPUT", runner.outputs(verdict))
    log("\n".join([text, *runner.annotations(verdict)]))
    if inputs.comment and trigger.pull_request:
        from gate.github import pull_request

        pull_request.comment(verdict, trigger.pull_request, inputs, environment, log)
    return verdict.exit_code if verdict.blocks else 0


def _render(verdict: Verdict) -> tuple[str, str]:
    return markdown.render(verdict), renderers.render(verdict, "text").rstrip()


def _working_directory(name: str, *, in_change: bool) -> Path:
    """A change could replace the folder by a link, and so choose the rules and the baseline that its base has."""
    folder = Path(name)
    if not folder.is_dir():
        raise GateError(f"the working-directory '{name}' is not a folder. Check it out first.")
    for part in (folder, *folder.parents) if in_change else ():
        if part.is_symlink() and (top(part.parent) / ".git").exists():
            raise GateError(f"the working-directory '{name}' leads through the link {part}. Name the folder itself.")
    return folder.resolve()


def _judge(inputs: Inputs, trigger: Event, environment: Mapping[str, str], log: Callable[[str], None]) -> Verdict:
    ask = inputs.ask()
    workspace = _working_directory(inputs["working-directory"], in_change=trigger.is_change)
    out = workspace / inputs["out"] if inputs["out"] else None
    change = trigger.pull_request.change(environment) if trigger.pull_request else None
    if trigger.merge_group:
        from gate.github import pull_request

        change = trigger.merge_group.change(pull_request.labels(trigger.merge_group, inputs, environment, log))
    context = Context(root=workspace, out=out, change=change, push=trigger.push)
    with runner.handed_over(out, workspace):
        return engine.run(ask, context)
