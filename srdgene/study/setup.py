"""From an AnnData and the user's options to the engine's study."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from anndata import AnnData
from numpy import ndarray

from srdgene.matrix import Matrix
from srdgene.messages import Notes
from srdgene.study.cohorts.aligning import aligned_source, within_cohorts
from srdgene.study.cohorts.finding import find_cohorts
from srdgene.study.columns import recorded_clusterings
from srdgene.study.covariates import Covariate, encode_all
from srdgene.study.design import Design
from srdgene.study.donors import find_donors, plain_covariates
from srdgene.study.evidence.sketch import sketch_of
from srdgene.study.options import Options
from srdgene.study.outcome import Classes
from srdgene.study.question import Question
from srdgene.study.reads import read_depths, summed_reads
from srdgene.study.responses.response import Response
from srdgene.study.sampling import cap_each, stands_for
from srdgene.study.scaling import filled_rows, transform_of
from srdgene.study.study import Settings, Study
from srdgene.values.assay import assay_of
from srdgene.values.choice import genes_in_use, matrix_of
from srdgene.values.layout import rows_of
from srdgene.values.prepare import Prepared, prepare, sample_rows
from srdgene.values.transform import Transform

_POOL_ROWS, _POOL_PER_CLASS = 20_000, 5000


class Block(NamedTuple):
    samples: ndarray
    X: Matrix
    covariates: ndarray | None


@dataclass(frozen=True)
class Setup:
    """A study, with what leads back from it to the user's samples and genes.

    `outcome` and `design` are of all samples in use; the study's are of those in the pool.
    """

    options: Options  # with the columns and classes that were chosen
    outcome: Classes
    design: Design
    covariates: list[Covariate]
    dropped: dict[str, Any]  # how many samples, and why
    values: Prepared
    study: Study  # of all measured genes
    listed: ndarray | None = None  # a mask of the columns to choose from, if the user gave a list
    donor_is_unclear: bool = False

    @cached_property
    def on_listed_genes(self) -> "Setup":
        if self.listed is None:
            return self
        values, study = self.values.among(self.listed), self.study
        kept = self.listed[self.values.fitted]
        reads = study.reads and study.reads._replace(counts=study.reads.counts[:, kept])
        study = replace(study, X=values.X, reads=reads)
        return replace(self, values=values, study=study, listed=None)

    def of_samples(self, kept: ndarray, outcome: Classes | None = None) -> "Setup":
        """Those of a mask, perhaps with their classes numbered anew. The reads are not kept."""
        study, design = self.study, self.design.among(kept)
        outcome = self.outcome.among(kept) if outcome is None else outcome
        in_pool = np.flatnonzero(kept[self.values.pool])
        pool, X = (kept.cumsum() - 1)[self.values.pool[in_pool]], rows_of(study.X, in_pool)
        stands_for = None if study.stands_for is None else study.stands_for[in_pool]
        study = Study(
            X, outcome.among(pool), study.weights[in_pool], study.settings, design.among(pool),
            study.assay, stands_for,
        )  # fmt: skip
        values = replace(self.values, X=X, pool=pool)
        return replace(self, outcome=outcome, design=design, values=values, study=study)

    @property
    def outside_pool(self) -> ndarray:
        return np.delete(np.arange(len(self.outcome.rows)), self.values.pool)

    def blocks(self, samples: ndarray) -> Iterator[Block]:
        """Samples in use, some at a time, in the form that the study has its own."""
        values, covariates = self.values, self.design.covariates
        for place, block in values.source.blocks(self.outcome.rows[samples]):
            own, X = samples[place], values.transform(block)
            X = X if X.shape[1] == len(values.fitted) else X[:, values.fitted]
            yield Block(own, X, None if covariates is None else covariates[own])


def set_up(
    adata: AnnData, options: Options, mask_var: Any, notes: Notes, left_out: Collection[str] = ()
) -> Setup:
    """`left_out` names classes that an earlier run on these data did without."""
    options = options.checked()
    settings = options.settings
    source = matrix_of(adata, options.layer, use_raw=options.use_raw)
    measured, listed = genes_in_use(source.var, mask_var, notes)
    question = Question.of(adata.obs, filled_rows(source, notes), options, notes)
    question, classes, dropped = question.outcome(notes, left_out)
    cohort, levels = find_cohorts(adata.obs, source, classes, question.options, notes)
    question = replace(question, options=replace(question.options, cohort=cohort))
    if levels is None:
        # In a screen, a target's values must not depend on which others are in the run.
        typical = (
            classes.among(classes.codes == classes.reference) if settings.is_screen else classes
        )
        source, sample, transform = transform_of(adata, source, typical, options, notes, measured)
    else:
        source = aligned_source(adata, source, classes, levels, options, notes)
        classes = classes.in_cohorts(levels.codes)
        sample, transform = sample_rows(source, classes.rows), Transform()
    of_genes = sample if measured.all() else sample[:, measured]
    log1p = adata.uns.get("log1p")
    assay = assay_of(of_genes, transform.restricted(measured), len(classes.rows), log1p)

    donors = None
    if options.donor not in (None, "none"):
        adjusted = plain_covariates(question.options, cells=assay.are_cells)
        encoded = encode_all(*question.covariates(classes.rows, adjusted))
        if isinstance(classes, Response):  # or samples of like outcome would pass for a donor's
            encoded = np.column_stack(
                [classes.residuals(), *([] if encoded is None else [encoded])]
            )
        sketch = sketch_of(
            source, classes.rows, classes.codes, encoded, transform, sample, measured
        )
        # A cohort is no donor, unless it was merely guessed and its cells may be one donor's.
        may_be_donor = cohort in (None, options.donor) or (
            assay.are_cells and options.cohort == "auto"
        )
        clusterings = recorded_clusterings(adata) if options.donor == "auto" else []
        ruled_out = [name for name in clusterings if name != question.options.column]
        obs = adata.obs.drop(columns=ruled_out if may_be_donor else [*ruled_out, cohort])
        donors = find_donors(
            obs, source, classes, sketch, question.options, notes, cells=assay.are_cells
        )
    if donors is not None and (lone := donors.classes_of_one_donor(classes)):
        rows = classes.rows
        question, classes, dropped = question.outcome(notes, [*left_out, *lone])
        donors = donors.among(np.isin(rows, classes.rows))
    design = Design() if donors is None else donors.design(classes)
    covariates, design = question.adjusted(classes, design, notes)
    design = replace(
        design,
        pairs=within_cohorts(design.pairs, source, classes.rows),
        blocks=within_cohorts(design.blocks, source, classes.rows),
    )

    values = prepare(
        source, classes.rows, transform, sample, mask=None if measured.all() else measured,
        draw_pool=lambda size: _pool(size, classes, design, settings),
        smallest_class=min(int(classes.sizes.min()), settings.max_per_side),
    )  # fmt: skip
    values.tell(notes)
    pooled, pooled_design = classes.among(values.pool), design.among(values.pool)
    represented = stands_for(classes.codes, values.pool)
    study = Study(
        values.X,
        pooled,
        np.ones(len(values.pool)) if settings.balanced else represented,
        settings,
        pooled_design,
        assay,
        represented,
        summed_reads(values, classes.rows, design.units, assay),
        read_depths(values, pooled.rows, assay),
    )
    options = replace(question.as_chosen(classes), donor=donors and donors.column)
    is_unclear = donors is not None and donors.is_unclear
    return Setup(options, classes, design, covariates, dropped, values, study, listed, is_unclear)


def _pool(size: float, classes: Classes, design: Design, settings: Settings) -> ndarray:
    """About `size` places among the samples in use, with the classes alike in number."""
    if not settings.is_screen:  # whose targets are each tested on all their cells
        size = min(size, _POOL_ROWS)
    kinds, cap = classes.codes, min(size / len(classes.names), _POOL_PER_CLASS)
    if isinstance(classes, Response):  # a draw by the outcome would bias its trends
        kinds, cap = np.zeros_like(kinds), max(size, 2.4 * settings.max_per_side)
    cap = int(max(cap, 1.2 * settings.max_per_side))
    return cap_each(kinds, cap, np.random.default_rng(settings.seed), design.donors)
