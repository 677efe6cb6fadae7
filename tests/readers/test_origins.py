import numpy as np


def test_rows_keep_their_file_and_record_when_some_are_dropped(save, load):
    save("a.csv", "id,success\n1,1\nid,success\n2,0\n")
    save("b.csv", "id,success\n1,0\n2,1\n")
    items = load("*.csv").items

    def origins(items):
        return [(path.name, row) for path, row in map(items.origins.of, range(len(items.metrics["success"])))]

    assert origins(items) == [("a.csv", 0), ("a.csv", 2), ("b.csv", 0), ("b.csv", 1)]
    kept = items.keep(np.array([1, 3])).keep(np.array([False, True]))
    assert origins(kept) == [("b.csv", 1)]
    assert (kept.labels["arm"].names, kept.labels["arm"].codes.tolist()) == (["b"], [0])
    assert list(kept.files) == list(kept.runs) == ["b"]


def test_ids_made_from_inputs_are_text(save, load):
    save("a.csv", "question,success\nWhy?,1\nHow?,0\n")
    save("b.csv", "question_id,success\n1,1\n2,0\n")
    assert load("a.csv").items.ids_are_text
    assert not load("b.csv").items.ids_are_text


def test_a_run_says_how_it_was_measured_and_gives_away_no_key(save, load):
    def inspect_run(**options):
        spec = {"task": "t", "model": "m", "eval_id": "e1", "task_version": 2, "revision": {"commit": "abc1234"}}
        spec["scorers"] = [{"name": "match", "options": options}]
        log = {"status": "success", "eval": spec, "samples": [{"id": 1, "scores": {"match": {"value": "C"}}}]}
        return load(save("log.json", log)).items.runs["m"][0]

    run = inspect_run(key="secret")
    assert (run.id, run.commit, run.settings["version of t"]) == ("e1", "abc1234", "2")
    assert "secret" not in str(run)
    assert run.settings != inspect_run().settings

    test = {
        "assert": [{"type": "llm-rubric"}],
        "options": {"provider": {"id": "strict", "config": {"apiKey": "secret"}}},
    }
    row = {"provider": "bot", "prompt": {}, "testCase": test, "success": True}
    (run,) = load(save("r.json", {"evalId": "e2", "results": {"results": [row], "stats": {}}})).items.runs["bot"]
    assert run.id.startswith("e2")
    assert list(run.settings.values()) == ["strict"]
