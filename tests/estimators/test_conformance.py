import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from srdgene import SRDClassifier, SRDClassifierCV, SRDRegressorCV, StabilitySelector


def expected_failures(estimator):
    if not isinstance(estimator, SRDClassifier):
        reason = "a weighted sample lies in one fold, while its copies are dealt to several"
    elif estimator.solver == "newton" and estimator.tol > 1e-9:
        reason = "the check asks for 1e-9, less than the default tol; it passes with tol=1e-10"
    else:
        return {}
    return {f"check_sample_weight_equivalence_on_{x}_data": reason for x in ("dense", "sparse")}


# Some checks have random labels, for which no gene is the right answer.
@pytest.mark.filterwarnings("ignore:No features were selected")
@parametrize_with_checks(
    [
        SRDClassifier(),
        SRDClassifier(tol=1e-10),
        SRDClassifier(solver="gist"),
        SRDClassifierCV(),
        SRDClassifierCV(rule="1se"),
        SRDRegressorCV(),
        SRDRegressorCV(rule="min"),
        StabilitySelector(n_repeats=1, n_folds=3, n_permutations=10),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)
