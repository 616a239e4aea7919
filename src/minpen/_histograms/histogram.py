"""`minpen.histogram`."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from minpen._arrays import Floats, as_positive, check_choice
from minpen._histograms.axis import Axis, as_limits, usable
from minpen._histograms.extremes import find_bulk, with_outer_bins
from minpen._histograms.integers import Ticks, as_coordinates, exact_values
from minpen._histograms.irregular import irregular_edges
from minpen._histograms.regular import by_least_squares, by_likelihood, ignore_spikes
from minpen._histograms.resampling import check_folds
from minpen._histograms.result import Histogram
from minpen._selection import bin_counts

CRITERIA = (*bin_counts.NAMES, "cv", "v-fold")
BINS = ("regular", "irregular")
MAX_COLUMNS = 16


def histogram(
    x: ArrayLike,
    criterion: str = "overpenalized-aic",
    range: Any = None,
    *,
    bins: str = "regular",
    overpenalty: float | Literal["auto"] | None = None,
    folds: int | None = None,
    resolution: Any = None,
    seed: int = 0,
) -> Histogram:
    """A histogram that chooses its own bins.

    Parameters
    ----------
    x : array of shape (n,) or (n, d)
        The sample. A point with a NaN or NaT is left out. One column may hold dates, durations or integers
        beyond 2**53; the edges, `range` and `resolution` are then of that kind too.
    criterion : str
        A penalty on the likelihood: "overpenalized-aic" (Saumard and Navarro), "aic", "aicc", "bic",
        "birge-rozenholc", or "slope" for the slope heuristic. Or an estimate of the least-squares
        risk: "cv" for cross-validation, "v-fold" for the V-fold penalty.
    range : (low, high), or one pair per column, optional
        The outer edges; points outside are left out. By default, the extent of the data.
    bins : {"regular", "irregular"}
        Bins of one width, or of any. Irregular bins need one dimension and a likelihood criterion.
        Without a `range`, a few values very far from the rest get a wide outer bin either way.
    overpenalty : float or "auto", optional
        The constant C of the over-penalised AIC, 1 by default. "auto" learns it from the data by
        a procedure of our own, as the paper omits its authors'.
    folds : int, optional
        For "cv", which by default leaves one out, and "v-fold", which by default has 10.
    resolution : float, optional
        The step to which the values were rounded; bins are then whole steps wide. By default it is
        detected in each column. 0 takes the values as exact, and lets equal ones narrow the bins.
    seed : int
        Draws the folds.

    Returns
    -------
    Histogram

    References
    ----------
    Saumard, A. and Navarro, F. Une sur-pénalisation théoriquement fondée du critère AIC.

    Birgé, L. and Rozenholc, Y. (2006). How many bins should be put in a regular histogram. ESAIM:
    Probability and Statistics 10.

    Rozenholc, Y., Mildenberger, T. and Gather, U. (2010). Combining regular and irregular histograms by
    penalized likelihood. Computational Statistics and Data Analysis 54.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=1000)
    >>> hist = histogram(x)
    >>> bool((np.histogram(x, hist.edges)[0] == hist.counts).all())
    True
    """
    if (exact := exact_values(x)) is not None:
        ticks = Ticks(exact, range, resolution)
        options: dict[str, Any] = {"bins": bins, "overpenalty": overpenalty, "folds": folds, "seed": seed}
        return ticks.restore(
            histogram(ticks.x, criterion, ticks.range, resolution=ticks.resolution, **options)
        )
    columns = np.atleast_2d(as_coordinates(x, (1, 2)).T)
    overpenalty, folds, resolution = check_options(
        criterion, bins, overpenalty, folds, resolution, len(columns)
    )
    limits = None if range is None else as_limits(range, len(columns))
    columns = columns.compress(usable(columns, limits), axis=1)
    if len(columns) == 1:
        columns.sort()
    margins = columns if len(columns) == 1 else np.sort(columns)
    bulk = None if limits is not None else find_bulk(margins)
    near, near_margins = columns, list(margins)
    if bulk and bins == "regular":
        near = columns.compress(usable(columns, np.array(bulk)), axis=1)
        near_margins = [x[(low <= x) & (x <= high)] for x, (low, high) in zip(margins, bulk, strict=True)]
    axes = [Axis(x, None if limits is None else limits[j], resolution) for j, x in enumerate(near_margins)]
    likelihood = bin_counts.Likelihood(criterion, near.shape[1], overpenalty, irregular=bins == "irregular")
    if bins == "irregular":
        edges = [irregular_edges(columns[0], axes[0], likelihood)]
    else:
        if resolution != 0:
            for axis, margin in zip(axes, near_margins, strict=True):
                ignore_spikes(axis, margin)
        if criterion in bin_counts.NAMES:
            grid = by_likelihood(near, axes, likelihood)
        else:
            grid = by_least_squares(near, axes, folds, seed, unbiased=criterion == "v-fold")
        edges = [axis.edges(n_bins) for axis, n_bins in zip(axes, grid, strict=True)]
        if bulk:
            edges = list(map(with_outer_bins, edges, bulk, margins))
    return Histogram(
        counts=_count(columns, edges),
        axes=tuple(edges),
        resolution=tuple(axis.rounding.step if axis.n_steps else 0.0 for axis in axes),
        bulk=bulk,
        bins=bins,
        criterion=criterion,
        overpenalty=likelihood.overpenalty,
        calibration=likelihood.calibration,
    )


def check_options(
    criterion: str, bins: str, overpenalty: Any, folds: int | None, resolution: float | None, n_columns: int
) -> tuple[float | None, int | None, float | None]:
    """Returns overpenalty (None if it is to be learned or has no use), folds and resolution."""
    check_choice(bins, "bins", BINS)
    check_choice(criterion, "criterion", CRITERIA)
    if n_columns > MAX_COLUMNS:
        raise ValueError(f"x has {n_columns} columns, and the limit is {MAX_COLUMNS}; a point is one row")
    if bins == "irregular":
        check_choice(criterion, "with irregular bins, criterion", bin_counts.NAMES)
        if n_columns > 1:
            raise ValueError(f"irregular bins need one column, not {n_columns}")
        if overpenalty == "auto":
            raise ValueError("overpenalty 'auto' needs regular bins")
    if criterion != "overpenalized-aic" and overpenalty is not None:
        raise ValueError(f"overpenalty applies to criterion 'overpenalized-aic', not {criterion!r}")
    if criterion != "overpenalized-aic" or overpenalty == "auto":
        overpenalty = None
    else:
        overpenalty = as_positive(1 if overpenalty is None else overpenalty, "overpenalty", or_zero=True)
    if resolution is not None:
        resolution = as_positive(resolution, "resolution", or_zero=True)
    return overpenalty, check_folds(folds, criterion, ("cv", "v-fold")), resolution


def _count(columns: Floats, edges: list[Floats]) -> np.ndarray:
    if len(columns) > 1:
        # numpy's histogramdd pads every axis with two bins, which makes 3 ** 16 cells of one.
        shape = [len(cuts) - 1 for cuts in edges]
        places = [cuts[1:-1].searchsorted(x, "right") for x, cuts in zip(columns, edges, strict=True)]
        return np.bincount(np.ravel_multi_index(places, shape), minlength=math.prod(shape)).reshape(shape)
    return np.diff(columns[0].searchsorted(edges[0][:-1]), append=columns.shape[1])
