import pytest

from srdgene.reading import read

TX = ["ENST00000000001", "ENST00000000002", "ENST00000000003"]
GENES = ["ENSG90000000001", "ENSG90000000001", "ENSG90000000002"]
SYMBOLS = ["Abc", "Abc", "Xyz"]
PLACE = "1\tx\t{}\t1\t9\t.\t+\t.\t"
TOOLS = {
    "salmon": ("Name\tLength\tEffectiveLength\tTPM\tNumReads", "{t}\t9\t8.5\t1.5\t{n}"),
    "kallisto": ("target_id\tlength\teff_length\test_counts\ttpm", "{t}|more|\t9\t8\t{n}\t1.5"),
    "RSEM": ("transcript_id\tgene_id\teffective_length\texpected_count", "{t}\tG\t8\t{n}"),
    "merged": ("tx\ta", "{t}\t{n}"),
}
MAPS = {
    "gtf": PLACE.format("exon") + 'gene_id "{g}"; transcript_id "{t}"; gene_name "{s}";\n',
    "gff3": PLACE.format("mRNA") + "ID=transcript:{t};Parent=gene:{g}\n"
    + PLACE.format("exon") + "Parent=transcript:{t}\n"
    + PLACE.format("gene") + "ID=gene:{g};Name={s}\n",
    "two columns": "{t}\t{g}\n",
    "genes first": "{g},{t}.4\n",
}  # fmt: skip


@pytest.fixture
def quantify(tmp_path):
    def run(tool="salmon", row=None, counts=(10, 200, 4.5), n_mapped=3):
        header, line = TOOLS[tool]
        lines = [line.format(t=f"{t}.4", n=n) for t, n in zip(TX, counts, strict=True)]
        (tmp_path / "a.tsv").write_text("\n".join([header, *lines, ""]))
        if row is None:
            return read(tmp_path / "a.tsv")
        rows = [row.format(t=t, g=g, s=s) for t, g, s in zip(TX, GENES, SYMBOLS, strict=True)]
        (tmp_path / "map").write_text("".join(rows[:n_mapped]))
        return read(tmp_path / "a.tsv", annotation=tmp_path / "map")

    return run


@pytest.mark.parametrize("kind", MAPS)
@pytest.mark.parametrize("tool", TOOLS)
def test_summed_to_genes(tool, kind, quantify):
    adata = quantify(tool, MAPS[kind])
    assert adata.to_df().loc["a"].to_dict() == {GENES[0]: 210, GENES[2]: 4.5}
    assert not kind.startswith("g") or kind == "genes first" or adata.var["symbol"].iloc[1] == "Xyz"


def test_map_to_genes_of_any_name(quantify):
    assert quantify(row="{t}\t{s}\n").to_df().loc["a"].to_dict() == {"Abc": 210, "Xyz": 4.5}


def test_transcripts_without_a_gene_stay(quantify):
    adata = quantify(row=MAPS["gtf"], n_mapped=2)
    assert list(adata.var_names) == [GENES[0], f"{TX[2]}.4"]
    assert "1 transcripts have no gene" in adata.uns["srdgene_read"]["warnings"][0]


@pytest.mark.parametrize("tool", TOOLS)
def test_without_a_map_a_note_says_what_they_are(tool, quantify):
    assert "are transcripts" in "".join(quantify(tool).uns["srdgene_read"]["notes"])


def test_logged_values_are_named_and_not_added(quantify):
    adata = quantify("merged", MAPS["gtf"], counts=(3.5, 7.5, 1))
    assert adata.var["symbol"].tolist() == SYMBOLS
