"""Chooses a size from the residual sums of squares of the best subsets of sizes 0, 1, 2, ...

The response has norm 1. In every calibration here, kappa estimates the variance of the noise.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from minpen._arrays import Floats
from minpen._selection.regression import robust_slope
from minpen._selection.result import Calibration, penalise
from minpen._selection.shapes import lebarbier_shape

EXACT_FIT = 1e-17  # A smaller variance, for a response of norm 1, is rounding.
RIVAL_SHARE = 0.87  # With this share of the penalty, noise alone still selects next to nothing.
AVERAGED_SHARE = 0.6  # A mean over shifts has about this share of the error that the penalty stands for.
TOO_DENSE = "too few large models: the selected one has {} terms, which leaves too few to measure the noise"


def complete_shape(rss: Floats, p: int) -> Floats:
    """The minimal penalty when any subset of p columns may be chosen."""
    return lebarbier_shape(np.arange(len(rss), dtype=float), p)


def can_measure_noise(n: int, size: int) -> bool:
    """Whether the residual of a model this large measures the noise well."""
    return n - size >= min(20, n / 4)


def residual_variance(rss: float, freedom: int) -> float:
    """The slope from the largest model to the saturated one, which has no residual."""
    # Less 2, so that the inverse is unbiased: a variance too small costs more than one too large.
    return max(float(rss) / max(freedom - 2, 1), EXACT_FIT)


def in_units(calibration: Calibration, unit: float) -> Calibration:
    """For a response of norm `unit`."""
    square = float(unit) * float(unit)
    with np.errstate(all="ignore"):
        contrast = calibration.contrast * square
    choices = tuple(choice._replace(kappa=choice.kappa * square) for choice in calibration.choices)
    return replace(calibration, contrast=contrast, kappa=calibration.kappa * square, choices=choices)


def with_variance(
    rss: Floats, shape: Floats, variance: float, factor: float, status: str = "ok"
) -> Calibration:
    return penalise(rss, shape, np.arange(len(rss), dtype=float), variance, factor, "residual", status=status)


def with_unknown_variance(rss: Floats, n: int, p: int, factor: float) -> Calibration:
    """For about as many columns as rows, or more: finds the size and the variance together.

    Large subsets fit most of the noise, so their slope says little about it. Minimising
    n log(rss) + penalty needs no variance. As log is concave, its minimiser also minimises
    rss + penalty * (its own rss) / n, which is the form returned.
    """
    rss = np.maximum(rss[: n // 2 + 1], EXACT_FIT * n)
    shape = complete_shape(rss, p) * _freedom_correction(rss, n)
    size, rival = (int((n * np.log(rss) + share * factor * shape).argmin()) for share in (1, RIVAL_SHARE))
    status = TOO_DENSE.format(size) if size > 0.4 * n else "ok"
    if rival >= 4 * (size + 1):
        # True variables that are left out inflate the variance, which then hides them all.
        status = f"two minima: about {size} and about {rival} variables explain the response equally well"
        size = rival
    return with_variance(rss, shape * (n - size) / n, float(rss[size]) / (n - size), factor, status)


def penalised_deviance(rss: Floats, n: int, p: int, factor: float) -> Floats:
    """The criterion that needs no variance."""
    return n * np.log(np.maximum(rss, EXACT_FIT)) + factor * complete_shape(rss, p) * _freedom_correction(
        rss, n
    )


def unknown_variance_aicc(rss: Any, freedom: Any, n: int) -> Any:
    """Hurvich and Tsai's criterion, for fits of this many degrees of freedom."""
    return n * np.log(np.maximum(rss, EXACT_FIT)) + 2 * n * (freedom + 1) / np.maximum(n - freedom - 2, 1e-9)


def rules_out_variance(variance: float, rss: float, freedom: int) -> bool:
    """Whether a residual, even one of few degrees of freedom, rules this variance out."""
    from scipy.special import chdtr

    return freedom > 0 and bool(chdtr(freedom, max(rss, EXACT_FIT * freedom) / variance) < 1e-3)


def only_noise_is_left(rss: Floats, n: int, p: int) -> bool:
    """Whether the second half of a path falls hardly faster than the best of p noise columns would."""
    noise = (p - _noise_left(np.arange(len(rss), dtype=float), p)) * _freedom_correction(rss, n)
    large = slice(len(rss) // 2, None)
    return len(rss) > 2 and robust_slope(noise[large], n * np.log(rss[large])) < 1.2


def _freedom_correction(rss: Floats, n: int) -> Floats:
    """How much more n log(rss) falls per column, as fewer degrees of freedom remain."""
    share = np.clip(np.arange(len(rss)), 1e-9, n - 0.5) / n
    return -np.log1p(-share) / share


class SortedFit(NamedTuple):
    variance: float
    status: str
    n_signal: int  # The coefficients that were taken for signal while the slope was measured.
    start: int  # Of the slope.


def _fit_sorted_coefficients(rss: Floats, final: Floats, rounding: float) -> SortedFit:
    """For a whole orthonormal basis, or nearly: the variance is the slope among the small coefficients.

    The slope is taken against the curve that sorted noise follows. That curve depends on how many
    coefficients are noise, so the two are refined in turn. `final` is the penalty at variance 1, and a
    sum of squares below `rounding` is 0.
    """
    p = len(rss) - 1
    size = 0
    for share in (0.5, 0.25, 0.25):
        signal = min(size, p // 2)
        start = signal + int(share * (p - signal))
        expected = _noise_left(np.array(start - signal), p - signal)
        variance = max((rss[start] - rss[p]) / expected, rounding / p)
        size = int((rss + variance * final).argmin())
    status = TOO_DENSE.format(size) if size > 0.4 * p else "ok"
    if variance <= rounding and size > max(32, p / 20):  # Too many for a signal without noise.
        status = "the slope is not positive: most coefficients are exactly 0, as for rare counts"
    return SortedFit(variance, status, signal, start)


def best_basis(curves: dict[Any, Floats], averaged: list[Any], factor: float, rounding: float) -> Any:
    """All are judged at one variance: the least, as a basis that suits the signal badly inflates it."""
    length = len(next(iter(curves.values())))
    final = factor * lebarbier_shape(np.arange(length, dtype=float), length - 1)
    fits = {label: _fit_sorted_coefficients(rss, final, rounding) for label, rss in curves.items()}
    trusted = {label: fit for label, fit in fits.items() if fit.status == "ok"} or fits
    final *= min(fit.variance for fit in trusted.values())

    def score(label: Any) -> float:
        size = (curves[label] + final).argmin()
        return float(curves[label][size] + final[size] * (AVERAGED_SHARE if label in averaged else 1))

    return min(trusted, key=score)


def with_sorted_coefficients(rss: Floats, factor: float, rounding: float = EXACT_FIT) -> Calibration:
    p = len(rss) - 1
    final = complete_shape(rss, p)
    variance, status, signal, start = _fit_sorted_coefficients(rss, factor * final, rounding)
    sizes = np.arange(p + 1.0)
    shape = np.append(sizes[:signal], p - _noise_left(sizes[: p + 1 - signal], p - signal))
    facts: dict[str, Any] = {"fitted_range": (start, p), "status": status}
    return penalise(rss, shape, sizes, variance, factor, "slope", optimal_shape=2 * final, **facts)


def _noise_left(removed: Floats, count: int) -> Floats:
    """The expected sum of squares of `count` standard normals without the `removed` largest."""
    from scipy.special import ndtri

    cut = -ndtri(np.maximum(removed / count, 1e-300) / 2)
    return count - removed - count * cut * np.sqrt(2 / np.pi) * np.exp(-(cut**2) / 2)
