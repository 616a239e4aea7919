"""The losses, by name. Each turns observations into a solver.

With `automatic`, the penalty is to be calibrated, so the loss may change the data's units.
"""

from __future__ import annotations

from collections.abc import Callable

from minpen._changepoints.losses import counts, gaussian, kernel, mean_variance
from minpen._changepoints.observations import Observations
from minpen._changepoints.solver import Solver

LOSSES: dict[str, Callable[[Observations, bool], Solver]] = {
    "gaussian": gaussian.solver,
    "poisson": counts.poisson,
    "negative-binomial": counts.negative_binomial,
    "mean-variance": mean_variance.solver,
    "kernel": kernel.solver,
}
