"""Tell the user where hazards are plainly not proportional."""

from dataclasses import replace

import numpy as np
from numpy import ndarray

from srdgene.annotation import gene_table, symbols_or_ids
from srdgene.differential.genes import GeneTest
from srdgene.differential.units import Units
from srdgene.messages import Notes, listed
from srdgene.study.responses.curves import drift_of_hazard
from srdgene.study.responses.survival import Survival
from srdgene.study.setup import Setup
from srdgene.values.layout import densified, filled_with_means

_PLAINLY = 0.01  # a p-value; for the genes, of all that are checked together
_MOST_CHECKED = 20


def tell_of_drifting_genes(setup: Setup, survival: Survival, test: GeneTest, notes: Notes) -> None:
    study = setup.study
    genes = np.argsort(test.p_value, kind="stable")[:_MOST_CHECKED]
    genes = genes[test.q_value[genes] <= setup.options.fdr]
    if not len(genes):
        return
    units = Units.of(replace(study, X=study.X[:, genes], reads=None))
    own, values = (
        survival.of_units(units.members, units.pairs),
        densified(filled_with_means(units.values)),
    )
    scores = values / values.std(axis=0) * test.effect[genes]
    p_values = np.array([drift_of_hazard(own, column)[1] for column in scores.T])
    if (drifting := p_values < _PLAINLY / len(genes)).any():
        var = setup.values.source.var
        names = symbols_or_ids(gene_table(var)[0].assign(gene=var.index)).iloc[
            setup.values.fitted[genes[drifting]]
        ]
        notes.warn(
            f"The hazards are not proportional for {listed(names)}, of the {len(genes)} leading "
            "genes: their effect changes with time, and their hazard ratios are averages."
        )


def tell_of_drifting_score(survival: Survival, scores: ndarray, notes: Notes) -> float:
    """Returns the p-value."""
    drift, p_value = drift_of_hazard(survival, scores)
    if p_value < _PLAINLY:
        better, worse = ("late", "early") if drift > 0 else ("early", "late")
        notes.warn(
            f"The hazards are not proportional (p = {p_value:.1g}): the risk score tells {better} "
            f"events better than {worse} ones, so its hazard ratio is an average over time."
        )
    return p_value
