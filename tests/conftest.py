from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import settings
from scipy import sparse

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets that may lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not beside this checkout")
    return folder


@pytest.fixture(scope="session", autouse=True)
def _checkpoints_stay_out_of_the_users_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SRDGENE_CHECKPOINTS", str(tmp_path_factory.mktemp("checkpoints")))
        yield


@pytest.fixture(scope="session")
def marked_counts():
    """Makes counts in which genes 3k to 3k + 2 are `fold` times higher in the k-th class."""

    def make(classes, n_each=20, n_genes=60, fold=4):
        codes = np.arange(n_each * len(classes)) % len(classes)
        means = np.where(np.arange(n_genes) // 3 == codes[:, None], 30.0 * fold, 30.0)
        means[:, -1] = 0.5  # counts have zeros
        samples = [f"s{number}" for number in range(len(codes))]
        return AnnData(
            np.random.default_rng(0).poisson(means).astype(np.float32),
            obs=pd.DataFrame({"label": pd.Categorical(np.array(classes)[codes])}, index=samples),
            var=pd.DataFrame(index=[f"g{number}" for number in range(n_genes)]),
        )

    return make


@pytest.fixture(scope="session")
def patients():
    """Makes arrays whose first `n_true` genes follow a hidden risk, as do `time` and `level`.

    `age` moves the time too, and no gene.
    """

    def make(seed=0, n_samples=120, n_genes=60, n_true=5, effect=1.0):
        rng = np.random.default_rng(seed)
        risk, age = rng.standard_normal((2, n_samples))
        X = np.linspace(6, 12, n_genes) + rng.standard_normal((n_samples, n_genes))
        X[:, :n_true] += effect * risk[:, None]
        times, ends = rng.exponential(np.exp(-risk - age / 2)), rng.exponential(2, n_samples)
        obs = {
            "time": np.ceil(20 * np.minimum(times, ends)),
            "event": times < ends,
            "level": 50 + 10 * risk + 3 * rng.standard_normal(n_samples),
            "age": 60 + 8 * age,
        }
        return AnnData(
            X.astype(np.float32),
            obs=pd.DataFrame(obs, index=[f"s{number}" for number in range(n_samples)]),
            var=pd.DataFrame(index=[f"g{number}" for number in range(n_genes)]),
        )

    return make


@pytest.fixture(scope="session")
def quick_select():
    """`tl.select` on a copy, with few models and permutations."""
    import srdgene as sg

    def run(adata, groupby="label", **options):
        few = {"n_repeats": 1, "n_folds": 5, "n_permutations": 20, "n_jobs": 1}
        groupby = None if {"outcome", "time"} & set(options) else groupby
        return sg.tl.select(adata, groupby, copy=True, **few | options)

    return run


@pytest.fixture(scope="session")
def assert_holds_rate():
    """Fails if more than 16 of 100 seeded studies without an effect get a gene at q <= 0.1.

    A true rate of 10% passes 49 times in 50, and one of 25% once in 50.
    """

    def check(selects_a_gene):
        assert sum(bool(selects_a_gene(seed)) for seed in range(100)) <= 16

    return check


@pytest.fixture(scope="session")
def n_selected():
    """By the gene test of a default run, without the wait for its models."""
    import srdgene as sg

    def count(adata, groupby="label", **options):
        usual = {"model": False, "wrong_labels": 0.2, "n_permutations": 20, "n_jobs": 1}
        sg.tl.select(adata, groupby, quiet=True, **usual | options)
        return sg.get.summary(adata)["n_selected"]

    return count


@pytest.fixture(scope="session")
def make_cells():
    """Sparse counts from donors that give two samples each, with effects of donor and sample.

    Genes 0-4 mark the first cell type and 5-9 the second. `effect` raises 10-14 when treated.
    """

    def make(seed=0, n_donors=6, n_cells=30, n_genes=200, effect=0.0):
        rng = np.random.default_rng(seed)
        sample = np.repeat(np.arange(2 * n_donors), n_cells)
        kind = np.arange(len(sample)) % 3
        log_means = (
            rng.normal(-2.5, 0.5, n_genes) + rng.normal(0, 0.3, (n_donors, n_genes))[sample // 2]
        )
        log_means += rng.normal(0, 0.4, (2 * n_donors, n_genes))[sample]
        log_means[kind == 0, :5] += 3
        log_means[kind == 1, 5:10] += 3
        log_means[sample % 2 == 1, 10:15] += effect
        obs = {
            "donor": [f"d{s // 2}" for s in sample],
            "sample": [f"s{s}" for s in sample],
            "condition": np.where(sample % 2, "treated", "control"),
            "sex": np.where(sample // 2 % 2, "female", "male"),
            "label": np.array(["T/NK", "β cell", "other"])[kind],
        }
        X = sparse.csr_matrix(rng.poisson(np.exp(log_means)), dtype=np.float32)
        return AnnData(X, obs=pd.DataFrame(obs).rename(index=str))

    return make


@pytest.fixture(scope="session")
def study_of():
    """Makes the engine's study from values and class codes; two classes give one contrast."""
    from srdgene.solver.loss import Loss
    from srdgene.study.outcome import Classes, Contrast
    from srdgene.study.study import Settings, Study

    def make(X, codes, loss="ramp", **settings):
        n = codes.max() + 1
        contrasts = (Contrast(0, 1),) if n == 2 else tuple(map(Contrast, range(n)))
        X = np.asfortranarray(X, np.float32)
        return Study(
            X,
            Classes.unnamed(codes, contrasts),
            np.ones(len(codes)),
            Settings(Loss(loss), **settings),
        )

    return make


@pytest.fixture(scope="session")
def huber_by_cvxpy():
    """The coefficients and intercept of the convex model, from an independent solver."""
    import cvxpy as cp

    def solve(X, y, weights, l1, l2, factors=1.0):
        coef, intercept = cp.Variable(X.shape[1]), cp.Variable()
        losses = cp.huber(cp.pos(1 - cp.multiply(y, X @ coef + intercept)), 1)
        sized = cp.multiply(factors, coef)
        objective = weights @ losses + l1 * cp.norm1(sized) + l2 / 2 * cp.sum_squares(sized)
        cp.Problem(cp.Minimize(objective)).solve(solver=cp.CLARABEL)
        return coef.value, intercept.value

    return solve
