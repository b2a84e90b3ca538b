"""Draw the manual's images: python docs/images/make.py"""

from pathlib import Path

from matplotlib.figure import Figure

import srdgene as sg

HERE = Path(__file__).parent

leukemia = sg.datasets.leukemia()
sg.tl.select(leukemia)
figure = Figure(figsize=(10, 3.6), layout="constrained")
left, right = figure.subplots(1, 2, width_ratios=[5, 4])
sg.pl.volcano(leukemia, ax=left)
sg.pl.gene(leukemia, "CD33", ax=right)
figure.savefig(HERE / "leukemia.png", dpi=150)

colon = sg.datasets.colon()
sg.tl.select(colon)
sg.tl.panel(colon, 10)
figure = Figure(figsize=(10.5, 3.6), layout="constrained")
left, right = figure.subplots(1, 2)
sg.pl.margins(colon, ax=left)
sg.pl.gene(colon, "GUCA2B", ax=right)
figure.savefig(HERE / "colon.png", dpi=150)

figure = Figure(figsize=(11, 12), layout="constrained")
rows = [["heatmap", "dotplot"], ["frequency", "stability_path"], ["roc", "confusion"]]
for name, ax in figure.subplot_mosaic([*rows, ["panel", "cv_curve"]]).items():
    options = {"n_genes": 15} if name in ("heatmap", "dotplot", "frequency") else {}
    getattr(sg.pl, name)(colon, ax=ax, **options)
figure.savefig(HERE / "figures.png", dpi=90)
