"""The screen that asks what a table means."""

import shlex

import pytest
import yaml

from gate.spec.ask import mapping
from gate.spec.options import COMPARE


@pytest.fixture
def question(asked, save):
    rows = [f"{arm},p{n // 2},Is {n // 2} prime?,0.{n},0.5,{n},x" for arm in ("old", "new") for n in range(16)]
    save("r.csv", "\n".join(["model,puzzle,clue,faithful,relevant,latency,pad", *rows]))
    return asked("r.csv", map={"ignore": "pad"})


def test_all_open_points_come_at_once_with_a_line_to_paste(question):
    assert f"{question}\n" == SCREEN


def test_the_line_takes_the_form_of_the_caller_and_keeps_the_map_that_was_given(question):
    chosen = [point.choices[0] for point in question.points]
    assert yaml.safe_load(question.answer(chosen, "inputs")) == {
        "metric": "faithful",
        "lower-is-better": False,
        "map": "ignore=pad+clue,item=puzzle",
    }
    assert yaml.safe_load(question.answer(chosen, "gate file")) == {
        "map": {"ignore": ["pad", "clue"], "item": "puzzle"},
        "metrics": {"faithful": {"better": "higher"}},
        "metric": "faithful",
    }
    assert question.answer(chosen, "keywords") == (
        "metric='faithful', lower_is_better=False, map={'ignore': 'pad+clue', 'item': 'puzzle'}"
    )


def test_a_columns_name_stays_text_in_the_line(asked, load, save):
    question = asked(save("r.csv", "id,success,$(rm x); 'a': b\n1,1,x\n"))
    flag, value = shlex.split(question.answer(question.points[0].choices[:1], "flags"))
    assert (flag, value) == ("--map", "ignore=$(rm x); 'a': b")
    assert load("r.csv", map=mapping(COMPARE["map"], [value])).arms == {"r": (1, 1)}


SCREEN = """\
r.csv cannot be judged until you say what it means.

  column    read as    values
  model     arm        old, new
  puzzle    ?          (text)
  clue      ?          (text)
  faithful  ?          (from 0 to 0.9)
  relevant  ?          (always 0.5)
  latency   companion  0, 1, 2, ...
  pad       ignored    (text)

1. Which column is the metric?
  --metric faithful  its name does not say which way is better
  --metric relevant  its name does not say which way is better

2. Which way is better for 'faithful'?
  --higher-is-better  a fall is a regression
  --lower-is-better   a rise is a regression

3. What is one item? Nothing says what 'puzzle', 'clue' are for.
  --map item=puzzle         n = 8: rows that share one 'puzzle' are one item
  --map item=clue           n = 8: rows that share one 'clue' are one item
  --map task=puzzle         n = 16, in 8 tasks
  --map task=clue           n = 16, in 8 tasks
  --map ignore=puzzle+clue  n = 16: each row is an item
  --cluster puzzle          8 groups of rows, such as runs, each counted once
  --cluster clue            8 groups of rows, such as runs, each counted once

If the first choice fits and higher is better, add to the command:
  --metric faithful --higher-is-better --map item=puzzle --map ignore=clue

If the first choice fits and lower is better, add to the command:
  --metric faithful --lower-is-better --map item=puzzle --map ignore=clue
"""
