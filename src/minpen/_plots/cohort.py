"""A cohort's segments as one heat map."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from minpen._genomes.bins import natural_key
from minpen._plots.genome import label_chromosomes
from minpen._plots.panels import panels

N_COLUMNS, MAX_NAMED = 2400, 60


def plot_cohort(samples: Mapping[str, Mapping[str, Any]], is_log2: bool) -> Any:
    """Each sample has the columns chromosome, start, end and mean."""
    spans: dict[str, tuple[int, int]] = {}
    for rows in samples.values():
        for name, start, end in zip(rows["chromosome"], rows["start"], rows["end"], strict=True):
            low, high = spans.get(name, (start, end))
            spans[name] = min(low, start), max(high, end)
    names = sorted(spans, key=natural_key)
    edges = np.r_[0, np.cumsum([spans[name][1] - spans[name][0] for name in names])]
    shifts = {name: edge - spans[name][0] for name, edge in zip(names, edges, strict=False)}

    image = np.full((len(samples), N_COLUMNS), np.nan)
    for line, rows in zip(image, samples.values(), strict=True):
        offset = np.array([shifts[name] for name in rows["chromosome"]])
        left, right = ((offset + rows[side]) * (N_COLUMNS / edges[-1]) for side in ("start", "end"))
        for k in np.argsort(left - right):  # The shortest last, so that each gets a pixel.
            line[int(left[k]) : max(int(right[k]), int(left[k]) + 1)] = rows["mean"][k]
    [ax] = panels(None, [1], (13, min(2 + 0.17 * len(samples), 10)))
    centre = 0 if is_log2 else np.nanmedian(image)
    reach = 1 if is_log2 else np.nanquantile(np.abs(image - centre), 0.995) or 1
    where = (shifts[names[0]] * -(len(names) == 1) + np.array([0, edges[-1]])).tolist()
    style: dict[str, Any] = {"cmap": "RdBu_r", "aspect": "auto", "interpolation": "nearest"}
    shown = ax.imshow(
        image, vmin=centre - reach, vmax=centre + reach, extent=(where[0], where[1], len(samples), 0), **style
    )
    ax.figure.colorbar(shown, ax=ax, label="log2 ratio" if is_log2 else "mean", extend="both", pad=0.01)
    label_chromosomes(ax, names, edges)
    ax.vlines(edges[1:-1], 0, len(samples), color="0.5", linewidth=0.4)
    named = [" ".join(name.split())[:40] for name in samples] * (len(samples) <= MAX_NAMED)
    ax.set_yticks(np.arange(len(named)) + 0.5, named, fontsize=8, parse_math=False)
    ax.set(ylabel=f"{len(samples):,} samples", facecolor="0.85")
    return ax.figure
