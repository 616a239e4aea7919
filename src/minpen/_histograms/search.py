"""Which regular grids to try. A grid is a row that holds each axis's number of bins."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._histograms.axis import Axis

EXHAUSTIVE_BINS = 1000
EXHAUSTIVE_WORK = 2e8  # Grids × points × dimensions.
SIZE_RATIO = 1.08  # The ratio of one coarse grid's size to the last's.
FIRST_PASS_WORK = 5_000_000  # Grids × bins.
ZOOM = 16  # Grids on each side of the best, in each later pass.


class Search:
    """Tries all grids of at most n / log n bins if that is cheap, or else goes from coarse to fine."""

    def __init__(self, axes: Sequence[Axis], n: int) -> None:
        self.axes = axes
        self.max_bins = int(n / math.log(n)) if n > 1 else 1
        every = self._all_grids(EXHAUSTIVE_BINS if len(axes) == 1 else EXHAUSTIVE_WORK / (n * len(axes)))
        self.exhaustive = every is not None
        self.first = self._coarse_grids() if every is None else every

    def best(self, scores: Floats, score: Callable[[Ints], Floats]) -> Ints:
        """The grid of lowest score, given those of `first`. On a tie, the one of fewest bins."""
        best, lowest = self.first[np.argmin(scores)], scores.min()
        if self.exhaustive:
            return best
        tried = set(map(tuple, self.first.tolist()))

        def improves(wanted: Floats) -> bool:
            nonlocal best, lowest
            grids = self._allowed(wanted)
            grids = grids[[grid not in tried for grid in map(tuple, grids.tolist())]]
            tried.update(map(tuple, grids.tolist()))
            if not len(grids) or (scores := score(grids)).min() >= lowest:
                return False
            best, lowest = grids[np.argmin(scores)], scores.min()
            return True

        if len(best) > 1:
            reach = 1.0
            while reach * best.max() > 0.5:
                reach = 1.0 if improves(_neighbours(best, reach)) else reach / 2
        elif best[0] * 1.5 > EXHAUSTIVE_BINS:
            # The score is rough, as edges slide across a peak. So the first pass is wide and dense.
            n_grids = max(128, FIRST_PASS_WORK // best[0])
            improves(np.geomspace(best / 1.5, np.minimum(best * 1.5, self.max_bins), n_grids))
            for reach in (best[0] / 16, best[0] / 256, ZOOM):
                improves(best + reach * np.linspace([-1], [1], 2 * ZOOM + 1))
        return best

    def _all_grids(self, max_grids: float) -> Ints | None:
        grids = np.ones((1, 0), np.intp)
        for axis in self.axes:
            choices = np.arange(1, min(self.max_bins, axis.max_bins) + 1)
            choices = choices[axis.allowed(choices) == choices]
            fitting = choices.searchsorted(self.max_bins // grids.prod(axis=1), "right")
            if fitting.sum() > max_grids:
                return None
            if len(self.axes) == 1:
                return choices[:, None]
            position = np.arange(fitting.sum()) - np.repeat(fitting.cumsum() - fitting, fitting)
            grids = np.column_stack([np.repeat(grids, fitting, axis=0), choices[position]])
        return _by_size(grids)

    def _coarse_grids(self) -> Ints:
        n_axes = len(self.axes)
        ratio = SIZE_RATIO if n_axes == 1 else 1.25
        sizes = self.max_bins / ratio ** np.arange(math.log(self.max_bins, ratio) + 1)
        if n_axes == 1:
            sizes = np.append(np.arange(1, EXHAUSTIVE_BINS + 1), sizes)
        return self._allowed(np.repeat(sizes[:, None], n_axes, axis=1))

    def _allowed(self, wanted: Floats) -> Ints:
        columns = np.maximum(1, wanted.T.round()).astype(np.intp)
        grids = np.column_stack([axis.allowed(bins) for axis, bins in zip(self.axes, columns, strict=True)])
        return _by_size(np.unique(grids[grids.prod(axis=1, dtype=float) <= self.max_bins], axis=0))


def _neighbours(grid: Ints, reach: float) -> Floats:
    # Two axes move at once too: a pattern may show in neither alone, or one may need the other's bins.
    single = np.vstack([np.eye(len(grid)), -np.eye(len(grid))])
    moves = np.vstack([single, [a + b for a, b in itertools.combinations(single, 2)]])
    return grid + moves * np.maximum(1, grid * np.where(moves > 0, reach, reach / (1 + reach)))


def _by_size(grids: Ints) -> Ints:
    return grids[np.argsort(grids.prod(axis=1), kind="stable")]
