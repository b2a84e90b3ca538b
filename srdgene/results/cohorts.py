"""What is stored of a run on several cohorts: each one's error, and each gene's effect in each."""

from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray
from scipy.special import chdtrc, stdtrit

from srdgene.differential.units import Units
from srdgene.study.responses.response import Response
from srdgene.study.setup import Setup
from srdgene.values.cohorts import AlignedSource
from srdgene.values.layout import filled_with_means, sums_of_squares


def cohort_tables(setup: Setup, genes: pd.DataFrame, errors: pd.DataFrame | None) -> dict[str, Any]:
    """Nothing, for a run without cohorts. `genes` is the gene table; `errors` are by code."""
    source = setup.values.source
    if not isinstance(source, AlignedSource):
        return {}
    names = [cohort.name for cohort in source.cohorts]
    codes = source.codes[setup.outcome.rows]
    cohorts = pd.DataFrame({"cohort": names, "n_samples": np.bincount(codes)})
    return {
        "cohorts": cohorts if errors is None else cohorts.join(errors),
        "cohort_genes": _effects(setup, codes[setup.values.pool], names, genes),
    }


def _effects(setup: Setup, cohorts: ndarray, names: list[str], genes: pd.DataFrame) -> pd.DataFrame:
    """A row for each contrast, fitted gene and cohort, in the order of the gene table."""
    study, fitted = setup.study, setup.values.fitted
    units = Units.of(study)
    firsts, tables = units.members.argmax(axis=1), []
    for contrast, (_, ranked) in enumerate(genes.groupby("group", observed=True, sort=False)):
        signs = study.outcome.signs(contrast)[firsts]
        inside = signs != 0
        if isinstance(study.outcome, Response):  # as signs have, its residuals get an SD of 1
            signs = study.outcome.of_units(units.members, cohorts[firsts]).residuals()
            signs = (signs - signs.mean()) / signs.std()
        members = (inside & (cohorts[firsts] == code) for code in range(len(names)))
        by_cohort = [_hedges(units, signs, np.flatnonzero(own)) for own in members]
        effects, variances, half_widths = np.stack(by_cohort, axis=-1)  # genes x cohorts
        known, weights = ~np.isnan(effects), np.nan_to_num(1 / variances)
        common = np.nansum(effects * weights, axis=1) / np.maximum(weights.sum(axis=1), 1e-300)
        scatter = np.nansum(weights * (effects - common[:, None]) ** 2, axis=1)
        n_known = known.sum(axis=1)
        agree = (n_known > 1) & (np.abs(np.nansum(np.sign(effects), axis=1)) == n_known)
        differ = np.where(n_known > 1, chdtrc(np.maximum(n_known - 1, 1), scatter), np.nan)
        ranked = ranked[ranked["position"].isin(fitted)]
        at = np.searchsorted(fitted, ranked["position"])
        table = ranked[["group", "gene", "symbol"]].iloc[np.repeat(np.arange(len(at)), len(names))]
        tables.append(
            table.assign(
                cohort=pd.Categorical.from_codes(np.tile(np.arange(len(names)), len(at)), names),
                effect=effects[at].ravel(),
                low=(effects - half_widths)[at].ravel(),
                high=(effects + half_widths)[at].ravel(),
                agree=np.repeat(agree[at], len(names)),
                p_heterogeneity=np.repeat(differ[at], len(names)),
            )
        )
    return pd.concat(tables, ignore_index=True)


def _hedges(units: Units, signs: ndarray, rows: ndarray) -> ndarray:
    """By gene: the sides' difference in SDs, its variance, and half its 95% interval.

    In SDs, platforms can be compared, and no alignment changes it. Covariates are regressed out.
    """
    up, down = int((signs[rows] > 0).sum()), int((signs[rows] < 0).sum())
    if min(up, down) < 2:
        return np.full((3, units.values.shape[1]), np.nan)
    X = filled_with_means(units.values[rows])
    left, singular, _ = np.linalg.svd(
        np.column_stack([np.ones(len(rows)), units.covariates[rows]]), full_matrices=False
    )
    basis = left[:, singular > 1e-9 * singular[0]]
    side = (signs[rows] - basis @ (signs[rows] @ basis)) / 2
    information, n_free = max(side @ side, 1e-12), max(len(rows) - basis.shape[1] - 1, 2)
    difference, total = X.T @ side / information, sums_of_squares(X)
    noise = total - ((X.T @ basis) ** 2).sum(axis=1) - difference**2 * information
    spread = np.sqrt(np.where(noise > 1e-12 * total, noise, np.nan) / n_free)
    effect = difference / spread * (1 - 3 / (4 * n_free - 1))
    variance = 1 / information + effect**2 / (2 * len(rows))
    return np.array([effect, variance, stdtrit(n_free, 0.975) * np.sqrt(variance)])
