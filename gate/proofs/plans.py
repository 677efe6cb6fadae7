"""A pre-registered plan: written before a run, and held against the comparison after it."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from gate.errors import GateError, listing
from gate.files import write_whole
from gate.formats.json_file import read_json
from gate.judge.judged import Judged
from gate.proofs.subject import Subject
from gate.spec.comparison import Comparison
from gate.spec.fields import TOLERANCE
from gate.spec.meaning import ends
from gate.verdict import Arm, Outcome, Proof

NAME = "plan"
FORMAT = 1
COMMITTED = ("alpha", "alternative", "hypothesis", "planned_n", "test")
FIX = "Write a plan with `suregate plan --out FILE`."


class Registration(Struct, frozen=True, kw_only=True):
    """The keys down to `commitment_hash` are Verdikt's, whose plans have no `format`. `digest` covers every key."""

    schema_version: str = "1.0"
    test: str
    alpha: float
    alternative: str = "two-sided"
    baseline_rate: float | None = None
    mde: float | None = None
    power: float | None = None
    planned_n: int | None = None
    hypothesis: str = ""
    commitment_hash: str | None = None
    format: int | None = None
    arms: int | None = None
    correction: str | None = None
    noninferiority: float | None = None
    min_lower_bound: float | None = None
    paired: bool = False
    tolerance: float | None = None
    range: str | None = None
    lower_is_better: bool | None = None
    best: bool = False
    statistic: str = "rate"
    repeats: int | None = None
    """Those of a fixed suite, whose `planned_n` is its items."""
    digest: str | None = None

    @property
    def compares(self) -> bool:
        """False for a floor alone."""
        return self.min_lower_bound is None or self.paired or {self.mde, self.noninferiority, self.tolerance} != {None}


def write(path: Path, plan: Registration) -> str:
    """Store a plan under its hashes, and return its digest."""
    document = msgspec.to_builtins(plan) | {"format": FORMAT}
    document["commitment_hash"] = _commitment(document)
    document["digest"] = digest = _digest(document)
    write_whole(path, json.dumps(document, indent=2) + "\n")
    return digest


def prove(subject: Subject, judged: Judged) -> Judged:
    assert subject.registered_plan and subject.loaded.gate.compare
    options, repeats = subject.loaded.gate.compare, {one.found.attempts for one in judged.asked if one.found}
    return judged.proved([verify(subject.registered_plan, options, subject.alpha, judged.arms, repeats)])


def verify(
    path: Path, options: Comparison, alpha: float, arms: Sequence[Arm], repeats: Collection[int | None] = ()
) -> Proof:
    """Whether the plan is as it was written, and the comparison as planned. `repeats` are those of its checks."""
    document = read_json(path, dict[str, Any], fix=FIX)
    if (found := document.get("format", FORMAT)) != FORMAT and isinstance(found, int):
        raise GateError(
            f"{path}: the plan is in format {found}, and this suregate reads format {FORMAT}. "
            "Use the version that wrote it."
        )
    plan = read_json(path, Registration, fix=FIX)
    fields = Registration.__struct_fields__
    ours = document.keys() & set(fields[fields.index("format") :])
    if plan.commitment_hash != _commitment(msgspec.to_builtins(plan)) or (ours and plan.digest != _digest(document)):
        detail = f"{path.name} does not match its hash, so it was edited. Restore it, or plan a fresh run."
        return Proof(name=NAME, result=Outcome.NOT_COMPARABLE, detail=detail)
    if departures := "; ".join([*_other_rules(plan, options, alpha), *_other_sample(plan, arms, repeats)]):
        detail = f"This is not the comparison that {path.name} planned: {departures}. Keep to it, or plan a fresh run."
        return Proof(name=NAME, result=Outcome.NOT_COMPARABLE, detail=detail)
    detail = f"The test, alpha and n = {plan.planned_n:,} are as planned ({plan.digest or plan.commitment_hash})."
    return Proof(name=NAME, result=Outcome.PASS, detail=f"{detail} {plan.hypothesis}".strip())


def _other_rules(plan: Registration, options: Comparison, alpha: float) -> Iterator[str]:
    settings: dict[str, tuple[object, object]] = {
        "--test": (plan.test, options.test),
        "--alpha": (plan.alpha, alpha),
        "the alternative": (plan.alternative, "two-sided"),
        "--paired": (plan.paired and not plan.repeats, (options.paired or options.assume_aligned) and not plan.repeats),
        "--common-items": (False, options.common_items),
        "--fixed-suite": (bool(plan.repeats), options.fixed_suite),
        "--best": (plan.best, options.best),
    }
    if plan.format:
        settings["--noninferiority"] = plan.noninferiority, options.noninferiority
        if plan.compares and options.baseline is None:
            yield "there is no --baseline, where the plan compares with one"
    if plan.min_lower_bound is not None:
        settings["--min-lower-bound"] = plan.min_lower_bound, options.min_lower_bound
    if (plan.arms or 0) > 2:
        settings["--correction"] = plan.correction, options.correction
    if plan.range is not None or plan.statistic != "rate":
        settings["--range"] = plan.range, plan.range if ends(plan.range) == ends(options.range) else options.range
        settings["--statistic"] = None, options.statistic if options.statistic != "mean" else None
    if plan.lower_is_better is not None:
        settings["--lower-is-better"] = plan.lower_is_better, options.lower_is_better
    tolerances = [TOLERANCE if one is None else one for one in (plan.tolerance, options.tolerance)]
    if plan.statistic != "rate":
        settings["--tolerance"] = plan.tolerance, options.tolerance
    elif tolerances[1] > tolerances[0]:
        settings["--tolerance"] = tolerances[0], tolerances[1]
    for name, (planned, used) in settings.items():
        if planned != used:
            yield f"{name} is {_spelled(used)}, where the plan has {_spelled(planned)}"


def _other_sample(plan: Registration, arms: Sequence[Arm], repeats: Collection[int | None]) -> Iterator[str]:
    if plan.arms is not None and plan.arms != len(arms):
        yield f"the number of arms is {len(arms)}, where the plan has {plan.arms}"
    if others := [f"{arm.n:,} for {arm.name}" for arm in arms if arm.n != plan.planned_n]:
        yield f"n is {listing(others)}, where the plan has {_spelled(plan.planned_n)} per arm"
    if plan.repeats and (made := sorted(set(filter(None, repeats)) - {plan.repeats})):
        yield f"each item has {made[0]:,} repeats, where the plan has {plan.repeats:,}"
    if plan.statistic == "rate" and not plan.repeats and any(arm.successes is None for arm in arms):
        yield "the metric is not one success or failure for each item, as the planned test needs"


def _spelled(value: object) -> str:
    return "none" if value is None else ("off", "on")[value] if isinstance(value, bool) else str(value)


def _commitment(document: Mapping[str, object]) -> str:
    committed = json.dumps({key: document[key] for key in COMMITTED})
    return hashlib.blake2b(committed.encode(), digest_size=8).hexdigest()


def _digest(document: Mapping[str, object]) -> str:
    content = json.dumps({key: value for key, value in document.items() if key != "digest"}, sort_keys=True)
    return f"sha256:{hashlib.sha256(content.encode()).hexdigest()}"
