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
from minpen._variables import collections, shrinkage
from minpen._variables.collections import Subsets
from minpen._variables.design import Design

if TYPE_CHECKING:
    from matplotlib.figure import Figure

METHODS = ("auto", "ordered", "complete", "lasso")
SEARCH_BY_DEFAULT = 20
SEARCH_LIMIT = 30
MAX_WORK = 10**13  # Rows × columns × the smaller of the two.
RETURNED = "{}, and is returned. For the subset all the same, use method={!r}"


@public("minpen")
@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    """The selected variables, refitted by least squares unless no subset stood out.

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
        "ordered", "complete" or "lasso" for least squares on a subset. If none stood out, the shrunken fit
        that replaced it: "shrunken lasso", or "ridge", which keeps every column.
    calibration : Calibration
        One row per size, from 0. The contrast is the residual sum of squares, and `kappa` estimates
        the variance of the noise.
    subset : ndarray of int
        The subset that `calibration` selects. It is `support`, unless the fit is shrunken.
    standardized_coef : ndarray
        `coef`, in standard deviations of y per standard deviation of the column; without an intercept,
        in root mean squares. Results stored by release 0.1.0 have None here and in `subset`.
    """

    support: Ints
    coef: Floats
    intercept: float
    names: tuple[str, ...] | None
    method: str
    calibration: Calibration
    subset: Ints | None = None
    standardized_coef: Floats | None = None

    def predict(self, X: ArrayLike) -> Floats:
        """The fitted response for each row of X, which has the same columns as before."""
        names, table = _names(X), _as_table(X)
        if table.shape[1] != len(self.coef):
            raise ValueError(f"X has {table.shape[1]} columns, but the selection was among {len(self.coef)}")
        if names and self.names and names != self.names:
            raise ValueError("X must have the columns that the selection was among, in the same order")
        return table[:, self.support] @ self.coef[self.support] + self.intercept

    def plot(self, ax: Any = None) -> Figure:
        """Draw the standardised coefficients and the penalised criterion; on `ax`, as many as fit."""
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
        if self.subset is not None and self.method not in METHODS:
            best = ", ".join(str(self.names[j] if self.names else j) for j in self.subset[:20])
            lines.append(f"  best subset: {best or 'none'}{', ...' * (len(self.subset) > 20)}")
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
        and "lasso" beyond; if no subset stands out, it returns a shrunken fit instead, with a warning.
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

    References
    ----------
    Birgé, L. and Massart, P. (2007). Minimal penalties for Gaussian model selection. Probability
    Theory and Related Fields 138.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(100, 10))
    >>> y = 2 * X[:, 3] - X[:, 7] + rng.normal(size=100)
    >>> select_variables(X, y).support
    array([3, 7])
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

    support = subset = np.sort(subsets.orders[calibration.index][: calibration.index])
    values = design.least_squares(subset)
    if method != "ordered" and not orthogonal and len(subsets.rss) > 1:
        fit, status = shrinkage.rival(design, subset, calibration, subsets.lasso_path, replace=automatic)
        if fit:
            status, support = RETURNED.format(status, method), np.flatnonzero(fit.coef)
            method, values = fit.method, fit.coef[support]
        calibration = replace(calibration, status=status)
    calibration = subset_sizes.in_units(calibration, design.units[-1])
    warn_if_doubtful(calibration)
    coef, constant = design.to_caller(support, values)
    standardized = np.zeros_like(coef)
    standardized[design.columns[support]] = values
    return Selection(
        design.columns[support],
        coef,
        constant,
        _names(X),
        method,
        calibration,
        design.columns[subset],
        standardized,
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


def _observed(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    if hasattr(X, "toarray"):
        raise ValueError("X is a sparse matrix, and its columns must be centred: pass X.toarray()")
    names, X, y = _names(X), _as_table(X), as_floats(y, "y", (1, 2))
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
        row, place = incomplete[0], np.isnan(X[incomplete[0]]).argmax()
        column = repr(names[place]) if names else place
        raise ValueError(f"X is missing at row {row}, column {column}: fill it in, or drop the row or column")
    if observed.sum() < 3:
        raise ValueError(f"y needs at least 3 observed values, but has {observed.sum()}")
    return (X, y) if observed.all() else (X[observed], y[observed])


def _as_table(X: Any) -> Floats:
    try:
        return as_floats(X, "X", (2,))
    except ValueError:
        for place, name in enumerate(_names(X) or ()):  # To name the column at fault.
            as_floats(X.iloc[:, place] if hasattr(X, "iloc") else X[name], f"column {name!r} of X")
        raise


def _names(X: object) -> tuple[str, ...] | None:
    is_arrow = hasattr(X, "num_columns")
    columns = getattr(X, "column_names" if is_arrow else "columns", None)
    return None if columns is None else tuple(map(str, columns))
