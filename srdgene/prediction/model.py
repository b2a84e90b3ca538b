"""A saved predictor: all that is needed to classify new samples, as plain JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

import numpy as np
from numpy import ndarray

from srdgene.annotation.matching import gene_keys, match_ids
from srdgene.errors import InputError
from srdgene.fitting.linear import LinearModel
from srdgene.prediction.calibration import Calibration
from srdgene.prediction.migration import upgraded
from srdgene.prediction.mixing import Mixer
from srdgene.prediction.newdata.sizes import Sizer
from srdgene.prediction.newdata.summary import TrainingSummary, summarise
from srdgene.prediction.predictor import Predictor
from srdgene.prediction.stored import parsed, plain
from srdgene.schema import SCHEMA_VERSION, check_schema
from srdgene.study.covariates import Covariate
from srdgene.study.setup import Setup
from srdgene.values.cohorts import AlignedSource, Cohort
from srdgene.values.scale import Scale
from srdgene.values.transform import Transform

_LEAST_EFFECT = 0.1  # in SDs
_DIGITS = {"training": 5, "cohorts": 5}  # they need no more, and would double the file


@dataclass(frozen=True)
class Model:
    has_classes: ClassVar[bool] = True  # that the user knows of
    classes: list[str]  # one for each score, then perhaps the reference or the rest
    scores: list[LinearModel]  # their genes are places in `gene_ids`
    mixer: Mixer
    gene_ids: list[str]
    transform: Transform
    scale: Scale
    covariates: list[Covariate]
    calibration: Calibration
    layer: str | None
    use_raw: bool
    members: list[list[str]]  # the labels that each class stands for
    gene_keys: dict[str, list[str]]
    training: TrainingSummary
    sizer: Sizer | None = None  # of a panel that normalises
    cohort_column: str | None = None
    cohorts: list[Cohort] = field(default_factory=list)

    @classmethod
    def to_keep(
        cls,
        setup: Setup,
        predictor: Predictor,
        calibration: Calibration,
        by_class: ndarray,
        *,
        rows: ndarray | None = None,
        is_panel: bool = False,
    ) -> "Model":
        """The predictor as a model of the caller's matrix. `by_class` are scores of the `rows`."""
        values, study = setup.values, setup.study
        classes, gene_ids = setup.outcome, values.source.var.index.astype(str).tolist()
        rows = np.arange(study.n_samples) if rows is None else rows
        typical = calibration.is_typical(by_class, study.outcome.targets[rows])
        members = [
            classes.labels_of(np.unique(study.outcome.codes[study.outcome.targets == outcome]))
            for outcome in range(len(classes.target_names))
        ]
        keys = gene_keys(values.source.var)
        model = cls(
            classes.target_names,
            [replace(model, genes=values.fitted[model.genes]) for model in predictor.models],
            predictor.mixer,
            gene_ids,
            values.transform,
            values.scale,
            setup.covariates,
            calibration,
            setup.options.layer,
            setup.options.use_raw,
            members,
            {kind: names for kind, names in keys.items() if names != gene_ids},
            summarise(setup, predictor, rows, by_class, typical, is_panel=is_panel),
        )
        if isinstance(source := values.source, AlignedSource):
            column, cohorts = str(setup.options.cohort), source.cohorts
            model = replace(model, cohort_column=column, cohorts=cohorts)
            model = replace(model, transform=source.first, scale=cohorts[0].scale)
        return model

    @property
    def used_genes(self) -> ndarray:
        """The places in `gene_ids` of those that some score has."""
        return np.unique(np.concatenate([score.genes for score in self.scores]))

    @property
    def gene_weights(self) -> ndarray:
        """Scores x `used_genes`: each gene's share in the distance between a score's sides.

        A gene's difference counts only beyond two standard errors, which selection gives any gene.
        """
        centroids, genes, n_classes = self.training.centroids, self.used_genes, len(self.classes)
        gaps = np.zeros((n_classes, len(self.gene_ids)))
        gaps[:, centroids.genes] = centroids.means - centroids.means.mean(axis=0)
        gaps /= 1 - 1 / n_classes
        luck = 2 * np.sqrt(2 * n_classes / centroids.n_samples)
        weights = np.zeros((len(self.scores), len(genes)))
        for row, score, own in zip(weights, self.scores, gaps, strict=False):
            effects = np.maximum(np.abs(own[score.genes]) / score.spreads - luck, _LEAST_EFFECT)
            sizes = np.abs(score.coef * score.spreads) * effects
            row[np.searchsorted(genes, score.genes)] = sizes / (sizes.sum() or 1.0)
        return weights

    @property
    def needs_most_genes(self) -> bool:
        """Whether it normalises each sample on all its genes."""
        reference = self.transform.reference
        return reference is not None and "housekeeping" not in reference.rule

    def locate(self, candidates: Sequence[Sequence[str]]) -> ndarray:
        """Each gene's column in new data, or -1, by the list of ids that finds the most."""
        return match_ids(self.gene_ids, candidates)

    def with_noise(self, noise: float) -> "Model":
        """For data in which each class's scores spread `noise` times as widely as in training."""
        centroids = self.training.centroids
        centroids = replace(centroids, score_scatters=centroids.score_scatters * noise**2)
        calibration = replace(self.calibration, slope=self.calibration.slope / noise**2)
        training = replace(self.training, centroids=centroids)
        return replace(self, calibration=calibration, training=training)

    def with_novelty(self, **changes: Any) -> "Model":
        novelty = replace(self.training.novelty, **changes)
        return replace(self, training=replace(self.training, novelty=novelty))

    def to_json(self) -> dict[str, Any]:
        return {"schema_version": SCHEMA_VERSION} | {
            part.name: plain(getattr(self, part.name), _DIGITS.get(part.name))
            for part in fields(self)
        }

    @classmethod
    def from_json(cls, stored: Any) -> "Model":
        check_schema(stored, "a model")
        try:
            model = parsed(cls, upgraded(stored), "")
            if fault := next((name for name, holds in model._checks() if not holds), None):
                raise ValueError(f"the part '{fault}' does not fit the rest")
        except ValueError as error:
            raise InputError(
                f"This is not a whole srdgene model: {error}. Use the file as select wrote it."
            ) from None
        return model

    def _checks(self) -> Iterator[tuple[str, bool]]:
        """Each may rely on those before it."""
        n_genes, n, n_classes = len(self.gene_ids), len(self.scores), len(self.classes)
        width = sum(covariate.width for covariate in self.covariates)

        def by_gene(genes: ndarray, *vectors: ndarray) -> bool:
            in_range = genes.ndim == 1 and bool(((genes >= 0) & (genes < n_genes)).all())
            return in_range and all(vector.shape == genes.shape for vector in vectors)

        def covers(transform: Transform | None) -> bool:
            reference = None if transform is None else transform.reference
            return reference is None or len(reference.profile) == n_genes

        yield "scores", n > 0
        yield "classes", n_classes - n in (0, 1) and len(set(self.classes)) == n_classes > 1
        for s in self.scores:
            yield "scores", by_gene(s.genes, s.coef, s.means, s.spreads) and all(s.spreads > 0)
            yield "covariates", s.covariate_coef.shape == (width,)
        yield "mixer", (self.mixer.matrix.shape, self.mixer.offsets.shape) == ((n, n), (n,))
        yield "transform", covers(self.transform)
        yield "scale", self.scale.top >= 0
        yield "calibration", self.calibration.slope > 0 and 0 <= self.calibration.noise < 1
        yield "members", len(self.members) == n_classes
        yield "gene_keys", all(len(names) == n_genes for names in self.gene_keys.values())
        if (z := self.sizer) is not None:
            yield "sizer", by_gene(z.genes, z.floors, z.means, z.weights) and all(z.floors > 0)
            yield "sizer", 0 <= z.power <= 1
        yield "cohorts", bool(self.cohorts) == (self.cohort_column is not None)
        for c in self.cohorts:
            yield "cohorts", c.gains.shape == c.offsets.shape == (n_genes,)
            yield "cohorts", all(c.gains > 0) and covers(c.transform)
        training, centroids = self.training, self.training.centroids
        yield (
            "training",
            by_gene(centroids.genes) and min(len(centroids.genes), centroids.n_samples) > 0,
        )
        yield "training", training.shares.shape == (n_classes,) and all(training.shares > 0)
        yield "training", centroids.means.shape == (n_classes, len(centroids.genes))
        yield "training", by_gene(centroids.genes, centroids.spreads) and all(centroids.spreads > 0)
        yield "training", centroids.slopes.shape == (width * len(centroids.genes),)
        scatters, novelty = centroids.score_scatters, training.novelty
        yield "training", centroids.score_means.shape == (n_classes, n_classes)
        yield "training", scatters.shape in ((n, n_classes, n_classes) for n in (1, n_classes))
        yield "training", bool((np.linalg.eigvalsh(scatters + scatters.swapaxes(1, 2)) > 0).all())
        yield "training", novelty.means.shape == novelty.slopes.shape == novelty.spreads.shape
        yield "training", novelty.spreads.shape == (2,) and all(novelty.spreads > 0)
        yield "training", 0 <= training.balanced_error <= 1 and novelty.limit >= 0
