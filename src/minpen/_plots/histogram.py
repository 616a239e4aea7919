"""Histograms and regressograms."""

from __future__ import annotations

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes

from minpen._histograms.result import Histogram, Regressogram

MAX_POINTS = 20_000


def plot_histogram(hist: Histogram, ax: Axes | None) -> Any:
    ax = ax or plt.subplots(layout="constrained")[1]
    if len(hist.axes) == 1:
        ax.stairs(hist.density, hist.edges, fill=True, color="C0", alpha=0.35)
        ax.stairs(hist.density, hist.edges, color="C0")  # Shows bins narrower than a pixel.
        ax.set(xlabel="x", ylabel="density")
    else:
        counts = hist.counts.sum(axis=tuple(range(2, hist.counts.ndim)))
        across, up = hist.axes[:2]
        density = counts.T / counts.sum() / np.diff(across) / np.diff(up)[:, None]
        mesh = ax.pcolormesh(across, up, density, cmap="Blues", vmin=0, rasterized=True)
        ax.figure.colorbar(mesh, ax=ax, label="density")
        ax.set(xlabel="column 0", ylabel="column 1")
    return _titled(ax, hist)


def plot_regressogram(fit: Regressogram, ax: Axes | None) -> Any:
    ax = ax or plt.subplots(layout="constrained")[1]
    shown = slice(None, None, len(fit.x) // MAX_POINTS + 1)
    ax.plot(fit.x[shown], fit.y[shown], ".", color="0.65", markersize=3, rasterized=True)
    ax.stairs(fit.means, fit.edges, baseline=None, color="C3", linewidth=2, zorder=3)
    ax.set(xlabel="x", ylabel="y")
    return _titled(ax, fit)


def _titled(ax: Axes, result: Histogram | Regressogram) -> Any:
    shape = " × ".join(map(str, result.counts.shape))
    plural = "s" * (result.n_bins > 1)
    ax.set_title(f"{shape} {result.bins} bin{plural}, by {result.criterion}", fontsize="medium")
    return ax.figure
