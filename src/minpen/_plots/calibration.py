"""The views of a calibration: slope, plateaus, dimension jump and penalised criterion."""

from __future__ import annotations

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from minpen._arrays import Floats
from minpen._plots.panels import panels
from minpen._selection.curve import Curve
from minpen._selection.methods import plateaus
from minpen._selection.result import Calibration

MODELS, FIT, SELECTED = "0.55", "C0", "C3"


def plot_calibration(calibration: Calibration, given: Any) -> Any:
    # Plateaus and jumps need the whole curve, which only a table of models has.
    views = (draw_slope, draw_plateaus, draw_jump) if calibration.choices else (draw_slope, draw_criterion)
    axes = panels(given, [1] * len(views), (4.3 * len(views), 3.8))
    for draw, ax in zip(views, axes, strict=False):
        draw(ax, calibration)
    return with_status(axes[0], calibration, given is None)


def with_status(ax: Axes, calibration: Calibration, owns_figure: bool) -> Any:
    if calibration.status != "ok":
        write, width = (ax.figure.suptitle, 100) if owns_figure else (ax.set_title, 50)
        write(textwrap.fill(calibration.status, width), color=SELECTED, fontsize="medium")
    return ax.figure


def draw_slope(ax: Axes, calibration: Calibration) -> None:
    """The contrast curve, the line of slope -kappa through its large models, and the selected model."""
    curve = _curve(calibration)
    x, y = curve.complexity, curve.contrast
    ax.plot(x, y, _style(x), color=MODELS, linewidth=0.8, label="models")
    if calibration.fitted_range or calibration.choices:
        low, high = calibration.fitted_range or curve.span(curve.large())
        if not calibration.fitted_range:  # No line was fitted, so draw it among the models taken for noise.
            low = max(low, calibration.complexity[calibration.index])
        fitted = (low <= x) & (x <= high)
        level = y + calibration.kappa * curve.shape
        line = np.median(level[fitted] if fitted.any() else level[-1]) - calibration.kappa * curve.shape
        ax.plot(x, line, "--", color=FIT, linewidth=1)
        ax.plot(x[fitted], line[fitted], color=FIT, linewidth=2, label=f"slope κ = {calibration.kappa:.3g}")
    _finish(ax, calibration, calibration.contrast)


def draw_criterion(ax: Axes, calibration: Calibration) -> None:
    """The contrast with and without its final penalty."""
    rows = _curve(calibration).rows
    x, penalised = calibration.complexity[rows], calibration.contrast + calibration.penalty
    ax.plot(x, calibration.contrast[rows], _style(x), color=MODELS, linewidth=0.8, label="contrast")
    ax.plot(x, penalised[rows], _style(x), color=FIT, linewidth=0.8, label="with the penalty")
    _finish(ax, calibration, penalised)


def draw_plateaus(ax: Axes, calibration: Calibration) -> None:
    """The model that each regression selects, by the first model that it includes."""
    curve = final = _curve(calibration)
    if calibration.optimal_shape is not None:
        final = Curve(calibration.contrast, calibration.optimal_shape / 2, calibration.complexity)
    found = plateaus(curve, final, calibration.factor)
    x = curve.complexity[found.starts]
    y = np.where(found.slopes > 0, calibration.complexity[found.rows], np.nan)
    ax.plot(x, y, _style(x), drawstyle="steps-mid", color=MODELS, linewidth=0.8)
    ax.plot(x[found.chosen], y[found.chosen], color=FIT, linewidth=3, label="plateau that ddse takes")
    ax.set(xlabel="smallest complexity in the regression", ylabel="selected complexity")
    ax.legend(frameon=False, fontsize="small")


def draw_jump(ax: Axes, calibration: Calibration) -> None:
    """The complexity that each constant selects, with every method's kappa."""
    curve = _curve(calibration)
    kappas = [choice.kappa for choice in calibration.choices]
    end = 1.25 * max(*kappas, calibration.factor * calibration.kappa)
    selected = curve.complexity[curve.steps]
    shown = int(curve.breaks.searchsorted(end))
    ax.stairs(selected[:shown], [*curve.breaks[:shown], end], baseline=None, color="0.3", linewidth=1.2)
    for (method, kappa, _), colour in zip(calibration.choices, ("C0", "C1", "C2", "C4", "C9"), strict=False):
        ax.axvline(kappa, color=colour, linestyle="--", linewidth=1, label=f"{method}: {kappa:.3g}")
    if calibration.optimal_shape is None:
        final, chosen = calibration.factor * calibration.kappa, calibration.complexity[calibration.index]
        ax.plot(final, chosen, "o", color=SELECTED, label=f"{calibration.factor:g} κ")
    ax.set(xlabel="constant of the penalty", ylabel="selected complexity", xlim=(0, end))
    ax.legend(frameon=False, fontsize="small", loc="upper right")


def _curve(calibration: Calibration) -> Curve:
    return Curve(calibration.contrast, calibration.shape, calibration.complexity)


def _style(x: Floats) -> str:
    return ".-" if len(x) <= 200 else "-"


def _finish(ax: Axes, calibration: Calibration, heights: Floats) -> None:
    x, chosen = calibration.complexity, calibration.complexity[calibration.index]
    ax.plot(chosen, heights[calibration.index], "o", color=SELECTED, label=f"selected: {chosen:g}")
    # On a linear axis, the selected model and most points of a sparse curve would share one pixel.
    smallest, middle, largest = np.nanquantile(x, [0, 0.5, 1])
    if smallest >= 0 and largest > 25 * min(middle, 4 * max(chosen, 1)):
        if smallest > 0:
            ax.set_xscale("log")
        else:
            ax.set_xscale("symlog", linthresh=x[x > 0].min(), linscale=0.3)
    ax.set(xlabel="complexity", ylabel="contrast")
    ax.legend(frameon=False, fontsize="small", loc="best" if len(x) <= 10_000 else "upper right")
