"""Where the data do not say whether a column holds donors, test the genes both ways."""

from dataclasses import replace
from typing import Any

import numpy as np
from anndata import AnnData
from numpy import ndarray

from srdgene.annotation import feature_noun
from srdgene.differential.clusters import are_clusters
from srdgene.errors import InputError
from srdgene.messages import Notes, option
from srdgene.results.labels import genes_in_words
from srdgene.results.tested import run_tests
from srdgene.study.options import Options
from srdgene.study.setup import Setup, set_up

_MUCH_THE_SAME = 0.8  # of the genes on either list, those on both
_STRAYS = 2  # genes that even noise selects in one run of ten


def settled_set_up(adata: AnnData, options: Options, mask_var: Any, notes: Notes) -> Setup:
    """The careful reading if both give much the same genes. Else only the user can say."""
    setup = set_up(adata, options, mask_var, notes)
    if not setup.donor_is_unclear:
        return setup
    column, noun = setup.options.donor, feature_noun(setup.values.source.var)
    independent = set_up(adata, replace(options, donor=None), mask_var, Notes(shown=False))
    if options.has_response and are_clusters(adata, setup, Notes(shown=False)):
        reason = f"The values of '{column}' may be stages, and no error rate rests on it."
        notes.decide("Donors", "All samples count as independent.", reason, option("donor", column))
        return independent
    careful, other = _selected(adata, setup), _selected(adata, independent)
    if len(careful & other) + _STRAYS < _MUCH_THE_SAME * len(careful | other):
        raise InputError(
            f"The samples that share a '{column}' may not be independent, and the data cannot "
            "tell. It decides the result, so please run one of these:\n"
            f"  {option('donor', column)}  if each '{column}' is one patient, animal or run: "
            f"{genes_in_words(len(careful), noun)}\n"
            f"  {option('donor', None)}  if it is a kind, such as a subtype or a cluster, of "
            f"unrelated samples: {genes_in_words(len(other), noun)}"
        )
    return setup


def _selected(adata: AnnData, setup: Setup) -> set[Any]:
    """With the labels as given, which is quick."""
    study = replace(setup.study, settings=replace(setup.study.settings, wrong_labels=0.0))
    tested = run_tests(adata, replace(setup, study=study), Notes(shown=False))
    passed: ndarray = np.any([test.q_value <= tested.fdr for test in tested.tests], axis=0)
    return set(setup.on_listed_genes.values.fitted[passed])
