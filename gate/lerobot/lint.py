"""Lint a LeRobot dataset: v2.0, v2.1 or v3.0."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from gate.formats.json_file import BadFile
from gate.lerobot import episodes, frame_rules, metadata, shards, stats_rules, structure_rules
from gate.lerobot.catalogue import FINITE, INDEXING, METADATA, PRESENCE, RULES, STATISTICS
from gate.lerobot.findings import Finding, Severity, counted
from gate.lerobot.location import locate
from gate.lerobot.metadata import EPISODE_STATS, INFO, Info, Stats
from gate.lerobot.survey import Survey
from gate.lerobot.train_config import TrainConfig

RULE_BY_ID = {rule.id: rule for rule in RULES}


def lint(
    dataset: str | Path, progress: shards.Progress | None = None, *, config: TrainConfig | None = None
) -> tuple[Finding, ...]:
    """At least one finding for every rule, in order. `dataset` is a folder, or a string with a Hugging Face id."""
    root = dataset if isinstance(dataset, Path) else locate(dataset)
    try:
        info = metadata.read_info(root / INFO)
    except BadFile as error:
        return _unreadable(error, root), *(rule.skipped(f"{INFO} was not read") for rule in RULES[1:])
    with np.errstate(all="ignore"):
        found = list(_findings(root, info, config, progress))
    if not any(finding.rule_id == METADATA.id for finding in found):
        found.append(METADATA.passed("the metadata was read"))
    return tuple(sorted(found, key=lambda finding: finding.rule_id))


def _findings(
    root: Path, info: Info, config: TrainConfig | None, progress: shards.Progress | None
) -> Iterator[Finding]:
    stored: dict[str, Stats] = {}
    files = metadata.stats_files(root / "meta")
    for path in files:
        try:
            stored[f"meta/{path.name}"] = metadata.read_stats(path)
        except BadFile as error:
            yield _unreadable(error, root)
    names, survey = shards.find(root), Survey(info.rate)
    for frames in shards.ShardReader(root, info.features).read(names, progress):
        survey.add(frames)
    if names and not files:
        yield METADATA.warning("there is no stats.json or episodes_stats.jsonl", stats_rules.RECOMPUTE, "meta")
    unread, place = len(survey.broken), episodes.listed_in(root, info)
    try:
        listed = episodes.read(root, info)
        if place == episodes.LINES and EPISODE_STATS in stored:
            yield from stats_rules.coverage(listed, metadata.episodes_with_stats(root))
    except BadFile as error:
        yield _unreadable(error, root)
        yield from (rule.skipped(f"{place} was not read") for rule in (INDEXING, PRESENCE))
    else:
        unread += len({episode.shard for episode in listed}.difference(names))
        yield from structure_rules.indexing(info, listed, place, survey, _gap(unread))
        yield from structure_rules.presence(listed, names)
    yield from (structure_rules.fps(info), structure_rules.version(info), *structure_rules.readable(survey, names))
    yield stats_rules.normalisable(info, stored, config)
    gap = _gap(unread) or (None if survey.frames else "there are no frames")
    yield from _frame_findings(info, stored, survey, gap)


def _frame_findings(info: Info, stored: dict[str, Stats], survey: Survey, gap: str | None) -> Iterator[Finding]:
    bad = [*frame_rules.non_finite(survey), *stats_rules.non_finite(stored)]
    yield from _unless(gap, bad or [FINITE.passed(f"all {survey.frames:,} frames are finite")])
    if survey.left_out and not gap:
        gap = f"values are not finite in {counted(survey.left_out, 'frame')}"
    if gap or not stored:
        yield STATISTICS.skipped(gap or "no statistics were read")
    else:
        yield from stats_rules.statistics(info, stored, survey.moments)
    yield from _unless(gap, [frame_rules.timestamps(survey), frame_rules.alignment(survey)])
    yield from _unless(gap, [frame_rules.constant(info, survey), frame_rules.saturation(info, survey)])


def _gap(unread: int) -> str | None:
    return f"{counted(unread, 'shard')} could not be read" if unread else None


def _unless(gap: str | None, findings: Iterable[Finding]) -> Iterator[Finding]:
    """Part of the frames can show a fault, but cannot show that there is none."""
    for finding in findings:
        faultless = finding.severity in (Severity.PASSED, Severity.SKIPPED)
        yield RULE_BY_ID[finding.rule_id].skipped(gap) if gap and faultless else finding


def _unreadable(error: BadFile, root: Path) -> Finding:
    return METADATA.error(error.cause, error.fix, error.path.relative_to(root).as_posix())
