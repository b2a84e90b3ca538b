import numpy as np
import pytest

from srdgene.errors import InputError
from srdgene.reading import read

GCT = "#1.2\n2\t3\nName\tDescription\ta\tb\tc\nA\t1\t1\t2\t-666\nB\t2\t4\t\t6\n"


def test_gct_12(save):
    adata = read(save(GCT, "x.gct"))
    np.testing.assert_array_equal(adata.X.T, [[1, 2, -666], [4, np.nan, 6]])
    assert list(adata.var) == ["Description"]


def test_gct_13(save):
    text = "#1.3\n2\t2\t1\t2\nid\tpr\ta\tb\ndose\tna\t10\t-666\ntype\tna\tx\ty\n"
    text += "A\t7\t1\t2\nB\t8\t3\t4\n"
    adata = read(save(text, "x.gct"))
    assert adata.X.T.tolist() == [[1, 2], [3, 4]]
    np.testing.assert_equal(adata.obs.to_dict("list"), {"dose": [10, np.nan], "type": ["x", "y"]})


def test_gct_that_lost_a_row(save):
    with pytest.raises(InputError, match="announces 2 genes and 3 samples"):
        read(save(GCT.rpartition("B")[0], "x.gct"))


@pytest.mark.parametrize("labels", ["0 0 1", "ill ill well", "i\ti\tw", "1 1 2"])
def test_cls(labels, save):
    cls = save(f"3 2 1\n#ill well\n{labels}\n", "x.cls")
    assert read(save(GCT), cls).obs["label"].tolist() == ["ill", "ill", "well"]
    assert read(save(",a,b,c\nx,1,2,3\ny,4,5,6\n"), cls).shape == (3, 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("4 2 1\n# ill well\n0 0 1 1\n", "4 labels, but the matrix has 3"),
        ("3 2 1\n# ill well\n0 1\n", "announces 3 samples"),
        ("3 2 1\n# ill well\n1 1 0\n", "Write the class names"),
        ("#numeric\n#age\n1 2 3\n", "not a CLS file of classes"),
    ],
)
def test_cls_that_does_not_fit(text, message, save):
    with pytest.raises(InputError, match=message):
        read(save(GCT), save(text, "x.cls"))


def test_a_missing_gene_field_is_no_symbol(save):
    text = "#1.3\n2\t1\t1\t0\nid\tsymbol\ta\nA\t-666\t1\nB\tMYC\t3\n"
    assert read(save(text)).var["symbol"].tolist() == ["", "MYC"]
