"""Variable selection in linear regression."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from minpen._arrays import Floats, Ints, as_floats, as_positive, check_choice
from minpen._result import Result, public
from minpen._selection import subset_sizes
from minpen._selection.calibrate import calibrate_quietly
from minpen._selection.doubts import warn_if_doubtful
from minpen._selection.result import Calibration
from minpen._variables import collections, dense
from minpen._variables.collections import Subsets
from minpen._variables.design import Design

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHODS = ("auto", "ordered", "complete", "lasso")
SEARCH_BY_DEFAULT = 20
SEARCH_LIMIT = 30
MAX_WORK = 10**13  # Rows × columns × the smaller of the two.
CLEAR_LEAD = 12  # In deviance.
RIDGE_BETTER = "no sparse model: ridge regression on all the columns explains the response better"
RIDGE_RETURNED = f"{RIDGE_BETTER}, and is returned. For a subset all the same, use method='lasso'"


@public("minpen")
@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    """The selected variables, refitted by least squares.

    Attributes
    ----------
    support : ndarray of int
        The selected columns, in increasing order.
    coef : ndarray
        One coefficient per column, 0 outside the support.
    intercept : float
    names : tuple of str or None
        The names of all the columns, if X was a data frame.
    method : str
        "ordered", "complete" or "lasso"; or "ridge" if no subset would do, and all columns are kept with
        shrunken coefficients. `calibration` then describes the subsets that lost.
    calibration : Calibration
        One row per size, from 0. The contrast is the residual sum of squares, and `kappa` estimates
        the variance of the noise.
    """

    support: Ints
    coef: Floats
    intercept: float
    names: tuple[str, ...] | None
    method: str
    calibration: Calibration

    def predict(self, X: ArrayLike) -> Floats:
        """The fitted response for each row of X, which has the same columns as before."""
        names, table = _names(X), as_floats(X, "X", (2,))
        if table.shape[1] != len(self.coef):
            raise ValueError(f"X has {table.shape[1]} columns, but the selection was among {len(self.coef)}")
        if names and self.names and names != self.names:
            raise ValueError("X must have the columns that the selection was among, in the same order")
        return table[:, self.support] @ self.coef[self.support] + self.intercept

    def plot(self, ax: Any = None) -> Figure:
        """Draw the coefficients and the penalised criterion; on `ax`, as many as fit."""
        from minpen._plots.variables import plot_selection

        return plot_selection(self, ax)

    def __repr__(self) -> str:
        lines = [
            f"Selection: {len(self.support)} of {len(self.coef)} variables ({self.method}), "
            f"intercept {self.intercept:.4g}"
            + ("" if self.method == "ridge" else f", noise {self.calibration.kappa**0.5:.3g}"),
            *(f"  {self.names[j] if self.names else j:>6}  {self.coef[j]: .4g}" for j in self.support[:20]),
        ]
        if len(self.support) > 20:
            lines.append(f"  and {len(self.support) - 20} more")
        if self.calibration.status != "ok":
            lines.append(f"  status: {self.calibration.status}")
        return "\n".join(lines)


def select_variables(
    X: ArrayLike, y: ArrayLike, *, method: str = "auto", intercept: bool = True, factor: float = 2
) -> Selection:
    """Select the variables of a linear regression, with a penalty calibrated from the data.

    Parameters
    ----------
    X : array_like of shape (n_samples, n_variables)
        Columns may be in any units, constant or collinear, and may outnumber the rows.
    y : array_like of shape (n_samples,)
        The response. Rows where it is NaN are left out.
    method : {"auto", "ordered", "complete", "lasso"}
        The subsets to choose among. "ordered": the first D columns. "complete": all subsets, for
        orthogonal columns or at most 30 others. "lasso": supports along the Lasso path and their
        prunings; needs scikit-learn. "auto" is "complete" for orthogonal columns or at most 20 others,
        and "lasso" beyond; it turns to ridge regression if that clearly beats every subset.
    intercept : bool
        Whether every model has a constant term.
    factor : float
        The ratio of the final penalty to the minimal one. A larger factor selects fewer variables.

    Returns
    -------
    Selection

    Warns
    -----
    CalibrationWarning
        If no sparse model stands out. The calibration's `status` says why.
    """
    check_choice(method, "method", METHODS)
    factor = as_positive(factor, "factor")
    design = Design(*_observed(X, y), bool(intercept))
    orthogonal = method in ("auto", "complete") and design.is_orthogonal()
    automatic = method == "auto"
    if automatic:
        method = "complete" if orthogonal or design.p <= SEARCH_BY_DEFAULT else "lasso"

    if design.p == 0 or not design.y.any():
        subsets = Subsets(np.array([design.y @ design.y]), [design.columns])
        calibration = subset_sizes.with_variance(subsets.rss, np.zeros(1), subsets.rss[0] / design.n, factor)
    elif method == "ordered":
        subsets, calibration = _select_ordered(design, factor)
    else:
        subsets, calibration = _select_any(design, method, orthogonal, factor)

    subset = np.sort(subsets.orders[calibration.index][: calibration.index])
    values = design.least_squares(subset)
    if method != "ordered" and not orthogonal and len(subsets.rss) > 1:
        lead, ridge = _lead_of_ridge(design, subset, calibration)
        # The more columns there are, the more is lost by keeping them all, and the less ridge can predict.
        if automatic and lead > max(CLEAR_LEAD, 4 * np.log(design.p) * max(1, design.p / (2 * design.n))):
            method, subset, values = "ridge", np.arange(design.p), ridge
            calibration = replace(calibration, status=RIDGE_RETURNED)
        elif lead > CLEAR_LEAD:
            calibration = replace(calibration, status=RIDGE_BETTER)
    calibration = subset_sizes.in_units(calibration, design.units[-1])
    warn_if_doubtful(calibration)
    return Selection(
        design.columns[subset], *design.to_caller(subset, values), _names(X), method, calibration
    )


def _select_ordered(design: Design, factor: float) -> tuple[Subsets, Calibration]:
    subsets = collections.ordered(design)
    sizes = np.arange(len(subsets.rss), dtype=float)
    rank = len(sizes) - 1
    if subset_sizes.can_measure_noise(design.n, rank):
        variance = subset_sizes.residual_variance(subsets.rss[-1], design.n - rank)
        return subsets, subset_sizes.with_variance(subsets.rss, sizes, variance, factor)
    rss = np.maximum(subsets.rss, subset_sizes.EXACT_FIT)
    return subsets, calibrate_quietly(rss, sizes, None, design.n, "median", factor, optimal_shape=None)


def _select_any(design: Design, method: str, orthogonal: bool, factor: float) -> tuple[Subsets, Calibration]:
    n, p = design.n, design.p
    residual = float(design.y[-1]) ** 2  # What all the columns leave, if n > p.
    max_size = p if n > p else n // 2

    def choose(rss: Floats) -> Calibration:
        if not subset_sizes.can_measure_noise(n, p):
            if orthogonal:
                found = subset_sizes.with_sorted_coefficients(rss, factor)
            else:
                found = subset_sizes.with_unknown_variance(rss, n, p, factor)
            # Both assume that many variables are noise.
            if not subset_sizes.rules_out_variance(found.kappa, residual, n - p):
                return found
        variance = subset_sizes.residual_variance(residual, n - p)
        return subset_sizes.with_variance(rss, subset_sizes.complete_shape(rss, p), variance, factor)

    if orthogonal:
        subsets = collections.by_coefficient(design)
    elif method == "lasso":
        for subsets, path_rss in collections.along_lasso(design, max_size):
            if 2 * choose(subsets.rss).index < len(path_rss) and subset_sizes.only_noise_is_left(
                path_rss, n, p
            ):
                break
    elif p <= SEARCH_LIMIT:
        subsets = collections.by_search(design, max_size)
    else:
        raise ValueError(
            f"method 'complete' searches at most {SEARCH_LIMIT} columns that are not orthogonal, and X has "
            f"{p}: use 'lasso', or intercept=False if the columns are orthogonal until they are centred"
        )
    return subsets, choose(subsets.rss)


def _lead_of_ridge(design: Design, subset: Ints, calibration: Calibration) -> tuple[float, Floats]:
    """By how much deviance ridge regression beats the penalised subset, and its coefficients."""
    # The subset can absorb the signs of further signal: if it is the larger of two minima, or p is near n.
    square = not subset_sizes.can_measure_noise(design.n, design.p) and design.p < 1.5 * design.n
    absorbed = calibration.status.startswith("two minima") or (square and len(subset) <= 0.4 * design.n)
    if not (absorbed or dense.leaves_signal(design, subset)):
        return 0, np.empty(0)
    deviance, coef = dense.ridge_regression(design)
    rss = calibration.contrast[: len(subset) + 1]
    return subset_sizes.penalised_deviance(rss, design.n, design.p, calibration.factor).min() - deviance, coef


def _observed(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    if hasattr(X, "toarray"):
        raise ValueError("X is a sparse matrix, and its columns must be centred: pass X.toarray()")
    X, y = as_floats(X, "X", (2,)), as_floats(y, "y", (1, 2))
    if y.size != len(y):
        raise ValueError(f"y must have one column, but has shape {y.shape}")
    if len(X) != len(y):
        raise ValueError(f"X has {len(X)} rows, but y has {len(y)}")
    if X.size * min(X.shape) > MAX_WORK:
        raise ValueError(f"X has shape {X.shape}; rows × columns × the smaller is limited to {MAX_WORK:.0e}")
    y = y.ravel()
    observed = ~np.isnan(y)
    incomplete = np.flatnonzero(np.isnan(X).any(axis=1) & observed)
    if len(incomplete):
        row, column = incomplete[0], np.isnan(X[incomplete[0]]).argmax()
        raise ValueError(f"X is missing at row {row}, column {column}: fill it in, or drop the row or column")
    if observed.sum() < 3:
        raise ValueError(f"y needs at least 3 observed values, but has {observed.sum()}")
    return (X, y) if observed.all() else (X[observed], y[observed])


def _names(X: object) -> tuple[str, ...] | None:
    is_arrow = hasattr(X, "num_columns")
    columns = getattr(X, "column_names" if is_arrow else "columns", None)
    return None if columns is None else tuple(map(str, columns))
