"""Reading large and many files"""

import json
import random
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

import duckdb

from benchmarks.harness import SUREGATE, Case

GIGABYTE = 10**9
WORDS = ["the", "robot", "reads", "a", "long", "question", "and", "thinks", "step", "by", "step,", "café", "42\n"]
BARE_READ = "import duckdb, sys; duckdb.execute('CREATE TABLE t AS FROM read_{}(?)', [sys.argv[1]])"
EPISODES = (
    "if(i % 2 = 0, 'base', 'cand') AS policy_id, 't' || (i // 2 % 50) AS task, i // 100 AS seed,"
    " (hash(i) % 100 < 70)::INT AS success"
)
ANSWERS = (
    "if(i < 1000000, 'base', 'cand') AS model, 'q-' || (i % 1000000) AS item, hash(i) % 100000 / 100000 AS score,"
    " hash(-i) % 100000 / 10 AS latency_ms, 'the answer is ' || hash(i) % 1000 AS output"
)
HEADER = {"version": 2, "status": "success", "eval": {"task": "agent", "model": "generated"}}


def prose(rng: random.Random, words: int) -> list[str]:
    return [" ".join(rng.choices(WORDS, k=words)) for _ in range(100)]


def lm_eval(path: Path, size: int) -> None:
    rng = random.Random(1)
    prompts, answers = prose(rng, 800), prose(rng, 100)
    with path.open("w", encoding="utf-8") as stream:
        for number in range(size // 5_000):
            answer = rng.choice(answers)
            row = {"doc_id": number, "doc": {"question": answer}, "arguments": {"gen_args_0": [rng.choice(prompts)]}}
            row |= {"resps": [[answer]], "filtered_resps": ["42"], "filter": "none", "metrics": ["acc"]}
            row |= {"doc_hash": f"{rng.getrandbits(256):064x}", "acc": float(rng.random() < 0.7)}
            stream.write(json.dumps(row, ensure_ascii=False) + "\n")


def inspect_samples(size: int) -> Iterator[tuple[dict, str]]:
    """Each sample's summary, and the whole sample as text."""
    rng = random.Random(2)
    turns = prose(rng, 200)
    transcripts = [json.dumps([{"event": "model", "content": rng.choice(turns)} for _ in range(90)]) for _ in range(50)]
    for number in range(size // len(transcripts[0]) + 1):
        score = {"match": {"value": "C" if rng.random() < 0.7 else "I"}}
        summary = {"id": number, "epoch": 1, "input": f"question {number}", "target": "42", "scores": score}
        yield summary, f'{json.dumps(summary)[:-1]}, "events": {rng.choice(transcripts)}}}'


def inspect_json(path: Path, size: int) -> None:
    with path.open("w") as stream:
        stream.write(json.dumps(HEADER)[:-1] + ', "samples": [')
        for summary, sample in inspect_samples(size):
            stream.write("," * bool(summary["id"]) + sample)
        stream.write("]}")


def inspect_archive(path: Path, size: int) -> None:
    summaries = []
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for summary, sample in inspect_samples(size):
            archive.writestr(f"samples/{summary['id']}_epoch_1.json", sample)
            summaries.append(summary)
        archive.writestr("summaries.json", json.dumps(summaries))
        archive.writestr("header.json", json.dumps(HEADER))


def table(path: Path, rows: int, columns: str = EPISODES) -> None:
    """CSV or JSON lines, by the path's suffix."""
    duckdb.execute(f"COPY (SELECT {columns} FROM range({rows}) AS rows(i)) TO ?", [str(path)])


def lerobot(path: Path, task: int, episodes: int) -> None:
    rng = random.Random(str(path.parts[-2:]))
    rewards = [rng.random() for _ in range(episodes)]
    metrics = {"sum_rewards": rewards, "max_rewards": rewards, "successes": [reward > 0.3 for reward in rewards]}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"per_task": [{"task_group": "suite", "task_id": task, "metrics": metrics}]}, indent=2))


def cases(work: Path) -> Iterator[Case]:
    table(csv := work / "rows.csv", 10_000_000)
    yield Case(
        name="`compare`, a CSV of 10,000,000 rows: 50 tasks, paired",
        ours=[SUREGATE, "compare", csv, "--baseline", "base"],
        theirs=[sys.executable, "-c", BARE_READ.format("csv"), csv],
        rival="DuckDB loading it",
        speedup=1 / 3,
        repeats=3,
    )
    csv.unlink()
    for name, columns in ("50 tasks, paired", EPISODES), ("1,000,000 text ids, scores, times and outputs", ANSWERS):
        table(lines := work / "rows.jsonl", 2_000_000, columns)
        for command, flag, times in ("compare", "--baseline=base", 3), ("ingest", "--out=items.parquet", 4):
            yield Case(
                name=f"`{command}`, 2,000,000 JSON lines: {name}",
                ours=[SUREGATE, command, lines, flag],
                theirs=[sys.executable, "-c", BARE_READ.format("json"), lines],
                rival="DuckDB loading it",
                speedup=1 / times,
                repeats=3,
            )
        lines.unlink()
    for name, write, file in (
        ("lm-eval samples", lm_eval, "samples_qa.jsonl"),
        ("Inspect JSON", inspect_json, "log.json"),
        ("transcripts in an Inspect `.eval`", inspect_archive, "log.eval"),
    ):
        write(work / file, GIGABYTE)
        command = [SUREGATE, "compare", file, "--min-lower-bound", "0.5"]
        yield Case(name=f"`compare`, 1 GB of {name}", ours=command, megabytes=500, repeats=1)
        (work / file).unlink()
    for arm in ("base", "cand"):
        lerobot(work / "long" / f"{arm}.json", 0, 1_000_000)
        for task in range(5_000):
            lerobot(work / arm / f"{task}.json", task, 20)
    yield Case(
        name="`compare`, LeRobot files of 1,000,000 episodes per arm, with rewards",
        ours=[SUREGATE, "compare", "long/*.json", "--baseline", "base"],
        megabytes=500,
        repeats=3,
    )
    yield Case(
        name="`compare`, 10,000 LeRobot files: 5,000 tasks per arm",
        ours=[SUREGATE, "compare", "base=base/*.json", "cand=cand/*.json", "--baseline", "base"],
        repeats=3,
    )
