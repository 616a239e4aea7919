"""A signal with its segments, and the cost of a path."""

from __future__ import annotations

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.figure import Figure

from minpen._changepoints.path import SegmentationPath
from minpen._changepoints.result import Segmentation
from minpen._plots.calibration import draw_slope


def plot_segmentation(fit: Segmentation) -> Figure:
    figure, (ax, side) = plt.subplots(1, 2, figsize=(11, 3.5), width_ratios=[3, 1], layout="constrained")
    ax.plot(fit._data.locate(np.arange(len(fit._data))), fit._data.values, ".", color="0.6")
    ax.hlines(fit.means, fit.starts - 0.5, fit.ends - 0.5, color="C3")
    if fit.calibration:
        draw_slope(side, fit.calibration)
    return figure


def plot_path(path: SegmentationPath) -> Figure:
    figure, ax = plt.subplots(layout="constrained")
    ax.plot(np.arange(1, path.max_segments + 1), path.costs, ".-")
    ax.set(xlabel="segments", ylabel="cost")
    return figure
