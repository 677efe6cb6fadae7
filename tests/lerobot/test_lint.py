"""Each rule on a healthy dataset and on a damaged one, in each format version."""

import json
import shutil
import tracemalloc

import duckdb
import numpy as np
import pytest

from benchmarks.robot_data import ACTION, STATE, VERSIONS, recording, write, write_lines, write_table
from gate.lerobot import shards, train_config
from gate.lerobot.catalogue import RULES
from gate.lerobot.findings import counts
from gate.lerobot.lint import lint
from gate.lerobot.train_config import PolicyConfig, TrainConfig

every_version = pytest.mark.parametrize("version", VERSIONS)
EPISODES = "meta/episodes/chunk-000/file-000.parquet"


def config(**modes):
    return TrainConfig(PolicyConfig(normalization_mapping={"STATE": "MEAN_STD", "ACTION": "MIN_MAX"} | modes))


def faults(root, **modes):
    return {f.rule_id: f.severity for f in lint(root, config=config(**modes)) if f.severity in ("error", "warning")}


def finding(root, rule):
    return next(each for each in lint(root) if each.rule_id == rule)


def edit(path, change):
    records = [json.loads(line) for line in path.read_text().splitlines()]
    for record in records:
        change(record)
    write_lines(path, records)


def rewrite(path, query):
    duckdb.sql(f"CREATE OR REPLACE TABLE edited AS SELECT {query.replace('shard', repr(str(path)))}")
    duckdb.table("edited").write_parquet(str(path))


def shard(root, number=-1):
    return root / shards.find(root)[number]


def info(**values):
    return lambda root: edit(root / "meta/info.json", lambda record: record.update(values))


def stats(key, change):
    def one(record):
        entry = record.get("stats", record)[ACTION]
        entry[key] = change(np.array(entry[key])).tolist()

    return lambda root: edit(next(root.glob("meta/*stats.json*")), one)


def query(text):
    return lambda root: rewrite(shard(root), text)


def cut(root):
    shard(root).write_bytes(shard(root).read_bytes()[:-100])


def overwrite_pages(root):
    data = shard(root).read_bytes()
    shard(root).write_bytes(data[:4] + b"\xff" * 200 + data[204:])


DAMAGED_FILES = {
    "info cut short": (lambda root: (root / "meta/info.json").write_text('{"fps": '), "DS000", "error"),
    "no info": (lambda root: (root / "meta/info.json").unlink(), "DS000", "error"),
    "stats cut short": (lambda root: next(root.glob("meta/*stats.json*")).write_text("{"), "DS000", "error"),
    "no stats": (lambda root: next(root.glob("meta/*stats.json*")).unlink(), "DS000", "warning"),
    "foreign data_path": (info(data_path="data/{other}.parquet"), "DS000", "error"),
    "no fps": (info(fps=None), "DS001", "error"),
    "zero fps": (info(fps=0), "DS001", "error"),
    "true fps": (info(fps=True), "DS001", "error"),
    "float fps": (info(fps=30.0), "DS001", "warning"),
    "unknown version": (info(codebase_version="v1.6"), "DS002", "warning"),
    "total_frames": (info(total_frames=601), "DS003", "error"),
    "total_episodes": (info(total_episodes=7), "DS003", "error"),
    "a lost frame": (query("* FROM shard WHERE index < 599"), "DS003", "error"),
    "mislabelled episode": (
        query("* REPLACE (if(index = 599, 9, episode_index) AS episode_index) FROM shard"),
        "DS003",
        "error",
    ),
    "missing shard": (lambda root: shard(root).unlink(), "DS004", "error"),
    "stale mean": (stats("mean", lambda mean: mean + 5), "DS005", "error"),
    "stale std": (stats("std", lambda std: std * 1.2), "DS005", "error"),
    "std of another shape": (stats("std", lambda std: np.append(std, 1)), "DS00[05]", "error"),
    "zero std": (stats("std", lambda std: std * 0), "DS005", "error"),
    "wrong fps": (info(fps=25), "DS007", "error"),
    "NaN statistic": (stats("min", lambda low: low * np.nan), "DS011", "error"),
    "null action": (query("* REPLACE (if(index = 550, NULL, action) AS action) FROM shard"), "DS011", "error"),
    "null element": (query("* REPLACE ([action[1], NULL, action[3]] AS action) FROM shard"), "DS011", "error"),
    "cut shard": (cut, "DS012", "error"),
    "overwritten pages": (overwrite_pages, "DS012", "error"),
    "column name not UTF-8": (
        lambda root: shard(root, 0).write_bytes(shard(root, 0).read_bytes().replace(b"timestamp", b"time\xfftamp")),
        "DS012",
        "error",
    ),
    "LFS pointer": (lambda root: shard(root, 0).write_text("version 1\noid sha256:0\n"), "DS012", "error"),
    "lost column": (query("* EXCLUDE (action) FROM shard"), "DS012", "error"),
    "lost declared column": (query("* EXCLUDE (task_index) FROM shard"), "DS012", "error"),
    "ragged action": (query("* REPLACE (if(index = 550, action[:2], action) AS action) FROM shard"), "DS012", "error"),
    "null episode": (query("* REPLACE (nullif(episode_index, 5) AS episode_index) FROM shard"), "DS012", "error"),
}


def put(name, where, value):
    def damage(columns):
        columns.setdefault(name, np.ones((600, 2), dtype="float32"))[where] = value

    return damage


def shift(frames):
    return lambda columns: columns.update({ACTION: np.roll(columns[ACTION], frames, axis=0)})


def drop_frames(columns):
    columns["timestamp"] += (columns["frame_index"] // 20 / 30).astype("float32")


DAMAGED_FRAMES = {
    "repeated time": (put("timestamp", 101, 0), "DS007", "error"),
    "dropped frames": (drop_frames, "DS007", "warning"),
    "late action": (shift(1), "DS008", "warning"),
    "early action": (shift(-2), "DS008", "warning"),
    "dead joint": (put(STATE, (..., 1), 17.3), "DS009", "warning"),
    "zero action": (put(ACTION, (..., 1), 0), "DS009", "warning"),
    "clipped": (
        lambda columns: columns.update({key: columns[key].clip(-30, 30) for key in (STATE, ACTION)}),
        "DS010",
        "warning",
    ),
    "NaN action": (put(ACTION, (321, 1), np.nan), "DS011", "error"),
    "infinite state": (put(STATE, (0, 0), np.inf), "DS011", "error"),
    "NaN time": (put("timestamp", 5, np.nan), "DS011", "error"),
    "NaN in another feature": (put("observation.effort", (599, 1), np.nan), "DS011", "error"),
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    return {version: write(tmp_path_factory.mktemp("data"), recording(), version) for version in VERSIONS}


@pytest.fixture
def healthy(originals, tmp_path, version):
    return shutil.copytree(originals[version], tmp_path / "data")


@pytest.mark.parametrize("version", ["v2.1"])
def test_an_episode_with_no_statistics_is_named(healthy):
    path = healthy / "meta/episodes_stats.jsonl"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[:2] + lines[3:]))
    found = finding(healthy, "DS000")
    assert (found.severity, found.message) == ("error", "episodes with no statistics: 2")


@every_version
def test_a_healthy_dataset_passes_every_rule(healthy):
    assert counts(lint(healthy, config=config())) == {"errors": 0, "warnings": 0, "skipped": 0, "passed": len(RULES)}


@every_version
@pytest.mark.parametrize("name", DAMAGED_FILES)
def test_a_damaged_file_trips_its_rule_alone(healthy, version, name):
    damage, rule, severity = DAMAGED_FILES[name]
    damage(healthy)
    if rule == "DS00[05]":
        rule = "DS000" if version == "v2.1" else "DS005"
    assert faults(healthy) == {rule: severity}


@every_version
@pytest.mark.parametrize("name", DAMAGED_FRAMES)
def test_damaged_frames_trip_their_rule_alone(tmp_path, version, name):
    damage, rule, severity = DAMAGED_FRAMES[name]
    damage(columns := recording())
    assert faults(write(tmp_path, columns, version)) == {rule: severity}


@every_version
def test_a_stray_shard_is_named_and_its_rows_are_counted(healthy):
    shutil.copy(shard(healthy), shard(healthy).with_name("stray.parquet"))
    assert faults(healthy).items() >= {"DS003": "error", "DS004": "warning"}.items()
    assert finding(healthy, "DS004").location == "data/chunk-000/stray.parquet"


@every_version
def test_quantile_normalisation_needs_stored_quantiles(healthy):
    assert faults(healthy, ACTION="QUANTILES") == {"DS006": "error"}
    assert faults(healthy, VISUAL="QUANTILES") == {}


@pytest.mark.parametrize("version", ["v3.0"])
@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("dataset_from_index + (episode_index = 2)::INT AS dataset_from_index", "a gap: episode 2 starts at row 201"),
        ("dataset_from_index - (episode_index = 2)::INT AS dataset_from_index", "an overlap: episode 2"),
        ("if(episode_index = 2, 200, dataset_to_index) AS dataset_to_index", "empty or reversed range: 2"),
        ("5 - episode_index AS episode_index", "episode 5 starts at row 500, but is listed at 0"),
        ('1 - "data/file_index" AS "data/file_index"', "episode 0 lies in data/chunk-000/file-000.parquet"),
    ],
)
def test_v3_ranges(healthy, change, words):
    rewrite(healthy / EPISODES, f"* REPLACE ({change}) FROM shard")
    assert any(words in each.message for each in lint(healthy) if (each.rule_id, each.severity) == ("DS003", "error"))


@every_version
def test_an_unreadable_episode_list_skips_the_rules_that_need_it(healthy, version):
    place = EPISODES if version == "v3.0" else "meta/episodes.jsonl"
    (healthy / place).write_text("cut")
    assert finding(healthy, "DS000").location == place
    assert [finding(healthy, rule).severity for rule in ("DS000", "DS003", "DS004")] == ["error", "skipped", "skipped"]


@every_version
@pytest.mark.parametrize("damage", [cut, lambda root: shard(root).unlink()])
def test_part_of_the_frames_passes_no_rule_on_frames(healthy, damage):
    damage(healthy)
    skipped = {each.rule_id for each in lint(healthy, config=config()) if each.severity == "skipped"}
    assert skipped == {"DS003", "DS005", "DS007", "DS008", "DS009", "DS010", "DS011"}


@every_version
def test_a_bad_value_is_located(tmp_path, version):
    put(ACTION, ([321, 420], 1), np.nan)(columns := recording())
    found = finding(write(tmp_path, columns, version), "DS011")
    assert found.message == "action is NaN, infinite or null in 2 frames, first in episode 3"
    assert found.location.endswith("file-001.parquet" if version == "v3.0" else "episode_000003.parquet")


@pytest.mark.parametrize(
    ("frames", "words"), [(1, "moves 1 frame before"), (-2, "2 frames late"), (-9, "5 frames or more")]
)
def test_the_lag_is_measured(tmp_path, frames, words):
    shift(frames)(columns := recording())
    assert words in finding(write(tmp_path, columns), "DS008").message


def test_actions_that_are_steps_align_too(tmp_path):
    columns = recording()
    columns[ACTION] = np.roll(columns[STATE], -1, axis=0)[:, :2] - columns[STATE][:, :2]
    assert finding(write(tmp_path, columns), "DS008").severity == "info"


def test_unrelated_actions_leave_the_alignment_unchecked(tmp_path):
    noise = np.random.default_rng(0).normal(size=(2, 600, 3)).astype("float32")
    assert finding(write(tmp_path, recording() | {STATE: noise[0], ACTION: noise[1]}), "DS008").severity == "skipped"


def test_a_binary_gripper_is_not_clipped(tmp_path):
    columns = recording()
    columns[ACTION][:, 2] = columns[ACTION][:, 2] > 0
    assert faults(write(tmp_path, columns)) == {}


def test_a_dataset_without_a_state_skips_the_alignment(tmp_path):
    root = write(tmp_path, {name: column for name, column in recording().items() if name != STATE})
    assert (faults(root), finding(root, "DS008").severity) == ({}, "skipped")


@pytest.mark.parametrize("version", ["v3.0"])
@pytest.mark.parametrize(
    "columns",
    [
        "* REPLACE (action::DOUBLE[] AS action, timestamp::DOUBLE AS timestamp)",
        "* REPLACE ([timestamp] AS timestamp, [episode_index] AS episode_index)",
        "* REPLACE ([action] AS action)",
        """1.5::FLOAT AS "x"" FROM y; --", 'text' AS note, {'bytes': 'a'::BLOB} AS image, 7 AS file_index, *""",
    ],
)
def test_other_spellings_of_the_columns_give_the_same_findings(healthy, columns):
    before = lint(healthy)
    for number in (0, 1):
        rewrite(shard(healthy, number), f"{columns} FROM shard")
    assert lint(healthy) == before


@pytest.mark.parametrize("version", ["v2.1"])
def test_the_order_of_a_later_shards_columns_does_not_matter(healthy):
    rewrite(shard(healthy), "index, action, * EXCLUDE (index, action) FROM shard")
    assert faults(healthy) == {}


@pytest.mark.parametrize("version", ["v2.1"])
@pytest.mark.parametrize("name", ["it's", "set[1]", "d*", "episode_index=9", "données {a,b}?"])
def test_a_folder_name_is_only_a_name(healthy, name):
    shutil.copytree(healthy, healthy.with_name("set1"))
    cut(healthy.with_name("set1"))
    before = lint(healthy)
    assert lint(shutil.copytree(healthy, healthy.with_name(name))) == before


@pytest.mark.parametrize("version", ["v2.1"])
def test_hidden_files_and_windows_text_change_nothing(healthy):
    before = lint(healthy)
    shard(healthy).with_name("._episode_000000.parquet").write_text("resource fork")
    for path in (healthy / "meta").iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert lint(healthy) == before


@pytest.mark.parametrize("version", ["v2.1"])
def test_optional_text_may_be_null(healthy):
    edit(healthy / "meta/info.json", lambda record: record["features"].update(note={"dtype": "string", "shape": [1]}))
    for number in range(6):
        rewrite(shard(healthy, number), "*, NULL::VARCHAR AS note FROM shard")
    assert faults(healthy) == {}


def test_memory_does_not_grow_with_the_shards(tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "BATCH_FILES", 2)
    peaks = []
    for count in (4, 40):
        root = write(tmp_path / str(count), recording(count, 5000), episodes_per_shard=1)
        tracemalloc.start()
        lint(root)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


@pytest.mark.parametrize("version", ["v3.0"])
def test_an_empty_shard_is_counted_as_empty(healthy):
    write_table(shard(healthy, 0), {name: column[:0] for name, column in recording().items()})
    assert faults(healthy)["DS003"] == "error"


@pytest.mark.parametrize("run", ["neuro", "rlproject2025", "robopour"])
def test_the_real_dataset_has_no_error(shared, run):
    real = train_config.read(shared / "corpus/lerobot-config" / run / "train_config.json")
    found = lint(shared / "corpus/lerobot-dataset/record-test", config=real)
    assert [(each.rule_id, each.severity) for each in found if each.severity != "info"] == [("DS010", "warning")]


def test_a_real_empty_dataset_has_no_error_and_passes_no_rule_on_frames(shared):
    found = lint(shared / "corpus/lerobot-config/nero/data1")
    assert counts(found) == {"errors": 0, "warnings": 1, "skipped": 9, "passed": 3}
