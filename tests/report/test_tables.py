from io import StringIO

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from srdgene.report import tables

TEXTS = st.text('ab ,"\t\nβ', max_size=5).map(lambda text: "x" + text)
ROWS = st.lists(
    st.tuples(TEXTS, st.floats().map(lambda x: x + 0.0), st.integers(-9, 10**9), st.booleans())
)


@given(ROWS, st.sampled_from(["\t", ","]))
def test_it_writes_what_pandas_writes(rows, separator):
    table = pd.DataFrame(rows, columns=["a, b", "q", "n", "flag"])
    expected = table.to_csv(sep=separator, index=False, float_format="%.6g", lineterminator="\n")
    assert tables.to_tsv(table, separator) == expected


def test_formulas_stay_text_and_a_long_table_is_whole(monkeypatch):
    monkeypatch.setattr(tables, "_ROWS_AT_ONCE", 2)
    table = pd.DataFrame(
        {"gene": ["=1+1", "-", "-1.5", "@a", "NA"], "q": [1e-300, np.nan, 0, 1, 0.5]}
    )
    read = pd.read_csv(StringIO(tables.to_tsv(table)), sep="\t", dtype=str, keep_default_na=False)
    assert list(read["gene"]) == ["'=1+1", "-", "-1.5", "'@a", "NA"]
    assert list(read["q"]) == ["1e-300", "", "0", "1", "0.5"]
