"""SWE-bench: the harness's report, and the maps from instance ids to `resolved`."""

from typing import Any

import numpy as np

from gate import limits
from gate.formats.file import ResultFile
from gate.items import ARM, ITEM, Run
from gate.readers.attempts import Attempts
from gate.readers.part import SUCCESS, Part, Request

# A later list overrules an earlier one. An empty patch is the system's failure; an error may not be.
OUTCOMES = {
    "incomplete_ids": None,
    "completed_ids": None,
    "unresolved_ids": False,
    "error_ids": None,
    "infra_failure_ids": None,
    "empty_patch_ids": False,
    "resolved_ids": True,
}
_OWN_KEYS = ("resolved_instances", "submitted_ids", "empty_patch_ids")
"""terminal-bench has `resolved_ids` and `unresolved_ids` too."""
_PER_INSTANCE = (
    "SWE-bench writes no report.json for an empty patch or an error. Use the report of the whole run, which has them"
)


def recognises(file: ResultFile) -> bool:
    document = {} if file.is_lines else file.document
    listed = not document.keys().isdisjoint(_OWN_KEYS) or isinstance(document.get("resolved"), list)
    return listed or _is_details(document) or _is_details(next(iter(document.values()), None))


def _is_details(value: Any) -> bool:
    first = next(iter(value.values()), None) if isinstance(value, dict) else None
    return isinstance(first, dict) and isinstance(first.get("resolved"), bool)


def read(file: ResultFile, request: Request) -> Part:
    document = file.whole()
    if "resolved_ids" in document and document.keys() & {"submitted_ids", "unresolved_ids"}:
        systems = {None: _outcomes(document)}
    elif document.keys() & {"resolved", "resolved_ids"}:
        return _out_of_total(file, set(_ids(document.get("resolved", document.get("resolved_ids")))), request)
    elif "resolved_instances" in document:
        raise file.error("this SWE-bench report has only totals. Use the harness's report, which lists resolved_ids.")
    else:
        details: dict[Any, Any] = {None: document} if _is_details(document) else document
        systems = {arm: {item: own.get("resolved") for item, own in items.items()} for arm, items in details.items()}
    attempts = Attempts(file.shown)
    for arm, outcomes in systems.items():
        for item, outcome in sorted(outcomes.items()):
            attempts.add({ARM: arm, ITEM: item, "repo": item.rpartition("-")[0]}, {SUCCESS: outcome})
    total = document.get("total_instances", 0)
    if not attempts.size or (isinstance(total, int) and total > attempts.size):
        return _out_of_total(file, set(_ids(document.get("resolved_ids", []))), request, total=total)
    first = next(iter(document.values()))
    run = Run(omits=_PER_INSTANCE if isinstance(first, dict) and "patch_exists" in first else None)
    return Part(metrics=attempts.metrics(), labels=attempts.labels(), run=run)


def _outcomes(report: dict[str, Any]) -> dict[str, bool | None]:
    """A run on some instances, as with --instance_ids, may list all of its predictions as submitted."""
    found = {item: value for key, value in OUTCOMES.items() for item in _ids(report.get(key, []))}
    if len(found) == report.get("total_instances"):
        return found
    return dict.fromkeys(_ids(report.get("submitted_ids", []))) | found


def _ids(value: Any) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise TypeError("a list of instance ids was expected")
    return value


def _out_of_total(file: ResultFile, resolved: set[str], request: Request, *, total: int = 0) -> Part:
    """A report that does not list every instance gives a count, and so no pairing."""
    stated = request.map.get("total", str(total))
    if not stated.isdecimal() or int(stated) < max(len(resolved), 1):
        raise file.error(
            f"it lists {len(resolved)} resolved instances, but not every instance that was tried. Give the size of"
            " the data set, as in --map total=300, or use the harness's report, which has submitted_ids."
        )
    limits.check(int(stated), limits.COUNTED_ROWS, "instances", file.shown)
    return Part(metrics={SUCCESS: (np.arange(int(stated)) < len(resolved)).astype(np.float64)})
