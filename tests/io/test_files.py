"""Write random data in each text format, read it back, and cut it off."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from srdgene.errors import InputError
from srdgene.io import Job, read_annotation
from srdgene.reading import read


@st.composite
def tables(draw):
    """Genes by samples."""
    names = st.from_regex(r"[A-Z0-9][A-Z0-9_.-]{1,5}_at", fullmatch=True)
    genes = draw(st.lists(names, min_size=2, max_size=6, unique=True))
    samples = [f"GSM{i}" for i in range(draw(st.integers(2, 4)))]
    # Sixteenths are exact in binary, and those that are not whole never look like thousands.
    numbers = st.integers(-(10**6), 10**6).map(lambda n: (2 * n + 1) / 16) | st.just(np.nan)
    values = draw(arrays(float, (len(genes), len(samples)), elements=numbers))
    return pd.DataFrame(values, index=pd.Index(genes, name="ID_REF"), columns=samples)


def tsv(frame, **options):
    return frame.to_csv(sep="\t", na_rep="NA", lineterminator="\n", **options)


def gct(frame):
    table = frame.assign(Description="na")[["Description", *frame]]
    return f"#1.2\n{len(frame)}\t{frame.shape[1]}\n{tsv(table)}"


def series(frame):
    return (
        "!Series_title\tx\n" + "\t".join(["!Sample_geo_accession", *frame]) + "\n"
        f"!series_matrix_table_begin\n{tsv(frame)}!series_matrix_table_end\n"
    )


def dataset(frame):
    return f"^DATASET = GDS1\n!dataset_table_begin\n{tsv(frame)}!dataset_table_end\n"


def family(frame):
    text = "^SERIES = GSE1\n" + "".join(f"!Series_sample_id = {name}\n" for name in frame)
    for name, column in frame.items():
        table = tsv(column.rename("VALUE"))
        text += f"^SAMPLE = {name}\n!sample_table_begin\n{table}!sample_table_end\n"
    return text


WRITERS = {
    "table": tsv,
    "transposed": lambda frame: frame.T.to_csv(sep=";", decimal=",", lineterminator="\n"),
    "gct": gct,
    "series": series,
    "dataset": dataset,
    "family": family,
}


def assert_same(adata, frame):
    assert (list(adata.var_names), list(adata.obs_names)) == (list(frame.index), list(frame))
    np.testing.assert_array_equal(adata.X.T, frame)


@pytest.mark.parametrize("kind", WRITERS)
@given(frame=tables())
def test_round_trip(kind, frame, save):
    assert_same(read(save(WRITERS[kind](frame))), frame)


@pytest.mark.parametrize("kind", WRITERS)
@given(frame=tables(), share=st.floats(0, 1, exclude_max=True))
def test_cut_off(kind, frame, share, save, notes):
    text = WRITERS[kind](frame)
    packed = gzip.compress(text.encode())
    with pytest.raises(InputError):
        read(save(packed[: int(share * len(packed))]))
    kept = text[: int(share * len(text))]
    try:
        adata = read(save(kept))
    except InputError:
        return
    if kind in ("series", "dataset", "family"):
        assert_same(adata, frame)
    elif kept.endswith("\n"):  # a shorter table that is whole
        assert kind != "gct"
        assert_same(adata, frame.iloc[: adata.n_vars, : adata.n_obs])
    else:
        assert "no final line end" in notes(adata)


@given(labels=st.lists(st.sampled_from(["ill", "well"]), min_size=2, max_size=8), data=st.data())
def test_cls_round_trip_and_cut_off(labels, data, save):
    names = list(dict.fromkeys(labels))
    codes = " ".join(str(names.index(label)) for label in labels)
    text = f"{len(labels)} {len(names)} 1\n# {' '.join(names)}\n{codes}"
    frame = pd.DataFrame(np.ones((len(labels), 9))).add_prefix("g").add_prefix("s", axis=0)
    assert read(frame, save(text, "x.cls")).obs["label"].tolist() == labels
    with pytest.raises(InputError):
        read(frame, save(text[: data.draw(st.integers(0, len(text) - 1))], "x.cls"))


@given(frame=tables(), share=st.floats(0, 1))
def test_gtf_round_trip_and_cut_off(frame, share, save):
    record = '1\tsource\texon\t1\t9\t.\t+\t.\tgene_id "{0}"; gene_name "S{0}";\n'
    text = "#!build x\n" + "".join(2 * record.format(gene) for gene in frame.index)
    whole = read_annotation(save(text), frame, Job())
    assert whole["symbol"].tolist() == [f"S{gene}" for gene in frame.index]
    try:
        part = read_annotation(save(text[: int(share * len(text))]), frame, Job())
    except InputError:
        return
    if "symbol" in part:
        assert all(row.symbol in ("", f"S{row.gene_id}") for row in part.itertuples())


@given(text=st.text('ab1 ,;\t\n"#.!^', max_size=40), role=st.sampled_from([0, 1, 2]))
def test_any_text_is_read_or_refused(text, role, save):
    files = [save("gene,a,b\na,1,2\nb,3,4\n"), None, None]
    files[role] = save(text)
    try:
        assert read(*files).X.size
    except InputError as error:
        assert str(error)
