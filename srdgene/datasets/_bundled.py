"""The studies that come with the package."""

from pathlib import Path

from anndata import AnnData, read_h5ad


def colon() -> AnnData:
    """40 colon tumours and 22 normal tissues x 2,000 genes (Alon et al. 1999, PNAS 96:6745).

    The values are raw intensities. `obs` has `label` and `patient`, and `var["hsa"]` the array's
    ids. Only the 20 genes of the SRD paper's Table 4 have an `accession` and a `gene_name`.
    """
    return _read("colon.h5ad")


def leukemia() -> AnnData:
    """27 lymphoblastic (ALL) and 11 myeloid (AML) acute leukaemias x 3,051 probes.

    The training set of Golub et al. 1999, Science 286:531, from Bioconductor's multtest (LGPL).
    The values are log2 intensities, with each array brought to the same mean. `obs` has `label`.
    `var` has a `gene_name` for every probe, and an `accession` and a `symbol` for most. Where
    today's tables lack the accession, the name is the study's description and the symbol is read
    from it. That gives the accession's gene nine times in ten, where both can be had.

    Examples
    --------
    >>> sg.datasets.leukemia().var.loc["M23197_at", "symbol"]
    'CD33'
    """
    return _read("leukemia.h5ad")


def breast() -> AnnData:
    """198 node-negative breast cancers x 76 probes, of which 51 came to a distant metastasis.

    The TRANSBIG series of Desmedt et al. 2007, Clin Cancer Res 13:3207, from scikit-survival
    (GPL 3). The probes are a signature that was found in other patients, and the values are log2
    intensities. `obs` has `years` and `metastasis`, and `age`, `size` (cm), `grade` and `er`.

    Examples
    --------
    >>> int(sg.datasets.breast().obs["metastasis"].sum())
    51
    """
    return _read("breast.h5ad")


def _read(name: str) -> AnnData:
    in_wheel = Path(__file__).with_name(name)
    return read_h5ad(in_wheel if in_wheel.exists() else in_wheel.parents[2] / "data" / name)
