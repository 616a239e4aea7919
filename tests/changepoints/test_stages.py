"""Each stage of the default earns its place, on the simulated suites of bench/."""

from functools import cache

import pytest
from ablation import STAGES
from suites import error

# An error in %, and a number of signals. The whole method stays below it, but not without a stage.
LIMITS = {
    "autocorrelated": (12, 100),
    "classic": (10, 200),
    "common-outliers": (5, 60),
    "dropouts": (4.5, 200),
    "flat-ar": (12, 200),
    "flat-gauss": (3, 200),
    "flat-heavy": (6, 200),
    "flat-skewed": (28, 100),
    "flat-wander": (8, 200),
    "focal": (3, 60),
    "focal-heavy": (4, 60),
    "heavy-tails": (12.5, 200),
    "long-trend": (10, 20),
    "many-steps": (8, 200),
    "many-steps-ar": (8, 100),
    "mixed-groups": (9, 100),
    "step-in-short-trend": (28, 200),
    "step-in-wander": (10, 200),
    "step-in-wander-ar": (15, 60),
    "ties": (10, 60),
    "uneven": (8, 300),
    "waves": (15, 60),
}


@cache
def whole_error(suite):
    return error(suite, LIMITS[suite][1])


@pytest.mark.parametrize("suite", LIMITS)
def test_the_whole_method(suite):
    assert whole_error(suite) <= LIMITS[suite][0]


@pytest.mark.parametrize("stage", [stage for stage in STAGES if stage != "Price of rarity"])
def test_a_suite_fails_without_each_stage(stage):
    remove, suite = STAGES[stage]
    limit, runs = LIMITS[suite]
    with remove():
        assert error(suite, runs) > limit


def test_rarity_helps_where_levels_recur():
    remove, suite = STAGES["Price of rarity"]
    with remove():
        without = error(suite, 200)
    assert error(suite, 200) < without - 1
