"""Changes in the mean that several channels share, and what other losses of several channels need too."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._changepoints.fill_values import USUAL_SCALE, check_range
from minpen._changepoints.observations import Observations
from minpen._changepoints.sampling import MEDIAN_STEP, high_median, nonzero_steps
from minpen._changepoints.solver import Solver
from minpen._kernels.segments import all_finite, power_of_two, step_sizes
from minpen._selection.shapes import PenaltyShapes, Spectrum

N_PAIRS = 128  # from which the spectrum of the noise is estimated
STEP_LIMIT = 5  # in noise units; a longer step is a change
FARTHEST = 1e100  # in noise units, so that the square of a fill value stays finite


class Channels(Solver):
    cost = "gaussian"
    uses_excerpt = True

    def shapes(self) -> PenaltyShapes:
        n, steps = self.n_free, np.clip(some_steps(self), -STEP_LIMIT, STEP_LIMIT)
        seen_share = 1.0 if self.weights is None else float(np.mean(self.weights > 0))
        spectrum = Spectrum.of_steps(steps @ steps.T)

        def guess() -> float:
            return seen_share * self.values.shape[1] if self.lone_points().any() else 0.0

        # Short segments miss some channels; the long ones that are selected have them all.
        return PenaltyShapes(
            lambda size: seen_share * spectrum.noise_gain(size, n), spectrum.shape(n), guess, n
        )


def solver(data: Observations, automatic: bool) -> Solver:
    values, weights, scale, weight_scale = least_squares(data, automatic)
    return Channels(values, weights, data.boundaries, scale, weight_scale)


def least_squares(data: Observations, automatic: bool) -> tuple[Floats, Floats | None, float, float]:
    """Values and weights, and their scales. For calibration, each channel is in units of its noise."""
    values, weights, scale = columns(data)
    weight_scale = 1.0 if weights is None else power_of_two(weights.ravel())
    if weights is not None:
        weights = weights / weight_scale
    if automatic:
        noise = noise_by_channel(values, weights)
        return values.clip(-FARTHEST * noise, FARTHEST * noise) / noise, weights, 1.0, 1.0
    check_range(data, scale)
    return values, weights, scale, weight_scale


def columns(data: Observations) -> tuple[Floats, Floats | None, float]:
    """Values and weights with a column per channel, and the scale by which extreme values were divided.

    A missing value has weight zero.
    """
    values = data.values.reshape(len(data), -1)
    weights = None if data.weights is None else data.weights[:, None]
    if not all_finite(values.ravel()):
        missing = np.isnan(values)
        weights = np.where(missing, 0.0, 1.0 if weights is None else weights)
        values = np.where(missing, [high_median(column[~np.isnan(column)]) for column in values.T], values)
    scale = power_of_two(values.ravel())
    return (
        (values, weights, 1.0) if 1 / USUAL_SCALE < scale < USUAL_SCALE else (values / scale, weights, scale)
    )


def steps_by_channel(values: Floats, weights: Floats | None) -> list[Floats]:
    """The sizes of the steps between each channel's observed values, at weight 1."""
    if weights is None:
        return list(np.abs(np.diff(values, axis=0)).T)
    found = []
    for column, weight in zip(values.T, np.broadcast_to(weights, values.shape).T, strict=True):
        found.append(step_sizes(column[weight > 0], weight[weight > 0]))
    return found


def noise_by_channel(values: Floats, weights: Floats | None) -> Floats:
    """Each channel's standard deviation at weight 1; 1 for a constant channel."""
    found = []
    for steps in steps_by_channel(values, weights):
        rough = high_median(nonzero_steps(steps)) / MEDIAN_STEP
        found.append(
            rough * math.sqrt(np.mean((np.minimum(steps, STEP_LIMIT * rough) / rough) ** 2) / 2)
            if steps.any()
            else 1
        )
    return np.array(found, float)


def some_steps(solver: Solver) -> Floats:
    """Between the `neighbours`, at weight 1."""
    before, after = neighbours(solver)
    steps, weights = solver.values[after] - solver.values[before], solver.weights
    if weights is not None:
        steps *= np.sqrt(2 * weights[before] * weights[after] / (weights[before] + weights[after] + 1e-300))
    return steps


def two_parameter_shapes(solver: Solver, excess: float = 0.0) -> PenaltyShapes:
    """For a likelihood with two parameters per segment and channel. Channels may share their noise.

    In the shortest segments, each further channel gains `excess` more than its two parameters.
    """
    n, count = solver.n_free, solver.n_channels
    squares = cubes = float(count)
    if count > 1:
        steps = some_steps(solver)
        typical = np.array([high_median(nonzero_steps(column)) for column in np.abs(steps).T])
        steps = np.clip(steps, -STEP_LIMIT * typical, STEP_LIMIT * typical) / typical
        shared = Spectrum.of_steps(steps @ steps.T)
        squares, cubes = max(count**2 * shared.squares, count), max(count**3 * shared.cubes, count)
    unit = 1 + excess / 2 * (1 - 1 / count)
    spectrum = Spectrum(2 * count * unit, 2 * squares * unit**2, 2 * cubes * unit**3)
    return PenaltyShapes(
        partial(spectrum.noise_gain, n=n), spectrum.shape(n), lambda: 2 * count, n, False, least_kappa=1.0
    )


def neighbours(solver: Solver) -> tuple[Ints, Ints]:
    """Evenly spaced pairs of adjacent rows of one group. No row is in two."""
    before = np.arange(0, len(solver) - 1, max(2, len(solver) // N_PAIRS))
    before = before[~np.isin(before + 1, solver.boundaries)]
    return before, before + 1
