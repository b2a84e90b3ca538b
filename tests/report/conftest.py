import numpy as np
import pytest

import srdgene as sg

SCRIPT = "<script>window.ran=1</script>"


@pytest.fixture(scope="package")
def awkward(marked_counts):
    """A result with a panel and one wrong label, whose names look like markup and formulas."""
    adata = marked_counts(["<b>T/NK</b>", "β 細胞", "=B"])
    adata.var_names = [SCRIPT, "=1+1", "<r>x</r>", "1-Mar", "007", *adata.var_names[5:]]
    adata.var["accession"] = ["", "NM_000518.5", "", '"><img src=x>', "ENSG00000000003.2"] + [
        ""
    ] * 55
    adata.obs_names = [f"{SCRIPT}sample", *adata.obs_names[1:]]
    adata.obs.iloc[0, 0] = "=B"
    sg.tl.select(adata, n_repeats=2, n_folds=3, n_permutations=20)
    sg.tl.panel(adata, 3)
    return adata


@pytest.fixture(scope="package")
def by_cell_type(make_cells, quick_select):
    """The treatment raises genes 10 to 14 in T/NK cells alone."""
    adata, treated = make_cells(n_cells=60), make_cells(n_cells=60, effect=3.0)
    responds = (adata.obs["label"] == "T/NK").to_numpy()[:, None]
    adata.X = adata.X.multiply(~responds).tocsr() + treated.X.multiply(responds).tocsr()
    return quick_select(adata, "condition", within="label", donor="donor", n_folds=3)


@pytest.fixture(scope="package")
def three_cohorts(quick_select):
    """Gene 1 goes the other way in the third cohort, and gene 40 never varies."""
    adata = sg.datasets.simulate(n_samples=120, n_genes=40)
    adata.obs["site"] = np.repeat(["<i>Oslo</i>", "Lund.json", "a rather long name " * 3], 40)
    adata.X[80:, 0] *= -1
    adata.X += np.repeat([5.0, 8.0, 0.0], 40)[:, None]
    adata.X[:, -1] = 1
    return quick_select(adata, cohort="site", n_folds=3)


@pytest.fixture(scope="package")
def folder(awkward, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    sg.report.write_folder(awkward, folder, excel=True)
    return folder
