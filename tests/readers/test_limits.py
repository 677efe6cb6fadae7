"""Input past a limit is refused quickly, and no input gives anything but items or a GateError."""

import gzip
import io
import json
import random
import subprocess
import sys
import zipfile
from collections import Counter

import duckdb
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate import limits
from gate.errors import GateError
from gate.formats.json_text import Stream

CAPPED = """
import pathlib, resource, sys
from gate.errors import GateError
from gate.readers import assemble
from gate.sources import located
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
try:
    assemble.read(located.locate(sys.argv[1:], pathlib.Path.cwd()), assemble.Request())
except GateError as error:
    print(error)
"""


def repeated(start, filler, megabytes):
    return gzip.compress(start) + gzip.compress(filler * (limits.MB // len(filler))) * megabytes


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


HEADER = {"status": "success", "eval": {"task": "t", "model": "m"}}
SAMPLE = {"id": 1, "epoch": 1, "input": [{"content": "q"}], "target": "a", "scores": {"s": {"value": "C"}}}
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
OVERSIZED = {
    "gzip": (lambda: repeated(b'{"per_task": [', b" ", 20_000), "expands past"),
    "gzip of a line": (lambda: repeated(b"arm,success\na,1\n", b"x", 200), "characters in a line"),
    "zip member": (lambda: zipped({"header.json": b" " * 129 * limits.MB}), "bytes in a member"),
    "zip": (
        lambda: zipped(
            {"header.json": json.dumps(HEADER)}
            | {f"samples/{n}.json": json.dumps(SAMPLE) + " " * 10 * limits.MB for n in range(10)}
        ),
        "expands past",
    ),
    "deep json": (lambda: "[" * 100_000, "nest past the limit"),
    "deep large json": (lambda: '{"a":' * 1_000_000, "nest past the limit"),
    "xml entities": (lambda: f'<!DOCTYPE t [<!ENTITY e0 "x">{ENTITIES}]><testsuite name="&e12;"/>', "XML entities"),
    "deep xml": (lambda: "<testsuite>" * 100_000, "nested XML elements"),
    "counts": (lambda: "arm,successes,n\na,1,1e15\n", "trials in a table of counts"),
    "columns": (lambda: "success" + ",c" * 3000 + "\n1" + ",1" * 3000, "2,000 columns"),
    "arms": (lambda: "arm,success\n" + "".join(f"a{n},1\n" for n in range(1001)), "1,000 arms"),
    "epochs": (
        lambda: {
            "eval": HEADER["eval"] | {"dataset": {"sample_ids": [1]}, "config": {"epochs": 10**12}},
            "samples": [SAMPLE],
        },
        "planned samples",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
@pytest.mark.parametrize("kind", OVERSIZED)
def test_refused_within_a_gigabyte_and_ten_seconds(save, tmp_path, kind):
    build, message = OVERSIZED[kind]
    command = [sys.executable, "-I", "-c", CAPPED, save("r", build())]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env={"OMP_NUM_THREADS": "1"})
    assert done.returncode == 0, done.stderr
    assert message in done.stdout


def test_parquet_rows_are_counted_before_they_are_read(load, tmp_path):
    duckdb.sql(f"SELECT true AS success FROM range({limits.ROWS + 1})").write_parquet(str(tmp_path / "r.parquet"))
    with pytest.raises(GateError, match="limit of 50,000,000 rows"):
        load("r.parquet")


ROW = {"prompt": {"label": "p"}, "provider": {"id": "x"}, "promptIdx": 0, "success": True, "namedScores": {"k": 1}}
DOCUMENTS = [
    {"per_task": [{"task_group": "g", "task_id": 0, "metrics": {"successes": [True, False], "sum_rewards": [1, 2]}}]},
    {"per_episode": [{"seed": 1, "success": True}, {"seed": 2, "success": False}]},
    [{"doc_id": n, "filtered_resps": [], "filter": f, "metrics": ["acc"], "acc": 1} for n in (0, 1) for f in "ab"],
    HEADER | {"results": {"scores": [{"scorer": "s"}]}, "samples": [SAMPLE, SAMPLE | {"id": 2}]},
    {"results": {"results": [ROW | {"testCase": {"vars": {"q": n}, "assert": [{}]}} for n in (1, 2)], "stats": {}}},
    {"resolved_ids": ["a-1"], "submitted_ids": ["a-1", "a-2"], "total_instances": 2},
    {"results": [{"command": name, "mean": 1, "times": [1, 2], "exit_codes": [0, 0]} for name in "ab"]},
    {"machine_info": {"cpu": {"brand": "x"}}, "benchmarks": [{"name": "t", "stats": {"data": [1], "rounds": 1}}]},
    [{"arm": "a", "task": "t", "seed": 1, "success": 1}, {"arm": "b", "task": "t", "seed": 1, "success": "no"}],
]
TEXTS = [
    b"arm,suite,task,seed,episode,success\na,s,0,1,0,1\nb,s,0,2,0,0\nTotal,,,,,1\n",
    b"id;old;new\n1;0,5;1\n2;1;0\n",
    b"arm,task,successes,n\na,t,1,2\n",
    b"arm,item,suregate_format,success\na,1,1,1.0\n",
    b'<testsuite><testcase name="a[1-2]" time="1"><failure/></testcase><testcase name="a[2-2]"/></testsuite>',
    zipped({"header.json": json.dumps(HEADER), "samples/1_epoch_1.json": json.dumps(SAMPLE)}),
    gzip.compress(b"success\n1\n0\n", mtime=0),
    *(json.dumps(document).encode() for document in DOCUMENTS),
]
ODD = [None, True, -1, 2.5, 10**400, float("nan"), float("inf"), "", "x", "\ud800", [], [[]], [None], {}, {"": {}}]


def reshaped(value, rng):
    if rng.random() < 0.07:
        return rng.choice(ODD)
    if isinstance(value, dict):
        return {key: reshaped(each, rng) for key, each in value.items() if rng.random() > 0.02}
    return [reshaped(each, rng) for each in value] if isinstance(value, list) else value


def damaged(content, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(content) + 1)
        insert = rng.choice([b"", b",", b"\n", b'"', b"\0", b"\r", b"1", b"Total", rng.randbytes(1), content[-at:][:9]])
        content = content[:at] + insert + content[at + rng.choice([0, 1, 1, 3, 9, 999]) :]
    return content


def test_fuzz(load, save):
    rng, outcomes = random.Random(0), Counter()
    for number in range(3000):
        content = damaged(rng.choice(TEXTS), rng) if number % 2 else json.dumps(reshaped(rng.choice(DOCUMENTS), rng))
        try:
            items = load(save("r", content), every_metric=number % 3 == 0).items
        except GateError:
            outcomes["refused"] += 1
            continue
        outcomes["read"] += 1
        sizes = {len(scores) for scores in items.metrics.values()} | {len(c.codes) for c in items.labels.values()}
        assert len(sizes) == 1 and sizes != {0}, content
        assert all(scores.ndim == 1 and not (abs(scores) > 1e100).any() for scores in items.metrics.values()), content
        assert items.labels["arm"].codes.min() >= 0, content
        assert all("".join(c.names).encode() and c.codes.max() < len(c.names) for c in items.labels.values()), content
    assert min(outcomes["read"], outcomes["refused"]) > 500


class Trickle(io.BytesIO):
    def read(self, size):
        return super().read(min(size, 3))


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner, max_size=3),
    max_leaves=8,
)


@given(values, st.lists(values, max_size=4), st.booleans())
def test_the_stream_agrees_with_json_wherever_its_window_ends(other, rows, escaped):
    content = json.dumps({"a": other, "b": {"rows": rows, "c": other}}, ensure_ascii=escaped, indent=1).encode()
    assert list(Stream(Trickle(content), "r").each(("b", "rows"))) == rows
    with pytest.raises(GateError, match="broken JSON"):
        list(Stream(Trickle(content[:-1]), "r").each(("b", "rows")))
