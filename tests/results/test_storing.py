import anndata
import pandas as pd
import pytest

import srdgene as sg


@pytest.mark.filterwarnings("ignore:The .future.infer_string. option")  # always on in pandas 3
def test_anndata_writes_a_result_made_with_inferred_strings(tmp_path):
    adata = sg.datasets.simulate(n_samples=30, n_genes=30)
    with pd.option_context("future.infer_string", True):
        sg.tl.select(adata, "label", n_repeats=1, n_folds=3, n_permutations=0, n_jobs=1)
        sg.tl.panel(adata, 2, n_jobs=1)
        adata.write_h5ad(tmp_path / "a.h5ad")
    again = anndata.read_h5ad(tmp_path / "a.h5ad")
    assert sg.get.genes(again)["gene"].tolist() == sg.get.genes(adata)["gene"].tolist()
