"""Exact solvers for one signal, in units that suit floating point."""

from __future__ import annotations

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from minpen._arrays import Bools, Floats, Ints
from minpen._changepoints.observations import Observations
from minpen._kernels import vector
from minpen._workers import map_tasks

SAMPLE_SIZE = 2001
POINTS_PER_TASK = 2**17
MEDIAN_STEP = 0.954  # between neighbours, for Gaussian noise of variance 1


@dataclass(frozen=True)
class Solver:
    values: Floats
    weights: Floats | None
    boundaries: Ints
    scale: float = 1.0  # of the caller's values, in these units
    weight_scale: float = 1.0

    def __len__(self) -> int:
        return len(self.values)

    @property
    def n_groups(self) -> int:
        return len(self.boundaries) - 1

    def to_caller(self, cost: float) -> float:
        return float(cost) * self.scale * self.weight_scale * self.scale

    def from_caller(self, cost: float) -> float:
        return cost / self.scale / self.weight_scale / self.scale

    def steps(self) -> Floats:
        """The sizes of the steps between neighbours, at weight 1. Between groups, the step before repeats."""
        steps = np.subtract(self.values[1:], self.values[:-1])
        np.abs(steps, out=steps)
        if self.weights is not None:
            spread = 0.5 / self.weights
            steps /= np.sqrt(spread[1:] + spread[:-1])
        if self.n_groups > 1:
            between = self.boundaries[1:-1] - 1
            steps[between] = 0
            steps[between] = steps[between - 1]
        return steps

    def lone_points(self) -> Bools:
        """Which points equal no neighbour, but have one in their group."""
        unlike = np.ones(len(self) + 1, bool)
        np.not_equal(self.values[1:], self.values[:-1], out=unlike[1:-1])
        unlike[self.boundaries] = True
        alone = unlike[1:] & unlike[:-1]
        alone[self.boundaries[:-1][np.diff(self.boundaries) == 1]] = False
        return alone

    def path(self, max_segments: int, min_size: int) -> vector.active.PrunedLanes:
        return vector.active.PrunedLanes(
            self.values, self.weights, self.boundaries, min_size, max_segments=max_segments
        )

    def penalised(
        self, penalties: Sequence[float], min_size: int, workers: int | Executor = 1
    ) -> list[tuple[float, Ints]]:
        """For each penalty, the cost without it and the segments' starts."""
        solve = partial(Solver._penalised, penalties=np.array(penalties), min_size=min_size)
        if self.n_groups == 1 or len(self) <= POINTS_PER_TASK:
            return solve(self)
        # The tasks do not depend on the workers, so neither does the rounding.
        cuts = np.unique(np.searchsorted(self.boundaries, [*range(0, len(self), POINTS_PER_TASK), len(self)]))
        parts = list(map_tasks(solve, (self._groups(*pair) for pair in pairwise(cuts)), workers))
        offsets = self.boundaries[cuts[:-1]]
        return [
            (
                sum(cost for cost, _ in lane),
                np.concatenate([starts + offset for (_, starts), offset in zip(lane, offsets, strict=True)]),
            )
            for lane in zip(*parts, strict=True)
        ]

    def _groups(self, first: int, last: int) -> Solver:
        boundaries = self.boundaries[first : last + 1]
        points = slice(boundaries[0], boundaries[-1])
        weights = None if self.weights is None else self.weights[points]
        return Solver(self.values[points], weights, boundaries - boundaries[0])

    def _penalised(self, penalties: Floats, min_size: int) -> list[tuple[float, Ints]]:
        lanes = vector.active.PrunedLanes(
            self.values, self.weights, self.boundaries, min_size, penalties=penalties
        )
        found = []
        for lane, (penalty, cost) in enumerate(zip(penalties.tolist(), lanes.costs.tolist(), strict=True)):
            starts = lanes[lane]
            found.append((max(0.0, cost - penalty * (len(starts) - self.n_groups)), starts))
        return found


def sample(array: Floats) -> Floats:
    """Evenly spaced entries, enough for a rough quantile."""
    return array[:: len(array) // SAMPLE_SIZE | 1]


def middle(array: Floats) -> float:
    """A median that is one of the values."""
    return float(np.partition(array, len(array) // 2)[len(array) // 2])


def moves(steps: Floats) -> Floats:
    """A sample of the steps that are not zero."""
    some = sample(steps)
    return some[some > 0] if 2 * np.count_nonzero(some) > len(some) else sample(steps[steps > 0])


def as_given(data: Observations) -> Solver:
    """Centres the values and scales them by a power of two, which rounds nothing further."""
    values = data.values
    scale = _power_of_two(max(-values.min(), values.max()))
    centred = values * (1 / scale)
    centred -= middle(sample(centred))
    if data.weights is None:
        return Solver(centred, None, data.boundaries, scale)
    weight_scale = _power_of_two(data.weights.max())
    return Solver(centred, data.weights / weight_scale, data.boundaries, scale, weight_scale)


def _power_of_two(size: float) -> float:
    return 2.0 ** max(-1000, math.frexp(size)[1] - 1)


def unit_free(data: Observations) -> Solver:
    """Measures the values in typical steps between neighbours, to 26 binary places.

    Data in other units then become the same bits, so even ties are broken alike.
    """
    given = as_given(data)
    values, weights, weight_unit = given.values, given.weights, 1.0
    steps = np.abs(sample(values[1:]) - sample(values[:-1]))
    if not steps.any():
        steps = np.abs(np.diff(values))
    unit = middle(steps[steps > 0]) if steps.any() else 1.0
    unit = max(unit, 1e-100)  # keeps squares finite
    values *= 2**26 / unit
    np.rint(values, out=values)
    values *= 2**-26
    if weights is not None:
        weight_unit = middle(sample(weights))
        mantissa, exponent = np.frexp(weights / weight_unit)
        weights = np.ldexp(np.rint(mantissa * 2**26), exponent - 26)
    return Solver(values, weights, data.boundaries, given.scale * unit, given.weight_scale * weight_unit)
