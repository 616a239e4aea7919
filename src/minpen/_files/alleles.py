"""Readers of allele counts. Each gives chromosome, position (from 1), ref and alt; a normal adds two more."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from minpen._files.columns import Reading, listed, read_columns, usual_column
from minpen._files.source import File, is_path, open_source
from minpen._files.table import Table

VCF_OPENING = rb"(?m)^(##fileformat=VCF|#CHROM\tPOS\tID\tREF\tALT\tQUAL)"
LEAST_NORMAL_DEPTH = 20  # of a pileup's site
NEAREST_SITES = 250  # Nearer ones share their reads.
_HEADINGS = {
    "chromosome": "chromosome contig chrom chr",
    "position": "position pos",
    "ref": "refcount file2r",
    "alt": "altcount file2a",
    "normal_ref": "file1r",
    "normal_alt": "file1a",
}


def read_counts(source: Any, sample: str) -> pl.DataFrame:
    """GATK's allelic counts, FACETS' snp-pileup, or a VCF."""
    if is_path(source) and os.fspath(source).lower().endswith((".vcf", ".vcf.gz", ".vcf.bgz", ".bcf")):
        return _read_vcf(os.fspath(source), sample)
    with open_source(source, None) as file:
        names = {
            role: name for role, keys in _HEADINGS.items() if (name := usual_column(file.layout.names, keys))
        }
        if not {"chromosome", "position", "ref", "alt"} <= names.keys():
            raise ValueError(
                f"it is not named .vcf, and has no columns of allele counts: {listed(file.layout.names)}"
            )
        return _counts(file.read(list(names.values()), list(names.values())[1:]), names)


def _counts(table: Table, names: dict[str, str]) -> pl.DataFrame:
    columns = {role: table.numbers(name, finite=True) for role, name in names.items() if role != "chromosome"}
    for role, numbers in columns.items():
        table.refuse(~(numbers >= 0), names[role], "is not a count")
    return pl.DataFrame(columns).with_columns(chromosome=table.labels(names["chromosome"]))


def read_pileup(file: File, reading: Reading) -> Table:
    """The tumour's depth over the normal's, at sites that lie apart. The heterozygous ones come first."""
    names = {role: usual_column(file.layout.names, keys) or keys for role, keys in _HEADINGS.items()}
    roles = {"chromosome": names["chromosome"], "start": names["position"]}
    table = read_columns(file, replace(reading, columns={"value": list(names.values())[2:]}), roles)
    counts = _counts(table, names)
    normal = pl.col("normal_ref") + pl.col("normal_alt")
    rank = (pl.col("normal_alt") / normal - 0.5).abs() > 0.25
    chosen = counts.with_row_index().filter(normal >= LEAST_NORMAL_DEPTH).sort(rank, maintain_order=True)
    chosen = chosen.filter(pl.struct("chromosome", pl.col("position") // NEAREST_SITES).is_first_distinct())
    chosen = chosen.sort("index").with_columns(
        ratio=((pl.col("ref") + pl.col("alt") + 0.5) / (normal + 0.5)).log(2)
    )
    rows = table.rows[chosen["index"]].with_columns(
        log2=chosen["ratio"] - chosen["ratio"].median(),
        weight=chosen.select(normal / (normal + 50)).to_series(),
    )
    facts: dict[str, Any] = {"scale": "log2", "columns_are_samples": False, "counts": chosen, "note": ""}
    return replace(table, rows=rows, roles=table.roles | {"weight": "weight"}, values=["log2"], **facts)


def _read_vcf(path: str, sample: str) -> pl.DataFrame:
    try:
        import pysam
    except ImportError:
        raise ValueError("reading VCF needs pysam: pip install 'minpen[vcf]'") from None

    open(path, "rb").close()  # htslib would also take a URL, and print its own complaints.
    verbosity = pysam.set_verbosity(0)
    try:
        with pysam.VariantFile(os.path.abspath(path)) as file:
            names, header, rows = list(file.header.samples), str(file.header), []
            if len(names) > 2 and sample in names:
                file.subset_samples(names := [sample])
            if not 1 <= len(names) <= 2 or "AD" not in file.header.formats:
                raise ValueError(
                    f"it needs AD for one or two samples, or for {sample!r}; it has {listed(names) or 'none'}"
                )
            # Real files have fractions where they declare integers, so unused fields are read as text.
            for unused in [] if file.is_bcf else set(file.header.formats) - {"AD", "GT"}:
                file.header.formats.remove_header(unused)
                file.header.add_line(f'##FORMAT=<ID={unused},Number=.,Type=String,Description="">')
            for record in file:
                depths = [(*(call.get("AD") or ()), None, None)[:2] for call in record.samples.values()]
                if len(record.alleles or ()) > 1 and len(record.alleles[0]) == len(record.alleles[1]) == 1:
                    rows.append((record.chrom, record.pos, *depths[0], *depths[-1]))
    except OSError as error:
        raise ValueError(f"this is no VCF, or a damaged one ({error})") from None
    finally:
        pysam.set_verbosity(verbosity)
    schema: dict[str, Any] = {"chromosome": pl.String} | dict.fromkeys(list(_HEADINGS)[1:], pl.Float64)
    counts = pl.DataFrame(rows, schema, orient="row").drop_nulls()
    if len(names) == 1:
        return counts.drop("normal_ref", "normal_alt")
    if _first_is_normal(counts, names, header, sample):
        return counts.rename(
            {"ref": "normal_ref", "alt": "normal_alt", "normal_ref": "ref", "normal_alt": "alt"}
        )
    return counts


def _first_is_normal(counts: pl.DataFrame, names: list[str], header: str, sample: str) -> bool:
    """By the header or the names; or else the normal is the better balanced where both have both alleles."""
    said = [f"##normal_sample={name}\n" in header or name.lower() == "normal" for name in names]
    if any(said) or sample in names:
        return said[0] if any(said) else sample == names[1]
    ref, alt = (counts[name, f"normal_{name}"].to_numpy() for name in ("ref", "alt"))
    both = (np.minimum(ref, alt) > np.maximum(0.1 * (ref + alt), 1)).all(axis=1)
    excess = (((ref - alt) ** 2 - (ref + alt))[both] / (ref + alt)[both] ** 2).sum(axis=0)
    return bool(excess[0] < excess[1])
