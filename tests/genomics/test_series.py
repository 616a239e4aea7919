import json
import re
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import minpen

RNG = np.random.default_rng(0)
DAYS = [date(2024, 1, 1) + timedelta(day) for day in range(100)]
Y = np.repeat([[0, 0], [3, 300]], [60, 40], axis=0) + RNG.normal(0, [0.5, 50], (100, 2))


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y", "%Y-%m-%dT00:00:00Z"])
def test_dates_come_out_as_they_went_in(command, form):
    days = [day.strftime(form) for day in DAYS]
    pl.DataFrame({"when": days, "flow": Y[:, 0]}).write_csv("t.csv")
    table = command("t.csv", "--report", "r.json").table
    assert table.select("start", "first_date", "last_date").rows() == [
        (0, days[0], days[59]),
        (60, days[60], days[99]),
    ]
    assert json.loads(Path("r.json").read_text())["samples"][0]["changes"][0]["date"] == days[60]


def test_any_column_can_label_the_rows(command):
    pl.DataFrame({"year": range(1900, 2000), "flow": Y[:, 0]}).write_csv("a.csv")
    pl.DataFrame({"lot": range(1900, 2000), "flow": Y[:, 0]}).write_csv("b.csv")
    assert command("a.csv").table["first_date"].to_list() == [1900, 1960]
    assert command("b.csv", "--column", "date=lot").out == command("a.csv").out


def test_columns_are_joint_channels(command):
    y = Y.copy()
    y[5, 0] = y[60] = np.nan
    pl.DataFrame({"row": range(100), "day": DAYS, "a": y[:, 0], "$b": y[:, 1]}).write_csv("t.csv")
    run, fit = command("t.csv", "--joint", "--report", "r.json", "--plot", "p.png"), minpen.segment(y)
    assert run.table.columns == ["start", "end", "first_date", "last_date", "points", "mean_a", "mean_$b"]
    assert run.table["start"].to_list() == fit.starts.tolist() == [0, 61]
    assert np.allclose(run.table[:, -2:].to_numpy(), fit.means)
    assert command("t.csv", "--joint", "--column", "a", "--column", "$b").out == run.out
    [change] = json.loads(Path("r.json").read_text())["samples"][0]["changes"]
    assert (change["position"], change["evidence"]) == (61, fit.evidence[0])
    assert change["jump_a"] == pytest.approx(fit.jumps[0, 0])


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%Y-%m-%d 08:00"])
def test_dates_may_run_backward_but_not_to_and_fro(command, form):
    table = pl.DataFrame({"when": [day.strftime(form) for day in DAYS], "flow": Y[:, 0]})
    table.reverse().write_csv("back.csv")
    assert command("back.csv").table["points"].to_list() == [40, 60]
    pl.concat([table[:70], table[80:], table[70:80]]).write_csv("mixed.csv")
    assert re.search(r"line 92, .* date out of order; .* --column date=when", command("mixed.csv").err)
    assert command("mixed.csv", "--column", "date=when").table["points"].to_list() == [60, 40]


def test_a_weight_is_a_measurement_unless_the_values_are_known(command):
    diary = pl.DataFrame({"date": DAYS, "weight": Y[:, 0] + 70})
    diary.write_csv("one.csv"), diary.with_columns(steps=Y[:, 1]).write_csv("two.csv")
    assert command("one.csv").table["mean"].to_list() == pytest.approx([70, 73], abs=0.2)
    assert "'weight', 'steps'; name it" in command("two.csv").err
    assert command("two.csv", "--column", "weight").out == command("one.csv").out
    assert "with 'weight' as weights" in command("two.csv", "--column", "steps").err
    assert command("two.csv", "--column", "steps", "--column", "weight=").err == ""


def test_a_position_is_an_index_only_if_it_rises(command):
    pl.DataFrame({"position": np.arange(100) / 2, "signal": Y[:, 0]}).write_csv("a.csv")
    pl.DataFrame({"time": np.arange(100) / 2, "position": Y[:, 0]}).write_csv("b.csv")
    assert command("a.csv").table["points"].to_list() == [60, 40]
    assert "'time', 'position'; name it" in command("b.csv").err


def test_the_functions_for_genomes_take_a_series_as_one_chromosome():
    table = pl.DataFrame({"day": DAYS, "flow": Y[:, 0]})
    segments = minpen.genomics.segment_bins(table)
    assert segments.row(1)[:-1] == ("sample", "series", 60, 100, str(DAYS[60]), str(DAYS[99]), 40)
    assert minpen.genomics.segment_genome(table).segments.equals(segments)


def test_a_change_in_spread_shows_the_spread(command):
    y = np.random.default_rng(0).normal(0, np.repeat([1, 8], 200))
    np.savetxt("y.txt", y)
    table = command("y.txt", "--loss", "mean-variance").table
    assert table["start"].to_list() == pytest.approx([0, 200], abs=3)
    assert table["sd"].to_list() == pytest.approx([y[a:b].std() for a, b in table["start", "end"].rows()])


def test_lines_show_their_slopes(command):
    np.savetxt("y.txt", np.r_[2.0 * np.arange(50), 300 - np.arange(50)])
    table = command("y.txt", "--loss", "linear", "--report", "report.json", "--plot", "y.png").table
    assert table["start"].to_list() == [0, 50]
    assert table["slope"].to_list() == pytest.approx([2, -1])
    [change] = json.loads(Path("report.json").read_text())["samples"][0]["changes"]
    assert (change["jump"], change["slope_change"]) == pytest.approx((200, -3))
