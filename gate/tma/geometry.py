"""G0's check of the frame, in scalar arithmetic that shares nothing with scoring.

A generator and a solver that share a mirrored frame agree with each other, and only this finds them out.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from gate.measure.evidence import Computed
from gate.tma.truth import Truth

BEARING_RAD = 1e-5
RANGE_REL = 1e-5
TURN_RAD = 1e-4
FLOAT32_STEP = 2.0**-23

Point = tuple[float, float]


def independent_geometry(truth: Truth) -> Computed:
    faults = [(at, fault) for at in range(len(truth)) if (fault := next(_faults(truth, at), None))]
    if not faults:
        detail = "bearings, the turn, and the first bearing and range agree with the stored positions"
        return Computed(holds=True, detail=detail, n=len(truth))
    at, fault = faults[0]
    return Computed(
        holds=False, detail=f"{len(faults):,} wrong, the first being {truth.name(at)}: {fault}", n=len(truth)
    )


def _faults(truth: Truth, at: int) -> Iterator[str]:
    scenario = truth.scenarios[at]
    drawn = scenario.parameters
    samples = np.arange(scenario.samples)
    _, own_x, own_y, courses, _ = truth.ownship(at, samples).tolist()
    _, x, y, _, _ = truth.target(at, samples).tolist()
    _, bearings, valid = truth.observations(at, samples).tolist()
    seen = [sample for sample, flag in enumerate(valid) if flag]
    if not seen or not seen[0] <= scenario.zig_index < seen[-1]:
        yield "it has no valid bearing on one side of the zig"
        return
    if not all(map(math.isfinite, [*courses, *own_x, *own_y, *x, *y, *(bearings[sample] for sample in seen)])):
        yield "a position, course or bearing is not finite"
        return

    for sample in (seen[0], next(sample for sample in seen if sample > scenario.zig_index), seen[-1]):
        bearing, slack = _direction((own_x[sample], own_y[sample]), (x[sample], y[sample]))
        if _apart(bearing, bearings[sample]) > BEARING_RAD + slack:
            yield f"sample {sample} has bearing {_angle(bearings[sample])}, and the positions give {_angle(bearing)}"

    yield from _turn_faults(list(zip(own_x, own_y, strict=True)), courses, drawn.zig_angle_rad)

    bearing = math.atan2(x[0] - own_x[0], y[0] - own_y[0])
    if _apart(bearing, drawn.target_bearing0_rad) > BEARING_RAD:
        yield f"target_bearing0_rad is {_angle(drawn.target_bearing0_rad)}, and the positions give {_angle(bearing)}"
    distance = math.hypot(x[0] - own_x[0], y[0] - own_y[0])
    if abs(distance - drawn.target_range0_m) > RANGE_REL * drawn.target_range0_m:
        yield f"target_range0_m is {drawn.target_range0_m:.7g}, and the positions give {distance:.7g}"


def _turn_faults(track: list[Point], courses: list[float], zig: float) -> Iterator[str]:
    turn = math.fsum(math.remainder(after - before, math.tau) for before, after in pairwise(courses))
    if abs(turn - zig) > TURN_RAD:
        yield f"the ownship turns by {turn:+.6f} rad, and zig_angle_rad is {zig:+.6f} (starboard is positive)"
    for leg, ends, course in (("first", track[:2], courses[0]), ("last", track[-2:], courses[-1])):
        heading, slack = _direction(*ends)
        if _apart(heading, course) > TURN_RAD + slack:
            yield f"on its {leg} leg the ownship's course is {_angle(course)}, and it moves along {_angle(heading)}"


def _direction(start: Point, end: Point) -> tuple[float, float]:
    """Clockwise from north, and how far rounding the two points to float32 can have turned it."""
    east, north = end[0] - start[0], end[1] - start[1]
    rounding = FLOAT32_STEP * max(math.hypot(*start), math.hypot(*end))
    return math.atan2(east, north), math.atan2(rounding, math.hypot(east, north))


def _apart(first: float, second: float) -> float:
    return abs(math.remainder(first - second, math.tau))


def _angle(radians: float) -> str:
    return f"{radians + math.tau if -math.pi <= radians < 0 else radians:.6f} rad"
