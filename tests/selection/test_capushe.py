"""The tables in capushe/ are simulated. The expected values are R capushe 1.1.3's answers on them."""

from pathlib import Path

import pandas as pd
import pytest

import minpen

FOLDER = Path(__file__).parent / "capushe"
EXPECTED = pd.read_csv(FOLDER / "expected.csv")
OPTIONS = {
    "ddse": {"method": "ddse"},
    "ddse_scoef": {"method": "ddse", "factor": 1.5},
    "djump": {"method": "jump"},
    "djump_thresh": {"method": "threshold"},
}


@pytest.mark.parametrize(
    "run", list(EXPECTED[EXPECTED.method.isin(OPTIONS)].itertuples()), ids=lambda r: f"{r.case}-{r.method}"
)
def test_same_model_and_kappa(run):
    table = pd.read_csv(FOLDER / f"{run.case}.csv")
    found = minpen.calibrate(table.contrast, table["shape"], table.complexity, **OPTIONS[run.method])
    assert table.model[found.index] == run.model
    assert found.kappa == pytest.approx(run.kappa, rel=1e-8)
