"""Bring a shifted cohort to the model's scale, though its labels are unknown.

Each gene gets the mean and SD that training would show at the cohort's class shares, as cohorts do
in training. The shares are read from the aligned scores, and the two steps take turns.
"""

from dataclasses import replace

import numpy as np
from numpy import ndarray
from scipy.special import logsumexp

from srdgene.matrix import Matrix
from srdgene.prediction.newdata.centroids import Centroids, Samples, known_means
from srdgene.prediction.newdata.clusters import NO_CLASS, Clusters
from srdgene.prediction.newdata.novelty import distances_of
from srdgene.prediction.newdata.scorer import Scorer
from srdgene.values.alignment import GeneMoments, between_classes, match_moments

_FEWEST_SAMPLES, _MOST_ROUNDS = 15, 10
_DECISIVE = np.log(20)
_MOST_SAMPLES = 150  # more would prove only that one cloud is not quite normal
# On another platform known classes fit less evenly in their genes, and their scores draw together.
_MORE_ROOM = (2.0, np.inf)
_LEAST_AGREEMENT = 0.8  # true classes give about 0.9 or more


def align_at_shown_shares(given: Scorer, values: Matrix, covariates: ndarray) -> Scorer | None:
    """None, unless the cohort shows which classes it holds."""
    training, unaligned = given.model.training, given.samples(values, covariates)
    if len(np.unique(unaligned.by_class, axis=0)) < _FEWEST_SAMPLES:
        return None
    if training.are_cells:
        clusters = Clusters(unaligned, training.centroids)
        fit = clusters.classes != NO_CLASS
        shares = np.bincount(clusters.classes[fit], minlength=len(training.shares)) / fit.sum()
        scorer, known = _settled(given, values[fit], covariates[fit], shares)
        scorer = replace(scorer, in_new_cluster=lambda *b: clusters.are_new(given.samples(*b)))
    else:
        shares = shares_of(_settled(given, values, covariates, training.shares)[1])
        # Too large a share of a rare class bears itself out, so it is approached from below too.
        commonest = np.arange(len(shares)) == shares.argmax()
        scorer, known = _settled(given, values, covariates, (shares + commonest) / 2)
    are_classes = _agreement(known, training.centroids) >= _LEAST_AGREEMENT
    return scorer if are_classes and _form_groups(known) else None


def _settled(
    given: Scorer, values: Matrix, covariates: ndarray, shares: ndarray
) -> tuple[Scorer, Samples]:
    """Align until the calls bear out the shares. Novel samples are left out, and not returned."""
    usable = np.ones(len(covariates), bool)
    for _ in range(_MOST_ROUNDS):
        scorer = align_at(shares, given, values[usable], covariates[usable])
        samples = scorer.samples(values, covariates)
        usable = ~scorer.model.training.is_novel(samples)
        assumed, shares = shares, shares_of(samples.take(usable))
        if np.allclose(shares, assumed, atol=0.002):
            break
    return scorer, samples.take(usable)


def shares_of(samples: Samples) -> ndarray:
    return np.eye(samples.by_class.shape[1])[samples.called].mean(axis=0)


def _form_groups(samples: Samples) -> bool:
    """Whether the scores' main axis shows the classes, rather than one cloud that was cut up."""
    from scipy.stats import norm  # slow to import

    centred = samples.by_class - samples.by_class.mean(axis=0)
    along = centred @ np.linalg.svd(centred, full_matrices=False)[2][0]
    _, groups, sizes = np.unique(samples.called, return_inverse=True, return_counts=True)
    means = np.bincount(groups, along) / sizes
    in_groups = norm.logpdf(along[:, None], means, np.std(along - means[groups]) + 1e-9)
    leads = logsumexp(in_groups, axis=1, b=sizes / len(along))
    leads -= norm.logpdf(along, 0, along.std() + 1e-9)
    return bool(leads.mean() * min(len(along), _MOST_SAMPLES) > _DECISIVE)


def _agreement(samples: Samples, centroids: Centroids) -> float:
    """The R² with which the groups' genes differ as their classes' do; low for two batches."""
    called, sizes = np.unique(samples.called, return_counts=True)
    z, shares = centroids.z_scores(samples), (sizes / sizes.sum())[:, None]
    misses = np.array([known_means(z[samples.called == c], axis=0) for c in called])
    missed = between_classes(misses, shares)[1]
    expected = between_classes(centroids.means[called] / centroids.spreads, shares)[1]
    # Most genes show only the noise of the two sets of means, so it must not count.
    luck = (len(called) - 1) * (1 / len(z) + 1 / centroids.n_samples)
    weights = np.maximum(expected - 2 * luck, 0) * ~np.isnan(z).all(axis=0)
    return 1 - (weights @ (missed - luck) + 1e-12) / (weights @ expected + 1e-12)


def align_at(shares: ndarray, scorer: Scorer, values: Matrix, covariates: ndarray) -> Scorer:
    """Take the cohort to hold the classes in these `shares`."""
    model, centroids = scorer.model, scorer.model.training.centroids
    means, variances = np.zeros((2, len(model.gene_ids)))
    for score in model.scores:  # for its lighter genes, which have no centroids
        means[score.genes], variances[score.genes] = score.means, score.spreads**2
    mixed, between = between_classes(centroids.means, shares[:, None])
    adjusted = centroids.covariate_effects(covariates)
    means[centroids.genes] = mixed + adjusted.mean(axis=0)
    variances[centroids.genes] = centroids.spreads**2 + between + adjusted.var(axis=0)

    genes = np.union1d(centroids.genes, model.used_genes)
    shown = scorer.genes(values, genes)
    own_means = known_means(shown, axis=0)
    squares = known_means((shown - own_means.astype(np.float32)) ** 2, axis=0)
    found = GeneMoments(own_means, squares, (~np.isnan(shown)).sum(axis=0))
    wanted = GeneMoments(means[genes], variances[genes], np.full(len(genes), centroids.n_samples))
    alignment = match_moments(found, wanted)
    gains, offsets = scorer.gains.copy(), scorer.offsets.copy()
    gains[genes] *= alignment.gains
    offsets[genes] = alignment.gains * offsets[genes] + alignment.offsets
    scorer = replace(scorer, gains=gains, offsets=offsets)
    novelty, samples = model.training.novelty, scorer.samples(values, covariates)
    level = distances_of(samples, centroids) - np.outer(samples.depths, novelty.slopes)
    model = model.with_novelty(means=np.median(level, axis=0), spreads=novelty.spreads * _MORE_ROOM)
    return replace(scorer, model=model)
