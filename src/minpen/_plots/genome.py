"""A genome or a part of it: bins, segments, outliers and alleles, beside the calibration."""

from __future__ import annotations

import re
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb

from minpen._arrays import Floats, Ints
from minpen._genomes.bins import NOT_GENES, Bins
from minpen._genomes.covariates import bare_name
from minpen._genomes.genome import Genome
from minpen._plots.segmentation import OUTLIERS, POINTS, SEGMENTS, draw_calibration
from minpen._samples import LOW_LOG2, log2_ratio

MAX_MARKERS = 50_000  # More bins than this are drawn as a density.
PIXELS = (300, 1200)
MAX_GENES = 60
REMOVED = "#9ECAE1"


def plot_genome(genome: Genome, given: Any, region: str | None) -> Any:
    bins, calibration, has_sites = genome._bins, genome.fit.calibration, genome._sites is not None
    view = slice(0, len(bins.value)) if region is None else _find_region(bins, region)
    if given is None:
        layout = [
            [name, "calibration" if calibration else name] for name in ["depth", "alleles"][: 1 + has_sites]
        ]
        size = (13, 3.6 + 1.6 * has_sites)
        _, named = plt.subplot_mosaic(layout, figsize=size, width_ratios=[4, 1], layout="constrained")  # type: ignore[arg-type]
        given = [named[name] for name in ("depth", "alleles", "calibration") if name in named]
    ax, *others = list(np.ravel(given))[: 1 + has_sites + bool(calibration)]
    left, right = _lay_out(ax, bins, view)
    middle, (first, last) = (left + right) / 2, genome._bounds
    in_view = (last >= view.start) & (first < view.stop)
    spans = left[np.maximum(first, view.start)][in_view], right[np.minimum(last, view.stop - 1)][in_view]
    segments = genome.segments.filter(in_view)

    rows = view.start + np.flatnonzero(bins.usable()[view])
    if not len(rows):
        raise ValueError(f"no usable bin lies in {region!r}")
    y, means = log2_ratio(bins.value[rows], genome._reference), segments["mean"].to_numpy()
    sampled, levels = y[:: 1 + len(y) // 10**5], means[segments["bins"].to_numpy() > 1]
    if bins.scale and sampled.max() > LOW_LOG2:  # Bins without coverage would flatten the others.
        sampled, levels = sampled[sampled > LOW_LOG2], levels[levels > LOW_LOG2]
    low, high = ax.set_ylim(_limits(sampled, levels))
    if bins.removed is not None:
        before = y + bins.removed[rows] - np.median(bins.removed[rows])
        low, high = ax.set_ylim(min(low, np.quantile(before, 0.05)), max(high, np.quantile(before, 0.95)))
        _draw_bins(ax, middle[rows], before, REMOVED)
    _draw_bins(ax, middle[rows], y, POINTS)
    ax.hlines(means, *spans, color=SEGMENTS, linewidth=2, capstyle="projecting", zorder=4)
    # A dot keeps a short segment visible, and an arrow stands for one beyond the axis.
    for marker, size_, chosen in (
        ("o", 2.5, (low <= means) & (means <= high)),
        ("v", 4, means < low),
        ("^", 4, means > high),
    ):
        _mark(ax, sum(spans)[chosen] / 2, means[chosen], marker, color=SEGMENTS, ms=size_, mew=0, zorder=4)  # type: ignore[index]
    aside = genome._outlier_rows()
    aside = aside[(aside >= view.start) & (aside < view.stop)]
    _mark(
        ax,
        middle[aside],
        log2_ratio(bins.value[aside], genome._reference),
        "x",
        color=OUTLIERS,
        ms=2.5,
        mew=0.5,
    )
    if bins.scale:
        ax.axhline(0, color="0.5", linewidth=0.5, zorder=1)
    ax.set_ylabel("log2 ratio" if bins.scale else "value")
    ax.set_title(" ".join(f"{genome.sample} {region or ''}".split()), loc="left", parse_math=False)
    summary = f"{view.stop - view.start:,} bins, {len(means):,} segment{'s' * (len(means) != 1)}"
    summary += f", {len(aside):,} outliers (×)" * bool(len(aside)) + "; blue: before cleaning" * (
        bins.removed is not None
    )
    ax.set_title(summary, loc="right", fontsize=9)

    if others and genome._sites is not None:
        site, baf = genome._sites[:, (genome._sites[0] >= view.start) & (genome._sites[0] < view.stop)]
        _lay_out(others[0], bins, view)
        others[0].set(ylim=(-0.03, 1.03), ylabel="allele fraction")
        ax.set_xlabel("")
        _draw_bins(others[0], middle[site.astype(np.intp)], baf, POINTS)
        for side in segments["baf"], 1 - segments["baf"]:
            others[0].hlines(side, *spans, color=SEGMENTS, linewidth=2, zorder=4)
    if calibration and len(others) > has_sites:
        draw_calibration(others[-1], calibration, genome.fit.n_segments)
    for panel in (ax, *others):
        panel.spines[["top", "right"]].set_visible(False)
    return ax.figure


def _find_region(bins: Bins, region: str) -> slice:
    """A chromosome, a part of one, or a gene with as many bins again around it."""
    name, start, end = re.fullmatch(r"(?s)(.*?)(?::([\d,]+)-([\d,]+))?", region.strip()).groups()  # type: ignore[union-attr]
    on = [index for index, own in enumerate(bins.names) if bare_name(own) == bare_name(name)]
    rows, margin = np.flatnonzero(np.isin(bins.chromosome, on)), 0
    if start:
        rows = rows[
            (bins.end[rows] >= int(start.replace(",", ""))) & (bins.start[rows] < int(end.replace(",", "")))
        ]
    elif not on and bins.gene is not None:
        rows = (
            bins.gene.str.to_lowercase()
            .str.split(",")
            .list.contains(name.lower())
            .arg_true()
            .to_numpy()
            .astype(np.intp)
        )
        margin = max(len(rows) // 2, 15)
    if not len(rows):
        raise ValueError(
            f"no bin lies in {region!r}; give a chromosome, a region such as chr8:1-5000000, or a gene"
        )
    low, high = bins.chromosome.searchsorted([bins.chromosome[rows[0]], bins.chromosome[rows[0]] + 1])
    return slice(int(max(rows[0] - margin, low)), int(min(rows[-1] + 1 + margin, high)))


def _lay_out(ax: Axes, bins: Bins, view: slice) -> tuple[Floats, Floats]:
    """Where each bin begins and ends. A panel's bins crowd into its genes, so they are spread evenly."""
    chromosomes, firsts = np.unique(bins.chromosome[view], return_index=True)
    spacings = np.diff(bins.start[view])[np.diff(bins.chromosome[view]) == 0]
    crowded = len(spacings) > 1 and spacings.mean() > 8 * np.median(spacings) > 0 and not bins.may_hold_runs
    by_bin = crowded or bins.off_target() is not None
    left: Any = np.arange(len(bins.value)) if by_bin else bins.start
    right: Any = left + 1 if by_bin else bins.end
    begins, ends = left[view][firsts], np.maximum.reduceat(right[view], firsts)
    edges, shifts = np.r_[0, np.cumsum(ends - begins)], np.zeros(len(bins.names))
    if len(chromosomes) > 1:
        shifts[chromosomes] = edges[:-1] - begins
    left, right = left + shifts[bins.chromosome], right + shifts[bins.chromosome]
    ax.set_xlim(left[view.start], right[view].max())
    names = [bins.names[index] for index in chromosomes]
    label_chromosomes(ax, names, edges)
    for index in np.flatnonzero(np.diff(edges) > edges[-1] / 400)[1::2]:
        ax.axvspan(edges[index], edges[index + 1], color="0.94", linewidth=0, zorder=0)
    if by_bin:
        if len(names) == 1:
            ax.xaxis.set_major_formatter(
                lambda at, _: f"{bins.start[int(np.clip(at, view.start, view.stop - 1))] / 1e6:.3f}"
            )
        ax.set_xlabel(f"{ax.get_xlabel()}, bin by bin", parse_math=False)
    if bins.gene is not None and (by_bin or view.stop - view.start < len(bins.value)):
        _label_genes(ax, bins.gene[view], (left + right)[view] / 2)
    return left, right


def _label_genes(ax: Axes, gene: Any, places: Floats) -> None:
    """The largest genes first, as far as their names fit."""
    rows: dict[str, list[int]] = {}
    for row, name in enumerate(gene):
        if name and name not in NOT_GENES:
            rows.setdefault(name, []).append(row)
    taken: list[float] = []
    for name in sorted(rows, key=lambda name: -len(rows[name]))[:MAX_GENES]:
        at = places[rows[name][len(rows[name]) // 2]]
        if all(abs(at - other) > np.ptp(ax.get_xlim()) / 90 for other in taken):
            taken.append(at)
            style: dict[str, Any] = {
                "rotation": 90,
                "ha": "center",
                "fontsize": 6,
                "color": "0.25",
                "zorder": 5,
            }
            ax.text(at, 0.01, name[:20], transform=ax.get_xaxis_transform(), parse_math=False, **style)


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


def _draw_bins(ax: Axes, x: Floats, y: Floats, colour: str) -> None:
    (left, right), (low, high) = ax.get_xlim(), ax.get_ylim()
    if len(x) <= MAX_MARKERS:
        size, alpha = (4, 0.7) if len(x) < 500 else (2.5, 0.5) if len(x) < 5000 else (1.5, 0.35)
        ax.plot(x, y, "o", color=colour, ms=size, mew=0, alpha=alpha, rasterized=len(x) > 5000)
        return
    n_rows, n_columns = PIXELS
    shown = (low <= y) & (y < high)
    row = ((y[shown] - low) * (n_rows / (high - low))).astype(np.intp).clip(max=n_rows - 1)
    column = ((x[shown] - left) * (n_columns / (right - left))).astype(np.intp).clip(max=n_columns - 1)
    counts = np.bincount(row * n_columns + column, minlength=n_rows * n_columns).reshape(PIXELS)
    shade = np.zeros((*PIXELS, 4))
    shade[..., :3] = to_rgb(colour)
    shade[..., 3] = np.minimum(np.sqrt(counts / max(6, np.quantile(counts[counts > 0], 0.98))), 1)
    ax.imshow(shade, extent=(left, right, low, high), origin="lower", aspect="auto", zorder=2)


def label_chromosomes(ax: Axes, names: list[str], edges: Ints) -> None:
    if len(names) == 1:
        ax.xaxis.set_major_formatter(lambda position, _: f"{position / 1e6:.10g}")
        ax.set_xlabel(f"position on {names[0]} (Mb)", parse_math=False)
        return
    ticks, labels, taken = [], [], -np.inf
    for index in np.flatnonzero(np.diff(edges) > edges[-1] / 400):
        label, middle = names[index].removeprefix("chr"), (edges[index] + edges[index + 1]) / 2
        half_width = len(label) * edges[-1] / 270
        if middle - half_width > taken:
            ticks.append(middle)
            labels.append(label)
            taken = middle + half_width
    ax.set_xticks(ticks, labels, fontsize=8, parse_math=False)
    ax.tick_params(axis="x", length=0)
    ax.set_xlabel("chromosome")
