"""The result of a segmentation."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._changepoints.noise import Noise, independent
from minpen._changepoints.observations import Observations
from minpen._changepoints.solver import unit_free
from minpen._kernels.evidence import Profile
from minpen._kernels.segments import summarise
from minpen._result import Result, read_only
from minpen._selection.result import Calibration

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHOWN_CHANGES = 10


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Segmentation(Result):
    """Segments of constant level. Positions are the caller's, from 0, and segments are half-open.

    Attributes
    ----------
    changepoints : ndarray of int
        The positions that start a new segment inside a group.
    starts, ends : ndarray of int
        The segments. They tile every group that has an observed point.
    means, counts : ndarray
        Each segment's weighted mean, and the number of points behind it. Outliers are left out.
    cost : float
        The weighted residual sum of squares of those points.
    outliers : ndarray of int
        The points that the default method set aside.
    jumps : ndarray
        For each change point, the mean after it less the mean before.
    noise : Noise or None
        What the default method found.
    calibration : Calibration or None
        The contrast curve and its slope, unless a penalty or a number of segments was given.
    """

    changepoints: Ints
    starts: Ints
    ends: Ints
    means: Floats
    counts: Ints
    cost: float
    outliers: Ints
    jumps: Floats
    noise: Noise | None
    calibration: Calibration | None
    _data: Observations
    _observed_starts: Ints
    _known_certainty: tuple[Floats, Ints] | None

    @property
    def n_segments(self) -> int:
        return len(self.starts)

    @property
    def fitted(self) -> Floats:
        """The mean of each point's segment; NaN in a group with no observed point."""
        edges = np.union1d(self.starts, self._data.group_edges)
        levels = np.full((len(edges) - 1, *self.means.shape[1:]), np.nan)
        levels[np.searchsorted(edges, self.starts)] = self.means
        return np.repeat(levels, np.diff(edges), axis=0)

    @property
    def evidence(self) -> Floats:
        """For each change point, its jump in standard errors. Noise alone reaches 3 to 4 somewhere."""
        return read_only(self._certainty[0])

    @property
    def intervals(self) -> Ints:
        """For each change point, the first and the last position of a 95% interval."""
        return read_only(self._data.locate(self._certainty[1]))

    @cached_property
    def _certainty(self) -> tuple[Floats, Ints]:
        if self._known_certainty is not None:
            return self._known_certainty
        solver, starts = unit_free(self._data), self._observed_starts
        variance = solver.from_caller(self.cost) / max(len(solver) - len(starts), 1)
        profile = Profile(solver.values, solver.weights, solver.boundaries)
        return profile.assess(starts, independent(variance), 1, False)

    def plot(self) -> Figure:
        """Draw the data with its segments and, if there is one, the calibration."""
        from minpen._plots.segmentation import plot_segmentation

        return plot_segmentation(self)

    def __repr__(self) -> str:
        n_changes = len(self.changepoints)
        lines = [
            f"Segmentation: {_count(self.n_segments, 'segment')} of {_count(len(self._data), 'point')}, "
            f"cost {self.cost:.6g}"
        ]
        if self.noise:
            lines.append(f"  noise: {self.noise}; {_count(len(self.outliers), 'outlier')} set aside")
        if n_changes:
            lines.append(f"  {'change':>10} {'95% interval':>21} {'jump':>10} {'evidence':>9}")
        shown = zip(
            self.changepoints[:SHOWN_CHANGES], self.intervals, self.jumps, self.evidence, strict=False
        )
        for at, (first, last), jump, evidence in shown:
            lines.append(f"  {at:>10} {f'{first} to {last}':>21} {jump:>+10.3g} {evidence:>9.3g}")
        if n_changes > SHOWN_CHANGES:
            lines.append(f"  and {n_changes - SHOWN_CHANGES:,} more")
        return "\n".join(lines)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def describe(
    data: Observations,
    starts: Ints,
    *,
    calibration: Calibration | None = None,
    outliers: Ints | None = None,
    noise: Noise | None = None,
    certainty: tuple[Floats, Ints] | None = None,
) -> Segmentation:
    """The result for segments and outliers that are given as indices of observed points."""
    weights, counts = data.weights, np.concatenate((starts[1:], [len(data)])) - starts
    outliers = np.empty(0, np.intp) if outliers is None else outliers
    if len(outliers):
        weights = np.ones(len(data)) if weights is None else weights.copy()
        weights[outliers] = 0
        counts -= np.diff(np.searchsorted(outliers, starts), append=len(outliers))
    _, means, costs = summarise(data.values, weights, starts)
    located, ends, changes = data.spans(starts)
    return Segmentation(
        changepoints=located[changes],
        starts=located,
        ends=ends,
        means=means,
        counts=counts,
        cost=float(costs.sum()),
        outliers=data.locate(outliers),
        jumps=(means[1:] - means[:-1])[changes[1:]],
        noise=noise,
        calibration=calibration,
        _data=data,
        _observed_starts=starts,
        _known_certainty=certainty,
    )
