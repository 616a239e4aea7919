"""What was done to a sample, as JSON and as a line for the terminal."""

from __future__ import annotations

import json
import math
from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl

from minpen.genomics._genome import Genome

REPORT_VERSION = 1


def to_json(value: Any) -> str:
    """Strict JSON, with null for what is not finite."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        if isinstance(value, np.ndarray | np.generic):
            return plain(value.tolist())
        return None if isinstance(value, float) and not math.isfinite(value) else value

    return json.dumps(plain(value))


def sample_report(genome: Genome, source: str) -> str:
    fit, bins = genome.fit, genome._bins
    facts = {
        "sample": genome.sample,
        "source": source,
        "bins": len(bins.value),
        "scale": bins.scale,
        "reference": genome._reference,
        "run_length": genome._run_length,
        "noise": None if fit.noise is None else asdict(fit.noise),
        "calibration": None if fit.calibration is None else fit.calibration.to_dict(),
        "skipped": genome.skipped,
    }
    tables = {
        "skipped_regions": _skipped_regions(genome),
        "outliers": genome.outliers,
        "segments": genome.segments.drop("sample"),
        "changes": genome.changes,
    }
    # polars writes a million rows faster than Python could list them.
    return (
        to_json(facts)[:-1] + "".join(f', "{key}": {rows.write_json()}' for key, rows in tables.items()) + "}"
    )


def _skipped_regions(genome: Genome) -> pl.DataFrame:
    """Consecutive bins that were skipped for one cause."""
    bins, regions = genome._bins, []
    for cause, mask in bins.skipped().items():
        joined = mask[1:] & mask[:-1] & (bins.chromosome[1:] == bins.chromosome[:-1])
        first, last = (
            np.flatnonzero(mask & ~np.r_[False, joined]),
            np.flatnonzero(mask & ~np.r_[joined, False]),
        )
        columns = {
            "chromosome": bins.chromosome_names(first),
            "start": bins.start[first],
            "end": bins.end[last],
        }
        regions.append(pl.DataFrame(columns | {"bins": last + 1 - first}).with_columns(cause=pl.lit(cause)))
    return pl.concat(regions)


def set_aside_note(genome: Genome) -> str | None:
    """Counts what the segments leave out, and places the outliers that lie farthest out."""
    bins, outliers = genome._bins, genome.outliers
    unit = "point" if bins.is_series else "bin"
    parts = [
        f"skipped {count:,} {cause.replace('_', '-')} {unit}{'s' * (count > 1)}"
        for cause, count in genome.skipped.items()
        if count
    ]
    if outliers.height:
        values = outliers["value"].to_numpy()
        # Dead bins far below would otherwise crowd out a one-bin amplification.
        order = np.argsort(values)
        shown = outliers[np.unique(np.r_[order[:2], order[-3:]])]
        places = [
            f"{start if bins.is_series else f'{name}:{start + 1}-{end}'} ({value:.4g})"
            for name, start, end, value in shown.rows()
        ]
        more = "; --report lists them all" if shown.height < outliers.height else ""
        count = f"{outliers.height:,} outlier{'s' * (outliers.height > 1)}"
        where = ("the most extreme at " if more else "at ") + "index " * bins.is_series
        parts.append(f"set aside {count}, {where}{', '.join(places)}{more}")
    return "; ".join(parts) or None
