"""The confound rule: whether something other than the declared change can explain a gap between two runs."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from fractions import Fraction
from itertools import combinations
from math import prod
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError, listing, unknown
from gate.items import ARM, Items, runs
from gate.judge.judged import Judged
from gate.proofs import run_manifest
from gate.proofs.run_manifest import RunManifest
from gate.proofs.subject import Subject
from gate.verdict import Outcome, Proof, Role

NAME = "confound"
SAMPLES = "samples_seen"
SAMPLES_GAP = 2
DATASET = ("dataset_repo_id", "dataset_revision", "dataset_content_hash", "dataset_subset")
FACTORS = ("batch_size", "grad_accum", "world_size", "steps")


class Kind(StrEnum):
    SAME = "ok"
    EXPECTED = "EXPECTED"
    CAUSE = "CAUSE"
    DATA = "DATA_CONFOUND"
    COMPUTE = "COMPUTE_CONFOUND"
    UNKNOWN = "UNKNOWN"


KIND_OF_CHANGE = {
    "policy_type": Kind.EXPECTED,
    **dict.fromkeys((*DATASET, "normalization_mode"), Kind.DATA),
    **dict.fromkeys(FACTORS, Kind.CAUSE),
    "seed": Kind.EXPECTED,
    "lerobot_version": Kind.CAUSE,
}
FIELDS = (*KIND_OF_CHANGE, SAMPLES)


class Difference(Struct, frozen=True):
    """One field of two manifests. `ratio` is the larger number of samples seen over the smaller."""

    field: str
    first: str | int | None
    second: str | int | None
    kind: Kind
    ratio: float | None = None

    @property
    def confounds(self) -> bool:
        return self.kind in (Kind.DATA, Kind.COMPUTE, Kind.UNKNOWN)

    def __str__(self) -> str:
        gap = f", {self.ratio:.1f}x" if self.ratio else ""
        return f"{self.field} ({spelled(self.first)} against {spelled(self.second)}{gap})"


def spelled(value: str | int | None) -> str:
    return "not recorded" if value is None else f"{value:,}" if isinstance(value, int) else value


def _names(expected: Sequence[str]) -> set[str]:
    return {name.strip().lower().replace("-", "_") for names in expected for name in names.split(",")}


def declared(expected: Sequence[str]) -> frozenset[str]:
    """The fields that `--expect-change` covers. Another dataset has its own revision, hash and subset."""
    fields = _names(expected)
    for name in sorted(fields.difference(FIELDS)):
        raise GateError(f"--expect-change: {unknown('manifest field', name, FIELDS)}")
    return frozenset(fields.union(DATASET if "dataset_repo_id" in fields else ()))


def differences(first: RunManifest, second: RunManifest, expected: Collection[str]) -> tuple[Difference, ...]:
    """Every field that the rule reads. A value against none counts, so deleting a line hides nothing."""
    found = []
    for field, kind in KIND_OF_CHANGE.items():
        values = getattr(first, field), getattr(second, field)
        same = _canonical(field, values[0]) == _canonical(field, values[1])
        found.append(Difference(field, *values, Kind.SAME if same else Kind.EXPECTED if field in expected else kind))
    return (*found, _samples(first, second, expected))


def judge(first: RunManifest, second: RunManifest, expected: Collection[str]) -> Proof:
    found = differences(first, second, expected)
    pair = f"{first.policy_id} and {second.policy_id}"
    if confounds := [each for each in found if each.confounds]:
        flags = " ".join(f"--expect-change {each.field}" for each in confounds)
        if confounds[-1].kind is Kind.UNKNOWN:
            cause, fix = "are not shown to be trained alike", "Record batch_size and steps in both manifests"
        else:
            cause, fix = "were not trained alike", "Train them alike"
        detail = f"{pair} {cause}: {listing(confounds)}. {fix}, or declare an intended change with {flags}."
        return Proof(name=NAME, result=Outcome.NOT_COMPARABLE, detail=detail)
    changed = [each for each in found if each.kind is not Kind.SAME]
    notes = [f"{pair} show no confound."]
    if intended := [each for each in changed if each.kind is Kind.EXPECTED]:
        notes.append(f"Expected to differ: {listing(intended)}.")
    if others := [each for each in changed if each.kind is Kind.CAUSE]:
        notes.append(f"Also different: {listing(others)}.")
    if not any(getattr(manifest, field) for manifest in (first, second) for field in DATASET):
        notes.append("Neither manifest names its dataset, so the data were not compared.")
    return Proof(name=NAME, result=Outcome.PASS, detail=" ".join(notes))


def prove(subject: Subject, judged: Judged) -> Judged:
    results, expected = subject.loaded.results, _names(subject.policy.expect_change or ())
    every = results.items.runs.values() if results else ()
    settings = {*runs.SETTINGS, *(runs.setting_of(key) for own in every for run in own for key in run.settings)}
    for name in sorted(expected.difference(settings, FIELDS)):
        choices = [*settings, *FIELDS] if subject.policy.manifests or not every else settings
        raise GateError(f"--expect-change: {unknown('setting or manifest field', name, choices)}")
    if results:
        for arm, reference in dict.fromkeys((check.arm, check.reference) for check in judged.checks):
            if arm and reference:
                judged = _measured_alike(subject, results.items, judged, (arm, reference), expected)
    if subject.policy.manifests or expected - settings:
        return _trained_alike(subject, judged, sorted(expected - settings))
    return judged


def _measured_alike(
    subject: Subject, items: Items, judged: Judged, pair: tuple[str, str], expected: set[str]
) -> Judged:
    (arm, reference), terms = pair, subject.terms
    ours, theirs = (items.runs.get(name, ()) for name in pair)
    checks = [check for check in judged.checks if (check.arm, check.reference) == pair]
    counted = [check for check in checks if check.role is not Role.REPORTS]
    found = list(runs.unlike((run.settings for run in ours), (run.settings for run in theirs)))
    if terms.run_noise is None and any(items.meaning(str(check.metric)).kind == "time" for check in counted):
        found += runs.unlike((run.machine for run in ours), (run.machine for run in theirs))
    if intended := [each for each in found if runs.setting_of(each[0]) in expected]:
        judged = judged.shown(NAME, f"Expected to differ between {arm} and {reference}: {_worded(intended)}.")
    others = [each for each in found if runs.setting_of(each[0]) not in expected]
    if not (others and checks):
        return judged
    why = f"{arm} and {reference} were not measured alike: {_worded(others)}."
    if terms.accepted:
        return judged.only_shown(arm, NAME, f"{why} The label `{terms.label}` accepts that.")
    names = ",".join(dict.fromkeys(runs.setting_of(key) for key, *_ in others))
    way_out = f"declare an intended change with --expect-change {names}"
    if terms.in_change:
        way_out = f"have a maintainer accept the change with the label `{terms.label}`"
    return judged.refuted(NAME, f"{why} Measure both in the same way, or {way_out}.")


def _worded(found: Sequence[tuple[str, str, str]]) -> str:
    """A judge that changed for every test is named once."""
    keys: dict[tuple[str, str, str], list[str]] = {}
    for key, own, other in found:
        keys.setdefault((runs.setting_of(key), own, other), []).append(key)
    words = (
        f"the {setting if same[1:] else same[0]} ({own} against {other})"
        for (setting, own, other), same in keys.items()
    )
    return listing(words, most=4)


def _trained_alike(subject: Subject, judged: Judged, expected: Sequence[str]) -> Judged:
    """Confounded arms keep their own figures, in order of name and with nothing that ranks them."""
    results = subject.loaded.results
    names = sorted(results.items.labels[ARM].names if results else {*subject.baselines, *subject.candidates})
    baseline = judged.baseline or next(iter(subject.baselines), None)
    proofs, seen = verify(subject.manifests, arms=names, baseline=baseline, expected=expected)
    arms = [replace(arm, samples_seen=seen.get(arm.name)) for arm in judged.arms]
    proved = judged.proved(proofs)
    if not proved.arms:
        arms = [replace(arm, group=None, beats_baseline=None) for arm in sorted(arms, key=lambda arm: arm.name)]
    return replace(proved, arms=tuple(arms))


def verify(
    paths: Sequence[Path], *, arms: Sequence[str], baseline: str | None, expected: Sequence[str]
) -> tuple[tuple[Proof, ...], dict[str, float]]:
    """The proofs on the arms' training runs, and the samples that each arm has seen.

    Each arm is held against the baseline, or else the first. Since group letters rank all pairs, the first confound
    between two candidates is reported too. An arm without a manifest is not shown to be comparable.
    """
    fields = declared(expected)
    if not paths:
        if fields:
            raise GateError("--expect-change declares a difference between manifests. Name them with --manifests.")
        return (), {}
    manifests = _by_arm(paths, arms)
    ordered = [manifests[arm] for arm in sorted(arms, key=lambda arm: arm != baseline) if arm in manifests]
    proofs = [judge(ordered[0], other, fields) for other in ordered[1:]]
    if missing := [arm for arm in arms if arm not in manifests]:
        detail = (
            f"No manifest for {listing(missing)}, so nothing shows that the arms were trained alike. "
            f"Write one with `suregate manifest RUN_DIR --policy-id {missing[0]}` and add it to --manifests."
        )
        proofs.insert(0, Proof(name=NAME, result=Outcome.NOT_COMPARABLE, detail=detail))
    if all(proof.result is Outcome.PASS for proof in proofs):
        others = (judge(*pair, fields) for pair in combinations(ordered[1:], 2))
        proofs += [proof for proof in others if proof.result is not Outcome.PASS][:1]
    seen = {arm: float(each.samples_seen) for arm, each in manifests.items() if each.samples_seen is not None}
    return tuple(proofs), seen


def _by_arm(paths: Sequence[Path], arms: Sequence[str]) -> dict[str, RunManifest]:
    manifests: dict[str, RunManifest] = {}
    origins: dict[str, Path] = {}
    for path in paths:
        manifest = run_manifest.read(path)
        arm = manifest.policy_id
        if arm not in arms:
            raise GateError(
                f"{path}: its policy_id '{arm}' matches no arm. The arms are: {listing(arms)}. "
                "Write it again with `suregate manifest RUN_DIR --policy-id ARM`, or leave it out."
            )
        if not origins.setdefault(arm, path).samefile(path):
            raise GateError(f"{origins[arm]} and {path} both have the policy_id '{arm}'. Give each arm one manifest.")
        manifests[arm] = manifest
    return manifests


def _canonical(field: str, value: str | int | None) -> object:
    if field in ("grad_accum", "world_size"):
        return value or 1
    if field == "normalization_mode" and isinstance(value, str):
        return sorted(value.upper().replace(" ", "").split(","))
    return value


def _samples(first: RunManifest, second: RunManifest, expected: Collection[str]) -> Difference:
    """Declaring a factor, such as `steps`, excuses only the part of the gap that this factor accounts for."""
    seen = first.samples_seen, second.samples_seen
    if seen[0] is None or seen[1] is None:
        return Difference(SAMPLES, *seen, Kind.EXPECTED if SAMPLES in expected else Kind.UNKNOWN)
    if seen[0] == seen[1]:
        return Difference(SAMPLES, *seen, Kind.SAME)
    gap = _gap(seen[0], seen[1])
    undeclared = [field for field in FACTORS if field not in expected]
    rest = [prod(1 if (n := getattr(each, field)) is None else n for field in undeclared) for each in (first, second)]
    if SAMPLES in expected or _gap(*rest) < SAMPLES_GAP <= gap:
        kind = Kind.EXPECTED
    else:
        kind = Kind.COMPUTE if gap >= SAMPLES_GAP else Kind.CAUSE
    return Difference(SAMPLES, *seen, kind, float(gap) if all(seen) else None)


def _gap(first: int, second: int) -> Fraction | float:
    low, high = sorted((first, second))
    return Fraction(high, low) if low else float("inf")
