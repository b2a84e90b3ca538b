import io
import json
from pathlib import Path

import anndata
import pandas as pd
import pytest
from typer.testing import CliRunner

import srdgene as sg
from srdgene.cli import app
from srdgene.io import write_h5ad

QUICK = ["--repeats", 1, "--folds", 3, "--permutations", 20, "--jobs", 1]


def run(*arguments, status=0):
    result = CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def table(source):
    return pd.read_csv(source, sep="\t", keep_default_na=False)


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    adata = sg.datasets.simulate(scenario=2, n_samples=40, n_genes=30)
    write_h5ad(adata, Path("my study.h5ad"))
    return adata


def test_select_writes_a_new_folder_each_time_and_prints_the_table(study, quick_select):
    before = Path("my study.h5ad").read_bytes()
    result = run("select", "my study.h5ad", *QUICK)
    folder = Path("srdgene_my_study")
    assert {path.name for path in folder.iterdir()} == {
        "genes.tsv", "samples.tsv", "summary.json", "model.json", "report.html"
    }  # fmt: skip
    assert result.stdout == (folder / "genes.tsv").read_text()
    assert "column 'label'" in result.stderr
    expected = quick_select(study, n_folds=3)
    assert table(folder / "genes.tsv")["gene"].tolist() == sg.get.genes(expected)["gene"].tolist()
    assert (
        json.loads((folder / "summary.json").read_text())["error"]
        == sg.get.summary(expected)["error"]
    )
    assert not run("select", "my study.h5ad", *QUICK, "--quiet").stderr
    assert Path("srdgene_my_study_2/genes.tsv").read_bytes() == (folder / "genes.tsv").read_bytes()
    assert Path("my study.h5ad").read_bytes() == before


def test_force_replaces_only_srdgenes_own_files():
    select = ["select", "my study.h5ad", *QUICK, "--out", "out"]
    run(*select, "--panel", 3, "--include", "gene30", "--annotated", "copy.h5ad")
    assert table("out/panel.tsv")["gene"][0] == "gene30"
    assert len(sg.get.panel(anndata.read_h5ad("copy.h5ad"))) == 3
    Path("out/notes.txt").write_text("mine")
    assert "--force" in run(*select, status=2).stderr
    run(*select, "--force")
    assert Path("out/notes.txt").read_text() == "mine"
    assert not Path("out/panel.tsv").exists()


def test_an_input_is_never_replaced(study):
    study.obs[["label"]].to_csv("samples.tsv", sep="\t")
    for arguments in (
        ["select", "my study.h5ad", "--samples", "samples.tsv", "--out", "."],
        ["select", "my study.h5ad", "--annotated", "my study.h5ad"],
        ["convert", "my study.h5ad", "--out", "my study.h5ad"],
        ["predict", "model.json", "my study.h5ad", "--out", "my study.h5ad"],
    ):
        assert "never replaced" in run(*arguments, "--force", status=2).stderr


def test_from_a_table_and_a_sheet_to_predictions(study):
    study.to_df().T.to_csv("values.csv")
    study.obs[["label"]].iloc[::-1].to_csv("sheet.csv")
    run("convert", "values.csv", "--samples", "sheet.csv", "--out", "converted.h5ad")
    run("select", "converted.h5ad", *QUICK, "--out", "out")
    printed = table(io.StringIO(run("predict", "out/model.json", "values.csv").stdout))
    assert (printed["predicted"].to_numpy() == study.obs["label"].to_numpy()).mean() > 0.8
    run("predict", "out", "my study.h5ad", "--out", "predicted.csv")
    pd.testing.assert_frame_equal(pd.read_csv("predicted.csv"), printed)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["select", "absent.h5ad"], "absent.h5ad"),
        (["select", "my study.h5ad", "--groupby", "lable"], "label: case (20), control (20)"),
        (["select", "my study.h5ad", "--groups", "case,[red]x"], "no class '[red]x'"),
        (["select", "my study.h5ad", "--panel", 0], "panel"),
        (["select", "my study.h5ad", "--panel", 3, "--include", "nobody"], "'nobody'"),
        (["select", "my study.h5ad", "--include", "gene1"], "--panel"),
        (["select", "my study.h5ad", "--out", "my study.h5ad"], "not a writable folder"),
        (["predict", "my study.h5ad", "my study.h5ad"], "cannot be read as a model"),
        (["convert", "my study.h5ad", "--out", "x.csv"], ".h5ad"),
    ],
)
def test_bad_input_exits_with_2_a_message_and_no_output(arguments, message):
    result = run(*arguments, status=2)
    assert message in result.stderr
    assert not result.stdout
    assert [path.name for path in Path().iterdir()] == ["my study.h5ad"]


CHIP = "gct/Human_AFFY_HG_U95_MSigDB_7_0_final.chip"


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ("geo/GDS507.soft.gz --annotation geo/GPL97.annot.gz", ["--groupby", "disease state"]),
        (f"gct/Leukemia_hgu95av2.gct --samples gct/Leukemia.cls --annotation {CHIP}", []),
    ],
)
def test_public_downloads_run_to_a_named_gene_table(shared, files, options):
    paths = [name if name.startswith("--") else shared / "formats" / name for name in files.split()]
    genes = table(io.StringIO(run("select", *paths, *options, *QUICK).stdout))
    assert (genes["symbol"][:20] != "").sum() >= 10
    assert genes["selected"][:5].all()


def test_every_colon_gene_gets_its_accession(shared):
    colon = shared / "colon"
    run("convert", colon / "expression.csv", "--samples", colon / "samples.csv", "--out", "c.h5ad")
    result = run(
        "select", "c.h5ad", "--annotation", colon / "genes.tsv", "--preset", "paper", *QUICK
    )
    genes, known = table(io.StringIO(result.stdout)), table(colon / "genes.tsv").set_index("gene")
    assert len(genes) == 1224
    assert genes["accession"].tolist() == known["accession"][genes["gene"]].tolist()


@pytest.mark.filterwarnings("ignore:.*zarr", "ignore:Consolidated metadata")
@pytest.mark.parametrize(
    ("name", "layout"),
    [("c.h5ad", "csr"), ("c.h5ad", "csc"), ("c.zarr", "csr"), ("c.zarr", "dense")],
)
def test_a_large_file_is_read_in_blocks_to_the_same_table(make_cells, monkeypatch, name, layout):
    cells = make_cells(n_cells=12)
    write_h5ad(cells, Path("small.h5ad"))
    expected = run("select", "small.h5ad", *QUICK).stdout
    cells.X = cells.X.toarray() if layout == "dense" else cells.X.asformat(layout)
    cells.write_zarr(name) if name.endswith("zarr") else write_h5ad(cells, Path(name))
    monkeypatch.setattr("srdgene.io.formats.stores._AUTO_BACKED_BYTES", 0)
    monkeypatch.setattr("srdgene.io.formats.stores._BLOCK_CELLS", 10_000)
    for constant in ("_SPARSE_CELLS", "_DENSE_CELLS"):
        monkeypatch.setattr(f"srdgene.values.source.{constant}", 1000)
    assert run("select", name, *QUICK, "--annotated", "copy.h5ad").stdout == expected
    pd.testing.assert_frame_equal(anndata.read_h5ad("copy.h5ad").to_df(), cells.to_df())


@pytest.mark.parametrize(
    "outcome",
    [[], ["--outcome", "level"], ["--time", "time", "--event", "event", "--clinical", "age"]],
)
def test_a_dask_scheduler_gives_the_table_of_threads(outcome, patients):
    distributed = pytest.importorskip("distributed")
    if outcome:
        write_h5ad(patients(), Path("my study.h5ad"))
    select = ["select", "my study.h5ad", *QUICK, *outcome]
    options = {"n_workers": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(processes=False, protocol="tcp", **options) as cluster:
        on_dask = run(*select, "--scheduler", cluster.scheduler_address).stdout
        assert cluster.scheduler.n_tasks > 5
    assert on_dask == run(*select).stdout


def test_columns_named_on_the_command_line_are_not_genes(study):
    frame = study.to_df().assign(gene97=[1, 2] * 20, gene98=range(40), gene99=[0, 0, 1, 1] * 10)
    frame.to_csv("wide.csv")
    named = ["--groupby", "gene99", "--covariate", "gene98", "--where", "gene97=1"]
    genes = table(io.StringIO(run("select", "wide.csv", *named, *QUICK).stdout))
    assert set(genes["gene"]) == set(study.var_names)


def test_survival_from_a_table_to_its_validation(patients):
    for name, seed in (("old", 0), ("new", 1)):
        adata = patients(seed, 200)
        outcome = adata.obs[["time", "age"]].assign(status=1 + adata.obs["event"])
        outcome.join(adata.to_df()).to_csv(f"{name}.csv")
    given = ["--time", "time", "--event", "status"]
    assert "--event status=2" in run("select", "old.csv", *given, status=2).stderr
    given[-1] = "status=2"
    printed = run("select", "old.csv", *given, "--clinical", "age", "--horizon", 20, *QUICK)
    assert "The genes add to 'age'" in printed.stderr
    genes = table("srdgene_old/genes.tsv")
    assert len(genes) == 60 and (genes["hazard_ratio"].head(5) > 1).all()
    checked = run("predict", "srdgene_old", "new.csv", *given, "--out", "risk.tsv")
    assert "by a time of 20 held" in checked.stderr and Path("risk_validation.html").exists()
    assert set(table("risk.tsv")["risk_group"]) == {"low", "middle", "high"}


def test_grades_are_predicted_by_their_names(patients):
    adata = patients()
    adata.obs["grade"] = pd.qcut(adata.obs.pop("level"), 3, ["low", "mid", "high"]).astype(str)
    write_h5ad(adata, Path("graded.h5ad"))
    run("select", "graded.h5ad", "--outcome", "grade", "--order", "low,mid,high", *QUICK)
    run("predict", "srdgene_graded", "graded.h5ad", "--outcome", "grade", "--out", "found.tsv")
    assert (table("found.tsv")["predicted"].to_numpy() == adata.obs["grade"]).mean() > 0.65
