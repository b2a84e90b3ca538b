"""`srdgene predict`."""

import json
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from srdgene.atomic import replacing
from srdgene.cli import _options as shared
from srdgene.cli._console import command, logger, say, show
from srdgene.cli._lists import event_and_values, name_list
from srdgene.cli._outputs import claim_file
from srdgene.errors import InputError


def predict(
    model: Annotated[Path, Argument(help="A model.json from select, or its folder.")],
    data: shared.Data,
    out: Annotated[
        Path | None, Option(help="Write the table here instead of printing it.", metavar="FILE")
    ] = None,
    groupby: Annotated[
        str | None, Option(help="Compare with the labels in this column.", metavar="COL")
    ] = None,
    outcome: shared.Outcome = None,
    time: shared.Time = None,
    event: shared.Event = None,
    donor: Annotated[
        str | None, Option(help="For a comparison: the column of patients.", metavar="COL")
    ] = None,
    cohort: Annotated[
        str, Option(help="The column of studies to align apart; or auto, or none.", metavar="COL")
    ] = "auto",
    align: Annotated[
        Literal["auto", "yes", "no"],
        Option(help="yes: a whole cohort, much like the training's, on another scale. no: as is."),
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
    force: shared.Force = False,
    quiet: shared.Quiet = False,
) -> None:
    """Predict new samples with a saved model, and compare with their outcome if it is known."""
    with command(quiet=quiet), ExitStack() as cleanup:
        from srdgene import read, report, tl
        from srdgene.report.tables import to_tsv
        from srdgene.tl._predict import load_model
        from srdgene.tl._validate import short_name

        event_column, events = event_and_values(event)
        compares = any(name is not None for name in (groupby, outcome, time, event))
        if donor is not None and not compares:
            raise InputError("--donor is for the intervals of a comparison; add --groupby COL.")
        inputs = [model / "model.json" if model.is_dir() else model, *data, samples, annotation]
        if out is not None:
            comparison = [_beside(out), _beside(out).with_suffix(".html")]
            for target in [out, *comparison] if compares else [out]:
                cleanup.enter_context(claim_file(target, inputs, force=force))
        loaded = load_model(model)
        named = [
            name
            for name in (donor, cohort, outcome, time, event_column)
            if name not in (None, "auto", "none")
        ]
        known = {*loaded.gene_ids, *chain(*loaded.gene_keys.values())} - {""}
        adata = read(
            data, samples, annotation, groupby=groupby, backed="auto", gene_ids=known,
            sample_columns=[*map(str, named), *(covariate.name for covariate in loaded.covariates)],
            genes_in=genes_in, sheet=sheet, decimal=decimal, genome=genome, platform=platform,
            long=name_list(long), values=values,
        )  # fmt: skip
        how: dict[str, Any] = {"layer": layer, "use_raw": use_raw or None, "cohort": cohort}
        how["align"] = align
        if not compares:
            found, table = None, tl.predict(adata, loaded, **how)
        else:
            found = tl.validate(
                adata, loaded, groupby, outcome=outcome, time=time, event=events, donor=donor, **how
            )
            names = ", ".join(Path(path).resolve().name for path in data)
            found, table = found.naming(model=short_name(model), data=names), found.predictions
            say(f"{found!r}\n\n{found.calibration_in_words}")
        if out is None:
            shown = [
                "sample",
                "label",
                "predicted",
                "predicted_low",
                "predicted_high",
                "probability",
            ]
            shown += ["nearest", "risk_group", "event_free", "score"]
            show(table, table.filter(shown))
            return
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as draft:
            draft.write_bytes(to_tsv(table, "," if out.suffix.lower() == ".csv" else "\t").encode())
        logger.info("Predictions for %d samples are in %s.", len(table), out)
        if found is not None:
            with replacing(_beside(out)) as draft:
                draft.write_bytes(json.dumps(found.to_json(), indent=2).encode() + b"\n")
            report.write_html(found, page := _beside(out).with_suffix(".html"))
            logger.info("The comparison with the labels is in %s and %s.", page, _beside(out))


def _beside(out: Path) -> Path:
    return out.with_name(f"{out.stem}_validation.json")
