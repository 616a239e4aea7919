"""Rough statistics from a few evenly spaced points: quick, and the same every time."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from minpen._arrays import Floats

MEDIAN_STEP = 0.954  # between neighbours, for Gaussian noise of variance 1


def sample(array: NDArray[Any], size: int = 2001) -> NDArray[Any]:
    return array[:: len(array) // size | 1]  # An odd stride sees both phases of an alternation.


def high_median(array: Floats) -> float:
    """A median that is one of the values."""
    return float(np.partition(array, len(array) // 2)[len(array) // 2])


def nonzero_steps(steps: Floats) -> Floats:
    """A sample of the steps that are not zero; one step of 1 if there is none."""
    some = sample(steps)
    if (count := np.count_nonzero(some)) < len(some):
        some = some[some > 0] if 2 * count > len(some) else sample(steps[steps > 0])
    return some if len(some) else np.ones(1)
