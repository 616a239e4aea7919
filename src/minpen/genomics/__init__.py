"""Segmentation of genomes: from files or tables of bins to segments, for one sample or a cohort."""

from minpen.genomics._cohort import CohortError, segment_bins, segment_genome
from minpen.genomics._genome import Genome

__all__ = ["CohortError", "Genome", "segment_bins", "segment_genome"]
