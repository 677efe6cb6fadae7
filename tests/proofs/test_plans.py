import json
import shlex

import numpy as np
import pytest
from click.testing import CliRunner

import gate
from gate.cli.compare import command as compare
from gate.cli.plan import command
from gate.errors import GateError
from gate.proofs.plans import verify
from gate.spec.comparison import Comparison
from gate.verdict import Arm

# As verdikt-eval 0.3.1 wrote it for `plan --p0 .35 --mde .15 --hypothesis "é b"`.
VERDIKT = {
    "schema_version": "1.0",
    "test": "fisher",
    "alpha": 0.05,
    "alternative": "two-sided",
    "baseline_rate": 0.35,
    "mde": 0.15,
    "power": 0.8,
    "planned_n": 183,
    "hypothesis": "é b",
    "commitment_hash": "1c89ac00754c2923",
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "plan.json"


def register(path, *flags):
    done = CliRunner().invoke(command, ["--p0=0.35", "--out", str(path), *flags], catch_exceptions=False)
    assert done.exit_code == 0
    return json.loads(path.read_text())


def check(path, sizes=(183, 183), successes=1, alpha=0.05, **options):
    arms = [Arm(name=f"arm{index}", n=n, unscored=0, successes=successes) for index, n in enumerate(sizes)]
    return verify(path, Comparison(**{"baseline": "arm0"} | options), alpha, arms)


@pytest.fixture(params=["ours", "Verdikt's"])
def stored(request, path):
    if request.param == "ours":
        return register(path, "--mde=0.15", "--hypothesis=é b")
    path.write_text(json.dumps(VERDIKT, ensure_ascii=False), encoding="utf-8")
    return VERDIKT


def test_the_planned_comparison_passes_however_the_file_is_laid_out(path, stored):
    assert stored.items() >= VERDIKT.items()
    assert check(path).result == "pass"
    path.write_bytes(json.dumps(stored, sort_keys=True, indent=4).replace("\n", "\r\n").encode("utf-8-sig"))
    assert check(path).result == "pass"


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"test": "barnard"}, "--test is barnard, where the plan has fisher"),
        ({"alpha": 0.1}, "--alpha is 0.1, where the plan has 0.05"),
        ({"tolerance": 0.3}, "--tolerance is 0.3"),
        ({"sizes": (183, 184)}, "n is 184 for arm1, where the plan has 183"),
        ({"sizes": (100, 183)}, "n is 100 for arm0"),
        ({"successes": None}, "not one success or failure"),
    ],
)
def test_another_comparison_is_refused(path, stored, given, words):
    proof = check(path, **given)
    assert proof.result == "not-comparable"
    assert words in proof.detail


@pytest.mark.parametrize("edit", [{"planned_n": 100}, {"alpha": 0.1}, {"hypothesis": ""}, {"commitment_hash": None}])
def test_an_edited_plan_is_refused(path, stored, edit):
    path.write_text(json.dumps(stored | edit))
    proof = check(path, sizes=[edit.get("planned_n", 183)] * 2, alpha=edit.get("alpha", 0.05))
    assert (proof.result, "was edited" in proof.detail) == ("not-comparable", True)


def test_every_key_of_our_plans_is_under_the_hash(path):
    stored = register(path, "--mde=0.15")
    for key in stored.keys() - {"test", "alpha"}:
        path.write_text(json.dumps({name: value for name, value in stored.items() if name != key}))
        assert "was edited" in check(path).detail, key


def test_our_plans_fix_the_design(path):
    sizes = [register(path, "--margin=0.2", "--arms=3", "--paired")["planned_n"]] * 3
    planned = {"sizes": sizes, "noninferiority": 0.2, "paired": True}
    assert check(path, **planned).result == "pass"
    for change in {"noninferiority": 0.3}, {"paired": False}, {"correction": "none"}, {"sizes": sizes[:2]}:
        assert check(path, **planned | change).result == "not-comparable"


def test_a_format_in_quotes_is_an_edit(path):
    path.write_text(json.dumps(register(path, "--mde=0.15") | {"format": "1"}))
    assert "was edited" in check(path).detail


@pytest.mark.parametrize(
    ("flags", "result"),
    [(["--mde=0.15"], "not-comparable"), (["--mde=0.15", "--floor=0.1"], "not-comparable"), (["--floor=0.1"], "pass")],
)
def test_a_floor_alone_cannot_replace_a_planned_comparison(path, flags, result):
    sizes = [register(path, *flags, "--arms=2")["planned_n"]] * 2
    assert check(path, sizes, baseline=None, min_lower_bound=0.1).result == result


def test_a_planned_floor_cannot_be_lowered(path):
    register(path, "--floor=0.2", "--budget=50")
    assert [check(path, [50], min_lower_bound=floor).result for floor in (0.2, 0.1)] == ["pass", "not-comparable"]


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "not valid JSON"), ("[]", "Expected `object`"), ("{}", "missing required"), ('{"format": 2}', "format 2")],
)
def test_a_file_that_is_no_plan(path, content, message):
    path.write_text(content)
    with pytest.raises(GateError, match=message):
        check(path)


@pytest.mark.parametrize("option", ["paired", "assume_aligned", "common_items"])
def test_another_pairing_is_another_test(path, stored, option):
    assert check(path, **{option: True}).result == "not-comparable"


@pytest.mark.parametrize(("flags", "method"), [([], "Fisher"), (["--paired"], "exact McNemar")])
def test_arms_with_equal_seeds_get_the_planned_test(path, flags, method):
    n = register(path, "--mde=0.35", *flags)["planned_n"]
    rows = [f"{arm},{seed},{int(seed < wins)}" for arm, wins in (("old", 10), ("new", 17)) for seed in range(n)]
    (results := path.with_name("results.csv")).write_text("\n".join(["arm,seed,success", *rows]))
    verdict = gate.compare(results, baseline="old", plan=path, paired=bool(flags))
    assert verdict.checks[0].method.startswith(method) and verdict.proofs[0].result == "pass"


def run_of(path, stored, repeats=None):
    """Results of the stored size, with ids."""
    random, steps = np.random.default_rng(0), 2 if stored["statistic"] == "rate" else 5
    rows = [
        f"arm{arm},q{item},{random.integers(steps) / (steps - 1)}"
        for arm in range(stored["arms"])
        for item in range(stored["planned_n"])
        for _ in range(repeats or stored["repeats"] or 1)
    ]
    (results := path.with_name("results.csv")).write_text("\n".join(["arm,item,score", *rows]))
    return results


@pytest.mark.parametrize(
    ("flags", "size"),
    [
        ("--mde 0.075 --budget 680", (680, None)),
        ("--mde 0.3 --budget 20 --discordance 0.4", (20, None)),
        ("--mde 0.3 --tolerance 0.2 --budget 30", (30, None)),
        ("--margin 0.2 --arms 3 --best --budget 40 --alpha 0.1", (40, None)),
        ("--margin 0.2 --arms 3 --correction holm --floor 0.1 --paired --budget 40", (40, None)),
        ("--fixed-suite --items 20 --discordance 0", (20, 4)),
        ("--fixed-suite --items 20 --mde 0.2 --repeats 7", (20, 7)),
        ("--sd 0.3 --range 0..1 --tolerance 0.1 --paired --budget 50", (50, None)),
        ("--mde -0.2 --lower-is-better --budget 50", (50, None)),
    ],
)
def test_the_run_that_a_plan_describes_keeps_to_it(path, flags, size):
    said = CliRunner().invoke(command, ["--p0=0.35", "--out", str(path), *flags.split()]).output
    stored = json.loads(path.read_text())
    assert (stored["planned_n"], stored["repeats"]) == size
    told = shlex.split(said.rpartition("`compare` to: ")[2])
    reading = [str(run_of(path, stored)), "--baseline=arm0", "--metric=score", "--format=json"]
    done = CliRunner().invoke(compare, [*reading, *told])
    proofs = {proof["name"]: proof["result"] for proof in json.loads(done.output)["proofs"]}
    assert proofs["plan"] == "pass", done.output


def test_a_budget_is_stored_with_its_own_power(path):
    assert register(path, "--mde=0.35", "--budget=20")["power"] == pytest.approx(0.468, abs=1e-3)


def test_a_fixed_suite_cannot_be_topped_up(path):
    stored = register(path, "--fixed-suite", "--items=20", "--repeats=4")
    verdict = gate.compare(run_of(path, stored, repeats=6), baseline="arm0", fixed_suite=True, plan=path)
    assert verdict.verdict == "not-comparable" and "6 repeats, where the plan has 4" in verdict.reason


@pytest.mark.parametrize("change", [{"range": "0..10"}, {"range": None}, {"tolerance": 0.2}, {"statistic": "median"}])
def test_a_plan_for_scores_fixes_what_its_tolerance_means(path, change):
    register(path, "--sd=0.2", "--range=0..1", "--budget=183")
    assert check(path, successes=None, range="0..1.0").result == "pass"
    assert check(path, successes=None, **{"range": "0..1"} | change).result == "not-comparable"


def test_a_planned_tolerance_cannot_be_widened(path):
    register(path, "--mde=0.15", "--tolerance=0")
    assert [check(path, tolerance=given).result for given in (0, None)] == ["pass", "not-comparable"]
