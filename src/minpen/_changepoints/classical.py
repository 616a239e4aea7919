"""`segment` with the name of a classical penalty."""

from __future__ import annotations

import numpy as np

from minpen import penalties
from minpen._arrays import check_choice
from minpen._changepoints.observations import Observations
from minpen._changepoints.path import DEFAULT_MAX_SEGMENTS, solve_path
from minpen._changepoints.result import Segmentation
from minpen._changepoints.solver import Solver
from minpen._selection.slope import SlopeHeuristic

DEVIANCES = ("poisson", "negative-binomial", "mean-variance")


def segment_by_name(
    data: Observations, loss: str, penalty: str, solver: Solver, min_size: int, progress: bool
) -> Segmentation:
    """Lengthens the path until it is twice as long as the choice.

    A short path may hide a better minimum, so the first is twice as long as the slope heuristic's too.
    """
    check_choice(penalty, "a named penalty", penalties.CLASSICAL)
    if loss not in DEVIANCES and not (loss == "gaussian" and data.values.ndim == 1):
        raise ValueError(
            f"penalty {penalty!r} needs one Gaussian channel or a likelihood; for this loss, "
            "use penalties.select(segment_path(...), name, variance=...)"
        )
    most = int(np.maximum(np.diff(data.boundaries) // min_size, 1).sum())
    size = max(DEFAULT_MAX_SEGMENTS, 2 * len(SlopeHeuristic(solver, min_size, 1).select(2).model))
    while True:
        path = solve_path(data, loss, min(size, most), "max_segments", min_size, progress)
        fit, _ = penalties.select_quietly(path, penalty, 1 if loss in DEVIANCES else None, 2)
        if 2 * fit.n_segments <= size or size >= most:
            return fit
        size *= 3
