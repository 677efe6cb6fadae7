"""The stored form of a run."""

import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.errors import GateError
from gate.items import Items, Run, labels
from gate.items.metric import Metric
from gate.recorded import recording, store
from gate.recorded.baseline import beside
from gate.recorded.lineage import Past, RunsByItem
from gate.recorded.store import Damaged, OnDisk, Store

COMMIT = "ab" * 20


def items_of(scores, ids=None, *, secret=False, **columns):
    named = {"arm": ["model"] * len(scores), "item": ids or [f"q{i}" for i in range(len(scores))], **columns}
    return Items(
        metrics={"score": np.array(scores, dtype=float)},
        labels={name: labels.encode(values) for name, values in named.items()},
        meanings={"score": Metric(name="score", better="higher", low=0, said_by="user")},
        runs={"model": (Run(id="run-1", settings={"judge": "j1"}),)},
        ids_are_text=secret,
    )


def files_of(items):
    return recording.to_files(items, suite="default", commit=COMMIT)


def read_back(folder):
    held = Store(OnDisk(folder, "history"), "default")
    return [Past(run, arm, held) for run in held.recordings(held.runs).get(COMMIT, ()) for arm in run.arms]


@given(st.lists(st.floats(), min_size=1, max_size=9))
def test_every_score_comes_back_as_the_same_score_of_a_change(tmp_path_factory, scores):
    folder = tmp_path_factory.mktemp("history")
    store.add(folder, files_of(items_of(scores)))
    [past] = read_back(folder)
    np.testing.assert_allclose(past.column("score"), scores, rtol=1e-7)
    np.testing.assert_array_equal(*np.split(beside(items_of(scores), {"then": [past]}).metrics["score"], 2))
    assert past.recording.meaning("score") == Metric(name="score", better="higher", low=0, said_by="user")
    assert past.scored.runs == (Run(id="run-1", settings={"judge": "j1"}),)


def test_text_is_hashed_and_still_pairs(tmp_path):
    texts = {"content": ["secret a", "secret b"], "prompt": ["secret c", "secret d"]}
    files = files_of(items_of([1, 0], ["secret one", "secret two"], secret=True, **texts))
    assert b"secret" not in b"".join(files.values())
    store.add(tmp_path, files)
    now = items_of([0, 0], ["secret two", "secret one"], secret=True, **{k: v[::-1] for k, v in texts.items()})
    both = beside(now, {"then": read_back(tmp_path)})
    rows = zip(*([column.names[code] for code in column.codes[2:]] for _, column in sorted(both.labels.items())))  # noqa: B905
    assert dict(zip(rows, both.metrics["score"][2:], strict=True)) == {
        ("then", "secret a", "secret one", "secret c"): 1,
        ("then", "secret b", "secret two", "secret d"): 0,
    }


def test_runs_on_the_same_items_share_a_roster_whatever_their_order():
    one, other = files_of(items_of([1, 0], ["a", "b"])), files_of(items_of([1, 0], ["b", "a"]))
    [roster] = one.keys() & other.keys()
    assert "/items/" in roster
    assert one[roster] == other[roster]


def test_a_checkout_with_windows_line_ends_is_whole(tmp_path):
    store.add(tmp_path, {name: data.replace(b"\n", b"\r\n") for name, data in files_of(items_of([1])).items()})
    (tmp_path / "default/runs/.DS_Store").touch()
    assert len(read_back(tmp_path)) == 1


def test_any_damage_is_named(tmp_path):
    files, chance = files_of(items_of([1, 0, 0.5])), random.Random(0)
    for _ in range(200):
        name = chance.choice(list(files))
        data = bytearray(files[name][:-1])
        at = chance.randrange(len(data))
        data[at : at + chance.choice([1, len(data)])] = chance.choice(
            [b"", bytes([data[at] ^ 1 << chance.randrange(8)])]
        )
        for path, content in (files | {name: data}).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content)
        with pytest.raises(Damaged, match=name):
            read_back(tmp_path)


def mutated(value, chance):
    if isinstance(value, dict | list) and value and chance.random() < 0.85:
        key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        copy = value.copy()
        copy[key] = mutated(value[key], chance)
        if chance.random() < 0.1:
            del copy[key]
        return copy
    return chance.choice([None, -1, 2, 1e308, "", "../x", [], {}, [[]], True, "nan"])


def test_a_well_named_file_of_another_shape_is_read_or_named(tmp_path):
    """The digest is made to fit, so only the checks of the content are left."""
    chance, outcomes = random.Random(1), set()
    original = [json.loads(data) for data in files_of(items_of([1, 0, 0.5])).values()]
    for attempt in range(300):
        roster = json.dumps(mutated(original[0], chance) if attempt % 2 else original[0]).encode()
        original[1]["arms"]["model"]["roster"] = recording.digest_of(roster)
        run = json.dumps(original[1] if attempt % 2 else mutated(original[1], chance)).encode()
        folder = tmp_path / str(attempt) / "default"
        for name, data in ((f"runs/ab/{COMMIT}-", run), ("items/", roster)):
            path = folder / f"{name}{recording.digest_of(data)}.json"
            path.parent.mkdir(parents=True)
            path.write_bytes(data)
        try:
            outcomes.add(len(beside(items_of([1]), {"then": read_back(folder.parent)}).metrics["score"]))
        except Damaged:
            outcomes.add("named")
    assert outcomes == {4, "named"}


def test_a_missing_roster_a_stray_file_and_a_later_format_are_named(tmp_path):
    (roster, _), (run, data) = files_of(items_of([1])).items()
    store.add(tmp_path / "a", {run: data})
    store.add(tmp_path / "b", {"default/runs/copy.json": data})
    later = b'{"format":2}'
    store.add(tmp_path / "c", {f"default/runs/ab/{COMMIT}-{recording.digest_of(later)}.json": later})
    for folder, words in (("a", f"{roster}.*missing"), ("b", "copy.json"), ("c", "format 2")):
        with pytest.raises(Damaged, match=words):
            read_back(tmp_path / folder)


def test_limits(monkeypatch):
    monkeypatch.setattr(recording, "MOST_ROWS", 2)
    with pytest.raises(GateError, match="at most 2 rows"):
        files_of(items_of([1, 1, 1]))
    monkeypatch.setattr(recording, "MOST_BYTES", 10)
    with pytest.raises(GateError, match="several suites"):
        files_of(items_of([1]))


def test_a_suite_past_its_limit_of_runs_is_refused(team, monkeypatch):
    team.push(150)
    team.push(151)
    monkeypatch.setattr(store, "MOST_RUNS", 1)
    with pytest.raises(GateError, match="limit of 1 recorded runs"):
        team.judge(150)


def test_an_item_is_the_same_unless_both_runs_have_another_content_for_it():
    def roster(**columns):
        return recording.roster_of(items_of([1, 1], **columns), np.arange(2))[0]

    grid = RunsByItem(roster(content=["a", "b"]))
    assert grid.places(roster(content=["a", "c"])).tolist() == [0, -1]
    assert grid.places(roster()).tolist() == RunsByItem(roster()).places(roster(content=["a", "c"])).tolist() == [0, 1]


def test_an_item_is_the_same_whether_or_not_a_run_hashed_its_id():
    plain, hashed = (recording.roster_of(items_of([1, 1], secret=flag), np.arange(2))[0] for flag in (False, True))
    assert RunsByItem(plain).same_items(hashed)
    assert RunsByItem(hashed).same_items(plain)


def test_pooled_runs_share_their_draws_but_no_process(tmp_path):
    for run, scores in enumerate(([1, 0], [0, 1])):
        store.add(tmp_path, files_of(items_of(scores, draw=["7", "8"], process=[f"{run}.json"] * 2)))
    assert len(list(tmp_path.glob("default/items/*"))) == 1
    both = beside(items_of([1, 1], process=["0.json"] * 2), {"then": read_back(tmp_path)})
    assert both.labels["process"].codes.tolist() == [0, 0, 1, 1, 2, 2]
    assert both.labels["draw"].codes.tolist() == [-1, -1, 0, 1, 0, 1]
