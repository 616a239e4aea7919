"""Histograms with bins of any width (Rozenholc, Mildenberger and Gather 2010)."""

from __future__ import annotations

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._histograms.axis import NARROWEST_BIN, Axis
from minpen._histograms.rounding import FREQUENT, gaps_between_values
from minpen._kernels import vector
from minpen._selection.bin_counts import Likelihood

EXACT_CELLS = 2000
THINNED_CELLS = 600


def irregular_edges(x: Floats, axis: Axis, criterion: Likelihood) -> Floats:
    """The best edges for sorted `x`. Exact up to EXACT_CELLS possible edges; beyond, a local optimum."""
    cells = Cells(x, _possible_edges(x, axis))
    chosen = np.arange(len(cells.edges))
    if len(chosen) <= EXACT_CELLS + 1:
        return cells.edges[cells.best(chosen, criterion)]
    size = THINNED_CELLS
    while True:
        kept = cells.thin(size)
        chosen = cells.best(kept, criterion)
        if len(chosen) <= size // 4 or size > EXACT_CELLS:
            break
        size *= 2
    for _ in range(2):
        kept = np.union1d(kept, cells.refine(chosen))
        chosen = cells.best(kept, criterion)
    return cells.edges[chosen]


def _possible_edges(x: Floats, axis: Axis) -> Floats:
    low, high = axis.edges(1)
    last = np.flatnonzero(gaps_between_values(x))  # Of each run of tied values, but for the final one.
    if not len(last):
        return np.array([low, high])
    step = axis.rounding.step
    if axis.n_steps and axis.rounding.even:
        steps = np.floor((x[np.append(last, -1)] - axis.low) / step)
        inner = np.union1d(steps, steps + 1) * step + axis.low
    elif step:
        inner = (x[last] + x[last + 1]) / 2
    else:
        # As in R's histogram package, a bin ends just after a value, and the first may end halfway.
        ends = [x[0], (x[last[0]] + x[last[0] + 1]) / 2, np.nextafter(x[-1], np.inf)]
        masses = _beside_point_masses(x, last) if axis.resolution is None else np.empty(0)
        inner = np.sort(np.concatenate([np.nextafter(x[last[1:]], np.inf), ends, masses]), kind="stable")
    margin = max(NARROWEST_BIN, 1e-6 * step)
    inner = inner[(low + margin < inner) & (inner < high - margin)]
    return np.concatenate([[low], inner[np.diff(inner, prepend=low) > margin], [high]])


def _beside_point_masses(x: Floats, last: Ints) -> Floats:
    """Edges that keep a repeated value, such as a code for "missing", from being spread over a gap."""
    counts = np.diff(np.concatenate([[-1], last, [len(x) - 1]]))
    below, above = x[last], x[last + 1]
    width = np.median(above - below)
    wide = above - below > 10 * width
    edges = above[wide & (counts[1:] >= FREQUENT)] - width
    return np.append(edges, below[0] + width) if wide[0] and counts[0] >= FREQUENT else edges


class Cells:
    """The line, cut at every possible edge. A partition is an array of indices of edges."""

    def __init__(self, x: Floats, edges: Floats) -> None:
        self.edges = edges
        self.below = np.append(x.searchsorted(edges[:-1]), len(x)).astype(float)

    def best(self, allowed: Ints, criterion: Likelihood) -> Ints:
        """The exact best partition among the allowed edges."""
        n, n_cells = self.below[-1], len(allowed) - 1
        cells = np.column_stack([np.diff(self.below[allowed]), np.diff(self.edges[allowed])])
        most = min(n_cells, int(n))
        size = min(most, max(32, n_cells // 4) if criterion.learns else 32)
        while True:
            costs, starts = vector.active.dynamic_path("histogram", cells, np.array([0, n_cells]), size)
            contrast, n_bins = costs / n + np.log(n), np.arange(1, size + 1)
            criterion.learn(contrast, n_bins)
            best = int(np.argmin(contrast + criterion.penalty(n_bins)))
            if best < size // 2 or size == most:
                return allowed[np.concatenate([[0], starts[best], [n_cells]])]
            size = min(most, 4 * size)

    def thin(self, n_cells: int) -> Ints:
        """About that many cells, by merging again and again the neighbours that are most alike."""
        kept = np.arange(len(self.edges))
        while len(kept) > n_cells + 1:
            first = 1 + len(kept) % 2  # Only every other edge may go, so that the merges are independent.
            left, middle, right = kept[first - 1 : -2 : 2], kept[first:-1:2], kept[first + 1 :: 2]
            gains = (
                self._log_likelihood(left, middle)
                + self._log_likelihood(middle, right)
                - self._log_likelihood(left, right)
            )
            dropped = min(len(gains) // 2, len(kept) - n_cells - 1)
            kept = np.delete(kept, first + 2 * np.argpartition(gains, dropped)[:dropped])
        return kept

    def refine(self, partition: Ints) -> Ints:
        """Moves each edge in turn to its best place between its neighbours."""
        partition = partition.copy()
        for k in range(1, len(partition) - 1):
            left, right = partition[k - 1], partition[k + 1]
            between = slice(left + 1, right)
            partition[k] = (
                left
                + 1
                + np.argmax(self._log_likelihood(left, between) + self._log_likelihood(between, right))
            )
        return partition

    def _log_likelihood(self, left: Ints | slice, right: Ints | slice) -> Floats:
        counts = self.below[right] - self.below[left]
        return counts * np.log(np.maximum(counts, 1) / (self.edges[right] - self.edges[left]))
