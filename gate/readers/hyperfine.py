"""hyperfine's --export-json. The commands of a lone file are the arms; those of several files are tasks."""

from gate.formats import json_text
from gate.formats.file import ResultFile
from gate.items import ARM, TASK
from gate.readers import timings
from gate.readers.part import Part, Request


def recognises(file: ResultFile) -> bool:
    first = json_text.elements(file.document, ("results",))[:1]
    return any(isinstance(result, dict) and {"command", "mean"} <= result.keys() for result in first)


def read(file: ResultFile, request: Request) -> Part:
    series = []
    for result in file.each("results"):
        times = result.get("times")
        if not times:
            raise file.error(
                f"'{result['command']}' has a mean but no `times`. Use the file as --export-json wrote it."
            )
        codes = result.get("exit_codes") or [0] * len(times)
        series.append(
            (result["command"], [time if code == 0 else None for time, code in zip(times, codes, strict=True)])
        )
    if len(series) == 1:
        return timings.part(file, series, None)
    return timings.part(file, series, ARM if file.alone else TASK)
