"""The slope heuristic on the least-squares cost of every number of segments."""

from __future__ import annotations

from minpen._arrays import Floats, Ints
from minpen._selection import methods
from minpen._selection.curve import Curve
from minpen._selection.result import Calibration, penalise
from minpen._selection.shapes import lebarbier_shape, noise_gain, small_sample_factor

TOO_STEEP = (
    "too few large models: the costs still fall {:.1f} times as fast as independent noise would. "
    "Raise max_segments; if this stays, the noise is correlated"
)


def calibrate_path(costs: Floats, n_segments: Ints, n_samples: int, factor: float) -> Calibration:
    """The costs are positive, and the first has one segment per group."""
    forced = int(n_segments[0]) - 1
    sizes, n = n_segments.astype(float) - forced, n_samples - forced
    gain = noise_gain(sizes, n)
    curve = Curve(costs, gain, sizes + forced)
    # A minimum length flattens the curve, but hardly changes the slope from it to the perfect fit.
    first = curve.rows[curve.large()][0]
    to_perfect_fit = costs[first] / max(n - 1 - gain[first], 1)
    slope = max(to_perfect_fit, methods.slope(curve) if len(curve) > 2 else 0)
    return penalise(
        costs,
        gain,
        sizes + forced,
        slope * small_sample_factor(n),
        factor,
        "slope",
        optimal_shape=2 * lebarbier_shape(sizes, n),
        fitted_range=curve.span(curve.large()),
        status=TOO_STEEP.format(slope / to_perfect_fit) if slope > 2 * to_perfect_fit else "ok",
    )
