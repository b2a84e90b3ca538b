"""A panel's model for an assay that measures nothing but the panel."""

from dataclasses import replace

import numpy as np

from srdgene.prediction.model import Model
from srdgene.prediction.newdata.sizes import Sizer, at_sizes
from srdgene.study.sampling import cap_each
from srdgene.study.setup import Setup
from srdgene.values.cohorts import AlignedSource
from srdgene.values.layout import densified

_MOST_SAMPLES = 5000


def with_sizer(model: Model, setup: Setup) -> Model:
    """The model, able to estimate the sizes that it would take from all genes."""
    transform, genes, study = model.transform, model.used_genes, setup.study
    if not model.needs_most_genes or not len(genes):
        return model
    cap = max(_MOST_SAMPLES // len(model.classes), 30)
    places = cap_each(study.outcome.targets, cap, np.random.default_rng(study.settings.seed))
    source, rows = setup.values.source, study.outcome.rows[places]
    if isinstance(source, AlignedSource):  # the transform is the first cohort's
        rows, source = rows[source.codes[rows] == 0], source.raw
    parts = [(densified(b[:, genes]), transform.sizes(b)) for _, b in source.blocks(rows)]
    raw, sizes = (np.concatenate(part).astype(np.float64) for part in zip(*parts, strict=True))
    raw, sizes = raw[sizes > 0], sizes[sizes > 0]
    sizer, estimated = Sizer.of(genes, raw, sizes)
    errors = np.nan_to_num(at_sizes(raw, estimated, transform) - at_sizes(raw, sizes, transform))
    added = [np.var(errors[:, np.searchsorted(genes, s.genes)] @ s.coef) for s in model.scores]
    power = (1 + np.mean(added) / model.training.centroids.score_variance) ** -0.5
    return replace(model, sizer=replace(sizer, power=float(power)))
