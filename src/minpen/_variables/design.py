"""A regression problem in standard units, and least squares on its columns."""

from __future__ import annotations

import numpy as np

from minpen._arrays import Floats, Ints

COLLINEAR = 1e-7  # A unit column this near the span of others adds nothing.
ORTHOGONAL = 1e-6  # Allows for a basis stored in single precision.
RIDGE = 1e-10
BLOCK_VALUES = 2_000_000


class Design:
    """Columns and response, centred if there is an intercept, and of norm 1. Constant columns are gone.

    A tall problem is rotated into a square one that has the same sums of squares. The last value of
    its response is then the residual that all the columns leave.
    """

    def __init__(self, X: Floats, y: Floats, intercept: bool) -> None:
        table = np.empty((len(y), X.shape[1] + 1), order="F")
        table[:, :-1], table[:, -1] = X, y
        self.centres, self.units = standardise(table, intercept)
        self.columns = np.flatnonzero(self.units[:-1])
        if len(self.columns) < X.shape[1]:
            table = table[:, np.append(self.columns, -1)]
        self.n = len(y) - intercept  # Degrees of freedom.
        self.p = len(self.columns)
        if self.n > self.p:
            table = _r_factor(table)
        self.X, self.y = table[:, :-1], table[:, -1]

    def is_orthogonal(self) -> bool:
        # The first column alone rules out most designs, at little cost.
        return self.p <= self.n and all(
            np.allclose(self.X[:, :k].T @ self.X, np.eye(k, self.p), rtol=0, atol=ORTHOGONAL)
            for k in (min(1, self.p), self.p)
        )

    def triangle(self, order: Ints) -> Floats:
        """The R factor of these columns and the response.

        Rounding would give a collinear column a direction of its own, which then explains part of the
        response. The tiny ridge rows give it one that explains nothing.
        """
        ridge = RIDGE * np.eye(len(order), len(order) + 1)
        return _r_factor(np.vstack([np.column_stack([self.X[:, order], self.y]), ridge]))

    def independent(self, order: Ints) -> Ints:
        """The columns that are not combinations of earlier ones."""
        kept = order[:0]
        for start in range(0, len(order), self.n):
            kept = np.append(kept, order[start : start + self.n])
            kept = kept[np.abs(self.triangle(kept).diagonal()[:-1]) > COLLINEAR]
            if len(kept) >= self.n:
                break
        return kept[: self.n]

    def nested_rss(self, order: Ints) -> Floats:
        """The residual sum of squares with the first 0, 1, 2, ... of these columns."""
        return tail_squares(self.triangle(order)[:, -1])

    def rank_backwards(self, order: Ints) -> Ints:
        """Drops the least useful column until none is left, and returns the last dropped first."""
        triangle = self.triangle(order)
        inverse = np.linalg.inv(triangle[:-1, :-1])
        covariance, coef, order = inverse @ inverse.T, inverse @ triangle[:-1, -1], order.copy()
        for last in range(len(order) - 1, 0, -1):
            variances = np.maximum(covariance.diagonal(), 1)  # True of unit columns, but for rounding.
            worst = int((coef**2 / variances).argmin())
            column = covariance[worst] / np.sqrt(variances[worst])
            coef -= column * (coef[worst] / np.sqrt(variances[worst]))
            order[worst], order[last] = order[last], order[worst]
            coef[worst], column[worst] = coef[last], column[last]
            covariance[worst] = covariance[last]
            covariance[:, worst] = covariance[:, last]
            coef, column, covariance = coef[:last], column[:last], covariance[:last, :last]
            covariance -= column[:, None] * column
        return order

    def least_squares(self, subset: Ints) -> Floats:
        return np.linalg.lstsq(self.X[:, subset], self.y, rcond=None)[0]

    def to_caller(self, subset: Ints, values: Floats) -> tuple[Floats, float]:
        """The coefficients and intercept, for the caller's columns and units."""
        coef, support = np.zeros(len(self.units) - 1), self.columns[subset]
        coef[support] = values * (self.units[-1] / self.units[support])
        return coef, float(self.centres[-1] - self.centres[:-1] @ coef)


def _r_factor(matrix: Floats) -> Floats:
    """A block of rows at a time, because Ctrl-C waits for LAPACK."""
    width = matrix.shape[1]
    step = max(2 * width, BLOCK_VALUES // width)
    factor = np.linalg.qr(matrix[:step], mode="r")
    for start in range(step, len(matrix), step):
        factor = np.linalg.qr(np.vstack([factor, matrix[start : start + step]]), mode="r")
    return np.asarray(factor)


def tail_squares(values: Floats) -> Floats:
    """The sum of squares from each value on. Summing from the end keeps small tails exact."""
    return np.cumsum(values[::-1] ** 2)[::-1]


def standardise(table: Floats, centre: bool) -> tuple[Floats, Floats]:
    """In place. Returns each column's centre and unit; the unit of a constant column is 0."""
    sizes = np.maximum(table.max(axis=0), -table.min(axis=0))
    scales = np.ldexp(1.0, np.frexp(sizes)[1] - 1)  # Powers of two divide exactly, and stop overflow.
    table /= scales
    centres = table.mean(axis=0) * centre
    table -= centres
    norms = np.sqrt(np.einsum("ij,ij->j", table, table))
    varies = norms > 1e-14 * np.sqrt(len(table))
    table /= np.where(varies, norms, np.inf)
    return centres * scales, norms * scales * varies
