"""The search for the mix of scatter, wave and drift that suits some pieces of a signal best."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from minpen._arrays import Floats, Ints
from minpen._changepoints.default import constants

ABSENT = -math.inf


class Mix(NamedTuple):
    """In logs: the wave's part in a step, over the scatter's; the wave's length; and the drift's part."""

    wave: float = ABSENT
    length: float = 0.0
    drift: float = ABSENT

    def model(self, step_variance: float) -> Floats:
        """As in csrc/wander/model.hpp."""
        wave, drift, memory = math.exp(self.wave), math.exp(self.drift), 1 - math.exp(-self.length)
        scatter = step_variance / (1 + wave + drift)
        return np.array([[scatter, scatter * wave * (1 + memory), 2 * scatter * drift, memory]])

    def price(self, n_groups: int) -> float:
        return constants.PART_PRICE * ((self.wave > ABSENT) + n_groups * (self.drift > ABSENT))


class Outcome(NamedTuple):
    """Of selecting changes under one mix. The criteria and the scales of the variances are by piece."""

    edges: Ints
    criteria: Floats
    scales: Floats


Attempt = Callable[[Mix], Outcome]

INDEPENDENT = Mix()
WAVES = [Mix(-1.5, 0.7), Mix(1.5, 0.7), Mix(-2.5, 2), Mix(-4.5, 3), Mix(-7, 4.2)]
DRIFTS = [Mix(drift=drift) for drift in (-9, -6, -3, 0)]
STRIDES, LOWEST, HIGHEST = Mix(1.5, 0.6, 2), Mix(-30, 0.15, -30), Mix(7, 5, 7)


def search(
    attempt: Attempt, n_groups: int, caps: Floats | None = None, *, longest_wave: float, leaning: bool
) -> Mix:
    """No piece's criterion counts for more than its cap."""
    highest = HIGHEST._replace(length=min(HIGHEST.length, math.log(longest_wave)))

    @cache
    def criterion(mix: Mix) -> float:
        criteria = attempt(mix).criteria
        return sum((criteria if caps is None else np.minimum(criteria, caps)).tolist()) + mix.price(n_groups)

    def improve(best: Mix, starts: list[Mix]) -> Mix:
        start = min(starts, key=criterion)
        # A start is rough, and the more steps it has to explain, the more that costs it.
        slack = 3 * max(len(attempt(best).edges) - len(attempt(start).edges), 0)
        if criterion(start) > criterion(best) + slack:
            return best
        return min(best, _descend(criterion, start, highest), key=criterion)

    # The criterion has a valley for each kind of wander.
    best = improve(INDEPENDENT, WAVES)
    return improve(best, drifting(best) if leaning or best != INDEPENDENT else DRIFTS[:3])


def drifting(best: Mix) -> list[Mix]:
    """Starts with a drift: alone, in place of the best wave, beside it, and beside a short one."""
    waves = {best, WAVES[1]} - {INDEPENDENT}
    both = [wave._replace(drift=drift) for wave in sorted(waves) for drift in (-10, -7, -4)]
    return [*DRIFTS, Mix(drift=max(best.wave, -12)), *both]


def _descend(criterion: Callable[[Mix], float], mix: Mix, highest: Mix) -> Mix:
    """Moves one part at a time, in ever shorter strides."""
    parts = [0, 1] * (mix.wave > ABSENT) + [2] * (mix.drift > ABSENT)
    for shortening in (1, 0.5, 0.25):
        for part in parts:
            start = mix
            for stride in (STRIDES[part] * shortening, -STRIDES[part] * shortening):
                while LOWEST[part] < mix[part] + stride < highest[part]:
                    moved = mix._replace(**{Mix._fields[part]: mix[part] + stride})
                    if criterion(moved) > criterion(mix) - 0.05:
                        break
                    mix = moved
                if mix != start:
                    break
    return mix
