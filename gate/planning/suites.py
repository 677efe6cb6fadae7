"""The suite that is planned for: as flags describe it, or as results show it. Both go through `Compared`."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from gate.errors import GateError, listing
from gate.items import ARM, ITEM, PROCESS, TASK, Items, labels
from gate.items.lookup import Scale, Table
from gate.items.metric import Metric
from gate.judge.checks import judge_measurement
from gate.judge.compared import Compared
from gate.judge.forecast import Asked
from gate.measure.basis import selection_of
from gate.measure.item_evidence import ItemEvidence
from gate.planning.inquiry import Inquiry
from gate.planning.prospect import Prospect
from gate.planning.truths import TrueMetric, TrueRates, TrueScores
from gate.spec.gate import Check
from gate.spec.meaning import ends
from gate.stats import statistics
from gate.stats.distributions import Floats
from gate.verdict import Role
from gate.wording import count

Pairs = tuple[Floats, Floats]
"""The scores of the same items in a candidate and in its baseline."""

FEW_ITEMS = 50
INDEPENDENT = "Pairs are taken to be independent, which overstates n if they agree: see --discordance."
ONE_RUN = (
    "One run does not show how runs differ, so pairs are taken to be independent, which overstates n. "
    "Give a second run with --baseline, or repeats."
)


class Unmodelled(GateError):
    """`compare` can judge these results, but `plan` has no model of them."""


class Described(Struct, frozen=True, kw_only=True):
    prospect: Prospect
    scale: Scale
    arms: int
    items: int | None = None
    attempts: int = 0
    """Those that count at each item of the results; 0 without results."""
    tasks: int | None = None
    noise_known: bool = True
    notes: tuple[str, ...] = ()


def from_flags(asked: Inquiry) -> Described:
    if asked.p0 is None:
        raise GateError("give --p0 (the baseline's rate or mean), pilot results, or a --history.")
    if asked.fixed_suite and not asked.items:
        raise GateError("--fixed-suite needs the size of the suite. Give its --items, or pilot results.")
    if asked.range and not asked.sd:
        raise GateError("a score needs --sd, the standard deviation of its items. For a rate, leave out --range.")
    arms = asked.arms or 1 + asked.compares
    if asked.compares and arms < 2:
        raise GateError("--arms counts the baseline too, so a comparison has at least 2.")
    low, high = ends(asked.range) if asked.sd else (0.0, 1.0)
    meaning = Metric(name="the score" if asked.sd else "the rate", better="higher", low=low, high=high)
    if not meaning.ends[0] <= asked.p0 <= meaning.ends[1]:
        span, fix = "{:g}..{:g}".format(*meaning.ends), "" if asked.sd else " For a score, give --sd."
        raise GateError(f"p0: found {asked.p0:g}, but {meaning.name} lies in {span}.{fix}")
    if not (meaning.bounded or asked.p0):
        raise GateError("p0: found 0, but with no --range a change is a share of it. Give both ends of the --range.")
    paired = asked.compares and (asked.paired or asked.discordance is not None or asked.fixed_suite)
    if paired and asked.sd and asked.min_lower_bound is not None:
        raise GateError("--sd is of pairs here, and a floor is on one arm. Plan the two apart, or give pilot results.")
    names = [f"arm {number}" for number in range(arms)]
    evidence = ItemEvidence(_stand_in(asked, meaning, names, paired=paired))
    scale, references = evidence.table.scale(meaning.name), dict.fromkeys(names[1:], names[0]) if asked.compares else {}
    if asked.sd:
        truth: TrueMetric = TrueScores.normal(scale, asked.p0, asked.sd, paired=paired)
    else:
        truth = _rates(asked, asked.p0, _independent(asked.p0) if paired else None)
    guessed = paired and not asked.sd and asked.discordance is None
    return Described(
        prospect=_prospect(_compared(evidence, asked, references), truth),
        scale=scale,
        arms=arms,
        items=asked.items,
        tasks=asked.tasks,
        noise_known=not guessed,
        notes=(INDEPENDENT,) * guessed,
    )


def _stand_in(asked: Inquiry, meaning: Metric, arms: Sequence[str], *, paired: bool) -> Items:
    """A few items of each arm, in two tasks. They choose the checks, and have no say in any chance."""
    level = asked.p0 or 0.0
    scores = level + np.array([-1, 1, -0.5, 0.5]) * min(abs(level) or 1, asked.sd or 0) / math.pi
    columns = {ARM: labels.encode(arm for arm in arms for _ in scores)}
    if paired or asked.fixed_suite:
        columns[ITEM] = labels.encode([*"abcd"] * len(arms))
    if asked.tasks:
        columns[TASK] = labels.encode([*"aabb"] * len(arms))
    values = np.tile(scores if asked.sd else [0.0, 1.0, 0.0, 1.0], len(arms))
    return Items(metrics={meaning.name: values}, labels=columns, meanings={meaning.name: meaning})


def from_items(
    items: Items, asked: Inquiry, *, references: Mapping[str, str] | None = None, past: Pairs | None = None
) -> Described:
    """`references` are the recorded baselines, and `past` is how recorded runs differed from theirs."""
    arms = list(Table(items).rows)
    compares = asked.compares or bool(references) or past is not None
    alone = len(arms) == 1
    if compares and alone:
        name = Table(items).arm(asked.baseline or arms[0], "baseline")
        references = {f"{name} {number}": name for number in range(1, max(2, asked.arms or 0))}
        items = _copied(items, list(references))
    elif compares and not references:
        if asked.baseline is None:
            raise GateError(f"the results hold {listing(arms)}. Name the --baseline.")
        references = {arm: Table(items).arm(asked.baseline, "baseline") for arm in arms if arm != asked.baseline}
    evidence = ItemEvidence(items)
    if asked.arms not in (None, len(evidence.table.rows)):
        raise GateError(f"arms: found {asked.arms}, but these results make {len(evidence.table.rows)}. Leave it out.")
    compared = _compared(evidence, asked, references or {})
    first, table = compared.checks[0], evidence.table
    if first.cluster or first.run_noise or PROCESS in items.labels or statistics.named(first.statistic).quantile:
        raise Unmodelled(
            "plan sizes rates and means of independent items, not clusters, quantiles or benchmark timings. "
            "Run `suregate compare` on these results: where it is inconclusive, it says what would settle it."
        )
    scale, (units, matched) = table.scale(first.metric), evidence.items(first)
    paired, notes = bool(matched and matched.paired), []
    repeated = _repeated(table, first) if paired else None
    if repeated and (first.fixed_suite or (alone and past is None)):
        pairs = repeated
    elif paired and past is not None:
        pairs = past
    else:
        own = [check for check in compared.checks if check.role is Role.DECIDES and check.metric == first.metric]
        pairs = _observed(evidence, [check for check in own if bool(check.reference) == compares], paired=paired)
    guessed = paired and alone and not repeated and past is None
    truth = _truth(asked, scale, pairs, paired=paired, guessed=guessed)
    if guessed and asked.discordance is None and not asked.sd:
        notes.append(ONE_RUN)
    if len(units[-1]) < FEW_ITEMS and not first.fixed_suite:
        notes.append(f"With only {count(len(units[-1]), 'item')} to go by, this plan is rough.")
    if any(one.unscored for one in units):
        notes.append("The plan is for a run in which every item is scored. Unscored ones make a pass less likely.")
    return Described(
        prospect=_prospect(compared, truth),
        scale=scale,
        arms=len(table.rows),
        items=asked.items or len(units[-1]),
        attempts=evidence.measure(first).attempts or 1,
        tasks=asked.tasks or (len(units[-1].task_codes()) if table.tasks else None),
        noise_known=ONE_RUN not in notes,
        notes=tuple(notes),
    )


def _copied(items: Items, names: Sequence[str]) -> Items:
    """With a copy of the one arm under each of these names."""
    own, rows = items.labels[ARM], len(items.labels[ARM].codes)
    copies = items.keep(np.tile(np.arange(rows), 1 + len(names)))
    arms = labels.join([own, *(labels.constant(name, rows) for name in names)])
    return replace(copies, labels={**copies.labels, ARM: arms})


def _compared(evidence: ItemEvidence, asked: Inquiry, references: Mapping[str, str]) -> Compared:
    """Holm's level depends on the results, and is Bonferroni's at worst."""
    correction = "bonferroni" if asked.correction == "holm" else asked.correction
    options = replace(asked, baseline=None, correction=correction, other_metrics="hide", plan=None)
    return Compared(evidence, options, asked.alpha, references)


def _prospect(compared: Compared, truth: TrueMetric) -> Prospect:
    evidence, first = compared.evidence, compared.checks[0]

    def judged(check: Check) -> Asked:
        whole, alpha = replace(check, by=None), check.alpha or compared.alpha
        found = replace(evidence.measure(whole), strictest=None, lost=None)
        return Asked(whole, judge_measurement(whole, found, gate="", alpha=alpha), found, alpha)

    own = [check for check in compared.checks if (check.arm, check.metric) == (first.arm, first.metric)]
    return Prospect(
        asked=[judged(check) for check in own if check.role is Role.DECIDES],
        truth=truth,
        width=evidence.table.scale(first.metric).width,
        veto=next((judged(check) for check in own if check.by == TASK), None),
    )


def _observed(evidence: ItemEvidence, checks: Sequence[Check], *, paired: bool) -> Pairs:
    """Every candidate beside its baseline. Unpaired arms give the baseline alone."""
    arms = [evidence.items(check)[0] for check in checks]
    ours, theirs = (np.concatenate([units[side].values for units in arms]) for side in (0, -1))
    return ours if paired else theirs, theirs


def _repeated(table: Table, check: Check) -> Pairs | None:
    """Two equal arms, from the repeats of the baseline: single attempts for a fixed suite, and else items' means."""
    from gate.items.repeats import Repeats

    arm, selection = str(check.reference), selection_of(check)
    units = table.units(arm, selection)
    if not table.has_repeats(arm, selection) or units.keys is None or (units.keys < 0).any():
        return None
    repeats = Repeats(table, arm, selection, 0)
    if (each := repeats.usual) < 2:
        return None
    attempts = repeats.of(units, each).values.reshape(-1, each)
    turned = [np.roll(attempts, shift, axis=1) for shift in range(1, min(each, 12))]
    if check.fixed_suite:
        return np.ravel(turned), np.tile(attempts.ravel(), len(turned))
    half = each // 2
    gaps = [one[:, :half].mean(axis=1) - one[:, half:].mean(axis=1) for one in (attempts, *turned)]
    means = np.tile(units.values, len(gaps))
    return means + np.ravel(gaps) * math.sqrt(2 * half * (each - half)) / each, means


def _truth(asked: Inquiry, scale: Scale, pairs: Pairs, *, paired: bool, guessed: bool) -> TrueMetric:
    """Whatever differs between the pairs is taken as noise. A flag takes the place of what it names."""
    scored = np.isfinite(pairs[0]) & np.isfinite(pairs[1])
    ours, theirs = (side[scored] for side in pairs)
    if len(theirs) < 2:
        raise Unmodelled("a pilot needs at least 2 scored items, to show how they vary. Or describe it with --p0.")
    level = float(theirs.mean()) if asked.p0 is None else asked.p0
    if not scale.low <= level <= scale.high:
        raise GateError(f"p0: found {level:g}, but the metric lies in {scale.low:g}..{scale.high:g}.")
    if not (scale.bounded or level):
        raise Unmodelled("the baseline's mean is 0, and with no range a change is a share of it. Give the --range.")
    if asked.discordance is not None and not paired:
        raise GateError("--discordance is of pairs, and these results have no ids that pair them. Leave it out.")
    if asked.sd:
        return TrueScores.normal(scale, level, asked.sd, paired=paired)
    if scale.binary and all(((side == 0) | (side == 1)).all() for side in (ours, theirs)):
        flips = _independent(level) if guessed else min(float((ours != theirs).mean()), 2 * min(level, 1 - level))
        return _rates(asked, level, flips if paired else None)
    if asked.discordance is not None:
        raise GateError("--discordance is of single successes and failures, and these items are scores. Use --sd.")
    scores = theirs + (level - theirs.mean())
    if not paired:
        return TrueScores(scale, scores, None)
    gaps = (np.random.default_rng(0).permutation(ours) if guessed else ours) - theirs
    spread = scores.std(ddof=1) * math.sqrt(2) if guessed else gaps.std(ddof=1)
    gaps *= spread / (math.sqrt(np.mean(gaps**2)) or 1)
    return TrueScores(scale, np.concatenate([scores, scores]), np.concatenate([gaps, -gaps]))


def _independent(rate: float) -> float:
    return 2 * rate * (1 - rate)


def _rates(asked: Inquiry, level: float, flips: float | None) -> TrueRates:
    """`--discordance` is that at the change to detect."""
    truth, change, differ = TrueRates(level=level, flips=flips), asked.mde or 0.0, asked.discordance
    if differ is None or flips is None:
        return truth
    low, high = max(-differ, differ - 2 * level), min(differ, 2 * (1 - level) - differ)
    if not low - 1e-12 <= change <= high + 1e-12:
        raise GateError(
            f"mde: found {change:g}, but with a p0 of {level:g} and this discordance it must lie between "
            f"{low:zg} and {high:zg}."
        )
    return replace(truth, flips=max(0.0, differ - abs(change)) / (truth.untouched(change) or 1))
