"""What a model keeps of its training data, to compare new data with and to align them to."""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from srdgene.fitting.linear import LinearModel
from srdgene.fitting.splits import assign_folds
from srdgene.matrix import Matrix
from srdgene.prediction.calibration import class_scores
from srdgene.prediction.metrics import wrongness
from srdgene.prediction.newdata.centroids import Centroids, Samples, depths_of
from srdgene.prediction.newdata.novelty import Novelty, distances_of
from srdgene.prediction.predictor import Predictor
from srdgene.study.sampling import cap_each
from srdgene.study.setup import Setup
from srdgene.values.layout import densified, filled_with_means, sums_of_squares

_MOST_SAMPLES, _LEAST_PER_CLASS = 2000, 30
_MOST_GENES = 2000


@dataclass(frozen=True)
class TrainingSummary:
    shares: ndarray  # of the classes
    centroids: Centroids
    novelty: Novelty
    are_cells: bool
    balanced_error: float  # out of fold

    def novelty_of(self, samples: Samples) -> ndarray:
        return self.novelty(distances_of(samples, self.centroids), samples.depths)

    def is_novel(self, samples: Samples) -> ndarray:
        return self.novelty_of(samples) > self.novelty.limit


def summarise(
    setup: Setup,
    predictor: Predictor,
    rows: ndarray,
    by_class: ndarray,
    typical: ndarray,
    *,
    is_panel: bool,
) -> TrainingSummary:
    """From the study's `rows`, their out-of-fold scores, and which may stand for their class."""
    study, rng = setup.study, np.random.default_rng(setup.study.settings.seed)
    classes, n_classes = study.outcome.targets[rows], by_class.shape[1]
    sizes = np.bincount(classes)
    error = float(np.mean(np.bincount(classes, wrongness(by_class, classes)) / sizes))
    # Each fold has a mixer of its own, so the saved one's scores show the classes better. A panel's
    # are not out of fold.
    if len(predictor.mixed_rows) and not is_panel:
        rows, typical = predictor.mixed_rows, typical[np.searchsorted(rows, predictor.mixed_rows)]
        by_class = class_scores(predictor.mixed_scores, has_baseline=study.outcome.has_baseline)
        classes = study.outcome.targets[rows]
    too_few = np.bincount(classes[typical], minlength=n_classes) < 3
    places = np.flatnonzero(typical | too_few[classes])
    cap = max(_MOST_SAMPLES // n_classes, _LEAST_PER_CLASS)
    places = places[cap_each(classes[places], cap, rng)]
    rows, by_class, classes = rows[places], by_class[places], classes[places]

    X, design = filled_with_means(study.X[rows]), study.design.among(rows)
    genes = _compared_genes(X, predictor.models, is_panel=is_panel)
    values, genes = densified(X[:, genes]).astype(np.float32), setup.values.fitted[genes]
    covariates = np.empty((len(rows), 0)) if design.covariates is None else design.covariates
    samples = Samples(values, by_class, covariates, depths_of(values))
    folds = assign_folds(classes, design.donors, 5, rng)
    held_out = np.empty((len(rows), 2))
    for out in (folds == fold for fold in np.unique(folds)):
        centroids = Centroids.of(genes, samples.take(~out), classes[~out])
        held_out[out] = distances_of(samples.take(out), centroids)
    return TrainingSummary(
        sizes / sizes.sum(),
        Centroids.of(genes, samples, classes),
        Novelty.of(samples, held_out, are_cells=study.assay.are_cells),
        study.assay.are_cells,
        error,
    )


def _compared_genes(X: Matrix, models: list[LinearModel], *, is_panel: bool) -> ndarray:
    """Those that the scores lean on most, and then the most variable."""
    weights = np.zeros(X.shape[1])
    for model in models:
        sizes = np.abs(model.coef * model.spreads)
        weights[model.genes] += sizes / (sizes.sum() or 1.0)
    heavy = np.argsort(-weights, kind="stable")[: max(np.count_nonzero(weights), 1)]
    if is_panel:
        return np.sort(heavy)
    variances = sums_of_squares(X) - X.sum(axis=0) ** 2 / X.shape[0]
    variances[heavy[: _MOST_GENES // 4]] = np.inf
    return np.sort(np.argsort(-variances, kind="stable")[:_MOST_GENES])
