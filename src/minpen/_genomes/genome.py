"""One segmented sample."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._files.output import PathLike, open_output
from minpen._genomes.bins import Bins, genome_wide
from minpen._genomes.write import as_cns, check_scale, choose_format, render
from minpen._result import public
from minpen._samples import Segmented

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@public("minpen.genomics")
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Genome(Segmented):
    """One segmented sample.

    Attributes
    ----------
    sample : str
    segments : polars.DataFrame
        Columns sample, chromosome, start, end (0-based, half-open), bins, mean, and the mean's 95%
        interval ci_lo and ci_hi. With alleles, also baf and sites.
    changes : polars.DataFrame
        For each change: chromosome, position (the start of the segment after it), jump (in the units of
        the means), evidence, and the bounds low and high of the position.
    outliers : polars.DataFrame
        Chromosome, start, end and value of the bins that were left out of the means.
    skipped : dict
        The number of bins without a usable value, by cause.
    fit : minpen.Segmentation
        The result of `minpen.segment` on the usable bins, with its `calibration` and `noise`.
    """

    _bins: Bins
    _bounds: Ints  # The first and the last usable bin of each segment.
    _max_gap: float | None = None
    _sites: Floats | None = None  # a row of bins and one of fractions
    _private_fields: ClassVar = {"_bins": Bins}

    def __repr__(self) -> str:
        return (
            f"Genome({self.sample!r}: {len(self._bins.value):,} bins, {self.segments.height:,} segments, "
            f"{self.outliers.height:,} outliers, {sum(self.skipped.values()):,} skipped)"
        )

    def plot(self, ax: Any = None, *, region: str | None = None) -> Figure:
        """Draw the bins and segments, any alleles, and the calibration; on `ax`, as many as fit.

        `region` zooms to a chromosome, a part such as "chr8:1-5000000", or a gene.
        """
        from minpen._plots.genome import plot_genome

        return plot_genome(self, ax, region)

    def _outlier_rows(self) -> Ints:
        bins, outliers = self._bins, self.outliers
        chromosome = np.array([*map(bins.names.index, outliers["chromosome"])], np.intp)
        return genome_wide(bins.chromosome, bins.start).searchsorted(
            genome_wide(chromosome, outliers["start"].to_numpy())
        )

    def write(self, path: PathLike, *, format: str | None = None) -> None:
        """Writes the segments as `format`, or as the extension says: .seg, .cns, .cr.seg, .bed and so on."""
        content = b"".join(self._render(choose_format(path, format)))
        with open_output(path) as file:
            file.write(content)

    def _render(self, format: str) -> tuple[bytes, bytes]:
        check_scale(self._bins, format)
        if format == "cns":
            return render(as_cns(self, self._bins, self._bounds, self._max_gap), self._bins, format)
        return render(self.segments, self._bins, format)
