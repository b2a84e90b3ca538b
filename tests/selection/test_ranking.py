import numpy as np
import pytest

import srdgene as sg
from srdgene.selection.ranking import nogueira_stability


def test_nogueiras_index_on_the_worked_example():
    # The sets {1,2}, {1,2}, {1,3}, {1,2,4} among five genes.
    assert nogueira_stability(np.array([4, 3, 1, 1, 0]) / 4, 4) == pytest.approx(13 / 33)


def test_a_class_leads_with_genes_that_are_higher_in_it_than_in_its_neighbour(quick_select):
    adata = sg.datasets.simulate(n_samples=200, n_genes=100, n_relevant=0)
    labels = adata.obs["label"] = np.repeat(["CD4", "CD8", "B", "NK"], 50)
    adata.X[labels == "CD4", :3] += 1.5  # its own
    adata.X[labels == "CD4", 3:8] += 3  # its neighbour has even more of these
    adata.X[labels == "CD8", 3:8] += 4
    adata.X[labels != "CD4", 8:13] += 4  # and it lacks these
    genes = sg.get.genes(quick_select(adata), "CD4")
    assert set(genes["gene"][:3]) == {"gene1", "gene2", "gene3"}
    assert genes["selected"][:13].all()
