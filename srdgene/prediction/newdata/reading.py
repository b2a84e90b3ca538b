"""Find a model's genes in new data, and make do with those that are there."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.special import ndtr, ndtri

from srdgene.annotation.matching import Match, gene_keys, match_genes
from srdgene.errors import InputError
from srdgene.matrix import Matrix
from srdgene.messages import Notes, listed
from srdgene.prediction.model import Model
from srdgene.prediction.newdata.scorer import Scorer
from srdgene.values.cohorts import Cohort
from srdgene.values.layout import filled_with_means, sums_of_squares
from srdgene.values.scale import choose_transform
from srdgene.values.transform import Transform

_MIN_SHARED_GENES = 0.2  # of those that a sample is normalised over
_LEAST_POWER = 0.5  # of the classes' distance in SDs; at half, an error of 2% is 15%
_LEAST_WEIGHT = 0.05  # of any one score
_BLANK_WEIGHT = 0.3  # of a score; less is each sample's own affair


def find_genes(model: Model, var: pd.DataFrame, sample: Matrix, notes: Notes) -> Match:
    def keys() -> dict[str, list[str]]:
        return model.gene_keys or gene_keys(pd.DataFrame(index=model.gene_ids))

    def spreads() -> ndarray:
        X = filled_with_means(sample)
        return sums_of_squares(X) - X.sum(axis=0) ** 2 / max(X.shape[0], 2)

    match = match_genes(model.gene_ids, keys, var, spreads)
    if not (match.columns[model.used_genes] >= 0).any() and len(model.used_genes):
        raise InputError(
            f"The data lack all of the model's genes, or have them twice. Its ids are like "
            f"{listed(model.gene_ids[:3])}, and theirs like {listed(var.index[:3])}; no symbol, "
            "Ensembl id or Entrez id links them."
        )
    if match.by != "id":
        notes.note(
            f"{(match.columns >= 0).sum():,} of the {len(model.gene_ids):,} genes that the model "
            f"was trained on were matched by {match.by}. Of several probes, the most variable "
            "stood for the gene."
        )
    return match._replace(columns=_with_values(model, match.columns, sample))


def _with_values(model: Model, columns: ndarray, sample: Matrix) -> ndarray:
    """Genes that hold only blanks count as absent, and so do zeros that a join filled in."""
    n, centroids = sample.shape[0], model.training.centroids
    n_blank, n_set = ((mask.sum(axis=0))[columns] for mask in (sample != sample, sample != 0))
    is_blank, is_zero = n_blank == n, n_set == n_blank
    # A mean m with SD s needs a share m² / (m² + s²) of values that are not 0.
    never_zero = n * np.log1p((centroids.means / centroids.spreads) ** 2).min(axis=0) > np.log(1000)
    expected = centroids.genes[never_zero & (columns[centroids.genes] >= 0)]
    are_filled_in = is_zero[expected].sum() > max(len(expected) / 10, 10)
    lost = (is_zero if are_filled_in else is_blank) & (columns >= 0)
    matters = (model.gene_weights @ lost[model.used_genes]).max() > _BLANK_WEIGHT
    return np.where(lost, -1, columns) if matters else columns


def scorers(model: Model, match: Match, sample: Matrix, notes: Notes) -> list[Scorer]:
    """The ways to read `sample` that its scale allows: one, or one for each training cohort."""
    found, refusals, columns = [], [], match.columns
    as_trained = Cohort("", None, model.scale, np.ones(len(columns)), np.zeros(len(columns)))
    for cohort in model.cohorts or [as_trained]:
        try:
            cohort.scale.check(sample)
        except InputError as refusal:
            refusals.append(refusal)
            continue
        transform = _transform(model, cohort.transform or model.transform, columns >= 0)
        found.append(Scorer(model, columns, transform, cohort.gains, cohort.offsets))
    if found:
        return found
    if match.by == "id" and not model.cohorts:
        raise refusals[0]
    own = choose_transform("auto", sample[:, columns[columns >= 0]])
    notes.note(f"These values are of another kind than the training's. {own.description}")
    return [Scorer(model, columns, own, as_trained.gains, as_trained.offsets)]


def _transform(model: Model, transform: Transform, present: ndarray) -> Callable[[Matrix], Matrix]:
    if not _lacks_sizes(model, present) or not transform.normalises:
        return transform.restricted(present)
    if model.sizer is None:
        raise InputError(
            f"The model normalises each sample over {len(present):,} genes, and the data have only "
            f"{present.sum():,} of them. For a targeted assay, pick a panel and use its model."
        )
    return partial(model.sizer.transformed, present=present, transform=transform)


def _lacks_sizes(model: Model, present: ndarray) -> bool:
    return model.needs_most_genes and bool(present.mean() < _MIN_SHARED_GENES)


def without_absent(model: Model, present: ndarray, notes: Notes) -> tuple[Model, list[str]]:
    """The model of the genes of the mask `present`, and the names of the others, heaviest first.

    Each score is scaled up to its old size, and with it the noise that its genes do not share.
    """
    genes = model.used_genes
    lost = model.gene_weights * ~present[genes]
    order = np.argsort(-lost.sum(axis=0), kind="stable")[: int((~present[genes]).sum())]
    names, left = [model.gene_ids[gene] for gene in genes[order]], 1 - lost.sum(axis=1)
    lack = f"The data lack {len(names):,} of the model's genes, or hold no value for them"
    lack += f": {listed(names, 10)}. They carry {1 - left.min():.0%} of its weight"
    pairs = zip(model.scores, np.maximum(left, _LEAST_WEIGHT), strict=True)
    scores = [replace(s, coef=s.coef * present[s.genes] / share) for s, share in pairs]
    before, after = (
        np.array([np.sum((s.coef * s.spreads) ** 2) for s in some])
        for some in (model.scores, scores)
    )
    variances = np.maximum(before, model.training.centroids.score_variance)
    added = np.maximum(after - before, 0) / variances
    power = float(np.mean((1 + added) ** -0.5))
    if power < _LEAST_POWER or left.min() < _LEAST_WEIGHT:
        outcome = f"'{model.classes[left.argmin()]}'" if model.has_classes else "the outcome"
        raise InputError(f"{lack}, and the rest cannot tell {outcome}.")
    causes = [f"{lack}; the others were weighted up."] if names else []
    if model.sizer is not None and _lacks_sizes(model, present):
        power *= model.sizer.power
        causes.append("Each sample's depth or brightness was estimated from the panel's genes.")
    if not causes:
        return model, names
    error = model.training.balanced_error
    least = 0.5 / model.training.centroids.n_samples  # fewer errors would not have shown
    expected = max(ndtr(power * ndtri(np.clip(error, least, 0.5))), error)
    cost = f"a balanced error of about {expected:.1%}, against {error:.1%} with all genes"
    cost = cost if model.has_classes else "larger errors"
    notes.warn(f"{' '.join(causes)} Expect {cost}.")
    return replace(model, scores=scores).with_noise(1 / max(power, 0.1)), names
