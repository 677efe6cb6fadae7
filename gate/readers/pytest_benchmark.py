"""pytest-benchmark's JSON. Each benchmark is a task."""

from msgspec.structs import replace

from gate.formats.file import ResultFile
from gate.items import TASK, Run, runs
from gate.readers import timings
from gate.readers.part import Part, Request


def recognises(file: ResultFile) -> bool:
    return {"benchmarks", "machine_info"} <= file.document.keys()


def read(file: ResultFile, request: Request) -> Part:
    series = []
    for benchmark in file.each("benchmarks"):
        name = benchmark.get("fullname") or benchmark["name"]
        if not benchmark["stats"].get("data"):
            raise file.error(
                f"'{name}' has only summary statistics. Write the file with --benchmark-json,"
                " or save it with --benchmark-save-data."
            )
        times = benchmark["stats"]["data"]
        if len(times) != benchmark["stats"].get("rounds", len(times)):
            raise file.error(
                f"'{name}' ran {benchmark['stats']['rounds']} rounds, but its data has {len(times)} entries."
                " Use the file as --benchmark-json wrote it."
            )
        series.append((name, times))
    machine = file.document["machine_info"]
    processor = machine.get("cpu") or {}
    described = (machine.get("system"), machine.get("machine"), processor.get("brand_raw") or processor.get("brand"))
    named = " ".join(filter(None, described))
    python = ".".join(str(machine.get("python_version", "")).split(".")[:2])
    stated = {runs.PROCESSOR: named, runs.INTERPRETER: f"{machine.get('python_implementation', '')} {python}".strip()}
    run = Run(
        id=file.document.get("datetime"),
        commit=(file.document.get("commit_info") or {}).get("id"),
        machine={key: value for key, value in stated.items() if value},
    )
    return replace(timings.part(file, series, TASK), run=run)
