"""Whole output, and the refusals that every format keeps."""

import os
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from gate.errors import GateError
from gate.reports import html, markdown, modelcard, renderers, text, wandb
from gate.reports.axis import Axis
from gate.verdict import Changes, Curve, Outcome, Role
from tests.reports.samples import arm, check, large, stored, verdict

READ = {
    "text": text.render,
    "markdown": markdown.render,
    "html": lambda found: re.sub(r"(?s)<style>.*?</style>|<svg.*?</svg>", "", html.render(found)).replace("&lt;", "<"),
    "modelcard": modelcard.render,
}
readable = pytest.mark.parametrize("render", READ.values(), ids=READ)


@pytest.mark.parametrize("name", ["pass", "fail", "inconclusive", "every-key"])
@pytest.mark.parametrize(("format", "suffix"), [("text", "txt"), ("markdown", "md"), ("junit", "xml")])
def test_whole_output(name, format, suffix, expect):
    expect(f"{name}.{suffix}", renderers.render(stored(name), format))


def test_whole_html_but_for_its_styles(expect):
    expect("every-key.html", re.sub(r"(?s)<style>.*?</style>\n", "", html.render(stored("every-key"))))


def test_an_error_is_its_message():
    error = verdict(Outcome.ERROR, reason="a.csv is empty. Run the evaluation again.")
    assert text.render(error) == "ERROR: a.csv is empty. Run the evaluation again.\n"
    assert markdown.render(error) == f"## 🛑 suregate: error · merge blocked\n\n{error.reason}\n"


def test_an_unknown_format_names_the_nearest():
    with pytest.raises(GateError, match="Did you mean 'junit'"):
        renderers.render(verdict(), "xunit")


@readable
def test_no_success_is_a_bound_never_zero(render):
    shown = render(verdict(arms=(arm("never", 0, 20, upper_bound=0.139),)))
    assert "<= 13.9%" in shown
    assert not re.search(r"(?<![\d.])0(\.0)?%", shown)


@readable
def test_a_rate_without_an_interval_is_not_printed(render):
    bare = {"ci_low": None, "ci_high": None, "ci_level": None}
    alone = arm("a", 73, **bare)
    assert "73.0" in render(verdict(arms=(arm("a", 73),)))
    judged = check("floor", value=0.73, unit="rate", beside=(alone,), **bare)
    assert not re.search(r"73\.0|0\.73", render(verdict(arms=(alone,), checks=(judged,))))


@pytest.mark.parametrize("render", [*READ.values(), lambda found: wandb.dry_run(found, {})])
def test_arms_that_are_not_comparable_are_not_ranked(render):
    arms = (arm("zeta", 90, group="first", beats_baseline=0.987), arm("beta", 10, group="second"))
    assert re.search("first.*0.987", render(verdict(arms=arms)), re.DOTALL)
    refused = render(verdict(Outcome.NOT_COMPARABLE, arms=arms))
    assert not re.search("first|second|0.987|●", refused)
    assert refused.index("beta") < refused.index("zeta")


@readable
def test_a_diagnostic_pass_does_not_look_like_a_pass(render):
    shown = render(verdict(diagnostic=True))
    assert "no evidence for a merge" in shown
    assert not re.search("✅|sg-pass", shown)


@pytest.mark.parametrize(
    ("outcome", "blocks", "heading"),
    [
        (Outcome.INCONCLUSIVE, True, "## ⚠️ suregate: inconclusive · merge blocked"),
        (Outcome.INCONCLUSIVE, False, "## ⚠️ suregate: inconclusive · warns, may merge"),
        (Outcome.NOT_COMPARABLE, False, "## 🚫 suregate: not comparable · warns, may merge"),
    ],
)
def test_the_summary_says_whether_it_blocks(outcome, blocks, heading):
    assert markdown.render(verdict(outcome, blocks=blocks)).splitlines()[0] == heading
    effect = heading.partition(" · ")[2]
    assert text.render(verdict(outcome, blocks=blocks)).endswith(f"As a required check: {effect}.\n")
    assert f"<small>{effect}</small></h1>" in html.render(verdict(outcome, blocks=blocks))


def test_a_check_on_no_success_shows_the_interval_that_decided_it():
    figures = {"ci_low": 0.0, "ci_high": 0.168, "upper_bound": 0.139, "threshold": 0.15, "side": "below"}
    shown = text.render(verdict(checks=(check("rare", Outcome.INCONCLUSIVE, 0.0, unit="rate", **figures),)))
    assert re.search(r"<= 13\.9% +\[0\.0, 16\.8\] +below 15\.0% .*┿", shown)


def test_changed_items_are_pass_to_fail_only_on_a_rate():
    arms = (arm("new"), replace(arm("new", metric="f1"), successes=None))
    on = {name: Changes(arm="new", worse=2, better=1, items=("q1",), metric=name) for name in ("success", "f1")}
    assert text.render(verdict(arms=arms, changes=(on["success"],))).endswith(
        "Items that went from pass to fail\n  - new, 2 worse against 1 better: q1 and 1 more\n"
    )
    assert "Items that got worse\n  - new on success, 2" in text.render(verdict(arms=arms, changes=tuple(on.values())))


def test_drops_follow_the_direction_of_the_metric():
    def task(name, ratio):
        about = {"role": Role.VETOES, "task": name, "reference": "base", "unit": "ratio"}
        return check(name, Outcome.INCONCLUSIVE, ratio, side="at most", threshold=1.2, **about)

    shown = text.render(verdict(checks=(task("faster", 0.7), task("slower", 1.15), task("slowest", 1.25))))
    assert re.findall(r"fast\w+|slow\w+", shown) == ["slowest", "slower"]


@pytest.mark.parametrize("padding", ["", "$<@" * 300, "語" * 200], ids=["plain", "escaped", "wide"])
@pytest.mark.parametrize("limit", [markdown.SUMMARY, 65_536])
def test_50_arms_and_5000_tasks_fit_with_the_worst_first(padding, limit):
    shown = markdown.render(large(padding=padding), limit)
    assert len(shown.encode()) <= limit
    firsts = {part.split("\n")[0]: part.split("\n")[4:6] for part in shown.split("\n### ")[1:]}
    assert "arm49 vs arm0" in firsts["Checks"][0]
    assert "t4999" in firsts["Largest task drops"][0]
    assert "arm49" in firsts["Arms: success rate"][1]
    assert "more in the JSON record" in shown
    assert shown.count("<details>") == shown.count("</details>")


@given(st.integers(40, 6000))
def test_any_limit_holds_and_keeps_the_verdict(limit):
    shown = markdown.render(replace(stored("every-key"), reason="é" * 5000), limit)
    assert len(shown.encode()) <= limit
    assert shown.startswith("## ⚠️ suregate: inconclusive") or (limit < 70 and not shown)


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=4))
def test_any_finite_or_infinite_value_can_be_drawn(values):
    axis = Axis.covering(values)
    places = [axis.place(value) for value in sorted(values)]
    assert places == sorted(places)
    assert 0 <= places[0] <= places[-1] <= 1
    assert 2 <= len(axis.ticks) <= 7
    curve = Curve(title="t", x_label="x", y_label="y", series={"line": tuple(zip(values, values, strict=True))})
    assert "nan" not in re.sub(r"(?s)<style>.*</style>", "", html.fragment(verdict(curves=(curve,))))


def test_wide_characters_keep_the_columns_aligned():
    lines = text.render(verdict(arms=(arm("模型模型"), arm("abcdefgh")))).splitlines()
    assert lines[4].replace("模型模型", "abcdefgh") == lines[5]


SHOW = "from gate.reports.renderers import show; from tests.reports.samples import stored; show(stored('fail'), 'text')"


def test_a_pipe_gets_plain_utf8_without_the_slow_imports(root):
    loaded = "; import sys; assert not {'jinja2', 'rich', 'numpy', 'yaml'} & set(sys.modules)"
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([sys.executable, "-c", SHOW + loaded], cwd=root, env=env, capture_output=True, check=True)
    assert done.stdout.decode() == text.render(stored("fail"))


@pytest.mark.parametrize(("no_color", "opening"), [("", b"\x1b[1;31mFAIL\x1b[0m: "), ("1", b"FAIL: ")])
def test_a_terminal_gets_colour_unless_it_is_refused(root, no_color, opening):
    ours, theirs = pytest.importorskip("pty").openpty()
    env = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    with subprocess.Popen([sys.executable, "-c", SHOW], cwd=root, env=env, stdout=theirs) as process:
        os.close(theirs)
        shown = os.read(ours, 1 << 16)
        process.kill()
    os.close(ours)
    assert shown.startswith(opening)
