import numpy as np
import pandas as pd
import pytest
from anndata import AnnData


@pytest.fixture(scope="session")
def arrays():
    """Logged arrays of 200 genes, of which the first 20 differ by 1.2 SDs between the classes."""
    fixed = np.random.default_rng(0)
    means, spreads = fixed.normal(8, 2, 200), fixed.uniform(0.4, 1.0, 200)
    effects = np.where(np.arange(200) < 20, 0.6, 0) * np.where(np.arange(200) % 4, 1, -1)

    def make(seed, n=100, share=0.5, shifted=False):
        rng = np.random.default_rng(seed)
        is_case = rng.permutation(n) < share * n
        X = means + spreads * (rng.normal(size=(n, 200)) + np.outer(2 * is_case - 1, effects))
        if shifted:  # another platform
            X = X * rng.uniform(0.2, 0.5, 200) + rng.normal(0, 2, 200)
        obs = {"label": np.where(is_case, "case", "control"), "batch": rng.choice(["A", "B"], n)}
        return AnnData(
            X,
            obs=pd.DataFrame(obs, index=[f"s{seed}_{number}" for number in range(n)]),
            var=pd.DataFrame(index=[f"probe{number}" for number in range(200)]),
        )

    return make


@pytest.fixture(scope="session")
def trained(arrays, quick_select):
    return quick_select(arrays(1), n_permutations=0)
