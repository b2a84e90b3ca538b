"""`srdgene select`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from srdgene.cli import _options as shared
from srdgene.cli._console import command, logger, show
from srdgene.cli._lists import conditions, event_and_values, gene_list, list_files, name_list
from srdgene.cli._outputs import check_writable, claim_folder, claim_h5ad, new_folder
from srdgene.errors import InputError
from srdgene.messages import Notes

_SHOWN_GENES = 20


def _in(panel: str, text: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=text, rich_help_panel=panel, metavar=metavar)


def select(
    data: shared.Data,
    groupby: Annotated[
        str | None,
        _in("Study", "The column of classes; by default 'label', or the only one.", metavar="COL"),
    ] = None,
    groups: Annotated[
        str | None, _in("Study", "The classes to find genes for; A+B pools two.", metavar="A,B")
    ] = None,
    reference: Annotated[
        str | None,
        _in("Study", "The class to compare with, or A+B; by default the rest.", metavar="CLASS"),
    ] = None,
    outcome: shared.Outcome = None,
    order: Annotated[
        str | None, _in("Study", "With --outcome: its levels, from the lowest.", metavar="A,B,C")
    ] = None,
    outcome_scale: Annotated[
        Literal["auto", "linear", "log"], _in("Study", "Follow the number itself, or its log.")
    ] = "auto",
    time: shared.Time = None,
    event: shared.Event = None,
    horizon: Annotated[
        float | None, _in("Study", "The time for which survival is predicted.", metavar="TIME")
    ] = None,
    clinical: Annotated[
        list[str] | None,
        _in("Study", "A column that predicts beside the genes; repeatable.", metavar="COL"),
    ] = None,
    donor: Annotated[
        str,
        _in("Study", "The column whose samples stay together; or auto, or none.", metavar="COL"),
    ] = "auto",
    label_of: Annotated[
        Literal["auto", "cell", "sample"],
        _in("Study", "Whether a label is the cell's own (a type) or its sample's (a treatment)."),
    ] = "auto",
    within: Annotated[
        str | None,
        _in("Study", "Repeat the contrast in each level, such as each cell type.", metavar="COL"),
    ] = None,
    interaction: Annotated[
        str | None,
        _in("Study", "Find the genes whose response differs between its levels.", metavar="COL"),
    ] = None,
    gene_sets: Annotated[
        str,
        _in("Study", "Test sets too: hallmark, reactome, a GMT file, or none.", metavar="SETS"),
    ] = "auto",
    covariate: Annotated[
        list[str] | None, _in("Study", "A column to adjust for; repeatable.", metavar="COL")
    ] = None,
    genes: Annotated[
        str | None, _in("Study", "Choose among these genes; normalise on all.", metavar="FILE|A,B")
    ] = None,
    genes_from: Annotated[
        Literal["auto", "here", "elsewhere"],
        _in("Study", "Whether --genes were picked with these samples' labels."),
    ] = "auto",
    clusters: Annotated[
        bool | None,
        _in("Study", "Whether the outcome was made from these values.", "--clusters/--no-clusters"),
    ] = None,
    where: Annotated[
        list[str] | None, _in("Study", "Use only these samples; repeatable.", metavar="COL=A,B")
    ] = None,
    cohort: Annotated[
        str,
        _in(
            "Study", "The column of studies or platforms to align; or auto, or none.", metavar="COL"
        ),
    ] = "auto",
    samples: shared.Samples = None,
    annotation: shared.Annotation = None,
    layer: shared.Layer = None,
    use_raw: shared.UseRaw = False,
    genes_in: shared.GenesIn = None,
    sheet: shared.Sheet = None,
    decimal: shared.Decimal = None,
    long: shared.Long = None,
    values: shared.Values = None,
    genome: shared.Genome = None,
    platform: shared.Platform = None,
    transform: Annotated[
        Literal["auto", "none", "log", "counts", "log-only", "ct"],
        _in("Method", "Normalise and log as intensities (log) or counts; only log; or qPCR (ct)."),
    ] = "auto",
    zeros: Annotated[
        Literal["auto", "missing", "measured"], _in("Method", "What a value of zero means.")
    ] = "auto",
    housekeeping: Annotated[
        str | None, _in("Method", "Normalise by these genes alone.", metavar="FILE|A,B")
    ] = None,
    size_factors: Annotated[
        str | None, _in("Method", "Divide each sample by this column.", metavar="COL")
    ] = None,
    no_model: Annotated[
        bool,
        _in("Method", "The gene test alone: no frequencies, predictor or suspects.", "--no-model"),
    ] = False,
    preset: Annotated[Literal["paper"] | None, _in("Method", "The paper's settings.")] = None,
    loss: Annotated[Literal["ramp", "huber"], _in("Method", "SRD, or its convex part.")] = "ramp",
    rule: Annotated[Literal["1se", "min"], _in("Method", "How the penalty is chosen.")] = "1se",
    repeats: Annotated[
        int | None, _in("Method", "Repeats of cross-validation; by default by the data's size.")
    ] = None,
    folds: Annotated[int, _in("Method", "Folds of cross-validation.")] = 10,
    permutations: Annotated[
        int | None, _in("Method", "Permutations that check the q-values; by default 20 to 100.")
    ] = None,
    max_per_side: Annotated[
        int, _in("Method", "The most samples that a fit draws from each side of a contrast.")
    ] = 500,
    fdr: Annotated[float, _in("Method", "The false discovery rate of the selected genes.")] = 0.1,
    wrong_labels: Annotated[
        float | None,
        _in(
            "Study", "The most of a class that may be mislabelled; by default 0.2.", metavar="SHARE"
        ),
    ] = None,
    trust_labels: Annotated[
        bool, _in("Study", "Take every label to be right.", "--trust-labels")
    ] = False,
    seed: Annotated[int, _in("Method", "The same seed gives the same result.")] = 0,
    panel: Annotated[
        int | None, _in("Panel", "Also pick N genes that complement each other.", metavar="N")
    ] = None,
    include: Annotated[
        str | None, _in("Panel", "Genes that the panel must have.", metavar="FILE|A,B")
    ] = None,
    exclude: Annotated[
        str | None,
        _in("Panel", "Genes that the panel may not have; also RPL*.", metavar="FILE|A,B"),
    ] = None,
    max_expression: Annotated[
        float | None, _in("Panel", "No gene above X per 10,000 in any class.", metavar="X")
    ] = None,
    keep_abundant: Annotated[
        bool, _in("Panel", "Do not avoid ribosomal and abundant genes in cells.", "--keep-abundant")
    ] = False,
    out: Annotated[
        Path | None, Option(help="The output folder; by default srdgene_<name>.", metavar="DIR")
    ] = None,
    excel: Annotated[bool, Option("--excel", help="Also write the tables as a workbook.")] = False,
    annotated: Annotated[
        Path | None, Option(help="Also write the data with the result.", metavar="FILE.h5ad")
    ] = None,
    jobs: Annotated[int | None, Option(help="Threads; by default one for each CPU.")] = None,
    scheduler: Annotated[
        str | None, Option(help="Run on the Dask scheduler at this address.", metavar="ADDRESS")
    ] = None,
    force: shared.Force = False,
    quiet: shared.Quiet = False,
) -> None:
    """Rank the genes that tell classes apart, or follow a number or survival."""
    with command(quiet=quiet), ExitStack() as cleanup:
        from srdgene import get, io, read, tl
        from srdgene.report.folder import FILES, write_folder
        from srdgene.selection.request import named_genes
        from srdgene.values.choice import matrix_of

        inputs = [
            *data,
            samples,
            annotation,
            *list_files(genes, housekeeping, include, exclude, gene_sets),
        ]
        check_writable(out or Path())
        if out is not None:
            cleanup.enter_context(claim_folder(out, FILES, inputs, force=force))
        if annotated is not None:
            cleanup.enter_context(claim_h5ad(annotated, inputs, force=force))
        if panel is None and (include or exclude or max_expression or keep_abundant):
            raise InputError("Some of these options are for a panel; add --panel N.")
        if panel is not None and (no_model or interaction):
            raise InputError(
                "A panel is a model, and with --no-model or --interaction there is none."
            )
        event_column, events = event_and_values(event)
        columns = [
            outcome,
            time,
            event_column,
            *(clinical or ()),
            donor,
            cohort,
            size_factors,
            within,
            interaction,
            *(covariate or ()),
            *(conditions(where) or ()),
        ]
        named = [name for name in columns if name and name not in ("auto", "none")]
        adata = read(
            data, samples, annotation, groupby=groupby, sample_columns=named, backed="auto",
            genes_in=genes_in, sheet=sheet, decimal=decimal, genome=genome, platform=platform,
            long=name_list(long), values=values,
        )  # fmt: skip
        if panel is not None:  # before the long part
            var = matrix_of(adata, layer, use_raw=use_raw).var
            named_genes(var, panel, gene_list(include), gene_list(exclude), Notes(shown=False))
        workers: dict[str, Any] = {
            "n_jobs": jobs,
            "client": cleanup.enter_context(_connect(scheduler)) if scheduler else None,
            "progress": False if quiet else None,
        }
        tl.select(
            adata, groupby, groups=name_list(groups) or "all", reference=reference, donor=donor,
            label_of=label_of, covariates=covariate or (), layer=layer, use_raw=use_raw,
            transform=transform, preset=preset, loss=loss, rule=rule, n_repeats=repeats,
            n_folds=folds, n_permutations=permutations, max_per_side=max_per_side, fdr=fdr,
            mask_var=gene_list(genes) or None, housekeeping=gene_list(housekeeping),
            size_factors=size_factors, where=conditions(where), trust_labels=trust_labels,
            wrong_labels=wrong_labels, within=within, cohort=cohort, model=not no_model, rng=seed,
            zeros=zeros, genes_from=genes_from, clusters=clusters, interaction=interaction,
            gene_sets=gene_sets, outcome=outcome, order=name_list(order) or None,
            outcome_scale=outcome_scale, time=time, event=events, horizon=horizon,
            clinical=clinical or (), **workers,
        )  # fmt: skip
        if panel is not None:
            tl.panel(
                adata,
                panel,
                include=gene_list(include),
                exclude=gene_list(exclude),
                max_expression=max_expression,
                keep_abundant=keep_abundant,
                **workers,
            )
        folder = out or new_folder(data[0])
        write_folder(adata, folder, excel=excel)
        if annotated is not None:
            annotated.parent.mkdir(parents=True, exist_ok=True)
            io.write_h5ad(adata, annotated)
        table = get.genes(adata)
        show(table, _top_genes(table))
        logger.info("Results are in %s.", folder)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install srdgene with its extra 'dask'.") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None


def _top_genes(genes: Any) -> Any:
    import pandas as pd

    from srdgene.annotation import is_first_of_its_gene, symbols_or_ids

    n_groups = int((genes["rank"] == 1).sum())
    lists = (genes["rank"] == 1).cumsum()
    tops = (own[is_first_of_its_gene(own)] for _, own in genes.groupby(lists))
    top = pd.concat(own.head(max(_SHOWN_GENES // n_groups, 3)) for own in tops)
    top = top.assign(gene=symbols_or_ids(top))
    size = next(name for name in ("hazard_ratio", "frequency", "log2_fold_change") if name in top)
    columns = ["within", "group", "gene", "accession", "gene_name", size, "direction", "q_value"]
    return top[[name for name in columns if name in top]]
