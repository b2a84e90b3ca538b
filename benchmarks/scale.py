"""A cell atlas from disk, the cost of subsampling, and Ctrl-C. Needs 7 GB of free disk."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from cells import N_CLASSES, N_MARKERS, markers, simulate_cells, write_cells
from common import arguments, available, load, run_select, show

import srdgene as sg


def atlas(options):
    rows = []
    for n_cells in (10_000, 100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as name:
            file, out = Path(name, "cells.h5ad"), Path(name, "out")
            values_per_cell = write_cells(n_cells, file)
            seconds, peak = run_select(file, "--out", out)
            genes = pd.read_csv(out / "genes.tsv", sep="\t")
            margins = pd.read_csv(out / "samples.tsv", sep="\t")["margin"]
            top = genes[genes["rank"] <= N_MARKERS].groupby("group")["gene"].agg(set)
            planted = ({f"gene{gene}" for gene in markers(code)} for code in range(N_CLASSES))
            found = sum(len(top[f"type{code}"] & own) for code, own in enumerate(planted))
            rows.append(
                {
                    "cells": f"{n_cells:,}",
                    "values a cell": f"{values_per_cell:.0f}",
                    "file, GiB": f"{file.stat().st_size / 2**30:.2f}",
                    "seconds": f"{seconds:.0f}",
                    "peak GiB": f"{peak:.2f}",
                    "planted markers in the top 20s": f"{found} of {N_CLASSES * N_MARKERS}",
                    "cells with a margin": f"{margins.notna().sum():,}",
                    "error": json.loads((out / "summary.json").read_text())["predictor"]["error"],
                }
            )
    show("The default srdgene select, ten classes, 20,000 genes", rows)


def interrupt(options):
    """Ctrl-C at several moments of a run with long fits."""
    with tempfile.TemporaryDirectory() as name:
        write_cells(30_000, Path(name, "cells.h5ad"))
        command = [
            sys.executable,
            "-m",
            "srdgene",
            "select",
            "cells.h5ad",
            "--max-per-side",
            "5000",
        ]
        environment, rows = os.environ | {"SRDGENE_CHECKPOINTS": name}, []
        for after in (1, 3, 8):
            with subprocess.Popen(
                command, cwd=name, env=environment, stderr=subprocess.PIPE
            ) as run:
                time.sleep(after)
                start = time.perf_counter()
                run.send_signal(signal.SIGINT)
                status = run.wait()
            rows.append(
                {"after, s": after, "status": status, "stopped in, s": time.perf_counter() - start}
            )
    show("Ctrl-C", rows)


def subsampling(options):
    rows = []
    studies = {name: load(name, options.data) for name in available(["pbmc_facs"], options.data)}
    studies["10,000 cells"] = simulate_cells(10_000)
    for name, adata in studies.items():
        for cap in (125, 500, adata.n_obs):
            start = time.perf_counter()
            sg.tl.select(adata, max_per_side=cap, n_repeats=1, n_folds=5, n_permutations=0)
            summary = sg.get.summary(adata)
            rows.append(
                {
                    "data": name,
                    "max_per_side": "all" if cap == adata.n_obs else cap,
                    "seconds": f"{time.perf_counter() - start:.1f}",
                    "tuned models": summary["balanced_error"],
                    "predictor": summary["predictor"]["balanced_error"],
                    "AUC": summary["predictor"]["auc"],
                }
            )
    show("Balanced out-of-fold error on the same five folds", rows)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (atlas, subsampling, interrupt)}
    OPTIONS = arguments(__doc__, PARTS)
    for part in OPTIONS.parts:
        PARTS[part](OPTIONS)
