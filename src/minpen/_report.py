"""What was done to a sample, as JSON and as lines for the terminal."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl

from minpen import __version__
from minpen._arrays import Floats
from minpen._changepoints.sampling import MEDIAN_STEP
from minpen._genomes.bins import Bins
from minpen._genomes.panel import log_values
from minpen._pipeline import with_chromosome
from minpen._samples import Sample, Segmented

REPORT_VERSION = 1


def whole_report(settings: dict[str, Any], samples: list[bytes], failures: list[Any]) -> dict[str, Any]:
    versions = {"report_version": REPORT_VERSION, "minpen_version": __version__}
    return {**versions, "settings": settings, "samples": samples, "failures": failures}


def sample_report(sample: Sample, found: Segmented, source: str) -> dict[str, Any]:
    return {
        "sample": found.sample,
        "source": source,
        "input_format": sample.input_format,
        "bins": len(sample.value),
        "scale": sample.scale,
        "reference": found._reference,
        "run_length": found._run_length,
        "noise": found.fit.noise,
        "calibration": found.fit.calibration and vars(found.fit.calibration),
        "removed": _removed(getattr(sample, "removed", None), sample),
        "skipped": found.skipped,
        "skipped_regions": with_chromosome(_skipped_regions(sample)),
        "outliers": with_chromosome(found.outliers),
        "segments": with_chromosome(found.segments).drop("sample"),
        "changes": with_chromosome(found.changes),
    }


def _removed(removed: Floats | None, sample: Sample) -> dict[str, Any] | None:
    """How large the bias was, and the noise between neighbours with and without it. All are in log2."""
    if removed is None or not isinstance(sample, Bins):
        return None
    after, removed = log_values(sample)[sample.usable()], removed[sample.usable()]
    noises = [np.nanmedian(np.abs(np.diff(values))) / MEDIAN_STEP for values in (after + removed, after)]
    return {"sd": removed.std(), "noise_before": noises[0], "noise_after": noises[1]}


def _skipped_regions(sample: Sample) -> pl.DataFrame:
    """Consecutive rows that were skipped for one cause."""
    regions = []
    for cause, mask in sample.skipped().items():
        joined = mask[1:] & mask[:-1] & sample.follows()
        first, last = (
            np.flatnonzero(mask & ~np.r_[False, joined]),
            np.flatnonzero(mask & ~np.r_[joined, False]),
        )
        regions.append(pl.DataFrame(sample.spans(first, last) | {"bins": last + 1 - first, "cause": cause}))
    return pl.concat(regions, how="vertical_relaxed")


def set_aside_note(sample: Sample, found: Segmented) -> str:
    """Counts what the segments leave out, and places the outliers that lie farthest out."""
    parts = [
        f"skipped {count:,} {cause.replace('_', '-')} {sample.unit}{'s' * (count > 1)}"
        for cause, count in found.skipped.items()
        if count
    ]
    if count := found.outliers.height:
        order = np.argsort(found.outliers[:, -1].to_numpy())
        # Dead bins far below would otherwise crowd out a one-bin amplification.
        shown = found.outliers[np.unique(np.r_[order[:2], order[-3:]])].rows()
        places = ", ".join(f"{sample.name_place(*row)} ({row[-1]:.4g})" for row in shown)
        where = (
            f"the most extreme at {places}; --outliers lists them all"
            if len(shown) < count
            else f"at {places}"
        )
        parts.append(f"set aside {count:,} outlier{'s' * (count > 1)}, {where}")
    return "; ".join(parts)
