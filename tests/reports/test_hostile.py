"""Users' text stays text. Markdown is read back with cmark-gfm, GitHub's own parser."""

import json
import re
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import cmarkgfm
import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from gate.reports import escape, html, markdown, modelcard, record, renderers, text, wandb
from tests.reports.samples import HOSTILE, named

hostile = pytest.mark.parametrize("name", HOSTILE, ids=range(len(HOSTILE)))
PIECES = [*"\\`*_~|[]()<>&#@:$!-+=. \n1a", "www.", "http://", "&lt;", "[1, 2]", "GH-", "a.io", "<!--", "##["]
soup = st.lists(st.sampled_from(PIECES), max_size=10).map("".join)


class Parsed(HTMLParser):
    """A page's elements with their attributes' names, and its text. A span only keeps `$` from being maths."""

    def __init__(self, page):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(page)
        self.close()

    def handle_starttag(self, tag, attrs):
        self.elements += [(tag, [name for name, _ in attrs])] * (tag != "span")

    def handle_data(self, data):
        self.text += data


def on_github(source):
    return Parsed(cmarkgfm.github_flavored_markdown_to_html(source, options=cmarkgfm.Options.CMARK_OPT_UNSAFE))


@hostile
def test_no_log_or_terminal_obeys_a_name(name):
    found = named(name)
    printed = [*(renderers.render(found, format) for format in renderers.FORMATS), wandb.dry_run(found, {})]
    for output in (*printed, text.render(found, width=40)):
        assert not re.search(r"^\s*::|##\[|[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", output, re.MULTILINE)


@hostile
def test_json_keeps_a_name_exactly(name):
    assert json.loads(record.render(named(name)))["arms"][0]["name"] == name
    assert record.load(record.render(named(name)).encode(), "v") == named(name)


@hostile
def test_a_name_adds_no_element_to_the_summary(name):
    page = on_github(markdown.render(named(name)))
    assert page.elements == on_github(markdown.render(named("x"))).elements
    assert f"\n{escape.plain(name)}\n70/100\n" in page.text.replace("\u200b", "")


@hostile
def test_a_name_adds_no_element_to_the_html(name):
    page = Parsed(html.render(named(name)))
    lines = "\n".join("x" * len(name.splitlines()))
    assert [tag for tag, _ in page.elements] == [tag for tag, _ in Parsed(html.render(named(lines))).elements]
    assert not [key for _, keys in page.elements for key in keys if key.startswith(("on", "src"))]
    assert f"{escape.visible(name)}70/100" in page.text.replace(escape.visible(name) + " rate", "")


@hostile
def test_a_name_stays_a_value_in_junit_and_the_model_card(name):
    cases = ElementTree.fromstring(renderers.render(named(name), "junit")).iter("testcase")
    assert escape.plain(name) in [case.get("name") for case in cases]
    _, front, body = re.split("^---$", modelcard.render(named(name), task=name), flags=re.MULTILINE)
    assert yaml.safe_load(front)["model-index"][0]["name"] == escape.visible(name)
    assert on_github(body).elements == on_github(modelcard.render(named("x"), task="x").split("---\n")[2]).elements


def test_a_table_for_export_holds_no_formula():
    assert wandb.table(named("=1+1"))[0][:2] == ["'=1+1", "'=1+1 rate"]


@given(soup)
@example("a ##")
def test_any_text_is_only_text_in_a_paragraph_a_list_and_a_cell(name):
    written, meant = escape.markdown(name), escape.plain(name).strip()
    for frame in ("{}", "- {}", "### {}", "| a |\n| - |\n| {} |") if written else ():
        page, harmless = on_github(frame.format(written)), on_github(frame.format("x"))
        assert page.elements == harmless.elements
        assert page.text.replace("\u200b", "") == harmless.text.replace("x", meant)


@given(soup)
def test_any_text_is_only_text_in_the_summary_of_a_fold(name):
    page = on_github(f"<details><summary>{escape.in_tag(name)}</summary></details>")
    assert [tag for tag, _ in page.elements] == ["details", "summary"]
    assert page.text.replace("\u200b", "").removesuffix("\n") == escape.plain(name)
    assert not re.search(r"[@#]\w", page.text)


@pytest.mark.parametrize("name", ["@octocat", "(@org/team)", "#12", "GH-12", "a/b#1", ":tada:"])
def test_github_finds_no_mention_reference_or_emoji(name):
    assert "\u200b" in on_github(escape.markdown(name)).text


@pytest.mark.parametrize("name", ["pass@1", "success_rate", "[58.7, 71.7]", "<= 13.9%", "-8.7 points", "a.py::test"])
def test_everyday_text_is_left_alone(name):
    assert escape.markdown(name) == name


def test_the_shell_reads_back_every_word():
    words = [name for name in HOSTILE if "\0" not in name]
    line = escape.shell(["printf", r"%s\0", *words])
    assert escape.plain(line) == line
    assert subprocess.check_output(["bash", "-c", line]).decode().split("\0")[:-1] == words
