"""The regular grids that one coordinate allows."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from minpen._arrays import Bools, Floats, Ints, as_floats
from minpen._histograms.rounding import find_rounding

LARGEST_VALUE = 1e150  # Beyond these two, densities and their squares leave the range of floats.
NARROWEST_BIN = 1e-150


class Axis:
    """Grids from `low` to `high`, in at most `max_bins` bins.

    On a lattice of `n_steps` values, a bin is a whole number of steps wide, with edges halfway between
    values. Such a grid may overhang the data, which it does on the side of their longer tail.
    """

    def __init__(self, x: Floats, limits: Floats | None = None, resolution: float | None = None) -> None:
        """`x` is sorted, and within the limits."""
        low, high = map(float, x[[0, -1]] if limits is None else limits)
        check_extent(low, high)
        finest = max(2 * math.ulp(max(-low, high)), NARROWEST_BIN)
        self.rounding = find_rounding(x, resolution)
        self.limits, self.resolution = limits, resolution
        self.n_steps = 0
        step, origin, _ = self.rounding
        if origin is not None and step >= finest:
            first = math.floor((low - origin) / step + 0.5 + 1e-9)
            last = max(first, math.ceil((high - origin) / step - 0.5 - 1e-9))
            self.low, self.high = origin + (first - 0.5) * step, origin + (last + 0.5) * step
            self.max_bins = self.n_steps = last - first + 1
            self.overhangs_left = high - x[len(x) // 2] < x[len(x) // 2] - low
        elif high - low <= finest and limits is None:
            margin = max(0.5, finest)  # As in numpy.
            self.low, self.high, self.max_bins = low - margin, high + margin, 1
        else:
            self.low, self.high = low, high
            self.max_bins = max(1, int((high - low) / max(step, finest)))
        self.ends = min(self.low, low), max(self.high, high)

    def allowed(self, n_bins: Ints) -> Ints:
        """For each number of bins, the nearest that is allowed and no larger."""
        n_bins = np.minimum(n_bins, self.max_bins)
        return -(self.n_steps // (-self.n_steps // n_bins)) if self.n_steps else n_bins

    def grids(self, n_bins: Ints) -> tuple[Floats, Floats]:
        """The first edge and the bin width of each grid."""
        if not self.n_steps:
            return np.full(len(n_bins), self.low), (self.high - self.low) / n_bins
        steps = (-(-self.n_steps // n_bins)).astype(float)
        overhang = (steps * n_bins - self.n_steps) * self.overhangs_left
        return self.low - overhang * self.rounding.step, steps * self.rounding.step

    def edges(self, n_bins: int) -> Floats:
        (start,), (width,) = self.grids(np.array([n_bins]))
        edges = np.arange(n_bins + 1) * width + start
        if not self.n_steps:
            edges[-1] = self.high
        return self.enclose(edges)

    def enclose(self, edges: Floats) -> Floats:
        """Moves the outer edges to the caller's limits, or else so that no value is left out."""
        if self.limits is None:
            edges[[0, -1]] = min(edges[0], self.ends[0]), max(edges[-1], self.ends[1])
        else:
            edges[[0, -1]] = self.limits
        return edges


def check_extent(low: float, high: float) -> None:
    if max(-low, high) > LARGEST_VALUE:
        raise ValueError(f"x and range must lie within ±{LARGEST_VALUE:g}")


def as_limits(value: Any, n_columns: int) -> Floats:
    """The `range` argument, as one (low, high) row per column."""
    limits = as_floats(value, "range", ndim=(1, 2))
    if limits.shape not in ((2,), (n_columns, 2)):
        raise ValueError(f"range must be (low, high), or one such pair per column, not {value!r}")
    if not (limits[..., 1] > limits[..., 0] + NARROWEST_BIN).all():
        raise ValueError(f"range must go from a lower to a higher number, not {value!r}")
    return np.broadcast_to(limits, (n_columns, 2))


def usable(columns: Floats, limits: Floats | None) -> Bools:
    """Which points have all their coordinates, and within the limits."""
    inside = ~np.isnan(columns) if limits is None else (limits[:, :1] <= columns) & (columns <= limits[:, 1:])
    keep: Bools = np.logical_and.reduce(inside)
    if not keep.any():
        raise ValueError("all values of x are missing" + ("" if limits is None else " or outside range"))
    return keep
