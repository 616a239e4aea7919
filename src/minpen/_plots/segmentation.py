"""A signal with its segments, and the costs of a path."""

from __future__ import annotations

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from minpen._arrays import Floats, Ints
from minpen._changepoints.path import SegmentationPath
from minpen._changepoints.result import Segmentation
from minpen._plots.calibration import draw_slope
from minpen._plots.panels import panels
from minpen._selection.result import Calibration

POINTS, SEGMENTS, OUTLIERS = "0.35", "#D55E00", "#0072B2"
MAX_CHANNELS = 6
MAX_POINTS = 200_000  # More are thinned; outliers never are.
MAX_MARKED = 60  # intervals, or edges of groups


def plot_segmentation(fit: Segmentation, given: Any) -> Any:
    data = fit._data
    values, segments = data.values.reshape(len(data), -1), np.arange(fit.n_segments)
    tips = np.array([fit._at(segments, at - 0.5).reshape(len(at), -1) for at in (fit.starts, fit.ends)])
    n_shown = min(values.shape[1], MAX_CHANNELS if given is None else np.size(given))
    given = _new_axes(n_shown, fit.calibration is not None) if given is None else given
    every = panels(given, [1] * (n_shown + (fit.calibration is not None)))
    axes = every[:n_shown]
    axis = _Axis(data.origin.dates)
    positions = data.locate(np.arange(len(data)))
    for channel, ax in enumerate(axes):
        _draw_signal(ax, fit, axis, positions, values[:, channel], tips[..., channel])
        unnamed = f"channel {channel}" if n_shown > 1 else "value"
        ax.set_ylabel(data.origin.names[channel] if data.origin.names else unnamed, parse_math=False)
        ax.tick_params(labelbottom=ax is axes[-1])
    axis.label(axes[-1])
    title = f"{fit.n_segments:,} segment{'s' * (fit.n_segments != 1)}"
    title += f", {len(fit.outliers):,} set aside (×)" * bool(len(fit.outliers))
    title += f"; the first {n_shown} of {values.shape[1]} channels" * (n_shown < values.shape[1])
    axes[0].set_title(title, loc="left", fontsize=10)
    if fit.noise:
        axes[0].set_title(f"noise: {fit.noise}", loc="right", fontsize=9)
    if fit.calibration and len(every) > n_shown:
        draw_calibration(every[-1], fit.calibration, fit.n_segments)
    for ax in every:
        ax.spines[["top", "right"]].set_visible(False)
    return axes[0].figure


def _new_axes(n_channels: int, with_calibration: bool) -> list[Axes]:
    figure = plt.figure(figsize=(11, max(3.6, 1.2 * n_channels)), layout="constrained")
    grid = figure.add_gridspec(n_channels, 2, width_ratios=[3, 1])
    columns = slice(0, 1 if with_calibration else 2)
    axes = [figure.add_subplot(grid[0, columns])]
    axes += [figure.add_subplot(grid[row, columns], sharex=axes[0]) for row in range(1, n_channels)]
    return axes + [figure.add_subplot(grid[:, 1]) for _ in range(with_calibration)]


def draw_calibration(ax: Axes, calibration: Calibration, n_segments: int) -> None:
    """The contrast curve, and how many of the selected segments the default method kept."""
    draw_slope(ax, calibration)
    ax.set_xlabel("segments")
    if n_segments != calibration.complexity[calibration.index]:
        ax.plot([], [], " ", label=f"kept: {n_segments}")
        ax.legend(frameon=False, fontsize="small")


class _Axis:
    """Places positions along the horizontal axis, at their dates if they have any."""

    def __init__(self, dates: Any) -> None:
        if hasattr(dates, "to_timestamp"):
            dates = dates.to_timestamp()
        if hasattr(dates, "tz_localize"):
            dates = dates.tz_localize(None)
        self.dates = None if dates is None else np.asarray(dates, "datetime64[us]")

    def at(self, positions: Ints) -> Any:
        return positions if self.dates is None else self.dates[positions]

    def before(self, positions: Ints) -> Any:
        """Halfway to the point before."""
        if self.dates is None:
            return positions - 0.5
        last = len(self.dates) - 1
        left, right = self.dates[np.maximum(positions - 1, 0)], self.dates[np.minimum(positions, last)]
        return left + (right - left) / 2

    def label(self, ax: Axes) -> None:
        if self.dates is None:
            ax.set_xlabel("position")
        else:
            ax.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))  # type: ignore[no-untyped-call]


def _draw_signal(
    ax: Axes, fit: Segmentation, axis: _Axis, positions: Ints, values: Floats, tips: Floats
) -> None:
    aside = np.searchsorted(positions, fit.outliers)
    shown = np.delete(np.arange(len(values)), aside)[:: 1 + len(values) // MAX_POINTS]
    size, alpha = (4, 0.7) if len(shown) < 500 else (2.5, 0.5) if len(shown) < 5000 else (1.5, 0.25)
    style: dict[str, Any] = {"ms": size, "mew": 0, "alpha": alpha, "rasterized": len(shown) > 5000}
    ax.plot(axis.at(positions[shown]), values[shown], "o", color=POINTS, **style)
    starts, ends = axis.before(fit.starts), axis.before(fit.ends)
    style = {"color": SEGMENTS, "linewidth": 2, "zorder": 4}
    if fit.slopes is None:
        ax.hlines(tips[0], starts, ends, capstyle="projecting", **style)
    else:  # NaN lifts the pen between segments.
        heights = np.column_stack((*tips, np.full(len(starts), np.nan)))
        ax.plot(np.column_stack((starts, ends, ends)).ravel(), heights.ravel(), **style)

    if len(fit.changepoints) <= MAX_MARKED:
        for at in axis.before(fit.changepoints):
            ax.axvline(at, color=SEGMENTS, linewidth=0.6, alpha=0.6)
        for interval in () if fit.intervals is None else fit.intervals:
            ax.axvspan(*axis.before(interval), color=SEGMENTS, alpha=0.15, linewidth=0)
    if len(inner_edges := fit._data.group_edges[1:-1]) <= MAX_MARKED:
        for at in axis.before(inner_edges):
            ax.axvline(at, color="0.7", linewidth=0.6, linestyle=":")
    # A far outlier sits at the edge, so that it does not flatten the rest.
    edge = np.clip(values[aside], *ax.set_ylim(ax.get_ylim()))
    ax.plot(axis.at(fit.outliers), edge, "x", color=OUTLIERS, ms=4, mew=0.8, clip_on=False, in_layout=False)


def plot_path(path: SegmentationPath, given: Any) -> Any:
    [ax] = panels(given, [1])
    ax.plot(np.arange(1, path.max_segments + 1), path.costs, ".-", color=POINTS, linewidth=0.8)
    ax.set(xlabel="segments", ylabel=f"{path.loss} cost")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.spines[["top", "right"]].set_visible(False)
    return ax.figure
