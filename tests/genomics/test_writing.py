import gzip
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from minpen.genomics import segment_genome

CNVKIT = os.environ.get("CNVKIT") or shutil.which("cnvkit.py")
STEPS = "chromosome\tstart\tend\tlog2\n" + "".join(
    f"X\t{i}0\t{i + 1}0\t{-0.5 if i < 4 else 1}\n" for i in range(1, 7)
)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("o.seg", "ID chrom loc.start loc.end num.mark seg.mean\ns X 11 40 3 -0.5\ns X 41 70 3 1\n"),
        ("o.BED", "X 10 40 s -0.5\nX 40 70 s 1\n"),
        ("o.bedgraph.gz", "X 10 40 -0.5\nX 40 70 1\n"),
        (
            "o.csv",
            "sample,chromosome,start,end,bins,mean,ci_lo,ci_hi\ns,X,10,40,3,-0.5,-0.5,-0.5\ns,X,40,70,3,1,1,1\n",
        ),
        (
            "o.cns",
            "chromosome start end gene log2 depth probes weight ci_lo ci_hi\n"
            "X 10 40 - -0.5 0.707107 3 3 -0.5 -0.5\nX 40 70 - 1 2 3 3 1 1\n",
        ),
        (
            "o.cr.seg",
            "@HD VN:1.6\n@SQ SN:X LN:70\n@RG ID:GATKCopyNumber SM:s\n"
            "CONTIG START END NUM_POINTS_COPY_RATIO MEAN_LOG2_COPY_RATIO\n"
            "X 11 40 3 -0.500000\nX 41 70 3 1.000000\n",
        ),
    ],
)
def test_each_format_has_its_own_coordinates(command, name, expected):
    Path("s.cnr").write_text(STEPS)
    assert command("s.cnr", "-o", name, "--n-segments", 2).status == 0
    with (gzip.open if name.endswith(".gz") else open)(name, "rt") as file:
        assert file.read() == expected.replace(" ", "\t")


def test_no_segment_of_a_seg_is_zero_bases_wide_if_a_base_is_free(command):
    Path("m.csv").write_text("chr,pos,log2\n1,1,-1\n1,50,1\n1,51,-1\n1,52,1\n1,60,-1\n1,62,1\n2,7,-1\n")
    seg = command("m.csv", "--penalty", 0, "--format", "seg").table
    assert seg["loc.start", "loc.end"].rows() == [
        (1, 2),
        (49, 50),
        (51, 51),
        (52, 53),
        (59, 60),
        (61, 62),
        (6, 7),
    ]


def test_gatk_header_gives_the_sample_and_the_order(command):
    header = "@HD\tVN:1.6\n@SQ\tSN:b\tLN:99\n@SQ\tSN:a\tLN:99\n@RG\tID:GATKCopyNumber\tSM:my tumour\n"
    Path("x.tsv").write_text(header + "CONTIG\tSTART\tEND\tLOG2_COPY_RATIO\na\t5\t9\t1\nb\t5\t9\t2\n")
    assert command("x.tsv").table["sample"][0] == "my tumour"
    written = command("x.tsv", "--format", "cr.seg").out
    assert written.startswith(header + "CONTIG")
    assert written.endswith("b\t5\t9\t1\t2.000000\na\t5\t9\t1\t1.000000\n")


def test_cns_takes_in_skipped_bins_as_cnvkit_does(cnr, tmp_path):
    cnr[[0, 199], "log2"] = None
    segment_genome(cnr).write(tmp_path / "s.cns")
    first, second, _ = pl.read_csv(tmp_path / "s.cns", separator="\t").rows(named=True)
    assert (first["start"], second["end"], first["probes"]) == (0, 200_000, 119)
    assert (first["gene"], second["gene"]) == ("chr2.0,chr2.1,chr2.2", "chr2.3")
    assert first["weight"] == pytest.approx(cnr["weight"][:120].sum(), rel=1e-5)
    assert first["depth"] == pytest.approx(
        np.average(cnr["depth"][:120], weights=cnr["weight"][:120]), rel=1e-5
    )


@pytest.mark.parametrize("name", ["o.cns", "o.cr.seg"])
def test_log2_formats_ask_for_the_scale_of_counts(command, bins, name):
    bins.with_columns(log2=100 * 2 ** pl.col("log2")).write_csv("s.bed", include_header=False)
    run = command("s.bed", "-o", name)
    assert (run.status, "--scale" in run.err, Path(name).exists()) == (1, True, False)
    assert command("s.bed", "-o", name, "--scale", "depth").status == 0


def test_report_and_note_list_what_was_set_aside(command, bins):
    bins[[3, 4], "log2"], bins[50, "log2"] = None, 9
    bins.write_csv("s.csv")
    run = command("s.csv", "--report", "r.json", "--factor", 3)
    assert "skipped 2 missing bins; set aside 1 outlier, at chr2:50001-51000 (9)" in run.err
    assert run.table.row(0)[4:6] == (117, pytest.approx(0, abs=0.02))
    report = json.loads(Path("r.json").read_text(), parse_constant=pytest.fail)
    [sample] = report["samples"]
    assert (report["report_version"], report["settings"]["factor"], report["failures"]) == (1, 3, [])
    assert sample["outliers"] == [{"chromosome": "chr2", "start": 50_000, "end": 51_000, "value": 9}]
    assert sample["skipped_regions"] == [
        {"chromosome": "chr2", "start": 3000, "end": 5000, "bins": 2, "cause": "missing"}
    ]
    [change] = sample["changes"]
    assert change["low"] <= change["position"] == 120_000 <= change["high"]
    assert (change["jump"], change["evidence"] > 10) == (pytest.approx(1, abs=0.03), True)
    assert sample["calibration"]["kappa"] > 0


def test_names_stay_text(command, bins):
    bins.write_csv("s.csv")
    run = command("s.csv", "--sample", "=$\\x$\tb", "--plot", "p.svg")
    assert run.table["sample"][0] == "'=$\\x$ b"
    assert Path("p.svg").stat().st_size > 1000


@pytest.mark.parametrize("repeats", [1, 150])
def test_plot_shows_chromosomes_segments_and_calibration(bins, repeats):
    import matplotlib.pyplot as plt

    table = pl.concat([bins] * repeats).with_columns(
        pl.col("log2") + np.random.default_rng(0).normal(0, 1, 400 * repeats) / 9
    )
    genome = segment_genome(table)
    figure = genome.plot()
    along, _calibration = figure.axes
    assert [label.get_text() for label in along.get_xticklabels()] == ["2", "10"]
    assert [line[0, 1] for line in along.collections[0].get_segments()] == genome.segments["mean"].to_list()
    assert len(along.images) == (repeats > 1)
    plt.close(figure)


@pytest.mark.slow
@pytest.mark.skipif(not CNVKIT, reason="needs cnvkit.py on PATH, or its path in CNVKIT")
def test_cnvkit_carries_on_from_our_cns(command, cnr):
    def cnvkit(*arguments):
        done = subprocess.run([CNVKIT, *arguments], check=True, capture_output=True, text=True)
        return [line.split("\t") for line in done.stdout.splitlines() if not line.startswith("#")]

    cnr.write_csv("s.cnr", separator="\t")
    assert command("s.cnr", "-o", "s.cns").status == 0
    cnvkit("call", "s.cns", "-m", "clonal", "--filter", "cn", "-x", "female", "-o", "s.call.cns")
    assert pl.read_csv("s.call.cns", separator="\t")["cn"].to_list() == [2, 4, 1]

    ours = [line.split("\t")[:5] for line in command("s.cnr", "--format", "seg").out.splitlines()]
    assert [row[:5] for row in cnvkit("export", "seg", "s.cns")] == ours

    records = cnvkit("export", "vcf", "s.call.cns", "-x", "female")
    assert [(row[0], row[1], row[4]) for row in records] == [
        ("chr2", "120000", "<DUP>"),
        ("chr10", "1", "<DEL>"),
    ]

    genes = cnvkit("genemetrics", "s.cnr", "-s", "s.cns", "-t", "0.5", "-x", "female")
    assert [row[0] for row in genes[1:]] == ["chr2.3", "chr10.0", "chr10.1", "chr10.2", "chr10.3"]
