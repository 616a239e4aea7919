import gzip
import io
import json
import struct
import sys
import zlib
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minpen.genomics import segment_bins, segment_genome

PLACES = [("chr2", 0, 120_000), ("chr2", 120_000, 200_000), ("chr10", 0, 200_000)]
ONE_BASED = pl.col("start") + 1


def tsv(table, header=True):
    return table.write_csv(separator="\t", include_header=header)


def wig(bins, declaration, row):
    return "track type=wiggle_0\n" + "".join(
        declaration.format(name) + "".join(row.format(start + 1, value) for _, start, _, value in part.rows())
        for (name,), part in bins.group_by("chromosome", maintain_order=True)
    )


def bgzip(text):
    def block(data):
        packed = zlib.compress(data)[2:-4]
        head = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(packed) + 25)
        return head + packed + struct.pack("<II", zlib.crc32(data), len(data))

    return [*map(block, text.encode().splitlines(keepends=True)), block(b"")]


FILES = {
    "s.cnr": lambda b: tsv(b.with_columns(gene=pl.lit("-"))),
    "s.CNN": lambda b: tsv(b.with_columns(gc=0.4, spread=0.1)),
    "s.denoisedCR.tsv": lambda b: (
        "@HD\tVN:1.6\n@SQ\tSN:chr2\tLN:200000\n@SQ\tSN:chr10\tLN:200000\n"
        + tsv(b.select(CONTIG="chromosome", START=ONE_BASED, END="end", LOG2_COPY_RATIO="log2"))
    ),
    "s.bedGraph": lambda b: (
        "browser hide all\ntrack type=bedGraph\n# note\n" + tsv(b, False).replace("\t", " ")
    ),
    "s.regions.bed": lambda b: tsv(b.select("chromosome", "start", "end", pl.lit(7), "log2"), False),
    "qdnaseq.bed": lambda b: (
        'track name="s"\n'
        + tsv(b.insert_column(3, pl.lit(".").alias("name")).with_columns(strand=pl.lit("+")), False)
    ),
    "fixed.wig": lambda b: wig(b, "fixedStep chrom={} start=1 step=1000 span=1000\n", "{1}\n"),
    "variable.txt": lambda b: wig(b, "variableStep span=1000 chrom={}\n", "{}  {}\n"),
    "s.igv": lambda b: (
        "#track coords=1\n" + tsv(b.select(C="chromosome", S=ONE_BASED, E="end", F=pl.lit("x"), s="log2"))
    ),
    "purecn.txt": lambda b: tsv(
        b.select(Target=pl.format("{}:{}-{}", "chromosome", ONE_BASED, "end"), log_ratio="log2")
    ),
    "unicode.txt": lambda b: tsv(b).replace("\n", "\r\n").encode("utf-16"),
    "german.csv": lambda b: (
        tsv(b).replace("\t", ";").replace(".", ",").replace("000;", ".000;").replace(";.000", ";0")
    ),
    "remarks.bed": lambda b: tsv(b, False).replace("chr10\t0\t", "#chr10\t0\t9\t9\nbrowser hide\nchr10 0 "),
    "closed.csv": lambda b: (
        b.select("log2", Chrom="chromosome", Start=ONE_BASED, Stop="end").reverse().write_csv()
    ),
    "shuffled.tsv": lambda b: tsv(b.sample(fraction=1, shuffle=True, seed=0)),
    "windows.cnr": lambda b: "\ufeff" + tsv(b).replace("\n", "\r\n").replace("\t100000\t", "\t1e+05\t"),
    "s.cnr.gz": lambda b: gzip.compress(tsv(b).encode()),
    "s.bed.gz": lambda b: b"".join(bgzip(tsv(b, False))),
}


def check(table, bins):
    assert table.select("chromosome", "start", "end").rows() == PLACES
    assert table["bins"].to_list() == [120, 80, 200]
    expected = [part.mean() for part in np.split(bins["log2"].to_numpy(), [120, 200])]
    assert table["mean"].to_list() == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_segments(command, bins, name, monkeypatch):
    content = FILES[name](bins.clone())
    content = content.encode() if isinstance(content, str) else content
    Path(name).write_bytes(content)
    check(command(name).table, bins)
    if name not in ("s.igv", "s.regions.bed"):  # These need their names.
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        check(command("-").table, bins)


@pytest.mark.parametrize("name", ["s.cnr.gz", "windows.cnr", "s.bedGraph", "fixed.wig", "s.denoisedCR.tsv"])
def test_blocks_do_not_change_the_result(command, bins, name, monkeypatch):
    monkeypatch.setattr("minpen._files.blocks.BLOCK", 2048)
    content = FILES[name](bins)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    check(command(name).table, bins)


@pytest.mark.parametrize("odd", ["", "\n", "\n\n\n"])
@pytest.mark.parametrize("gene", ["g", '"g\nh"'])
def test_lines_are_counted_across_blocks(command, monkeypatch, odd, gene):
    monkeypatch.setattr("minpen._files.blocks.BLOCK", 1024)
    rows = [f"1,{i},{i + 1},{gene if i % 200 == 150 else 'g'},0.5\n{odd * (i % 3 == 0)}" for i in range(500)]
    text = "# a long preamble\n" * 100 + "chrom,start,end,gene,log2\n" + "".join(rows)
    Path("x.csv").write_text(text + "Total,,,,250\n")
    assert command("x.csv").table.row(0)[2:6] == (0, 500, 500, 0.5)
    Path("x.csv").write_text(text + "1,500,501,g,high\n")
    assert f"line {len(text.splitlines()) + 1}, column 'log2'" in command("x.csv").err


def test_bigwig(command, bins):
    pytest.importorskip("pybigtools").open("s.bw", "w").write(
        {"chr10": 200_000, "chr2": 200_000}, bins.sort("chromosome", "start").rows()
    )
    check(command("s.bw").table, bins)
    Path("cut.bw").write_bytes(Path("s.bw").read_bytes()[:700])
    assert "cut.bw: the bigWig file is truncated" in command("cut.bw").err


def test_cn_has_linear_samples_at_marker_positions(command, bins):
    copies = 2 * 2 ** pl.col("log2")
    table = bins.select(
        SNP=pl.lit("rs"), Chromosome="chromosome", PhysicalPosition="end", a=copies, b=pl.lit(4)
    )
    Path("two.cn").write_text(tsv(table))
    assert command("two.cn", "-o", "out.seg").status == 0
    seg = pl.read_csv("out.seg", separator="\t")
    assert seg.select("ID", "loc.start", "loc.end").rows()[:2] == [
        ("a", 1000, 120_000),
        ("a", 121_000, 200_000),
    ]
    assert seg["seg.mean"].to_list() == pytest.approx([0, 1, -1, 1, 1], abs=0.02)


@pytest.mark.parametrize(
    ("name", "format"),
    [("s.cnr", "cnvkit"), ("s.denoisedCR.tsv", "gatk"), ("purecn.txt", "regions"), ("closed.csv", "table")],
)
def test_the_report_names_the_format(command, bins, name, format):
    Path(name).write_text(FILES[name](bins))
    assert command(name, "--report", "r.json").status == 0
    assert json.loads(Path("r.json").read_text())["samples"][0]["input_format"] == format


def test_the_format_can_be_named(command, bins):
    Path("s.dat").write_text(FILES["s.igv"](bins))
    check(command("s.dat", "--input-format", "igv").table, bins)
    assert command("s.dat", "--input-format", "series", "--column", "s").table["end"].to_list() == [
        120,
        200,
        400,
    ]


@pytest.mark.parametrize("options", [[], ["--column", "gain"]])
def test_one_negative_value_makes_a_cn_log2(command, bins, options):
    table = bins.select(
        SNP=pl.lit("rs"), Chromosome="chromosome", PhysicalPosition="end", gain=0.58, a="log2"
    )
    Path("x.cn").write_text(tsv(table))
    assert command("x.cn", *options).table["mean"][0] == pytest.approx(0.58)
    Path("x.cn").write_text(tsv(table.with_columns(gain=4.0, a=pl.col("a") * 3 + 3.05)))
    assert "look like copies, but some are negative" in command("x.cn", *options).err
    assert command("x.cn", "--scale", "linear", *options).table["mean"][0] == 1


def test_control_freec_has_linear_ratios_and_minus_one_for_missing(command, bins):
    ratio = pl.when(pl.int_range(400).is_between(10, 19)).then(-1).otherwise(2 ** pl.col("log2"))
    Path("t.txt").write_text(
        tsv(bins.select(Chromosome="chromosome", Start=ONE_BASED, Ratio=ratio, MedianRatio=1))
    )
    table = command("t.txt").table
    assert (table["chromosome", "start", "end"].rows(), table["bins"][0]) == (PLACES, 110)
    assert table["mean"].to_list() == pytest.approx([0, 1, -1], abs=0.02)


def test_qdnaseq_bins_without_reads(command, bins):
    bins[list(range(50, 60)), "log2"] = -1022
    Path("s.igv").write_text(FILES["s.igv"](bins))
    assert command("s.igv").table["mean"][1] == -20


@pytest.mark.parametrize("header", ["", "#CHROM\tPOS\ta.bam\tb.bam\n"])
@pytest.mark.parametrize("n_files", [1, 2])
def test_samtools_depth_may_exceed_the_position(command, header, n_files):
    depth = np.random.default_rng(0).poisson(np.repeat([600, 900], 150))
    rows = "".join(f"chrM\t{i + 1}" + f"\t{d}" * n_files + "\n" for i, d in enumerate(depth))
    Path("x").write_text((header if n_files == 2 else header.replace("\tb.bam", "")) + rows)
    assert command("x").table["start", "end"].rows() == [(0, 150), (150, 300)] * n_files


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("s.depth.txt", "", "chr1\t{0}000\t{1}000\t{2}"),
        ("sliding", "", "chr1\t{0}\t{3}\t{2}"),
        ("closed.bed", "", "chr1\t{1}\t{1}\t{2}"),
        ("bcftools.txt", "#CHROM\tPOS\tEND\tlog2\n", "chr1\t{0}\t{1}\t{2}"),
        ("empty.csv", "chrom,pos,signal,comment,\n", "chr1,{1},{2},,"),
    ],
)
def test_other_tables_are_not_taken_for_several_depths(command, name, header, row):
    Path(name).write_text(header + "".join(row.format(i, i + 1, 7, i + 50) + "\n" for i in range(60)))
    assert command(name).table["bins", "mean"].rows() == [(60, 7)]


def test_a_table_with_features_keeps_its_samples_apart(bins):
    parts = [
        bins.select("chromosome", "start", "end", feature=pl.lit("f"), y="log2", sample=pl.lit(s))
        for s in "AB"
    ]
    assert segment_bins(pl.concat(parts))["sample"].to_list() == ["A y"] * 3 + ["B y"] * 3


def test_a_matrix_names_its_samples_by_their_columns(command, bins):
    table = bins.select("chromosome", "start", "end", gc=0.4, T1="log2", T2="log2", N1="log2")
    table.write_csv("a.csv"), table.write_csv("b.csv")

    def samples(*arguments):
        return command("a.csv", *arguments).table["sample"].unique(maintain_order=True).to_list()

    assert samples("--all-columns") == ["T1", "T2", "N1"]
    assert samples("--column", "t*") == ["T1", "T2"]
    assert samples("--column", "T2") == ["T2"]
    assert samples("b.csv", "--column", "T2") == ["a", "b"]
    assert "segmented 'T1', 'T2', 'N1', not 'gc'" in command("a.csv", "--all-columns").err


def test_a_choice_of_column_is_said(command, bins):
    bins.write_csv("one.csv"), bins.with_columns(gc=0.4).write_csv("two.csv")
    assert command("two.csv").err == "minpen: note: two.csv: segmented 'log2', not 'gc'\n"
    assert command("one.csv").err == command("two.csv", "--column", "log2").err == ""


def test_a_corrupt_bigwig_is_an_error(command, bins):
    """The root of its index of chromosomes claims keys of 4 GB."""
    pytest.importorskip("pybigtools").open("s.bw", "w").write({"chr2": 200_000}, bins.head(200).rows())
    data = bytearray(Path("s.bw").read_bytes())
    [tree] = struct.unpack_from("<Q", data, 8)
    data[tree + 8 : tree + 12], data[tree + 34 : tree + 36] = b"\xff" * 4, b"\xff" * 2
    Path("s.bw").write_bytes(data)
    run = command("s.bw")
    assert (run.status, run.err.count("\n"), "truncated or damaged" in run.err) == (1, 1, True)


def test_columns_are_chosen_by_role(command, bins):
    bins.select(seq="chromosome", left="start", right="end", gc=0.5, tumour="log2").write_csv("t.csv")
    roles = ["--column", "chromosome=seq", "--column", "start=LEFT", "--column", "end=3"]
    assert (
        "any of the columns 'gc', 'tumour'; name it, or '*' for all, with --column"
        in command("t.csv", *roles).err
    )
    check(command("t.csv", *roles, "--column", "tumour").table, bins)


def test_a_sorted_file_keeps_its_order_of_chromosomes(command, bins):
    bins.sort("chromosome", "start").write_csv("t.csv")
    assert command("t.csv").table["chromosome"].to_list() == ["chr10", "chr2", "chr2"]


HEADER = "chromosome\tstart\tend\tlog2\tweight\n" + "chr1\t0\t10\t0.5\t1\n" * 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.cnr", HEADER + "chr1\t10\t20\thigh\t1\n", "line 5, column 'log2': 'high' is not a number"),
        ("x.cnr", HEADER + "\nchr1\t30\t20\t0\t1\n", "line 6, column 'end': '20' is before the start"),
        ("x.cnr", HEADER + "chr1\t1.5\t20\t0\t1\n", "line 5, column 'start': 1.5 is not a position"),
        ("x.cnr", HEADER + "chr1\t10\t20\t0\t-1\n", "line 5, column 'weight': -1 is negative"),
        ("x.cnr", HEADER + "\t10\t20\t0\t1\n", "line 5, column 'chromosome': a missing value"),
        ("x.cnr", HEADER + "chr1\t10\t2", "line 5: .* has 3 fields, not 5"),
        ("x.cnr", HEADER.replace("log2", "gc"), "no column 'log2'"),
        ("x.tsv", HEADER.replace("chromosome", "where"), "no chromosome column"),
        ("x.cnr", HEADER.replace("0.5", "NA"), "every value is missing"),
        ("x.seg", "ID\tchrom\tloc.start\tloc.end\tseg.mean\na\t1\t1\t9\t0\n", "segments, not bins"),
        ("x.txt", "##fileformat=VCFv4.2\n#CHROM\tPOS\tQUAL\n1\t5\t50\n", "this is a VCF"),
        ("x.cns", HEADER, "segments, not bins"),
        ("x.cnr", HEADER.replace("\t10\t", "\t1.000\t"), "'1.000' could be in thousands"),
        ("x.txt", "flow\n-\n1\n2\n", "line 2 could be part of the heading"),
        ("x.txt", 'My flow\n""\n1\n2\n', "line 2 could be part of the heading"),
        ("x.bed", "chr1\t0\t10\nchr1\t10\t20\n", "no column holds numbers"),
        ("x.bed", "track name=a\nchr1 0 9 1\ntrack name=b\nchr1 0 9 2\n", "2 tracks"),
        ("x.wig", "fixedStep chrom=1 step=5\n1\n", "line 1: .* needs a chrom, and a start"),
        ("x.wig", "fixedStep chrom=1 start=1 step=5\n1\n2 3\n", "line 3: '2 3' does not fit"),
        ("x.wig", "variableStep chrom=1\n1 2\n5 x\n", "line 3, column 'value': 'x' is not a number"),
        ("x.cnr.gz", gzip.compress(HEADER.encode())[:-12], "truncated"),
        ("x.cnr.gz", b"".join(bgzip(HEADER)[:-2]), "truncated"),
    ],
)
def test_bad_input_gets_one_line_and_no_output(command, name, content, message):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    run = command(name, "-o", "out.seg", "--report", "out.json")
    assert (run.status, run.err.count("\n")) == (1, 1)
    assert pl.Series([run.err]).str.contains(f"^minpen: error: {name}: .*{message}").item(), run.err
    assert [path.name for path in Path().iterdir()] == [name]


WORDS = [
    "chr1",
    "1",
    "10",
    "0",
    "-2.5",
    "NA",
    "inf",
    "1e30",
    "start",
    "chromosome",
    "end",
    "log2",
    "weight",
    '"',
]
WORDS += ["fixedStep chrom=1 start=1", "variableStep chrom=2", "track", "#", "", "sample"]


@given(
    st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5), max_size=6),
    st.sampled_from(["cnr", "bed", "wig", "cn", "igv", "txt"]),
)
def test_any_text_gives_segments_or_a_value_error(tmp_path, rows, extension):
    path = tmp_path / f"x.{extension}"
    path.write_text("\n".join(map("\t".join, rows)))
    try:
        segments = segment_genome(path).segments
    except ValueError:
        return
    assert (segments["start"] < segments["end"]).all()
