"""A whole genome: its bins, segments and outliers, beside the calibration."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from minpen._arrays import Floats
from minpen._genomes.genome import Genome
from minpen._plots.panels import panels
from minpen._plots.segmentation import OUTLIERS, POINTS, SEGMENTS, draw_calibration
from minpen._samples import LOW_LOG2, log2_ratio

MAX_MARKERS = 50_000  # More bins than this are drawn as a density.
PIXELS = (300, 1200)


def plot_genome(genome: Genome, given: Any) -> Any:
    bins, calibration = genome._bins, genome.fit.calibration
    ax, *beside = panels(given, [4] if calibration is None else [4, 1], (13, 3.6))
    firsts = np.searchsorted(bins.chromosome, range(len(bins.names)))
    begins, ends = bins.start[firsts], np.maximum.reduceat(bins.end, firsts)
    edges = np.r_[0, np.cumsum(ends - begins)]
    shifts = edges[:-1] - begins if len(bins.names) > 1 else np.zeros(1)
    shift_of = dict(zip(bins.names, shifts, strict=True))
    ax.set_xlim(begins[0] + shifts[0], ends[-1] + shifts[-1])

    def place(chromosomes: list[str], positions: Floats) -> Floats:
        return np.array([shift_of[name] for name in chromosomes]) + positions

    usable = bins.usable()
    x = (shifts[bins.chromosome] + (bins.start + bins.end) / 2)[usable]
    y = log2_ratio(bins.value[usable], genome._reference)
    names, start, end, counts, means = (
        genome.segments[c].to_numpy() for c in ("chromosome", "start", "end", "bins", "mean")
    )
    sampled, levels = y[:: 1 + len(y) // 10**5], means[counts > 1]
    if bins.scale and sampled.max() > LOW_LOG2:  # Bins without coverage would flatten the others.
        sampled, levels = sampled[sampled > LOW_LOG2], levels[levels > LOW_LOG2]
    low, high = ax.set_ylim(_limits(sampled, levels))
    _draw_bins(ax, x, y)

    start, end = place(list(names), start), place(list(names), end)
    ax.hlines(means, start, end, color=SEGMENTS, linewidth=2, capstyle="projecting", zorder=4)
    middles = (start + end) / 2
    # A dot keeps a short segment visible, and an arrow stands for one beyond the axis.
    for marker, size, chosen in [
        ("o", 2.5, (low <= means) & (means <= high)),
        ("v", 4, means < low),
        ("^", 4, means > high),
    ]:
        _mark(ax, middles[chosen], means[chosen], marker, color=SEGMENTS, ms=size, mew=0, zorder=4)
    if (outliers := genome.outliers).height:
        x = place(outliers["chromosome"].to_list(), (outliers["start"] + outliers["end"]).to_numpy() / 2)
        y = log2_ratio(outliers["value"].to_numpy(), genome._reference)
        _mark(ax, x, y, "x", color=OUTLIERS, ms=2.5, mew=0.5)

    _label_chromosomes(ax, bins.names, edges)
    if bins.scale:
        ax.axhline(0, color="0.5", linewidth=0.5, zorder=1)
    ax.set_ylabel("log2 ratio" if bins.scale else "value")
    ax.set_title(" ".join(genome.sample.split()), loc="left", parse_math=False)
    summary = f"{len(bins.value):,} bins, {len(means):,} segments"
    ax.set_title(
        summary + f", {outliers.height:,} outliers (×)" * bool(outliers.height), loc="right", fontsize=9
    )
    if beside and calibration:
        draw_calibration(beside[0], calibration, genome.fit.n_segments)
    for panel in (ax, *beside):
        panel.spines[["top", "right"]].set_visible(False)
    return ax.figure


def _mark(ax: Axes, x: Floats, y: Floats, marker: str, **style: Any) -> None:
    """At the edge, where they lie beyond it."""
    y = np.clip(y, *ax.get_ylim())
    ax.plot(x, y, marker, clip_on=False, in_layout=False, rasterized=len(x) > 5000, **style)


def _limits(values: Floats, means: Floats) -> tuple[float, float]:
    """Room for the bulk of the bins, and for the segments unless they would flatten the rest."""
    lowest, lower, upper, highest = np.quantile(values, [0.005, 0.2, 0.8, 0.995])
    reach = 10 * (upper - lower) or np.inf
    near = [level for level in (lowest, highest, *means) if lower - reach <= level <= upper + reach]
    low, high = min(2 * lower - upper, *near, lower), max(2 * upper - lower, *near, upper)
    low, high = max(low, values.min()), min(high, values.max())
    margin = 0.08 * (high - low) or 1
    return low - margin, high + margin


def _draw_bins(ax: Axes, x: Floats, y: Floats) -> None:
    (left, right), (low, high) = ax.get_xlim(), ax.get_ylim()
    if len(x) <= MAX_MARKERS:
        size, alpha = (4, 0.7) if len(x) < 500 else (2.5, 0.5) if len(x) < 5000 else (1.5, 0.35)
        ax.plot(x, y, "o", color=POINTS, ms=size, mew=0, alpha=alpha, rasterized=len(x) > 5000)
        return
    n_rows, n_columns = PIXELS
    shown = (low <= y) & (y < high)
    row = ((y[shown] - low) * (n_rows / (high - low))).astype(np.intp).clip(max=n_rows - 1)
    column = ((x[shown] - left) * (n_columns / (right - left))).astype(np.intp).clip(max=n_columns - 1)
    counts = np.bincount(row * n_columns + column, minlength=n_rows * n_columns).reshape(PIXELS)
    shade = np.zeros((*PIXELS, 4))
    shade[..., :3] = float(POINTS)
    shade[..., 3] = np.minimum(np.sqrt(counts / max(6, np.quantile(counts[counts > 0], 0.98))), 1)
    ax.imshow(shade, extent=(left, right, low, high), origin="lower", aspect="auto", zorder=2)


def _label_chromosomes(ax: Axes, names: list[str], edges: Floats) -> None:
    if len(names) == 1:
        ax.xaxis.set_major_formatter(lambda position, _: f"{position / 1e6:.10g}")
        ax.set_xlabel(f"position on {names[0]} (Mb)", parse_math=False)
        return
    wide = np.flatnonzero(np.diff(edges) > edges[-1] / 400)
    for index in wide[1::2]:
        ax.axvspan(edges[index], edges[index + 1], color="0.94", linewidth=0, zorder=0)
    ticks, labels, taken = [], [], -np.inf
    for index in wide:
        label, middle = names[index].removeprefix("chr"), (edges[index] + edges[index + 1]) / 2
        half_width = len(label) * edges[-1] / 270
        if middle - half_width > taken:
            ticks.append(middle)
            labels.append(label)
            taken = middle + half_width
    ax.set_xticks(ticks, labels, fontsize=8, parse_math=False)
    ax.tick_params(axis="x", length=0)
    ax.set_xlabel("chromosome")
