"""--slice, --point and --speed-point: a gate's checks, moved to other rows for a diagnostic."""

from msgspec.structs import replace

from gate.errors import GateError
from gate.spec.gate import Check, Gate, Label
from gate.spec.options import RunOptions
from gate.tma.experiment import Settings
from gate.tma.points import GATE_POINTS, parse_point


def settings(options: RunOptions) -> Settings:
    """What to score, so that the moved checks find their rows and intervals."""
    asked = (parse_point(point) for point in (options.point, options.speed_point) if point)
    return Settings(points=tuple(dict.fromkeys((*GATE_POINTS, *asked))), extra_slice=options.slice)


def adjust(gate: Gate, options: RunOptions) -> Gate:
    """Move the checks of one arm against a threshold, as G2 has; in a gate with none, as G1, move its comparisons."""
    placed = [check for check in gate.checks if "point" in check.where]
    movable = [check for check in placed if not check.reference] or placed
    speeds = [check for check in movable if check.metric == "speed_kt"]
    others = [check for check in movable if check not in speeds]
    moved = {check.name: dict(check.where) for check in movable}
    for flag, value, checks in (
        ("--slice", options.slice, movable),
        ("--point", options.point, others),
        ("--speed-point", options.speed_point, speeds),
    ):
        if not value:
            continue
        if not options.diagnostic:
            raise GateError(f"{flag} changes what the gate judges. Add --diagnostic, or leave it out.")
        if not checks:
            raise GateError(f"{flag} moves no check of this gate. Leave it out.")
        for check in checks:
            moved[check.name] |= {"slice": value} if flag == "--slice" else {"point": _points(check, value)}
    return replace(
        gate, checks=tuple(replace(check, where=moved.get(check.name, check.where)) for check in gate.checks)
    )


def _points(check: Check, typed: str) -> Label | tuple[Label, ...]:
    """Of several points, the first is the one that moves."""
    before, point = check.where["point"], parse_point(typed)
    return tuple(dict.fromkeys((point, *before[1:]))) if isinstance(before, tuple) else point
