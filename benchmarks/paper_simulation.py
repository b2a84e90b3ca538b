"""The paper's simulation: fit a grid of penalties, tune on a validation set, score exactly."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr
from sklearn.svm import SVC

import srdgene as sg
from srdgene.fitting.splits import normalised
from srdgene.solver.batch import convex_slopes, gradients, solve_paths
from srdgene.solver.design import standardise
from srdgene.solver.kernels.paths import empty_intercept
from srdgene.solver.loss import Loss

N_RELEVANT = 10
MEAN_AND_CORRELATION = {1: (0.5, 0.0), 2: (1.0, 0.8)}
TOL = 1e-4


def draw(scenario, flip, repetition):
    """A training set with flipped labels and a clean validation set, each as X and y."""
    rng = np.random.default_rng([scenario, round(100 * flip), repetition])
    sets = (sg.datasets.simulate(scenario, share, rng=rng) for share in (flip, 0.0))
    return [(s.X, np.where(s.obs["label"] == "case", 1.0, -1.0)) for s in sets]


def exact_error(scenario, coef, intercept):
    """The test error of a linear rule, whose score is Gaussian within each class."""
    mean, correlation = MEAN_AND_CORRELATION[scenario]
    relevant = coef[:N_RELEVANT]
    variance = coef @ coef + correlation * (relevant.sum() ** 2 - relevant @ relevant)
    if not variance:
        return 0.5
    mean_margins = mean * relevant.sum() + np.array([intercept, -intercept])
    return ndtr(-mean_margins / np.sqrt(variance)).mean()


def best_rule(coefs, intercepts, X, y):
    """The fewest errors on the validation set; a tie goes to the first rule of the grid.

    That gives the paper's errors and gene counts. A smooth tie-break does a little better than it.
    """
    best = (y * (coefs @ X.T + intercepts[:, None]) <= 0).sum(axis=1).argmin()
    return coefs[best], intercepts[best]


@dataclass(frozen=True)
class SVM:
    costs: tuple[float, ...] = (1.0,)

    def rules(self, X, y):
        kernel = X @ X.T
        fits = [SVC(C=cost, kernel="precomputed").fit(kernel, y) for cost in self.costs]
        coefs = [fit.dual_coef_[0] @ X[fit.support_] for fit in fits]
        return np.array(coefs), np.array([fit.intercept_[0] for fit in fits])


@dataclass(frozen=True)
class Penalised:
    """HHSVM or SRD over a grid. The fields from `start` on are for the search for the gap."""

    loss: str = "ramp"
    balanced: bool = False
    l2s: tuple[float, ...] = (0.01, 0.1, 1.0, 10.0, 100.0)
    n_l1: int = 20
    last_l1: float = 0.05  # as a share of the l1 at which the first gene enters
    start: str = "sparse"  # follow the path from its "sparse" or "dense" end, or start at "zero"
    standardised: bool = False
    intercept: str = "free"  # or "penalised", "none", or "centred": none, on centred genes

    def rules(self, X, y):
        if self.intercept == "free":
            return self._grid(X, y)
        means = X.mean(axis=0) * (self.intercept == "centred")
        X = np.column_stack([X - means, np.full(len(y), self.intercept == "penalised")])
        # With each sample's mirror image added, the solver's own intercept has no gradient.
        coefs, left_over = replace(self, intercept="free").rules(np.r_[X, -X], np.r_[y, -y])
        if abs(left_over).max() > 1e-3:
            raise RuntimeError("the mirrored problem lost its symmetry")
        return coefs[:, :-1], coefs[:, -1] - coefs[:, :-1] @ means

    def _grid(self, X, y):
        design = standardise(np.asfortranarray(X, np.float32))
        weights = normalised(np.ones(len(y)), y, balanced=self.balanced)
        unscaled = np.where(design.spreads > 0, design.inverse_spreads, 1.0)
        factors = np.ones(X.shape[1]) if self.standardised else unscaled
        slopes = convex_slopes(Loss(self.loss), y, weights, empty_intercept(y, weights, 1.0))
        first = (np.abs(gradients(design, slopes)) / factors).max()
        l1s, l2s = first * np.geomspace(0.95, self.last_l1, self.n_l1), np.array(self.l2s)
        if self.start == "dense":
            l1s = l1s[::-1]
        elif self.start == "zero":  # a path of its own for each point
            l1s, l2s = np.tile(l1s, len(l2s))[:, None], np.repeat(l2s, self.n_l1)
        weights = np.tile(weights, (len(l2s), 1))
        paths = solve_paths(
            design, y, weights, l1s, l2s, loss=Loss(self.loss), tol=TOL, factors=factors
        )
        if not paths.converged.all():
            raise RuntimeError("a fit did not converge")
        coefs = paths.coefs.toarray() * design.inverse_spreads
        return coefs, paths.intercepts.ravel() - coefs @ design.means


def repeat(methods, flip, scenario, n_repetitions):
    """By method, repetitions x (test error, relevant genes, noise genes). All see the same data."""
    results = {name: np.empty((n_repetitions, 3)) for name in methods}
    for repetition in range(n_repetitions):
        training, validation = draw(scenario, flip, repetition)
        for name, method in methods.items():
            coef, intercept = best_rule(*method.rules(*training), *validation)
            counts = map(np.count_nonzero, np.split(coef, [N_RELEVANT]))
            results[name][repetition] = exact_error(scenario, coef, intercept), *counts
    return results
