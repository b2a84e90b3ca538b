"""Real files, against the values that each format's own reader finds in them."""

import numpy as np
import pandas as pd
import pytest

from srdgene.annotation import gene_table
from srdgene.errors import InputError
from srdgene.io import Job, load_sheet, read_annotation
from srdgene.reading import read

BAMS = "/home/mlsi/RNASeq/mapping"
GSE = {("121_at", "GSM475065"): 10.03559303, ("45572_s_at", "GSM475125"): 9.269762039}
EXCEL = {("Itm2a", "A1-P1-DG_S156_L001_R1_001"): 0}
# Samples, genes, and some values by gene and sample.
TABLES = {
    "geo/GSE19161_series_matrix.txt.gz": (61, 658, GSE),
    "geo/GSE19161_family.soft.gz": (61, 658, GSE),
    "geo/GDS507.soft.gz": (
        17,
        22645,
        {("200000_s_at", "GSM11815"): 4254, ("AFFX-TrpnX-M_at", "GSM12448"): 12.7},
    ),
    "gct/Leukemia_hgu95av2.gct": (
        48,
        12564,
        {("AFFX-MurIL2_at", "ALL_1"): -161.8, ("128_at", "AML_24"): 346},
    ),
    "gct/test_v1point2_n5x10.gct": (
        5,
        10,
        {
            ("200814_at", "LJP005_A375_24H_X1_B19:A03"): 11.3819,
            ("203627_at", "LJP005_A375_24H_X1_B19:A07"): 8.1654,
        },
    ),
    "featurecounts/featureCounts.txt": (6, 1378, {("ERCC-00171", f"{BAMS}/UHR_3/UHR_3.bam"): 1558}),
    "htseq/counts*.tsv": (
        2,
        49768,
        {("NIST_ConsensusVector", "counts"): 1859, ("NIST_ConsensusVector", "counts1"): 5},
    ),
    "salmon/salmon.merged.gene_counts.tsv": (
        5,
        125,
        {("YAR070C", "WT_REP2"): 0, ("HRA1", "RAP1_UNINDUCED_REP1"): 8.572},
    ),
    "rsem/ERR188021.genes.results.gz": (
        1,
        58288,
        {("ENSG00000000003.14", "ERR188021"): 0, ("ENSG00000000457.13", "ERR188021"): 1},
    ),
    "cbioportal/data_expression_median.txt": (526, 6, {("ERCC5", "TCGA-E2-A1BD-01"): 1.32325}),
    "tables/pbmc_raw.txt": (
        80,
        230,
        {("MS4A1", "ATGCCAGAACGACT"): 0, ("CD79B", "ATGCCAGAACGACT"): 1},
    ),
    "tables/cervical.txt": (58, 714, {("let-7a", "N1"): 865, ("Candidate-64", "T29"): 0}),
    "tables/pasilla_gene_counts.tsv": (7, 14599, {("FBgn0261575", "treated3"): 4}),
    "excel/data.xlsx": (14, 10, EXCEL),
    "excel/data.xls": (14, 10, EXCEL),
    "gtf/gtex_lung.first30.chr21.csv.gz": (
        30,
        818,
        {("ENSG00000141956.13", "GTEX-111CU-0326-SM-5GZXO"): 871},
    ),
}
# Samples, genes, the sum, and the first gene.
SUMS = {
    "10x/v2_mtx": (12, 343, 12, "DSCAM"),
    "10x/multiple_genomes.h5": (12, 343, 12, "DSCAM"),
    "10x/v3_mtx": (1107, 507, 41549, "CH507-9B2.2"),
    "10x/filtered_feature_bc_matrix.h5": (1107, 507, 41549, "CH507-9B2.2"),
    "loom/L1_DRG_20_example.loom": (20, 20, 1039, "Nnat"),
    "h5ad/v0.5.0/adata.h5ad": (700, 765, -243.681, "HES4"),
    "h5ad/v0.7.8/adata.h5ad": (30, 20, 302, "gene0"),
    "featurecounts/featureCounts.txt": (6, 1378, 729379, "U2"),
    "htseq/counts.tsv": (1, 49768, 695183, "ENSMUSG00000000001"),
    "htseq/counts1.tsv": (1, 49768, 551, "ENSMUSG00000000001"),
}


@pytest.fixture
def formats(shared):
    return shared / "formats"


@pytest.mark.parametrize("name", TABLES)
def test_tables(name, formats):
    *shape, cells = TABLES[name]
    frame = read(formats / name).to_df()
    assert list(frame.shape) == shape
    # The Leukemia file has 48 intensities of -666, and as many of -663; cmapPy calls them missing.
    assert np.isfinite(frame.to_numpy()).all()
    assert {key: frame.loc[key[::-1]] for key in cells} == pytest.approx(cells)


@pytest.mark.parametrize("name", SUMS)
@pytest.mark.parametrize("backed", [False, True])
def test_sums(name, backed, formats):
    n_samples, n_genes, total, first = SUMS[name]
    adata = read(formats / name, backed=backed, genome="hg19_chr21" if "genomes" in name else None)
    assert (adata.shape, adata.var_names[0]) == ((n_samples, n_genes), first)
    assert adata.X[:n_samples].sum() == pytest.approx(total, abs=0.01)


def test_series_and_family_agree(formats):
    series, family = (read(formats / name) for name in list(TABLES)[:2])
    np.testing.assert_array_equal(series.X, family.X)
    pd.testing.assert_frame_equal(series.obs, family.obs)
    assert gene_table(family.var)[0].loc["121_at", "symbol"] == "PAX8"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["geo/GSE52778_series_matrix.txt"], "supplementary files"),
        (["10x/multiple_genomes.h5"], "genome="),
        (["gct/Leukemia_hgu95av2.gct", "gct/C1OE.cls"], "6 labels, but the matrix has 48"),
    ],
)
def test_clear_errors(files, message, formats):
    with pytest.raises(InputError, match=message):
        read(*(formats / name for name in files))


def test_dataset_with_platform(formats):
    adata = read(formats / "geo/GDS507.soft.gz", annotation=formats / "geo/GPL97.annot.gz")
    assert adata.obs["disease state"].value_counts().to_dict() == {"RCC": 9, "normal": 8}
    assert {"001", "1"} <= set(adata.obs["individual"])
    assert adata.var.loc["200000_s_at", ["accession", "symbol"]].tolist() == ["NM_006445", "PRPF8"]


def test_gct_with_cls_and_chip(formats, notes):
    folder = formats / "gct"
    adata = read(folder / "Leukemia_hgu95av2.gct", folder / "Leukemia.cls", *folder.glob("*.chip"))
    assert adata.obs["label"].value_counts().to_dict() == {"ALL": 24, "AML": 24}
    assert adata.n_vars == 12564
    assert adata.var.loc["1000_at", "symbol"] == "MAPK3"
    assert "1,081 genes have several rows" in notes(adata)
    assert load_sheet(folder / "C1OE.cls", Job()).labels == ["C1OE"] * 3 + ["Vector"] * 3


def test_sheets(formats):
    folder = formats / "cbioportal"
    obs = read(folder / "data_expression_median.txt", folder / "data_clinical_samples.txt").obs
    assert obs.loc["TCGA-A2-A04P-01"].tolist() == ["TCGA-A2-A04P", "basal-like"]
    folder = formats / "tables"
    obs = read(folder / "pasilla_gene_counts.tsv", folder / "pasilla_sample_annotation.csv").obs
    assert obs["condition"].tolist() == [name[:-1] for name in obs.index]
    assert obs.loc["untreated4", "exon counts"] == 11653031


@pytest.mark.parametrize(
    ("name", "n_rows", "gene", "symbol"),
    [
        ("geo/GPL97.annot.gz", 22645, "200000_s_at", "PRPF8"),
        ("gct/Human_AFFY_HG_U95_MSigDB_7_0_final.chip", 46694, "1000_at", "MAPK3"),
        ("gene_info/genes_test.txt", 21, "1", "A1BG"),
        ("gtf/gencode.v26.annotation.chr21.gtf.gz", 837, "ENSG00000279493.1", "CH507-9B2.2"),
        ("gtf/Homo_sapiens.GRCh37.75_subset.gtf", 20, "ENSG00000175262", "C1orf127"),
    ],
)
def test_annotation_files(name, n_rows, gene, symbol, formats):
    var = pd.DataFrame(index=[gene])
    table = read_annotation(formats / name, var, Job())
    assert len(table) == n_rows
    assert gene_table(var, table)[0]["symbol"].tolist() == [symbol]


def test_colon(shared):
    adata = read(*(shared / "colon" / n for n in ("expression.csv", "samples.csv", "genes.tsv")))
    expected = pd.read_csv(shared / "colon/genes.tsv", sep="\t")
    assert adata.var["accession"].tolist() == expected["accession"].tolist()
    assert adata.obs["label"].value_counts().to_dict() == {"tumour": 40, "normal": 22}


def test_ensembl_ids_are_named_offline(shared):
    names, _ = gene_table(read(shared / "bulk/hapmap_rnaseq_sex.h5ad").var)
    assert names.loc["ENSG00000129824", "symbol"] == "RPS4Y1"
