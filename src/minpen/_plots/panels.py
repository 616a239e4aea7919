"""Where a plot is drawn."""

from __future__ import annotations

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes


def panels(given: Any, widths: list[float], size: tuple[float, float] | None = None) -> list[Axes]:
    """The caller's axes, one or several; or else a new figure's, side by side. The main view comes first."""
    if given is None:
        _, given = plt.subplots(1, len(widths), figsize=size, width_ratios=widths, layout="constrained")
    return list(np.ravel(given))[: len(widths)]
