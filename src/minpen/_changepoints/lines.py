"""The least-squares line of each segment."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from minpen._arrays import Floats, Ints
from minpen._changepoints.observations import Observations
from minpen._kernels.segments import power_of_two


class Lines(NamedTuple):
    """Arrays have a row per segment and a column per channel."""

    centres: Floats
    means: Floats
    slopes: Floats

    def at(self, segments: Ints, positions: NDArray[Any]) -> Floats:
        runs = positions[:, None] - self.centres[segments]
        with np.errstate(over="ignore"):
            return self.means[segments] + self.slopes[segments] * runs


def fit_lines(positions: Ints, values: Floats, weights: Floats | None, starts: Ints) -> tuple[Lines, Floats]:
    """The lines and the residuals. Values and weights have a column per channel, and nothing is NaN."""
    lengths = np.diff(starts, append=len(values))

    def total(terms: Floats) -> Floats:
        return np.add.reduceat(terms if weights is None else terms * weights, starts)

    counts = lengths[:, None] if weights is None else np.add.reduceat(weights, starts)
    counts = np.where(counts > 0, counts, np.inf)
    runs = positions[:, None].astype(float)
    centres, means = total(runs) / counts, total(values) / counts
    runs = runs - centres.repeat(lengths, 0)
    residuals = means.repeat(lengths, 0)
    np.subtract(values, residuals, out=residuals)
    spreads = total(runs * runs)
    points = lengths[:, None] if weights is None else np.add.reduceat(weights > 0, starts)
    slopes = total(runs * residuals) / np.where(points > 1, spreads, np.inf)
    rises = slopes.repeat(lengths, 0)
    rises *= runs
    residuals -= rises
    return Lines(centres, means, slopes), residuals


def lines_of(data: Observations, weights: Floats | None, starts: Ints) -> tuple[Lines, float]:
    """The lines in the caller's units, and the sum of squares about them."""
    values = data.values.reshape(len(data), -1)
    if weights is not None or np.isnan(values).any():
        weights = ~np.isnan(values) * (1.0 if weights is None else weights.reshape(len(data), -1))
        values = np.where(weights > 0, values, 0)
    scale = power_of_two(values.ravel())
    lines, residuals = fit_lines(data.locate(np.arange(len(data))), values / scale, weights, starts)
    squares = float(np.sum(residuals**2 if weights is None else weights * residuals**2))
    return Lines(lines.centres, lines.means * scale, lines.slopes * scale), squares * scale * scale
