"""Figures of genes."""

from typing import Any

from anndata import AnnData
from matplotlib.axes import Axes

from srdgene.charts import levels, ranking, survival, values
from srdgene.charts.choice import Result
from srdgene.charts.expression import read_expression
from srdgene.pl._draw import Target, draw


def frequency(
    adata: AnnData,
    group: Any = None,
    *,
    n_genes: int | None = None,
    within: Any = None,
    key: str = "srdgene",
    ax: Target = None,
    show: bool | None = None,
) -> Axes | None:
    """The leading genes, with how often the tuned models chose them and their direction.

    Filled marks are `selected` genes, and a bar is the size of `mean_coef` as a share of the
    largest. `group` keeps one class; `n_genes` is for each class, and by default 25 for one and
    about 40 in all for several.

    Examples
    --------
    >>> sg.pl.frequency(adata, n_genes=15)
    """
    return draw(ranking.frequency(Result(adata, key, within), group, n_genes), ax, show)


def volcano(
    adata: AnnData,
    group: Any = None,
    *,
    n_names: int = 10,
    within: Any = None,
    key: str = "srdgene",
    ax: Target = None,
    show: bool | None = None,
) -> Axes | None:
    """Each gene's log2 fold change against its q-value, with the selected genes in colour.

    Up to `n_names` leading genes are named, where there is room. `group` is by default the first.

    Examples
    --------
    >>> sg.pl.volcano(adata, "AML")
    """
    result = Result(adata, key, within)
    return draw(ranking.volcano(result, result.gene_lists(group)[0], n_names), ax, show)


def gene(
    adata: AnnData,
    gene: str,
    *,
    within: Any = None,
    key: str = "srdgene",
    ax: Target = None,
    show: bool | None = None,
) -> Axes | None:
    """One gene's values by class, as they were transformed for the fit, with mean and SD.

    `gene` is an id, a symbol or an accession; of several probes, the best ranked is drawn. Suspect
    samples are ringed. Of a large study, about 600 evenly spaced samples are drawn. A number is
    cut into bands. For survival, these are the Kaplan-Meier curves of the gene's two halves.

    Examples
    --------
    >>> sg.pl.gene(adata, "CD33")
    """
    result = Result(adata, key, within)
    make = survival.gene if result.is_survival else values.gene
    return draw(make(result, read_expression(result), gene), ax, show)


def heatmap(
    adata: AnnData,
    group: Any = None,
    *,
    n_genes: int | None = None,
    within: Any = None,
    key: str = "srdgene",
    ax: Target = None,
    show: bool | None = None,
) -> Axes | None:
    """The selected genes in each sample, as z-scores of the transformed values.

    Arrows mark suspect samples. `group` keeps one class's genes; `n_genes` is for each class, and
    by default about 40 in all. Of a large study, about 600 evenly spaced samples are drawn.

    Examples
    --------
    >>> sg.pl.heatmap(adata, n_genes=20)
    """
    result = Result(adata, key, within)
    return draw(values.heatmap(result, read_expression(result), group, n_genes), ax, show)


def dotplot(
    adata: AnnData,
    group: Any = None,
    *,
    n_genes: int | None = None,
    within: Any = None,
    key: str = "srdgene",
    ax: Target = None,
    show: bool | None = None,
) -> Axes | None:
    """The selected genes by class: colour is the mean z-score, and area the share that express it.

    Where zero does not mean absent, as on arrays, area is the share above the gene's median.
    `group` and `n_genes` are as for `heatmap`. At most about 5,000 samples are read.

    Examples
    --------
    >>> sg.pl.dotplot(adata, n_genes=5)
    """
    result = Result(adata, key, within)
    return draw(values.dotplot(result, read_expression(result), group, n_genes), ax, show)


def responses(
    adata: AnnData, *, key: str = "srdgene", ax: Target = None, show: bool | None = None
) -> Axes | None:
    """After a run with `within`: how many genes go up and down in each level, the most first.

    More samples find more genes, so each row also gives their number, and the AUC with which the
    level's models tell held-out samples apart.

    Examples
    --------
    >>> sg.pl.responses(adata)
    """
    return draw(levels.responses(Result(adata, key)), ax, show)
