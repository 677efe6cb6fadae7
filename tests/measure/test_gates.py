from pathlib import Path

import numpy as np
import pytest

import gate
from gate import GateError


@pytest.fixture
def run(table):
    """Gates over two paired arms: new has 0.4 times old's error, and phones are twice as slow."""
    rng = np.random.default_rng(0)
    errors, times = rng.lognormal(size=400), rng.uniform(50, 100, 400)
    rows = [
        (arm, i, "Phone" if i % 2 else "laptop", i % 4, int(i % 10 < wins), errors[i] * factor, times[i] * (1 + i % 2))
        for arm, wins, factor in (("old", 7, 1), ("new", 8, 0.4))
        for i in range(400)
    ]
    table("arm item device step success error latency_ms", rows)

    def ran(*checks, gates=None, only=None):
        listed = gates or f"  G:\n    checks: [{', '.join(f'{{name: c{i}, {c}}}' for i, c in enumerate(checks))}]"
        Path("gate.yml").write_text(f"results: results.csv\nmap: {{success: success}}\ngates:\n{listed}")
        return gate.run(only, config="gate.yml")

    return ran


@pytest.fixture
def only(table):
    def ran(header, rows, check):
        table(header, rows)
        gates = f"gates: {{G: {{checks: [{{name: c, arm: new, {check}}}]}}}}"
        Path("gate.yml").write_text(f"results: results.csv\nmap: {{ignore: [device, version, scene]}}\n{gates}")
        return gate.run(config="gate.yml")

    return ran


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("arm: new, metric: success, statistic: rate, minus: old, above: -0.02", "pass"),
        ("minus: old, above: 0.2", "fail"),
        ("arm: new, above: 0.79", "inconclusive"),
        ("metric: error, statistic: median, over: old, below: 0.6", "pass"),
        ("metric: error, statistic: median, over: old, below: 0.5, interval: bootstrap", "pass"),
        ("metric: error, statistic: mean, over: old, below: 0.2", "fail"),
        ("arm: new, metric: latency_ms, statistic: p90, below: 110, where: {device: LAPTOP}", "pass"),
        ("arm: new, metric: latency_ms, statistic: p90, below: 110, where: {device: phone}", "fail"),
        ("arm: new, metric: latency_ms, statistic: p90, below: 110, where: {step: [0, 2.0]}", "pass"),
        ("arm: new, metric: latency_ms, statistic: p90, below: 110, where: {step: 0, device: phone}", "inconclusive"),
        (
            "arm: new, metric: latency_ms, statistic: p90, below: 999, where: {device: phone}, min_n: 201",
            "inconclusive",
        ),
        ("arm: new, metric: latency_ms, statistic: median, below: 110, by: device", "fail"),
        ("arm: new, metric: latency_ms, statistic: median, below: 210, by: device", "pass"),
        ("arm: new, metric: latency_ms, statistic: median, below: 110, curve: step, interval: none", "fail"),
        ("arm: new, metric: latency_ms, statistic: median, below: 110, curve: step, where: {step: [0, 2]}", "pass"),
        ("arm: new, metric: latency_ms, statistic: median, below: 999, curve: step, min_n: 101", "fail"),
        ("computed: complete, min_n: 400", "pass"),
        ("computed: complete, min_n: 401", "fail"),
    ],
)
def test_a_check(run, check, expected):
    verdict = run(check)
    assert (verdict.verdict, verdict.blocks) == (expected, expected != "pass")


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ("above: 0.5", "needs an `arm`. Choose from: new, old"),
        ("arm: nwe, above: 0.5", "Did you mean 'new'"),
        ("arm: new, metric: error, statistic: rate, below: 1", "has no rate"),
        ("arm: new, above: 0.5, interval: none", "point estimate of a rate"),
        ("arm: new, above: 0.5, where: {device: tablet}", "unknown device 'tablet'"),
        ("arm: new, above: 0.5, where: {devise: phone}", "devise"),
        ("computed: compleet", "Did you mean 'complete'"),
        ("computed: complete, arm: nwe", "Did you mean 'new'"),
    ],
)
def test_a_check_that_names_nothing_is_an_error(run, check, message):
    with pytest.raises(GateError, match=message):
        run(check)


def test_required_n_counts_the_whole_run_where_a_check_reads_half(run):
    verdict = run("arm: new, metric: latency_ms, statistic: p90, below: 999, where: {device: phone}, min_n: 300")
    assert (verdict.required_n, verdict.required_n_method) == (600, "approximate")


def test_more_data_cannot_lift_a_failed_caution(run):
    verdict = run("arm: new, above: 0.5", "arm: new, above: 0.95, role: cautions")
    assert (verdict.verdict, verdict.required_n) == ("inconclusive", None)


def test_other_arms_stand_beside_a_check(run):
    (check,) = run("arm: new, above: 0.5, beside: [old], same_n_as: [old]").checks
    assert (check.result, [(arm.name, arm.value, arm.n) for arm in check.beside]) == ("pass", [("old", 0.7, 400)])


def test_a_gate_is_not_judged_unless_its_needs_pass(run):
    gates = "".join(
        f"  {name}: {{needs: {needs}, checks: [{{name: c, arm: new, above: {floor}}}]}}\n"
        for name, needs, floor in (("G0", "[]", 0.5), ("G1", "G0", 0.79), ("G2", "G1", 0.1))
    )
    for only in (None, "G2"):
        verdict = run(gates=gates, only=only)
        assert (verdict.verdict, verdict.gates) == ("inconclusive", {"G0": "pass", "G1": "inconclusive"})
        assert "G2 was not judged" in verdict.notes[0]
    assert run(gates=gates, only="G0").verdict == "pass"


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("above: 0.5, where: {task: [a, c]}", "not-comparable"),
        ("above: 0.5, where: {task: [a, c]}, by: task", "not-comparable"),
        ("computed: complete, where: {task: [a, c]}", "not-comparable"),
        ("above: 0.5, where: {task: [a, b]}, by: task", "pass"),
        ("above: 0.5, where: {task: a}, by: scene", "pass"),
    ],
)
def test_where_needs_each_of_its_values_and_narrows_by(only, check, expected):
    """Each task has its own scene, and only old ran task c."""
    ran = {"old": "abc", "new": "ab"}
    rows = [(arm, task, f"{task}1", 1) for arm in ran for task in ran[arm] * 50]
    assert only("arm task scene success", rows, check).verdict == expected


def test_labels_that_are_one_number_stay_apart(only):
    wins = {"3.1": 1, "3.10": 0, "9007199254740992": 1, "9007199254740993": 0, "2": 1, "2.0": 1, "0.50": 1}
    results = "arm version success", [("new", version, won) for version, won in wins.items()] * 50
    found = {check.task: (check.result, check.n) for check in only(*results, "above: 0.4, by: version").checks}
    assert found == {name: ("pass" if won else "fail", 50) for name, won in wins.items() if name != "2"} | {
        "2.0": ("pass", 100)
    }
    wanted = ("'3.10'", "9007199254740993", "0.5")
    assert [only(*results, f"above: 0.4, where: {{version: {v}}}").checks[0].value for v in wanted] == [0, 0, 1]
    with pytest.raises(GateError, match="in quotes"):
        only(*results, "above: 0.4, where: {version: 3.10}")


def test_by_ignores_blank_labels_that_where_leaves_out(only):
    rows = [("new", device, 1) for device in ("phone", "pc", "")] * 50
    assert only("arm device success", rows, "above: 0.5, by: device, where: {device: [phone, pc]}").verdict == "pass"


@pytest.mark.parametrize("check", ["minus: old, above: -2", "below: 5", "above: 80", "above: 0.9, tolerance: 5"])
def test_a_percentage_is_no_threshold_for_a_rate(run, check):
    with pytest.raises(GateError, match=r"Write 0\.02 for 2%"):
        run(f"arm: new, {check}")


def test_an_estimate_alone_cannot_pass_on_unscored_items(only):
    results = "arm latency_ms", [("new", 100), ("new", 110), ("new", 120), ("new", "")] * 20
    with pytest.raises(GateError, match="unscored: drop"):
        only(*results, "metric: latency_ms, below: 250, interval: none")
    assert only(*results, "metric: latency_ms, below: 250, interval: none, unscored: drop").checks[0].value == 110
    tail = only(*results, "metric: latency_ms, statistic: p90, below: 250, interval: none")
    assert (tail.verdict, tail.notes) == (
        "fail",
        ("new has 20 unscored items, counted as the worst possible latency_ms.",),
    )


@pytest.mark.parametrize(("where", "expected"), [("", "not-comparable"), (", where: {task: [a, b]}", "pass")])
def test_an_arm_cannot_clear_every_task_by_leaving_one_out(table, where, expected):
    table("arm task success", [(arm, task, 1) for arm, tasks in (("old", "abc"), ("new", "ab")) for task in tasks] * 30)
    check = f"{{name: c, arm: new, by: task, above: 0.5{where}}}"
    Path("gate.yml").write_text(f"results: results.csv\ngates: {{G: {{checks: [{check}]}}}}")
    verdict = gate.run(config="gate.yml")
    assert verdict.verdict == expected and ("new did not run c, as old did" in verdict.reason) == (not where)


@pytest.fixture
def uneven(table):
    """The candidate has every column, and each other arm only the one that it is compared on."""
    table("id success error device", [(i, 1, 1 + i % 7, "phone") for i in range(300)])
    Path("results.csv").rename("new.csv")
    Path("old.csv").write_text("id,success\n" + "".join(f"{i},{i % 2}\n" for i in range(300)))
    Path("naive.csv").write_text("id,error\n" + "".join(f"{i},{30 + i % 7}\n" for i in range(300)))

    def ran(*more, arms="{new: new.csv, old: old.csv, naive: naive.csv}"):
        checks = [
            "arm: new, metric: success, minus: old, above: 0",
            "arm: new, metric: error, statistic: median, over: naive, below: 0.5",
            "arm: new, metric: error, where: {device: phone}, below: 9",
            *more,
        ]
        listed = ", ".join(f"{{name: c{place}, {check}}}" for place, check in enumerate(checks))
        Path("gate.yml").write_text(f"arms: {arms}\nmap: {{ignore: device}}\ngates: {{G: {{checks: [{listed}]}}}}")
        return gate.run(config="gate.yml")

    return ran


def test_an_arm_needs_only_what_its_checks_read(uneven):
    verdict = uneven()
    assert [(check.result, check.n) for check in verdict.checks] == [("pass", 300)] * 3
    assert not any(arm.unscored for arm in verdict.arms)


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ("arm: naive, metric: success, above: 0.5", "naive has no scored item for success"),
        ("arm: new, metric: success, above: 0.5, same_n_as: [naive]", "naive has no scored item for success"),
        ("arm: new, metric: success, above: 0.5, beside: [naive]", "naive has no scored item for success"),
        ("arm: new, metric: eror, below: 9", "unknown metric 'eror'. Did you mean 'error'?"),
        ("arm: new, metric: error, where: {devise: phone}, below: 9", "unknown column 'devise'"),
        ("arm: naive, metric: error, where: {device: phone}, below: 1, role: vetoes", "naive has no device in any row"),
        ("arm: naive, metric: error, by: device, below: 1, role: vetoes", "some rows have none"),
        ("arm: naive, metric: error, cluster: device, below: 99", "device"),
    ],
)
def test_what_a_check_reads_must_be_there(uneven, check, message):
    with pytest.raises(GateError, match=message):
        uneven(check)


def test_every_shard_of_an_arm_has_its_columns(uneven):
    Path("new2.csv").write_text("id,success,error\n300,0,99\n301,0,99\n")
    with pytest.raises(GateError, match=r"new2\.csv: unknown column 'device'"):
        uneven(arms="{new: new*.csv, old: old.csv, naive: naive.csv}")
