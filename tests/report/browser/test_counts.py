"""For each kind of run, the page has that run's parts, and the counts of its files.

A new kind is a row of `KINDS`. Each check applies to the runs whose files have what it counts.
"""

import json
import re
from collections.abc import Callable
from io import BytesIO
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import srdgene as sg

ALWAYS = {"genes", "table", "data", "methods"}
OF_MODELS = {"separation", "samples", "tuning"}
OF_RESPONSES = {"prediction", "tuning"}
SETS = {"raised": [0, 1, 2, 10, 11], "lowered": [3, 4, 5, 12, 13], "level": [20, 21, 22, 23, 24]}


class Makers(NamedTuple):
    counts: Callable
    select: Callable
    fixture: Callable


def two_classes(make):
    adata = make.counts(["a", "b"])
    adata.obs.iloc[0, 0] = "b"
    return make.select(adata)


def interaction(make):
    adata = make.counts(["a", "b", "c", "d"])
    adata.obs["drug"] = np.where(adata.obs["label"].isin(["a", "b"]), "drug", "vehicle")
    adata.obs["line"] = np.where(adata.obs["label"].isin(["a", "c"]), "KO", "WT")
    return make.select(adata, "drug", interaction="line", donor=None)


def gene_sets(make):
    path = make.fixture("tmp_path") / "sets.gmt"
    path.write_text("\n".join("\t".join([n, "", *(f"g{g}" for g in s)]) for n, s in SETS.items()))
    return make.select(make.counts(["a", "b"]), gene_sets=path)


def screen(make):
    """Three in ten of each target's cells are controls."""
    adata = make.counts(["KO1", "KO2", "control"], n_each=400, n_genes=200, fold=12)
    adata.X = np.random.default_rng(0).binomial(adata.X.astype(int), 0.015).astype(np.float32)
    adata.X[:, 3:6] += (adata.obs["label"] == "KO2").to_numpy()[:, None]
    adata.X[0:360:3], adata.X[1:360:3] = adata.X[2:360:3], adata.X[362:720:3]
    return make.select(adata, reference="control", wrong_labels=0.8, model=False)


def survival(make, model=True):
    adata = make.fixture("patients")()
    adata = make.select(adata, time="time", event="event", clinical=["age"], model=model)
    if model:
        sg.tl.panel(adata, 8, n_jobs=1)
    return adata


def survival_in_cohorts(make):
    adata = make.fixture("patients")()
    adata.obs["site"] = np.arange(adata.n_obs) % 2
    return make.select(adata, time="time", event="event", cohort="site")


def number(make):
    adata = make.fixture("patients")()
    adata.obs.loc["s3", "level"] = 500
    return make.select(adata, outcome="level")


def grades_within(make):
    adata = make.fixture("patients")()
    adata.obs["grade"] = pd.qcut(adata.obs.pop("level"), 3, ["I", "II", "III"])
    adata.obs["sex"] = np.array(["female", "male"])[np.arange(adata.n_obs) % 2]
    return make.select(adata, outcome="grade", within="sex")


def classes_with_age(make):
    adata = make.counts(["a", "b"])
    adata.obs["age"] = np.random.default_rng(0).normal(60, 8, adata.n_obs)
    return make.select(adata, clinical=["age"])


class Kind(NamedTuple):
    run: Callable
    sections: set  # beside those that are always there
    samples: str = "samples"


KINDS = {
    "two classes": Kind(two_classes, OF_MODELS),
    "many classes": Kind(lambda make: make.select(make.counts(list("abcd"))), OF_MODELS),
    "cells within": Kind(lambda make: make.fixture("by_cell_type"), OF_MODELS, "cells"),
    "small groups": Kind(lambda make: make.select(make.counts(["a", "b"], 3, fold=8)), set()),
    "no model": Kind(lambda make: make.select(make.counts(["a", "b"]), model=False), set()),
    "interaction": Kind(interaction, set()),
    "gene sets": Kind(gene_sets, OF_MODELS | {"sets"}),
    "screen": Kind(screen, set(), "cells"),
    "cohorts": Kind(lambda make: make.fixture("three_cohorts"), OF_MODELS | {"cohorts"}),
    "panel": Kind(lambda make: make.fixture("awkward"), OF_MODELS | {"panel"}),
    "survival": Kind(survival, OF_RESPONSES | {"clinical", "panel"}),
    "survival in cohorts": Kind(survival_in_cohorts, OF_RESPONSES | {"cohorts"}),
    "survival, no model": Kind(lambda make: survival(make, model=False), set()),
    "number": Kind(number, OF_RESPONSES),
    "grades within": Kind(grades_within, OF_RESPONSES),
    "classes, clinical": Kind(classes_with_age, OF_MODELS | {"clinical"}),
}


class Files:
    def __init__(self, folder):
        self.folder = folder
        self.summary = json.loads((folder / "summary.json").read_text("utf-8"))
        self.genes = self.table("genes")
        self.selected = self.genes[self.genes["selected"]]
        self.parted_by = [
            c for c in ("within", "group") if self.genes.get(c, pd.Series()).nunique() > 1
        ]

    def table(self, name):
        """None if the run has no such file. Names lose the apostrophe that guards a formula."""
        path = self.folder / f"{name}.tsv"
        if not path.exists():
            return None
        table = pd.read_csv(path, sep="\t", dtype={"gene": str, "group": str})
        return table.replace("^'=", "=", regex=True)

    def lists(self):
        """The rows of each class or level, by its name on the page."""
        if not self.parted_by:
            return {"": self.genes}
        return {": ".join(name): rows for name, rows in self.genes.groupby(self.parted_by)}


def counts_in(text, pattern):
    found = re.findall(pattern.replace("#", r"(\d[\d,]*)"), text)
    return [int(number.replace(",", "")) for number in np.ravel(found)]


def check_header(page, files, kind):
    summary = files.summary
    samples, header = files.table("samples"), page.inner_text("header p")
    sizes = [len(samples), files.genes["gene"].nunique()]
    assert counts_in(header, f"# {kind.samples} · # genes") == sizes
    if "event" in samples:
        assert counts_in(header, "# events") == [samples["event"].sum()]
    elif "outcome" not in samples:
        assert counts_in(header, "# classes") == [len(summary["classes"])]
    n_selected = files.selected["gene"].nunique()
    assert counts_in(page.inner_text("h1"), "# genes") == [n_selected] != [0]
    title = page.locator("#figure-heatmap svg").text_content()
    n_drawn = page.locator("#figure-heatmap text[data-position]").count()
    assert (counts_in(title, "of # selected") or [n_drawn]) == [n_selected]


def check_lists(page, files, kind):
    """Every column that counts selected genes, wherever it stands, and the volcano plots."""
    lists = files.lists()
    cells = page.locator("td[data-title='Selected genes']").all()
    shown = [
        (cell.locator("xpath=../td[1]").inner_text(), int(cell.inner_text())) for cell in cells
    ]
    expected = [(name, rows["selected"].sum()) for name, rows in lists.items() if name]
    assert sorted(shown) == sorted(expected)
    choices = page.locator("#figure-volcano option").all_text_contents()
    assert len(choices or [""]) == len(lists)
    for choice in choices or [""]:
        if choice:
            page.select_option("#figure-volcano select", label=choice)
        rows = next(rows for name, rows in lists.items() if choice.startswith(name))
        directions = rows["direction"][rows["selected"]]
        legend = page.locator("#figure-volcano svg").text_content()
        assert counts_in(legend, r"not selected \(#\)down \(#\)up \(#\)") == [
            len(rows) - len(directions),
            (directions == "down").sum(),
            (directions == "up").sum(),
        ]


def check_table(page, files, kind):
    assert counts_in(page.inner_text("#status"), "of #") == [len(files.genes)]
    page.fill("#search", "\n".join(files.genes["gene"].unique()))
    titles = " ".join(page.locator("#verdicts b").all_inner_texts())
    assert sum(counts_in(titles, r"Selected[^:]*\(#\):")) == files.selected["gene"].nunique()
    assert sum(counts_in(titles, r"\(#\):")) == files.genes["gene"].nunique()
    page.fill("#search", "")
    page.check("#only-selected")
    assert counts_in(page.inner_text("#status"), "of #") == [len(files.selected)]
    of_summary = files.summary.get("within", files.summary)["contrasts"]
    assert sum(contrast["n_selected"] for contrast in of_summary) == len(files.selected)


def check_samples(page, files, kind):
    if n_suspects := files.summary["n_suspects"]:
        assert counts_in(page.inner_text("#doubts"), f"# {kind.samples[:-1]}s? look") == [
            n_suspects
        ]
    if "samples" in kind.sections:
        assert page.locator("#suspects tbody tr").count() == n_suspects
    if "response" in files.summary:
        return
    if predictor := files.summary.get("predictor"):
        assert f"{predictor['error']:.1%} of new {kind.samples}" in page.inner_text("#error")
        sizes = page.locator(f"#classes td[data-title='{kind.samples.title()}']").all_inner_texts()
        assert sorted(map(int, sizes)) == sorted(files.summary["classes"].values())
    shares = [contrast["share_perturbed"] for contrast in files.summary["contrasts"]]
    assert sorted(page.locator("td[data-title$=perturbed]").all_inner_texts()) == sorted(
        f"{share:.1%}" for share in shares if share is not None
    )


def check_responses(page, files, kind):
    summary, samples = files.summary, files.table("samples")
    if "clinical" in summary:
        parts = (summary["clinical"][part] for part in ("clinical", "genes", "both", "gain"))
        shown = page.locator("#gain td.number").all_inner_texts()
        assert [text.split()[0] for text in shown] == [f"{part['value']:.2f}" for part in parts]
        assert summary["clinical"]["verdict"] in page.inner_text("#verdict")
    if "prediction" not in kind.sections:
        return
    figure = f"{summary[summary['response']['metric']]:.2f}"
    assert f"of {figure} (95%" in page.inner_text("#error")
    assert page.locator("#errors td.number").first.inner_text().startswith(figure)
    assert page.locator("#suspects tbody tr").count() == summary["n_suspects"]
    if "risk_group" in samples:
        for group, colour in {"low": "#0072B2", "middle": "#666666", "high": "#D55E00"}.items():
            at_risk = page.locator(f"#figure-risk_groups text[fill='{colour}'][text-anchor=middle]")
            assert at_risk.first.text_content() == str((samples["risk_group"] == group).sum())


def check_other_files(page, files, kind):
    if (sets := files.table("gene_sets")) is not None:
        expected = [files.summary["n_gene_sets_selected"], len(sets)]
        assert counts_in(page.inner_text("#sets p"), "# of #") == expected
    if (effects := files.table("cohort_genes")) is not None:
        agreeing = set(effects["gene"][effects["agree"]]) & set(files.selected["gene"])
        assert counts_in(
            page.inner_text("#agreement"), "from # cohorts.*Of the # selected genes, # go"
        ) == [
            len(files.table("cohorts")),
            len(files.selected),
            len(agreeing),
        ]
    if (curve := files.table("panel_curve")) is not None:
        last, said = curve.iloc[-1], f"{len(curve)}-gene panel "
        if "error" in last:
            said += f"misclassifies {last['error']:.1%}"
        else:
            said += f"has a concordance of {last['concordance']:.2f}"
        assert said in page.inner_text("#enough") and "enough" in page.inner_text("#enough")
        assert page.locator("#panel-genes tbody tr").count() == len(files.table("panel"))
    assert page.locator("#decisions tbody tr").count() == len(files.summary["decisions"])


@pytest.mark.parametrize("name", KINDS)
def test_the_page_agrees_with_the_files(name, request, open_report, download, tmp_path):
    kind, fixture = KINDS[name], request.getfixturevalue
    adata = kind.run(Makers(fixture("marked_counts"), fixture("quick_select"), fixture))
    sg.report.write_folder(adata, tmp_path / "out")
    page, files = open_report(adata), Files(tmp_path / "out")

    sections = page.locator("main > section").evaluate_all("all => all.map(one => one.id)")
    assert set(sections) == ALWAYS | kind.sections
    assert page.locator("nav a").evaluate_all("all => all.map(a => a.hash.slice(1))") == sections
    assert not re.search("undefined|NaN|null(?! distribution)", page.inner_text("body"))
    sentences = " ".join(page.locator("header, #data").all_inner_texts())
    assert not re.search(r"\s(--[a-z]|[a-z_]+=)", sentences)
    key = pd.read_csv(BytesIO(download(page, "Download the key")), sep="\t").dropna()
    assert set(key["column"]) >= set(files.genes)
    checks = check_header, check_lists, check_table, check_samples, check_responses
    for check in (*checks, check_other_files):
        check(page, files, kind)
