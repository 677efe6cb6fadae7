"""Pairs of arms that share a tally are tested once. The ranking must be that of testing every pair."""

import random

import pytest

import gate
from gate.judge import ranking


def rows(design):
    draw = random.Random(design)
    for arm in range(12):
        items = random.Random(0).sample(range(40), 40) if "shuffled" in design and arm % 2 else range(40)
        for item in items:
            score = int(draw.random() < (1.0 if arm == (design == "best shuffled") else 0.9 - arm / 16))
            yield f"a{arm},{item},{'' if design == 'unscored' and (arm, item) == (3, 3) else score}"
            if design == "repeats":
                yield f"a{arm},{item},{draw.randrange(2)}"


@pytest.mark.parametrize(
    ("design", "tallied"),
    [("plain", True), ("shuffled", True), ("best shuffled", False), ("unscored", False), ("repeats", False)],
)
def test_the_groups_are_those_of_testing_every_pair(design, tallied, tmp_path, monkeypatch):
    (tmp_path / "arms.csv").write_text("\n".join(["arm,item,success", *rows(design)]))
    tallies, found = ranking._tallies, []

    def groups():
        judged = gate.compare(str(tmp_path / "arms.csv"), baseline="a0")
        return [(arm.name, arm.group) for arm in judged.arms]

    monkeypatch.setattr(ranking, "_tallies", lambda *given: found.append(tallies(*given)) or found[-1])
    quick = groups()
    monkeypatch.setattr(ranking, "_tallies", lambda *given: None)
    assert quick == groups() and len({group for _, group in quick}) > 1
    assert (found[0] is not None) == tallied
