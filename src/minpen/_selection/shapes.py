"""Penalty shapes for change points and for subsets of variables.

A group's start is no choice, so it counts neither as a segment nor as a point: with G groups, a model
of D segments among n points has size D - G + 1 among n - G + 1.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minpen._arrays import Floats


@dataclass(frozen=True)
class PenaltyShapes:
    """How to calibrate one signal. Over large sizes, its contrast falls as kappa * noise_gain."""

    noise_gain: Callable[[Floats], Floats]
    shape: Callable[[float], float]  # increasing and concave; the final penalty is factor * kappa * shape
    guess: Callable[[], float]  # of the contrast that one point of noise adds; 0 if there is no noise
    perfect_size: int  # the first with no contrast left
    has_perfect_fit: bool = True
    least_kappa: float = 0.0  # A likelihood knows the least noise that there can be.


def small_sample_factor(count: Any) -> Any:
    """By how much to raise a variance that was measured on `count` points.

    It is Student's correction to a squared score of about three standard errors.
    """
    return 1 + 6 / count


def lebarbier_shape(size: Any, n: int) -> Any:
    """The minimal penalty for `size` segments of n points, or variables out of n. It is half Lebarbier's."""
    log = np.log if isinstance(size, np.ndarray) else math.log  # The search of a hull asks for many scalars.
    return size * (log(n / (size + (size == 0))) + 2.5)


def count_shape(size: float, n: int) -> float:
    """Cleynen and Lebarbier's, for counts."""
    return size * (0.25 + math.sqrt(1.1 + math.log(n / size))) ** 2


def k_means_shape(n_clusters: Floats, n_features: int) -> Floats:
    """The share of a smooth density's inertia that this many centres remove, by Zador's law."""
    return 1 - n_clusters ** (-2 / n_features)


def noise_gain(size: Floats, n: int) -> Floats:
    """How much of unit-variance Gaussian noise the best model of each size absorbs.

    It has Lebarbier's form for small sizes, and levels off at n, where the fit is perfect.
    The constant 1.75 matches simulated curves to about 0.5% of n.
    """
    share = np.maximum(size - 1, 1e-9) / max(n - 1, 1)
    return (size - 1) * (1 - np.log(share) + 1.75 * (1 - np.sqrt(share)) ** 2)


class JointScale(NamedTuple):
    """Converts a price in one channel's squared standard errors to one as hard to reach in several."""

    slope: float = 1.0
    intercept: float = 0.0
    redundancy: float = 1.0  # how many channels tell the same

    def of(self, price: float) -> float:
        return self.intercept + self.slope * price


@dataclass(frozen=True)
class Spectrum:
    """Noise in several dimensions, by the sums of the first three powers of its covariance's eigenvalues."""

    trace: float
    squares: float
    cubes: float

    @classmethod
    def of_steps(cls, gram: Floats, reach: int | None = None) -> Spectrum:
        """From the inner products of independent draws of the noise, scaled to a trace of 1.

        With `reach`, only draws that near are compared, as the noise elsewhere may lie in other directions.
        """
        count, trace = len(gram), float(np.trace(gram))
        if count < 8 or trace <= 0:
            return cls(1, 1, 1)
        # Without the diagonal, these sums have no bias from the size of the sample.
        others = (gram - np.diag(np.diag(gram))) * (count / trace)
        n_pairs, n_triples = math.perm(count, 2), math.perm(count, 3)
        if reach is not None:
            near = np.tri(count, k=reach) - np.tri(count, k=-reach - 1) - np.eye(count)
            others, n_pairs, n_triples = others * near, int(near.sum()), int(np.sum(near @ near * near))
        squares = min(max(float(np.sum(others**2)) / n_pairs, 1e-6), 1)
        cubes = float(np.sum(others @ others * others)) / n_triples
        return cls(1, squares, min(max(cubes, squares**2), squares**1.5))

    def joint_scale(self, n_channels: int) -> JointScale:
        """Their gains add up to about a shifted multiple of a chi-squared variable with the same moments.

        Wilson and Hilferty's cube root matches its quantiles to those of one channel, at two usual prices.
        """
        unit = max(n_channels * self.cubes / self.squares, 1)
        freedom = max(n_channels**2 * self.squares, n_channels) / unit**2
        spread = 2 / 9 / freedom
        low, high = (
            n_channels
            + unit * freedom * ((1 - spread + (price ** (1 / 3) - 7 / 9) / math.sqrt(freedom)) ** 3 - 1)
            for price in (10, 20)
        )
        return JointScale((high - low) / 10, 2 * low - high, unit)

    def noise_gain(self, size: Floats, n: int) -> Floats:
        """Each segment absorbs the trace, and the choice of its place a share of the spread about it."""
        return self.trace * (size - 1) + math.sqrt(self.squares) * (noise_gain(size, n) - (size - 1))

    def shape(self, n: int) -> Callable[[float], float]:
        """Arlot, Celisse and Harchaoui's c1 log C(n - 1, D - 1) + c2 D, halved.

        A false change gains about a shifted multiple of a chi-squared variable with the same three
        moments. c1 and c2 follow its quantiles at the false-alarm rate of Lebarbier's penalty.
        """
        unit = self.cubes / self.squares
        extra = 0.28 * math.sqrt(max(self.squares / unit**2 - 1, 0))
        c1, c2 = unit * (2 + extra), self.trace + unit * (2 + 8.5 * extra)

        def shape(size: float) -> float:
            half = min(size, (n + 1) / 2)  # Beyond, the number of models would fall again.
            return (c1 * (math.lgamma(n) - math.lgamma(half) - math.lgamma(n + 1 - half)) + c2 * size) / 2

        return shape
