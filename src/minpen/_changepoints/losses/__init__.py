"""The losses, by name. Each turns observations into a solver.

With `automatic`, the penalty is to be calibrated, so the loss may change the data's units.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from minpen._arrays import check_choice
from minpen._changepoints.fill_values import check_short_runs
from minpen._changepoints.losses import counts, custom, gaussian, kernel, linear, mean_variance
from minpen._changepoints.losses.custom import Cost
from minpen._changepoints.observations import Observations
from minpen._changepoints.solver import Solver

LOSSES: dict[str, Callable[[Observations, bool], Solver]] = {
    "gaussian": gaussian.solver,
    "poisson": counts.poisson,
    "negative-binomial": counts.negative_binomial,
    "mean-variance": mean_variance.solver,
    "kernel": kernel.solver,
    "linear": linear.solver,
}


def loss_name(loss: str | Cost) -> str:
    """Checks the loss, and returns what results call it."""
    if callable(loss):
        return "custom"
    check_choice(loss, "loss", LOSSES)
    return loss


def make_solver(
    loss: str | Cost, data: Observations, automatic: bool, min_size: int, progress: bool
) -> Solver:
    solver = (
        custom.solver(loss, data, automatic, min_size) if callable(loss) else LOSSES[loss](data, automatic)
    )
    if min_size > solver.least_size and loss in ("gaussian", "linear"):
        check_short_runs(data, min_size)
    return replace(solver, progress=True) if progress else solver
