"""Histograms and regressograms."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num

from minpen._arrays import Floats
from minpen._histograms.extremes import stray_responses
from minpen._histograms.result import Histogram, Regressogram
from minpen._plots.panels import panels

MAX_POINTS = 20_000
UNITS = {"Y": "years", "M": "months", "D": "days", "h": "hours", "m": "minutes"}


def plot_histogram(hist: Histogram, ax: Axes | None) -> Any:
    [ax] = panels(ax, [1])
    hist, label = _in_floats(hist, ax)
    if len(hist.axes) == 1:
        ax.stairs(hist.density, hist.edges, fill=True, color="C0", alpha=0.35)
        ax.stairs(hist.density, hist.edges, color="C0")  # Shows bins narrower than a pixel.
        ax.set(xlabel=label, ylabel="density")
        _cut_needles(ax, hist)
    else:
        counts = hist.counts.sum(axis=tuple(range(2, hist.counts.ndim)))
        across, up = hist.axes[:2]
        density = counts.T / counts.sum() / np.diff(across) / np.diff(up)[:, None]
        mesh = ax.pcolormesh(across, up, density, cmap="Blues", vmin=0, rasterized=True)
        ax.figure.colorbar(mesh, ax=ax, label="density")
        ax.set(xlabel="column 0", ylabel="column 1")
    for axis, edges, bulk in zip("xy", hist.axes, hist.bulk or (), strict=False):
        _zoom(ax, axis, edges, bulk)
    return _titled(ax, hist)


def _in_floats(hist: Histogram, ax: Axes) -> tuple[Histogram, str]:
    """Dates, durations and large integers as numbers that matplotlib can place, and their axis's label."""
    edges = hist.axes[0]
    if edges.dtype.kind == "f":
        return hist, "x"
    places = np.append(edges, np.array(hist.bulk or (), edges.dtype))
    if edges.dtype.kind == "M":
        ax.xaxis.set_major_locator(locator := AutoDateLocator())  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        places, label = date2num(places), "date"  # type: ignore[no-untyped-call]
    elif edges.dtype.kind == "m":
        own = np.datetime_data(edges.dtype)[0]
        ones = {unit: np.array(1, f"m8[{unit}]") for unit in (own if own in "YM" else "Dhms")}
        unit = next((unit for unit, one in ones.items() if edges[-1] - edges[0] > 3 * one), own)
        places, label = places / np.array(1, f"m8[{unit}]"), f"duration ({UNITS.get(unit, unit)})"
    else:
        origin = int(edges[len(edges) // 2])
        places, label = (places.astype(object) - origin).astype(float), f"x − {origin}"
    bulk = hist.bulk and (tuple(places[-2:]),)
    return replace(hist, axes=(places[: len(edges)],), bulk=bulk), label


def plot_regressogram(fit: Regressogram, ax: Axes | None) -> Any:
    [ax] = panels(ax, [1])
    shown = slice(None, None, len(fit.x) // MAX_POINTS + 1)
    ax.plot(fit.x[shown], fit.y[shown], ".", color="0.65", markersize=3, rasterized=True)
    ax.stairs(fit.means, fit.edges, baseline=None, color="C3", linewidth=2, zorder=3)
    ax.set(xlabel="x", ylabel="y")
    if (stray := stray_responses(fit.y)).any():
        _zoom(ax, "y", fit.means[:0], (fit.y[~stray].min(), fit.y[~stray].max()))
        ax.set(ylabel="y (far values lie outside this view)")
    if fit.bulk:
        _zoom(ax, "x", fit.edges, fit.bulk)
    return _titled(ax, fit)


def _cut_needles(ax: Axes, hist: Histogram) -> None:
    """An irregular bin around equal values can be so tall that nothing else shows."""
    low, high = hist.bulk[0] if hist.bulk else hist.edges[[0, -1]]
    wide = np.diff(hist.edges) > (high - low) / 1000
    top, peak = hist.density[wide].max(initial=0), hist.density.max()
    if hist.bins == "irregular" and peak > 10 * top and hist.counts[wide].sum() > hist.counts.sum() / 4:
        ax.set(ylim=(0, 2 * top), ylabel=f"density (cut off: the peak is {peak:.3g})")


def _zoom(ax: Axes, axis: str, edges: Floats, bulk: tuple[float, float]) -> None:
    """On the full axis, all but the far values would share one pixel."""
    low, high = bulk
    near = edges[np.abs(edges - (low + high) / 2) < 2 * (high - low)]
    low, high = near.min(initial=low), near.max(initial=high)
    margin = (high - low) / 20
    ax.set(**{f"{axis}lim": (low - margin, high + margin)})


def _titled(ax: Axes, result: Histogram | Regressogram) -> Any:
    shape = " × ".join(map(str, result.counts.shape))
    plural = "s" * (result.n_bins > 1)
    note = "\nfar values lie outside this view" if result.bulk else ""
    ax.set_title(f"{shape} {result.bins} bin{plural}, by {result.criterion}{note}", fontsize="medium")
    return ax.figure
