"""Penalties on a histogram's mean log-likelihood."""

from __future__ import annotations

import math

import numpy as np

from minpen import penalties
from minpen._arrays import Floats, Ints
from minpen._selection.calibrate import calibrate
from minpen._selection.result import Calibration

NAMES = ("overpenalized-aic", "aic", "aicc", "bic", "birge-rozenholc", "slope")
FEWEST_MODELS = 6
MAX_OVERPENALTY = 2.0  # Wider swings come from the density's own features, not from noise.


class Likelihood:
    """One criterion for a sample of n points.

    There are C(n - 1, D - 1) irregular histograms of D bins, so their penalty gains the log of that
    number. "birge-rozenholc" then becomes penalty B of Rozenholc, Mildenberger and Gather.
    """

    def __init__(self, name: str, n: int, overpenalty: float | None, *, irregular: bool) -> None:
        self.name, self.n, self.overpenalty, self.irregular = name, n, overpenalty, irregular
        self.learns = name == "slope" or (name == "overpenalized-aic" and overpenalty is None)
        self.calibration: Calibration | None = None

    def learn(self, contrast: Floats, n_bins: Ints) -> None:
        """Fits the criterion's constant, if it is to come from the data."""
        if self.name == "slope" and len(n_bins) > 1:
            self.calibration = slope_heuristic(contrast, self._shape(n_bins), n_bins, self.n)
        elif self.learns and self.name != "slope":
            self.overpenalty = learn_overpenalty(contrast, n_bins, self.n)

    def penalty(self, n_bins: Ints) -> Floats:
        found = self.calibration
        return self._shape(n_bins) * (found.factor * found.kappa if found else 1)

    def _shape(self, n_bins: Ints) -> Floats:
        n, free = self.n, n_bins - 1
        if self.name == "overpenalized-aic":
            total = (1 + (self.overpenalty or 0) * deviation(n_bins, n)) * free
        elif self.name == "birge-rozenholc":
            total = free + np.log(n_bins) ** 2.5
        elif self.name == "aicc":
            total = penalties.aicc(free, max(n, 2)) / 2
        else:
            total = free * (np.log(n) / 2 if self.name == "bic" else 1.0)
        return (total + penalties.log_binomial(n - 1, free) if self.irregular else total) / n


def deviation(n_bins: Ints, n: int) -> Floats:
    """Saumard and Navarro's epsilon: how far the excess risk strays from its mean, as a share of it."""
    ratio = math.log(n) / n_bins
    return np.maximum(np.sqrt(np.maximum(n_bins * (math.log(n) / n), ratio)), ratio)


def learn_overpenalty(contrast: Floats, n_bins: Ints, n: int) -> float:
    """The least C for which the paper's band, ±C·epsilon·(D - 1) / 2n, holds the large models' contrasts.

    The procedure is our own. The band is centred on a fitted line, which stands for the contrast's mean.
    With too few models to fit one, C is 1.
    """
    large = n_bins > n_bins.max() / 4
    if len(np.unique(n_bins[large])) < FEWEST_MODELS:
        return 1.0
    contrast, n_bins = contrast[large], n_bins[large]
    residuals = contrast - np.polynomial.Polynomial.fit(n_bins, contrast, 1)(n_bins)
    band = deviation(n_bins, n) * (n_bins - 1) / (2 * n)
    return min(float(np.max(np.abs(residuals) / band)), MAX_OVERPENALTY)


def slope_heuristic(contrast: Floats, shape: Floats, n_bins: Ints, n: int) -> Calibration:
    if len(np.unique(n_bins)) < FEWEST_MODELS:
        raise ValueError(
            f"the slope heuristic needs at least {FEWEST_MODELS} numbers of bins to compare, and this "
            "sample has too few distinct values; use the default criterion"
        )
    return calibrate(contrast, shape, n_bins, n)
