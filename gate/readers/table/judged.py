"""Which column of a table is judged, where the user has not named it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from gate.errors import GateError, listing
from gate.items import ARM
from gate.readers import known
from gate.readers.known import SCORE
from gate.readers.part import SUCCESS
from gate.readers.question import JOINED, Point, Proposal
from gate.readers.table.columns import OUTPUT, TRIALS, Columns

MOST_CHOICES = 12
_RATE = re.compile(r"(success|pass)_(rate|pct|percent)|pc_success")
_NEVER_PROPOSED = re.compile(r"(^|_)(index|at|timestamp|time|duration|latency|ms|cost|usd|price|tokens?)(_|$)")


def default(found: Columns) -> tuple[int, list[Point]]:
    """The metric's column. With an open point, it is only the one that the question proposes."""
    for role in (SUCCESS, SCORE):
        if (index := found.given.get(role)) is not None:
            return index, []
    measures = found.measures()
    filled = [index for index in measures if found.values(index) or found.is_known(index)]
    rivals = [index for index in filled if not known.is_companion(found.title(index))]
    rivals = rivals or [index for index in measures if index not in filled]
    _refuse_rates(found, rivals)
    if len(rivals) == 1 and not _is_bookkeeping(found, rivals[0]) and not _may_be_the_truth(found, rivals[0]):
        return rivals[0], []
    if not rivals and len(measures) == len(found.having(None)) == 1:
        return measures[0], []
    offered = [index for index in rivals if not _is_bookkeeping(found, index) and not _sounds_costly(found, index)]
    if not offered:
        raise GateError(
            f"{found.grid.shown}: no column of scores was found among: {listing(found.grid.header)}."
            " Name the one to judge with --metric COLUMN (in a gate file, metric:)."
        )
    offered.sort(key=lambda index: _unlikeliness(found, index))
    return offered[0], [_point(found, offered)]


def _refuse_rates(found: Columns, rivals: list[int]) -> None:
    averaged = ("acc", "accuracy") if TRIALS in found.roles else ()
    rates = [found.grid.header[i] for i in rivals if _RATE.search(found.names[i]) or found.names[i] in averaged]
    if rates and SUCCESS not in found.roles:
        raise GateError(
            f"{found.grid.shown}: '{rates[0]}' is a rate, and an interval needs the counts behind it. Give a row"
            " for each item, or --map successes=COLUMN,n=COLUMN; --metric takes each rate as one observation."
        )


def _unlikeliness(found: Columns, index: int) -> tuple[bool, ...]:
    listed = known.meaning(found.title(index).rpartition(".")[2])
    return index != found.roles.get(SUCCESS), listed is None, found.could_label(index)


def _is_bookkeeping(found: Columns, index: int) -> bool:
    """An index, timestamps, or a number in place of a name. Like the next, this guess can only stop a verdict."""
    values = [value for value in found.values(index) if value is not None]
    stamps = min(values, default=0) > 1e9 and not found.is_known(index)
    return stamps or bool(re.fullmatch(r".*_index|[\d_]+", found.names[index]))


def _may_be_the_truth(found: Columns, index: int) -> bool:
    """Beside a `prediction` in numbers, another column of them may be what it should have been, such as a `label`."""
    predicted = any(found.values(each) and found.is_numeric(each) for each in found.having(OUTPUT))
    return predicted and not found.is_known(index)


def _sounds_costly(found: Columns, index: int) -> bool:
    return bool(_NEVER_PROPOSED.search(found.names[index]))


def _point(found: Columns, offered: list[int]) -> Point:
    header = found.grid.header
    choices = [Proposal(says={"metric": header[i]}, effect=way(found.title(i))) for i in offered[:MOST_CHOICES]]
    if SUCCESS in found.roles and TRIALS in found.roles:
        counts = {"successes": header[found.roles[SUCCESS]], "n": header[found.roles[TRIALS]]}
        several = any(value and value > 1 for value in found.values(found.roles[SUCCESS]))
        choices.insert(0 if several else 1, Proposal(says={"map": counts}, effect="each row counts several trials"))
    unknown = [header[index] for index in sorted(offered) if not found.is_known(index)]
    if found.alone and ARM not in found.roles and len(unknown) > 1:
        choices.append(Proposal(says={"map": {"arms": JOINED.join(unknown)}}, effect="each of these columns is an arm"))
        choices += _arms_by_ending(unknown)
    return Point(about="metric", question="Which column is the metric?", choices=choices)


def _arms_by_ending(names: list[str]) -> Iterator[Proposal]:
    """`old_error` and `new_error` may be two arms of one metric."""
    endings = defaultdict(list)
    for name in names:
        endings[name.rpartition("_")[2]].append(name)
    for ending, arms in endings.items():
        if len(arms) > 1 and known.meaning(ending) and ending != SCORE:
            says = {"metric": ending, "map": {"arms": JOINED.join(arms)}}
            yield Proposal(says=says, effect=f"each column that ends in '{ending}' is an arm")


def way(name: str) -> str:
    """What choosing a metric leaves to be said."""
    meaning = known.meaning(name)
    if meaning and meaning.better and known.plain(name) != SCORE:
        return f"{meaning.better} is better"
    return "its name does not say which way is better"
