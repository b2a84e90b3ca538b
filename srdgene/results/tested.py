"""Test the genes of a run, and tell the user what bears on the q-values."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from anndata import AnnData
from numpy import ndarray

from srdgene.fitting.plan import Plan
from srdgene.messages import Notes, listed, option
from srdgene.selection.engine import Selection
from srdgene.solver.design import Matrix
from srdgene.study.setup import Setup
from srdgene.study.study import Study
from srdgene.testing.clusters import are_clusters
from srdgene.testing.effects import Effects, effects_of
from srdgene.testing.genes import GeneTest, gene_tests
from srdgene.testing.reads import read_depths, summed_reads
from srdgene.values.logarithm import logarithm_of
from srdgene.values.prepare import sample_rows
from srdgene.values.unscaled import from_raw, units_per_sd

_MOST_NAMED = 1000


@dataclass(frozen=True)
class Tested:
    """Each list has an entry for each contrast, over the fitted genes."""

    tests: list[GeneTest]
    effects: list[Effects]
    fdr: float
    are_clusters: bool
    method: str
    sparse_counts: Matrix | None  # the values, if their zeros mean that a gene was not detected
    sized_on_raw: bool


def run_tests(
    adata: AnnData, setup: Setup, plan: Plan, selection: Selection, fdr: float, n_threads: int
) -> Tested:
    design, values, study = setup
    sample = sample_rows(values.source, design.classes.rows)
    logarithm = logarithm_of(sample, values.transform, adata.uns.get("log1p"))
    reads, clusters = summed_reads(setup, logarithm), are_clusters(adata, setup)
    scores = None if design.options.trust_labels else selection.predictor.scores.mean(axis=0)
    depths = read_depths(setup, logarithm)
    tests = gene_tests(
        study,
        scores,
        plan.n_permutations,
        reads=reads,
        depths=depths,
        are_clusters=clusters,
        n_threads=n_threads,
    )
    sized = tests
    if logarithm.form == "scaled" and (raw := from_raw(adata, values, design.classes.rows)):
        (X, logarithm), per_sd = raw, units_per_sd(raw[0], study.X)
        study = replace(study, X=X)
        sized = [
            replace(t, effect=t.effect * per_sd, half_width=t.half_width * per_sd) for t in tests
        ]
    effects = [effects_of(study, test, logarithm, of_reads=reads is not None) for test in sized]
    counts = study.X if logarithm.is_shallow else None
    method = "a moderated t-test with a mean–variance trend"
    if reads is not None:
        method = "a negative binomial quasi-likelihood test of each sample's summed reads"
    elif depths is not None:
        method += " and weights for depth"
    return Tested(tests, effects, fdr, clusters, method, counts, sized is not tests)


def wrong_by_tests(study: Study, tests: list[GeneTest]) -> ndarray:
    """By sample of the pool: the highest chance, in any test, that it is on the other side."""
    agreements = [np.where(t.sides != 0, t.sides * study.signs(c), 1) for c, t in enumerate(tests)]
    return np.clip((1 - np.min(agreements, axis=0)) / 2, 0, 1)


def labels_in_doubt(setup: Setup, tested: Tested) -> dict[str, Any]:
    """The samples that some test took to be on the other side, and what that changed."""
    values = setup.values
    rows = setup.design.classes.rows[values.pool[wrong_by_tests(setup.study, tested.tests) > 0.5]]
    now = np.array([test.q_value <= tested.fdr for test in tested.tests])
    as_given = np.array([test.q_value_given_labels <= tested.fdr for test in tested.tests])
    return {
        "n_labels": len(rows),
        "samples": values.source.samples[rows[:_MOST_NAMED]].astype(str).tolist(),
        "n_selected_given_labels": int(as_given.sum()),
        "n_gained": int((now & ~as_given).sum()),
        "n_lost": int((as_given & ~now).sum()),
    }


def tell_of_tests(tested: Tested, doubt: Mapping[str, Any], notes: Notes) -> None:
    tests = [test for test in tested.tests if test.has_q_values]
    if tests and (n_rare := len(tests[0].q_value) - max(test.n_tested for test in tests)):
        notes.note(f"Genes too rarely detected to test, which get a q-value of 1: {n_rare:,}.")
    if tested.sized_on_raw:
        notes.note("The values are scaled, so fold changes and means were taken from .raw.")
    if doubt["n_labels"]:
        notes.warn(
            f"The genes plainly contradict {doubt['n_labels']:,} of the labels "
            f"({listed(doubt['samples'], 4)}), and the test allowed for that. Against the labels "
            f"as given, the list gains {doubt['n_gained']:,} and loses "
            f"{doubt['n_lost']:,}. {option('trust_labels', True)} turns this off."
        )
    if tests and tested.are_clusters:
        notes.warn(
            "The classes appear to be clusters of these same values, and clusters differ even in "
            "pure noise. A gene is selected only if it differs more than noise could make it. That "
            "is no false discovery rate: it does not show that the clusters are distinct kinds."
        )
    elif (widest := max((test.inflation for test in tests), default=1.0)) > 1.05:
        notes.note(
            f"Permuted labels gave z-scores up to {widest:.2f} times as large as theory has it, "
            "and the p-values allow for that."
        )
