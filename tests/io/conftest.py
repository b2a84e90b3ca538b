import numpy as np
import pandas as pd
import pytest

from srdgene.reading import read


@pytest.fixture(autouse=True)
def no_network(monkeypatch, tmp_path):
    """Any download that a test did not set up fails before it opens a connection."""
    monkeypatch.setenv("SRDGENE_GEO_URL", "unreachable://geo")
    monkeypatch.setenv("SRDGENE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("srdgene.io.download._PAUSES", (0, 0))


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text or bytes to a file of a given name in a new folder."""

    def write(content, name="table.csv"):
        path = tmp_path_factory.mktemp("file") / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def notes():
    return lambda adata: "\n".join(adata.uns["srdgene_read"]["notes"])


@pytest.fixture(scope="session")
def matrix():
    """Genes by samples, with ids that careless readers change."""
    genes = ["TP53", "NA", "7SK", "1007_s_at", "=1+1", "<b>x</b>", "β-actin"]
    values = np.random.default_rng(0).normal(500, 900, (len(genes), 5)).round(2)
    return pd.DataFrame(values, index=genes, columns=["001", "1", "T3", "N-4", "N5"])


@pytest.fixture(scope="session")
def sheet(matrix):
    columns = {
        "sample": matrix.columns,
        "label": ["tumeur é", "tumeur é", "tumeur é", "normal", "normal"],
        "patient": ["001", "1", "2", "001", "1"],
        "age": [45.5, 50, 61.25, 70, 33],
    }
    return pd.DataFrame(columns).iloc[::-1]


@pytest.fixture(scope="session")
def check(matrix, sheet):
    """Read a matrix and a sheet, and compare them with the two frames above."""

    def compare(path, samples, expected=matrix, **options):
        adata = read(path, samples, **options)
        assert list(adata.obs_names) == list(expected.columns)
        assert list(adata.var_names) == list(expected.index)
        np.testing.assert_allclose(adata.X, expected.T, rtol=1e-14)
        for column, values in sheet.set_index("sample").loc[expected.columns].items():
            assert list(adata.obs[column]) == list(values)
        return adata

    return compare
