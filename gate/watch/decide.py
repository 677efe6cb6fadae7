"""One look at two arms' results."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from gate.errors import GateError, NotComparable, listing
from gate.items.lookup import Table
from gate.sources.located import Source
from gate.stats.sequential import looks
from gate.stats.sequential.looks import Scores
from gate.stats.sequential.stopping import Signal, StoppingRule
from gate.verdict import Outcome
from gate.watch import figures, two_arms
from gate.watch.lineup import Lineup, line_up
from gate.watch.look_record import Decision, Look, WatchOptions
from gate.wording import count, number

DECISIONS: tuple[Decision, ...] = ("continue", "better", "worse", "futile")
VERDICTS = {"better": Outcome.PASS, "worse": Outcome.FAIL, "not-comparable": Outcome.NOT_COMPARABLE}
NOT_EQUAL = "This does not show that the arms are equal."


def look(sources: Sequence[Source], options: WatchOptions) -> Look:
    """The decision rests on all the items so far, never on a lucky start of the files."""
    try:
        items, metric = two_arms.load(sources, options)
        options = replace(options, lower_is_better=two_arms.is_cost(items, metric, options))
        names = two_arms.arm_names(Table(items), metric, options)
        lineup = line_up(items, two_arms.unit_scores(items, metric, options), names, options)
    except NotComparable as error:
        return _answer("not-comparable", str(error), options)
    found = _decide(lineup, names, metric, options)
    notes = [*found.notes, *lineup.notes, *items.notes]
    if options.baseline is None:
        notes.append(f"{names[1]} is the baseline, as the first arm by name. --baseline chooses another.")
    if found.decision in VERDICTS and not options.tasks and (begun := two_arms.tasks_in_series(items)):
        scope = f"on {'task' if len(begun) == 1 else 'tasks'} {listing(begun)}"
        spent = options.max_n and found.n + len(begun) > options.max_n
        if options.follow and found.decision == "better" and len(begun) > 1 and not spent:
            reason = f"{names[0]} is ahead {scope}, but more tasks may follow. Give their number as --tasks."
            found = replace(found, decision="continue", verdict=Outcome.INCONCLUSIVE, stop=False, reason=reason)
            found = replace(found, exit_code=found.verdict.exit_code)
        else:
            notes.append(f"This is {scope} alone. If more are to come, --tasks waits for them.")
    return replace(found, candidate=names[0], baseline=names[1], paired=lineup.paired, notes=tuple(notes))


def _decide(lineup: Lineup, names: tuple[str, str], metric: str, options: WatchOptions) -> Look:
    size = len(lineup.tasks)
    budget = options.max_n and options.max_n // size * size
    if budget == 0:
        raise GateError(f"--max-n {options.max_n} is less than one item for each of the {size} tasks. Raise it.")
    slowest = min(lineup.tasks, key=lambda name: lineup.tasks[name].pairs)
    if size < (options.tasks or 1):
        return _answer("continue", f"only {size} of the {options.tasks} tasks have begun.", options)
    if not (done := lineup.tasks[slowest].pairs):
        return _answer("continue", f"no items can be compared{f' on task {slowest}' * (size > 1)} yet.", options)

    rounds = min(done, budget // size) if budget else done
    test, scores = _test(lineup, budget, options), _first(lineup.tasks, rounds)
    signal = test.look(scores)
    if lineup.as_filed and test.look(_first(lineup.as_filed, rounds)) != signal:
        signal = Signal.FUTILE if rounds * size == budget else Signal.CONTINUE
    decision, reason = DECISIONS[signal], _reason(signal, names, rounds * size, options)
    if signal is Signal.BETTER and size > 1 and (task := next(_dropped_tasks(lineup, options), None)):
        decision, reason = "worse", f"{names[0]} does well overall, but is worse than {names[1]} on task {task}."

    notes = []
    if size > 1:
        notes.append(f"The {size} tasks weigh the same: {count(rounds, 'item')} of each, as far as {slowest} allows.")
    if done > rounds:
        notes.append(f"Items past the budget of {budget:,} are not used.")
    found = replace(
        _answer(decision, reason, options),
        n=rounds * size,
        method=test.method,
        error_rate=test.error(),
        arms=tuple(figures.arm(*arm, metric, options) for arm in zip(names, scores[:2], lineup.unscored, strict=True)),
        notes=tuple(notes),
        **figures.difference(scores, signal, options),
    )
    return replace(found, **figures.replayed(test, lineup, rounds, options)) if options.replay else found


def _test(lineup: Lineup, budget: int | None, options: WatchOptions) -> StoppingRule:
    binary = lineup.single and not options.partial and not options.margin
    return StoppingRule(alpha=options.alpha, margin=options.margin, max_n=budget, binary=binary, paired=lineup.paired)


def _first(tasks: Mapping[str, Scores], rounds: int) -> Scores:
    return looks.in_rounds([task.first(rounds) for task in tasks.values()])


def _dropped_tasks(lineup: Lineup, options: WatchOptions) -> Iterator[str]:
    test = StoppingRule(alpha=options.alpha / len(lineup.tasks), margin=options.margin)
    for name, task in lineup.tasks.items():
        if test.look(task.first(task.pairs)) is Signal.WORSE:
            yield name


def _answer(decision: Decision, reason: str, options: WatchOptions) -> Look:
    verdict = VERDICTS.get(decision, Outcome.INCONCLUSIVE)
    return Look(
        decision=decision,
        verdict=verdict,
        exit_code=verdict.exit_code,
        stop=decision != "continue",
        reason=reason,
        alpha=options.alpha,
        margin=options.margin,
        max_n=options.max_n,
    )


def _reason(signal: Signal, names: tuple[str, str], n: int, options: WatchOptions) -> str:
    (candidate, baseline), after = names, f"after {count(n, 'cluster' if options.cluster else 'item')} per arm"
    margin = number(options.margin * 100) + " points"
    better = f"less than {margin} worse than" if options.margin else "better than"
    worse = f"more than {margin} worse than" if options.margin else "worse than"
    return {
        Signal.BETTER: f"{candidate} is {better} {baseline}, {after}. Stop the evaluation.",
        Signal.WORSE: f"{candidate} is {worse} {baseline}, {after}. Stop the evaluation.",
        Signal.CONTINUE: f"no decision {after}. {NOT_EQUAL}",
        Signal.FUTILE: f"no decision is possible within the budget, {after}. {NOT_EQUAL}",
    }[signal]
