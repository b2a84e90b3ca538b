"""GIST, the paper's algorithm, against the Newton solver: the same fits, each from a cold start.

python benchmarks/solvers.py
"""

import time
from itertools import product

import numpy as np
from common import show_rows
from paper_colon import preprocessed
from paper_simulation import draw
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from srdgene import srd_path
from srdgene.fitting.splits import normalised
from srdgene.solver.gist import gist_fit
from srdgene.solver.kernels import losses

L1S, L2S = (0.4, 0.2, 0.1, 0.05), (0.1, 1.0, 10.0)
N_DRAWS = 5
SAME = 1e-6  # in the objective


def newton(X, y, l1, l2, **options):
    coefs, intercepts = srd_path(X, y, [l1], l2, **options)
    return coefs[0], intercepts[0]


def gist(X, y, l1, l2, **options):
    return gist_fit(X, y, l1, l2, **options)[:2]


def measure(solver, X, y, weights, l1, l2, loss):
    """The CPU time, the objective and the KKT residual of one fit."""
    start = time.process_time()
    coef, intercept = solver(X, y, l1, l2, loss=loss, sample_weight=weights)
    seconds = time.process_time() - start
    at = y * (X @ coef + intercept), float(loss == "ramp"), 1.0
    objective = weights @ losses.value(*at) + l1 * abs(coef).sum() + l2 / 2 * coef @ coef
    slopes = weights * y * losses.slope(*at)
    gradient = slopes @ X + l2 * coef
    by_gene = np.where(coef != 0, abs(gradient + l1 * np.sign(coef)), abs(gradient) - l1)
    return seconds, objective, max(by_gene.max(), abs(slopes.sum()))


def compare(data_sets, loss):
    fits = []
    for (X, y), balanced, l1, l2 in product(data_sets, (True, False), L1S, L2S):
        weights = normalised(np.ones(len(y)), y, balanced=balanced)
        fits.append([measure(solver, X, y, weights, l1, l2, loss) for solver in (gist, newton)])
    seconds, objectives, residuals = np.transpose(fits)
    gaps = objectives[0] - objectives[1]
    return [
        len(fits), (gaps > SAME).sum(), (gaps < -SAME).sum(), f"{abs(gaps).max():.0e}",
        f"{residuals.max():.1e}", *(f"{1000 * s.mean():.1f}" for s in seconds),
        f"{seconds[0].sum() / seconds[1].sum():.0f}",
    ]  # fmt: skip


def main():
    X, y = preprocessed()
    data = {
        "colon": [(scale(X), y)],
        "scenario I": [draw(1, 0.2, number)[0] for number in range(N_DRAWS)],
        "scenario II": [draw(2, 0.2, number)[0] for number in range(N_DRAWS)],
    }
    newton(*data["colon"][0], 0.5, 1.0)  # load the compiled kernels
    newton(*data["scenario I"][0], 0.5, 1.0)
    rows = [[loss, name, *compare(data[name], loss)] for loss in ("huber", "ramp") for name in data]
    header = ["loss", "data", "fits", "Newton lower", "GIST lower", "largest gap", "largest KKT"]
    show_rows("GIST against Newton", [*header, "GIST, ms", "Newton, ms", "ratio"], rows)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
