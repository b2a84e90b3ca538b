"""The gene test's part of a result, and what bears on its q-values."""

from dataclasses import dataclass, replace

import numpy as np
from anndata import AnnData
from numpy import ndarray

from srdgene.differential.clusters import are_clusters
from srdgene.differential.effects import effects_of, shares_detected
from srdgene.differential.gene_list import among_listed, looks_picked
from srdgene.differential.genes import GeneTest, gene_tests
from srdgene.differential.labels.model import LabelModel
from srdgene.fitting.plan import permutations_for
from srdgene.messages import Notes, option
from srdgene.results.hazards import tell_of_drifting_genes
from srdgene.results.section import Column, Section
from srdgene.study.modelled import can_hold_out_donors, modelled_classes, with_splits_within_donors
from srdgene.study.options import Options
from srdgene.study.responses.survival import Survival
from srdgene.study.setup import Setup
from srdgene.study.study import Study
from srdgene.values.unscaled import from_raw, units_per_sd


@dataclass(frozen=True)
class Tested:
    tests: list[GeneTest]  # one for each contrast, over the fitted genes of the user's list
    of_all_genes: list[GeneTest]
    labels: LabelModel
    fdr: float
    n_permutations: int
    are_clusters: bool


def label_model(setup: Setup, *, are_clusters: bool) -> LabelModel:
    """Clusters agree with the values by design, and a number has no labels."""
    if are_clusters or setup.options.has_response:
        return LabelModel(setup.study, [])
    study = (setup if can_hold_out_donors(setup) else with_splits_within_donors(setup)).study
    return LabelModel.fit(study, modelled_classes(setup))


def run_tests(adata: AnnData, setup: Setup, notes: Notes, n_threads: int = 1) -> Tested:
    """All genes are tested, so that a list of them changes no p-value. The result is the list's."""
    study, clusters = setup.study, are_clusters(adata, setup, notes)
    labels = label_model(setup, are_clusters=clusters)
    n_permutations = permutations_for(study, setup.options.n_permutations)
    tests = of_all_genes = gene_tests(
        study,
        labels,
        n_permutations,
        are_clusters=clusters,
        centred=study.settings.is_screen and setup.values.is_sized_by_totals,
        n_threads=n_threads,
    )
    if setup.listed is not None:
        listed = setup.listed[setup.values.fitted]
        is_picked = _is_picked(tests, listed, setup.options, notes)
        tests = [among_listed(test, listed, over_all_genes=is_picked) for test in tests]
    return Tested(tests, of_all_genes, labels, float(setup.options.fdr), n_permutations, clusters)


def _is_picked(tests: list[GeneTest], listed: ndarray, options: Options, notes: Notes) -> bool:
    if options.genes_from != "auto":
        return options.genes_from == "here"
    is_picked = looks_picked(tests, listed, options.fdr)
    if is_picked:
        decision = f"Q-values allow for all {len(listed):,} measured genes."
        reason = "The listed ones lead all others, as if these labels had picked them."
    else:
        decision = "Q-values are among the listed genes."
        reason = "Nothing shows that these labels picked them."
    change = option("genes_from", "elsewhere" if is_picked else "here")
    notes.decide("Gene list", decision, reason, change)
    return is_picked


def tested_section(adata: AnnData, setup: Setup, tested: Tested, notes: Notes) -> Section:
    _tell_of_tests(setup, tested, notes)
    if isinstance(setup.study.outcome, Survival):
        tell_of_drifting_genes(setup, setup.study.outcome, tested.tests[0], notes)
    selected = np.array([test.q_value <= tested.fdr for test in tested.tests])
    by_contrast = [
        {
            "has_q_values": test.has_q_values,
            "n_selected": int(own.sum()),
            "n_up": int((own & (test.effect > 0)).sum()),
            "n_selected_given_labels": int((test.q_value_given_labels <= tested.fdr).sum()),
            "n_tested": int(test.tested.sum()),
            "null_inflation": test.inflation,
        }
        for test, own in zip(tested.tests, selected, strict=True)
    ]
    columns = _gene_columns(*_on_their_own_scale(adata, setup, notes), tested)
    return Section(
        summary={
            "n_selected": int(selected.sum()),
            "n_distinct_selected": int(selected.any(axis=0).sum()),
            "gene_test": _method(setup.study),
            "classes_are_clusters": tested.are_clusters,
            "permuted": setup.design.permuted,
        },
        parameters={"n_permutations": tested.n_permutations, "fdr": tested.fdr},
        summary_by_group=dict(zip(setup.outcome.groups, by_contrast, strict=True)),
        columns_by_group=dict(zip(setup.outcome.groups, columns, strict=True)),
    )


def _method(study: Study) -> str:
    if isinstance(study.outcome, Survival):
        return "the likelihood ratio of a Cox model, with Efron's rule for tied times"
    if study.reads is not None:
        return "a negative binomial quasi-likelihood test of each sample's summed reads"
    weights = "" if study.depths is None else " and weights for depth"
    return f"a moderated t-test with a mean–variance trend{weights}"


def _on_their_own_scale(
    adata: AnnData, setup: Setup, notes: Notes
) -> tuple[Study, ndarray | float]:
    """The study with the values of `.raw` if its own are z-scores, and their size of one SD."""
    study = setup.study
    raw = from_raw(adata, setup.values, setup.outcome.rows) if study.assay.is_scaled else None
    if raw is None:
        return study, 1.0
    notes.note("The values are scaled, so fold changes and means were taken from .raw.")
    X, assay = raw
    return replace(study, X=X, assay=assay), units_per_sd(X, study.X)


def _gene_columns(study: Study, unit: ndarray | float, tested: Tested) -> list[dict[str, Column]]:
    by_contrast = []
    for test in tested.tests:
        effects, untested = effects_of(study, test.given, unit), 1 if test.has_q_values else np.nan
        unchanged = np.nan if isinstance(study.outcome, Survival) else 0
        columns = {
            "direction": Column(np.sign(test.effect).astype(int), 0),
            "q_value": Column(test.q_value, untested),
            "selected": Column(test.q_value <= tested.fdr, False),
            "log2_fold_change": Column(effects.change, unchanged),
            "log2_fold_change_low": Column(effects.change - effects.half_width, unchanged),
            "log2_fold_change_high": Column(effects.change + effects.half_width, unchanged),
            "p_value": Column(test.p_value, untested),
            "mean_in": Column(effects.means[0], np.nan),
            "mean_out": Column(effects.means[1], np.nan),
            "q_value_given_labels": Column(test.q_value_given_labels, untested),
            "statistic": Column(test.statistic, 0),
        }
        if study.assay.is_shallow:
            inside, outside = shares_detected(study, test.given.sides)
            columns |= {"pct_in": Column(inside, 0), "pct_out": Column(outside, 0)}
        if isinstance(study.outcome, Survival):
            for end, side in (("", 0), ("_low", -1), ("_high", 1)):
                logs = np.where(test.tested, test.effect + side * test.given.half_width, np.nan)
                columns[f"hazard_ratio{end}"] = Column(np.exp(logs.clip(-50, 50)), np.nan)
        if test.corrected is not None:
            corrected = effects_of(study, test.corrected, unit).change
            columns["log2_fold_change_corrected"] = Column(corrected, np.nan)
        by_contrast.append(columns)
    return by_contrast


def _tell_of_tests(setup: Setup, tested: Tested, notes: Notes) -> None:
    tests = [test for test in tested.tests if test.has_q_values]
    if tests and (n_rare := len(tests[0].q_value) - max(int(test.tested.sum()) for test in tests)):
        notes.note(f"Genes too rarely detected to test, which get a q-value of 1: {n_rare:,}.")
    if tests and tested.are_clusters and setup.options.has_response:
        notes.warn(
            f"'{setup.options.column}' appears to be made from these same values, and genes follow "
            "such a score even in pure noise. A gene is selected only if it does so more than "
            "noise could. That is no false discovery rate."
        )
    elif tests and tested.are_clusters:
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
