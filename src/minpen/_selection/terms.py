"""A penalty shape made of several terms."""

from __future__ import annotations

import numpy as np

from minpen._arrays import Floats
from minpen._selection.curve import Curve


def fit_terms(contrast: Floats, terms: Floats, complexity: Floats) -> Floats:
    """The slope of -contrast on each term, fitted jointly over the large models.

    Terms are often nearly collinear there. Free slopes could then have opposite signs, and reward
    complexity among the small models, so none may be negative.
    """
    from scipy.optimize import nnls

    curve = Curve(contrast, complexity, complexity)
    rows = curve.rows[curve.large()]
    if len(rows) < terms.shape[1] + 2:
        raise ValueError(f"too few large models: {len(rows)} cannot calibrate {terms.shape[1]} terms")
    columns = np.column_stack([terms[rows], -contrast[rows]])
    units = np.ptp(columns, axis=0)
    units[units == 0] = np.inf
    columns = (columns - columns.mean(axis=0)) / units
    slopes = nnls(columns[:, :-1], columns[:, -1])[0]
    if not slopes.any():
        raise ValueError("the slope is not positive: over the large models, the contrast falls with no term")
    return slopes * units[-1] / units[:-1]
