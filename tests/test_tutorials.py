"""The notebooks run, and what is stored with them is fit to publish.

To renew the stored outputs, run `jupyter execute --inplace` on copies in an empty folder, since the
notebooks write files beside themselves, and copy them back.
"""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

TUTORIALS = Path(__file__).parents[1] / "tutorials"
# What each notebook's text relies on.
CLAIMS = {
    "1_colon": [
        r"as given, tell tumour from normal",
        r"\n\d +Hsa.8147 +DES",
        r"T36 +tumour +normal",
    ],
    "2_markers": [r"classes have genes that tell them from the rest", r"CD79A \(CD19\+ B\)"],
    "3_two_cohorts": [r"Suspects: +A05 A23 A41 A66\n", r"were aligned", r"balanced error 0\.0"],
    "4_survival": [r"probes are associated with survival", r"not shown to add.*a gain of 0\.0"],
}


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def text_of(notebook):
    return "\n".join(
        output.get("text") or "\n".join(v for k, v in output.data.items() if k.startswith("text/"))
        for output in outputs(notebook)
    )


def check(notebook, name):
    text = text_of(notebook)
    assert [claim for claim in CLAIMS[name] if not re.search(claim, text)] == []
    assert re.search(r"<progress .*Selecting genes: 100%", text)
    assert sum("image/png" in output.get("data", {}) for output in outputs(notebook)) >= 2


@pytest.mark.parametrize("path", sorted(TUTORIALS.glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_tutorial_is_stored_with_its_outputs_and_runs(path, tmp_path, monkeypatch):
    notebook = nbformat.read(path, as_version=4)
    check(notebook, path.stem)
    assert not any(output.get("name") == "stderr" for output in outputs(notebook))
    assert not re.search(r"(?<![\w<])/\w+/\w+|[A-Z]:\\", text_of(notebook)), "a machine's path"

    monkeypatch.delenv("MPLBACKEND", raising=False)  # it would override the inline figures
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    check(notebook, path.stem)
