"""Responses that depend a little on most columns. Among subsets, they look like noise."""

from __future__ import annotations

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._variables.design import Design

RIDGES = np.geomspace(1e-3, 1e3, 43)  # For columns of norm 1.


def ridge_regression(design: Design) -> tuple[float, Floats]:
    """The deviance and coefficients at the ridge of greatest marginal likelihood."""
    X, y = design.X, design.y
    squares, vectors = np.linalg.eigh(X @ X.T)
    rotated, variances = y @ vectors, 1 + np.maximum(squares, 0) / RIDGES[:, None]
    deviance = design.n * np.log((1 / variances) @ rotated**2) + np.log(variances).sum(axis=1)
    best = deviance.argmin()
    return float(deviance[best]), vectors @ (rotated / variances[best]) @ X / RIDGES[best]


def leaves_signal(design: Design, subset: Ints) -> bool:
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
