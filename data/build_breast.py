"""Build breast.h5ad from scikit-survival.

    pip install scikit-survival
    python data/build_breast.py

The data are the TRANSBIG series of Desmedt et al. 2007, Clin Cancer Res 13:3207 (GEO GSE7390), cut
to the 76 probes of Wang et al.'s signature, as scikit-survival (GPL 3) distributes them.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from sksurv.datasets import load_breast_cancer

from srdgene.atomic import replacing

GRADES = {"well differentiated": 1, "intermediate": 2, "poorly differentiated": 3}
DAYS_IN_A_YEAR = 365.25


def main() -> None:
    table, outcome = load_breast_cancer()
    probes = table.filter(regex=r"^X\d")  # R put an X before each id
    obs = pd.DataFrame(
        {
            "years": (outcome["t.tdm"] / DAYS_IN_A_YEAR).round(3),
            "metastasis": outcome["e.tdm"],
            "age": table["age"],
            "size": table["size"],
            "grade": table["grade"].astype(str).map(GRADES),
            "er": table["er"],
        }
    ).set_axis([f"patient{number}" for number in range(1, len(table) + 1)])
    var = pd.DataFrame(index=probes.columns.str.removeprefix("X"))
    with replacing(Path(__file__).with_name("breast.h5ad")) as draft:
        AnnData(probes.to_numpy(np.float32), obs=obs, var=var).write_h5ad(draft, compression="gzip")


if __name__ == "__main__":
    main()
