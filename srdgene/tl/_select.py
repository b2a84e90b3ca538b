"""`tl.select`: stability selection on an AnnData."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, Literal

from anndata import AnnData

from srdgene.messages import Notes, only_warnings
from srdgene.results.asking import settled_set_up
from srdgene.results.finding import announce
from srdgene.results.interaction import with_interaction
from srdgene.results.record import record
from srdgene.results.stages import run_stages
from srdgene.results.storing import storable
from srdgene.results.within import with_levels
from srdgene.running.progress import running
from srdgene.study.interaction import compared_levels
from srdgene.study.levels import level_options
from srdgene.study.options import Options
from srdgene.study.study import Settings, seed_from


def select(
    adata: AnnData,
    groupby: str | None = None,
    *,
    groups: Literal["all"] | Sequence[Any] = "all",
    reference: Any = None,
    outcome: str | None = None,
    order: Sequence[Any] | None = None,
    outcome_scale: Literal["auto", "linear", "log"] = "auto",
    time: str | None = None,
    event: str | tuple[str, Any] | None = None,
    horizon: float | None = None,
    clinical: Sequence[str] = (),
    donor: str | None = "auto",
    label_of: Literal["auto", "cell", "sample"] = "auto",
    clusters: bool | None = None,
    covariates: Sequence[str] = (),
    cohort: str | None = "auto",
    where: Mapping[str, Any] | None = None,
    layer: str | None = None,
    use_raw: bool = False,
    mask_var: Any = None,
    genes_from: Literal["auto", "here", "elsewhere"] = "auto",
    transform: Literal["auto", "none", "log", "counts", "log-only", "ct"] = "auto",
    zeros: Literal["auto", "missing", "measured"] = "auto",
    housekeeping: Sequence[str] = (),
    size_factors: str | None = None,
    model: bool = True,
    preset: Literal["paper"] | None = None,
    loss: Literal["ramp", "huber"] = "ramp",
    rule: Literal["1se", "min"] = "1se",
    class_weight: Literal["balanced"] | None = "balanced",
    n_repeats: int | None = None,
    n_folds: int = 10,
    n_permutations: int | None = None,
    max_per_side: int = Settings.max_per_side,
    fdr: float = 0.1,
    wrong_labels: float | None = None,
    trust_labels: bool = False,
    within: str | None = None,
    interaction: str | None = None,
    gene_sets: str | PathLike[str] | None = None,
    rng: Any = 0,
    n_jobs: int | None = None,
    client: Any = None,
    progress: bool | None = None,
    quiet: bool = False,
    key_added: str = "srdgene",
    copy: bool = False,
) -> AnnData | None:
    """Test each gene, and rank the genes by how often SRD selects them over resampled splits.

    Parameters
    ----------
    adata
        Samples x genes; dense, sparse or backed. The matrix and `obs` are never changed.
    groupby
        The `obs` column of classes. By default `label`, or the only column that could be.
    groups
        The classes to find genes for. Two classes give one contrast. `[["A", "B"]]` pools two.
    reference
        The class, or a list of classes, to compare with; by default all others.
    outcome, order
        In place of classes, the `obs` column of a number such as age or dose; or of levels such as
        grades, with their `order` from the lowest. An ordered categorical brings its own.
    outcome_scale
        Whether trends follow the number or its log. "auto" takes the log of a very skewed one.
    time, event
        In place of classes, the `obs` columns of survival: the time of follow-up, and how it ended.
        `event` may name its value too, as in `("status", 2)`. For a time that nothing censors,
        give it as `outcome`, with `event="none"`.
    horizon
        The time for which the chance of no event is predicted; by default the median time.
    clinical
        `obs` columns, such as age and stage, that predict beside the genes without a penalty.
        Genes are tested beyond them, and the summary's `clinical` says what the genes add.
    donor
        The `obs` column whose samples stay on one side of every split. "auto" finds a column
        whose samples resemble each other, and duplicated samples, and stops to ask where it cannot
        tell and the genes depend on it. None takes none.
    label_of
        Whether a label that varies within a donor is the cell's own (a cell type) or that of a
        whole sample (treated and control). It decides whether cells or donors are the replicates.
    clusters
        Whether the outcome was made from these same values, as clusters and pseudotime are; by
        default, told from them.
    covariates
        `obs` columns to adjust for, such as batch, age or sex.
    cohort
        The `obs` column of studies or platforms. They are aligned, genes are tested within them,
        and each is held out in turn; see `get.cohorts` and `get.cohort_genes`. "auto" takes a
        column that parts the values into plainly different scales; None takes none.
    where
        Use only the samples with these values, such as `{"site": ["A", "B"]}`.
    within
        An `obs` column, such as the cell type. The contrast is repeated in each of its levels, and
        `get.genes` has them all. The model and the other results are those of all samples.
    interaction
        An `obs` column, such as the genotype or the sex. `get.genes` then has the genes whose
        difference between the classes is not the same in its levels. There is no model.
    gene_sets
        "hallmark", "reactome" or a GMT file: test these sets of genes too; see `get.gene_sets`.
        "auto" is "hallmark" where the genes can be named.
    layer, use_raw
        Take the values from this layer, or from `.raw`, instead of `.X`.
    mask_var
        The genes to choose from: a list of ids, symbols or accessions, a boolean array, or the
        name of such a `var` column. Samples are still normalised, and tested, over all genes.
        Antibodies, hashtags and guides that `var` marks as such count only if they are named here.
    genes_from
        Whether `mask_var` was picked with these samples' labels ("here"), so that its q-values must
        allow for all genes, or "elsewhere". "auto" asks whether its genes lead all others.
    transform
        "counts" and "log" (for intensities) normalise each sample and take the log. "log-only"
        takes the log alone. "ct" is for the cycles of qPCR. "auto" picks by the values, and does
        not normalise a few genes.
    zeros
        Whether a zero is "missing", as in proteomics, or "measured", as in counts.
    housekeeping, size_factors
        Normalise by these genes alone, or divide each sample by this `obs` column.
    model
        False asks for the gene test alone, which is much faster: no frequencies and no predictor,
        and the labels as given unless `wrong_labels` is set. Classes of 2 to 4 samples get no more.
    preset
        "paper": the publication's preprocessing of the colon data, no class weights, no
        automatic donor, and 100 repeats.
    loss
        "ramp" for SRD, or its convex part "huber".
    rule
        "1se" takes the sparsest model within one standard error of the best; "min", the best.
    class_weight
        "balanced" gives both sides of a contrast the same weight; None, every sample.
    n_repeats, n_folds
        Repeats of stratified cross-validation. By default they make 1,000 models for a small
        study, and down to 50 for a large one.
    n_permutations
        Permutations that check the gene test: by default 100, down to 20 for a large study. With 0
        there are no q-values.
    max_per_side
        A fit draws at most this many samples from each side of its contrast.
    fdr
        Genes with a q-value up to this are `selected`.
    wrong_labels
        The largest share of a true class that may carry another label; 0.2 by default. Samples that
        look like another class are suspects, and are tested with that class, only if they fit
        within it. From 0.5, as in a CRISPR screen, it needs a `reference`, and is the share of a
        labelled class that may really be the reference.
    trust_labels
        Take every label to be right, as `wrong_labels=0` does.
    rng
        A seed or a NumPy generator. The result does not depend on the number of workers.
    n_jobs
        Threads; by default, as many as the process has CPUs.
    client
        A `dask.distributed.Client` to run on instead.
    progress
        Show a progress bar; by default on a terminal and in a notebook.
    quiet
        Show only warnings: neither the notes on what was decided, nor the finding.
    key_added
        Where in `uns` the result goes.
    copy
        Return a copy of `adata` with the result, and leave `adata` as it is.

    Returns
    -------
    None, or the copy. `uns[key_added]` holds what `srdgene.get` returns (`genes`, `samples`,
    `summary`, `model`), the tables behind the figures (`sample_scores`, `cv_curve`,
    `stability_path`), and the fields that scanpy's `rank_genes_groups` functions read. A run
    without a model has the genes, the samples, the summary and scanpy's fields.

    Examples
    --------
    >>> adata = sg.datasets.simulate(flip=0.1)
    >>> sg.tl.select(adata, "label", n_repeats=2, quiet=True)
    >>> genes = sg.get.genes(adata).query("selected")
    """
    options = Options(
        groupby=groupby,
        groups=groups,
        reference=reference,
        outcome=outcome,
        order=order,
        outcome_scale=outcome_scale,
        time=time,
        event=event,
        horizon=horizon,
        clinical=clinical,
        donor=donor,
        label_of=label_of,
        covariates=covariates,
        cohort=cohort,
        where=where,
        within=within,
        interaction=interaction,
        gene_sets=None if gene_sets in (None, "none") else str(gene_sets),
        trust_labels=bool(trust_labels),
        wrong_labels=wrong_labels,
        layer=layer,
        use_raw=use_raw,
        transform=transform,
        zeros=zeros,
        genes_from=genes_from,
        clusters=None if clusters is None else bool(clusters),
        housekeeping=housekeeping,
        size_factors=size_factors,
        model=bool(model),
        preset=preset,
        loss=loss,
        rule=rule,
        class_weight=class_weight,
        n_folds=n_folds,
        n_repeats=n_repeats,
        n_permutations=n_permutations,
        fdr=fdr,
        max_per_side=max_per_side,
        seed=seed_from(rng),
    )
    with only_warnings(quiet):
        notes = _notes_of_reading(adata)
        setup = settled_set_up(adata, options, mask_var, notes)
        _tell_of_used_columns(setup.options, notes)
        levels = None if within is None else level_options(adata.obs, setup, notes)
        compared = None if interaction is None else compared_levels(adata.obs, setup, notes)
        with running("Selecting genes", n_jobs, client, progress=progress) as runner:
            run = run_stages(adata, setup, runner, notes)
        result = record(adata.obs, run, notes)
        if mask_var is not None:
            result["mask_var"] = setup.listed
        if levels is not None:
            with running("Selecting in each level", n_jobs, client, progress=progress) as runner:
                result = with_levels(result, adata, levels, runner, notes)
        if compared is not None:
            result = with_interaction(result, adata, setup, *compared, notes)
        announce(result)
    if copy:
        adata = adata.to_memory() if adata.isbacked else adata.copy()
    adata.uns[key_added] = storable(result)
    return adata if copy else None


def _notes_of_reading(adata: AnnData) -> Notes:
    """The summary keeps them, but `read` has shown them."""
    read = getattr(adata, "uns", {}).get("srdgene_read")
    read = read if isinstance(read, Mapping) else {}
    sentences, warnings = (list(map(str, read.get(kind, ()))) for kind in ("notes", "warnings"))
    return Notes(sentences, warnings)


def _tell_of_used_columns(options: Options, notes: Notes) -> None:
    """Reading keeps its notes on single columns to itself. Those on the others are dropped."""
    used = [*options.outcome_columns, options.donor, options.cohort, options.size_factors]
    used += [options.within, options.interaction]
    starts = tuple(f"Column {n!r}" for n in [*used, *options.adjusted_for, *(options.where or ())])
    for sentence in [s for s in notes.sentences if s.startswith("Column ")]:
        notes.sentences.remove(sentence)
        if sentence.startswith(starts):
            notes.warn(sentence)
