"""Variable selection against scikit-learn's LassoCV, on simulated designs.

LassoCV's counts are in brackets. Run: python bench/study_variables.py [--runs N]
"""

import argparse
import warnings

import numpy as np
from scipy.signal import lfilter
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV

import minpen

# Rows, columns, sizes of the true coefficients, and the correlation of neighbouring columns. The noise is 1.
CLEAR = [
    (50, 200, [1.5] * 5, 0),
    (100, 500, [1] * 5, 0),
    (100, 200, [1] * 10, 0.5),
    (100, 1000, [1] * 10, 0),
    (200, 1000, [0.5] * 10, 0),
    (200, 1000, [1] * 10, 0.8),
]
HARD = [
    (100, 300, [2] * 20, 0),
    (100, 500, [0.5] * 5, 0),
    (100, 500, 2 / np.arange(1, 9), 0.3),
]
DENSE = [
    (100, 500, [1] * 20, 0),
    (100, 100, [1] * 50, 0),
    (100, 100, [1] * 100, 0),
    (100, 200, [0.3] * 200, 0),
    (200, 50, [0.15] * 50, 0),
]


def simulate(n, p, sizes, correlation, seed):
    rng = np.random.default_rng(seed)
    shocks = rng.standard_normal((n, p))
    shocks[:, 1:] *= np.sqrt(1 - correlation**2)
    X = lfilter([1], [1, -correlation], shocks)
    coef = np.zeros(p)
    coef[rng.choice(p, len(sizes), replace=False)] = rng.choice([-1, 1], len(sizes)) * sizes
    return X, X @ coef + rng.standard_normal(n), coef


def errors(coef, intercept, truth, correlation):
    """The excess squared error on new rows, and the numbers of false and of missed variables."""
    wrong = np.flatnonzero(coef != truth)
    gap = (coef - truth)[wrong]
    risk = gap @ correlation ** np.abs(wrong[:, None] - wrong) @ gap + intercept**2
    return risk, np.sum((coef != 0) & (truth == 0)), np.sum((coef == 0) & (truth != 0))


def compare(design, seed):
    X, y, truth = simulate(*design, seed)
    ours, lasso = minpen.select_variables(X, y), LassoCV().fit(X, y)
    fits = (ours.coef, ours.intercept), (lasso.coef_, lasso.intercept_)
    return [errors(*fit, truth, design[-1]) for fit in fits]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    runs = parser.parse_args().runs
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.simplefilter("ignore", minpen.CalibrationWarning)
    print("| n | p | True variables | Correlation | Risk ratio | False variables | Missed variables |")
    print("|---" * 7 + "|")
    for design in CLEAR + HARD + DENSE:
        n, p, sizes, correlation = design
        ours, lasso = np.mean([compare(design, 1000 + run) for run in range(runs)], axis=0)
        size = f"{max(sizes):g}" + (f" down to {min(sizes):g}" if min(sizes) < max(sizes) else "")
        print(
            f"| {n} | {p} | {len(sizes)} of size {size} | {correlation} | {ours[0] / lasso[0]:.2f} "
            f"| {ours[1]:.1f} ({lasso[1]:.1f}) | {ours[2]:.1f} ({lasso[2]:.1f}) |",
            flush=True,
        )


if __name__ == "__main__":
    main()
