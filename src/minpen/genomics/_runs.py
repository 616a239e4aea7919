"""Run-length encoded coverage, whose rows are runs of one value and not measurements of equal worth.

The rows are laid out again as points that each stand for about the same number of bases. Short rows are
averaged into windows, and a long row is repeated. A window is made of whole rows, so a segment still starts
where a row does.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

import minpen
from minpen._arrays import Floats, Ints
from minpen.genomics._bins import Bins

MAX_REPEATS = 50  # Enough to count as a sustained level; a whole empty chromosome needs no more.
MIN_POINTS = 200  # Fewer are not averaged further.
MAX_WINDOW = 100_000  # Longer than reads are.


def is_run_length(bins: Bins, arm: Ints) -> bool:
    """Whether these are values never below zero, in rows of unequal width that mostly touch."""
    if bins.weight is not None or bins.scale == "log2" or bins.value.min() < 0:
        return False
    inner = arm[1:] == arm[:-1]
    if 2 * np.count_nonzero(inner & (bins.start[1:] == bins.end[:-1])) <= np.count_nonzero(inner):
        return False
    width = bins.end - bins.start
    return bool(width.max() >= 1.5 * np.median(width[:-1][inner]))


def segment_runs(
    width: Ints, value: Floats, arm: Ints, options: Mapping[str, Any]
) -> tuple[minpen.Segmentation, Ints]:
    """The fit, and the first row behind each of its points."""
    first, step = _lay_windows(width, value, arm)
    repeats = np.clip(np.add.reduceat(width, first) // step, 1, MAX_REPEATS)
    window = np.repeat(np.arange(len(first)), repeats)
    fit = minpen.segment(_means(width, value, first)[window], groups=arm[first][window], **options)
    if len(first) < len(width):
        # Move each change to the best row of the two windows around it.
        edges = np.r_[first, len(width)]
        after = np.searchsorted(fit.starts, fit.changepoints)
        for point, left, right in zip(fit.changepoints, fit.means[after - 1], fit.means[after], strict=True):
            if (at := window[point]) != window[point - 1]:
                rows = slice(edges[at - 1], edges[at + 1] - 1)
                loss = width[rows] * ((value[rows] - left) ** 2 - (value[rows] - right) ** 2)
                edges[at] = edges[at - 1] + 1 + np.cumsum(loss).argmin()
        first = edges[:-1]
    return fit, first[window]


def _lay_windows(width: Ints, value: Floats, arm: Ints) -> tuple[Ints, int]:
    """The first row of each window, and the bases that one point stands for."""
    narrow, median, wide = map(int, np.quantile(width, [0.1, 0.5, 0.99], method="lower"))
    were_equal_bins = narrow > 1 and np.mean(width % narrow == 0) >= 0.8
    if were_equal_bins or len(width) < MIN_POINTS:
        return np.arange(len(width)), narrow
    # A row ends because the value changes, so only a window of several rows tells the level. And within
    # one read's length coverage wanders; only across reads does it vary as noise.
    size, offset = min(wide, 64 * median), np.cumsum(width) - width
    while True:
        opens = (np.diff(offset // size) != 0) | (np.diff(arm) != 0) | (width[1:] >= size)
        first = np.flatnonzero(np.r_[True, opens])
        if len(first) < MIN_POINTS or size > MAX_WINDOW or not _wanders(_means(width, value, first)):
            return first, size
        size *= 2


def _means(width: Ints, value: Floats, first: Ints) -> Floats:
    return np.add.reduceat(value * width, first) / np.add.reduceat(width, first)


def _wanders(values: Floats) -> bool:
    """Independent noise turns around at 2 steps in 3, and a random walk at 1 in 2 or fewer."""
    steps = np.diff(values)
    signs = np.sign(steps[steps != 0])
    return len(signs) > 1 and bool(np.mean(signs[1:] != signs[:-1]) < 0.58)
