"""scikit-learn estimators over the solver and the selection engine."""

from srdgene.estimators._classifier import SRDClassifier
from srdgene.estimators._classifier_cv import SRDClassifierCV
from srdgene.estimators._responses import SRDRegressorCV, SRDSurvivalCV
from srdgene.estimators._selector import StabilitySelector

__all__ = [
    "SRDClassifier",
    "SRDClassifierCV",
    "SRDRegressorCV",
    "SRDSurvivalCV",
    "StabilitySelector",
]
