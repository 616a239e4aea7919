"""Reproduces by simulation the claims of Massart, "Sélection de modèle : de la théorie à la pratique".

Run: python bench/study_calibration.py [--runs N] [--plot FILE]
"""

import argparse
import warnings
from collections import defaultdict

import matplotlib.pyplot as plt
import numpy as np

import minpen
from minpen import penalties

# Nested models: the first D of 100 coordinates, whose true values fall as 1 / i.
N, VARIANCE = 100, 0.25
SIZES = np.arange(1, N + 1)
TRUTH = np.sqrt(N) / SIZES / np.linalg.norm(1 / SIZES)
CONSTANTS = np.arange(1, 81) / 20
STEPS = np.repeat([0.0, 2, 0, -1.5, 1], 100)
PENALTIES = ["mallows_cp", "aic", "aicc", "bic", "modified_bic", "lebarbier", "birge_massart"]


def nested_models(runs):
    """The contrast and the loss, with a row per run and a column per model."""
    noise = np.random.default_rng(0).normal(0, np.sqrt(VARIANCE), (runs, N))
    return -np.cumsum((TRUTH + noise) ** 2, axis=1), TRUTH @ TRUTH + np.cumsum(noise**2 - TRUTH**2, axis=1)


def oracle_ratios(losses, chosen):
    return losses[np.arange(len(losses)), chosen] / losses.min(axis=1)


def by_constant(contrasts, losses):
    """The mean dimension and loss ratio under each penalty K * variance * D."""
    choices = [(contrasts + constant * VARIANCE * SIZES).argmin(axis=1) for constant in CONSTANTS]
    return np.array([(SIZES[chosen].mean(), oracle_ratios(losses, chosen).mean()) for chosen in choices]).T


def by_method(contrasts, losses):
    found = defaultdict(list)
    for contrast in contrasts:
        calibration = minpen.calibrate(contrast, SIZES, n_samples=N)
        cp = (contrast + VARIANCE * penalties.mallows_cp(SIZES)).argmin()
        others = ("median", calibration.kappa, calibration.index), ("Cp, variance known", VARIANCE, cp)
        for method, kappa, row in (*calibration.choices, *others):
            found[method].append((kappa, row))
    for method, choices in found.items():
        kappas, rows = zip(*choices, strict=True)
        yield method, f"{oracle_ratios(losses, rows).mean():.3f}", f"{np.mean(kappas) / VARIANCE:.2f}"


def on_change_points(runs):
    """Each penalty's number of segments and squared error, on 5 segments in noise of known variance 1."""
    rng, found = np.random.default_rng(0), defaultdict(list)
    for _ in range(runs):
        path = minpen.segment_path(STEPS + rng.standard_normal(len(STEPS)), 150)
        fits = {name: penalties.select(path, name, variance=1) for name in PENALTIES}
        fits["slope, variance unknown"] = penalties.select(path, "slope")
        for name, fit in fits.items():
            found[name].append((fit.n_segments, fit.n_segments == 5, np.sum((fit.fitted - STEPS) ** 2)))
    for name, results in found.items():
        segments, right, error = np.mean(results, axis=0)
        yield name, f"{segments:.1f}", f"{right:.0%}", f"{error:.0f}"


def by_path_length(runs):
    """How often exactly 5 segments are selected, with the curve of noise and with Lebarbier's shape."""
    signals = STEPS + np.random.default_rng(0).standard_normal((runs, len(STEPS)))
    for most in (25, 100, 250):
        sizes = np.arange(1, most + 1)
        paths, shape = [minpen.segment_path(y, most) for y in signals], penalties.lebarbier(sizes, len(STEPS))
        ours = np.mean([penalties.select(path, "slope").n_segments == 5 for path in paths])
        plain = np.mean([minpen.calibrate(path.costs, shape, sizes).index == 4 for path in paths])
        yield str(most), f"{ours:.0%}", f"{plain:.0%}"


def print_table(headings, rows):
    for row in (headings, ["---"] * len(headings), *rows):
        print("|", " | ".join(row), "|")
    print()


def plot(dimensions, ratios, target):
    figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    for ax, values, label in (
        (left, dimensions, "mean selected dimension"),
        (right, ratios, "loss / oracle's"),
    ):
        ax.plot(CONSTANTS, values)
        ax.axvline(1, color="C3", linestyle="--", label="minimal penalty")
        ax.axvline(2, color="C2", linestyle="--", label="twice that")
        ax.set(xlabel="K, in the penalty K σ² D", ylabel=label)
    left.legend(frameon=False)
    figure.savefig(target, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000, help="a fiftieth as many for change-points")
    parser.add_argument("--plot", metavar="FILE")
    args = parser.parse_args()
    warnings.simplefilter("ignore", minpen.CalibrationWarning)  # Doubtful answers count too.

    models = nested_models(args.runs)
    dimensions, ratios = by_constant(*models)
    shown = sorted({*CONSTANTS.searchsorted([0.5, 0.8, 1, 1.2, 1.5, 2, 3, 4]), ratios.argmin()})
    print_table(
        ["K", *(f"{constant:g}" for constant in CONSTANTS[shown])],
        [
            ["Mean dimension", *(f"{dimension:.0f}" for dimension in dimensions[shown])],
            ["Loss / oracle's", *(f"{ratio:.2f}" for ratio in ratios[shown])],
        ],
    )
    print_table(["Method", "Loss / oracle's", "Mean κ / σ²"], by_method(*models))
    print_table(
        ["Penalty", "Mean segments", "Exactly 5", "Squared error"], on_change_points(args.runs // 50 + 1)
    )
    print_table(
        ["max_segments", "select", "calibrate, Lebarbier's shape"], by_path_length(args.runs // 50 + 1)
    )
    if args.plot:
        plot(dimensions, ratios, args.plot)


if __name__ == "__main__":
    main()
