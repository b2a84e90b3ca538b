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
def folder(awkward, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    sg.report.write_folder(awkward, folder, excel=True)
    return folder
