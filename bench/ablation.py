"""The default method on the simulated suites, whole and with each stage removed in turn.

python bench/ablation.py [--runs 100]
"""

import argparse
from unittest.mock import patch

import numpy as np
from suites import SUITES, error

from minpen._changepoints.default import constants, method, mix, outliers, wander, weighing


def replacing(module, name, stand_in):
    return lambda: patch.object(module, name, stand_in)


def unmoved(signal, raw, weighed, noise, edges, shortest, place=method.place):
    return edges, *place(signal, raw, weighed, noise, edges, shortest)[1:]


def signs_read_as(value):
    return replacing(
        wander, "read_signs", lambda signal, edges, groups, _: np.full((2, len(groups) - 1), value)
    )


# stage: what removes it, and the suite that shows its worth
STAGES = {
    "Bringing a floor nearer": (replacing(weighing, "close_gaps", lambda raw: raw), "dropouts"),
    "Local noise": (replacing(constants, "LEAST_SURPRISE", 1e9), "uneven"),
    "Believing it sooner in uneven noise": (
        replacing(constants, "LEAST_SURPRISE", constants.SURPRISE),
        "uneven",
    ),
    "Outliers": (
        replacing(weighing, "find_outliers", lambda d, _: np.zeros(len(d), bool)),
        "common-outliers",
    ),
    "Longer runs among common outliers": (
        replacing(outliers, "run_for_a_level", lambda _: 3),
        "common-outliers",
    ),
    "Filling in outliers": (replacing(weighing, "fill_in", lambda values, *_: values), "common-outliers"),
    "Less weight where outliers crowd": (replacing(constants, "CROWDING", 0), "dropouts"),
    "Less weight in heavy tails": (replacing(constants, "HEAVY_TAIL_DAMPING", 0), "heavy-tails"),
    "Wander": (signs_read_as(0.0), "autocorrelated"),
    "Asking for signs of wander": (signs_read_as(1.0), "many-steps"),
    "The line as a sign": (replacing(wander, "lean_or_line", lambda lean, _: lean), "step-in-short-trend"),
    "Drift": (replacing(mix, "drifting", lambda best: [best]), "step-in-wander-ar"),
    "A group's own model": (replacing(constants, "OWN_MODEL_PRICE", 1e9), "mixed-groups"),
    "Blocks of a long signal": (replacing(wander, "block_size", lambda *_: 1), "long-trend"),
    "Price of places": (replacing(constants, "PLACE_PRICE", 0), "flat-wander"),
    "Price of tails": (replacing(constants, "TAIL_PRICE", 0), "ties"),
    "Skew in the price of tails": (replacing(constants, "KURTOSIS_PER_SKEW", 0), "flat-skewed"),
    "Price of rarity": (replacing(constants, "RARITY_PRICE", 0), "copy-number"),
    "Moving changes": (replacing(method, "place", unmoved), "autocorrelated"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    whole = {suite: error(suite, runs) for suite in SUITES}
    print('| Suite | Default | `noise="iid"` |\n|---|---|---|')
    for suite in SUITES:
        print(f"| {suite} | {whole[suite]:.1f} | {error(suite, runs, noise='iid'):.1f} |", flush=True)
    print("\n| Without | Mean error | Suite that needs it | With | Without |\n|---|---|---|---|---|")
    print(f"| Nothing removed | {np.mean(list(whole.values())):.1f} | | | |")
    for stage, (remove, suite) in STAGES.items():
        with remove():
            errors = {name: error(name, runs) for name in SUITES}
        mean = np.mean(list(errors.values()))
        print(f"| {stage} | {mean:.1f} | {suite} | {whole[suite]:.1f} | {errors[suite]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
