"""What only shows in a process of its own."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

COLON = str(Path(__file__).parents[2] / "data" / "colon.h5ad")
QUICK = ["select", COLON, "--repeats", "1", "--folds", "2", "--permutations", "0"]
LONG = ["select", COLON, "--repeats", "3", "--permutations", "20", "--jobs", "1"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


def python(*arguments, **variables):
    done = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env=os.environ | variables
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SRDGENE_CHECKPOINTS", str(tmp_path / "checkpoints"))


@pytest.mark.parametrize("arguments", [["--help"], ["select", "--help"]])
def test_help_loads_nothing_heavy(arguments):
    done = python("-X", "importtime", "-m", "srdgene", *arguments)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numba", "anndata", "sklearn", "numpy", "pandas"}


def test_a_second_run_compiles_nothing_and_gives_the_first_runs_bits(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "kernels"))
    python("-m", "srdgene", *QUICK)
    log = python("-m", "srdgene", *QUICK, NUMBA_DEBUG_CACHE="1").stdout
    assert "data loaded" in log
    assert "data saved" not in log
    first, second = (path.read_bytes() for path in tmp_path.glob("srdgene_colon*/model.json"))
    assert first == second


@posix_only
def test_a_terminal_gets_the_top_genes_with_accession_and_name():
    on_terminal = "import pty, sys; pty.spawn([sys.executable, '-m', 'srdgene', *sys.argv[1:]])"
    shown = python("-c", on_terminal, *QUICK, COLUMNS="120", TERM="xterm").stdout
    assert all(text in shown for text in ("Selecting genes", "R87126", "Myosin, heavy chain 9"))
    assert "\t" not in shown


# The command, which saves every task and sends itself a signal after the fifth.
STOPPING = """
import signal, sys
from srdgene.cli import main
from srdgene.running import checkpoint

stop, add, added = int(sys.argv.pop(1)), checkpoint.Checkpoint.add, []

def add_and_stop(*arguments):
    added.append(add(*arguments))
    if len(added) == 5:
        signal.raise_signal(stop)

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
checkpoint.INTERVAL, checkpoint.Checkpoint.add = 0, add_and_stop
main()
"""


@posix_only
def test_a_stopped_or_killed_run_resumes_to_the_same_tables():
    for stop, status in [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)]:
        command = [sys.executable, "-c", STOPPING, str(int(stop)), *LONG]
        assert subprocess.run(command, capture_output=True).returncode == status
    resumed = python("-m", "srdgene", *LONG)
    assert "10 tasks are done" in resumed.stderr
    fresh = python("-m", "srdgene", *LONG[:-2])
    assert "Resuming" not in fresh.stderr
    assert resumed.stdout == fresh.stdout
    assert (
        Path("srdgene_colon/samples.tsv").read_text()
        == Path("srdgene_colon_2/samples.tsv").read_text()
    )
