"""A saved predictor: all that is needed to classify new samples, as plain JSON."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy import ndarray

from srdgene.errors import InputError
from srdgene.fitting.linear import LinearModel, score_all
from srdgene.prediction.calibration import Calibration, class_scores
from srdgene.prediction.mixing import Mixer
from srdgene.prediction.predictor import Predictor
from srdgene.schema import SCHEMA_VERSION, check_schema
from srdgene.solver.design import Matrix
from srdgene.study.covariates import Covariate
from srdgene.study.setup import Setup
from srdgene.values.layout import densified
from srdgene.values.scale import Scale
from srdgene.values.source import Source
from srdgene.values.transform import Transform

MAX_MISSING_WEIGHT = 0.2  # of a class's standardised coefficients
_MIN_SHARED_GENES = 0.2  # of those that a sample is normalised over


@dataclass(frozen=True)
class Model:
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

    @classmethod
    def of(cls, setup: Setup, predictor: Predictor, calibration: Calibration) -> "Model":
        """The engine's predictor as a model of the caller's matrix."""
        design, values, _ = setup
        return cls(
            design.classes.outcome_names,
            [replace(model, genes=values.fitted[model.genes]) for model in predictor.models],
            predictor.mixer,
            values.source.var.index.astype(str).tolist(),
            values.transform,
            values.scale,
            design.covariates,
            calibration,
            design.options.layer,
            design.options.use_raw,
        )

    def to_json(self) -> dict[str, Any]:
        return {"schema_version": SCHEMA_VERSION} | {
            field.name: _plain(getattr(self, field.name)) for field in fields(self)
        }

    @classmethod
    def from_json(cls, stored: Any) -> "Model":
        check_schema(stored, "a model")
        try:
            model = cls(
                [str(name) for name in stored["classes"]],
                [_linear_model(**score) for score in stored["scores"]],
                Mixer(**{name: np.array(v, float) for name, v in dict(stored["mixer"]).items()}),
                [str(gene) for gene in stored["gene_ids"]],
                Transform.from_json(stored["transform"], dict(stored["scale"]).get("profile")),
                Scale(bool(stored["scale"]["unlogged"]), float(stored["scale"]["top"])),
                [Covariate(**covariate) for covariate in stored["covariates"]],
                Calibration(**stored["calibration"]),
                stored["layer"],
                bool(stored["use_raw"]),
            )
            model._check_shapes()
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"This is not a whole srdgene model ({error!r}).") from None
        return model

    def _check_shapes(self) -> None:
        n_genes, width = len(self.gene_ids), sum(c.width for c in self.covariates)
        consistent = all(
            score.genes.shape == score.coef.shape == score.means.shape == score.spreads.shape
            and ((score.genes >= 0) & (score.genes < n_genes)).all()
            and len(score.covariate_coef) == width
            and np.isfinite([*score.coef, *score.means, score.intercept]).all()
            for score in self.scores
        )
        n = len(self.scores)
        consistent &= (self.mixer.matrix.shape, self.mixer.offsets.shape) == ((n, n), (n,))
        if not (consistent and n and len(self.classes) - n in (0, 1)):
            raise ValueError("its parts do not fit together")
        if self.transform.reference and len(self.transform.reference.profile) != n_genes:
            raise ValueError("its profile does not cover its genes")

    def locate(self, candidates: Sequence[Sequence[str]]) -> ndarray:
        """Each gene's column in new data, or -1, by the list of ids that finds the most.

        A repeated id matches by position, so only where the two lists are the same.
        """
        if list(candidates[0]) == self.gene_ids:
            return np.arange(len(self.gene_ids))
        ours, found = _unique_places(self.gene_ids), []
        for ids in candidates:
            columns = np.full(len(self.gene_ids), -1)
            for gene, column in _unique_places(ids).items():
                if gene in ours:
                    columns[ours[gene]] = column
            found.append(columns)
        return max(found, key=lambda columns: (columns >= 0).sum())

    def missing_genes(self, columns: ndarray) -> list[str]:
        """The model's genes that the new data lack, heaviest first. Too many is an error."""
        weight, worst = np.zeros(len(columns)), 0.0
        for score in self.scores:
            sizes = np.abs(score.coef * score.spreads)
            lost = (columns[score.genes] < 0) * sizes / (sizes.sum() or 1.0)
            weight[score.genes] += lost
            worst = max(worst, lost.sum())
        names = [self.gene_ids[gene] for gene in np.argsort(-weight)[: np.count_nonzero(weight)]]
        if worst > MAX_MISSING_WEIGHT:
            raise InputError(
                f"The data lack {len(names):,} of the model's genes, or have them twice: "
                f"{', '.join(names[:10])}{', …' * (len(names) > 10)}. They carry {worst:.0%} of "
                f"its weight, and {MAX_MISSING_WEIGHT:.0%} is the most that may be missing. Are "
                "the gene ids of the same kind?"
            )
        if self.transform.normalises and (columns >= 0).mean() < _MIN_SHARED_GENES:
            raise InputError(
                f"The model normalises each sample over {len(columns):,} genes, and the data have "
                f"only {(columns >= 0).sum():,} of them. For a targeted assay, train on values "
                "that are normalised in the assay's own way, with the transform 'none'."
            )
        return names

    def drift(self, sample: Matrix, columns: ndarray) -> float:
        """How many training SDs a typical value of the model's genes lies from its mean."""
        values, scores = self._aligned(columns)
        transformed = values(sample)
        distances = np.hstack(
            [np.abs(densified(transformed[:, s.genes]) - s.means) / s.spreads for s in scores]
        )
        known = distances[~np.isnan(distances)]
        return float(np.median(known)) if len(known) else 0.0

    def decide(
        self, source: Source, rows: ndarray, columns: ndarray, covariates: ndarray | None
    ) -> ndarray:
        """Scores, `rows` x classes. An absent gene counts as its training mean."""
        values, scores = self._aligned(columns)
        decided = np.empty((len(rows), len(scores)))
        for at, block in source.blocks(rows):
            adjust_for = None if covariates is None else covariates[at]
            decided[at] = score_all(scores, values(block), adjust_for)
        return class_scores(self.mixer(decided), has_baseline=len(self.classes) > len(scores))

    def _aligned(self, columns: ndarray) -> tuple[Callable[[Matrix], Matrix], list[LinearModel]]:
        """What turns a block of new data into the shared genes' values, and the scores on those."""
        present = columns >= 0
        transform = self.transform.restricted(present)

        def values(block: Matrix) -> Matrix:
            as_trained = np.array_equal(columns, np.arange(block.shape[1]))
            return transform(block if as_trained else block[:, columns[present]])

        place = np.cumsum(present) - 1
        return values, [_on_present_genes(score, present, place) for score in self.scores]


def _on_present_genes(score: LinearModel, present: ndarray, place: ndarray) -> LinearModel:
    kept = present[score.genes]
    return replace(
        score,
        genes=place[score.genes[kept]],
        coef=score.coef[kept],
        means=score.means[kept],
        spreads=score.spreads[kept],
    )


def _unique_places(ids: Sequence[str]) -> dict[str, int]:
    """Ids that occur once, without an Ensembl version, which changes between releases."""
    bare = [re.sub(r"^(ENS[A-Z]*\d+)\.\d+$", r"\1", str(gene)) for gene in ids]
    counts = Counter(bare)
    return {gene: at for at, gene in enumerate(bare) if counts[gene] == 1}


def _linear_model(genes: list[int], intercept: float, **vectors: list[float]) -> LinearModel:
    arrays = {name: np.array(values, np.float64) for name, values in vectors.items()}
    return LinearModel(np.array(genes, np.int64), intercept=float(intercept), **arrays)


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [item if isinstance(item, str) else _plain(item) for item in value]
    if hasattr(value, "__dataclass_fields__"):
        return {part.name: _plain(getattr(value, part.name)) for part in fields(value)}
    return value.tolist() if isinstance(value, ndarray | np.generic) else value
