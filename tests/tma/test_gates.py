"""G1 and G2, from raw predictions with known errors and from the reports scored from them."""

import json
import shutil

import numpy as np
import pytest
from scipy import stats

from gate import api
from gate.errors import GateError
from gate.spec.options import RunOptions
from gate.stats import bootstrap
from gate.tma import kind
from gate.tma.experiment import Experiment, Settings
from gate.tma.report_files import store


def by_sigma(one, two):
    return lambda scenario, since: one if scenario.metadata["parameters"]["noise_sigma_rad"] < 0.02 else two


def only_at(seconds, there, elsewhere):
    return lambda scenario, since: np.where(since == seconds, there, elsewhere)


def at_the_end(there, elsewhere):
    return lambda scenario, since: np.where(since == since[-1], there, elsewhere)


def drop_row(line, seconds_after_zig):
    return lambda records: records[line]["rows"].pop(seconds_after_zig // 60 - 1)


def as_reports(folder):
    store(Experiment(folder.path, None, Settings()).report, folder.path)
    shutil.rmtree(folder.path / "predictions")


@pytest.mark.parametrize(("gate", "checks"), [("G1", 6), ("G2", 12)])
def test_sound_models_pass(passing, gate, checks):
    verdict = passing.judge(gate)
    assert (verdict.verdict, verdict.exit_code, verdict.withheld) == ("pass", 0, ())
    assert [check.result for check in verdict.checks] == ["pass"] * checks


ALONE = [
    ("g2-instantaneous-range", "fail", {"instantaneous": (by_sigma(0.21, 0.1), 5, 0.5)}),
    ("g2-instantaneous-course", "fail", {"instantaneous": (0.1, only_at(300, 10.5, 5), 0.5)}),
    ("g2-instantaneous-speed", "fail", {"instantaneous": (0.1, 5, only_at(600, 1.1, 0.5))}),
    ("g2-time-late-range", "fail", {"time_late": (by_sigma(0.21, 0.08), 5, 0.5)}),
    ("g2-time-late-course", "fail", {"time_late": (0.08, by_sigma(-10.5, 5), 0.5)}),
    ("g2-time-late-speed", "fail", {"time_late": (0.08, 5, by_sigma(-1.1, 0.5))}),
    ("g1-instantaneous", "fail", {"instantaneous": (by_sigma(0.1, 0.26), 5, 0.5)}),
    (
        "g1-time-late",
        "fail",
        {"instantaneous": (by_sigma(0.1, 0.245), 5, 0.5), "time_late": (by_sigma(0.1, 0.255), 5, 0.5)},
    ),
    ("time-late-not-worse", "inconclusive", {"time_late": (only_at(120, 0.106, 0.08), 5, 0.5)}),
    ("instantaneous-beats-control", "pass", {"causal_cnn": (at_the_end(0.09, 0.3),)}),
    ("instantaneous-beats-control", "pass", {"causal_cnn": (0.1,)}),
    ("time-late-beats-control", "pass", {"mlp": (only_at(300, 0.07, 0.3),)}),
    ("shuffled-labels-at-naive", "fail", {"shuffled": (0.44,)}),
    ("shuffled-labels-at-naive", "fail", {"shuffled": (0.56,)}),
]


@pytest.mark.parametrize(("check", "outcome", "errors"), ALONE, ids=[case[0] for case in ALONE])
def test_each_check_fails_alone(passing, check, outcome, errors):
    for arm, sizes in errors.items():
        passing.predict(arm, passing.off_by(*sizes))
    verdict = passing.judge("G2")
    assert {one.name: one.result for one in verdict.checks if one.result != "pass"} == {check: "fail"}
    assert (verdict.verdict, verdict.exit_code) == (outcome, 0 if outcome == "pass" else 3)
    assert verdict.withheld == (("sequential learning",) if "beats-control" in check else ())


def test_an_interval_across_its_threshold_is_inconclusive_with_the_n_that_would_settle_it(passing):
    rng = np.random.default_rng(3)
    passing.predict("instantaneous", passing.off_by(0.1, 5, lambda scenario, since: rng.uniform(0, 1.9)))
    verdict = passing.judge("G2")
    [check] = [check for check in verdict.checks if check.result != "pass"]
    assert (verdict.verdict, verdict.exit_code, check.name) == ("inconclusive", 3, "g2-instantaneous-speed")
    assert check.ci_low < 1 < check.ci_high
    assert check.excluded > 0
    assert [arm.name for arm in check.beside] == ["naive", "classical"]
    assert verdict.required_n > 1100


def test_a_pass_of_the_bootstrap_must_also_hold_on_scipys_exact_interval(passing):
    def judged(errors):
        passing.predict("instantaneous", passing.off_by(0.1, lambda scenario, since: errors.get(id(scenario), 5), 0.5))
        return next(check for check in passing.judge("G2").checks if check.name == "g2-instantaneous-course")

    quiet = [id(scenario) for scenario in passing.scenarios if by_sigma(True, False)(scenario, None)]
    for seed in range(40):
        errors = np.random.default_rng(seed).uniform(0, 20, len(quiet))
        resampled = bootstrap.bounds(bootstrap.resampled_quantiles(errors, 0.5), 0.05)[1].item()
        exact = stats.quantile_test(errors).confidence_interval().high
        if exact > 1.001 * resampled:
            break
    between, beyond = (
        judged(dict(zip(quiet, errors * 10 / bar, strict=True))) for bar in (exact / 1.0005, exact * 1.0005)
    )
    assert (between.n, between.result, beyond.result) == (len(quiet), "inconclusive", "pass")
    assert between.ci_high < 10 and "stricter interval (order statistics)" in between.detail


def test_rows_that_did_not_converge_count_against_a_model(passing):
    def give_up(records):
        for record in records[1:700]:
            record["rows"] = [{"timestamp_s": row["timestamp_s"], "converged": False} for row in record["rows"]]

    passing.edit("instantaneous", give_up)
    checks = {check.name: check for check in passing.judge("G2").checks}
    for name in ("g1-instantaneous", "g2-instantaneous-range"):
        assert (checks[name].result, "not finite" in checks[name].detail) == ("fail", True)


def test_a_naive_that_never_converges_sets_no_limit(passing):
    passing.predict("naive", lambda scenario: passing.off_by()(scenario) * np.float32([1, 0, 1, 1, 1, 1, 1]))
    checks = passing.judge("G1").checks
    assert [(check.result, "no limit to beat" in check.detail) for check in checks[:2]] == [("fail", True)] * 2


def test_a_model_that_leaves_out_a_row_fails(passing):
    passing.edit("instantaneous", drop_row(1, 300))
    failed = passing.not_passed("G1")
    assert failed == dict.fromkeys(["g1-instantaneous", "time-late-not-worse", "instantaneous-beats-control"], "fail")


def test_equal_counts_of_other_scenarios_are_not_the_same_rows(passing):
    passing.edit("time_late", drop_row(1, 300))
    passing.edit("naive", drop_row(2, 300))
    assert passing.not_passed("G1")["g1-time-late"] == "fail"
    as_reports(passing)
    assert passing.not_passed("G1")["g1-time-late"] == "fail"


def test_scenarios_that_every_estimator_leaves_out_are_not_just_excluded(passing):
    for file in (passing.path / "predictions").iterdir():
        passing.edit(file.stem, drop_row(2, 300))
    check = passing.judge("G1").checks[0]
    assert (check.result, check.excluded) == ("fail", 1)
    assert "no row at zig+300s in 1 of the scenarios that last that long, such as scenario 1001" in check.detail


def test_a_control_that_stops_early_supports_no_claim(passing):
    passing.edit("mlp", lambda records: records[1]["rows"].pop())
    assert passing.not_passed("G1") == {"time-late-beats-control": "fail"}


def test_row_mismatch_names_the_first_difference(passing):
    def mismatch():
        return kind.open_evidence(passing.path, "G2", RunOptions()).row_mismatch()

    passing.predict("classical", passing.off_by(), mode="final", file="classical-final")
    assert mismatch() is None
    passing.edit("shuffled", lambda records: records[3]["rows"][0].update(timestamp_s=0))
    assert "stand-in-shuffled:per_timestep has other timestamps than naive in scenario 1002" in mismatch()
    passing.edit("classical", drop_row(2, 60))
    assert "rows where naive has" in mismatch()


def test_a_handful_of_scenarios_decides_nothing(passing, folder_type):
    few = folder_type(passing.path, passing.scenarios[:20])
    for file in (few.path / "predictions").iterdir():
        few.predict(file.stem, few.off_by(0.5 if file.stem in ("naive", "shuffled") else 0.1))
    assert few.judge("G1").verdict == "inconclusive"
    assert few.not_passed("G1")["g1-instantaneous"] == "inconclusive"


def test_stored_reports_give_the_checks_of_their_predictions(passing):
    rng = np.random.default_rng(4)
    passing.predict("time_late", passing.off_by(lambda *_: rng.uniform(0, 0.4), lambda *_: rng.normal(0, 15)))
    raw = passing.judge("G2")
    as_reports(passing)
    stored = passing.judge("G2")
    assert (stored.checks, stored.arms, stored.curves) == (raw.checks, raw.arms, raw.curves)
    with pytest.raises(GateError, match=r"reports alone prove nothing.*--diagnostic"):
        kind.open_evidence(passing.path, "G2", RunOptions())


def test_reports_beside_predictions_are_not_believed(passing):
    store(Experiment(passing.path, None, Settings()).report, passing.path)
    passing.predict("instantaneous", passing.off_by(0.4))
    assert passing.judge("G1").verdict == "fail"


def test_diagnostic_flags_move_only_the_threshold_checks_of_g2(passing):
    passing.predict("time_late", passing.off_by(0.08, only_at(180, 20, 5), only_at(240, 2, 0.5)))
    assert passing.not_passed("G2", point="180") == {"g2-time-late-course": "fail"}
    assert passing.not_passed("G2", speed_point="zig+240s") == {"g2-time-late-speed": "fail"}
    moved = passing.judge("G2", slice="zig_band=30-50deg", point="final")
    wanted = sum(abs(one.metadata["parameters"]["zig_angle_rad"]) < np.radians(50) for one in passing.scenarios)
    assert (moved.checks[0].n, moved.checks[6].n) == (wanted, 1100)


def test_diagnostic_flags_move_the_comparisons_of_g1(passing):
    passing.predict("instantaneous", passing.off_by(by_sigma(0.26, 0.1)))
    assert passing.not_passed("G1", slice="sigma=1deg") == {"g1-instantaneous": "fail"}


@pytest.mark.parametrize(
    ("gate", "options", "message"),
    [
        ("G2", {"slice": "sigma=1"}, "Did you mean 'sigma=1deg'"),
        ("G2", {"point": "soon"}, "'soon' is not a point"),
        ("G1", {"speed_point": "300"}, "--speed-point moves no check"),
        ("G2", {"point": "600", "diagnostic": False}, "--diagnostic"),
    ],
)
def test_a_diagnostic_flag_that_cannot_apply_is_refused(passing, monkeypatch, gate, options, message):
    monkeypatch.chdir(passing.path)
    with pytest.raises(GateError, match=message):
        passing.judge(gate, **options)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ({"id": "stand-in-mlp", "config": {"model_kind": "other"}}, "model_kind mlp.*found none"),
        ({"id": "stand-in-mlp", "config": {"model_kind": "time_late"}}, "found stand-in-mlp, stand-in-time-late"),
        ({"id": "stand-in-shuffled", "config": {"model_kind": "mlp"}}, "names two estimators"),
        ({"id": "naive", "config": {"model_kind": "mlp"}}, "names two estimators"),
        ({"id": "absent", "config": {"model_kind": "mlp"}}, "no results of absent:per_timestep"),
    ],
)
def test_each_role_needs_one_model_of_its_own(passing, manifest, message):
    (passing.path / "models/stand-in-mlp/manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(GateError, match=message):
        passing.judge("G1")


def own_gate(folder, check):
    gate = {"name": "own", "arm": "classical", "metric": "range_rel", "statistic": "median", "below": 0.2, **check}
    (folder.path / "gate.yml").write_text(json.dumps({"evidence": "tma", "gates": {"A": {"checks": [gate]}}}))
    return api.run(config=folder.path / "gate.yml", source=folder.path, diagnostic=True)


def test_a_gate_file_of_ones_own_can_use_tma_evidence(small):
    [check] = own_gate(small, {"statistic": "p90", "interval": "none", "where": {"point": 300}}).checks
    assert (check.result, check.value) == ("pass", pytest.approx(0.1, rel=1e-5))


@pytest.mark.parametrize(
    ("check", "message"),
    [
        ({"where": {"sigma": 1}}, "unknown column 'sigma'"),
        ({"minus": "naive"}, "does not take `minus`"),
        ({"metric": "range"}, "Did you mean 'range_rel_median'"),
        ({"statistic": "p90", "where": {"point": 300}}, "no interval for the p90"),
        ({"alpha": 0.01, "where": {"point": 300}}, "level 0.95, and a check needs 0.99"),
        ({"where": {"point": [300, 600]}}, "one slice and one point"),
        ({"where": {"point": 90}}, "not scored on overall at zig.90s, only at final, zig.300s"),
        ({"where": {"slice": "sigma=9deg"}}, "not scored on sigma=9deg at final, only on .*overall.*sigma="),
    ],
)
def test_what_tma_evidence_cannot_answer_is_refused(small, check, message):
    with pytest.raises(GateError, match=message):
        own_gate(small, check)
