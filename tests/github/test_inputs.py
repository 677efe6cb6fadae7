import json
import re

import pytest
import yaml

from gate.errors import GateError
from gate.github.inputs import KNOWN, Inputs
from gate.spec.ask import to_compare
from gate.spec.options import RunOptions

COMPARING = {"results": "eval/*.json", "baseline": "production"}


@pytest.fixture(scope="module")
def manifests(root):
    return [yaml.safe_load((root / path).read_text()) for path in ("action.yml", "composite/action.yml")]


@pytest.fixture(params=["container", "composite"])
def options(request, manifests):
    """The options from a step's `with:`, passed as the runner passes it, defaults included."""

    def read(given):
        given = {name: spec.get("default", "") for name, spec in manifests[0]["inputs"].items()} | given
        if request.param == "composite":
            return Inputs({"SUREGATE_INPUTS": json.dumps(given), "INPUT_DIR": "the job's own"}).ask()
        return Inputs({f"INPUT_{name.upper()}": value for name, value in given.items()}).ask()

    return read


def test_the_manifest_declares_every_option_and_nothing_else(manifests):
    assert set(manifests[0]["inputs"]) == KNOWN


def test_both_forms_have_the_same_inputs_and_outputs(manifests):
    container, composite = manifests
    assert container["inputs"] == composite["inputs"]
    assert list(container["outputs"]) == ["verdict", "exit-code", "required-n", "evaluate", "recorded"]
    assert container["outputs"] == {name: {"description": o["description"]} for name, o in composite["outputs"].items()}


def test_no_input_reaches_a_shell(manifests):
    assert manifests[0]["runs"] == {"using": "docker", "image": "Dockerfile"}
    for step in manifests[1]["runs"]["steps"]:
        assert "${{" not in step["run"] and "INPUT" not in step["run"]


def test_the_manual_lists_each_output_as_the_manifest_does(root, manifests):
    rows = re.findall(r"^\| `([a-z-]+)` \| ([^|]*) \|$", (root / "docs/action.md").read_text(), re.MULTILINE)
    declared = manifests[0]["outputs"]
    assert rows == [(name, spec["description"]) for name, spec in declared.items()]


def test_no_inputs_run_the_default_gate_file(options):
    assert options({}).options == RunOptions()


def test_inputs_become_options(options):
    given = {
        "noninferiority-margin": "0.02",
        "min_lower_bound": " 0.6 ",
        "Paired": "True",
        "map": "arm=model\r\n\n  success=ok\n",
        "fail-on-underpowered": "false",
    }
    assert options(COMPARING | given) == to_compare(
        ["eval/*.json"],
        {
            "baseline": "production",
            "noninferiority": 0.02,
            "min_lower_bound": 0.6,
            "paired": True,
            "map": ("arm=model", "success=ok"),
            "fail_on_inconclusive": False,
        },
    )
    assert options({"preset": "tma", "gate": "G1", "fail-on-not-comparable": "false"}).options == RunOptions(
        preset="tma", gate="G1", fail_on_not_comparable=False
    )


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (COMPARING | {"min-lower-bond": "0.6"}, "Did you mean 'min-lower-bound'"),
        (COMPARING | {"min-lower-bond": ""}, "Did you mean 'min-lower-bound'"),
        (COMPARING | {"noninferiority": "0.02"}, "Did you mean 'noninferiority-margin'"),
        (COMPARING | {"min-success": "0.6"}, "min-lower-bound"),
        (COMPARING | {"gate": "G1"}, r"\(results, baseline\) cannot be mixed with those of a gate file \(gate\)"),
        ({"config": "gate.yml", "alpha": "0.05"}, r"\(alpha\) cannot be mixed"),
        ({"min-lower-bound": "0.6"}, "'results' is missing or empty"),
        ({"results": "eval/*.json"}, "nothing is gated"),
        (COMPARING | {"fail-on-inconclusive": "true", "fail-on-underpowered": "false"}, "two values"),
        (COMPARING | {"comment": "never"}, "true or false"),
        (COMPARING | {"paired": "perhaps"}, "paired"),
        (COMPARING | {"alpha": "5"}, "alpha"),
        (COMPARING | {"min-lower-bound": "nan"}, "min-lower-bound"),
        (COMPARING | {"noninferiority-margin": "-1"}, "noninferiority-margin"),
        *(({name: "true"}, "not an input") for name in ("diagnostic", "slice", "point", "speed-point")),
    ],
)
def test_bad_inputs_are_refused(options, given, message):
    with pytest.raises(GateError, match=message):
        options(given)
