"""What the noise around a segmentation is like."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._kernels.evidence import N_SCALES, Profile

TINY = 1e-18  # stands for a variance of zero, in units of the typical step
LENGTHS = 2.0 ** np.arange(N_SCALES)
PREDICTORS = {"smoothed": 1, "two_term": 2, "trend": 2}
PRIOR_PAIRS = 4  # A scale with few pairs leans on the one below, as if that one were this many.


@dataclass(frozen=True)
class Noise:
    """The kind of noise that was found.

    Attributes
    ----------
    sd : float
        The typical standard deviation around the segments' levels, with outliers pulled in.
    correlated : bool
        Neighbouring points move together: waves, a trend, a season or a random walk.
    heavy_tailed : bool
        Large deviations are more common than in Gaussian noise.
    uneven : bool
        Some stretches are noisier than others.
    """

    sd: float
    correlated: bool = False
    heavy_tailed: bool = False
    uneven: bool = False

    def __str__(self) -> str:
        if self.sd == 0:
            return "none"
        kinds = ["correlated" if self.correlated else "independent"]
        kinds += ["heavy-tailed"] * self.heavy_tailed + ["uneven"] * self.uneven
        return f"{', '.join(kinds)}, sd {self.sd:.3g}"


@dataclass(frozen=True)
class Scales:
    """The noise as the kernels take it: see `Noise` in csrc/evidence/strength.hpp."""

    variances: Floats
    tail: float = 0.0
    correlated: bool = False


def independent(variance: float, tail: float = 0.0) -> Scales:
    return Scales(np.full(N_SCALES, max(variance, TINY), float), tail)


def variance_by_scale(profile: Profile, starts: Ints) -> Floats:
    """The variance of a mean of 1, 2, 4, ... points, times that number. It never falls with the scale."""
    measured, pairs = profile.variance_by_scale(starts).tolist()
    variances = [max(measured[0], TINY)]
    for variance, count in zip(measured[1:], pairs[1:], strict=True):
        variances.append(variances[-1] + max(variance - variances[-1], 0) * count / (count + PRIOR_PAIRS))
    return np.array(variances)


def growth_with_scale(profile: Profile, starts: Ints) -> float:
    """The largest z-score by which the variance at some scale exceeds that of single points."""
    measured, pairs = profile.variance_by_scale(starts).tolist()
    largest = 0.0
    for variance, count in zip(measured[1:], pairs[1:], strict=True):
        if count:  # Wilson and Hilferty's cube root makes a chi-squared ratio Gaussian.
            spread = 2 / (9 * count)
            largest = max(largest, ((variance / (measured[0] + TINY)) ** (1 / 3) - 1 + spread) / spread**0.5)
    return largest


def excess_kurtosis(errors: dict[str, float], n: int) -> float:
    """What is left of it after two standard errors."""
    return max(0.0, errors["fourth"] / (errors["plain"] + TINY) ** 2 - 3 - 2 * math.sqrt(24 / n))


def correlated_deviance(errors: dict[str, float], n: int) -> float:
    """Twice the negative log-likelihood of the best predictor of the residuals, with log n per constant.

    A slope pays for two, as a change does.
    """
    return min(deviance(errors[name], n) + count * math.log(n) for name, count in PREDICTORS.items())


def deviance(error: float, n: int) -> float:
    return n * math.log(max(error, TINY))
