"""From an AnnData and the user's options to the engine's study."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from anndata import AnnData
from numpy import ndarray

from srdgene.messages import Notes
from srdgene.study.design import StudyDesign, design_of
from srdgene.study.options import Options
from srdgene.study.sampling import cap_each, stands_for
from srdgene.study.study import Exchange, Study
from srdgene.values.choice import gene_mask, matrix_of
from srdgene.values.prepare import Prepared, prepare, sample_rows
from srdgene.values.scale import choose_transform
from srdgene.values.transform import Transform

_POOL_PER_CLASS = 5000


class Setup(NamedTuple):
    """A study, with what leads back from it to the user's samples and genes."""

    design: StudyDesign
    values: Prepared
    study: Study


def set_up(adata: AnnData, options: Options, mask_var: Any, notes: Notes) -> Setup:
    options = options.checked()
    settings = options.settings
    source = matrix_of(adata, options.layer, use_raw=options.use_raw)
    mask = gene_mask(source.var, mask_var)
    design = design_of(adata.obs, options, notes)
    classes, tied = design.classes, design.dependence

    sample = sample_rows(source, classes.rows)
    read = adata.uns.get("srdgene_read")
    says_counts = isinstance(read, Mapping) and read.get("values") == "counts"
    transform = (
        Transform("paper")
        if options.preset == "paper"
        else choose_transform(options.transform, sample, format_says_counts=says_counts)
    )
    notes.note(transform.description)

    def draw_pool(size: float) -> ndarray:
        per_class = min(size / len(classes.names), _POOL_PER_CLASS)
        cap = int(max(per_class, 1.2 * settings.max_per_side))
        return cap_each(classes.codes, cap, np.random.default_rng(settings.seed), tied.donors)

    values = prepare(source, classes.rows, transform, sample, mask=mask, draw_pool=draw_pool)
    values.tell(notes)

    def pooled(by_sample: ndarray | None) -> ndarray | None:
        return None if by_sample is None else by_sample[values.pool]

    codes, represented = classes.codes[values.pool], stands_for(classes.codes, values.pool)
    study = Study(
        values.X,
        codes,
        classes.contrasts,
        np.ones(len(codes)) if settings.balanced else represented,
        settings,
        pooled(tied.donors),
        pooled(design.encoded_covariates),
        Exchange(
            pooled(tied.units),
            pooled(tied.blocks if tied.strata is None else tied.strata),
            pooled(tied.blocks),
        ),
        represented,
    )
    if study.is_subsampled:
        n_samples, n_pooled = len(classes.rows), len(values.pool)
        drawn_from = f", from a class-balanced pool of {n_pooled:,}" if n_pooled < n_samples else ""
        notes.note(
            f"Each fit used a subsample of at most {settings.max_per_side:,} samples from each "
            f"side of its contrast{drawn_from}. All {n_samples:,} were scored out of sample."
        )
    return Setup(design, values, study)
