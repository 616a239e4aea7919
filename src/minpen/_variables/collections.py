"""Collections of subsets of the columns. Each keeps its best subset of every size."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._kernels.subsets import best_subsets
from minpen._variables.design import Design, tail_squares

FIRST_PATH_LENGTH = 100


class Subsets(NamedTuple):
    """The subset of size d is `orders[d][:d]`, and leaves the residual sum of squares `rss[d]`."""

    rss: Floats
    orders: list[Ints]
    lasso_path: Floats | None = None  # A column of coefficients per step.


def ordered(design: Design) -> Subsets:
    order = design.independent(np.arange(design.p))
    return Subsets(design.nested_rss(order), [order] * (len(order) + 1))


def by_coefficient(design: Design) -> Subsets:
    """Exact for orthogonal columns."""
    coef = design.y @ design.X
    order = np.argsort(-np.abs(coef), kind="stable")
    rss = tail_squares(np.append(coef[order], np.linalg.norm(design.y - design.X @ coef)))
    return Subsets(rss, [order] * len(rss))


def by_search(design: Design, max_size: int) -> Subsets:
    """Exact for any columns."""
    everything = np.arange(design.p)
    basis = design.independent(everything)
    order = np.append(design.rank_backwards(basis), np.setdiff1d(everything, basis))
    rss, masks = best_subsets(design.triangle(order), min(max_size, len(basis)))
    return Subsets(rss, [order[(mask >> everything.astype(np.uint64)) % 2 == 1] for mask in masks])


def along_lasso(design: Design, max_size: int) -> Iterator[tuple[Subsets, Floats]]:
    """Ever longer stretches of the path: the subsets that each offers, and the RSS in order of entry.

    By the time its last true variable enters, the Lasso has usually let in false ones. So some of
    its supports are also pruned, one column at a time.
    """
    limit = min(max(max_size, 3 * design.n // 4), design.p)
    length = FIRST_PATH_LENGTH
    while True:
        path = _lasso_path(design, min(length, limit))
        entered = np.flatnonzero(path.any(axis=1))
        entered = entered[np.argsort((path[entered] != 0).argmax(axis=1), kind="stable")]
        order = design.independent(entered)
        pruned = [design.rank_backwards(order[: len(order) * part // 6]) for part in (1, 2, 4, 6)]
        curves = [design.nested_rss(columns) for columns in (order, *pruned)]
        best = np.array([np.append(rss, [np.inf] * (len(curves[0]) - len(rss))) for rss in curves])
        orders = [(order, *pruned)[row] for row in best.argmin(axis=0)]
        yield Subsets(best.min(axis=0)[: max_size + 1], orders, path), curves[0]
        if length >= limit or len(entered) < length // 2:
            return
        length *= 3


def _lasso_path(design: Design, length: int) -> Floats:
    """The coefficients along the Lasso path: for `length` steps or, if that is p, for all."""
    try:
        from sklearn import config_context
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import lars_path
    except ImportError as error:
        raise ImportError(
            f"selecting among {design.p} variables along the Lasso path needs scikit-learn: "
            "pip install 'minpen[sklearn]'"
        ) from error

    steps = length if length < design.p else 3 * length  # Some steps drop a column.
    with warnings.catch_warnings(), config_context(skip_parameter_validation=True):
        warnings.simplefilter("ignore", ConvergenceWarning)  # It reports each collinear column it skips.
        # Its stopping rule is absolute, on correlations divided by the number of rows.
        path = lars_path(design.X, design.y * len(design.y), method="lasso", max_iter=steps)[2]
    return path / len(design.y)
