import gzip

import pytest

from srdgene.errors import InputError
from srdgene.reading import read

GENES = ["G1", "G2", "G3"]
TALLIES = "__no_feature\t9\n__ambiguous\t0\n"
# The header, and a row of gene g with count n.
TOOLS = {
    "HTSeq": ("", "{g}\t{n}\n", TALLIES),
    "RSEM": (
        "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n",
        "{g}\tt1,t2\t900.00\t800.00\t{n}.00\t1.50\t2.50\n",
        "",
    ),
    "salmon": ("Name\tLength\tEffectiveLength\tTPM\tNumReads\n", "{g}\t9\t8.5\t1.5\t{n}.000\n", ""),
    "kallisto": ("target_id\tlength\teff_length\test_counts\ttpm\n", "{g}\t9\t8\t{n}\t1.5\n", ""),
    "STAR": ("N_unmapped\t5\t5\t5\nN_noFeature\t7\t8\t9\n", "{g}\t{n}\t0\t1\n", ""),
}


def output(tool, counts):
    head, row, tail = TOOLS[tool]
    return head + "".join(row.format(g=gene, n=n) for gene, n in counts.items()) + tail


@pytest.mark.parametrize("tool", TOOLS)
def test_a_file_per_sample(tool, save):
    first = save(output(tool, {"G1": 1, "G2": 2, "G3": 3}), "a.counts.txt")
    second = gzip.compress(output(tool, {"G3": 6, "G1": 4, "G2": 5}).encode())
    adata = read([first, save(second, "b.genes.results.gz")], save("id,label\nb,y\na,x\n"))
    assert adata.to_df().to_dict("split") == {
        "index": ["a", "b"],
        "columns": GENES,
        "data": [[1, 2, 3], [4, 5, 6]],
    }
    assert adata.obs["label"].tolist() == ["x", "y"]
    assert adata.uns["srdgene_read"]["format"] == tool
    assert adata.uns["srdgene_read"]["values"] == "counts"


@pytest.mark.parametrize(("tool", "name"), [("salmon", "quant.sf"), ("HTSeq", "counts.txt")])
def test_files_of_one_name_are_named_for_their_folders(tool, name, tmp_path):
    for sample in "ab":
        (tmp_path / sample).mkdir()
        (tmp_path / sample / name).write_text(output(tool, {"G1": 1, "G2": 2}))
    assert list(read(tmp_path / "*" / name).obs_names) == ["a", "b"]


@pytest.mark.parametrize(
    "text",
    [
        "feature\tcount\nG1\t1\nG2\t2\n" + TALLIES,
        "My title\n\nG1\t1\t\nG2\t2\t\n__no_feature\t9\t\n",
        "G1\tTP53\t1\nG2\tMYC\t2\n__no_feature\t\t9\n",
    ],
)
def test_htseq_tallies_are_not_genes(text, save, notes):
    adata = read(save(text, "a.txt"))
    assert adata.to_df().to_dict() == {"G1": {"a": 1}, "G2": {"a": 2}}
    assert "'__no_feature'" in notes(adata)


@pytest.mark.parametrize(
    "text",
    [
        "transcript_id\tgene_id\teffective_length\texpected_count\nT1\tG1\t9\t5\nT2\tG1\t8\t7\n",
        "EXPECTED COUNT,effective_length,transcript_id\n5,9,T1\n7,8,T2\n",
    ],
)
def test_rsem_columns_are_found_by_name(text, save):
    assert read(save(text, "a.txt")).to_df().T.to_dict() == {"a": {"T1": 5, "T2": 7}}


def test_star_counts_from_the_gdc(save):
    text = (
        "# gene-model: GENCODE v36\n"
        "gene_id\tgene_name\tgene_type\tunstranded\tstranded_first\ttpm_unstranded\n"
        "N_unmapped\t\t\t9\t9\t\nG1\tTP53\tcoding\t5\t2\t1.5\nG2\tMYC\tcoding\t7\t3\t2.5\n"
    )
    adata = read(save(text))
    assert adata.X.tolist() == [[5, 7]]
    assert adata.var.to_dict("list") == {"gene_name": ["TP53", "MYC"]}


def test_files_with_other_genes_or_given_twice(save):
    whole, short = save("G1\t1\nG2\t2\nG3\t3\n", "a.txt"), save("G1\t1\nG2\t2\n", "b.txt")
    with pytest.raises(InputError, match="'G3' are in only one"):
        read([whole, short])
    with pytest.raises(InputError, match="more than once"):
        read([whole, whole])


def test_featurecounts(save):
    text = (
        '# Program:featureCounts v2; Command:"featureCounts" "-a"\n'
        "Geneid\tChr\tStart\tEnd\tStrand\tLength\tx/a.bam\tx/b.bam\n"
        "7157\t17;17\t1;5\t3;9\t+;+\t8\t10\t20\n4609\t8\t1\t3\t-\t3\t30\t40\n"
    )
    adata = read(save(text))
    assert adata.X.tolist() == [[10, 30], [20, 40]]
    assert list(adata.var_names) == ["7157", "4609"]
    assert adata.uns["srdgene_read"]["values"] == "counts"


@pytest.mark.parametrize(("kind", "values"), [("counts", "counts"), ("tpm", "unknown")])
def test_merged_salmon(kind, values, save):
    text = "gene_id\tgene_name\ta\tb\nG1\tTP53\t0\t8.5\nG2\tMYC\t3\t4\n"
    adata = read(save(text, f"salmon.merged.gene_{kind}.tsv"))
    assert adata.X.tolist() == [[0, 3], [8.5, 4]]
    assert adata.uns["srdgene_read"]["values"] == values


def test_cbioportal(save):
    adata = read(save("Hugo_Symbol\tEntrez_Gene_Id\ta\tb\tc\td\te\nTP53\t7157\t1\t2\t3\t4\t5\n"))
    assert adata.X.ravel().tolist() == [1, 2, 3, 4, 5]
    assert adata.var["Entrez_Gene_Id"].tolist() == ["7157"]


@pytest.mark.parametrize(
    "layout", ["{}/salmon/quant.sf", "{}/star/gene_counts.txt", "out/{}/run1/x/counts.txt"]
)
def test_the_part_of_the_path_that_differs_names_the_sample(layout, tmp_path):
    paths = [tmp_path / layout.format(sample) for sample in ("a", "b")]
    for path in paths:
        path.parent.mkdir(parents=True)
        path.write_text(output("salmon", {"G1": 1, "G2": 2}))
    assert list(read(paths).obs_names) == ["a", "b"]
    if layout.endswith(".sf"):
        assert list(read(tmp_path / "*").obs_names) == ["a", "b"]


def test_sheet_that_names_the_folders(tmp_path, save):
    for folder, name in (("7f-a", "x1.tsv"), ("3c-b", "y2.tsv")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / name).write_text(output("STAR", {"G1": 1}))
    adata = read(tmp_path / "*" / "*.tsv", save("File ID\tlabel\n7f-a\tx\n3c-b\ty\n"))
    assert adata.obs["label"].to_dict() == {"x1": "x", "y2": "y"}
