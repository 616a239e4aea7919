"""Denoising by thresholding in an orthonormal basis."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from minpen._arrays import Floats, Ints, as_floats, as_positive
from minpen._result import Result, public
from minpen._selection import subset_sizes
from minpen._selection.doubts import warn_if_doubtful
from minpen._selection.result import Calibration
from minpen._variables.bases import BASES, as_bases
from minpen._variables.design import standardise, tail_squares

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MIN_LENGTH = 16
ROUNDING = 1e-26  # The share of the sum of squares that a transform may get wrong.


@public("minpen")
@dataclass(frozen=True, eq=False, repr=False)
class Denoised(Result):
    """A signal rebuilt from its largest coefficients.

    Attributes
    ----------
    y, fitted : ndarray
        The signal, before and after.
    basis : str or int
        The chosen basis: its name, its key in a dict, or its position in a list.
    coef : ndarray
        The coefficients of `fitted` in that basis.
    support : ndarray of int
        The coefficients that were kept, in increasing order.
    threshold : float
        The smallest size among them; infinity if there is none.
    calibration : Calibration
        One row per number of coefficients, from 0. Its `kappa` estimates the variance of the noise.
    """

    y: Floats
    fitted: Floats
    basis: Any
    coef: Floats
    support: Ints
    threshold: float
    calibration: Calibration

    def plot(self, ax: Any = None) -> Figure:
        """Draw the signal and the contrast curve; on `ax`, as many as fit."""
        from minpen._plots.variables import plot_denoised

        return plot_denoised(self, ax)

    def __repr__(self) -> str:
        return (
            f"Denoised: {len(self.support)} of {len(self.y)} coefficients in basis {self.basis!r}, "
            f"threshold {self.threshold:.3g}, noise {self.calibration.kappa**0.5:.3g}"
            + ("" if self.calibration.status == "ok" else f"\n  status: {self.calibration.status}")
        )


def denoise(y: ArrayLike, *, basis: Any = None, factor: float = 2) -> Denoised:
    """Keep the coefficients of a signal that stand out from white noise of unknown level.

    This is complete variable selection in an orthonormal basis. The threshold adapts: it is lower
    when many coefficients are large.

    Parameters
    ----------
    y : array_like of shape (n,)
        Evenly spaced values, at least 16, with none missing.
    basis : str, ndarray, (callable, callable), or a list or dict of these, optional
        "haar", "cosine", "fourier" or "identity"; an orthonormal matrix with one basis vector per
        column; or a transform and its inverse. Among several, the one with the least penalised
        contrast is chosen. By default, among those four.
    factor : float
        The ratio of the final penalty to the minimal one.

    Returns
    -------
    Denoised

    Warns
    -----
    CalibrationWarning
        If so many coefficients are kept that the noise cannot be measured.
    """
    factor = as_positive(factor, "factor")
    y = as_floats(y, "y").copy()
    if np.isnan(y).any():
        raise ValueError(f"y is missing at position {np.isnan(y).argmax()}, and a basis needs every value")
    if len(y) < MIN_LENGTH:
        raise ValueError(f"y needs at least {MIN_LENGTH} values to measure the noise, but has {len(y)}")
    bases = BASES if basis is None else as_bases(basis, len(y))
    scaled = y.copy()
    unit = float(standardise(scaled[:, None], centre=False)[1][0])

    fits = {}
    for label, (forward, _) in bases.items():
        coef = np.asarray(forward(scaled.copy()), dtype=float)
        rss = tail_squares(np.append(np.sort(np.abs(coef))[::-1], 0))
        fits[label] = coef, subset_sizes.with_sorted_coefficients(rss, factor, ROUNDING)
    label = _best_basis({label: calibration for label, (_, calibration) in fits.items()})

    coef, calibration = fits[label]
    support = np.sort(np.argsort(-np.abs(coef), kind="stable")[: calibration.index])
    kept = np.zeros_like(coef)
    kept[support] = coef[support] * unit
    fitted = np.asarray(bases[label][1](kept.copy()), dtype=float)
    threshold = float(np.abs(kept[support]).min(initial=np.inf))
    calibration = subset_sizes.in_units(calibration, unit)
    warn_if_doubtful(calibration)
    return Denoised(y, fitted, label, kept, support, threshold, calibration)


def _best_basis(calibrations: dict[Any, Calibration]) -> Any:
    """All are judged at one variance: the least, as a basis that suits the signal badly inflates it."""
    trusted = {label: c for label, c in calibrations.items() if c.status == "ok"} or calibrations
    variance = min(c.kappa for c in trusted.values())
    scores = {label: (c.contrast + c.penalty * (variance / c.kappa)).min() for label, c in trusted.items()}
    return min(scores, key=scores.__getitem__)
