"""Any change in distribution: the scatter in the feature space of a Gaussian kernel."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from minpen._arrays import Bools, Floats
from minpen._changepoints.fill_values import check_bandwidths
from minpen._changepoints.losses.channels import N_PAIRS, columns, neighbours
from minpen._changepoints.observations import Observations
from minpen._changepoints.sampling import high_median, nonzero_steps, sample
from minpen._changepoints.solver import QuadraticSolver, Solver
from minpen._kernels.segments import power_of_two, squared_distances
from minpen._selection.shapes import PenaltyShapes, Spectrum

N_ROWS = 100  # to twice as many, for the median distance
FEW_RUNS = 10
ODD_ROW = 2  # times the usual scatter. No row gains more than 1.
MAX_BANDWIDTHS, LEAST_ALIKE = 4, 0.06  # when the penalty is calibrated. Each is half the one before.
MAX_STRETCHES, LEAST_STRETCH = 8, 50  # in which the noise is measured apart
CHANCE_EXCESS = 2.0  # of the noisiest of them in even noise, over the root of its number of pairs


class Kernel(QuadraticSolver):
    """Values are in bandwidths."""

    cost = "kernel"

    def shapes(self) -> PenaltyShapes:
        n, (scatter, spectrum) = self.n_free, _noise(self)
        guess, shape = max(scatter, 1e-6) if self.lone_points().any() else 0.0, spectrum.shape(n)
        # One penalty serves the whole signal, so it must hold where noise gains most.
        cuts = np.linspace(0, len(self), min(len(self) // LEAST_STRETCH, MAX_STRETCHES) + 1).astype(np.intp)
        prices = []
        for first, end in pairwise(cuts if len(cuts) > 2 else ()):
            boundaries = np.unique(self.boundaries.clip(first, end)) - first
            local, own = _noise(self._part(slice(first, end), boundaries))
            prices.append(
                local * own.shape(n)(2) / (1 + CHANCE_EXCESS / min((end - first) / 2, N_PAIRS) ** 0.5)
            )
        excess = max(1, max(prices, default=0) / (max(scatter, 1e-6) * shape(2)))
        # In many dimensions the price is little above the usual scatter, which one odd row could pay.
        excess = max(excess, min(ODD_ROW, 1 / max(scatter, 1e-6)) / (2 * (shape(2) - shape(1))))
        # Skewed noise bends the curve and lowers its slope, but never below what neighbours show.
        return PenaltyShapes(
            partial(spectrum.noise_gain, n=n),
            lambda size: excess * shape(size),
            lambda: guess,
            n,
            least_kappa=guess,
        )


def _noise(solver: Solver) -> tuple[float, Spectrum]:
    """The scatter per point and its spectrum, from pairs of neighbours."""
    before, after = neighbours(solver)
    distances = squared_distances(solver.values[np.concatenate((before, after))])
    count = solver.parameters["n_bandwidths"]
    kernel = sum(np.exp(-distances / 2 * 4**k) for k in range(count)) / count
    kernel = kernel.reshape(2, len(before), 2, len(before))
    gram = (kernel[0, :, 0] - kernel[0, :, 1] - kernel[1, :, 0] + kernel[1, :, 1]) / 2
    return float(np.trace(gram)) / max(len(gram), 1), Spectrum.of_steps(gram, max(len(gram) // 8, 8))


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
    counted = _outside_runs(values) if automatic else slice(None)
    ordered = np.sort(sample(values[counted]), axis=0)
    values = values - (ordered[len(ordered) // 2] + ordered[(len(ordered) - 1) // 2]) / 2
    spreads = np.array([high_median(nonzero_steps(column)) for column in np.abs(values[counted]).T])
    distances = squared_distances(_bounded(sample(values[counted], N_ROWS), spreads))
    median = high_median(distances := nonzero_steps(distances.ravel()))
    bandwidths = spreads * median**0.5
    reported = [bandwidth * scale for bandwidth in bandwidths.tolist()]
    check_bandwidths(data, reported)
    parameters: dict[str, Any] = {"bandwidth": reported if data.values.ndim == 2 else reported[0]}
    if automatic:
        # In many dimensions, a narrow kernel finds no two rows alike, and would add only noise.
        alike = np.exp(np.outer(-(4.0 ** np.arange(MAX_BANDWIDTHS)) / 2, distances / median)).mean(axis=1)
        parameters["n_bandwidths"] = max(int(np.count_nonzero(alike > LEAST_ALIKE)), 1)
    values = _bounded(values, bandwidths)
    return Kernel(
        values,
        weights,
        data.boundaries,
        weight_scale=weight_scale,
        parameters=parameters,
        cost_parameters=np.array([1.0, parameters.get("n_bandwidths", 1)]),
    )


def _outside_runs(values: Floats) -> Bools | slice:
    """The rows but for repeats, if some are left. A stretch of fill values says nothing of the noise."""
    moved = np.append(True, (values[1:] != values[:-1]).any(axis=1))
    return moved if np.count_nonzero(moved) > FEW_RUNS else slice(None)


def _bounded(values: Floats, units: Floats) -> Floats:
    """In those units, with squares that stay finite. On a short signal, np.clip takes twice as long."""
    limits = 1e100 * units
    return np.minimum(np.maximum(values, -limits), limits) / units
