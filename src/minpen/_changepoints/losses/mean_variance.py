"""Changes in the mean, the variance or both: twice the negative Gaussian log-likelihood."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from minpen._changepoints.fill_values import check_range
from minpen._changepoints.losses.channels import columns, two_parameter_shapes
from minpen._changepoints.observations import Observations
from minpen._changepoints.solver import Solver
from minpen._kernels.segments import least_steps
from minpen._selection.shapes import PenaltyShapes

# A variance needs two points. With so few it is often tiny by chance, which no calibration covers.
LEAST_SIZE, LEAST_AUTOMATIC_SIZE = 2, 5
SHORT_SEGMENT_EXCESS = 0.47  # L (log(L / 2) - digamma((L - 1) / 2)) - 2, at L = 5
BLOCK, MAX_BLOCKS = 32, 64
USUAL_KURTOSIS, KURTOSIS_ERROR = 2.68, 0.9  # of a Gaussian block: the median, and a margin for its error
TAIL_PRICE = 2.5


class MeanVariance(Solver):
    cost = "mean-variance"
    uses_excerpt = True

    def shapes(self) -> PenaltyShapes:
        shapes, caution = two_parameter_shapes(self, SHORT_SEGMENT_EXCESS), 1 + TAIL_PRICE * self._tails()
        return replace(shapes, shape=lambda size: caution * shapes.shape(size))

    def _tails(self) -> float:
        """Heavy tails make variances vary. This is the clear excess of the median kurtosis of blocks."""
        firsts = np.linspace(0, len(self) - BLOCK, min(len(self) // BLOCK, MAX_BLOCKS)).astype(np.intp)
        rows = np.add.outer(np.arange(BLOCK), firsts)
        blocks = self.values[rows] - self.values[rows].mean(axis=0)
        whole = np.count_nonzero(np.diff(blocks, axis=0), axis=0) > BLOCK / 8  # Steps alone have no tails.
        if self.weights is not None:
            whole &= (self.weights[rows] > 0).all(axis=0)
        if not whole.any():
            return 0.0
        squares = (blocks[:, whole] / np.abs(blocks[:, whole]).max(axis=0)) ** 2
        kurtoses = np.mean(squares**2, axis=0) / np.mean(squares, axis=0) ** 2
        excess = float(np.median(kurtoses)) - USUAL_KURTOSIS - KURTOSIS_ERROR / math.sqrt(len(kurtoses))
        return min(max(excess, 0), 1)


def solver(data: Observations, automatic: bool) -> Solver:
    values, weights, scale = columns(data)
    check_range(data, scale)
    # No density may exceed one over the resolution, so ties gain no more than they are worth.
    resolutions = least_steps(values, weights)
    resolutions[resolutions == 0] = 1
    # Calibration needs more, for data that are mostly one value.
    floors = np.maximum(resolutions**2 / (2 if automatic else 2 * math.pi), 1e-290)
    if weights is not None and automatic:
        weights = weights / weights[weights > 0].mean()
    total = values.size if weights is None else np.broadcast_to(weights, values.shape).sum()
    least = [floor * scale * scale for floor in floors.tolist()]
    return MeanVariance(
        values,
        weights,
        data.boundaries,
        offset=float(2 * math.log(scale) * total),
        parameters={"least_variance": least if data.values.ndim == 2 else least[0]},
        least_size=LEAST_AUTOMATIC_SIZE if automatic else LEAST_SIZE,
        cost_parameters=floors,
    )
