"""The slope heuristic for any table of models."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from minpen._arrays import as_floats
from minpen._selection import methods
from minpen._selection.curve import Curve
from minpen._selection.result import Calibration, Choice


def calibrate(
    contrast: ArrayLike,
    shape: ArrayLike,
    complexity: ArrayLike | None = None,
    n_samples: int | None = None,
    method: str = "median",
    factor: float = 2,
) -> Calibration:
    """Select a model by the slope heuristic."""
    contrast = as_floats(contrast, "contrast").copy()
    shape = as_floats(shape, "shape").copy()
    complexity = shape if complexity is None else as_floats(complexity, "complexity").copy()
    curve = Curve(contrast, shape, complexity)
    if len(curve.steps) < 2:
        raise ValueError("the contrast does not fall as the shape grows")
    plateaus = methods.plateaus(curve, curve, factor)
    kappas = {
        "slope": methods.slope(curve),
        "ddse": float(plateaus.slopes[plateaus.middle]),
        "jump": methods.jump(curve),
        "threshold": methods.threshold(curve),
        "window": methods.window(curve, n_samples or len(curve)),
    }
    choices = tuple(Choice(name, k, int(curve.select(factor * k))) for name, k in kappas.items() if k > 0)
    kappa = float(np.median([c.kappa for c in choices])) if method == "median" else kappas[method]
    large = curve.complexity[curve.large()]
    return Calibration(
        contrast=contrast,
        shape=shape,
        complexity=complexity,
        index=int(curve.select(factor * kappa)),
        kappa=kappa,
        factor=factor,
        method=method,
        fitted_range=(float(large.min()), float(large.max())),
        choices=choices,
    )
