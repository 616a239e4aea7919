"""Histograms with equal bins."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._histograms.axis import Axis
from minpen._histograms.counts import Counts
from minpen._histograms.extremes import without_spikes
from minpen._histograms.search import Search
from minpen._selection.bin_counts import Likelihood


def ignore_spikes(axis: Axis, x: Floats) -> None:
    """Allows no more bins than sorted `x` would get without its spikes, which reward any narrowing.

    Sturges' number stays allowed, so that a spike shows even if the rest is flat.
    """
    rest = without_spikes(x, rounded=axis.rounding.step > 0)
    if len(rest) < len(x):
        criterion = Likelihood("overpenalized-aic", len(rest), 1, irregular=False)
        wanted = max(int(by_likelihood(rest[None], [axis], criterion)[0]), len(x).bit_length() + 1)
        axis.max_bins = min(axis.max_bins, wanted)


def by_likelihood(columns: Floats, axes: Sequence[Axis], criterion: Likelihood) -> Ints:
    """The number of bins along each axis."""
    counts = Counts(columns, axes)
    search = Search(axes, counts.n)
    contrast, n_bins = counts.likelihood(search.first), search.first.prod(axis=1)
    criterion.learn(contrast, n_bins)
    return search.best(
        contrast + criterion.penalty(n_bins),
        lambda grids: counts.likelihood(grids) + criterion.penalty(grids.prod(axis=1)),
    )


def by_least_squares(
    columns: Floats, axes: Sequence[Axis], folds: int | None, seed: int, *, unbiased: bool
) -> Ints:
    """The same by a V-fold penalty, in the closed form of Arlot and Lerasle; `folds=None` leaves one out.

    V-fold cross-validation is that penalty times (V - 1/2) / (V - 1). Leave-one-out is Rudemo's
    criterion, which is unbiased.
    """
    counts = Counts(columns, axes)
    n = counts.n
    parts = []
    if folds is not None and folds < n:
        labels = np.random.default_rng(seed).permutation(n) % folds
        parts = [Counts(columns.compress(labels == fold, axis=1), axes) for fold in range(folds)]
    v = len(parts) or max(n, 2)
    constant = 2 / (v - 1) * (1 if unbiased or not parts else (v - 0.5) / (v - 1))

    def risk(grids: Ints) -> Floats:
        norm = counts.norm(grids)
        part_norm = (
            sum(part.n / n * part.norm(grids) for part in parts) if parts else counts.point_norm(grids)
        )
        return constant * (part_norm - norm) - norm

    search = Search(axes, n)
    return search.best(risk(search.first), risk)
