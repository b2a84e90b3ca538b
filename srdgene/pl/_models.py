"""Figures of the models: their tuning, and how they do on held-out samples."""

from typing import Any

from anndata import AnnData
from matplotlib.axes import Axes

from srdgene.charts import numbers, separation, tuning
from srdgene.charts import panel as of_panel
from srdgene.charts import survival as of_survival
from srdgene.charts.choice import Result
from srdgene.pl._draw import Target, draw


def roc(
    adata: AnnData,
    group: Any = None,
    *,
    key: str = "srdgene",
    ax: Target = None,
    show: bool | None = None,
) -> Axes | None:
    """The ROC curve of the saved predictor for each contrast, or for that of `group`.

    It is drawn from each sample's out-of-fold score averaged over the repeats, so its area may
    differ a little from the summary's, which is the mean of the repeats' areas.

    Examples
    --------
    >>> sg.pl.roc(adata)
    """
    return draw(separation.roc(Result(adata, key), group), ax, show)


def confusion(
    adata: AnnData, *, key: str = "srdgene", ax: Target = None, show: bool | None = None
) -> Axes | None:
    """Labels against the saved predictor's out-of-fold classes.

    Colour is the share of the row. Up to 15 classes, the cells give the number of samples.

    Examples
    --------
    >>> sg.pl.confusion(adata)
    """
    return draw(separation.confusion(Result(adata, key)), ax, show)


def margins(
    adata: AnnData,
    *,
    n_names: int = 10,
    key: str = "srdgene",
    ax: Target = None,
    show: bool | None = None,
) -> Axes | None:
    """Each sample's out-of-fold margin under the saved predictor, from worst to best.

    Below zero, a sample looks like another class. Suspects are ringed, and the worst `n_names`
    named. Of a large study, 600 evenly spaced ranks are drawn.

    Examples
    --------
    >>> sg.pl.margins(adata, n_names=5)
    """
    return draw(separation.margins(Result(adata, key), n_names), ax, show)


def survival(
    adata: AnnData, *, key: str = "srdgene", ax: Target = None, show: bool | None = None
) -> Axes | None:
    """After a run on survival: Kaplan-Meier curves of the thirds by held-out risk.

    The numbers at risk stand below. For the curves of one gene, see `gene`.

    Examples
    --------
    >>> sg.pl.survival(adata)
    """
    return draw(of_survival.risk_groups(Result(adata, key)), ax, show)


def calibration(
    adata: AnnData, *, key: str = "srdgene", ax: Target = None, show: bool | None = None
) -> Axes | None:
    """After a run on survival: each risk group's predicted chance of no event, against that seen.

    Examples
    --------
    >>> sg.pl.calibration(adata)
    """
    return draw(of_survival.calibration(Result(adata, key)), ax, show)


def predictions(
    adata: AnnData, *, key: str = "srdgene", ax: Target = None, show: bool | None = None
) -> Axes | None:
    """After a run on a number: each sample's value against its held-out prediction.

    Suspect values are ringed.

    Examples
    --------
    >>> sg.pl.predictions(adata)
    """
    return draw(numbers.predictions(Result(adata, key)), ax, show)


def panel(
    adata: AnnData, *, key: str = "srdgene", ax: Target = None, show: bool | None = None
) -> Axes | None:
    """The out-of-fold error of the panel search at each size, beside the saved predictor's.

    The search is repeated in each fold, so the errors are those of the procedure. The names, given
    for up to 30 genes, are of the panel that it picks from all samples.

    Examples
    --------
    >>> sg.pl.panel(adata)
    """
    return draw(of_panel.panel(Result(adata, key)), ax, show)


def stability_path(
    adata: AnnData,
    group: Any = None,
    *,
    n_genes: int = 7,
    key: str = "srdgene",
    ax: Target = None,
    show: bool | None = None,
) -> Axes | None:
    """How often half-samples chose each gene, as the penalty falls.

    A gene's `score` is the mean height of its line. The 25 genes of highest score are drawn, with
    25 of the others, and the first `n_genes` lines named; genes whose lines coincide share one. A
    dashed line is not `selected`. `group` is by default the first.

    Examples
    --------
    >>> sg.pl.stability_path(adata, n_genes=5)
    """
    result = Result(adata, key)
    contrast = result.modelled(result.contrasts(group))[0]
    return draw(tuning.stability_path(result, contrast, n_genes), ax, show)


def cv_curve(
    adata: AnnData,
    group: Any = None,
    *,
    key: str = "srdgene",
    ax: Target = None,
    show: bool | None = None,
) -> Axes | None:
    """The inner cross-validation error over the penalty grid, of a model tuned on all samples.

    Bands are one standard error; the choices of the minimum and one-SE rules are marked. The
    minimum is optimistic, since it was picked. `group` is by default the first.

    Examples
    --------
    >>> sg.pl.cv_curve(adata)
    """
    result = Result(adata, key)
    contrast = result.modelled(result.contrasts(group))[0]
    return draw(tuning.cv_curve(result, contrast), ax, show)


def losses(*, ax: Target = None, show: bool | None = None) -> Axes | None:
    """The hinge, the ramp, and SRD's smoothed ramp T with its convex parts: T = φ − ψ.

    The ramp is the hinge cut off at 2, the most that T can be.

    Examples
    --------
    >>> sg.pl.losses()
    """
    return draw(tuning.losses(), ax, show)
