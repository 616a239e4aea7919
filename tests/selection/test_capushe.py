"""The tables in capushe/ are simulated. The expected values are R capushe 1.1.3's answers on them."""

from pathlib import Path

import pandas as pd
import pytest

import minpen
from minpen._selection.curve import Curve
from minpen._selection.methods import plateaus

FOLDER = Path(__file__).parent / "capushe"
EXPECTED = pd.read_csv(FOLDER / "expected.csv")
OPTIONS = {
    "ddse": {"method": "ddse"},
    "ddse_scoef": {"method": "ddse", "factor": 1.5},
    "djump": {"method": "jump"},
    "djump_thresh": {"method": "threshold"},
}


@pytest.mark.filterwarnings("ignore::minpen.CalibrationWarning")
@pytest.mark.parametrize(
    "run", list(EXPECTED[EXPECTED.method.isin(OPTIONS)].itertuples()), ids=lambda r: f"{r.case}-{r.method}"
)
def test_same_model_and_kappa(run):
    table = pd.read_csv(FOLDER / f"{run.case}.csv")
    found = minpen.calibrate(table.contrast, table["shape"], table.complexity, **OPTIONS[run.method])
    assert table.model[found.index] == run.model
    assert found.kappa == pytest.approx(run.kappa, rel=1e-8)


@pytest.mark.parametrize("case", EXPECTED.case.unique())
def test_every_regression_has_the_same_slope(case):
    table = pd.read_csv(FOLDER / f"{case}.csv")
    expected = pd.read_csv(FOLDER / "expected_ddse_slopes.csv").query("case == @case and method == 'ddse'")
    curve = Curve(*(table[name].to_numpy(float) for name in ("contrast", "shape", "complexity")))
    assert plateaus(curve, curve, 2).slopes == pytest.approx(expected.kappa.to_numpy(), rel=1e-8)
