"""The quick mode of benchmarks/paper.py. Its few repetitions allow only wide bounds."""

import contextlib
import io
import runpy
from pathlib import Path

import numpy as np
import pytest

import srdgene as sg
from srdgene.messages import only_warnings

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.fixture(scope="module")
def tables():
    """Each table by the start of its title, as a list of rows keyed by the header."""
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(io.StringIO()) as out:
        patch.syspath_prepend(BENCHMARKS)
        patch.setattr("sys.argv", ["paper.py", "--quick"])
        with only_warnings(quiet=False):  # puts back the level that the benchmarks raise
            runpy.run_path(str(BENCHMARKS / "paper.py"), run_name="__main__")
    found = {}
    for section in out.getvalue().split("### ")[1:]:
        title, _, *lines = section.strip().splitlines()
        header, _, *rows = (line.strip("| ").split(" | ") for line in lines)
        found[title.split(":")[0]] = [dict(zip(header, row, strict=True)) for row in rows]
    return found


def mean_and_sd(cell):
    return [float(part.strip("()")) for part in cell.split()]


def sds_above(measured, published):
    mean, sd = mean_and_sd(published)
    return (mean_and_sd(measured)[0] - mean) / sd


def test_every_table_is_whole(tables):
    assert [len(rows) for rows in tables.values()] == [6, 18, 5, 20, 10]


def test_the_simulated_errors_are_near_the_papers(tables):
    for row in tables["Table 1"]:
        assert abs(sds_above(row["HHSVM"], row["paper's HHSVM"])) < 1
        assert sds_above(row["SRD, balanced"], row["paper's SRD"]) < 1


def test_the_colon_errors_are_near_the_papers(tables):
    for row in tables["Table 3"]:
        assert abs(sds_above(row["error %"], row["error %, paper"])) < 2
    assert mean_and_sd(tables["Table 3"][0]["genes"]) == [1224, 0]


def test_the_papers_genes_lead(tables):
    assert sum(int(row["rank"]) <= 25 for row in tables["Table 4"]) >= 16


@pytest.mark.parametrize("scenario", [1, 2])
def test_the_exact_error_is_that_of_a_large_test_set(scenario):
    exact_error = runpy.run_path(str(BENCHMARKS / "paper_simulation.py"))["exact_error"]
    test_set = sg.datasets.simulate(scenario, n_samples=100_000, n_genes=15)
    coef = np.random.default_rng(0).normal(0.3, 0.5, 15)
    wrong = (test_set.X @ coef + 0.7 > 0) != (test_set.obs["label"] == "case")
    assert exact_error(scenario, coef, 0.7) == pytest.approx(wrong.mean(), abs=0.004)
