import json
import random

import jsonschema
import pytest
import yaml

from gate.errors import GateError
from gate.spec import gate_file, yaml_text
from gate.spec.gate import in_order
from gate.spec.policy import Policy, merged

HEAD = "results: eval/*.csv\ngates:\n  G1:\n    checks:\n"


def one_check(keys):
    return f"{HEAD}      - name: c\n" + "".join(f"        {line}\n" for line in keys.split("; "))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (one_check("abvoe: 1"), "line 6: gates.G1.checks[0].abvoe: unknown key 'abvoe'. Did you mean 'above'?"),
        (
            one_check("above: 1; statistic: p100"),
            "line 7: gates.G1.checks[0].statistic: found 'p100', but it must be rate",
        ),
        (one_check("above: 5%"), "line 6: gates.G1.checks[0].above: found '5%', but it must be a number."),
        (one_check("above: 0,5"), "found '0,5', but it must be a number."),
        (one_check("above: !!float .nan"), "found nan, but it must be a number."),
        (one_check("above: 1; role: veto"), "must be one of decides, validates, vetoes, cautions, reports."),
        (one_check("above: 1; min_n: 0"), "must be a whole number, at least 1."),
        (one_check("at_least: 2; at_most: 1"), "no value lies above 2 and below 1."),
        (one_check("above: 1; above: 0"), "line 7: not valid YAML: the key 'above' is repeated."),
        (one_check("arm: a"), "line 5: gates.G1.checks[0]: the check has no threshold."),
        (one_check("above:"), "the check has no threshold."),
        (one_check("above: 1; below: 1"), "no value lies above 1 and below 1."),
        (one_check("above: 1; at_least: 1"), "`above` and `at_least` exclude each other."),
        (one_check("above: 1; minus: a; over: b"), "`minus` and `over` exclude each other."),
        (one_check("above: -1; arm: a; minus: a"), "compares 'a' with itself."),
        (one_check("above: 1; pairing: paired"), "`pairing` needs `minus` or `over`."),
        (one_check("above: 1; role: vetoes"), "line 4: gates.G1.checks: no check decides or validates"),
        (one_check("computed: complete; above: 1"), "`above` has no effect on a computed check."),
        (
            one_check("above: 1") + "      - {name: c, above: 2}\n",
            "line 7: gates.G1.checks[1]: two checks are named 'c'.",
        ),
        (one_check("above: 1; cluster: file") + "      - {name: d, above: 2}", "line 8: gates.G1.checks[1]: `cluster"),
        (one_check("above: 1") + "    needs: G0\n", "line 7: gates.G1.needs: unknown gate 'G0'. Did you mean 'G1'?"),
        (one_check("above: 1") + "    needs: G1\n", "these gates need each other: G1 -> G1."),
        (one_check("above: 1") + "arms: {a: b}\n", "line 7: arms: `arms` replaces `results`."),
        (one_check("above: 1").removeprefix("results: eval/*.csv\n"), "no result files are named."),
        (one_check("above: 1").replace("eval/", ""), "Put quotes round a glob"),
        (HEAD + "      - {above: 1}", "line 5: gates.G1.checks[0]: the key 'name' is missing."),
        (HEAD + "      []", "the gate is empty. Give it `compare` or `checks`."),
        ("results: a\ngates: {}", "line 2: gates: found {}"),
        ("", "line 1: found nothing, but it must be a mapping"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("[" * 5000, "nested more than 32 deep"),
        ("a: &a [*a]", "it expands past"),
        (
            "a0: &a0 [1, 1]\n" + "".join(f"a{i}: &a{i} [{f'*a{i - 1}, ' * 9}]\n" for i in range(1, 12)),
            "it expands past",
        ),
        ("#" * 1_000_001, "over the limit of 1,000,000 characters"),
        (b"gates: \xff\xfe", "Save it as plain UTF-8 text."),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(GateError) as refusal:
        gate_file.parse(text, "gate.yml")
    assert str(refusal.value).startswith("gate.yml")
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "text",
    [
        one_check("above: 1; below: 2"),
        one_check("above: 1; minus: a; pairing: paired"),
        one_check("above: 1; cluster: file") + "      - {name: d, computed: complete}",
        one_check("above: 1").replace("results: eval/*.csv", "arms: {a: b}"),
        one_check("above: 1").replace("results: eval/*.csv", "evidence: tma"),
    ],
)
def test_the_nearest_valid_file_is_accepted(text):
    assert gate_file.parse(text, "gate.yml").gates["G1"].checks[0].floor == 1


def test_a_gates_provenance_keys_replace_the_files():
    own, general = Policy(clean_tree=False, same_rows=True), Policy(clean_tree=True, single_use=True)
    assert merged(general, None, own) == Policy(clean_tree=False, same_rows=True, single_use=True)


def test_values_read_as_people_mean_them():
    text = "\ufeff{a: 1e-3, b: no, c: 010, d: 2027-01-01, e: 1:30, f: TRUE, g: -.5, h: ~}\r\n"
    expected = {"a": 0.001, "b": "no", "c": "010", "d": "2027-01-01", "e": "1:30", "f": True, "g": -0.5, "h": None}
    assert yaml_text.load(text.encode(), "x") == yaml_text.load(text.encode("utf-16-le"), "x") == expected


def test_anchors_share_keys_between_checks():
    text = HEAD + "      - &shared {name: a, arm: x, above: 1}\n      - {<<: *shared, name: b, above: 2}"
    checks = gate_file.parse(text, "gate.yml").gates["G1"].checks
    assert [(check.name, check.arm, check.above) for check in checks] == [("a", "x", 1), ("b", "x", 2)]


def test_gates_run_in_file_order_after_their_needs():
    needs = {"late": "[b, a]", "a": "[]", "b": "a", "apart": "[]"}
    gates = "".join(f"  {name}: {{needs: {need}, checks: [{{name: c, above: 1}}]}}\n" for name, need in needs.items())
    file = gate_file.parse(f"results: x\ngates:\n{gates}", "gate.yml")
    assert in_order(file) == ["a", "b", "late", "apart"]
    assert in_order(file, "B") == ["a", "b"]
    with pytest.raises(GateError, match="Did you mean 'late'"):
        in_order(file, "lat")


def test_the_published_schema_is_current_and_agrees_with_the_parser(root, suregate):
    schema = json.loads((root / "docs" / "gate.schema.json").read_text())
    assert schema == suregate("schema").json, "run: suregate schema > docs/gate.schema.json"
    for path in (root / "examples" / "tiers" / "gate.yml", root / "gate" / "tma" / "preset.yml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(one_check("abvoe: 1")), schema)


def test_a_damaged_file_parses_or_is_refused_with_a_place(root):
    whole, rng, refused = (root / "examples" / "tiers" / "gate.yml").read_bytes(), random.Random(0), 0
    pieces = [
        b"",
        b"\x00",
        b"\n",
        b": ",
        b"[",
        b"{}",
        b"&a ",
        b"*a",
        b"!!int ",
        b"!!set ",
        b"? ",
        b"~",
        b"<<: ",
        b"1e999",
    ]
    for _ in range(400):
        at = rng.randrange(len(whole))
        try:
            gate_file.parse(whole[:at] + rng.choice(pieces) + whole[at + rng.randrange(12) :], "gate.yml")
        except GateError as refusal:
            assert "this is not valid" not in str(refusal)
            refused += 1
    assert refused > 200
