"""Signs that a curve cannot be calibrated."""

from __future__ import annotations

import warnings

import numpy as np

from minpen._selection.curve import Curve
from minpen._selection.regression import robust_slope
from minpen._selection.result import Calibration

ENOUGH_MODELS = 10


class CalibrationWarning(UserWarning):
    """The selected model is doubtful. The calibration's `status` says why."""


def warn_if_doubtful(calibration: Calibration) -> None:
    """To be called from a public function: the warning points at that function's caller."""
    if calibration.status != "ok":
        warnings.warn(calibration.status, CalibrationWarning, stacklevel=3)


def too_few_large_models(curve: Curve, selected: float) -> str | None:
    """The heuristic needs many models well beyond the selected complexity, on a straight line."""
    largest = curve.complexity.max()
    if len(curve) < ENOUGH_MODELS:
        return f"too few large models: there are only {len(curve)} shapes, and a slope needs {ENOUGH_MODELS}"
    if selected > curve.halfway():
        return f"too few large models: complexity {selected:g} was selected, and the largest is {largest:g}"
    if selected > 0.4 * curve.halfway() and _still_bends(curve):
        return f"too few large models: the contrast is still bending at complexity {largest:g}"
    return None


def _still_bends(curve: Curve) -> bool:
    """Whether each of the last three quarters is clearly flatter than the one before."""
    quarters = np.array_split(np.arange(len(curve)), 4)
    slopes = np.array([robust_slope(curve.shape[part], curve.contrast[part]) for part in quarters])
    return bool(np.all(slopes[:-1] > 1.3 * slopes[1:]))
