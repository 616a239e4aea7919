"""Depth and allele fractions together. All samples are simulated."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

from minpen.genomics import segment_bins, segment_genome

N = 1200
START = np.arange(N) * 1000
# Balanced; heterozygosity lost at neutral depth; balanced; a gain of one allele.
MAJOR, LEVEL = np.repeat([0.5, 0.9, 0.5, 2 / 3], 300), np.repeat([0, 0, 0, 0.58], 300)


def simulate(seed, depth=80, major=MAJOR):
    rng = np.random.default_rng(seed)
    bins = pl.DataFrame(
        {"chromosome": "chr1", "start": START, "end": START + 1000, "log2": rng.normal(LEVEL, 0.15)}
    )
    genotype = rng.choice([0.002, 0.5, 0.998], N, p=[0.25, 0.5, 0.25])
    share = np.where(genotype == 0.5, np.where(rng.random(N) < 0.5, major, 1 - major), genotype)
    reads, normal = rng.poisson(depth * 2**LEVEL), rng.poisson(60, N)
    alt, normal_alt = rng.binomial(reads, share), rng.binomial(normal, genotype)
    counts = {"ref": reads - alt, "alt": alt, "nref": normal - normal_alt, "nalt": normal_alt}
    return bins, pl.DataFrame({"chrom": "1", "pos": START + 500, **counts, "het": genotype == 0.5})


def gatk(sites):
    return sites.select(CONTIG="chrom", POSITION="pos", REF_COUNT="ref", ALT_COUNT="alt")


def pileup(sites):
    return sites.select(
        Chromosome="chrom", Position="pos", File1R="nref", File1A="nalt", File2R="ref", File2A="alt"
    )


def vcf(sites, order):
    lines = [
        "##fileformat=VCFv4.2",
        '##FORMAT=<ID=AD,Number=R,Type=Integer,Description="">',
        '##FORMAT=<ID=DP,Number=1,Type=Integer,Description="">',
        "\t".join(
            ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *"xy"[: len(order)]]
        ),
    ]
    for chrom, position, ref, alt, nref, nalt, _ in sites.rows():
        calls = {"t": f"{ref},{alt}:7.5", "n": f"{nref},{nalt}:."}
        lines.append(
            "\t".join([chrom, str(position), ".", "A", "C", ".", ".", ".", "AD:DP", *map(calls.get, order)])
        )
    return "\n".join(lines) + "\n"


def check(segments):
    assert segments["start"].to_list() == pytest.approx([0, 300_000, 600_000, 900_000], abs=8000)
    assert segments["baf"].to_list() == [
        0.5,
        pytest.approx(0.9, abs=0.02),
        0.5,
        pytest.approx(2 / 3, abs=0.02),
    ]
    assert segments["mean"].to_list() == pytest.approx([0, 0, 0, 0.58], abs=0.07)
    assert segments["sites"].to_list() == pytest.approx([150] * 4, rel=0.4)


@pytest.mark.parametrize("kind", ["column", "gatk", "pileup", "t", "tn", "nt"])
def test_every_source_shows_the_loss_of_heterozygosity(command, kind):
    bins, sites = simulate(0)
    source = {"column": "b", "gatk": "a.tsv", "pileup": "a.csv"}.get(kind, "a.vcf")
    bins.with_columns(b=sites.select(pl.col("alt") / (pl.col("ref") + pl.col("alt"))).to_series()).write_csv(
        "s.csv"
    )
    Path("a.tsv").write_text("@HD\tVN:1.6\n" + gatk(sites).write_csv(separator="\t"))
    pileup(sites).write_csv("a.csv")
    if source == "a.vcf":
        pytest.importorskip("pysam")
        Path(source).write_text(vcf(sites, kind))
    check(command("s.csv", "--alleles", source).table)


def test_a_pileup_is_enough(command):
    pileup(simulate(0)[1]).write_csv("p.csv")
    assert command("p.csv", "-o", "p.cns", "--plot", "p.svg").status == 0
    check(
        pl.read_csv("p.cns", separator="\t")
        .rename({"log2": "mean"})
        .with_columns(pl.col("mean") - pl.col("mean").first())
    )
    assert "allele fraction" in Path("p.svg").read_text()


@pytest.mark.parametrize(
    "depth", [15, 40, 150, 2000, np.repeat([20, 300, 20, 300, 20, 300], 200)], ids=range(5)
)
def test_a_balanced_genome_reads_one_half_at_any_depth(depth):
    found = [
        segment_bins(b, alleles=pileup(s)) for b, s in (simulate(seed, depth, 0.5) for seed in range(15))
    ]
    assert np.mean([segments["baf"].to_list() == [0.5, 0.5] for segments in found]) >= 0.85


def test_a_complete_loss_is_not_shredded():
    found = [
        segment_bins(b, alleles=gatk(s.filter("het")))
        for b, s in (simulate(seed, 60, np.where(MAJOR == 0.9, 1, 0.5)) for seed in range(15))
    ]
    assert np.mean([segments.height == 4 and segments["baf"][1] > 0.98 for segments in found]) >= 0.85


def test_bad_alleles(command):
    bins, sites = simulate(0)
    with pytest.raises(ValueError, match="no heterozygous site"):
        segment_genome(bins, alleles=gatk(sites.with_columns(chrom=pl.lit("9"))))
    with pytest.raises(ValueError, match="from 0 to 1, but one is 50"):
        segment_genome(bins.with_columns(b=50), alleles="b")
    bins.write_csv("a.csv"), bins.write_csv("b.csv"), gatk(sites).write_csv("a.counts")
    assert "--alleles '{sample}.vcf'" in command("a.csv", "b.csv", "--alleles", "a.counts").err
    run = command("a.csv", "b.csv", "--alleles", "{sample}.counts")
    assert (run.status, run.out.count("\na\t"), "b.counts: No such file" in run.err) == (1, 4, True)
