"""Gaps between bins: those that cut a chromosome, and those that invite a change."""

from __future__ import annotations

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._changepoints.sampling import sample
from minpen._genomes.bins import Bins, genome_wide

WIDE_GAP, WIDE_GAP_IN_USUAL_GAPS = 2_000_000, 10
FEWEST_BINS_IN_AN_ARM = 10  # and a tenth of its chromosome's
LARGEST_ODDS = 100  # Changes are not spread evenly over the bases: genes, where probes are, have more.


def find_arms(bins: Bins, max_gap: float | None) -> tuple[Ints, tuple[Ints, Floats] | None]:
    """The edges of the arms; and the bins after the other wide gaps, with the odds of a change there."""
    chromosome, follows = bins.chromosome, bins.follows()
    gaps, usable = bins.start[1:] - bins.end[:-1], sample(follows)
    usual_gap = np.median(sample(gaps)[usable]) if usable.any() else 0
    wide = max(WIDE_GAP, WIDE_GAP_IN_USUAL_GAPS * usual_gap)
    after = np.flatnonzero((gaps > min(wide, np.inf if max_gap is None else max_gap)) | ~follows) + 1
    # A bin further back may reach further, which can only narrow a gap.
    first = np.r_[0, after]
    reached = np.maximum.accumulate(genome_wide(chromosome[first], np.maximum.reduceat(bins.end, first)))
    widths = genome_wide(chromosome[after], bins.start[after]) - reached[:-1]
    cuts = ~follows[after - 1]
    if max_gap is None:
        edges = np.r_[0, after[cuts], len(chromosome)]
        begin, end = edges[chromosome_number := np.cumsum(cuts)], edges[chromosome_number + 1]
        margin = np.maximum(FEWEST_BINS_IN_AN_ARM, (end - begin) // 10)
        central = np.flatnonzero((widths > wide) & (after - begin >= margin) & (end - after >= margin))
        widest_first = central[np.argsort(-widths[central], kind="stable")]
        cuts[widest_first[np.unique(chromosome_number[widest_first], return_index=True)[1]]] = True
    else:
        cuts |= widths > max_gap
    invites, spacing = (
        ~cuts & (widths > wide),
        max(usual_gap + np.median(sample(bins.end) - sample(bins.start)), 1),
    )
    odds = np.minimum(1 + widths[invites] / spacing, LARGEST_ODDS)
    return np.r_[0, after[cuts], len(chromosome)], (after[invites], odds) if invites.any() else None


def number_arms(edges: Ints) -> Ints:
    """Each bin's arm."""
    return np.repeat(np.arange(len(edges) - 1, dtype=np.int32), np.diff(edges))


def trim_at_gaps(first: Ints, last: Ints, inliers: Ints, after_gaps: Ints) -> tuple[Ints, Ints]:
    """The segments' first and last bins, without outliers that a wide gap parts from the rest."""
    edges = np.r_[0, after_gaps, last[-1] + 1]
    begins = edges[edges.searchsorted(inliers[inliers.searchsorted(first)], "right") - 1]
    ends = edges[edges.searchsorted(inliers[inliers.searchsorted(last, "right") - 1], "right")]
    return np.maximum(first, begins), np.minimum(last, ends - 1)


def clip_ends(chromosome: Ints, start: Ints, end: Ints) -> Ints:
    """Ends that stop at the next segment's start, though their bins overlap it."""
    return np.minimum(end, np.r_[np.where(chromosome[1:] == chromosome[:-1], start[1:], end[:-1]), end[-1]])
