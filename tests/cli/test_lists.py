import json

import pandas as pd
import pytest
from typer.testing import CliRunner

import srdgene as sg
from srdgene.cli import app
from srdgene.cli._lists import conditions, gene_list


@pytest.mark.parametrize(
    "text",
    [
        "A\nNA\n",
        "\ufeffGene\r\nA\r\n\r\nNA",
        "# mine\nsymbol;why\nA;x\nNA;y",
        "A, NA",
        '"x"\n"A"\n"NA"',
    ],
)
def test_a_file_of_genes_as_people_save_it(tmp_path, text):
    (tmp_path / "genes").write_bytes(text.encode())
    assert gene_list(str(tmp_path / "genes")) == gene_list("A, NA") == ["A", "NA"]


def test_a_missing_file_is_no_gene_and_a_condition_needs_values():
    with pytest.raises(sg.InputError, match="does not exist"):
        gene_list("nowhere.txt")
    with pytest.raises(sg.InputError, match="COL=A,B"):
        conditions(["site"])


def test_a_narrower_question_needs_no_cut_file(marked_counts, tmp_path):
    adata = marked_counts(["a", "b", "c", "d"], n_genes=120)
    adata.obs["site"] = ["x"] * 40 + ["y"] * 20 + ["z"] * 20
    adata.write_h5ad(tmp_path / "in.h5ad")
    (tmp_path / "genes.txt").write_text("\n".join(f"G{k}" for k in range(20)))
    options = "--groups a+b --reference c+d --where site=x,z --panel 2 --exclude g1*,absent"
    paths = [tmp_path / "in.h5ad", "--genes", tmp_path / "genes.txt", "--out", tmp_path / "out"]
    done = CliRunner().invoke(app, ["select", *map(str, paths), *options.split(), "--repeats", "1"])
    assert done.exit_code == 0, done.output
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    assert (summary["classes"], summary["n_genes"]) == ({"a+b": 30, "c+d": 30}, 20)
    panel = pd.read_csv(tmp_path / "out" / "panel.tsv", sep="\t")
    assert not panel["gene"].str.startswith("g1").any()
