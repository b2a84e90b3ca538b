"""MaxQuant, DIA-NN and NanoString."""

import numpy as np
import pandas as pd
import pytest

from srdgene.errors import InputError
from srdgene.reading import read

MAXQUANT = """\
Protein IDs|Gene names|Peptide counts (all)|Peptides a|Peptides b|Intensity|Intensity a|\
Intensity b|LFQ intensity a|LFQ intensity b|Reverse|Potential contaminant|id
P04637;K7PPA8|TP53|4;2|4|2|30|10|20|100|200|||0
P01106|MYC|3|3|0|5|5|0|50|0|||1
REV__P1||1|1|1|2|1|1|1|1|+||2
CON__P2||1|1|1|2|1|1|1|1||+|3
""".replace("|", "\t")
RCC = """\
<Header>
FileVersion,1.7
</Header>

<Sample_Attributes>
ID,{name}
Owner,
</Sample_Attributes>

<Lane_Attributes>
ID,1
CartridgeID,run 7
</Lane_Attributes>

<Code_Summary>
CodeClass,Name,Accession,Count
Positive,POS_A(128),ERCC_00117.1,9000
Endogenous,TP53,NM_000546.2,{count}
Housekeeping,ACTB,NM_001101.2,800
Negative,NEG_A(0),ERCC_00096.1,4
</Code_Summary>

<Messages>
</Messages>
"""


@pytest.mark.parametrize(
    ("prefix", "scale"), [(None, 10), ("", 10), ("LFQ intensity ", 10), ("Intensity ", 1)]
)
def test_maxquant(prefix, scale, save, notes):
    sheet = None if prefix is None else save(f"sample,label\n{prefix}b,y\n{prefix}a,x\n")
    adata = read(save(MAXQUANT, "proteinGroups.txt"), sheet)
    np.testing.assert_array_equal(adata.X, scale * np.array([[10, 5], [20, np.nan]]))
    assert adata.var["symbol"].to_dict() == {"P04637;K7PPA8": "TP53", "P01106": "MYC"}
    assert "Left out 2 protein groups" in notes(adata)
    assert sheet is None or adata.obs["label"].tolist() == ["x", "y"]


@pytest.mark.parametrize(
    ("titles", "cells", "ids"),
    [
        ("Protein.Group|Protein.Names|Genes|First.Protein.Description", "P{0}|N|G{0}|x y", "P"),
        ("Protein.Group|Genes|N.Sequences|N.Proteotypic.Sequences", "P{0}|G{0}|7|5", "P"),
        (
            "Protein.Group|Genes|Proteotypic|Precursor.Charge|Precursor.Id",
            "P|G{0}|1|2|AAK{0}",
            "AAK",
        ),
        ("Genes", "G{0}", "G"),
    ],
)
def test_diann_matrices(titles, cells, ids, save):
    lines = [
        f"{titles}|D:\\runs\\a.raw|/runs/b.d",
        cells.format(1) + "|1.5|",
        cells.format(2) + "|3|4",
    ]
    adata = read(save("\n".join([*lines, ""]).replace("|", "\t")))
    np.testing.assert_array_equal(adata.X, [[1.5, 3], [np.nan, 4]])
    assert (list(adata.obs_names), list(adata.var_names)) == (["a", "b"], [f"{ids}1", f"{ids}2"])
    assert adata.var["symbol"].tolist() == ["G1", "G2"]


def test_diann_report(save):
    rows = [("a", "P1", "G1", 5, 0), ("a", "P1", "G1", 5, 0), ("b", "P2", "G2", 7, 0.001)]
    rows += [("b", "P1", "G1", 6, 0), ("a", "P2", "G2", 0, 0.001), ("a", "P3", "G3", 9, 0.2)]
    titles = ["Run", "Protein.Group", "Genes", "PG.MaxLFQ", "Global.PG.Q.Value"]
    adata = read(save(pd.DataFrame(rows, columns=titles).to_csv(sep="\t", index=False)))
    np.testing.assert_array_equal(adata.X, [[5, np.nan], [6, 7]])
    assert adata.var["symbol"].to_dict() == {"P1": "G1", "P2": "G2"}


@pytest.mark.parametrize("ids", [("lane1", "lane2"), ("liver", "lung")])
def test_rcc(ids, save):
    first = save(RCC.format(name="liver", count=5), "lane1.RCC")
    second = save(RCC.format(name="lung", count=7).replace("\n", "\r\n"), "lane2.RCC")
    adata = read([first, second], save(f"id,label\n{ids[1]},y\n{ids[0]},x\n"))
    assert adata.to_df().to_dict("list") == {"TP53": [5, 7], "ACTB": [800, 800]}
    assert adata.obs.loc["lane2"].tolist() == ["lung", "run 7", "y"]
    assert adata.var["accession"].iloc[0] == "NM_000546.2"
    assert adata.uns["srdgene_read"]["values"] == "counts"


def test_rcc_that_is_cut_off_or_pooled(save):
    with pytest.raises(InputError, match="cut off"):
        read(save(RCC.partition("Housekeeping")[0]))
    with pytest.raises(InputError, match="PlexSet"):
        read(save(RCC.replace("Endogenous", "Endogenous1s")))
