"""Any change in distribution: the scatter in the feature space of a Gaussian kernel."""

from __future__ import annotations

from functools import partial

import numpy as np

from minpen._arrays import Floats
from minpen._changepoints.losses.channels import columns, neighbours
from minpen._changepoints.observations import Observations
from minpen._changepoints.sampling import high_median, nonzero_steps, sample
from minpen._changepoints.solver import QuadraticSolver, Solver
from minpen._kernels.segments import power_of_two, squared_distances
from minpen._selection.shapes import PenaltyShapes, Spectrum

N_ROWS = 100  # to twice as many, for the median distance


class Kernel(QuadraticSolver):
    """Values are in bandwidths."""

    cost = "kernel"

    def shapes(self) -> PenaltyShapes:
        n, (before, after) = self.n_free, neighbours(self)
        pairs = self.values[np.concatenate((before, after))]
        kernel = np.exp(-squared_distances(pairs) / 2).reshape(2, len(before), 2, len(before))
        gram = (kernel[0, :, 0] - kernel[0, :, 1] - kernel[1, :, 0] + kernel[1, :, 1]) / 2
        spectrum = Spectrum.of_steps(gram)
        guess = max(float(np.trace(gram)) / max(len(gram), 1), 1e-6) if self.lone_points().any() else 0.0
        # Skewed noise bends the curve and lowers its slope, but never below what neighbours show.
        return PenaltyShapes(
            partial(spectrum.noise_gain, n=n), spectrum.shape(n), lambda: guess, n, least_kappa=guess
        )


def solver(data: Observations, automatic: bool) -> Solver:
    values, weights, scale = columns(data)
    if weights is not None and weights.shape[1] > 1:
        row = data.locate(np.flatnonzero((weights == 0).any(axis=1)))[0]
        raise ValueError(
            f"loss='kernel' needs whole rows, but row {row} is partly missing; set all of it to NaN"
        )
    weight_scale = 1.0
    if weights is not None:
        weight_scale = float(weights.mean()) if automatic else power_of_two(weights.ravel())
        weights = weights / weight_scale
    # Each channel counts alike, and the median distance between rows is one bandwidth.
    ordered = np.sort(sample(values), axis=0)
    values = values - (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
    spreads = np.array([high_median(nonzero_steps(column)) for column in np.abs(values).T])
    distances = squared_distances(_bounded(sample(values, N_ROWS) / spreads))
    bandwidths = spreads * high_median(nonzero_steps(distances.ravel())) ** 0.5
    reported = [bandwidth * scale for bandwidth in bandwidths.tolist()]
    parameters = {"bandwidth": reported if data.values.ndim == 2 else reported[0]}
    values = _bounded(values / bandwidths)
    return Kernel(
        values,
        weights,
        data.boundaries,
        weight_scale=weight_scale,
        parameters=parameters,
        cost_parameters=np.ones(1),
    )


def _bounded(values: Floats) -> Floats:
    """So that squares stay finite. On a short signal, np.clip takes twice as long."""
    return np.minimum(np.maximum(values, -1e100, out=values), 1e100, out=values)
