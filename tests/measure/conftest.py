import csv

import pytest

import gate


@pytest.fixture
def table(tmp_path, monkeypatch):
    """Write rows to results.csv in the working folder."""
    monkeypatch.chdir(tmp_path)

    def write(header, rows):
        with (tmp_path / "results.csv").open("w", newline="") as file:
            csv.writer(file).writerows([header.split(), *rows])
        return "results.csv"

    return write


@pytest.fixture
def compare(table):
    def compared(header, rows, **options):
        return gate.compare(table(header, rows), **{"baseline": "old"} | options)

    return compared


@pytest.fixture
def counts(compare):
    """Compare arms given as (successes, n) or (successes, n, unscored)."""

    def compared(arms, **options):
        def cells(k, n, unscored=0):
            return [1] * k + [0] * (n - k - unscored) + [""] * unscored

        return compare("arm success", [(arm, cell) for arm, given in arms.items() for cell in cells(*given)], **options)

    return compared
