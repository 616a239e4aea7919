"""What a segment costs. csrc/wander/select.hpp adds the terms up."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from minpen._arrays import Floats
from minpen._changepoints.default import constants
from minpen._changepoints.default.weighing import Weighed

MAX_POINTS = 2**16  # of a curve
BELL = np.exp(-0.5 * (np.arange(-6, 7) / 2) ** 2)  # with two points to a width
RAREST = 0.1  # of the commonest value's density. It bounds what rarity can cost.


class Curve(NamedTuple):
    values: Floats
    first: float
    spacing: float


class Prices(NamedTuple):
    tail: float  # over a segment's length
    shortest: int
    per_place: float = 0.0
    spacing: float = 1.0  # of changes
    by_log_jump: Curve | None = None
    by_level: Curve | None = None
    largest_discount: float = 0.0  # for a change at a wide gap


def tail_price(weighed: Weighed) -> float:
    """Over a segment's length, it is what heavy tails add to the largest score that noise reaches."""
    return constants.TAIL_PRICE * weighed.kurtosis * math.log(len(weighed.solver)) ** 2


def rarity(seen: Floats, width: float, price: float) -> Curve | None:
    """`price` times the log of how much rarer each value is among those seen than they usually are."""
    if len(seen) < 2:
        return None
    first, margin = float(seen.min()), len(BELL) // 2
    spacing = max(width / 2, (float(seen.max()) - first) / MAX_POINTS)
    places = (seen - first) / spacing
    below = places.astype(np.intp)
    counts = np.bincount(below, 1 - places + below, below.max() + 2)
    counts[1:] += np.bincount(below, places - below)
    density = np.convolve(counts, BELL)
    logs = np.log(1 + density + RAREST * density.max())
    usual = counts @ logs[margin:-margin] / len(seen)
    return Curve(price * (usual - logs), first - margin * spacing, spacing)
