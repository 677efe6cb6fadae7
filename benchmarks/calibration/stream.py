"""A stream of pull requests, played through the action in real repositories, beside two simple rivals."""

import json
import os
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import chdir
from itertools import chain, product
from multiprocessing import Pool
from pathlib import Path
from typing import NamedTuple

import numpy as np
from click.testing import CliRunner
from scipy import stats

from benchmarks.calibration.simulation import Random, seeded, table
from gate import compare, recorder
from gate.cli.main import suregate
from gate.github import action
from gate.init.starter import BRANCH
from gate.recorded import store
from gate.session import Context
from gate.spec.ask import to_run
from gate.spec.fields import TOLERANCE

TEAMS = int(os.environ.get("SUREGATE_TEAMS", "50"))
EACH = 4
"""The pull requests of each kind that a team opens."""
KINDS_OF_CASE = {1.0: 0.74, 0.5: 0.12, 0.0: 0.14}
"""The share of cases with each chance of success. Coin flips make 6% of results differ between two runs."""
GATES = ("plain inputs", "the gate from `init`", "a 5-point threshold", "a t test")


class Suite(NamedTuple):
    size: int
    repeats: int = 1
    errors: float = 0.0


class Kind(NamedTuple):
    suite: Suite
    name: str
    drop: float = 0.0
    edit: str = ""


LARGE, FAILING, SMALL, FIXED = Suite(150), Suite(150, errors=0.03), Suite(50), Suite(50, repeats=6)
HARMLESS = (
    Kind(LARGE, "a neutral change"),
    Kind(LARGE, "docs only", edit="docs"),
    Kind(LARGE, "10 cases added", edit="added"),
    Kind(LARGE, "one case removed", edit="removed"),
    Kind(LARGE, "a label fixed", edit="label"),
    Kind(FAILING, "3% provider errors in every run"),
    Kind(FIXED, "a neutral change"),
)
HARMFUL = tuple(Kind(suite, "a 10-point drop", 0.1) for suite in (LARGE, SMALL, FIXED))
ON_THE_EDGE = tuple(Kind(suite, "a 5-point drop", TOLERANCE) for suite in (LARGE, FAILING, SMALL, FIXED))
Run = dict[tuple[str, str], np.ndarray]
"""The attempts at each case, by its id and the hash of its content."""


def cases(random: Random, count: int, first: int = 0) -> dict[tuple[str, str], float]:
    chances = random.choice(list(KINDS_OF_CASE), count, p=list(KINDS_OF_CASE.values()))
    return {(f"c{first + at}", "v1"): chance for at, chance in enumerate(chances.tolist())}


def changed(random: Random, before: dict[tuple[str, str], float], kind: Kind) -> dict[tuple[str, str], float]:
    """A drop breaks cases at random. On a fixed suite it is exact, and spread over all, where no item's veto helps."""
    if kind.suite.repeats > 1:
        return {case: chance * (1 - kind.drop / np.mean(list(before.values()))) for case, chance in before.items()}
    mean = sum(chance * share for chance, share in KINDS_OF_CASE.items())
    after = {case: chance * (random.random() >= kind.drop / mean) for case, chance in before.items()}
    picked = list(after)[random.integers(len(after))]
    if kind.edit in ("removed", "label"):
        del after[picked]
    edits = {"added": cases(random, 10, len(before)), "label": {(picked[0], "v2"): 1.0}}
    return after | edits.get(kind.edit, {})


def evaluate(random: Random, chances: dict[tuple[str, str], float], suite: Suite) -> Run:
    shape = len(chances), suite.repeats
    scores = 1.0 * (random.random(shape) < np.array(list(chances.values()))[:, None])
    scores[random.random(shape) < suite.errors] = np.nan
    return dict(zip(chances, scores, strict=True))


def write(run: Run, path: str) -> None:
    rows = ["case_id,content_hash,attempt,success,error"]
    for (case, content), scores in run.items():
        cells = ["0,rate limit" if np.isnan(score) else f"{score:.0f}," for score in scores]
        rows += [f"{case},{case}{content},{attempt},{cell}" for attempt, cell in enumerate(cells)]
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("\n".join(rows) + "\n")


def rivals(before: Run, after: Run) -> Iterator[bool]:
    """Whether each blocks: the raw rate fell by over 5 points; a paired t test on the shared cases shows a drop."""
    old, new = ({case: np.nan_to_num(scores).mean() for (case, _), scores in run.items()} for run in (before, after))
    yield bool(np.mean(list(old.values())) - np.mean(list(new.values())) > TOLERANCE + 1e-9)
    gaps = np.array([new[case] - old[case] for case in old if case in new])
    yield bool(gaps.std() > 0 and stats.ttest_1samp(gaps, 0, alternative="less").pvalue < 0.025)


def git(*arguments: str) -> str:
    identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid")
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def commit(*names: str) -> str:
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        with Path(name).open("a") as file:
            file.write("# edited\n")
    git("add", "--all")
    git("commit", "--message", "Change")
    return git("rev-parse", "HEAD")


def adopt(run: Run, suite: Suite) -> None:
    """Run `init` in a new repository, and record the default branch as its workflow would."""
    git("init", "--template=", "--initial-branch=main")
    Path(".gitignore").write_text("eval/\nplain/\n")
    commit("src/app.py", "README.md")
    write(run, "eval/results.csv")
    done = CliRunner().invoke(suregate, ["init", *["--fixed-suite"] * (suite.repeats > 1)], standalone_mode=False)
    assert done.exception is None, done.exception
    commit()
    write(run, "eval/results.csv")
    records = recorder.addition(to_run({}), Context(root=Path.cwd())).files
    git("worktree", "add", "--detach", "../history")
    with chdir("../history"):
        git("switch", "--orphan", BRANCH)
        store.add(Path(), records)
        commit()
    write(run, "plain/main.csv")


def propose(edited: str) -> dict[str, str]:
    """Check out a pull request as GitHub does, and give the variables of its event."""
    base = git("rev-parse", "main")
    git("switch", "--detach", base)
    head = commit(edited)
    git("switch", "--detach", base)
    git("merge", "--no-ff", "--message", "Merge", head)
    event = Path("../event.json").resolve()
    tips = {"base": {"sha": base, "ref": "main"}, "head": {"sha": head}}
    event.write_text(json.dumps({"pull_request": {"number": 1, **tips}, "repository": {"default_branch": "main"}}))
    return {
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_EVENT_PATH": str(event),
        "GITHUB_SHA": git("rev-parse", "HEAD"),
    }


def step(event: dict[str, str], **inputs: str) -> tuple[bool, bool]:
    """Whether the step blocks, and whether its verdict is `pass`."""
    outputs, log = Path("../outputs").resolve(), list[str]()
    outputs.write_text("")
    given = {f"INPUT_{name.upper()}": value for name, value in {"comment": "false", **inputs}.items()}
    code = action.run({**event, **given, "GITHUB_OUTPUT": str(outputs)}, log.append)
    assert "verdict=error" not in outputs.read_text(), log
    return code != 0, "verdict=pass\n" in outputs.read_text()


def play(suite: Suite, team: int) -> Iterator[tuple[Kind, list[tuple[bool, bool]]]]:
    random = seeded("stream", suite, team)
    chances = cases(random, suite.size)
    before = evaluate(random, chances, suite)
    adopt(before, suite)
    plain = {"results": "plain/*.csv", "baseline": "main", "fixed-suite": str(suite.repeats > 1)}
    for kind in (kind for kind in (*HARMLESS, *HARMFUL, *ON_THE_EDGE) if kind.suite == suite):
        event = propose("README.md" if kind.edit == "docs" else "src/app.py")
        for _ in range(EACH):
            after = evaluate(random, changed(random, chances, kind), suite)
            write(after, "plain/change.csv")
            write(after, "eval/results.csv")
            if kind.edit == "docs":
                Path("eval/results.csv").unlink()  # The workflow from `init` skips the evaluation.
            yield kind, [step(event, **plain), step(event), *((blocks, not blocks) for blocks in rivals(before, after))]


def played(suite: Suite, team: int) -> list[tuple[Kind, list[tuple[bool, bool]]]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "project").mkdir()
        with chdir(Path(folder, "project")):
            return list(play(suite, team))


def enumerated() -> float:
    """The chance that a drop of the tolerance passes on 150 cases, summed over the counts of cases that changed."""
    kept = 1 - TOLERANCE / sum(chance * share for chance, share in KINDS_OF_CASE.items())
    worse = sum(share * chance * (1 - chance * kept) for chance, share in KINDS_OF_CASE.items())
    better = sum(share * (1 - chance) * chance * kept for chance, share in KINDS_OF_CASE.items())
    total = 0.0
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for lost, won in product(range(LARGE.size // 3), repeat=2):
            same = LARGE.size - lost - won
            chance = stats.multinomial.pmf([lost, won, same], LARGE.size, [worse, better, 1 - worse - better])
            if chance > 1e-7:
                pairs = [(1, 0)] * lost + [(0, 1)] * won + [(1, 1)] * same
                rows = [f"old,{at},{old}\nnew,{at},{new}\n" for at, (old, new) in enumerate(pairs)]
                Path("results.csv").write_text("arm,item,success\n" + "".join(rows))
                total += chance * (compare("results.csv", baseline="old").verdict == "pass")
    return total


def section() -> str:
    counts: dict[tuple[Kind, str], Counter[str]] = defaultdict(Counter)
    with Pool() as pool:
        teams = pool.starmap(played, product((LARGE, FAILING, SMALL, FIXED), range(TEAMS)), chunksize=1)
    for kind, answers in chain.from_iterable(teams):
        for gate, (blocked, passed) in zip(GATES, answers, strict=True):
            counts[kind, gate].update(blocked=blocked, passed=passed)

    def rows(kinds: tuple[Kind, ...], what: str) -> Iterator[list[str]]:
        for kind in kinds:
            size = f"{kind.suite.size} cases" + f", {kind.suite.repeats} repeats, fixed" * (kind.suite.repeats > 1)
            size += ", 3% errors" * bool(kind.suite.errors and kind.drop)
            yield [
                f"{kind.name} ({size})",
                *(f"{100 * counts[kind, gate][what] / (TEAMS * EACH):.1f}" for gate in GATES),
            ]

    error = 100 * (0.03 * 0.97 / (TEAMS * EACH)) ** 0.5
    return f"""\
## A stream of pull requests

{TEAMS} teams each open {EACH} pull requests of every kind, in a real repository, and the action judges each. 6% of the
results differ between two runs of the same code. With plain inputs both arms are evaluated in the job; the gate from
`init` takes its baseline from one recorded run. The rivals block when the raw rate falls by more than 5 points, and
when a paired t test shows a drop at a one-sided 2.5%. They know no third answer, so what they do not block they pass.
Figures are in percent of {TEAMS * EACH} pull requests; one near 3 has a standard error of about {error:.1f}.

{table(["harmless, yet blocked", *GATES], rows(HARMLESS, "blocked"))}

{table(["harmful, and stopped", *GATES], rows(HARMFUL, "blocked"))}

{table(["a drop of exactly the tolerance, yet `pass`", *GATES], rows(ON_THE_EDGE, "passed"))}

The first row can also be summed over every outcome, free of simulation error. That gives {100 * enumerated():.1f}%.

{table(["harmless, and `pass`", *GATES], rows((HARMLESS[0], HARMLESS[-2], HARMLESS[-1]), "passed"))}
"""
