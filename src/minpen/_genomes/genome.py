"""One segmented sample."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from minpen._arrays import Ints
from minpen._files.output import PathLike, open_output
from minpen._genomes.bins import Bins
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
        Columns sample, chromosome, start, end (0-based, half-open), bins and mean.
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
    _private_fields: ClassVar = {"_bins": Bins}

    def __repr__(self) -> str:
        return (
            f"Genome({self.sample!r}: {len(self._bins.value):,} bins, {self.segments.height:,} segments, "
            f"{self.outliers.height:,} outliers, {sum(self.skipped.values()):,} skipped)"
        )

    def plot(self, ax: Any = None) -> Figure:
        """Draw the bins and segments along the genome, and the calibration; on `ax`, as many as fit."""
        from minpen._plots.genome import plot_genome

        return plot_genome(self, ax)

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
