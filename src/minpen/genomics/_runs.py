"""Run-length encoded coverage, whose rows are runs of one value and not measurements of equal worth.

The rows are laid out again as points that each stand for about the same number of bases. Short rows are
averaged into windows, and a long row is repeated. A window is made of whole rows, so a segment still starts
where a row does.
"""

from __future__ import annotations

import numpy as np

from minpen._arrays import Floats, Ints
from minpen.genomics._bins import Bins

MAX_REPEATS = 50  # Enough to count as a sustained level; a whole empty chromosome needs no more.
MIN_WINDOWS = 100


def is_run_length(bins: Bins, arm: Ints) -> bool:
    """Whether these are values never below zero, in rows of unequal width that mostly touch."""
    if bins.weight is not None or bins.scale == "log2" or bins.value.min() < 0:
        return False
    inner = arm[1:] == arm[:-1]
    if 2 * np.count_nonzero(inner & (bins.start[1:] == bins.end[:-1])) <= np.count_nonzero(inner):
        return False
    width = bins.end - bins.start
    return bool(width.max() >= 1.5 * np.median(width[:-1][inner]))


def resample(width: Ints, value: Floats, arm: Ints) -> tuple[Floats, Ints]:
    """The points, and the first row of each."""
    step = np.quantile(width, 0.1, method="lower")
    first, means, widths = np.arange(len(width)), value, width
    if step == 1 or np.mean(width % step == 0) < 0.8:  # Otherwise these were equal bins, then merged.
        size = np.median(width)
        # Within one read's length, coverage wanders. Only across reads does it vary as noise.
        while len(first) >= 2 * MIN_WINDOWS and _wanders(means):
            size *= 2
            first = _windows(width, arm, size)
            widths = np.add.reduceat(width, first)
            means = np.add.reduceat(value * width, first) / widths
            if size > width.max():
                break
        step = np.quantile(widths, 0.9 if len(widths) >= MIN_WINDOWS else 0, method="lower")
    repeats = np.clip(np.rint(widths / step), 1, MAX_REPEATS).astype(np.intp)
    return np.repeat(means, repeats), np.repeat(first, repeats)


def _windows(width: Ints, arm: Ints, size: float) -> Ints:
    window = (np.cumsum(width) - width) // size
    return np.flatnonzero(np.r_[True, (np.diff(window) != 0) | (np.diff(arm) != 0) | (width[1:] >= size)])


def _wanders(values: Floats) -> bool:
    """Independent noise turns around at 2 steps in 3, and a random walk at 1 in 2 or fewer."""
    steps = np.diff(values)
    signs = np.sign(steps[steps != 0])
    return len(signs) > 1 and bool(np.mean(signs[1:] != signs[:-1]) < 0.58)
