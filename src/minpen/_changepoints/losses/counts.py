"""Changes in the rate of counts: Poisson or negative binomial deviance. A weight is a number of copies."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from minpen._arrays import Floats
from minpen._changepoints.observations import Observations
from minpen._changepoints.solver import PrunedSolver, Solver
from minpen._selection.shapes import PenaltyShapes, count_shape, noise_gain

MAX_TOTAL = 1e14  # Beyond it, rounding in the likelihood would rival the penalty.
FEW_RUNS = 30  # So few runs of repeated counts are noiseless steps: their slope would be the signal's.
LONE_SHARE = 0.1
OUTLYING = 20  # squared standard errors; such a step is a change, or too rare to matter


class Counts(PrunedSolver):
    cost = "counts"

    def to_caller(self, cost: Any) -> Any:
        return np.maximum(cost, 0)  # Rounding can leave a perfect fit below zero.

    def shapes(self) -> PenaltyShapes:
        n = self.n_free
        if self.weights is not None:
            n = max(n, round(self.weights.sum()) - self.n_groups + 1)
        n_runs = int(np.count_nonzero(self.moved())) + 1
        return PenaltyShapes(
            partial(noise_gain, n=n),
            partial(count_shape, n=n),
            lambda: float(self._is_noisy(n_runs)),
            n_runs,
            least_kappa=1.0,
        )

    def _is_noisy(self, n_runs: int) -> bool:
        """Few runs are noise only if many of the counts stand alone. Otherwise kappa is the Poisson value."""
        if n_runs > FEW_RUNS:
            return True
        alone = self.lone_points()
        if self.weights is None:
            return bool(alone.mean() > LONE_SHARE)
        return bool(np.count_nonzero(self.weights[alone] < 2) > LONE_SHARE * self.weights.sum())


def poisson(data: Observations, automatic: bool) -> Solver:
    _check(data)
    return _solver(data, 0.0)


def negative_binomial(data: Observations, automatic: bool) -> Solver:
    _check(data)
    return _solver(data, _dispersion(data))


def _check(data: Observations) -> None:
    counts = data.values
    if counts.ndim != 1:
        raise ValueError(f"a loss for counts takes one channel, but y has {counts.shape[1]}")
    wrong = (counts < 0) | (counts != np.rint(counts))
    if wrong.any():
        first = np.flatnonzero(wrong)[:1]
        raise ValueError(
            f"counts must be whole numbers of at least 0, but y is {counts[first[0]]:g} at position "
            f"{data.locate(first)[0]}; loss='gaussian' takes any numbers"
        )
    with np.errstate(over="ignore"):
        total = counts.sum() if data.weights is None else (counts + 1) @ data.weights
    if total > MAX_TOTAL:
        raise ValueError(
            f"the counts add up to {total:.3g}; the limit is {MAX_TOTAL:.0e}. Use loss='gaussian'"
        )


def _solver(data: Observations, dispersion: float) -> Solver:
    counts = data.values
    own = counts * np.log(np.maximum(counts, 1))
    if dispersion:
        own -= (counts + 1 / dispersion) * np.log1p(dispersion * counts)
    offset = 2 * float(own.sum() if data.weights is None else own @ data.weights)
    return Counts(
        counts,
        data.weights,
        data.boundaries,
        offset=offset,
        parameters={"dispersion": dispersion},
        cost_parameters=np.array([dispersion]),
    )


def _dispersion(data: Observations) -> float:
    """From neighbours a and b of one mean m: E (a - b)² / 2 = m + dispersion * m², and E ab = m²."""
    a, b = data.values[:-1], data.values[1:]
    copies: Floats = np.ones(len(a))
    copies[data.boundaries[1:-1] - 1] = 0
    if data.weights is not None:  # Copies of one count are neighbours too.
        a, b = np.append(a, data.values), np.append(b, data.values)
        copies = np.append(copies, np.maximum(data.weights - 1, 0))
    mean, half_square, product = (a + b) / 2, (a - b) ** 2 / 2, a * b
    # Weights that depend on the pair itself would bias the estimate, so these come from its surroundings.
    around = np.convolve(mean, [1, 1, 1, 0, 0, 0, 1, 1, 1])[4 : 4 + len(mean)] / 6 if len(mean) else mean
    copies /= (1 + around) ** 2
    dispersion, kept = 0.0, copies
    for _ in range(3):
        dispersion = max(0.0, float(kept @ (half_square - mean)) / max(float(kept @ product), 1e-300))
        dispersion = min(dispersion, 1e3)
        kept = copies * (half_square <= OUTLYING * (1 + around + dispersion * around**2))
    return dispersion if dispersion > 1e-6 else 0.0
