"""Showing the text of items from large files"""

import json
import random
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import duckdb

from benchmarks.harness import SUREGATE, Case
from benchmarks.readers import GIGABYTE, HEADER

ITEMS = 20_000
Rows = Iterator[tuple[int, bool, str]]


def rows(size: int, passing: float) -> Rows:
    """Each item's number, whether it passed, and its output. Failures lie all through the file."""
    rng = random.Random(size)
    for number in range(ITEMS):
        yield number, rng.random() < passing, rng.randbytes(size // ITEMS // 2).hex()


def json_lines(path: Path, records: Iterator[dict]) -> None:
    with path.open("w") as stream:
        stream.writelines(json.dumps(record) + "\n" for record in records)


def lm_eval(path: Path, each: Rows) -> None:
    about = {"doc": {"question": "Why?"}, "filtered_resps": []}
    json_lines(path, ({"doc_id": n, "acc": int(ok), "resps": [[said]], **about} for n, ok, said in each))


def promptfoo(path: Path, each: Rows) -> None:
    results = ({"success": ok, "prompt": {}, "vars": {"q": n}, "response": {"output": said}} for n, ok, said in each)
    json_lines(path, results)


def sample(number: int, passed: bool, said: str) -> dict:
    output = {"choices": [{"message": {"content": said}}]}
    return {"id": number, "epoch": 1, "input": "Why?", "output": output, "scores": {"s": {"value": "IC"[passed]}}}


def inspect_json(path: Path, each: Rows) -> None:
    with path.open("w") as stream:
        stream.write(json.dumps(HEADER)[:-1] + ', "samples": [')
        stream.writelines("," * bool(row[0]) + json.dumps(sample(*row)) for row in each)
        stream.write("]}")


def inspect_archive(path: Path, each: Rows) -> None:
    summaries = []
    with zipfile.ZipFile(path, "w") as archive:
        for number, passed, said in each:
            archive.writestr(f"samples/{number}_epoch_1.json", json.dumps(sample(number, passed, said)))
            summaries.append(sample(number, passed, ""))
        archive.writestr("summaries.json", json.dumps(summaries))
        archive.writestr("header.json", json.dumps(HEADER))


def junit(path: Path, each: Rows) -> None:
    with path.open("w") as stream:
        stream.write("<testsuite>")
        for number, passed, said in each:
            tag = "system-out" if passed else "failure"
            stream.write(f'<testcase name="t{number}"><{tag}>{said}</{tag}></testcase>')
        stream.write("</testsuite>")


def table(path: Path, each: Rows) -> None:
    with path.open("w") as stream:
        stream.write("item,success,output\n")
        stream.writelines(f"q{number},{int(passed)},x{said}\n" for number, passed, said in each)


def parquet(path: Path, each: Rows) -> None:
    table(text := path.with_suffix(".csv"), each)
    duckdb.read_csv(str(text)).write_parquet(str(path), row_group_size=2048)
    text.unlink()


WRITERS: dict[str, Callable[[Path, Rows], None]] = {
    "lm-eval samples": lm_eval,
    "promptfoo results": promptfoo,
    "Inspect JSON": inspect_json,
    "an Inspect `.eval`": inspect_archive,
    "JUnit XML": junit,
    "CSV": table,
    "Parquet": parquet,
}


def cases(work: Path) -> Iterator[Case]:
    for name, write in WRITERS.items():
        write(work / "old.data", rows(GIGABYTE // 1000, 0.9))
        write(work / "new.data", rows(GIGABYTE, 0.7))
        command = [SUREGATE, "compare", "old=old.data", "new=new.data", "--baseline", "old", "--show-text"]
        yield Case(name=f"`compare --show-text`, 1 GB of {name}", ours=command, megabytes=500, repeats=1)
    (work / "new.data").unlink()
