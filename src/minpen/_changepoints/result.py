"""The result of a segmentation."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._changepoints.observations import Observations
from minpen._kernels.segments import summarise
from minpen._result import Result, read_only
from minpen._selection.result import Calibration

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Segmentation(Result):
    """Segments of constant level."""

    changepoints: Ints
    starts: Ints
    ends: Ints
    means: Floats
    counts: Ints
    cost: float
    outliers: Ints
    jumps: Floats
    evidence: Floats
    intervals: Ints
    noise: None
    calibration: Calibration | None
    _data: Observations

    @property
    def n_segments(self) -> int:
        return len(self.starts)

    @cached_property
    def fitted(self) -> Floats:
        edges = np.union1d(self.starts, self._data.group_edges)
        levels = np.full(len(edges) - 1, np.nan)
        levels[np.searchsorted(edges, self.starts)] = self.means
        return read_only(np.repeat(levels, np.diff(edges)))

    def plot(self) -> Figure:
        from minpen._plots.segmentation import plot_segmentation

        return plot_segmentation(self)


def describe(data: Observations, starts: Ints, calibration: Calibration | None = None) -> Segmentation:
    weights, means, costs = summarise(data.values, data.weights, starts)
    located, ends, changes = data.spans(starts)
    at = np.flatnonzero(changes)
    jumps = means[at] - means[at - 1]
    return Segmentation(
        changepoints=located[changes],
        starts=located,
        ends=ends,
        means=means,
        counts=np.diff(starts, append=len(data)),
        cost=float(costs.sum()),
        outliers=np.empty(0, np.intp),
        jumps=jumps,
        evidence=np.abs(jumps)
        / np.sqrt((costs.sum() + 1e-300) / len(data) * (1 / weights[at] + 1 / weights[at - 1])),
        intervals=np.column_stack([located[changes]] * 2),
        noise=None,
        calibration=calibration,
        _data=data,
    )
