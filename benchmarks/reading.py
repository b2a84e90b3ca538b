"""Time `srdgene.read` against `pandas.read_csv`, and show how it grows with the table.

python benchmarks/reading.py
"""

import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd

from srdgene.reading import read

N_GENES, N_SAMPLES, REPEATS = 20_000, 1_000, 3


def write_table(path, values, genes_in="rows", quote="", separator=",", decimal="."):
    genes = [f"gene{i}" for i in range(values.shape[0])]
    samples = [f"sample{i}" for i in range(values.shape[1])]
    rows, columns = genes, samples
    if genes_in == "columns":
        rows, columns, values = samples, genes, values.T
    with path.open("w") as file:
        print(*(f"{quote}{name}{quote}" for name in ["", *columns]), sep=separator, file=file)
        for name, row in zip(rows, values, strict=True):
            cells = separator.join(map(str, row.tolist())).replace(".", decimal)
            print(f"{quote}{name}{quote}", cells, sep=separator, file=file)
    return path


def best_seconds(*calls):
    """Processor time, which other work disturbs least; both readers use one thread."""
    seconds = np.empty((REPEATS, len(calls)))
    for repeat, i in np.ndindex(seconds.shape):
        start = time.process_time()
        calls[i]()
        seconds[repeat, i] = time.process_time() - start
    return seconds.min(axis=0)


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def compare(label, path, clean, genes_in="rows"):
    ours, theirs = best_seconds(
        lambda: read(path, genes_in=genes_in), lambda: pd.read_csv(clean, index_col=0)
    )
    print(
        f"{label:38} {ours:5.2f} s, pandas {theirs:5.2f} s, ratio {ours / theirs:.2f}", flush=True
    )


def growth(small, large):
    calls = [lambda path=path: read(path, genes_in="rows") for path in (small, large)]
    seconds, peaks = best_seconds(*calls), [peak_bytes(call) for call in calls]
    print(
        f"ten times the genes: {seconds[1] / seconds[0]:.1f} times the time, "
        f"{peaks[1] / peaks[0]:.1f} times the memory "
        f"({peaks[1] / 1e6:.0f} MB for a file of {large.stat().st_size / 1e6:.0f} MB)"
    )


def main(folder):
    rng = np.random.default_rng(0)
    shape = (N_GENES, N_SAMPLES)
    counts = rng.poisson(rng.lognormal(3, 2, (N_GENES, 1)), shape)
    logged = rng.normal(8, 2, shape).round(5)
    other = folder / "other.csv"

    clean = write_table(folder / "counts.csv", counts)
    compare("counts", clean, clean)
    compare("counts, ids quoted as by R", write_table(other, counts, quote='"'), clean)
    compare("counts, genes in columns", write_table(other, counts, "columns"), other, "columns")
    scores = write_table(other, rng.normal(size=shape))
    compare("z-scores, 17 digits", scores, scores)
    clean = write_table(folder / "logged.csv", logged)
    compare("decimals", clean, clean)
    gaps = write_table(other, np.where(rng.random(shape) < 0.01, np.nan, logged))
    gaps.write_text(gaps.read_text().replace("nan", "NA"))
    compare("decimals, 1% missing", gaps, gaps)
    german = write_table(other, logged, separator=";", decimal=",")
    compare("decimals, semicolon and decimal comma", german, clean)
    growth(write_table(other, logged[: N_GENES // 10]), clean)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
