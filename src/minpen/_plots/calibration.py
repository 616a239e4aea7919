"""The three views of a calibration: slope, plateaus and dimension jump."""

from __future__ import annotations

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from minpen._selection.curve import Curve
from minpen._selection.result import Calibration

MODELS, FIT, SELECTED = "0.55", "C0", "C3"


def plot_calibration(calibration: Calibration) -> Figure:
    figure, ax = plt.subplots(layout="constrained")
    draw_slope(ax, calibration)
    return figure


def draw_slope(ax: Axes, calibration: Calibration) -> None:
    """The contrast curve, the line of slope -kappa through its large models, and the selected model."""
    curve = Curve(calibration.contrast, calibration.shape, calibration.complexity)
    x, y = curve.complexity, curve.contrast
    ax.plot(x, y, ".-" if len(x) <= 200 else "-", color=MODELS, linewidth=0.8, label="models")
    low, high = calibration.fitted_range or (x[curve.large()].min(), x.max())
    fitted = (low <= x) & (x <= high)
    if fitted.any():
        level = np.median((y + calibration.kappa * curve.shape)[fitted])
        line = level - calibration.kappa * curve.shape
        ax.plot(x, line, "--", color=FIT, linewidth=1)
        ax.plot(x[fitted], line[fitted], color=FIT, linewidth=2, label=f"slope κ = {calibration.kappa:.3g}")
    chosen = calibration.complexity[calibration.index]
    ax.plot(
        chosen, calibration.contrast[calibration.index], "o", color=SELECTED, label=f"selected: {chosen:g}"
    )
    # On a linear axis, most points of a sparse curve would fall on one pixel.
    if x.min() > 0 and x.max() > 50 * min(np.median(x), 10 * chosen):
        ax.set_xscale("log")
    ax.set(xlabel="complexity", ylabel="contrast")
    ax.legend(frameon=False, fontsize="small")
