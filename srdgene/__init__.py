"""Find the genes that tell classes of samples apart, even when some labels are wrong."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from srdgene.lazy import lazy_names

if TYPE_CHECKING:
    from srdgene import datasets, get, pl, pp, report, tl
    from srdgene.errors import InputError
    from srdgene.estimators import (
        SRDClassifier,
        SRDClassifierCV,
        SRDRegressorCV,
        SRDSurvivalCV,
        StabilitySelector,
    )
    from srdgene.reading import read
    from srdgene.solver.path import srd_path
    from srdgene.solver.response_paths import cox_path, regression_path

__all__ = [
    "InputError",
    "SRDClassifier",
    "SRDClassifierCV",
    "SRDRegressorCV",
    "SRDSurvivalCV",
    "StabilitySelector",
    "cox_path",
    "datasets",
    "get",
    "pl",
    "pp",
    "read",
    "regression_path",
    "report",
    "srd_path",
    "tl",
]

_find = lazy_names(
    __name__,
    {name: name for name in ("datasets", "get", "pl", "pp", "report", "tl")}
    | dict.fromkeys(("SRDClassifier", "SRDClassifierCV", "StabilitySelector"), "estimators")
    | dict.fromkeys(("SRDRegressorCV", "SRDSurvivalCV"), "estimators")
    | dict.fromkeys(("cox_path", "regression_path"), "solver.response_paths")
    | {"InputError": "errors", "read": "reading", "srd_path": "solver.path"},
)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("srdgene")
    return _find(name)


def __dir__() -> list[str]:
    return __all__
