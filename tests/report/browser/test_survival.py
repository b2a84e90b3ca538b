import re

import numpy as np

import srdgene as sg
from srdgene.charts import survival
from srdgene.charts.chart import Label, Line
from srdgene.charts.choice import Result
from srdgene.charts.expression import read_expression


def test_any_genes_curves_are_those_that_python_draws(patients, quick_select, open_report):
    adata = quick_select(patients(n_samples=101), time="time", event="event", model=False)
    last = sg.get.genes(adata)["gene"].iloc[-1]
    result = Result(adata, "srdgene")
    chart = survival.gene(result, read_expression(result), last)
    page = open_report(adata)
    page.fill("#search", last)
    page.locator("#gene-table tbody button").first.click()
    texts = page.locator("#gene-view svg text").all_text_contents()
    at_risk = [mark.text for mark in chart.marks if isinstance(mark, Label)]
    start = texts.index("Still at risk")
    assert texts[start : start + len(at_risk)] == at_risk
    assert "Hazard ratio (95% interval)" in page.inner_text("#gene-evidence")

    def heights(colour):
        path = page.locator(f"#gene-view path[stroke='{colour}']").first.get_attribute("d")
        return np.array(re.findall(r" ([\d.]+)", path), float)

    curves = [mark for mark in chart.marks if isinstance(mark, Line) and mark.name]
    falls = [heights(curve.colour)[-1] - heights(curve.colour)[0] for curve in curves]
    expected = [1 - curve.y[-1] for curve in curves]
    np.testing.assert_allclose(falls[0] / falls[1], expected[0] / expected[1], rtol=0.01)
