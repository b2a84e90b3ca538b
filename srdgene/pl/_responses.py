"""`pl.responses`."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from srdgene import get
from srdgene.errors import InputError
from srdgene.pl import _style
from srdgene.pl._labels import contrast_title, labels
from srdgene.pl._style import BLUE, GREY, RED, ROW, SMALL, Target

_MOST_ROWS = 40


def responses(adata: AnnData, *, key: str = "srdgene", ax: Target = None) -> Axes:
    """After a run with `within`: how many genes go up and down in each level, the most first.

    More samples find more genes, so each row also gives their number, and the AUC with which the
    level's models tell held-out samples apart.
    """
    summary = get.summary(adata, key=key)
    if "within" not in summary:
        raise InputError("This figure needs a result of select with within=.")
    every = sorted(summary["within"]["contrasts"], key=lambda c: (-c["n_selected"], -c["auc"]))
    shown, one_pair = every[:_MOST_ROWS], len({c["group"] for c in every}) == 1
    names = labels([c["within"] if one_pair else f"{c['within']}: {c['group']}" for c in shown])
    ax = _style.axes_for(ax, 6.2 + _style.room_for(names), 1.4 + 1.4 * ROW * len(shown))

    rows, up = np.arange(len(shown)), np.array([c["n_up"] for c in shown])
    down = np.array([c["n_selected"] for c in shown]) - up
    bars = [(ax.barh(rows, -down, color=BLUE), "down"), (ax.barh(rows, up, color=RED), "up")]
    above = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderpad": 0.2}
    _style.legend(ax, bars, ncols=2, **above)
    for row, contrast in enumerate(shown):
        text = f"n = {contrast['n_samples']:,}, AUC {contrast['auc']:.2f}"
        text += "" if contrast["has_q_values"] else ", no q-values"
        place = ax.get_yaxis_transform()
        ax.text(1.02, row, text, transform=place, va="center", fontsize=SMALL, color=GREY)
    reach = 1.05 * max(up.max(), down.max(), 1)
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.set_yticks(rows, names)
    ax.set(xlim=(-reach, reach), ylim=(len(shown) - 0.5, -0.5))
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    ax.xaxis.set_major_formatter(lambda count, _: f"{abs(count):,.0f}")
    title = contrast_title(shown[0] if one_pair else shown[0] | {"group": "Each class"})
    title += f" ({len(shown)} of {len(every)} shown)" * (len(shown) < len(every))
    _style.describe(ax, title, f"Genes selected at q ≤ {summary['parameters']['fdr']:g}", pad=18)
    return ax
