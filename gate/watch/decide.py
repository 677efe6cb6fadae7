"""One look at two arms' results."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from gate.errors import GateError, NotComparable, listing
from gate.items.lookup import Table
from gate.judge.compared import Compared
from gate.measure.item_evidence import ItemEvidence
from gate.sources.located import Source
from gate.spec.gate import Check
from gate.stats.sequential import looks
from gate.stats.sequential.looks import Scores
from gate.stats.sequential.stopping import Signal, StoppingRule
from gate.verdict import Outcome
from gate.watch import figures, two_arms
from gate.watch.lineup import Lineup, line_up
from gate.watch.look_record import Decision, Sighting
from gate.watch.settings import Watch
from gate.watch.vetoed import vetoed_tasks
from gate.wording import count, number

DECISIONS: tuple[Decision, ...] = ("continue", "better", "worse", "futile")
VERDICTS = {"better": Outcome.PASS, "worse": Outcome.FAIL, "not-comparable": Outcome.NOT_COMPARABLE}
NOT_EQUAL = "This does not show that the arms are equal."


def look(sources: Sequence[Source], watch: Watch) -> Sighting:
    """The decision rests on all the items so far, never on a lucky start of the files."""
    try:
        items, metric = two_arms.load(sources, watch)
        names = two_arms.arm_names(Table(items), metric, watch)
        items = replace(items, metrics={metric: two_arms.unit_scores(items, metric, watch)}, meanings={})
        evidence = ItemEvidence(items)
        check = Compared(
            evidence, replace(watch.comparison, baseline=names[1], metric=metric), watch.file.alpha
        ).checks[0]
        lineup = line_up(items, check, watch)
    except NotComparable as error:
        return _answer("not-comparable", str(error), watch)
    found = _decide(lineup, evidence, check, watch)
    notes = [*found.notes, *lineup.notes, *items.notes]
    if watch.comparison.baseline is None:
        notes.append(f"{names[1]} is the baseline, as the first arm by name. --baseline chooses another.")
    if found.decision in VERDICTS and not watch.own.tasks and (begun := two_arms.tasks_in_series(items)):
        scope = f"on {'task' if len(begun) == 1 else 'tasks'} {listing(begun)}"
        spent = watch.own.max_n and found.n + len(begun) > watch.own.max_n
        if watch.own.follow and found.decision == "better" and len(begun) > 1 and not spent:
            reason = f"{names[0]} is ahead {scope}, but more tasks may follow. Give their number as --tasks."
            found = replace(found, decision="continue", verdict=Outcome.INCONCLUSIVE, stop=False, reason=reason)
            found = replace(found, exit_code=found.verdict.exit_code)
        else:
            notes.append(f"This is {scope} alone. If more are to come, --tasks waits for them.")
    return replace(found, candidate=names[0], baseline=names[1], paired=lineup.paired, notes=tuple(notes))


def _decide(lineup: Lineup, evidence: ItemEvidence, check: Check, watch: Watch) -> Sighting:
    names, metric, lower = (str(check.arm), str(check.reference)), str(check.metric), check.floor is None
    size = len(lineup.tasks)
    budget = watch.own.max_n and watch.own.max_n // size * size
    if budget == 0:
        raise GateError(f"--max-n {watch.own.max_n} is less than one item for each of the {size} tasks. Raise it.")
    slowest = min(lineup.tasks, key=lambda name: lineup.tasks[name].pairs)
    if size < (watch.own.tasks or 1):
        return _answer("continue", f"only {size} of the {watch.own.tasks} tasks have begun.", watch)
    if not (done := lineup.tasks[slowest].pairs):
        return _answer("continue", f"no items can be compared{f' on task {slowest}' * (size > 1)} yet.", watch)

    rounds = min(done, budget // size) if budget else done
    test, scores = _test(lineup, budget, watch), _first(lineup.tasks, rounds)
    signal = test.look(scores)
    if lineup.as_filed and test.look(_first(lineup.as_filed, rounds)) != signal:
        signal = Signal.FUTILE if rounds * size == budget else Signal.CONTINUE
    decision, reason = DECISIONS[signal], _reason(signal, names, rounds * size, watch)
    if signal is Signal.BETTER and (
        tasks := vetoed_tasks(evidence.table.items, lineup.matched, check, watch.file.alpha)
    ):
        decision, reason = "worse", f"{names[0]} does well overall, but is worse than {names[1]} on task {tasks[0]}."

    notes = []
    if size > 1:
        notes.append(f"The {size} tasks weigh the same: {count(rounds, 'item')} of each, as far as {slowest} allows.")
    if done > rounds:
        notes.append(f"Items past the budget of {budget:,} are not used.")
    found = replace(
        _answer(decision, reason, watch),
        n=rounds * size,
        method=test.method,
        error_rate=test.error(),
        arms=tuple(
            figures.arm(*arm, metric, watch, lower=lower)
            for arm in zip(names, scores[:2], lineup.unscored, strict=True)
        ),
        notes=tuple(notes),
        **figures.difference(scores, signal, watch, lower=lower),
    )
    return replace(found, **figures.replayed(test, lineup, rounds, watch)) if watch.own.replay else found


def _test(lineup: Lineup, budget: int | None, watch: Watch) -> StoppingRule:
    binary = lineup.single and not watch.own.partial and not (watch.comparison.noninferiority or 0)
    return StoppingRule(
        alpha=watch.file.alpha,
        margin=(watch.comparison.noninferiority or 0),
        max_n=budget,
        binary=binary,
        paired=lineup.paired,
    )


def _first(tasks: Mapping[str, Scores], rounds: int) -> Scores:
    return looks.in_rounds([task.first(rounds) for task in tasks.values()])


def _answer(decision: Decision, reason: str, watch: Watch) -> Sighting:
    verdict = VERDICTS.get(decision, Outcome.INCONCLUSIVE)
    return Sighting(
        decision=decision,
        verdict=verdict,
        exit_code=verdict.exit_code,
        stop=decision != "continue",
        reason=reason,
        alpha=watch.file.alpha,
        margin=watch.comparison.noninferiority or 0.0,
        max_n=watch.own.max_n,
    )


def _reason(signal: Signal, names: tuple[str, str], n: int, watch: Watch) -> str:
    (candidate, baseline), after = names, f"after {count(n, 'cluster' if watch.comparison.cluster else 'item')} per arm"
    margin = number((watch.comparison.noninferiority or 0) * 100) + " points"
    better = f"less than {margin} worse than" if (watch.comparison.noninferiority or 0) else "better than"
    worse = f"more than {margin} worse than" if (watch.comparison.noninferiority or 0) else "worse than"
    return {
        Signal.BETTER: f"{candidate} is {better} {baseline}, {after}. Stop the evaluation.",
        Signal.WORSE: f"{candidate} is {worse} {baseline}, {after}. Stop the evaluation.",
        Signal.CONTINUE: f"no decision {after}. {NOT_EQUAL}",
        Signal.FUTILE: f"no decision is possible within the budget, {after}. {NOT_EQUAL}",
    }[signal]
