import pickle

import numpy as np
import pandas
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minpen
from minpen.genomics import segment_bins, segment_genome


def track(edges, values):
    return pl.DataFrame(
        {"chrom": ["1"] * len(values), "start": edges[:-1], "end": edges[1:], "depth": values}
    )


def run_length(values, width=1):
    starts = np.flatnonzero(np.r_[True, np.diff(values) != 0])
    return track(np.r_[starts, len(values)] * width, values[starts])


def test_a_table_comes_back_in_its_own_library(bins):
    expected = segment_bins(bins)
    frame = pandas.DataFrame(bins.to_dict(as_series=False)).astype(
        {"chromosome": "category", "log2": "Float64"}
    )
    assert expected["end"].to_list() == [120_000, 200_000, 200_000]
    assert segment_bins(frame.iloc[::-1]).to_dict("list") == expected.to_dict(as_series=False)


def test_a_long_table_holds_samples_with_their_own_calibration(bins):
    table = pl.concat([bins.with_columns(pl.col("log2") * size, sample=size) for size in (1, 1000)])
    segments = segment_bins(table)
    assert segments["sample"].to_list() == ["1"] * 3 + ["1000"] * 3
    assert segments["end"].to_list() == [120_000, 200_000, 200_000] * 2


def test_unusable_bins_are_skipped_and_counted(cnr):
    cnr[[0, 1], "log2"], cnr[2, "log2"], cnr[3, "weight"], cnr[4, "depth"] = None, -np.inf, 0, 0
    genome = segment_genome(cnr, drop_low_coverage=True)
    assert genome.skipped == {"missing": 2, "infinite": 1, "zero_weight": 1, "low_coverage": 1}
    mean = np.average(cnr["log2"][5:120], weights=cnr["weight"][5:120])
    assert genome.segments.row(0)[:6] == ("sample", "chr2", 5000, 120_000, 115, pytest.approx(mean))
    assert pickle.loads(pickle.dumps(genome)).segments.equals(genome.segments)


@pytest.mark.parametrize("filled", [False, True])
def test_no_segment_crosses_a_centromere(filled):
    values = np.random.default_rng(0).normal(0, 0.1, 300)
    values[100:130] = np.nan
    table = track(np.arange(301) * 100_000, values)
    table = table if filled else table.drop_nans()
    assert segment_bins(table).select("start", "end").rows() == [(0, 10**7), (13 * 10**6, 3 * 10**7)]
    assert segment_bins(table, max_gap=5e6).height == 1


def panel(seed, jump=0.0):
    """40 genes of 10 probes, at least 2 Mb apart, on one chromosome. Genes 5 and 6 jump."""
    rng = np.random.default_rng(seed)
    position = np.cumsum(np.where(np.arange(400) % 10, 500, rng.integers(2.1e6, 5e6, 400)))
    position[200:] += 10**7
    log2 = rng.normal(size=400) + jump * np.isin(np.arange(400) // 10, [5, 6])
    return pl.DataFrame({"chrom": "1", "pos": position, "log2": log2})


def test_of_all_wide_gaps_only_the_centromere_forces_a_cut():
    starts = [segment_bins(panel(seed))["start"].to_list() for seed in range(40)]
    assert all(panel(seed)["pos"][200] - 1 in found for seed, found in enumerate(starts))
    assert np.mean([len(found) == 2 for found in starts]) >= 0.85
    assert segment_bins(panel(0), max_gap=1e6).height == 40


def test_a_wide_gap_invites_a_change():
    def both_edges_found(seed, has_gaps):
        table = panel(seed, 1.3)
        table = table if has_gaps else table.with_columns(pos=500 * pl.int_range(1, 401))
        return set(table["pos"][[50, 70]] - 1) <= set(segment_bins(table)["start"])

    with_gaps, without = (np.mean([both_edges_found(s, gaps) for s in range(40)]) for gaps in (True, False))
    assert with_gaps >= without + 0.3


@pytest.mark.parametrize("chromosome", ["1", "2"])
@pytest.mark.parametrize("value", [-9, 0.3])
def test_a_lone_probe_is_an_outlier_if_it_is_far(chromosome, value):
    lone = pl.DataFrame({"chrom": chromosome, "pos": 10**9, "log2": float(value)})
    genome = segment_genome(pl.concat([panel(0), lone]))
    assert genome.outliers["value"].to_list() == [-9] * (value == -9)
    assert genome.segments["mean"].min() > -1
    assert (genome.segments["end"][-1] == 10**9) == (value != -9)
    assert genome.segments["bins"].sum() + genome.outliers.height == 401


def test_sparse_markers_are_not_split_at_every_gap():
    table = pl.DataFrame({"chr": [1] * 50, "pos": np.arange(1, 51) * 3_000_000, "value": [0.5] * 50})
    assert segment_bins(table).row(0)[1:6] == ("1", 2_999_999, 150_000_000, 50, 0.5)


@given(
    st.lists(
        st.tuples(st.sampled_from("123"), st.integers(0, 20), st.integers(0, 30), st.integers(-3, 3)),
        min_size=1,
    )
)
def test_segments_never_overlap_and_account_for_every_bin(rows):
    table = pl.DataFrame(rows, ["chrom", "start", "end", "log2"], orient="row")
    table = table.with_columns(end=pl.col("start") + pl.col("end"))
    segments = segment_bins(table, penalty=0.1)
    assert (segments["start"] < segments["end"]).all()
    assert segments.select(pl.col("start") >= pl.col("end").shift().over("chromosome")).to_series().all()
    assert segments["bins"].sum() == len(rows)
    assert segments["bins"].dot(segments["mean"]) == pytest.approx(table["log2"].sum(), abs=1e-9)


@pytest.mark.parametrize(
    ("scale", "means"),
    [(None, [8, 16, 0]), ("log2", [8, 16, 0]), ("linear", [2, 3, -20]), ("depth", [0, 1, -20])],
)
def test_scale(scale, means):
    table = track(np.arange(101) * 10, np.repeat([8, 16, 0], [60, 30, 10]))
    assert segment_bins(table, scale=scale)["mean"].to_list() == means


def test_log_ratios_are_not_taken_for_depth(bins):
    with pytest.raises(ValueError, match="negative; log ratios need scale='log2'"):
        segment_bins(bins, scale="depth")


def test_a_table_that_looks_like_runs_must_say_so():
    table = run_length(np.random.default_rng(0).poisson(2, 500))
    with pytest.raises(ValueError, match=r"look like runs of coverage.* input_format='bedgraph'"):
        segment_bins(table)
    assert segment_bins(table, input_format="table")["mean"].item() == pytest.approx(
        table["depth"].mean(), 0.05
    )


@pytest.mark.parametrize("input_format", [None, "bedgraph"])
@pytest.mark.parametrize("width", [5e3, 1e6])
@pytest.mark.parametrize("counted", [False, True])
def test_bins_of_unequal_width_are_not_runs(input_format, width, counted):
    rng = np.random.default_rng(0)
    edges, copies = (
        np.cumsum(width * rng.lognormal(0, 0.5, 601)).astype(int),
        np.tile(np.repeat([1, 2], 10), 30),
    )
    table = track(edges, rng.poisson(200 * copies) if counted else rng.normal(copies, 0.05))
    assert segment_bins(table, input_format=input_format)["start"].to_list() == edges[:-1:10].tolist()


def test_python_callers_get_real_exceptions_and_keywords(bins, tmp_path):
    with pytest.raises(FileNotFoundError):
        segment_genome(tmp_path / "none.cnr")
    with pytest.raises(ValueError, match=r"^table: .*'a', 'b'; .* columns=\{'value': 'NAME'\}$"):
        segment_genome(bins.rename({"log2": "a"}).with_columns(b="a"))
    with pytest.raises(ValueError, match=r"or give format='NAME'$"):
        segment_genome(bins).write(tmp_path / "out.xyz")


def test_merged_equal_bins_give_what_the_bins_give():
    counts = np.random.default_rng(0).poisson(np.repeat([4, 9, 4], 500))
    merged, plain = (
        segment_bins(run_length(counts, 50), input_format="bedgraph"),
        segment_bins(track(np.arange(1501) * 50, counts)),
    )
    assert merged["end"].to_list() == plain["end"].to_list()
    assert merged["mean"].to_list() == pytest.approx(plain["mean"].to_list())


@pytest.mark.parametrize("loss", ["gaussian", "poisson", "negative-binomial"])
@pytest.mark.parametrize("ratio", [0.5, 3])
@pytest.mark.parametrize(("depth", "tolerance"), [(30, 300), (0.2, 30_000)])
def test_coverage_by_base(depth, tolerance, ratio, loss):
    length = int(6e6 / depth**0.7)
    rate = np.repeat([1, 1, ratio, 1, 1], length // 5) * depth / 100
    reads = np.random.default_rng(0).poisson(rate).cumsum()
    coverage = reads[100:] - reads[:-100]
    segments = segment_bins(run_length(coverage), input_format="bedgraph", loss=loss)
    assert segments["start"].to_list() == pytest.approx([0, 0.4 * length, 0.6 * length], abs=tolerance)
    expected = [coverage[start:end].mean() for start, end in segments.select("start", "end").rows()]
    assert segments["mean"].to_list() == pytest.approx(expected)


def test_a_fixed_penalty_takes_run_lengths_as_weights():
    counts = np.random.default_rng(0).poisson(np.repeat([0.2, 6, 0.2], 400))
    segments = segment_bins(run_length(counts), input_format="bedgraph", loss="poisson", penalty=4)
    assert segments["start"].to_list() == minpen.segment(counts, loss="poisson", penalty=4).starts.tolist()


def test_a_count_loss_places_a_value_that_is_no_count():
    with pytest.raises(ValueError, match=r"takes counts, but the value at 1:21-30 is 2\.5"):
        segment_bins(track(np.arange(5) * 10, [np.nan, 1, 2.5, 3]), loss="poisson")


def test_a_long_bin_bridges_the_gaps_that_it_covers():
    start, end = [0, 10, 3_000_000, 9_000_000], [4_000_000, 20, 3_000_010, 9_000_010]
    table = pl.DataFrame({"chrom": "1", "start": start, "end": end, "log2": 0.0})
    assert segment_bins(table, max_gap=2e6)["start"].to_list() == [0, 9_000_000]


@given(st.integers(0, 10**6), st.integers(1, 400), st.sampled_from([{}, {"penalty": 0}]))
def test_runs_of_any_widths_are_tiled_and_keep_their_total(seed, n, options):
    rng = np.random.default_rng(seed)
    width, depth = np.ceil(rng.lognormal(2, 2, n + 9)), rng.poisson(5, n + 9)
    table = track(np.r_[0, width.cumsum()], depth).with_columns(chrom=np.arange(n + 9) * 3 // (n + 9))
    genome = segment_genome(table, input_format="bedgraph", noise="iid", **options)
    segments, lengths = genome.segments, genome.segments["end"] - genome.segments["start"]
    assert segments["end"].to_list() == [*segments["start"][1:], width.sum()]
    if genome._run_length:
        assert segments["mean"].dot(lengths) == pytest.approx(width @ depth)


def test_one_long_row_is_a_segment_not_an_outlier():
    coverage = np.random.default_rng(0).poisson(30, 120_000)
    coverage[10_003:110_007] = 0
    segments = segment_bins(run_length(coverage), input_format="bedgraph", scale="depth")
    assert segments["end"].to_list() == [10_003, 110_007, 120_000]
    assert segments["mean"].to_list() == pytest.approx([0, -20, 0], abs=0.02)


def test_mistaken_options_fail_before_any_work(bins):
    with pytest.raises(TypeError, match="factr"):
        segment_bins(bins, factr=3)
    with pytest.raises(ValueError, match="scale must be one of"):
        segment_bins(bins, scale="ln")


def test_read_counts_whose_noise_grows_with_the_level():
    counts = np.random.default_rng(0).poisson(np.repeat([20, 400, 20, 0, 20], [500, 200, 500, 50, 500]))
    segments = segment_bins(track(np.arange(1751) * 1000, counts))
    assert segments["start"].to_list() == [0, 500_000, 700_000, 1_200_000, 1_250_000]
