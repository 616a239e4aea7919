"""Compares the rules for choosing bins, on simulated data: python bench/study_histograms.py [RUNS].

Prints the tables of docs/histogram-accuracy.md. Density losses are exact integrals. Every rule is
given the density's true support.
"""

import sys
import warnings

import numpy as np
from scipy import special, stats

import minpen

SIZES = (50, 100, 200, 500, 1000)
KNOTS = (1 - np.cos(np.linspace(0, np.pi, 20_001))) / 2  # Dense near the ends, where peaks lie.


class Density:
    """A mixture, in equal parts, of distributions that is cut to [0, 1]."""

    def __init__(self, *parts):
        mass = np.diff(sum(part(KNOTS) for part in parts))
        mass /= mass.sum()
        heights = mass / np.diff(KNOTS)
        self.cdf = np.append(0, mass.cumsum())
        self.root_integral = np.append(0, (np.sqrt(heights) * np.diff(KNOTS)).cumsum())
        self.negative_entropy = special.xlogy(mass, heights).sum()

    def sample(self, rng, n):
        return np.interp(rng.random(n), self.cdf, KNOTS)

    def losses(self, x, edges):
        """Kullback–Leibler divergence and squared Hellinger distance from the truth to the histogram."""
        heights = np.histogram(x, edges, density=True)[0]
        mass, roots = (np.diff(np.interp(edges, KNOTS, table)) for table in (self.cdf, self.root_integral))
        return self.negative_entropy - special.xlogy(mass, heights).sum(), 1 - roots @ np.sqrt(heights)


DENSITIES = {
    "triangle": Density(stats.triang(0.5).cdf),
    "Beta(2, 2)": Density(stats.beta(2, 2).cdf),
    "bilogarithmic peak": Density(lambda x: 2 * x - special.xlogy(x, x) + special.xlogy(1 - x, 1 - x)),
    "infinite peak": Density(np.sqrt),
    "uniform": Density(lambda x: x),
    "normal": Density(stats.norm(0.5, 1 / 6).cdf),
    "claw": Density(
        lambda x: 5 * stats.norm(0.5, 1 / 6).cdf(x),
        *(stats.norm(0.5 + k / 12, 1 / 60).cdf for k in range(-2, 3)),
    ),
}


def ours(**options):
    return lambda x: minpen.histogram(x, range=(0, 1), **options).edges


def numpys(rule):
    return lambda x: np.histogram_bin_edges(x, rule, range=(0, 1))


RULES = {
    "over-penalised AIC": ours(),
    "C = 2": ours(overpenalty=2),
    "C learned": ours(overpenalty="auto"),
    "AIC": ours(criterion="aic"),
    "AICc": ours(criterion="aicc"),
    "BIC": ours(criterion="bic"),
    "Birgé–Rozenholc": ours(criterion="birge-rozenholc"),
    "slope heuristic": ours(criterion="slope"),
    "cross-validation": ours(criterion="cv"),
    "10-fold penalty": ours(criterion="v-fold"),
    "irregular": ours(bins="irregular"),
    "irregular, Birgé–Rozenholc": ours(bins="irregular", criterion="birge-rozenholc"),
    **{
        f"numpy {rule}": numpys(rule)
        for rule in ("auto", "fd", "scott", "sturges", "doane", "rice", "sqrt", "stone")
    },
}
DETAILED = ("AIC", "Birgé–Rozenholc", "numpy auto", "numpy scott", "numpy stone")

TARGETS = {  # The mean and the noise's standard deviation, for x uniform on [0, 1].
    "sine": (lambda x: np.sin(np.pi * x), lambda x: 1),
    "sine, noise ∝ x": (lambda x: np.sin(np.pi * x), lambda x: x),
    "sine, little noise": (lambda x: np.sin(np.pi * x), lambda x: 0.02),
    "steps": (lambda x: 2.0 * (x > 0.23) - 3 * (x > 0.31) + 1.5 * (x > 0.77), lambda x: 1),
    "flat": (np.zeros_like, lambda x: 1),
}
FITS = [("regular", name) for name in ("slope", "v-fold", "leave-one-out", "bootstrap", "rademacher")]
FITS += [("irregular", name) for name in ("slope", "v-fold")]


def print_table(title, header, rows):
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")


def per_mille(values):
    return [f"{1000 * value:.{1 if value >= 0.001 else 2}f}" for value in values]


def study_densities(runs):
    rng = np.random.default_rng(0)
    losses = np.empty((len(DENSITIES), len(SIZES), runs, len(RULES), 2))
    for i, density in enumerate(DENSITIES.values()):
        for j, n in enumerate(SIZES):
            for run in range(runs):
                x = density.sample(rng, n)
                losses[i, j, run] = [density.losses(x, rule(x)) for rule in RULES.values()]
    losses = np.maximum(losses, 0)
    kullback, hellinger = losses[..., 0], losses[..., 1]
    ratios = hellinger.mean(axis=(0, 2)) / hellinger.mean(axis=(0, 2))[:, :1]
    infinite = np.isinf(kullback).mean(axis=(0, 2))
    print_table(
        "Mean squared Hellinger distance over the default's, and share of histograms with an empty bin",
        ["Rule", *(f"n = {n}" for n in SIZES[::2]), "Empty bin"],
        [
            [rule, *(f"{ratio:.2f}" for ratio in ratios[::2, k]), f"{infinite[:, k].mean():.0%}"]
            for k, rule in enumerate(RULES)
        ],
    )
    shown, largest = [list(RULES).index(rule) for rule in DETAILED], hellinger[:, -1].mean(axis=1)
    print_table(
        f"Mean squared Hellinger distance × 1000, at n = {SIZES[-1]}",
        ["Density", "Default", *DETAILED],
        [[name, *per_mille(row[[0, *shown]])] for name, row in zip(DENSITIES, largest, strict=True)],
    )


def study_regressograms(runs):
    rng, grid, rows = np.random.default_rng(0), (np.arange(4000) + 0.5) / 4000, []
    for name, (mean, noise) in TARGETS.items():
        for n in (50, 1000):
            errors = np.zeros(len(FITS))
            for _ in range(runs):
                x = rng.random(n)
                y = mean(x) + noise(x) * rng.normal(size=n)
                fits = (minpen.regressogram(x, y, criterion, (0, 1), bins=bins) for bins, criterion in FITS)
                errors += [np.mean((fit.predict(grid) - mean(grid)) ** 2) for fit in fits]
            rows.append([name, n, *per_mille(errors / runs)])
    print_table("Mean squared error × 1000", ["Target", "n", *map(" ".join, FITS)], rows)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The number of bins estimated")  # From numpy's "stone".
    warnings.simplefilter("ignore", minpen.CalibrationWarning)
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 500
    study_densities(runs)
    study_regressograms(runs)
