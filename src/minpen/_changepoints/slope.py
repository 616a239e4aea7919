"""The slope heuristic for changes in a Gaussian mean.

A group's start is no choice, so it counts neither as a segment nor as a point: with G groups, a model
of D segments among n points has size D - G + 1 among n - G + 1.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._changepoints.solver import MEDIAN_STEP, Solver, middle, moves
from minpen._selection.hull import Hull, Vertex
from minpen._selection.regression import robust_slope
from minpen._selection.result import Calibration

# Penalties, in noise variances, under which noise alone makes a change every 3 to 12 points.
# The sizes that they select lie beyond the true one, whatever that is.
PROBES = (1.0, 1.5, 2.1, 3.0)


def lebarbier(size: float, n: int) -> float:
    return size * (math.log(n / size) + 2.5)


def allowance(count: Any) -> Any:
    """By how much to raise a variance that was measured on `count` points.

    It is Student's correction to a squared score of about three standard errors.
    """
    return 1 + 6 / count


def noise_gain(size: Floats, n: int) -> Floats:
    """How much of unit-variance Gaussian noise the best model of each size absorbs.

    It has Lebarbier's form for small sizes, and levels off at n, where the fit is perfect.
    The constant 1.75 matches simulated curves to 0.5% of n.
    """
    share = np.maximum(size - 1, 1e-9) / (n - 1)
    return (n - 1) * share * (1 - np.log(share) + 1.75 * (1 - np.sqrt(share)) ** 2)


class SlopeHeuristic:
    """The contrast curve of one signal, and its slope `kappa` over large sizes."""

    def __init__(self, solver: Solver, min_size: int, workers: int | Executor) -> None:
        self.solver, self._workers = solver, workers
        self.n = len(solver) - solver.n_groups + 1
        # The noise is the same whatever min_size is, and only free models have a known curve.
        self._free = Hull(partial(self._solve, 1), self.n)
        self._allowed = self._free if min_size == 1 else Hull(partial(self._solve, min_size), self.n)
        self._fitted: list[tuple[int, float]] = []
        self.kappa = self._fit_slope() if solver.lone_points().any() else 0.0

    def select(self, factor: float) -> Vertex[Ints]:
        """The exact minimiser of contrast + factor * kappa * Lebarbier's shape."""
        if self.kappa == 0:
            steps = self.solver.steps()
            self._allowed.explore([1e-6 * steps.min(initial=1.0, where=steps > 0) ** 2])
            return self._allowed.vertices[-1]
        constant, n = factor * self.kappa, self.n
        return self._allowed.minimise(lambda size: constant * lebarbier(size, n))

    def calibration(self, chosen: Vertex[Ints], factor: float) -> Calibration:
        solver = self.solver
        curve = {vertex.size: vertex.contrast for vertex in self._allowed.vertices} | dict(self._fitted)
        curve[chosen.size] = chosen.contrast
        sizes = sorted(curve)
        forced = solver.n_groups - 1
        return Calibration(
            contrast=np.array([solver.to_caller(curve[size]) for size in sizes]),
            shape=noise_gain(np.array(sizes, float), max(self.n, 2)),
            optimal_shape=np.array([2 * lebarbier(size, self.n) for size in sizes]),
            complexity=np.array(sizes, float) + forced,
            index=sizes.index(chosen.size),
            kappa=solver.to_caller(self.kappa),
            factor=factor,
            method="slope",
            fitted_range=(self._fitted[0][0] + forced, len(solver)) if self._fitted else None,
        )

    def _solve(self, min_size: int, penalties: Sequence[float]) -> list[tuple[int, float, Ints]]:
        found = self.solver.penalised(penalties, min_size, self._workers)
        return [(len(starts) - self.solver.n_groups + 1, cost, starts) for cost, starts in found]

    def _fit_slope(self) -> float:
        variance = (middle(moves(self.solver.steps())) / MEDIAN_STEP) ** 2
        while not self._fitted:  # Ties make the guess too high.
            self._free.explore([variance * probe for probe in PROBES])
            large = [
                v
                for v in self._free.vertices
                if v.size > 1 + (self.n - 1) / 16 or v.contrast < 1e-9 * variance
            ]
            self._fitted = [(v.size, v.contrast) for v in large if v.size < self.n]
            if large and not self._fitted:  # A tiny signal may have no other model on its hull.
                self._free.explore([1e200])
                self._fitted = [(1, self._free.vertices[0].contrast)]
            variance /= 4
        self._fitted.append((self.n, 0.0))
        sizes, contrasts = np.array(self._fitted).T
        return max(robust_slope(noise_gain(sizes, self.n), contrasts), 0.0) * allowance(self.n)
