"""A contrast curve, and the model that each constant selects on it."""

from __future__ import annotations

from typing import Any

import numpy as np

from minpen._arrays import Floats
from minpen._kernels.regression import lower_hull


class Curve:
    """The best model of each shape, by increasing shape. Models with a NaN are left out.

    As kappa grows from 0, the minimiser of contrast + kappa * shape walks down the lower convex hull:
    it is the point `steps[i]` from `breaks[i]` on. At a break the smaller model wins.
    """

    def __init__(self, contrast: Floats, shape: Floats, complexity: Floats) -> None:
        known = np.flatnonzero(~np.isnan(contrast + shape + complexity))
        rows = known[np.lexsort((contrast[known], shape[known]))]
        self.rows = rows[np.diff(shape[rows], prepend=-np.inf) > 0]
        self.contrast = contrast[self.rows]
        self.shape = shape[self.rows]
        self.complexity = complexity[self.rows]
        falling = slice(int(self.contrast.argmin()) + 1)
        self.steps = lower_hull(self.shape[falling], self.contrast[falling])[::-1]
        self.breaks = np.append(0.0, -np.diff(self.contrast[self.steps]) / np.diff(self.shape[self.steps]))

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, kappa: Any) -> Any:
        """The caller's row that each kappa selects. A negative kappa counts as 0."""
        return self.rows[self.steps[np.searchsorted(self.breaks[1:], kappa, side="right")]]

    def halfway(self) -> float:
        """The complexity from which models count as large."""
        smallest, largest = self.complexity.min(), self.complexity.max()
        return float(largest / 2 if 0 <= smallest <= largest / 4 else (smallest + largest) / 2)

    def large(self) -> slice:
        """The large models, and enough others for a regression if the grid is coarse there."""
        count = int((self.complexity >= self.halfway()).sum())
        return slice(-max(count, min(5, len(self) // 2 + 1), 2), None)

    def span(self, points: slice) -> tuple[float, float]:
        """The smallest and largest complexity of these points."""
        return float(self.complexity[points].min()), float(self.complexity[points].max())
