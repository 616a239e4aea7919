"""Genomes: from a table of bins to segments, and those to the formats of other tools."""
