"""Shrunken fits, for when no one subset stands out.

Least squares on a subset predicts badly if the response depends a little on most columns, or if
correlated columns could stand in for the selected ones.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._selection import subset_sizes
from minpen._selection.result import Calibration
from minpen._variables.design import COLLINEAR, Design

RIDGES = np.geomspace(1e-3, 1e3, 43)  # For columns of norm 1.
CLEAR_LEAD = 12  # In deviance.
CORRELATED = 0.3  # A squared correlation.
LEAST_INSTABILITY = 0.5  # In noise variances.
INSTABILITY_PRICE = 5  # In deviance, per noise variance beyond that. Both were chosen by trial.
RIDGE_BETTER = "no sparse model: ridge regression on all the columns explains the response better"
UNSTABLE = "no one subset stands out: a shrunken fit should predict better"


class Shrunken(NamedTuple):
    method: str
    coef: Floats
    aicc: float


def rival(
    design: Design, subset: Ints, calibration: Calibration, lasso_path: Floats | None, *, replace: bool
) -> tuple[Shrunken | None, str]:
    """The fit that should replace least squares on the subset, if one may and should, and the status."""
    n, p, size = design.n, design.p, len(subset)
    ridge, lead = None, 0.0
    # The subset can absorb the signs of further signal: if it is the larger of two minima, or p is near n.
    square = not subset_sizes.can_measure_noise(n, p) and p < 1.5 * n
    absorbed = calibration.status.startswith("two minima") or (square and size <= 0.4 * n)
    correlated = replace and _has_stand_ins(design, subset)
    if absorbed or (correlated and lasso_path is None) or _leaves_signal(design, subset):
        ridge, deviance = _ridge(design)
        rss = calibration.contrast[: size + 1]
        lead = subset_sizes.penalised_deviance(rss, n, p, calibration.factor).min() - deviance
    # The more columns there are, the more is lost by keeping them all, and the less ridge can predict.
    if replace and lead > max(CLEAR_LEAD, 4 * np.log(p) * max(1, p / (2 * n))):
        return ridge, RIDGE_BETTER
    if correlated and (
        other := ridge if lasso_path is None or lead > CLEAR_LEAD else _lasso(design, lasso_path)
    ):
        # The subset's own criterion takes no account of the search for it.
        aicc = subset_sizes.unknown_variance_aicc(calibration.contrast[size], size, n)
        excess = _instability(design, subset) - LEAST_INSTABILITY
        if lead > 0 or (excess > 0 and other.aicc < aicc + INSTABILITY_PRICE * excess):
            return other, UNSTABLE
    return None, RIDGE_BETTER if lead > CLEAR_LEAD else calibration.status


def _has_stand_ins(design: Design, subset: Ints) -> bool:
    """Whether a third of the selected columns are correlated with some other, and by more than chance."""
    squares = np.square(design.X[:, subset].T @ design.X)
    squares[np.arange(len(subset)), subset] = 0
    chance = (2 * np.log(design.p) + 4) / design.n
    return bool(3 * np.count_nonzero(squares.max(axis=1) > max(CORRELATED, min(chance, 0.7))) > len(subset))


def _instability(design: Design, subset: Ints) -> float:
    """The variance of the fitted values, in noise variances, that comes from doubt about the subset.

    Each selected column in turn may stay, leave, or give way to any other. The outcomes are weighted by
    their likelihoods, and their variances are summed.
    """
    from scipy.special import softmax

    size = len(subset)
    basis, triangle = np.linalg.qr(design.X[:, subset])
    inside, projected = basis.T @ design.X, design.y @ basis
    residual, outside = design.y - basis @ projected, design.X - basis @ inside
    variance = residual @ residual / max(design.n - size, 1)
    if variance < 1e-12:
        return 0.0
    freed = np.linalg.inv(triangle)  # Row j is the direction that only the subset's column j explains.
    freed /= np.linalg.norm(freed, axis=1, keepdims=True)
    along = freed @ inside
    norms = np.sqrt(along**2 + np.einsum("ij,ij->j", outside, outside))
    norms[norms < 10 * COLLINEAR] = np.inf
    scores = (residual @ outside + (freed @ projected)[:, None] * along) / norms / variance**0.5
    logs = np.column_stack([scores**2 / 2, np.full(size, np.log(design.p / size) + 1.5)])  # Or it leaves.
    chances = softmax(logs, axis=1)[:, :-1]
    mean = chances * scores / norms
    return float(
        np.sum(chances * scores**2)
        - np.sum((mean @ outside.T) ** 2)
        - np.sum((mean * along).sum(axis=1) ** 2)
    )


def _ridge(design: Design) -> tuple[Shrunken, float]:
    """The ridge of greatest marginal likelihood, and that likelihood's deviance."""
    X, y = design.X, design.y
    squares, vectors = np.linalg.eigh(X @ X.T)
    rotated, variances = y @ vectors, 1 + np.maximum(squares, 0) / RIDGES[:, None]
    deviance = design.n * np.log((1 / variances) @ rotated**2) + np.log(variances).sum(axis=1)
    best = deviance.argmin()
    left = rotated / variances[best]
    aicc = subset_sizes.unknown_variance_aicc(left @ left, np.sum(1 - 1 / variances[best]), design.n)
    return Shrunken("ridge", vectors @ left @ X / RIDGES[best], float(aicc)), float(deviance[best])


def _lasso(design: Design, path: Floats) -> Shrunken:
    """The best point of the path. The Lasso's degrees of freedom are its number of variables."""
    used = path.any(axis=1)
    rss = np.square(design.y[:, None] - design.X[:, used] @ path[used]).sum(axis=0)
    aicc = subset_sizes.unknown_variance_aicc(rss, np.count_nonzero(path, axis=0), design.n)
    return Shrunken("shrunken lasso", path[:, aicc.argmin()], float(aicc.min()))


def _leaves_signal(design: Design, subset: Ints) -> bool:
    """Two lenient tests of the other columns together. They spare most sparse problems an eigensolver."""
    from scipy.special import betainc

    basis = np.linalg.qr(design.X[:, subset])[0]
    residual = design.y - basis @ (design.y @ basis)
    n, p, size, rss = design.n, design.p, basis.shape[1], float(residual @ residual)
    norms = 1 - np.square(basis.T @ design.X).sum(axis=0)
    free = norms > 1e-9
    if not free.any() or rss < 1e-14:
        return False
    if n > p and betainc((n - p) / 2, (p - size) / 2, min(design.y[-1] ** 2 / rss, 1)) < 0.25:  # The F test.
        return True
    scores = (n - size) / rss * (residual @ design.X)[free] ** 2 / norms[free]
    return bool(scores.mean() > 1 + np.sqrt(2 / len(scores)))
