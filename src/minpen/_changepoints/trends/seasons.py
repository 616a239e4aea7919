"""Finds regular oscillations as sharp peaks of the periodogram, so a period need not be a whole number."""

from __future__ import annotations

import math

import numpy as np

from minpen._arrays import Floats, Ints

FEWEST_CYCLES = 4  # Fewer are turns.
MAX_WAVES = 8
SIDE = 7  # frequencies on each side, which show the background
PEAK, LEEWAY = 3, 6  # A peak is PEAK log n - LEEWAY times its background. The likelihood then judges it.
PROBE = 2**13  # points
MAX_SPAN = 4  # times the number of points. Sparser series have no useful periodogram.


def find_season(residuals: Floats, positions: Ints) -> tuple[Floats, int]:
    """The sum of the sinusoids in one channel's residuals, and their number."""
    at = positions - positions[0]
    span, left, count = int(at[-1]) + 1, residuals, 0
    while count < MAX_WAVES and 3 * SIDE <= span <= MAX_SPAN * len(at):
        series = np.zeros(span)
        series[at] = left
        if not _may_have_peak(series) or not (frequency := _sharpest_peak(series)):
            break
        waves = np.array([np.cos(frequency * at), np.sin(frequency * at)])
        # These absorb an error in the frequency, and an amplitude that grows with the trend.
        waves = np.concatenate((waves, waves * (at / span - 0.5)))
        left = left - np.linalg.lstsq(waves @ waves.T, waves @ left, rcond=1e-3)[0] @ waves
        count += 1
    return residuals - left, count


def _may_have_peak(series: Floats) -> bool:
    """In a long series, a short season shows at the start, and a long one in the means of blocks."""
    if len(series) < 4 * PROBE:
        return True
    means = series[: len(series) // PROBE * PROBE].reshape(PROBE, -1).mean(axis=1)
    return bool(_sharpest_peak(series[: 2 * PROBE]) or _sharpest_peak(means))


def _sharpest_peak(series: Floats) -> float:
    """Its frequency in radians per point, or 0."""
    # Steps flatten the spectrum of turns and wander, which would otherwise leak over every frequency.
    steps = np.diff(series)
    size = 2 << (len(steps) - 1).bit_length()
    power, spacing = np.abs(np.fft.rfft(steps, size)) ** 2, size / len(steps)
    lowest = math.floor((FEWEST_CYCLES - 0.25) * spacing)
    # The strongest frequency of each octave is tried.
    firsts = lowest << np.arange(((len(power) - 1) // lowest).bit_length())
    peaks = np.array([first + power[first : 2 * first].argmax() for first in firsts])
    offsets = np.rint(spacing * np.r_[-SIDE - 1 : -1, 2 : SIDE + 2]).astype(np.intp)
    around = np.abs(np.add.outer(peaks, offsets)) % size
    background = np.median(power[np.minimum(around, size - around)], axis=1) / math.log(2)
    ratios = power[peaks] / (background + 1e-300)
    if ratios.max() < PEAK * math.log(len(steps)) - LEEWAY:
        return 0.0
    peak = int(peaks[ratios.argmax()])
    if peak == len(power) - 1:
        return math.pi
    before, top, after = np.sqrt(power[peak - 1 : peak + 2])
    shift = (after - before) / (4 * top - 2 * before - 2 * after) if top > max(before, after) else 0
    return float(2 * math.pi * (peak + shift) / size)
