"""Classical penalties, to compare with or to pass to `calibrate` as shapes.

All are on the scale of the deviance: add them to -2 log-likelihood, or to a residual sum of squares
divided by the variance of the noise. `select` applies one to a `segment_path`.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from minpen._arrays import Floats, Ints, as_count, as_floats, as_positive, check_choice
from minpen._selection.doubts import CalibrationWarning
from minpen._selection.shapes import lebarbier_shape

__all__ = [
    "aic",
    "aicc",
    "bic",
    "birge_massart",
    "lebarbier",
    "log_binomial",
    "mallows_cp",
    "modified_bic",
    "select",
]

_Model = TypeVar("_Model", covariant=True)


class _Path(Protocol[_Model]):
    @property
    def costs(self) -> Floats: ...
    @property
    def n_samples(self) -> int: ...
    @property
    def is_least_squares(self) -> bool: ...
    def lengths(self, n_segments: int, /) -> Ints: ...
    def segmentation(self, n_segments: int, /) -> _Model: ...


def aic(dimension: ArrayLike) -> Floats:
    """Akaike's penalty, 2 D, for D parameters."""
    return 2 * _sizes(dimension)


def mallows_cp(dimension: ArrayLike) -> Floats:
    """Mallows' penalty, 2 D: Akaike's, for least squares with a known variance."""
    return aic(dimension)


def aicc(dimension: ArrayLike, n_samples: int) -> Floats:
    """Akaike's penalty corrected for small samples, 2 D n / (n - D - 1). Infinite from D = n - 1 on."""
    spare = np.maximum(as_count(n_samples, "n_samples") - _sizes(dimension) - 1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return aic(dimension) * n_samples / spare


def bic(dimension: ArrayLike, n_samples: int) -> Floats:
    """Schwarz's penalty, D log n."""
    return _sizes(dimension) * np.log(as_count(n_samples, "n_samples"))


def birge_massart(dimension: ArrayLike, log_count: ArrayLike = 0, *, constant: float = 2) -> Floats:
    """Birgé and Massart's penalty, K D (1 + sqrt(2 L))², with the weight L = log_count / D.

    Parameters
    ----------
    dimension : array_like
        D for each model.
    log_count : array_like
        The log of the number of models of that dimension: 0 for nested models, ``log_binomial(p, D)``
        for subsets of p variables, ``log_binomial(n - 1, D - 1)`` for segmentations of n points.
    constant : float
        K. The risk is bounded for K > 1.
    """
    root = np.sqrt(_sizes(dimension)) + np.sqrt(2 * _sizes(log_count, "log_count"))
    return as_positive(constant, "constant") * root**2


def lebarbier(dimension: ArrayLike, n_samples: int) -> Floats:
    """Lebarbier's penalty, D (2 log(n / D) + 5), for D segments of n points or D variables out of n."""
    sizes = _sizes(dimension)
    if sizes.max() > as_count(n_samples, "n_samples"):
        raise ValueError(f"dimension must be at most n_samples, which is {n_samples}")
    return 2 * lebarbier_shape(sizes, n_samples)


def modified_bic(lengths: ArrayLike) -> float:
    """Zhang and Siegmund's penalty for one segmentation: sum(log lengths) + (2 D - 1) log n."""
    lengths = as_floats(lengths, "lengths")
    if not (lengths >= 1).all():
        raise ValueError("lengths must be at least 1")
    return float(np.log(lengths).sum() + (2 * len(lengths) - 1) * np.log(lengths.sum()))


def log_binomial(n: int, k: ArrayLike) -> Floats:
    """The log of the number of ways to choose k things out of n."""
    from scipy.special import gammaln

    total, chosen = _sizes(n, "n"), _sizes(k, "k")
    if (chosen > total).any():
        raise ValueError(f"k must be at most n, which is {n}")
    return np.maximum(gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1), 0)


def _sizes(values: ArrayLike, name: str = "dimension") -> Floats:
    sizes = as_floats(values, name, (0, 1))
    if (sizes < 0).any():
        raise ValueError(f"{name} must not be negative")
    return sizes


# For d segments of n points. The likelihood criteria count the d - 1 positions as parameters.
_LEAST_SQUARES: dict[str, Callable[[Ints, int], Floats]] = {
    "mallows_cp": lambda d, n: mallows_cp(d),
    "birge_massart": lambda d, n: birge_massart(d, log_binomial(n - 1, d - 1)),
    "lebarbier": lebarbier,
}
_LIKELIHOOD: dict[str, Callable[[Ints, int], Floats]] = {
    "aic": lambda d, n: aic(2 * d - 1),
    "aicc": lambda d, n: aicc(2 * d - 1, n),
    "bic": lambda d, n: bic(2 * d - 1, n),
    "modified_bic": lambda d, n: bic(2 * d - 1, n) + np.log(n - d + 1),  # The least over all lengths.
}


def select(path: _Path[_Model], penalty: str, *, variance: float | None = None) -> _Model:
    """The segmentation that a classical penalty selects on a path.

    Parameters
    ----------
    path : SegmentationPath
        From `minpen.segment_path`.
    penalty : {"mallows_cp", "birge_massart", "lebarbier", "aic", "aicc", "bic", "modified_bic"}
        The first three count D segments as D parameters. The others also count the D - 1 positions.
    variance : float, optional
        The variance of the noise: ``cost / variance + penalty`` is minimised. Without it, the costs
        must be sums of squares of one channel. The last four then minimise ``n log(cost) + penalty``
        over at most n / 2 segments, and the first three use the residual variance of "modified_bic".

    Returns
    -------
    Segmentation

    Warns
    -----
    CalibrationWarning
        If the path's last segmentation is selected, so that a longer path might hold a better one.
    """
    formulas = _LEAST_SQUARES | _LIKELIHOOD
    check_choice(penalty, "penalty", formulas)
    n, sizes = path.n_samples, np.flatnonzero(np.isfinite(path.costs)) + 1
    costs = path.costs[sizes - 1]

    def minimise(name: str, deviance: Floats) -> int:
        scores = deviance + formulas[name](sizes, n)
        if name == "modified_bic":
            # The scores are lower bounds, so only the promising segmentations need tracing.
            traced = np.zeros(len(sizes), dtype=bool)
            while not traced[best := scores.argmin()]:
                scores[best], traced[best] = deviance[best] + modified_bic(path.lengths(sizes[best])), True
        return int(scores.argmin())

    deviance = None if variance is None else costs / as_positive(variance, "variance")
    if deviance is None:
        if not path.is_least_squares:
            raise ValueError(
                "this path's costs are no sums of squares of one channel: give variance, 1 for a likelihood"
            )
        costs = np.maximum(costs, max(1e-15 * costs[0], 1e-300))  # Below rounding, all fits are exact.
        deviance = np.where(sizes <= max(n // 2, sizes[0]), n * np.log(costs), np.inf)
        if penalty in _LEAST_SQUARES:
            pilot = minimise("modified_bic", deviance)
            deviance = costs / costs[pilot] * max(n - sizes[pilot], 1)
    size = int(sizes[minimise(penalty, deviance)])
    if sizes[0] < size == sizes[-1] < n // 2:
        doubt = f"too few large models: {penalty} selects all {size} segments of the path. Raise max_segments"
        warnings.warn(doubt, CalibrationWarning, stacklevel=2)
    return path.segmentation(size)
