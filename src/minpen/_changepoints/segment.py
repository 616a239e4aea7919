"""`minpen.segment`."""

from __future__ import annotations

from concurrent.futures import Executor

from numpy.typing import ArrayLike

from minpen._arrays import as_count, as_positive, check_choice
from minpen._changepoints.automatic import robust, textbook
from minpen._changepoints.observations import observe
from minpen._changepoints.path import check_min_size, check_size, solve_path
from minpen._changepoints.result import Segmentation, describe
from minpen._changepoints.solver import as_given

METHODS = {"auto": robust, "iid": textbook}


def segment(
    y: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    loss: str = "gaussian",
    noise: str = "auto",
    factor: float = 2,
    penalty: float | None = None,
    n_segments: int | None = None,
    min_size: int = 1,
    workers: int | Executor = 1,
) -> Segmentation:
    """Split a signal into segments of constant level."""
    check_choice(loss, "loss", ["gaussian"])
    check_choice(noise, "noise", METHODS)
    factor = as_positive(factor, "factor")
    if not isinstance(workers, Executor):
        as_count(workers, "workers")
    if penalty is not None and n_segments is not None:
        raise ValueError("give penalty or n_segments, not both")
    data = observe(y, weights, groups)
    min_size = check_min_size(data, min_size)

    if n_segments is not None:
        n_segments = check_size(data, n_segments, "n_segments", min_size)
        return solve_path(data, n_segments, min_size).segmentation(n_segments)
    if penalty is not None:
        solver = as_given(data)
        penalty = min(solver.from_caller(as_positive(penalty, "penalty", or_zero=True)), 1e200)
        [(_, starts)] = solver.penalised([penalty], min_size, workers)
        return describe(data, starts)
    return METHODS[noise](data, factor, min_size, workers)
