import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import minpen
from minpen import segment, segment_path

Y = np.random.default_rng(0).integers(0, 4, 60) + np.repeat([0, 40], [25, 35])
DAYS = pd.date_range("2020-01-01", periods=60)
HOLED = [None, *Y.tolist()[1:]]
INPUTS = {
    "list": Y.tolist(),
    "tuple": tuple(Y),
    **{dtype: Y.astype(dtype) for dtype in ("u1", "i1", "u8", "f2", "f4", ">f8", "g", "O")},
    "bool": Y > 20,
    "strided": np.repeat(Y, 2).astype(float)[::2],
    "reversed": Y[::-1].astype(float)[::-1],
    "read-only": np.frombuffer(Y.astype(float).tobytes()),
    "unaligned": np.frombuffer(b"\0" + Y.astype(float).tobytes(), offset=1),
    "column": Y[:, None],
    "fortran": np.asfortranarray(np.c_[Y, -Y[::-1] % 4]),
    "masked": np.ma.masked_equal([999, *Y[1:]], 999),
    "None": HOLED,
    "pandas": pd.Series(Y, index=np.arange(60)[::-1]),
    "pandas NA": pd.Series(HOLED, dtype="Int64"),
    "pandas table": pd.DataFrame({"a": pd.Series(HOLED, dtype="Float64"), "b": Y}),
    "pandas levels": pd.Series(Y, index=pd.MultiIndex.from_product([range(6), range(10)])),
    "polars": pl.Series(Y),
    "polars null": pl.Series(HOLED),
    "polars table": pl.DataFrame({"a": HOLED, "b": Y}),
}


@pytest.mark.parametrize("name", INPUTS)
def test_every_kind_of_input(name):
    y = INPUTS[name]
    assert segment(y).changepoints.tolist() == [25]
    assert segment(y, noise="iid").changepoints.tolist() == [25]
    assert segment_path(y, max_segments=3).changepoints(2).tolist() == [25]


@pytest.mark.parametrize("wrap", [list, np.array, pd.Series, pd.Categorical, pl.Series])
def test_every_kind_of_label(wrap):
    fit = segment(Y, groups=wrap(["chr1"] * 10 + ["chrX"] * 50), weights=pl.Series(np.ones(60)))
    assert (fit.starts.tolist(), fit.changepoints.tolist()) == ([0, 10, 25], [25])


@pytest.mark.parametrize("options", [{}, {"noise": "iid"}, {"penalty": 2}, {"n_segments": 2}])
def test_input_is_left_alone(options):
    y, weights = Y.astype(float), np.linspace(1, 3, 60)
    segment(y, weights=weights, **options)
    assert (y == Y).all()
    assert (weights == np.linspace(1, 3, 60)).all()
    assert y.flags.writeable


@pytest.mark.parametrize("noise", ["auto", "iid"])
@pytest.mark.parametrize(
    ("y", "changes"),
    [
        ([4.2], []),
        ([np.nan, 4.2, np.nan], []),
        ([1, 1], []),
        ([1, 2], []),
        ([0.1] * 50, []),
        ([0, 0, 1, 1], [2]),
        ([0, 0, 0, 5, 5, 5, 0, 0, 0], [3, 6]),
        ([0.1] * 20 + [0.3] * 2 + [1e6] * 20 + [0.2] * 5, [20, 22, 42]),
        ([-1.7e308] * 5 + [1.7e308] * 5, [5]),
        ([0] * 5 + [5e-324] * 5, [5]),
    ],
)
def test_obvious_answers(y, changes, noise):
    fit = segment(y, noise=noise)
    assert fit.changepoints.tolist() == changes
    assert np.isfinite(fit.means).all()


@pytest.mark.parametrize(
    ("y", "options", "cause"),
    [
        ([], {}, "y is empty"),
        (3.0, {}, "1 or 2-dimensional"),
        (np.ones((2, 2, 2)), {}, "1 or 2-dimensional"),
        ([[1, 2], [3]], {}, "real numbers"),
        (["a", "b"], {}, "real numbers"),
        ([1j, 2], {}, "real numbers"),
        (pd.Series(DAYS), {}, "real numbers"),
        (pd.Series([], dtype=object), {}, "y is empty"),
        ([np.nan] * 3, {}, "every point of y is missing"),
        ([1, 2], {"weights": [0, 0]}, "every point of y is missing"),
        ([1, 2], {"weights": [np.nan, np.nan]}, "every point of y is missing"),
        ([[1, np.nan], [2, np.nan]], {}, "channel 1"),
        ([1, 2, -np.inf], {}, "y is infinite at position 2"),
        ([1, 2], {"weights": [1, np.inf]}, "weights is infinite at position 1"),
        ([1, 2, 3], {"weights": [np.nan, -1, 1]}, "weights is negative at position 1"),
        ([1, 2, 3], {"weights": [0, 1, 1e-30]}, "at position 2, over 1e.24 times less"),
        ([1, 2], {"weights": [1e300, 1e300]}, "the limit is 1e.250"),
        ([1, 2], {"weights": [1]}, "weights must have one entry per point"),
        ([1, 2], {"groups": [1]}, "groups must have one entry per point"),
        ([1, 2], {"groups": [1, np.nan]}, "missing label"),
        ([1, 2], {"groups": ["a", None]}, "missing label"),
        ([1, 2], {"groups": pd.array(["a", None], dtype="string")}, "missing label"),
        ([1, 2], {"n_segments": 3}, "at most 2 segments"),
        ([1, 2], {"n_segments": 0}, "at least 1"),
        ([1, 2], {"n_segments": 1.5}, "integer"),
        ([1, 2], {"n_segments": 1, "groups": [0, 1]}, "2 groups"),
        ([1, 2, 3], {"n_segments": 2, "min_size": 2}, "at most 1 segments of 2"),
        ([1, 2], {"min_size": 3}, "only 2 observed"),
        ([1, 2], {"min_size": 0}, "min_size"),
        ([1, 2], {"penalty": -1}, "penalty"),
        ([1, 2], {"penalty": np.nan}, "penalty"),
        ([1, 2], {"penalty": [3]}, "penalty must be a number"),
        ([1, 2], {"penalty": "big"}, "penalty must be one of"),
        ([1, 2], {"factor": 0}, "factor"),
        ([1, 2], {"penalty": 1, "n_segments": 1}, "at most one"),
        ([1, 2], {"penalty": 1, "factor": 3}, "at most one"),
        ([1, 2], {"workers": 0}, "workers"),
        ([1, 2], {"loss": "l2"}, "'gaussian', 'poisson'"),
        ([1, 2], {"noise": "ar"}, "'auto', 'iid'"),
        ([np.nan, 1, -2], {"loss": "poisson"}, "-2 at position 2"),
        ([1, 2.5], {"loss": "negative-binomial"}, "whole numbers"),
        ([1e308, 1e308], {"loss": "poisson"}, "the limit is"),
        ([[1, 2], [3, 4]], {"loss": "poisson"}, "one channel"),
        ([[1, 2], [3, np.nan]], {"loss": "kernel"}, "row 1"),
        (np.arange(600_000), {"loss": "kernel"}, "quadratic time.*groups="),
        (np.arange(600_000), {"n_segments": 500_000}, "over the limit"),
        (pd.DataFrame({"a": DAYS, "b": DAYS, "y": Y}), {}, "several columns of dates"),
    ],
)
def test_errors_name_their_cause(y, options, cause):
    with pytest.raises(ValueError, match=cause):
        segment(y, **options)


def test_a_path_refuses_sizes_that_it_lacks():
    with pytest.raises(ValueError, match="max_segments is 61"):
        segment_path(Y, max_segments=61)
    path = segment_path(Y, max_segments=4, groups=np.arange(60) // 30)
    for size in 1, 5:
        with pytest.raises(ValueError, match="2 to 4 segments"):
            path.changepoints(size)
    assert segment_path(np.arange(500)).max_segments == 100


@pytest.mark.parametrize(
    "y",
    [
        pd.Series(Y, index=DAYS),
        pd.Series(HOLED, index=DAYS.tz_localize("Europe/Paris")),
        pd.Series(Y, index=DAYS.to_period()),
        pd.Series(Y, index=DAYS.date),
        pd.DataFrame({"a": Y, "b": Y}, index=DAYS),
        pd.DataFrame({"day": DAYS, "a": Y}),
        pd.DataFrame({"day": DAYS.date, "a": Y}),
        pl.DataFrame({"day": DAYS.to_numpy(), "a": Y}),
        pl.DataFrame({"a": Y, "day": list(DAYS.date)}),
    ],
)
def test_dates(y):
    for fit in segment(y), segment_path(y, 2).segmentation(2):
        assert [str(day)[:10] for day in fit.dates] == ["2020-01-26"]
        assert "2020-01-26" in repr(fit)
        table = fit.to_frame()
        assert [str(day)[:10] for day in table["first_date"]] == ["2020-01-01", "2020-01-26"]
        assert [str(day)[:10] for day in table["last_date"]] == ["2020-01-25", "2020-02-29"]


def test_no_change_gives_no_dates():
    assert segment(Y).dates is None
    assert len(segment(pl.DataFrame({"day": [datetime.date(2020, 1, 1)], "y": [1]})).dates) == 0


def test_to_frame():
    means = [pytest.approx(Y[:25].mean()), pytest.approx(Y[25:].mean())]
    expected = {"start": [0, 25], "end": [25, 60], "count": [25, 35], "mean": means}
    assert segment(Y).to_frame().to_dict(as_series=False) == expected
    assert segment(pd.Series(Y)).to_frame().to_dict("list") == expected
    assert segment(pd.DataFrame({"a": Y, "b": Y})).to_frame()["mean_b"].tolist() == means
    assert segment(np.c_[Y, Y]).to_frame()["mean_1"].to_list() == means


def test_the_estimator_clones_and_joins_a_pipeline():
    estimator = minpen.Segmenter(n_segments=3, min_size=4)
    with pytest.raises(NotFittedError):
        estimator.predict()
    expected = segment(Y, n_segments=3, min_size=4).changepoints.tolist()
    assert estimator.fit(Y).predict().tolist() == expected
    copy = clone(estimator)
    assert copy.get_params() == estimator.get_params()
    assert not hasattr(copy, "segmentation_")

    pipeline = make_pipeline(StandardScaler(), copy).set_params(segmenter__n_segments=None)
    assert pipeline.fit_predict(Y[:, None]).tolist() == [25]
    assert pipeline.predict(Y[::-1, None]).tolist() == [35]
    pipeline.fit(Y[:, None], segmenter__groups=np.arange(60) >= 25)
    assert pipeline[-1].predict().tolist() == []
