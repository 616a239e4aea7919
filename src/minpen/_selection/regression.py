"""The slope of a contrast curve."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from minpen._kernels.regression import bisquare_slope


def robust_slope(shape: ArrayLike, contrast: ArrayLike) -> float:
    """Bisquare regression slope of -contrast on shape, with an intercept. NaN if all shapes are equal."""
    return -bisquare_slope(np.ascontiguousarray(shape, float), np.ascontiguousarray(contrast, float))
