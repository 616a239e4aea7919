"""A straight line per segment: the weighted residual sum of squares against position."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._changepoints.fill_values import check_range
from minpen._changepoints.losses.channels import columns, least_squares, two_parameter_shapes
from minpen._changepoints.observations import Observations
from minpen._changepoints.sampling import high_median, sample
from minpen._changepoints.solver import Solver
from minpen._selection.shapes import PenaltyShapes

LEAST_SIZE = 2  # A line needs two points.


class Linear(Solver):
    """The cost's parameters are the points' positions, unless those are 0, 1, 2, ..."""

    cost = "linear"
    uses_excerpt = True

    def shapes(self) -> PenaltyShapes:
        return two_parameter_shapes(self)

    def _part(self, points: slice | Ints, boundaries: Ints) -> Solver:
        positions = None if self.cost_parameters is None else self.cost_parameters[points]
        return replace(super()._part(points, boundaries), cost_parameters=positions)


def solver(data: Observations, automatic: bool) -> Solver:
    if automatic:  # The steps of a steep trend would pass for noise.
        positions, scale = data.locate(np.arange(len(data))), columns(data)[2]
        check_range(data, scale)
        levels = [less_trend(column / scale, positions)[0] for column in data.values.reshape(len(data), -1).T]
        data = replace(data, values=np.column_stack(levels))
    return line_solver(data, *least_squares(data, automatic))


def line_solver(
    data: Observations, values: Floats, weights: Floats | None, scale: float = 1, weight_scale: float = 1
) -> Linear:
    positions = None if data.positions is None else data.positions.astype(float)
    return Linear(
        values,
        weights,
        data.boundaries,
        scale,
        weight_scale,
        least_size=LEAST_SIZE,
        cost_parameters=positions,
    )


def less_trend(values: Floats, positions: Ints) -> tuple[Floats, float]:
    """One channel less a line with its median slope, which changes no cost; and that slope."""
    some = sample(np.flatnonzero(~np.isnan(values)), 1001)
    slope = float(np.median(np.diff(values[some]) / np.diff(positions[some]))) if len(some) > 1 else 0.0
    level = values - slope * (positions - positions[some[len(some) // 2]])
    return level - high_median(np.unique(level[some])), slope  # A fill value counts once.
