"""The contrasts of a density estimate on many regular grids."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._histograms.axis import Axis
from minpen._kernels.bins import Ranks, sum_over_cells


class Counts:
    """A sample, as one row per coordinate. A single row is sorted.

    Contrasts measure volume as a share of the whole box, which changes no choice.
    """

    def __init__(self, columns: Floats, axes: Sequence[Axis]) -> None:
        self.columns, self.axes, self.n = columns, axes, columns.shape[1]
        self._ranks = Ranks(columns[0]) if len(axes) == 1 else None

    def likelihood(self, grids: Ints) -> Floats:
        """Minus the mean log-likelihood."""
        sums, volumes = self._sum(self._n_log_n, grids)
        return np.log(self.n * volumes) - sums / self.n

    def norm(self, grids: Ints) -> Floats:
        """The squared L2 norm of the histogram, which is minus its least-squares contrast."""
        sums, volumes = self._sum(self._squares, grids)
        return sums / (self.n**2 * volumes)

    def point_norm(self, grids: Ints) -> Floats:
        """That of the histogram of a single point."""
        return 1 / self._layout(grids)[2]

    def _sum(self, table: Floats, grids: Ints) -> tuple[Floats, Floats]:
        starts, widths, volumes = self._layout(grids)
        if self._ranks is None:
            return sum_over_cells(self.columns, table, starts, widths, np.ascontiguousarray(grids)), volumes
        return self._ranks.sum_over_bins(table, starts.ravel(), widths.ravel(), grids.ravel()), volumes

    def _layout(self, grids: Ints) -> tuple[Floats, Floats, Floats]:
        starts, widths, volumes = np.empty(grids.shape), np.empty(grids.shape), np.ones(len(grids))
        for j, axis in enumerate(self.axes):
            starts[:, j], widths[:, j] = axis.grids(grids[:, j])
            volumes *= widths[:, j] / (axis.high - axis.low)
        return starts, widths, volumes

    @functools.cached_property
    def _n_log_n(self) -> Floats:
        counts = np.arange(self.n + 1.0)
        counts[1:] *= np.log(counts[1:])
        return counts

    @functools.cached_property
    def _squares(self) -> Floats:
        return np.arange(self.n + 1.0) ** 2
