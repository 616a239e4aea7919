"""A straight line per segment: the weighted residual sum of squares against position."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from minpen._arrays import Ints
from minpen._changepoints.losses.channels import least_squares
from minpen._changepoints.observations import Observations
from minpen._changepoints.solver import Solver
from minpen._selection.shapes import PenaltyShapes, Spectrum

LEAST_SIZE = 2  # A line needs two points.


class Linear(Solver):
    """The cost's parameters are the points' positions, unless those are 0, 1, 2, ..."""

    cost = "linear"
    uses_excerpt = True

    def shapes(self) -> PenaltyShapes:
        n, freedom = self.n_free, 2 * self.values.shape[1]
        spectrum = Spectrum(freedom, freedom, freedom)
        return PenaltyShapes(
            partial(spectrum.noise_gain, n=n), spectrum.shape(n), lambda: freedom, n, False, least_kappa=1.0
        )

    def _part(self, points: slice | Ints, boundaries: Ints) -> Solver:
        positions = None if self.cost_parameters is None else self.cost_parameters[points]
        return replace(super()._part(points, boundaries), cost_parameters=positions)


def solver(data: Observations, automatic: bool) -> Solver:
    values, weights, scale, weight_scale = least_squares(data, automatic)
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
