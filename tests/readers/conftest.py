import numpy as np
import pytest

from gate.items.metric import Metric
from gate.readers.assemble import Request, read
from gate.readers.question import OpenPoints
from gate.sources.located import locate


class Table:
    """Items, as plain values to compare."""

    def __init__(self, items):
        self.items = items
        self.metric, self.scores = next(iter(items.metrics.items()))
        self.notes = " ".join(items.notes)

    @property
    def timings(self):
        return {name for name, meaning in self.items.meanings.items() if meaning.kind == "time"}

    def column(self, name):
        if name in self.items.metrics:
            return [None if value != value else value for value in self.items.metrics[name].tolist()]
        labels = self.items.labels[name]
        names = [*labels.names, None]
        return [names[code] for code in labels.codes.tolist()]

    def rows(self, *names):
        return list(zip(*map(self.column, [*names, self.metric]), strict=True))

    @property
    def arms(self):
        """Each arm's total score and number of rows."""
        arm = self.items.labels["arm"]
        own = {name: self.scores[arm.codes == code] for code, name in enumerate(arm.names)}
        return {name: (round(float(np.nansum(scores)), 6), len(scores)) for name, scores in own.items()}


@pytest.fixture
def load(tmp_path):
    return lambda *patterns, root=tmp_path, **request: Table(read(locate(patterns, root), Request(**request)))


@pytest.fixture
def asked(load):
    """The question that a read raises, where the default metric's direction is needed."""

    def question(*patterns, **request):
        with pytest.raises(OpenPoints) as raised:
            load(*patterns, **{"undirected": ("",)} | request)
        return raised.value

    return question


@pytest.fixture
def answered(load):
    """The table after the first choice at each open point, with no second question."""

    def read_again(*patterns, **request):
        try:
            return load(*patterns, **request)
        except OpenPoints as question:
            says = question.says(point.choices[0] for point in question.points)
        low, _, high = says.get("range", "..").partition("..")
        better = {True: "lower", False: "higher"}.get(says.get("lower_is_better"))
        name = says.get("metric") or request.get("metrics", ("",))[0]
        stated = Metric(name=name, better=better, low=float(low) if low else None, high=float(high) if high else None)
        clusters = (says["cluster"],) if "cluster" in says else ()
        more = {"metrics": (name,), "map": says.get("map", {}), "clusters": clusters, "columns": clusters}
        return load(*patterns, **request | more, stated={name: stated})

    return read_again


@pytest.fixture
def lerobot():
    def document(*tasks, group="suite", first=0):
        entries = [
            {"task_group": group, "task_id": number, "metrics": {"successes": [bool(s) for s in successes]}}
            for number, successes in enumerate(tasks, first)
        ]
        return {"per_task": entries, "overall": {"pc_success": float("nan")}}

    return document
