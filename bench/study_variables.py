"""Variable selection against scikit-learn's LassoCV, on simulated designs and on real tables.

LassoCV's counts are in brackets. The real tables are read from R's packages datasets (R Core Team), MASS
(Venables and Ripley) and survival (Therneau), if Rscript is installed.
Run: python bench/study_variables.py [--runs N]
"""

import argparse
import io
import shutil
import subprocess
import warnings

import numpy as np
from scipy.signal import lfilter
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LassoCV
from sklearn.model_selection import RepeatedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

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
CORRELATED = [
    (100, 200, [1] * 5, 0.9),
    (100, 50, [0.5] * 5, 0.9),
    (50, 30, [1] * 5, 0.9),
    (60, 15, [0.5] * 5, 0.9),
    (100, 200, [0.5] * 10, 0.9),
    (50, 100, [1] * 10, 0.9),
]
# Each is an R formula and a data frame. Factors become dummies, and incomplete rows are left out.
TABLES = {
    "Cars93, log price": ("log(Price)", "MASS::Cars93[-c(1, 2, 4, 6, 23, 24, 27)]"),
    "Cars93 with makers, price": ("Price", "MASS::Cars93[-c(2, 4, 6, 23, 24, 27)]"),
    "Cars93, horsepower": ("Horsepower", "MASS::Cars93[-c(1, 2, 4, 6, 23, 24, 27)]"),
    "UScrime": ("y", "MASS::UScrime"),
    "UScereal": ("calories", "MASS::UScereal"),
    "mtcars": ("mpg", "mtcars"),
    "swiss": ("Fertility", "swiss"),
    "USJudgeRatings": ("RTEN", "USJudgeRatings"),
    # These played no part in choosing the method's constants.
    "state.x77": ("Murder", "data.frame(state.x77, state.division)"),
    "LifeCycleSavings": ("sr", "LifeCycleSavings"),
    "freeny": ("y", "freeny"),
    "survey": ("Height", "MASS::survey"),
    "pbc": ("log(bili)", "survival::pbc[-1]"),
}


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


def load(response, frame):
    program = f"""
        frame <- model.frame({response} ~ ., {frame})
        table <- cbind(as.numeric(model.response(frame)), model.matrix(terms(frame), frame)[, -1])
        write.table(table, row.names = FALSE, col.names = FALSE)
    """
    table = np.loadtxt(io.BytesIO(subprocess.check_output(["Rscript", "-e", program])))
    return table[:, 1:], table[:, 0]


def cross_validate(X, y):
    """The squared error on held-out rows, as a share of the variance: ours, our subset's, and LassoCV's."""
    found = []
    for train, test in RepeatedKFold(n_splits=10, n_repeats=5, random_state=1).split(X):
        named = "complete" if X.shape[1] <= 20 else "lasso"
        fits = [minpen.select_variables(X[train], y[train], method=method) for method in ("auto", named)]
        fits.append(make_pipeline(StandardScaler(), LassoCV()).fit(X[train], y[train]))
        found.extend(np.transpose([(fit.predict(X[test]) - y[test]) ** 2 for fit in fits]))
    return np.mean(found, axis=0) / y.var()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    runs = parser.parse_args().runs
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.simplefilter("ignore", minpen.CalibrationWarning)
    print("| n | p | True variables | Correlation | Risk ratio | False variables | Missed variables |")
    print("|---" * 7 + "|")
    for design in CLEAR + HARD + DENSE + CORRELATED:
        n, p, sizes, correlation = design
        ours, lasso = np.mean([compare(design, 1000 + run) for run in range(runs)], axis=0)
        size = f"{max(sizes):g}" + (f" down to {min(sizes):g}" if min(sizes) < max(sizes) else "")
        print(
            f"| {n} | {p} | {len(sizes)} of size {size} | {correlation} | {ours[0] / lasso[0]:.2f} "
            f"| {ours[1]:.1f} ({lasso[1]:.1f}) | {ours[2]:.1f} ({lasso[2]:.1f}) |",
            flush=True,
        )
    if shutil.which("Rscript"):
        print("\n| Table | n | p | Default | Best subset | LassoCV | Ratio |\n" + "|---" * 7 + "|")
        for name, source in TABLES.items():
            X, y = load(*source)
            ours, subset, lasso = cross_validate(X, y)
            cells = name, *X.shape, f"{ours:.3g}", f"{subset:.3g}", f"{lasso:.3g}", f"{ours / lasso:.2f}"
            print("|", " | ".join(map(str, cells)), "|", flush=True)


if __name__ == "__main__":
    main()
