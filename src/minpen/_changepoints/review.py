"""Keeps, of the slope heuristic's changes, those that stand out from the noise at their own scale."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._changepoints import noise
from minpen._changepoints.cleaning import Cleaned
from minpen._changepoints.noise import Scales
from minpen._changepoints.shapes import allowance, lebarbier
from minpen._kernels.evidence import Profile

KEPT_PER_STEP = 0.6  # of the changes, from one simpler explanation to the next
# Factors on Lebarbier's shape. The noise is measured around changes somewhat surer than the final ones,
# because a false change hides the very noise that made it.
MEASURING_FACTOR = 2.5
# Many steps explain a signal as well as wandering noise does when they pay this much each. The first few
# pay in full: among so few segments, growth_with_scale cannot tell.
MANY_STEPS_FACTOR, FEW_STEPS = 1.4, 30
# The squared score at which growth with the scale is believed. Among many changes, the missed ones add to it.
GROWTH, GROWTH_PER_CHANGE = 7.0, 0.1
MAX_ROUNDS = 4


@dataclass(frozen=True)
class Explanation:
    starts: Ints
    deviance: float
    shape: float

    def to_measure(self) -> float:
        return self.deviance + MEASURING_FACTOR * self.shape

    def to_compare(self, few: float) -> float:
        """`few` is the shape of FEW_STEPS."""
        return self.deviance + 2 * min(self.shape, few) + MANY_STEPS_FACTOR * max(self.shape - few, 0)


class Review:
    def __init__(self, cleaned: Cleaned, candidates: Ints) -> None:
        solver = cleaned.solver
        self.profile = Profile(solver.values, solver.weights, solver.boundaries)
        self.min_size = 2  # that a move must respect
        self._n, self._n_groups, self._noisy_share = len(solver), solver.n_groups, cleaned.noisy_share
        self._n_free = self._n - self._n_groups + 1

        self.starts = self.without_single_points(candidates)
        errors = self.profile.errors(self.starts, False)
        kurtosis = noise.excess_kurtosis(errors, self._n)
        self.heavy_tailed = kurtosis > 0
        # For counts, this is one count: the range that Bernstein's inequality needs.
        self._tail = math.sqrt(kurtosis * errors["plain"])
        freedom = max(self._n - len(self.starts), 1) / self._n
        self.scales = noise.independent(errors["plain"] / freedom / self._noisy_share, self._tail)
        self._steps_suffice = not self.heavy_tailed and not cleaned.uneven
        steps = self.keep(self.starts, 2)
        around = self._find_correlation(steps)
        if around is not None:
            self._steps_suffice = False
            for _ in range(MAX_ROUNDS):
                self.scales, before = self._with_margin(around), len(around)
                around = self.keep(self.starts, 2)
                if len(around) == before:
                    break

    def without_single_points(self, starts: Ints) -> Ints:
        return self._thin(starts, noise.independent(1), np.zeros(len(starts)))

    def keep(self, starts: Ints, factor: float) -> Ints:
        """The changes that are worth their penalty. Under plain Gaussian noise, all are."""
        if self._steps_suffice:
            return starts
        sizes = np.arange(1, len(starts) + 2)
        prices = factor * allowance(self._n_free) * np.diff(sizes * (np.log(self._n_free / sizes) + 2.5))
        while True:
            kept = self._thin(starts, self.scales, prices)
            if len(kept) == len(starts):
                return kept
            starts = kept

    def assess(self, starts: Ints, robust: bool) -> tuple[Floats, Ints]:
        """Each change's z-score and interval, against the noise as measured, with no safety margin."""
        scales = self._measured(starts) if self.scales.correlated else self.scales
        return self.profile.assess(starts, scales, self.min_size, robust)

    def _measured(self, starts: Ints) -> Scales:
        variances = noise.variance_by_scale(self.profile, starts) / self._noisy_share
        return Scales(variances, self._tail, correlated=True)

    def _thin(self, starts: Ints, scales: Scales, prices: Floats) -> Ints:
        kept = self.profile.thin(starts, scales, prices)
        return kept if len(kept) == len(starts) else self.profile.relocate(kept, scales, self.min_size, False)

    def _with_margin(self, starts: Ints) -> Scales:
        variances = self._measured(starts).variances
        return Scales(variances * allowance(self._n / noise.LENGTHS), self._tail, correlated=True)

    def _find_correlation(self, steps: Ints) -> Ints | None:
        """The changes around which to measure correlated noise; None if independent noise will do."""
        beyond_few = max(len(steps) - self._n_groups - FEW_STEPS, 0)
        grows = noise.growth_with_scale(self.profile, steps) ** 2 > GROWTH + GROWTH_PER_CHANGE * beyond_few
        if len(steps) == self._n_groups:
            return steps if grows else None
        starts, errors = steps, self.profile.errors(steps, True)
        few = lebarbier(min(FEW_STEPS, self._n_free), self._n_free)
        to_beat = self._explain(steps, noise.deviance(errors["plain"], self._n)).to_compare(few)
        simpler = [self._explain(steps, noise.correlated_deviance(errors, self._n))]
        while n_changes := len(starts) - self._n_groups:
            # Fewer changes only fit worse.
            if simpler[-1].deviance > min(map(Explanation.to_measure, simpler)) or (
                not grows and simpler[-1].deviance > to_beat
            ):
                break
            prices = np.where(np.arange(n_changes) < int(KEPT_PER_STEP * n_changes), 0, np.inf)
            starts = self._thin(starts, self._measured(starts), prices)
            errors = self.profile.errors(starts, True)
            simpler.append(self._explain(starts, noise.correlated_deviance(errors, self._n)))
        best = min(simpler, key=Explanation.to_measure)
        return best.starts if grows or best.to_compare(few) < to_beat else None

    def _explain(self, starts: Ints, deviance: float) -> Explanation:
        return Explanation(starts, deviance, lebarbier(len(starts) - self._n_groups + 1, self._n_free))
