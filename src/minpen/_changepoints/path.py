"""`minpen.segment_path`: the best segmentation of every size."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from minpen._arrays import Floats, Ints, as_count, check_choice
from minpen._changepoints.observations import Observations, observe
from minpen._changepoints.result import Segmentation, describe
from minpen._changepoints.solver import as_given
from minpen._kernels import vector
from minpen._result import Result, read_only

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_CELLS = 10**10  # points times segments
DEFAULT_MAX_SEGMENTS = 100


@dataclass(frozen=True, eq=False, repr=False)
class SegmentationPath(Result):
    """The best segmentation with each number of segments.

    Attributes
    ----------
    costs : ndarray
        ``costs[d - 1]`` is the least cost with `d` segments; infinite for fewer segments than groups.
    """

    costs: Floats
    _data: Observations
    _starts: vector.active.PrunedLanes | Sequence[Ints]

    @property
    def max_segments(self) -> int:
        return len(self.costs)

    @property
    def n_samples(self) -> int:
        """The number of points that are not missing."""
        return len(self._data)

    def changepoints(self, n_segments: int) -> Ints:
        """The change points of the best segmentation with `n_segments` segments."""
        starts, _, changes = self._data.spans(self._starts_of(n_segments))
        return read_only(starts[changes])

    def lengths(self, n_segments: int) -> Ints:
        """The number of observed points in each of those segments."""
        return np.diff(self._starts_of(n_segments), append=self.n_samples)

    def segmentation(self, n_segments: int) -> Segmentation:
        """That segmentation, as `segment` returns it."""
        return describe(self._data, self._starts_of(n_segments))

    def plot(self) -> Figure:
        """Draw the cost against the number of segments."""
        from minpen._plots.segmentation import plot_path

        return plot_path(self)

    def __repr__(self) -> str:
        fewest = self._data.n_groups
        return (
            f"SegmentationPath: {self.n_samples:,} points, {fewest} to {self.max_segments} segments, "
            f"cost {self.costs[fewest - 1]:.6g} to {self.costs[-1]:.6g}"
        )

    def _starts_of(self, n_segments: int) -> Ints:
        fewest = self._data.n_groups
        if not fewest <= as_count(n_segments, "n_segments") <= self.max_segments:
            raise ValueError(f"this path has {fewest} to {self.max_segments} segments, not {n_segments}")
        return self._starts[n_segments - 1]


def segment_path(
    y: ArrayLike,
    max_segments: int | None = None,
    *,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    min_size: int = 1,
    loss: str = "gaussian",
) -> SegmentationPath:
    """The exact best segmentation with 1, 2, ..., `max_segments` segments.

    Parameters
    ----------
    y, weights, groups, min_size, loss
        As for `segment`.
    max_segments : int, optional
        By default 100, or as many as fit.
    """
    check_choice(loss, "loss", ["gaussian"])
    data = observe(y, weights, groups)
    min_size = check_min_size(data, min_size)
    if max_segments is None:
        max_segments = min(DEFAULT_MAX_SEGMENTS + data.n_groups - 1, _most_segments(data, min_size))
    return solve_path(data, check_size(data, max_segments, "max_segments", min_size), min_size)


def solve_path(data: Observations, max_segments: int, min_size: int) -> SegmentationPath:
    solver = as_given(data)
    lanes = solver.path(max_segments, min_size)
    return SegmentationPath(np.array([solver.to_caller(cost) for cost in lanes.costs]), data, lanes)


def check_min_size(data: Observations, min_size: int) -> int:
    min_size = as_count(min_size, "min_size")
    if min_size > len(data):
        raise ValueError(f"min_size is {min_size}, but y has only {len(data)} observed points")
    return min_size


def check_size(data: Observations, size: int, name: str, min_size: int) -> int:
    size, most = as_count(size, name), _most_segments(data, min_size)
    if size > most:
        raise ValueError(
            f"{name} is {size}, but {len(data)} observed points make at most {most} segments "
            f"with min_size={min_size}"
        )
    if size < data.n_groups:
        raise ValueError(f"{name} is {size}, but each of the {data.n_groups} groups needs a segment")
    if size * len(data) > MAX_CELLS:
        raise ValueError(
            f"{name} times the number of points is {size * len(data):.2g}; the limit is {MAX_CELLS:.0g}. "
            "segment(y) and segment(y, penalty=...) find any number of segments"
        )
    return size


def _most_segments(data: Observations, min_size: int) -> int:
    return int(np.maximum(np.diff(data.boundaries) // min_size, 1).sum())
