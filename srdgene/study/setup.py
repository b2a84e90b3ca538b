"""From an AnnData and the user's options to the engine's study."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from anndata import AnnData
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.messages import Notes, listed, option
from srdgene.solver.design import Matrix
from srdgene.study.columns import require_column
from srdgene.study.design import StudyDesign, design_of
from srdgene.study.masks import follows_labels
from srdgene.study.options import Options
from srdgene.study.sampling import cap_each, stands_for
from srdgene.study.study import Exchange, Study
from srdgene.values.choice import gene_mask, matrix_of, named_mask
from srdgene.values.prepare import Prepared, prepare, sample_rows
from srdgene.values.scale import after_size_factors, choose_transform
from srdgene.values.source import Source
from srdgene.values.transform import Transform

_POOL_PER_CLASS = 5000
_USUALLY_SET = 15  # with fewer values above zero in a typical sample, none at all is a measurement


class Setup(NamedTuple):
    """A study, with what leads back from it to the user's samples and genes."""

    design: StudyDesign
    values: Prepared
    study: Study


def set_up(adata: AnnData, options: Options, mask_var: Any, notes: Notes) -> Setup:
    options = options.checked()
    settings = options.settings
    source = matrix_of(adata, options.layer, use_raw=options.use_raw)
    mask = gene_mask(source.var, mask_var, notes)
    design = design_of(adata.obs, _filled_rows(source, notes), options, notes)
    classes, tied = design.classes, design.dependence
    source, sample, transform = _transform_of(adata, source, classes.rows, options, notes)

    def draw_pool(size: float) -> ndarray:
        per_class = min(size / len(classes.names), _POOL_PER_CLASS)
        cap = int(max(per_class, 1.2 * settings.max_per_side))
        return cap_each(classes.codes, cap, np.random.default_rng(settings.seed), tied.donors)

    values = prepare(
        source, classes.rows, transform, sample, mask=mask, draw_pool=draw_pool,
        smallest_class=min(int(np.bincount(classes.codes).min()), settings.max_per_side),
    )  # fmt: skip
    values.tell(notes)

    def pooled(by_sample: ndarray | None) -> ndarray | None:
        return None if by_sample is None else by_sample[values.pool]

    codes, represented = classes.codes[values.pool], stands_for(classes.codes, values.pool)
    pairs = pooled(tied.blocks)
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
            pairs,
        ),
        represented,
        None
        if mask is None
        else follows_labels(
            values, classes.rows[values.pool], mask, codes, classes.contrasts, pairs
        ),
    )
    if study.is_subsampled:
        n_samples, n_pooled = len(classes.rows), len(values.pool)
        drawn_from = f", from a class-balanced pool of {n_pooled:,}" if n_pooled < n_samples else ""
        notes.note(
            f"Each fit used a subsample of at most {settings.max_per_side:,} samples from each "
            f"side of its contrast{drawn_from}. All {n_samples:,} were scored out of sample."
        )
    return Setup(design, values, study)


def _filled_rows(source: Source, notes: Notes) -> ndarray:
    """A mask of the samples that hold any value."""
    n_samples = source.X.shape[0]
    some = source.read(np.unique(np.linspace(0, n_samples - 1, 20).astype(np.int64)))
    empty = source.empty_rows(zeros_too=np.quantile((some != 0).sum(axis=1), 0.75) >= _USUALLY_SET)
    if empty.all():
        raise InputError("Every sample is empty: the matrix holds no value.")
    if empty.any():
        notes.warn(f"Samples that hold no value were left out: {listed(source.samples[empty])}.")
    return ~empty


def _transform_of(
    adata: AnnData, source: Source, rows: ndarray, options: Options, notes: Notes
) -> tuple[Source, Matrix, Transform]:
    """The source after any size factors, some of its rows, and the transform that they call for."""
    sample, read = sample_rows(source, rows), adata.uns.get("srdgene_read")
    says_counts = isinstance(read, Mapping) and read.get("values") == "counts"
    if options.preset == "paper":
        transform = Transform("paper")
    elif options.size_factors is not None:
        column = str(require_column(adata.obs, options.size_factors, "size factors"))
        source = matrix_of(adata, options.layer, use_raw=options.use_raw, size_column=column)
        transform = after_size_factors(options.transform, sample, source.sizes_of(rows), column)
        sample = sample_rows(source, rows)
    else:
        genes = None
        if options.housekeeping:
            named = named_mask(source.var, options.housekeeping, "housekeeping genes", notes)
            genes = np.flatnonzero(named)
        transform = choose_transform(
            options.transform, sample, format_says_counts=says_counts, housekeeping=genes
        )
    notes.note(transform.description)
    logged_alone = transform.kind in ("counts", "log") and not transform.normalises
    if logged_alone and options.transform == "auto" and options.size_factors is None:
        notes.warn(
            f"The table has only {sample.shape[1]} genes, and most may truly change, so samples "
            "were not normalised on them. If samples differ in depth or loading, give "
            f"{option('housekeeping')} or {option('size_factors')}, or cut the whole table with "
            f"{option('mask_var')}."
        )
    return source, sample, transform
